//! The one statement that reads a user's table.

use sea_query::{Expr, Query};

use super::Dialect;
use super::catalog::{Column, ColumnKind, TableName};
use super::connection::Connection;
use crate::error::{Error, ErrorKind, Result};

/// One cell of the statement's rows.
pub(crate) enum Selected<'a> {
    Column(&'a Column),
    /// A key of several columns, as the database's own JSON array.
    Array(Vec<&'a Column>),
    /// The first letter of each column's class, where each cell has a class of its own.
    Classes(&'a [Column]),
    /// A column in which bytes are taken to be text.
    BytesAsText(&'a Column),
}

impl Connection {
    /// Has the database parse the user's condition, before any work.
    pub(crate) fn check_filter(&mut self, table: &TableName, column: &Column, filter: &str) -> Result<()> {
        // The table is first read without the condition, so that an unreadable table is not blamed on it.
        self.first_values(table, column, 0)?;
        let select = self.dialect().select(table, &[Selected::Column(column)], Some(filter));
        self.read(&format!("{select} LIMIT 0"), &[], |_| Ok(())).map_err(|error| match error.kind() {
            ErrorKind::Failed => Error::usage(format!("--where {filter:?} is no condition on {table}: {error}")),
            _ => error,
        })
    }

    /// The values of a column in some of a table's rows.
    pub(crate) fn first_values(&mut self, table: &TableName, column: &Column, rows: usize) -> Result<Vec<String>> {
        let select = self.dialect().select(table, &[Selected::Column(column)], None);
        let mut values = Vec::new();
        self.read(&format!("{select} LIMIT {rows}"), &[], |cells| {
            values.extend(cells[0].map(|text| column.respell(text).into_owned()));
            Ok(())
        })?;
        Ok(values)
    }
}

impl Dialect {
    /// Selects `cells` as text, named `c0`, `c1` and so on.
    pub(crate) fn select(self, table: &TableName, cells: &[Selected], filter: Option<&str>) -> String {
        let (backend, mut select) = (self.backend(), Query::select());
        for (index, cell) in cells.iter().enumerate() {
            let text = match cell {
                Selected::Column(column) => backend.as_text(&self.column(table, column), column.kind),
                Selected::Array(columns) => {
                    let values = columns.iter().map(|column| match column.kind {
                        ColumnKind::Binary => backend.as_text(&self.column(table, column), column.kind),
                        _ => self.column(table, column),
                    });
                    backend.as_text(&backend.json_array(&values.collect::<Vec<_>>()), ColumnKind::Other)
                }
                Selected::Classes(columns) => {
                    let classes = columns.iter().filter_map(|column| backend.value_class(&self.column(table, column)));
                    let letters: Vec<String> = classes.map(|class| format!("SUBSTR({class}, 1, 1)")).collect();
                    // A database limits both the depth of an expression and the arguments of a function.
                    letters
                        .chunks(100)
                        .map(|some| format!("CONCAT({})", some.join(", ")))
                        .collect::<Vec<_>>()
                        .join(" || ")
                }
                Selected::BytesAsText(column) => format!("CAST({} AS TEXT)", self.column(table, column)),
            };
            select.expr_as(Expr::cust(text), format!("c{index}"));
        }
        match table.schema.clone().filter(|_| backend.qualifies_sources()) {
            Some(schema) => select.from((schema, table.name.clone())),
            None => select.from(table.name.clone()),
        };
        if let Some(filter) = filter {
            // The line break ends a comment at the end of the user's condition.
            select.and_where(Expr::cust(format!("({filter}\n)")));
        }
        backend.spell(&select)
    }

    /// Names a column with its table, because SQLite reads an unknown quoted name that stands alone as a string.
    fn column(self, table: &TableName, column: &Column) -> String {
        format!("{}.{}", self.quote(&table.name), self.quote(&column.name))
    }
}
