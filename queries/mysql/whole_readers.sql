-- The users and roles that were granted every column of a table or view, whose database and name are the parameters.
-- A grant on a database may be a pattern.
SELECT CAST(g.GRANTEE AS CHAR)
FROM (SELECT CAST(? AS BINARY) AS db, CAST(? AS BINARY) AS name) source, (
  SELECT GRANTEE, PRIVILEGE_TYPE, '%' AS db, NULL AS name FROM information_schema.USER_PRIVILEGES
  UNION ALL SELECT GRANTEE, PRIVILEGE_TYPE, TABLE_SCHEMA, NULL FROM information_schema.SCHEMA_PRIVILEGES
  UNION ALL SELECT GRANTEE, PRIVILEGE_TYPE, TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLE_PRIVILEGES
) g
WHERE g.PRIVILEGE_TYPE = 'SELECT' AND IF(g.name IS NULL, source.db LIKE CAST(g.db AS BINARY),
  source.db = CAST(g.db AS BINARY) AND source.name = CAST(g.name AS BINARY))
