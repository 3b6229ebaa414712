-- Tells the candidates that a rule keeps apart from the others.
{{ s.create() }}
WITH pairs AS (SELECT {{ s.piece("a") }} AS piece, * FROM {{ run }}candidates), {{ s.ends() }}
{% call s.task() %}
  SELECT * FROM pairs
  UNION ALL {{ s.records_of_ends() }}
{%- endcall %}
