//! Stored results on Postgres.

use super::server::check_schema;
use super::{Postgres, RESULT_LOCKS};
use crate::db::backend::{FORMAT, NewTable, ResultStore};
use crate::db::connection::Connection;
use crate::error::Result;

impl ResultStore for Postgres {
    fn schema_query(&self) -> &'static str {
        "SELECT CAST(nspname AS text) FROM pg_catalog.pg_namespace \
         WHERE lower(nspname) = lower($1 COLLATE \"C\") OR $1 = '' AND nspname = current_schema() \
         ORDER BY nspname = $1"
    }

    fn comment_query(&self) -> &'static str {
        "SELECT obj_description(c.oid, 'pg_class') FROM pg_catalog.pg_class c \
         JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = $1 AND c.relname = $2"
    }

    fn try_lock(&self, connection: &mut Connection, key: u64) -> Result<bool> {
        connection.is_true(&format!("SELECT CAST(pg_try_advisory_lock({RESULT_LOCKS}, {}) AS integer)", key >> 33))
    }

    fn begin(&self, connection: &mut Connection) -> Result<()> {
        connection.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
    }

    fn migrations(&self) -> [&'static str; FORMAT] {
        [include_str!("../../../migrations/postgres/0001_stored_results.sql")]
    }

    fn lock_migrations(&self, connection: &mut Connection) -> Result<()> {
        connection.execute(&format!("SELECT pg_advisory_xact_lock({RESULT_LOCKS}, -1)"))
    }

    fn check_create(&self, connection: &mut Connection, schema: &str, _: &str, _: &[String]) -> Result<()> {
        check_schema(connection, Some(schema))
    }

    fn has_transactional_ddl(&self) -> bool {
        true
    }

    fn create_table(&self, NewTable { table, columns, mark, indexed, .. }: &NewTable) -> (String, Vec<String>) {
        // Without a replica identity, a publication of all tables would forbid the next run's DELETE.
        let create = format!(
            "CREATE TABLE {table} ({columns}); ALTER TABLE {table} REPLICA IDENTITY FULL; \
             COMMENT ON TABLE {table} IS '{mark}'"
        );
        (create, indexed.iter().map(|column| format!("CREATE INDEX ON {table} ({column})")).collect())
    }

    fn retype_ids(&self, NewTable { table, id_columns, id_type, .. }: &NewTable) -> Option<String> {
        let retype = |column| format!("ALTER {column} TYPE {id_type} USING {column}::text::{id_type}");
        Some(format!("ALTER TABLE {table} {}", id_columns.iter().map(retype).collect::<Vec<_>>().join(", ")))
    }

    fn readers_query(&self) -> Option<&'static str> {
        Some(
            "SELECT CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(pg_get_userbyid(a.grantee) AS text) END \
             FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace, aclexplode(c.relacl) a \
             WHERE n.nspname = $1 AND c.relname = $2 AND a.privilege_type = 'SELECT' AND a.grantee <> c.relowner",
        )
    }

    /// Postgres skips a table that this role does not own, with only a notice.
    fn reclaim(&self, connection: &mut Connection, tables: &[String]) -> Result<()> {
        connection.execute(&format!("VACUUM (SKIP_LOCKED, TRUNCATE false) {}", tables.join(", ")))
    }

    /// Postgres would otherwise plan with the statistics of the old rows until autovacuum runs.
    fn analyze(&self, connection: &mut Connection, tables: &[String]) -> Result<()> {
        connection.execute(&format!("ANALYZE (SKIP_LOCKED) {}", tables.join(", ")))
    }
}
