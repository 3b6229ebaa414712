-- The roles that can read every row and column of the table or view $2 in the schema $1.
-- A relation that may show each role something else has none: one that is foreign, or has row security,
-- or is a view that asks who reads it, calls a function of the user's own, or rests on such a relation.
WITH RECURSIVE source AS (
  SELECT c.oid, c.relnamespace FROM pg_catalog.pg_class c
  JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  WHERE n.nspname = $1 AND c.relname = $2
), parts(class, oid) AS (
  SELECT CAST(CAST('pg_catalog.pg_class' AS regclass) AS oid), oid FROM source
  UNION
  SELECT d.refclassid, d.refobjid FROM parts p
  JOIN pg_catalog.pg_rewrite r ON r.ev_class = p.oid AND p.class = CAST('pg_catalog.pg_class' AS regclass)
  JOIN pg_catalog.pg_depend d ON d.classid = CAST('pg_catalog.pg_rewrite' AS regclass) AND d.objid = r.oid
)
SELECT CASE r.name WHEN 'public' THEN 'PUBLIC' ELSE CAST(r.name AS text) END
FROM source s, (SELECT rolname AS name FROM pg_catalog.pg_roles UNION ALL SELECT 'public') r
WHERE has_schema_privilege(r.name, s.relnamespace, 'USAGE') AND has_table_privilege(r.name, s.oid, 'SELECT')
  AND NOT EXISTS (
    SELECT FROM parts p
    LEFT JOIN pg_catalog.pg_class c ON c.oid = p.oid AND p.class = CAST('pg_catalog.pg_class' AS regclass)
    WHERE p.class = CAST('pg_catalog.pg_proc' AS regclass) OR c.relrowsecurity OR c.relkind = 'f'
      OR CAST(c.reloptions AS text) ~ 'security_invoker'
      OR c.relkind = 'v' AND pg_get_viewdef(c.oid)
         ~* '\m((current_|session_|system_)?user|current_role|current_setting|pg_has_role|has_\w+_privilege)\M')
