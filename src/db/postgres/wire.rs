//! A connection to Postgres, directly or through a pooler.

use std::fmt::Write;

use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, ConnectOptions, PgConnection, Row};

use super::options::options;
use crate::db::cell::Cell;
use crate::db::fault::refused_connection;
use crate::db::url::Url;
use crate::db::wire::{EachList, LOCK_TIMEOUT, Pending, Rows, Wire, sqlx_methods};
use crate::error::{Error, Result};

const COPY_BYTES: usize = 1 << 18;

/// Returns rows only behind a pooler. Both settings are in our startup message, but a pooler logs in by itself and
/// replays them with SET, so the server reports another source for them.
const IS_POOLED: &str = "SELECT FROM pg_catalog.pg_settings \
     WHERE name IN ('application_name', 'DateStyle') AND source IN ('session', 'default', 'configuration file')";

struct PostgresWire {
    link: PgConnection,
    /// A pooler may give the session to another client after any transaction, so nothing may be left in it.
    is_pooled: bool,
}

pub(super) async fn connect(url: &Url) -> Result<Box<dyn Wire>> {
    let mut link = options(url)?.connect().await.map_err(|error| match error {
        sqlx::Error::Database(cause) if cause.message().starts_with("unsupported startup parameter") => {
            Error::failed(format!("{}. This is a connection pooler: connect directly to Postgres", cause.message()))
        }
        other => refused_connection(other, "sslrootcert"),
    })?;
    let is_pooled = !sqlx::raw_sql(IS_POOLED).fetch_all(&mut link).await?.is_empty();
    let mut wire = PostgresWire { link, is_pooled };
    if !is_pooled {
        wire.execute(&wire.limit_lock_waits()).await?;
    }
    Ok(Box::new(wire))
}

impl PostgresWire {
    /// A statement that sets the lock timeout, unless the user or the server has set one. Behind a pooler it holds for
    /// the transaction, and otherwise for the session.
    fn limit_lock_waits(&self) -> String {
        format!(
            "SELECT set_config('lock_timeout', '{}s', {}) WHERE current_setting('lock_timeout') = '0'",
            LOCK_TIMEOUT.as_secs(),
            self.is_pooled
        )
    }
}

impl Wire for PostgresWire {
    sqlx_methods!("");

    fn load<'a>(&'a mut self, table: &'a str, rows: Rows<'a>) -> Pending<'a> {
        Box::pin(copy(&mut self.link, table, rows))
    }

    fn lists<'a>(&'a mut self, sql: &'a str, each: EachList<'a>) -> Pending<'a> {
        Box::pin(lists(&mut self.link, sql, each))
    }

    fn begin_snapshot(&self) -> Vec<String> {
        let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY".to_owned();
        if self.is_pooled { vec![begin, self.limit_lock_waits()] } else { vec![begin] }
    }

    fn pooler_error(&self, place: &str) -> Option<Error> {
        self.is_pooled.then(|| {
            Error::failed(format!(
                "{place} is a connection pooler, such as PgBouncer, and the join needs sessions of its own. \
                 Connect directly to Postgres, or name another database for the work with --work-url"
            ))
        })
    }
}

/// Lists arrive as binary arrays, which neither side has to print or parse.
async fn lists(link: &mut PgConnection, sql: &str, each: EachList<'_>) -> Result<()> {
    // A one-dimensional array of int4 has a header, and then a length before each element.
    const HEADER: usize = 20;
    let mut rows = sqlx::query(AssertSqlSafe(sql)).persistent(false).fetch(link);
    let mut ids = Vec::new();
    while let Some(row) = rows.try_next().await? {
        let array: &[u8] = row.try_get_unchecked(2)?;
        let (elements, _) = array.get(HEADER..).unwrap_or_default().as_chunks::<8>();
        ids.clear();
        ids.extend(elements.iter().map(|element| u64::from_be_bytes(*element) as u32));
        each(row.try_get::<i32, _>(0)?.cast_unsigned(), &ids)?;
    }
    Ok(())
}

async fn copy(link: &mut PgConnection, table: &str, rows: Rows<'_>) -> Result<()> {
    let mut copy = link.copy_in_raw(&format!("COPY {table} FROM STDIN (FORMAT csv)")).await?;
    let mut lines = String::new();
    for row in rows {
        for cell in row {
            match cell {
                Cell::Integer(number) => write!(lines, "{number},"),
                Cell::Real(number) => write!(lines, "{number},"),
                Cell::Bytes(bytes) => write!(lines, "\\x{},", hex::encode(bytes)),
                Cell::Null => write!(lines, ","),
                Cell::Text(text) => write!(lines, "\"{}\",", text.replace('"', "\"\"")),
            }
            .unwrap_or_default();
        }
        lines.pop();
        lines.push('\n');
        if lines.len() >= COPY_BYTES {
            copy.send(lines.as_bytes()).await?;
            lines.clear();
        }
    }
    copy.send(lines.as_bytes()).await?;
    copy.finish().await?;
    Ok(())
}
