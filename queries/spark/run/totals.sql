-- The counts of the whole job, for each piece that has their key.
{{ s.create() }}
SELECT * FROM (
  SELECT 'total' AS kind, a, b, SUM(c) OVER (PARTITION BY a) AS c, figure, data FROM {{ s.lines("count", "count") }}
) WHERE c > 1
