//! The type of a stored result's id columns, so that they join back to the sources without a cast.

use crate::db::{Cell, Column, ColumnKind, Dialect, Url};

#[derive(Debug, Clone)]
pub(crate) struct IdType {
    dialect: Dialect,
    declared: String,
    kind: ColumnKind,
}

impl IdType {
    /// `keys` has, for each source that is a table with a key of one column, its database and that column.
    pub(crate) fn shared(target: &Url, keys: &[Option<(&Url, Column)>]) -> Self {
        let dialect = target.dialect();
        let plain = |declared: &str| Self { dialect, declared: declared.to_owned(), kind: ColumnKind::Other };
        // SQLite reports a type without its quotes, so an odd one could not be written back.
        let is_plain = |column: &Column| {
            let name = column.declared.split('(').next().unwrap_or_default();
            let size = column.declared[name.len()..].trim_start_matches('(').trim_end_matches(')');
            dialect != Dialect::Sqlite
                || name.chars().all(|c| c.is_ascii_alphanumeric() || c == ' ')
                    && size.chars().all(|c| "0123456789, ".contains(c))
        };
        let of_key = |key: &Option<(&Url, Column)>| match key {
            // Another database may lack a type or a collation of the user's own.
            Some((url, column)) if *url == target && column.kind != ColumnKind::Bits && is_plain(column) => {
                Self::of(dialect, column)
            }
            Some((_, column)) if is_integer(&column.declared) => plain("bigint"),
            Some((_, column)) if column.declared == "uuid" && dialect == Dialect::Postgres => plain("uuid"),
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
        let declared = if dialect == Dialect::Mysql { "text COLLATE utf8mb4_bin" } else { "text" };
        Self { dialect, declared: declared.to_owned(), kind: ColumnKind::Text }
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

    /// How much of the column MySQL can index.
    pub(super) fn prefix(&self) -> &'static str {
        let length = self.declared.split(['(', ')']).nth(1).and_then(|length| length.parse::<u32>().ok());
        let is_long =
            matches!(self.kind, ColumnKind::Text | ColumnKind::Binary) && length.is_none_or(|length| length > 191);
        if is_long { "(191)" } else { "" }
    }

    /// From the text that the id was read as.
    pub(crate) fn cell(&self, id: &str) -> Cell {
        let typed = match self.kind {
            ColumnKind::Binary => hex::decode(id).ok().map(Cell::Bytes),
            ColumnKind::Untyped => id.parse().ok().filter(|number: &i64| number.to_string() == id).map(Cell::Integer),
            _ => None,
        };
        typed.unwrap_or_else(|| Cell::Text(id.to_owned()))
    }
}

/// Of a range that a signed `bigint` covers.
fn is_integer(declared: &str) -> bool {
    let declared = declared.to_lowercase();
    match declared.split(['(', ' ']).next().unwrap_or_default() {
        "bigint" => !declared.contains("unsigned"),
        name => {
            ["tinyint", "smallint", "mediumint", "int", "integer"].contains(&name) && !declared.contains("zerofill")
        }
    }
}
