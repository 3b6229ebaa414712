//! The values that pass between the driver and a database.

use crate::error::{Error, Result};

/// A value that the driver sends.
#[derive(Debug, Clone)]
pub(crate) enum Cell {
    Integer(i64),
    Real(f64),
    Text(String),
    Bytes(Vec<u8>),
    Null,
}

/// Parses a number that one of our own queries returned as text.
pub(crate) fn number<T: std::str::FromStr>(cell: Option<&str>) -> Result<T> {
    cell.and_then(|text| text.parse().ok())
        .ok_or_else(|| Error::failed(format!("the database returned {cell:?} in place of a number")))
}
