-- Each record's best partners of each kind. The data of a compared pair describes its two ends.
{{ s.create() }}
WITH pairs AS (SELECT * FROM {{ s.lines("compare", "pair") }} WHERE a <> b)
SELECT 'rival' AS kind, a, b, 0L AS c, figure, data
FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY a, a & b & 3 ORDER BY figure DESC, b) AS place
  FROM (
    SELECT a, b, figure, SPLIT_PART(data, ' ', 2) AS data FROM pairs
    UNION ALL SELECT b, a, figure, SPLIT_PART(data, ' ', 1) FROM pairs
  )
)
WHERE place <= {{ kept_partners }}
