-- The columns of the tables and views called ?2 in any letter case:
-- schema, table, column, type, place in the primary key, full type.
SELECT 'main', t.name, c.name, c.type, CAST(NULLIF(c.pk, 0) AS TEXT), c.type
FROM sqlite_schema t JOIN pragma_table_xinfo(t.name) c
WHERE t.type IN ('table', 'view') AND t.name NOT GLOB 'sqlite_*' AND c.hidden <> 1
  AND LOWER(?1) IN ('', 'main') AND LOWER(?2) = LOWER(t.name)
ORDER BY t.name, c.cid
