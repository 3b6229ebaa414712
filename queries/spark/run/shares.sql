-- The rows that each stored cluster shares with each new one. The largest part of a stored cluster is its heir, and a
-- new cluster that is the heir of several keeps the id of the one from which it has most.
{{ s.create() }}
SELECT *, is_heir AND ROW_NUMBER() OVER (PARTITION BY head ORDER BY is_heir DESC, size DESC, old_id) = 1 AS keeps_id
FROM (
  SELECT old_id, a AS head, COUNT(*) AS size, MAX(c) AS new_size,
    ROW_NUMBER() OVER (PARTITION BY old_id ORDER BY COUNT(*) DESC, MAX(is_canonical) DESC, a) = 1 AS is_heir
  FROM {{ run }}before JOIN {{ s.lines("cluster", "member") }} ON b = n
  GROUP BY old_id, a
)
