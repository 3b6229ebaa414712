-- Scores the pairs among their rivals, and keeps the links.
{{ s.create() }}
WITH pairs AS (
  SELECT {{ s.piece("a") }} AS piece, * FROM {{ run }}{{ candidates }}
  {%- if skips_faint %} WHERE c = 1 OR kind = 'forbidden'
  UNION ALL SELECT {{ s.piece("a") }}, kind, a, b, 0, 0, '' FROM {{ s.lines("compare", "pair") }}
  {%- else %} WHERE kind <> 'note'{% endif %}
), {{ s.ends() }}
{% call s.task() %}
  SELECT * FROM pairs
  UNION ALL {{ s.records_of_ends() }}
  {{ s.rivals_of_ends() }}
{%- endcall %}
