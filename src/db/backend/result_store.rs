//! What stored results need of a database.

use crate::db::catalog::ColumnKind;
use crate::db::connection::Connection;
use crate::error::Result;

/// The newest stored format, which is also the number of migrations.
pub(in crate::db) const FORMAT: usize = 1;

/// One of a result's own tables, which is about to be created.
pub(in crate::db) struct NewTable<'a> {
    /// The quoted name with its schema.
    pub table: &'a str,
    /// The name without quotes or schema.
    pub name: String,
    /// The definitions of the columns, separated by commas.
    pub columns: String,
    /// The text that [`ResultStore::comment_query`] must find in the table's comment.
    pub mark: String,
    /// The columns that each get an index.
    pub indexed: &'a [&'a str],
    /// The columns that hold the sources' ids, whose type is `id_type`, of the kind `id_kind`.
    pub id_columns: &'a [&'a str],
    pub id_type: &'a str,
    pub id_kind: ColumnKind,
}

/// A database that can keep stored results. It must have transactions, or a result could be seen half written.
pub(in crate::db) trait ResultStore: Sync {
    /// Prepares a new connection for reading and writing results.
    fn configure(&self, _connection: &mut Connection) -> Result<()> {
        Ok(())
    }

    /// A query whose last row names the schema that its parameter means. An empty parameter means the default schema.
    fn schema_query(&self) -> &'static str;

    /// A query for a table's comment, whose parameters are the schema and the name. A missing table gives no row.
    fn comment_query(&self) -> &'static str;

    /// Locks the result that `key` stands for until the connection ends. Returns false at once if it is taken.
    fn try_lock(&self, connection: &mut Connection, key: u64) -> Result<bool>;

    /// Begins a transaction that will write.
    fn begin(&self, connection: &mut Connection) -> Result<()>;

    /// The files of `migrations/`, in order. Each must be safe to run twice, since a killed one may be left half done.
    fn migrations(&self) -> [&'static str; FORMAT];

    /// Keeps other sessions from migrating until the transaction ends, where two at once could fail.
    fn lock_migrations(&self, connection: &mut Connection) -> Result<()>;

    /// Checks that a missing table may be created and then changed by the statements `writes`. This runs in a
    /// transaction that is rolled back, and must leave nothing behind.
    fn check_create(&self, connection: &mut Connection, schema: &str, table: &str, writes: &[String]) -> Result<()>;

    /// Whether CREATE TABLE can be part of a transaction, and does not commit it.
    fn has_transactional_ddl(&self) -> bool;

    /// The column type for a text of any length.
    fn long_text_type(&self) -> &'static str {
        "TEXT"
    }

    /// The SQL that creates a table, and the statements that index it once its rows are loaded.
    fn create_table(&self, new: &NewTable) -> (String, Vec<String>);

    /// The statement that gives the id columns of an existing table the type of `new`, if the database has one.
    fn retype_ids(&self, _new: &NewTable) -> Option<String> {
        None
    }

    /// A query for the other users who may read a table, whose parameters are the schema and the name.
    fn readers_query(&self) -> Option<&'static str> {
        None
    }

    /// Frees the space of deleted rows for new ones, where the database would be late to.
    fn reclaim(&self, _connection: &mut Connection, _tables: &[String]) -> Result<()> {
        Ok(())
    }

    /// Updates the planner's statistics of tables that have been rewritten, where the database would be late to.
    fn analyze(&self, _connection: &mut Connection, _tables: &[String]) -> Result<()> {
        Ok(())
    }
}
