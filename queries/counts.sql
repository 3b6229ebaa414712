-- In how many texts each token stands, for each range of texts. A token counts only where it
-- first stands in its text.{% if pieces %} A piece cannot show that, so there the distinct texts are counted.{% endif %}
{% call d.create(t.counts, "part, n") %}
  part INTEGER NOT NULL, n INTEGER NOT NULL, token {{ d.token_type }} NOT NULL, df INTEGER NOT NULL
{% endcall %};

INSERT INTO {{ t.counts }}
SELECT {{ ids.first if ids else 0 }}, {{ d.number("") }}, token, df
FROM (
  SELECT {{ d.exact("token") }} AS token, COUNT(*) AS df
  FROM (
    {% filter indent(4) %}{% include "tokens" %}{% endfilter %}
  ) tokens
  WHERE {% if pieces %}is_whole = 1 AND {% endif %}{{ d.find("padded", "tokens.token") }} = place
  GROUP BY 1
{%- if pieces %}
  UNION ALL
  SELECT {{ d.exact("token") }}, COUNT(DISTINCT text_id)
  FROM (
    {% filter indent(4) %}{% include "tokens" %}{% endfilter %}
  ) tokens
  WHERE is_whole = 0
  GROUP BY 1
{%- endif %}
) counted;

{{ d.analyze(t.counts) }};
