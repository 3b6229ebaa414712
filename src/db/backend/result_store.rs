//! What stored results need of a database.

use arrow_schema::DataType;

use super::Backend;
use crate::db::catalog::ColumnKind;
use crate::db::cell::Cell;
use crate::db::connection::Connection;
use crate::error::Result;

/// The newest stored format, which is also the number of migrations.
pub(crate) const FORMAT: usize = 2;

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

/// A column whose name and type come from the user's data.
#[derive(Clone)]
pub(in crate::db) struct NewColumn {
    /// The name without quotes.
    pub name: String,
    pub declared: String,
}

/// A database that can keep stored results. It must have transactions, or a result could be seen half written.
pub(in crate::db) trait ResultStore: Backend {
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

    /// An expression for an integer that hashes the bytes of a text.
    fn quick_hash(&self, text: &str) -> String;

    /// An expression for a hash of some texts, any of which may be NULL. It has at least 48 bits, and thousands can be added up.
    fn row_hash(&self, texts: &[String]) -> String;

    /// Whether CREATE TABLE can be part of a transaction, and does not commit it.
    fn has_transactional_ddl(&self) -> bool;

    /// The column type for a text of any length. This and the following types are spelled as the catalog spells them.
    fn long_text_type(&self) -> &'static str;

    /// The type that holds the values of an Arrow type, if there is one other than text.
    fn column_type(&self, data_type: &DataType) -> Option<String>;

    /// The type that holds decimals with this many digits before and after the point, in place of the type `existing`.
    fn exact_type(&self, whole: usize, places: usize, existing: Option<&str>) -> Option<String>;

    /// The type for a copy of a column in a database of this kind, if this one has it. `is_here` says that the column is
    /// in this very database.
    fn copy_type(&self, connection: &mut Connection, declared: &str, is_here: bool) -> Result<Option<String>>;

    /// What two spellings of one type have in common.
    fn type_key(&self, declared: &str) -> String {
        declared.to_owned()
    }

    /// Whether a column of the value's type can hold it.
    fn holds(&self, _cell: &Cell) -> bool {
        true
    }

    /// The cell for a text.
    fn text_cell(&self, text: &str) -> Cell {
        Cell::Text(text.to_owned())
    }

    /// The cell for a value that goes back into a column of the type that it was read from, as `text`.
    fn copied_cell(&self, kind: ColumnKind, typed: Cell, text: &str) -> Cell;

    /// Prepares for a table with this many columns. If it cannot have them all as long texts, returns the bytes that each
    /// may take.
    fn room_for_text(&self, _connection: &mut Connection, _columns: usize) -> Result<Option<usize>> {
        Ok(None)
    }

    /// A type that takes no more than `room` bytes and holds these texts.
    fn short_text_type(&self, _room: usize, _texts: &mut dyn Iterator<Item = &str>) -> Option<String> {
        None
    }

    /// Whether a column can have this name, whole.
    fn is_column_name(&self, name: &str) -> bool;

    /// What two names have in common that the database takes for the same column.
    fn name_key(&self, name: &str) -> String;

    /// The names of the columns that a table has without being given them.
    fn reserved_names(&self) -> &'static [&'static str] {
        &[]
    }

    /// The definition of a column that may be NULL.
    fn define(&self, NewColumn { name, declared }: &NewColumn) -> String {
        format!("{} {declared}", self.quote(name))
    }

    /// Gives some columns of a table other types, so that it becomes `new`. It may lose its rows, but nothing else.
    fn retype_columns(&self, connection: &mut Connection, new: &NewTable, changed: &[NewColumn]) -> Result<()>;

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
