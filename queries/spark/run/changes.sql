{#- How the result differs from the stored one, and the highest id that a cluster has ever had. -#}
WITH old AS (SELECT old_id, COUNT(*) AS old_size, COUNT(n) AS left_size FROM {{ run }}before GROUP BY old_id)
SELECT * FROM (
  SELECT COALESCE(SUM(old_size), 0), COALESCE(SUM(left_size), 0), COUNT(*), COALESCE(MAX(old_id), 0) FROM old
) CROSS JOIN (
  SELECT COALESCE(SUM(IF(keeps_id, 0, size)), 0), COUNT_IF(keeps_id), COUNT_IF(keeps_id AND size < GREATEST(old_size, new_size)),
    COUNT_IF(into_new = 2), COUNT_IF(out_of_old = 2)
  FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY head ORDER BY old_id) AS into_new,
      ROW_NUMBER() OVER (PARTITION BY old_id ORDER BY head) AS out_of_old
    FROM {{ run }}shares
  ) JOIN old USING (old_id)
)
