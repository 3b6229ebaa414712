-- The candidate pairs of records. c is 1 for a pair that --same-if links. A record pairs with itself if it has twins.
{{ s.create() }}
SELECT 'pair' AS kind, LEAST(a, b) AS a, GREATEST(a, b) AS b, MAX(c) AS c, 0D AS figure, '' AS data
FROM (
  SELECT l.a, r.a AS b, 0L AS c FROM {{ run }}member_pairs p
  JOIN {{ s.lines("records", "member") }} l ON l.b = p.a
  JOIN {{ s.lines("records", "member") }} r ON r.b = p.b
  WHERE large IS NULL
  {%- for task, has_run in [("weigh", true), ("lists", has_lists), ("expand", has_large)] if has_run %}
  UNION ALL SELECT a, b, c FROM {{ s.lines(task, "pair") }}
  {%- endfor %}
)
WHERE a <> b OR a & {{ has_twins }} > 0
GROUP BY 2, 3
