//! A session of Spark that the caller holds, such as that of a Python program.

use std::sync::Arc;

use super::cell::Cell;
use super::wire::{EachRow, Pending, Rows, Wire};
use crate::error::{Error, Result};

/// A session of Spark that the caller holds. [`Url::of_session`](crate::Url::of_session) makes a URL of it.
pub trait SparkSession: Send + Sync + std::panic::RefUnwindSafe {
    /// Runs one statement, and returns its rows with each cell as text. A job changes some settings with `SET`.
    fn sql(&self, statement: &str) -> Result<Vec<Vec<Option<String>>>, Error>;

    /// The ways to start textjoin on an executor, each as its words. The first whose program is there is taken.
    fn commands(&self) -> Vec<Vec<String>>;
}

#[derive(Clone)]
pub(super) struct Lent(pub Arc<dyn SparkSession>);

impl PartialEq for Lent {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Lent {}

impl Wire for Lent {
    fn execute<'a>(&'a mut self, sql: &'a str) -> Pending<'a> {
        Box::pin(async { self.0.sql(sql).map(drop) })
    }

    fn fetch<'a>(&'a mut self, sql: &'a str, each: EachRow<'a>) -> Pending<'a> {
        Box::pin(async {
            self.0.sql(sql)?.iter().try_for_each(|row| each(&Vec::from_iter(row.iter().map(Option::as_deref))))
        })
    }

    /// No query that is sent to Spark has parameters.
    fn read<'a>(&'a mut self, sql: &'a str, _: &'a [&'a str], each: EachRow<'a>) -> Pending<'a> {
        self.fetch(sql, each)
    }

    /// Only integers and texts are supported, since scratch tables load nothing else.
    fn load<'a>(&'a mut self, table: &'a str, rows: Rows<'a>) -> Pending<'a> {
        let spell = |cell: &Cell| match cell {
            Cell::Integer(number) => number.to_string(),
            Cell::Text(text) => format!("CAST(X'{}' AS STRING)", hex::encode(text)),
            _ => "NULL".to_owned(),
        };
        let values = Vec::from_iter(rows.map(|row| format!("({})", Vec::from_iter(row.iter().map(spell)).join(", "))));
        let insert = (!values.is_empty()).then(|| format!("INSERT INTO {table} VALUES {}", values.join(", ")));
        Box::pin(async { insert.map_or(Ok(()), |insert| self.0.sql(&insert).map(drop)) })
    }

    fn begin_snapshot(&self) -> Vec<String> {
        Vec::new()
    }

    fn cancels_by_closing(&self) -> bool {
        false
    }

    fn close(self: Box<Self>) -> Pending<'static> {
        Box::pin(async { Ok(()) })
    }
}
