//! A column of the table of merged rows, whose name and type come from the user's data.

use super::StoredTables;
use super::id_type::is_integer;
use crate::db::catalog::{Column, ColumnKind};
use crate::db::cell::Cell;

/// The most digits that every database allows a decimal.
const DIGITS: u32 = 38;

#[derive(Clone)]
pub(crate) struct KeptColumn {
    pub(super) name: String,
    pub(super) declared: String,
    kind: ColumnKind,
}

impl StoredTables {
    /// A column with the type of a source's column in this database, or else of text.
    pub(crate) fn kept_column(&self, name: &str, like: Option<&Column>) -> KeptColumn {
        let backend = self.connection.dialect().backend();
        let like = like.filter(|like| like.kind != ColumnKind::Bits && backend.can_declare(&like.declared));
        let (declared, kind) =
            like.map_or((self.store.long_text_type(), ColumnKind::Text), |like| (&like.declared, like.kind));
        KeptColumn { name: name.to_owned(), declared: declared.to_owned(), kind }
    }
}

impl KeptColumn {
    /// A column that has room for the sums of a source's column.
    pub(crate) fn sum(name: &str, of: Option<&Column>) -> Self {
        let of = of.map_or(String::new(), |column| column.declared.to_lowercase());
        let places = of.split([',', ')']).nth(1).and_then(|places| places.trim().parse::<u32>().ok());
        let declared = match places {
            _ if is_integer(&of) => "BIGINT".to_owned(),
            Some(places) if places <= DIGITS => format!("DECIMAL({DIGITS}, {places})"),
            _ if of == "numeric" => of,
            _ => "DOUBLE PRECISION".to_owned(),
        };
        Self { name: name.to_owned(), declared, kind: ColumnKind::Other }
    }

    /// The database converts a text to the column's type, but not to bytes or where there is no type.
    pub(crate) fn cell(&self, value: &str) -> Cell {
        let typed = match self.kind {
            _ if value.is_empty() => Some(Cell::Null),
            ColumnKind::Binary => hex::decode(value).ok().map(Cell::Bytes),
            ColumnKind::Untyped => {
                value.parse().ok().filter(|number: &i64| number.to_string() == value).map(Cell::Integer)
            }
            _ => None,
        };
        // Postgres cannot store NUL.
        typed.unwrap_or_else(|| Cell::Text(value.replace('\0', "␀")))
    }
}
