//! Table names.

use crate::db::TableName;
use crate::error::{Error, Result};
use crate::spelling::split_names;

pub(crate) fn parse_table_name(text: &str) -> Result<TableName> {
    let mut parts = split_names(text, '.')?;
    match (parts.pop(), parts.pop(), parts.is_empty()) {
        (Some(name), schema, true) => Ok(TableName { schema, name }),
        _ => Err(Error::usage(format!(
            "{text:?} is not a table's name. Write name or schema.name, with double quotes around a part that has a dot"
        ))),
    }
}
