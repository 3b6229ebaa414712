//! The type of a stored result's id columns, so that they join back to the sources without a cast.

use crate::db::Dialect;
use crate::db::catalog::{Column, ColumnKind};
use crate::db::cell::Cell;
use crate::db::url::Url;

#[derive(Debug, Clone)]
pub(crate) struct IdType {
    dialect: Dialect,
    declared: String,
    pub(super) kind: ColumnKind,
}

impl IdType {
    /// Chooses a type that holds the ids of all sources.
    ///
    /// `keys` has, for each source that is a table with a key of one column, its database and that column.
    pub(crate) fn shared(target: &Url, keys: &[Option<(&Url, Column)>]) -> Self {
        let dialect = target.dialect();
        let plain = |declared: &str| Self { dialect, declared: declared.to_owned(), kind: ColumnKind::Other };
        let can_copy =
            |column: &Column| column.kind != ColumnKind::Bits && dialect.backend().can_declare(&column.declared);
        let of_key = |key: &Option<(&Url, Column)>| match key {
            // Another database may lack a type or a collation of the user's own.
            Some((url, column)) if *url == target && can_copy(column) => Self::of(dialect, column),
            Some((_, column)) if is_integer(&column.declared) => plain("bigint"),
            Some((_, column)) if column.declared == "uuid" && dialect.backend().has_uuid_type() => plain("uuid"),
            _ => Self::text(dialect),
        };
        let shared = keys.iter().map(of_key).reduce(|a, b| match [&a, &b] {
            _ if a.declared.eq_ignore_ascii_case(&b.declared) => a,
            both if both.iter().all(|one| is_integer(&one.declared)) => plain("bigint"),
            _ => Self::text(dialect),
        });
        shared.unwrap_or_else(|| Self::text(dialect))
    }

    pub(crate) fn of(dialect: Dialect, column: &Column) -> Self {
        Self { dialect, declared: column.declared.clone(), kind: column.kind }
    }

    fn text(dialect: Dialect) -> Self {
        Self { dialect, declared: dialect.backend().text_id_type().to_owned(), kind: ColumnKind::Text }
    }

    pub(crate) fn declared(&self) -> &str {
        &self.declared
    }

    /// Whether a column of this type takes every id of the other.
    pub(crate) fn holds(&self, other: &Self) -> bool {
        let is_widest = is_integer(&self.declared) && self.declared.to_lowercase().starts_with("bigint");
        [other, &Self::text(self.dialect)].iter().any(|known| known.declared.eq_ignore_ascii_case(&self.declared))
            || is_widest && is_integer(&other.declared)
    }

    /// Converts an id from the text that it was read as to a value of this type.
    pub(crate) fn cell(&self, id: &str) -> Cell {
        let typed = match self.kind {
            ColumnKind::Binary => hex::decode(id).ok().map(Cell::Bytes),
            ColumnKind::Untyped => id.parse().ok().filter(|number: &i64| number.to_string() == id).map(Cell::Integer),
            _ => None,
        };
        typed.unwrap_or_else(|| Cell::Text(id.to_owned()))
    }
}

/// Whether a type is an integer type whose range a signed `bigint` covers.
fn is_integer(declared: &str) -> bool {
    let declared = declared.to_lowercase();
    match declared.split(['(', ' ']).next().unwrap_or_default() {
        "bigint" => !declared.contains("unsigned"),
        name => {
            ["tinyint", "smallint", "mediumint", "int", "integer"].contains(&name) && !declared.contains("zerofill")
        }
    }
}
