{#- Each text's vector before it is scaled, in squares: a token's mass is (tf * idf)^2, `norm` is
    the sum of the masses, `tail` their sum over this token and the commoner ones, and `repeats` the
    part of the norm that is owed to tf above 1. Groups and windows share one order, and so one sort. -#}
SELECT text_id, token, df, mass,
  SUM(mass) OVER commoner AS tail, {{ d.sum_of_text("mass") }} AS norm,
  {{ d.sum_of_text("mass - idf2") }} AS repeats
  {%- if rare %},
  {{ d.rarer_tokens() }} AS rarer
  {%- endif %}
  {%- if hashed %},
  {{ d.integer(d.sum_of_text("hash")) }} % {{ d.prime }} * 69621 + {{ d.integer("hash") }} * 48271 AS hash
  {%- endif %}{{ d.sketch_windows() }}
FROM (
  SELECT {{ d.vocabulary_hint() }}text_id, v.id AS token, MIN(v.df) AS df, MIN(v.idf2) AS idf2,
    COUNT(*) * COUNT(*) * MIN(v.idf2) AS mass{% if hashed %}, MIN(v.hash) AS hash{% endif %}
  FROM (
    {% filter indent(4) %}{% include "tokens" %}{% endfilter %}
  ) tokens
  {{ d.then_join }} {{ t.vocabulary }} v{{ d.scan_vocabulary() }} ON v.token = {{ d.exact("tokens.token") }}
  GROUP BY text_id, v.id
) masses
WINDOW commoner AS (PARTITION BY text_id ORDER BY token ROWS UNBOUNDED PRECEDING){{ d.more_windows() }}
