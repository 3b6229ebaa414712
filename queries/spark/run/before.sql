-- The stored rows, each with its number if it is still there.
{{ s.create() }}
SELECT r.n, k.cluster_id AS old_id, IF(k.source = k.canonical_source AND k.id = k.canonical_id, 1L, 0L) AS is_canonical
FROM {{ stored }} k
LEFT JOIN {{ t.rows }} r ON k.source = CASE r.source{% for source in sources %} WHEN {{ loop.index0 }} THEN {{ source.name }}{% endfor %} END
  AND r.c0 = IF(TYPEOF(k.id) = 'binary', LOWER(HEX(CAST(k.id AS STRING))), CAST(k.id AS STRING))
