//! Stored results on Postgres.

use arrow_schema::DataType;

use super::server::check_schema;
use super::{Postgres, RESULT_LOCKS};
use crate::db::backend::{Backend, FORMAT, NewColumn, NewTable, ResultStore};
use crate::db::catalog::ColumnKind;
use crate::db::cell::Cell;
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
        [
            include_str!("../../../migrations/postgres/0001_stored_results.sql"),
            include_str!("../../../migrations/postgres/0002_derived_model.sql"),
        ]
    }

    fn lock_migrations(&self, connection: &mut Connection) -> Result<()> {
        connection.execute(&format!("SELECT pg_advisory_xact_lock({RESULT_LOCKS}, -1)"))
    }

    fn check_create(&self, connection: &mut Connection, schema: &str, _: &str, _: &[String]) -> Result<()> {
        check_schema(connection, Some(schema))
    }

    fn quick_hash(&self, text: &str) -> String {
        format!(r#"HASHTEXTEXTENDED(({text}) COLLATE "C", 0)"#)
    }

    fn row_hash(&self, texts: &[String]) -> String {
        self.quick_hash(&format!("CAST(ROW({}) AS TEXT)", texts.join(", ")))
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

    fn long_text_type(&self) -> &'static str {
        "text"
    }

    fn column_type(&self, data_type: &DataType) -> Option<String> {
        use DataType::*;
        let name = match data_type {
            Boolean => "boolean",
            Int8 | UInt8 | Int16 => "smallint",
            UInt16 | Int32 => "integer",
            UInt32 | Int64 => "bigint",
            UInt64 => "numeric(20,0)",
            Float16 | Float32 => "real",
            Float64 => "double precision",
            Decimal32(digits, places)
            | Decimal64(digits, places)
            | Decimal128(digits, places)
            | Decimal256(digits, places) => {
                let is_plain = u8::try_from(*places).is_ok_and(|places| places <= *digits);
                return Some(if is_plain { format!("numeric({digits},{places})") } else { "numeric".to_owned() });
            }
            Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => "bytea",
            Date32 | Date64 => "date",
            Time32(_) | Time64(_) => "time without time zone",
            Timestamp(_, None) => "timestamp without time zone",
            Timestamp(_, Some(_)) => "timestamp with time zone",
            _ => return None,
        };
        Some(name.to_owned())
    }

    fn exact_type(&self, _: usize, _: usize, _: Option<&str>) -> Option<String> {
        Some("numeric".to_owned())
    }

    /// Only a built-in type is sure to be the same in two databases.
    fn copy_type(&self, connection: &mut Connection, declared: &str, is_here: bool) -> Result<Option<String>> {
        let query = "SELECT 'built in' FROM pg_catalog.pg_type WHERE typnamespace = CAST('pg_catalog' AS regnamespace) \
            AND format_type(oid, NULL) = regexp_replace($1, '[(][-0-9,]+[)]', '')";
        Ok((is_here || !connection.list(query, &[declared])?.is_empty()).then(|| declared.to_owned()))
    }

    /// Postgres cannot store NUL.
    fn text_cell(&self, text: &str) -> Cell {
        Cell::Text(text.replace('\0', "␀"))
    }

    fn copied_cell(&self, _: ColumnKind, typed: Cell, text: &str) -> Cell {
        if matches!(typed, Cell::Bytes(_)) { typed } else { Cell::Text(text.to_owned()) }
    }

    fn is_column_name(&self, name: &str) -> bool {
        (1..=63).contains(&name.len()) && !name.contains('\0')
    }

    fn name_key(&self, name: &str) -> String {
        name.to_owned()
    }

    fn reserved_names(&self) -> &'static [&'static str] {
        &["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"]
    }

    /// The rows go first, since the old values need not convert.
    fn retype_columns(&self, connection: &mut Connection, new: &NewTable, changed: &[NewColumn]) -> Result<()> {
        let retype =
            |column: &NewColumn| format!("ALTER {} TYPE {} USING NULL", self.quote(&column.name), column.declared);
        let changes: Vec<String> = changed.iter().map(retype).collect();
        connection.execute(&format!("DELETE FROM {0}; ALTER TABLE {0} {1}", new.table, changes.join(", ")))
    }

    fn readers_query(&self) -> Option<&'static str> {
        Some(
            "SELECT CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(pg_get_userbyid(a.grantee) AS text) END \
             FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace, \
             aclexplode(COALESCE(c.relacl, acldefault('r', c.relowner))) a \
             WHERE n.nspname = $1 AND c.relname = $2 AND a.privilege_type = 'SELECT' \
             AND a.grantee NOT IN (SELECT oid FROM pg_catalog.pg_roles WHERE rolsuper OR rolname = current_user)",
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
