//! The type of a stored result's id columns, so that they join back to the sources without a cast.

use rustc_hash::FxHashMap;

use crate::db::Dialect;
use crate::db::catalog::{Column, ColumnKind, TableName};
use crate::db::cell::Cell;
use crate::db::connection::Connection;
use crate::db::url::Url;
use crate::error::Result;

/// The key of a source that is a table with a key of one column.
pub(crate) struct Key<'a> {
    pub url: &'a Url,
    pub table: TableName,
    pub column: Column,
}

#[derive(Debug, Clone)]
pub(crate) struct IdType {
    dialect: Dialect,
    declared: String,
    pub(super) kind: ColumnKind,
    /// Where each value has a type of its own: for some sources, the ids whose type is not the one that `kind` suggests.
    exceptions: FxHashMap<u32, FxHashMap<Box<str>, Cell>>,
}

impl IdType {
    /// Chooses a type that holds the ids of all sources.
    pub(crate) fn shared(target: &Url, keys: &[Option<Key>]) -> Self {
        let dialect = target.dialect();
        let plain = |declared: &str| Self::new(dialect, declared, ColumnKind::Other);
        let can_copy =
            |column: &Column| column.kind != ColumnKind::Bits && dialect.backend().can_declare(&column.declared);
        let of_key = |key: &Option<Key>| match key.as_ref().map(|key| (key.url, &key.column)) {
            // Another database may lack a type or a collation of the user's own.
            Some((url, column)) if url == target && can_copy(column) => Self::of(dialect, column),
            Some((_, column)) if is_integer(&column.declared) => plain("bigint"),
            Some((_, column)) if column.declared == "uuid" && dialect.backend().has_uuid_type() => plain("uuid"),
            _ => Self::text(dialect),
        };
        let shared = keys.iter().map(of_key).reduce(|a, b| match [&a, &b] {
            _ if a.declared.eq_ignore_ascii_case(&b.declared) => a,
            both if both.iter().all(|one| is_integer(&one.declared)) => plain("bigint"),
            // A column of text would turn the integers of an untyped key into texts, which that key never equals.
            both if both.iter().any(|one| one.kind == ColumnKind::Untyped) => {
                Self::new(dialect, "", ColumnKind::Untyped)
            }
            _ => Self::text(dialect),
        });
        shared.unwrap_or_else(|| Self::text(dialect))
    }

    pub(crate) fn of(dialect: Dialect, column: &Column) -> Self {
        Self::new(dialect, &column.declared, column.kind)
    }

    fn new(dialect: Dialect, declared: &str, kind: ColumnKind) -> Self {
        Self { dialect, declared: declared.to_owned(), kind, exceptions: FxHashMap::default() }
    }

    /// Notes the ids of a source in the result's own database that [`Self::cell`] would give another type than they have.
    pub(crate) fn note_exceptions(&mut self, source: u32, key: &Key, connection: &mut Connection) -> Result<()> {
        let (table, column) = (key.table.quoted(self.dialect), self.dialect.quote(&key.column.name));
        let backend = self.dialect.backend();
        let Some(class) = backend.value_class(&column) else { return Ok(()) };
        let is_other = match self.kind {
            ColumnKind::Binary => "<> 'blob'",
            ColumnKind::Untyped => "<> 'integer'",
            _ => "= 'blob'",
        };
        let id = backend.as_text(&column, key.column.kind);
        connection.fetch(&format!("SELECT {id}, {class} FROM {table} WHERE {class} {is_other}"), |cells| {
            let id = cells[0].unwrap_or_default();
            let typed = match cells[1] {
                Some("blob") => hex::decode(id).ok().map(Cell::Bytes),
                Some("integer") => id.parse().ok().map(Cell::Integer),
                Some("real") => id.parse().ok().map(Cell::Real),
                _ => None,
            };
            let cell = typed.unwrap_or_else(|| Cell::Text(id.to_owned()));
            self.exceptions.entry(source).or_default().insert(id.into(), cell);
            Ok(())
        })
    }

    pub(crate) fn has_exceptions(&self) -> bool {
        !self.exceptions.is_empty()
    }

    fn text(dialect: Dialect) -> Self {
        Self::new(dialect, dialect.backend().text_id_type(), ColumnKind::Text)
    }

    pub(crate) fn declared(&self) -> &str {
        &self.declared
    }

    /// Whether a column of this type takes every id of the other.
    pub(crate) fn holds(&self, other: &Self) -> bool {
        let is_widest = is_integer(&self.declared) && self.declared.to_lowercase().starts_with("bigint");
        [other, &Self::text(self.dialect)].iter().any(|known| known.declared.eq_ignore_ascii_case(&self.declared))
            || is_widest && is_integer(&other.declared)
            || self.dialect.backend().is_same_type(&self.declared, &other.declared)
    }

    /// Converts an id from the text that it was read as to a value of this type.
    pub(crate) fn cell(&self, source: u32, id: &str) -> Cell {
        if let Some(cell) = self.exceptions.get(&source).and_then(|cells| cells.get(id)) {
            return cell.clone();
        }
        let typed = match self.kind {
            ColumnKind::Binary => hex::decode(id).ok().map(Cell::Bytes),
            ColumnKind::Untyped => id.parse().ok().filter(|number: &i64| number.to_string() == id).map(Cell::Integer),
            _ => None,
        };
        typed.unwrap_or_else(|| Cell::Text(id.to_owned()))
    }
}

/// Whether a type is an integer type whose range a signed `bigint` covers.
pub(super) fn is_integer(declared: &str) -> bool {
    let declared = declared.to_lowercase();
    match declared.split(['(', ' ']).next().unwrap_or_default() {
        "bigint" => !declared.contains("unsigned"),
        name => {
            ["tinyint", "smallint", "mediumint", "int", "integer"].contains(&name) && !declared.contains("zerofill")
        }
    }
}
