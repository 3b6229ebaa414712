-- The pairs of members that reach phi{% if top %}, and are among a member's {{ top }} best other texts{% endif %}.
{% call d.create(this, "left_id, right_id") %}
  left_id INTEGER NOT NULL, right_id INTEGER NOT NULL, cosine DOUBLE PRECISION NOT NULL
{% endcall %};

INSERT INTO {{ this }}
SELECT {{ d.least("left_id", "right_id") }}, {{ d.greatest("left_id", "right_id") }}, MAX(cosine)
FROM (
{%- if top %}
  SELECT left_id, right_id, cosine, DENSE_RANK() OVER (
      PARTITION BY left_id ORDER BY {{ d.billionths("cosine") }} DESC, {{ "r.text_id" if placed else "right_id" }}
    ) AS place
  FROM (
    {% filter indent(4) %}{% include join %}{% endfilter %}
  ) scored
  {%- if placed %}
  JOIN {{ t.members }} l ON l.id = left_id
  JOIN {{ t.members }} r ON r.id = right_id AND r.text_id <> l.text_id
  {%- endif %}
) ranked
WHERE place <= {{ top }}
{%- else %}
  {% filter indent(2) %}{% include join %}{% endfilter %}
) found
{%- endif %}
GROUP BY 1, 2;

{{ d.analyze(this) }};
