-- The nearest texts of each member among those that the heads of one piece lead to, and those within the small blocks.
{{ s.create() }}
WITH blocks AS (SELECT b, COUNT(*) AS size FROM {{ s.lines("weigh", "blocked") }} GROUP BY b)
{% call s.task() %}
  SELECT b, * FROM {{ s.lines("weigh", "head") }}
  {%- if blocked %}
  UNION ALL SELECT {{ s.piece("m.b") }}, m.* FROM {{ s.lines("weigh", "blocked") }} m
  JOIN blocks ON blocks.b = m.b AND size <= {{ small_block }} AND (SELECT COUNT(*) FROM blocks) > 1
  {%- endif %}
{%- endcall %}
