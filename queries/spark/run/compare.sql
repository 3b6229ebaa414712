-- The log-odds of each candidate by itself. Those that no rivals could make a link are left out.
{{ s.create() }}
WITH pairs AS (SELECT {{ s.piece("a") }} AS piece, * FROM {{ s.lines(candidates, "pair") }}), {{ s.ends() }}
{% call s.task() %}
  SELECT * FROM pairs
  UNION ALL {{ s.records_of_ends() }}
{%- endcall %}
