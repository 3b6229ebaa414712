//! Stored results in an SQLite file.

use arrow_schema::DataType;

use super::Sqlite;
use crate::db::backend::{Backend, FORMAT, NewColumn, NewTable, ResultStore};
use crate::db::catalog::ColumnKind;
use crate::db::cell::Cell;
use crate::db::connection::Connection;
use crate::error::Result;

/// A column for numbers turns a decimal into a float, which gives back this many digits.
const EXACT_DIGITS: usize = 15;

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
        [
            include_str!("../../../migrations/sqlite/0001_stored_results.sql"),
            include_str!("../../../migrations/sqlite/0002_derived_model.sql"),
        ]
    }

    /// The transaction already holds the file's only write lock.
    fn lock_migrations(&self, _: &mut Connection) -> Result<()> {
        Ok(())
    }

    fn check_create(&self, connection: &mut Connection, _: &str, table: &str, _: &[String]) -> Result<()> {
        connection.execute(&format!("CREATE TABLE {table} (id)"))
    }

    fn quick_hash(&self, text: &str) -> String {
        format!("textjoin_hash({text})")
    }

    fn row_hash(&self, texts: &[String]) -> String {
        self.quick_hash(&self.json_array(texts))
    }

    fn has_transactional_ddl(&self) -> bool {
        true
    }

    fn long_text_type(&self) -> &'static str {
        "TEXT"
    }

    fn column_type(&self, data_type: &DataType) -> Option<String> {
        use DataType::*;
        let name = match data_type {
            Boolean => "BOOLEAN",
            Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => "BIGINT",
            Float16 | Float32 | Float64 => "REAL",
            Decimal32(digits, places)
            | Decimal64(digits, places)
            | Decimal128(digits, places)
            | Decimal256(digits, places) => {
                return Some(format!("DECIMAL({digits},{})", places.max(&0)));
            }
            Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => "BLOB",
            Date32 | Date64 => "DATE",
            Time32(_) | Time64(_) => "TIME",
            Timestamp(..) => "TIMESTAMP",
            Union(..) => "",
            _ => return None,
        };
        Some(name.to_owned())
    }

    fn exact_type(&self, _: usize, _: usize, _: Option<&str>) -> Option<String> {
        Some("NUMERIC".to_owned())
    }

    /// Outside a STRICT table, a column of the type ANY would turn the text '007' into a number.
    fn copy_type(&self, _: &mut Connection, declared: &str, _: bool) -> Result<Option<String>> {
        let is_plain = self.can_declare(declared) && !declared.eq_ignore_ascii_case("any");
        Ok(Some(if is_plain { declared } else { "" }.to_owned()))
    }

    /// NaN would become NULL, and a long decimal would be rounded.
    fn holds(&self, cell: &Cell) -> bool {
        match cell {
            Cell::Real(number) => !number.is_nan(),
            Cell::Text(text) if text.parse::<f64>().is_ok() && text.parse::<i64>().is_err() => {
                text.replace(['-', '.'], "").trim_matches('0').len() <= EXACT_DIGITS
            }
            _ => true,
        }
    }

    fn copied_cell(&self, _: ColumnKind, typed: Cell, text: &str) -> Cell {
        if matches!(typed, Cell::Text(_)) { Cell::Text(text.to_owned()) } else { typed }
    }

    fn is_column_name(&self, name: &str) -> bool {
        !name.is_empty() && !name.contains('\0')
    }

    fn name_key(&self, name: &str) -> String {
        name.to_ascii_lowercase()
    }

    /// SQLite cannot alter a type, so the table is made anew, with its indexes and triggers. Views need only its name.
    fn retype_columns(&self, connection: &mut Connection, new: &NewTable, _: &[NewColumn]) -> Result<()> {
        let query = "SELECT sql FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND type IN ('index', 'trigger')";
        let dependents = connection.list(query, &[&new.name])?;
        let statements = [format!("DROP TABLE {}", new.table), self.create_table(new).0];
        statements.iter().chain(&dependents).try_for_each(|sql| connection.execute(sql))
    }

    fn create_table(&self, NewTable { table, name, columns, mark, indexed, .. }: &NewTable) -> (String, Vec<String>) {
        let (name, key) = (self.quote(name), fastrand::u64(..));
        let index = |column| format!("CREATE INDEX textjoin_{column}_{key:016x} ON {name} ({column})");
        (format!("CREATE TABLE {table} (/* {mark} */ {columns})"), indexed.iter().map(index).collect())
    }
}
