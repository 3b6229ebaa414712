//! The protocol of one open connection, which each backend implements.

use std::time::Duration;

use futures_util::TryStreamExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::BoxStream;

use super::cell::{Cell, number};
use crate::error::{Error, Result};

/// How long a statement waits for a lock. It is short because other sessions may be queueing behind ours.
pub(super) const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// An exchange with the database. It is dropped unfinished when the job is stopped.
pub(super) type Pending<'a, T = ()> = LocalBoxFuture<'a, Result<T>>;
pub(super) type EachRow<'a> = &'a mut dyn FnMut(&[Option<&str>]) -> Result<()>;
pub(super) type EachList<'a> = &'a mut dyn FnMut(u32, &[u32]) -> Result<()>;
pub(super) type Rows<'a> = &'a mut dyn Iterator<Item = Vec<Cell>>;

/// Whether a connection will change the user's database.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

pub(super) trait Wire: Send + Sync {
    /// Runs one or more statements, and discards their rows.
    fn execute<'a>(&'a mut self, sql: &'a str) -> Pending<'a>;

    /// Streams the rows of a query as text, whatever the types of its columns.
    fn fetch<'a>(&'a mut self, sql: &'a str, each: EachRow<'a>) -> Pending<'a>;

    /// Streams the rows of a single prepared query whose columns are all text.
    fn read<'a>(&'a mut self, sql: &'a str, values: &'a [&'a str], each: EachRow<'a>) -> Pending<'a>;

    /// Inserts rows in the quickest way that the database has.
    fn load<'a>(&'a mut self, table: &'a str, rows: Rows<'a>) -> Pending<'a>;

    /// Streams the rows of the macro `partner_lists`. The common one gives an id, a count, and ids joined by commas.
    fn lists<'a>(&'a mut self, sql: &'a str, each: EachList<'a>) -> Pending<'a> {
        Box::pin(async move {
            let mut ids = Vec::new();
            let mut parse = |cells: &[Option<&str>]| {
                ids.clear();
                let listed = cells[2].unwrap_or_default().as_bytes().split(|byte| *byte == b',');
                ids.extend(listed.map(|digits| digits.iter().fold(0, |id, digit| id * 10 + u32::from(digit & 15))));
                // MySQL cuts a long list short with only a warning.
                if ids.len() != number::<usize>(cells[1])? {
                    return Err(Error::failed(
                        "one text has more candidates than the server's max_allowed_packet lets through. \
                         Raise --phi, or use --sample",
                    ));
                }
                each(number(cells[0])?, &ids)
            };
            self.fetch(sql, &mut parse).await
        })
    }

    /// The statements that begin a read-only transaction on one state of the database. There are none if the
    /// database has no transactions.
    fn begin_snapshot(&self) -> Vec<String>;

    /// If the connection goes through a pooler, the error for work that needs a session of its own. `place` names
    /// the database.
    fn pooler_error(&self, _place: &str) -> Option<Error> {
        None
    }

    /// Whether [`Self::close`] is what cancels running statements, and so must run even after the job is stopped.
    fn cancels_by_closing(&self) -> bool;

    /// Ends the session in an orderly way.
    fn close(self: Box<Self>) -> Pending<'static>;
}

/// Implements the methods of [`Wire`] that are the same for all of sqlx's drivers, for a type whose field `link` is
/// the connection. `$prefix` is put before each prepared query.
macro_rules! sqlx_methods {
    ($prefix:expr) => {
        fn execute<'a>(&'a mut self, sql: &'a str) -> $crate::db::wire::Pending<'a> {
            Box::pin(
                async move { Ok(sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).execute(&mut self.link).await.map(drop)?) },
            )
        }

        fn fetch<'a>(&'a mut self, sql: &'a str, each: $crate::db::wire::EachRow<'a>) -> $crate::db::wire::Pending<'a> {
            Box::pin($crate::db::wire::each_row(sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).fetch(&mut self.link), each))
        }

        fn read<'a>(
            &'a mut self,
            sql: &'a str,
            values: &'a [&'a str],
            each: $crate::db::wire::EachRow<'a>,
        ) -> $crate::db::wire::Pending<'a> {
            let query = sqlx::query(sqlx::AssertSqlSafe([$prefix, sql].concat())).persistent(false);
            let query = values.iter().fold(query, |query, value| query.bind(*value));
            Box::pin($crate::db::wire::each_row(query.fetch(&mut self.link), each))
        }

        fn cancels_by_closing(&self) -> bool {
            false
        }

        fn close(self: Box<Self>) -> $crate::db::wire::Pending<'static> {
            Box::pin(async move { Ok(sqlx::Connection::close(self.link).await?) })
        }
    };
}
pub(super) use sqlx_methods;

/// Hands each row of one of sqlx's streams to `each` as text cells.
pub(super) async fn each_row<R>(mut rows: BoxStream<'_, sqlx::Result<R>>, each: EachRow<'_>) -> Result<()>
where
    R: sqlx::Row,
    usize: sqlx::ColumnIndex<R>,
    for<'r> &'r str: sqlx::Decode<'r, R::Database>,
{
    while let Some(row) = rows.try_next().await? {
        let cells = (0..row.len()).map(|index| row.try_get_unchecked::<Option<&str>, _>(index));
        each(&cells.collect::<Result<Vec<_>, _>>()?)?;
    }
    Ok(())
}
