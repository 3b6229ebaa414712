//! What is particular to Spark: its catalog, and what it cannot do.

mod pairs;
#[cfg_attr(not(feature = "spark"), path = "absent.rs")]
mod session;

pub(crate) use pairs::RemotePairs;
pub(super) use session::Session;

use super::{Column, ColumnKind, Connection, Dialect, Table, TableName};
use crate::error::{Error, Result};

/// The tables and views of a name in any letter case, or all when it is empty.
pub(super) fn catalog(connection: &mut Connection, schema: &str, name: &str) -> Result<Vec<Table>> {
    let quote = |name: &str| Dialect::Spark.quote(name);
    let within = if schema.is_empty() { String::new() } else { format!(" IN {}", quote(schema)) };
    let mut tables = Vec::new();
    connection.fetch(&format!("SHOW TABLES{within}"), |cells| {
        let found = cells[1].filter(|found| name.is_empty() || found.to_lowercase() == name.to_lowercase());
        let schema = cells[0].filter(|schema| !schema.is_empty()).map(str::to_owned);
        tables
            .extend(found.map(|name| Table { name: TableName { schema, name: name.to_owned() }, columns: Vec::new() }));
        Ok(())
    })?;
    for Table { name, columns } in &mut tables {
        connection.fetch(&format!("DESCRIBE QUERY SELECT * FROM {}", spell(name)), |cells| {
            let [name, declared] = [cells[0], cells[1]].map(|cell| cell.unwrap_or_default().to_owned());
            columns.push(Column { name, kind: ColumnKind::of(&declared), place_in_key: None, declared });
            Ok(())
        })?;
    }
    Ok(tables)
}

impl Connection {
    /// Streams some columns of a table in `slices` queries, which divide the rows by their first column.
    pub(crate) fn fetch_slices(
        &mut self,
        table: &str,
        columns: &str,
        slices: u64,
        mut each: impl FnMut(&[Option<&str>]) -> Result<()>,
    ) -> Result<()> {
        let first = columns.split(',').next().unwrap_or_default();
        (0..slices).try_for_each(|slice| {
            self.fetch(
                &format!("SELECT {columns} FROM {table} WHERE PMOD(HASH({first}), {slices}) = {slice}"),
                &mut each,
            )
        })
    }
}

fn spell(table: &TableName) -> String {
    table.schema.iter().chain([&table.name]).map(|part| Dialect::Spark.quote(part)).collect::<Vec<_>>().join(".")
}

/// For what Spark cannot do.
pub(crate) fn unsupported(what: &str, remedy: &str) -> Error {
    Error::usage(format!("{what} is not supported on Spark. {remedy}"))
}
