//! Stored results in an SQLite file.

use super::Sqlite;
use crate::db::backend::{Backend, FORMAT, NewTable, ResultStore};
use crate::db::connection::Connection;
use crate::error::Result;

impl ResultStore for Sqlite {
    /// With the default cache of 2 MB, scattered changes would each read and spill their pages.
    fn configure(&self, connection: &mut Connection) -> Result<()> {
        connection.execute("PRAGMA cache_size = -131072")
    }

    fn schema_query(&self) -> &'static str {
        "SELECT 'main' WHERE LOWER(?) IN ('', 'main')"
    }

    /// SQLite has no table comments, but it keeps the text of CREATE TABLE with the SQL comments in it.
    fn comment_query(&self) -> &'static str {
        "SELECT sql FROM sqlite_schema WHERE ? = 'main' AND name = ? COLLATE NOCASE"
    }

    /// SQLite has no such lock. The second of two runs fails when it writes and finds that the generation has changed.
    fn try_lock(&self, _: &mut Connection, _: u64) -> Result<bool> {
        Ok(true)
    }

    fn begin(&self, connection: &mut Connection) -> Result<()> {
        connection.execute("BEGIN IMMEDIATE")
    }

    fn migrations(&self) -> [&'static str; FORMAT] {
        [include_str!("../../../migrations/sqlite/0001_stored_results.sql")]
    }

    /// The transaction already holds the file's only write lock.
    fn lock_migrations(&self, _: &mut Connection) -> Result<()> {
        Ok(())
    }

    fn check_create(&self, connection: &mut Connection, _: &str, table: &str, _: &[String]) -> Result<()> {
        connection.execute(&format!("CREATE TABLE {table} (id)"))
    }

    fn has_transactional_ddl(&self) -> bool {
        true
    }

    fn create_table(&self, NewTable { table, name, columns, mark, indexed, .. }: &NewTable) -> (String, Vec<String>) {
        let (name, key) = (self.quote(name), fastrand::u64(..));
        let index = |column| format!("CREATE INDEX textjoin_{column}_{key:016x} ON {name} ({column})");
        (format!("CREATE TABLE {table} (/* {mark} */ {columns})"), indexed.iter().map(index).collect())
    }
}
