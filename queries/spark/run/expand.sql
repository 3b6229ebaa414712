-- The pairs of records that a pair with a large member stands for.
{{ s.create() }}
WITH pairs AS (SELECT {{ s.piece("large") }} AS piece, a, b FROM {{ run }}member_pairs WHERE large IS NOT NULL),
members AS (SELECT DISTINCT piece, EXPLODE(ARRAY(a, b)) AS member FROM pairs),
ends AS (SELECT piece, a AS record FROM members JOIN {{ s.lines("records", "member") }} ON b = member)
{% call s.task() %}
  SELECT piece, 'members', a, b, 0, 0, '' FROM pairs
  UNION ALL {{ s.records_of_ends() }}
{%- endcall %}
