//! Stored results on MySQL.

use super::Mysql;
use crate::db::backend::{FORMAT, NewTable, ResultStore};
use crate::db::catalog::ColumnKind;
use crate::db::connection::Connection;
use crate::error::{Error, Result};

/// Some servers demand a primary key, and replicas are slow without one.
const HIDDEN_KEY: &str = " /*!80023 , textjoin_row BIGINT AUTO_INCREMENT INVISIBLE PRIMARY KEY */ \
     /*M!100303 , textjoin_row BIGINT AUTO_INCREMENT INVISIBLE PRIMARY KEY */";

impl ResultStore for Mysql {
    fn schema_query(&self) -> &'static str {
        "SELECT CAST(SCHEMA_NAME AS CHAR) FROM information_schema.SCHEMATA \
         WHERE SCHEMA_NAME = COALESCE(NULLIF(?, ''), DATABASE())"
    }

    fn comment_query(&self) -> &'static str {
        "SELECT CAST(TABLE_COMMENT AS CHAR) FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?"
    }

    fn try_lock(&self, connection: &mut Connection, key: u64) -> Result<bool> {
        connection.is_true(&format!("SELECT GET_LOCK('textjoin_into_{key:016x}', 0)"))
    }

    fn begin(&self, connection: &mut Connection) -> Result<()> {
        // Without strict mode, a value that does not fit is truncated with no error.
        connection.execute("SET SESSION sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')")?;
        // Gap locks would block other results in the shared tables, but a server that logs statements needs them.
        if connection.is_true("SELECT @@log_bin AND @@binlog_format = 'STATEMENT'")? {
            return connection.execute("START TRANSACTION");
        }
        connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED; START TRANSACTION")
    }

    fn migrations(&self) -> [&'static str; FORMAT] {
        [include_str!("../../../migrations/mysql/0001_stored_results.sql")]
    }

    /// Each statement of a migration commits by itself, and two sessions can safely run it at once.
    fn lock_migrations(&self, _: &mut Connection) -> Result<()> {
        Ok(())
    }

    /// Every attempt fails, but the server checks the right before it finds the repeated column or the missing table.
    fn check_create(&self, connection: &mut Connection, _: &str, table: &str, writes: &[String]) -> Result<()> {
        let create = format!("CREATE TABLE {table} (id INT, id INT)");
        let mut errors = [&create].into_iter().chain(writes).filter_map(|attempt| connection.execute(attempt).err());
        errors.find(Error::is_forbidden).map_or(Ok(()), Err)
    }

    fn has_transactional_ddl(&self) -> bool {
        false
    }

    /// An index on an id is made anew, because a longer id may need one on a prefix.
    fn retype_ids(&self, new: &NewTable) -> Option<String> {
        let retype = |column| {
            let index = new
                .indexed
                .contains(column)
                .then(|| format!(", DROP INDEX {column}, ADD INDEX ({column}{})", id_prefix(new)));
            format!("MODIFY {column} {} NOT NULL{}", new.id_type, index.unwrap_or_default())
        };
        Some(format!("ALTER TABLE {} {}", new.table, new.id_columns.iter().map(retype).collect::<Vec<_>>().join(", ")))
    }

    /// The catalog shows the grants of others only to a user who may read the database `mysql`.
    fn readers_query(&self) -> Option<&'static str> {
        Some(
            "SELECT CAST(GRANTEE AS CHAR) FROM ( \
               SELECT GRANTEE, TABLE_SCHEMA, NULL AS TABLE_NAME, PRIVILEGE_TYPE FROM information_schema.SCHEMA_PRIVILEGES \
               UNION SELECT GRANTEE, TABLE_SCHEMA, TABLE_NAME, PRIVILEGE_TYPE FROM information_schema.TABLE_PRIVILEGES) g \
             WHERE ? LIKE TABLE_SCHEMA AND (TABLE_NAME = ? OR TABLE_NAME IS NULL) AND PRIVILEGE_TYPE = 'SELECT' \
             AND CAST(REPLACE(GRANTEE, '''', '') AS BINARY) <> CAST(CURRENT_USER() AS BINARY)",
        )
    }

    fn long_text_type(&self) -> &'static str {
        "LONGTEXT"
    }

    fn create_table(&self, new: &NewTable) -> (String, Vec<String>) {
        let NewTable { table, columns, mark, .. } = new;
        let prefix = |column| if new.id_columns.contains(column) { id_prefix(new) } else { "" };
        let indexes: String =
            new.indexed.iter().map(|column| format!(", INDEX ({column}{})", prefix(column))).collect();
        let options = format!("ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin COMMENT '{mark}'");
        (format!("CREATE TABLE {table} ({columns}{HIDDEN_KEY}{indexes}) {options}"), Vec::new())
    }
}

/// The prefix length for an index on an id column, since MySQL can index only the start of a long value.
fn id_prefix(new: &NewTable) -> &'static str {
    let length = new.id_type.split(['(', ')']).nth(1).and_then(|length| length.parse::<u32>().ok());
    let is_string = matches!(new.id_kind, ColumnKind::Text | ColumnKind::Binary);
    if is_string && length.is_none_or(|length| length > 191) { "(191)" } else { "" }
}
