//! SQLite, both for the user's files and as the embedded database.

mod functions;
mod result_store;
mod wire;

use std::path::{Path, PathBuf};

use arrow_schema::DataType;
pub(crate) use functions::skip_memory_statistics;
use sea_query::{SelectStatement, SqliteQueryBuilder};
use sqlx::error::DatabaseError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteError};

use super::backend::{Backend, Deployment, Embedded, ResultStore, standard_literal};
use super::catalog::{ColumnKind, Table};
use super::connection::Connection;
use super::fault::Fault;
use super::url::{Url, UrlText};
use super::wire::{Access, Pending, Wire};
use crate::error::Result;
use crate::monitor::Monitor;

pub(super) struct Sqlite;

impl Backend for Sqlite {
    fn schemes(&self) -> &'static [&'static str] {
        &["sqlite"]
    }

    fn parse_url(&self, text: &str) -> Result<UrlText> {
        Ok(UrlText { secret: text.to_owned(), has_password: false, shown: text.to_owned() })
    }

    fn connect<'a>(&self, url: &'a Url, access: Access, monitor: &'a Monitor) -> Pending<'a, Box<dyn Wire>> {
        Box::pin(wire::open_file(url, access, monitor))
    }

    fn classify(&self, error: &dyn DatabaseError) -> Option<Fault> {
        // The low byte is the primary result code. Code 778 is a failed write, which is how a full quota is reported.
        match error.try_downcast_ref::<SqliteError>()?.code()?.parse::<u32>().ok()? {
            code if code & 255 == 13 || code == 778 => Some(Fault::DiskFull),
            code if matches!(code & 255, 5 | 6) => Some(Fault::Locked),
            code if code & 255 == 8 => Some(Fault::Forbidden),
            _ => None,
        }
    }

    fn catalog(&self, connection: &mut Connection, schema: &str, name: &str) -> Result<Vec<Table>> {
        const CATALOG: &str = include_str!("../../../queries/sqlite/catalog.sql");
        if !name.is_empty() {
            return connection.read_catalog(CATALOG, schema, name);
        }
        let mut names = Vec::new();
        connection.fetch("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') ORDER BY name", |cells| {
            names.extend(cells[0].filter(|name| !name.is_empty()).map(str::to_owned));
            Ok(())
        })?;
        // A broken view, or a virtual table whose module is missing, has no columns to list.
        Ok(names.iter().flat_map(|name| connection.read_catalog(CATALOG, schema, name).unwrap_or_default()).collect())
    }

    fn deployment(&self) -> Deployment {
        Deployment::Embedded(&Self)
    }

    fn result_store(&self) -> Result<&'static dyn ResultStore> {
        Ok(&Self)
    }

    fn macros(&self) -> &'static str {
        include_str!("../../../queries/sqlite/dialect.sql")
    }

    fn has_temporary_tables(&self) -> bool {
        true
    }

    fn spell(&self, select: &SelectStatement) -> String {
        select.to_string(SqliteQueryBuilder)
    }

    fn literal(&self, text: &str) -> String {
        standard_literal(text)
    }

    fn as_text(&self, value: &str, _: ColumnKind) -> String {
        format!("CASE TYPEOF({value}) WHEN 'blob' THEN LOWER(HEX({value})) ELSE CAST({value} AS TEXT) END")
    }

    /// A type's name only chooses an affinity, which is the class that most of the column's cells have.
    fn arrow_type(&self, declared: &str, _: &str) -> DataType {
        let has = |parts: &[&str]| parts.iter().any(|part| declared.to_lowercase().contains(part));
        match () {
            () if has(&["int"]) => DataType::Int64,
            () if has(&["real", "floa", "doub", "numeric", "decimal"]) => DataType::Float64,
            () => DataType::Utf8,
        }
    }

    /// A source's schema is `main` when its file is opened, but has another name when the file is attached.
    fn qualifies_sources(&self) -> bool {
        false
    }

    fn value_class(&self, value: &str) -> Option<String> {
        Some(format!("TYPEOF({value})"))
    }

    /// A type's name only chooses its affinity, and its length limits nothing.
    fn is_same_type(&self, declared: &str, other: &str) -> bool {
        let both = [declared, other];
        both.iter().all(|name| name.to_lowercase().contains("int"))
            || both.iter().all(|name| ColumnKind::of(name) == ColumnKind::Text)
    }

    /// SQLite reports a type without its quotes, so an unusual one could not be written back.
    fn can_declare(&self, declared: &str) -> bool {
        let name = declared.split('(').next().unwrap_or_default();
        let size = declared[name.len()..].trim_start_matches('(').trim_end_matches(')');
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == ' ') && size.chars().all(|c| "0123456789, ".contains(c))
    }
}

impl Embedded for Sqlite {
    fn description(&self) -> &'static str {
        "the embedded SQLite"
    }

    fn file(&self, url: &Url) -> Result<PathBuf> {
        Ok(url.options::<SqliteConnectOptions>()?.get_filename().to_owned())
    }

    fn journal_suffixes(&self) -> &'static [&'static str] {
        &["-journal", "-wal", "-shm"]
    }

    fn is_temporary(&self, url: &Url) -> bool {
        url.secret().ends_with([':', '/']) || url.secret().contains(":memory:")
    }

    fn open_scratch<'a>(
        &self,
        file: &'a Path,
        attached: Option<&'a Url>,
        monitor: &'a Monitor,
    ) -> Pending<'a, Box<dyn Wire>> {
        Box::pin(wire::open_scratch(file, attached, monitor))
    }

    /// A file has only one writer at a time. So each connection writes to a temporary table of its own, which hides
    /// the shared table by having the same name, and afterwards the connections take turns to copy their rows.
    fn around_parallel_insert(&self, table: &str) -> [String; 2] {
        [
            format!("CREATE TEMPORARY TABLE {table} AS SELECT * FROM main.{table} WHERE 0"),
            format!("INSERT INTO main.{table} SELECT * FROM temp.{table}; DROP TABLE temp.{table}"),
        ]
    }
}
