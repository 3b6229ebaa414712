-- The columns of the tables and views called $2 in any letter case, or of all when it is empty,
-- in the schema $1 or on the search path: schema, table, column, type, place in the primary key, full type.
SELECT CAST(n.nspname AS text), CAST(c.relname AS text), CAST(a.attname AS text),
  CASE WHEN t.typcategory = 'S' THEN 'text'
            WHEN t.typtype = 'd' AND t.typcategory IN ('B', 'D', 'N') THEN format_type(t.typbasetype, NULL)
            ELSE format_type(a.atttypid, NULL) END,
  CAST((SELECT array_position(k.conkey, a.attnum) FROM pg_catalog.pg_constraint k
        WHERE k.conrelid = c.oid AND k.contype = 'p') AS text),
  format_type(a.atttypid, a.atttypmod)
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
  AND n.nspname NOT IN ('pg_catalog', 'information_schema')
  AND (lower(n.nspname) = lower($1 COLLATE "C") OR $1 = '' AND (pg_table_is_visible(c.oid) OR $2 = ''))
  AND (lower(c.relname) = lower($2 COLLATE "C") OR $2 = '' AND NOT c.relispartition)
ORDER BY n.nspname, c.relname, a.attnum
