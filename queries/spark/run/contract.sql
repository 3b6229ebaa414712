-- One round of the search for connected components, by randomised contraction (Bögeholz et al., 2020). Each label
-- becomes that of its neighbours, or its own, whose hash is least. A component is whole when it has a single label.
{{ s.create() }}
WITH moves AS (
  SELECT x AS label, MIN_BY(y, XXHASH64(y, {{ round }})) AS next
  FROM (SELECT INLINE(ARRAY(STRUCT(x AS x, y AS y), STRUCT(y AS x, x AS y))) FROM {{ s.edges() }} WHERE x <> y)
  GROUP BY x HAVING MIN(XXHASH64(y, {{ round }})) < XXHASH64(x, {{ round }})
)
SELECT a, b, figure, COALESCE(l.next, x) AS x, COALESCE(r.next, y) AS y
FROM {{ s.edges() }} LEFT JOIN moves l ON l.label = x LEFT JOIN moves r ON r.label = y
