//! A connection to Postgres, directly or through a pooler.

use std::fmt::Write;

use futures_util::TryStreamExt;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{AssertSqlSafe, ConnectOptions, PgConnection, Row};

use super::Postgres;
use super::options::{options, target};
use super::pooler::is_pooled;
use crate::db::backend::Backend;
use crate::db::cell::Cell;
use crate::db::fault::refused_connection;
use crate::db::url::Url;
use crate::db::wire::{EachList, LOCK_TIMEOUT, Pending, Rows, Wire, sqlx_methods};
use crate::error::{Error, Result};
use crate::monitor::Monitor;

const COPY_BYTES: usize = 1 << 18;

struct PostgresWire {
    link: PgConnection,
    /// A pooler may give the session to another client after any transaction, so nothing may be left in it.
    is_pooled: bool,
    /// The URL's option `schema`.
    schema: Option<String>,
}

pub(super) async fn connect(url: &Url, monitor: &Monitor) -> Result<Box<dyn Wire>> {
    let (mut options, target) = (options(url)?, target(url)?);
    let mut link = log_in(&mut options, monitor).await.map_err(|error| match error {
        sqlx::Error::Database(cause) if cause.message().starts_with("unsupported startup parameter") => {
            Error::failed(format!("{}. This is a connection pooler: connect directly to Postgres", cause.message()))
        }
        other => refused_connection(other, "sslrootcert"),
    })?;
    if let Some((target, condition)) = target
        && sqlx::raw_sql(AssertSqlSafe(format!("SELECT WHERE {condition}"))).fetch_all(&mut link).await?.is_empty()
    {
        return Err(Error::failed(format!(
            "the server is not {target}, which target_session_attrs or PGTARGETSESSIONATTRS demands. Name another host"
        )));
    }
    let is_pooled = is_pooled(&mut link, url, &options).await?;
    let mut wire = PostgresWire { link, is_pooled, schema: url.option("schema") };
    if !is_pooled {
        wire.execute(&wire.settings()).await?;
    }
    Ok(Box::new(wire))
}

/// In the modes `prefer` and `allow`, libpq tries the other way if TLS or pg_hba.conf refuses the first. The options are
/// left in the mode that worked.
async fn log_in(options: &mut PgConnectOptions, monitor: &Monitor) -> sqlx::Result<PgConnection> {
    let error = match options.connect().await {
        Err(error) => error,
        link => return link,
    };
    let is_tls_fault = matches!(&error, sqlx::Error::Io(cause) if cause.kind() == std::io::ErrorKind::InvalidData);
    let is_refused = error.as_database_error().is_some_and(|cause| cause.code().as_deref() == Some("28000"));
    let other = match options.get_ssl_mode() {
        PgSslMode::Prefer if is_tls_fault || is_refused => PgSslMode::Disable,
        PgSslMode::Allow if is_refused => PgSslMode::Require,
        _ => return Err(error),
    };
    *options = options.clone().ssl_mode(other);
    let Ok(link) = options.connect().await else { return Err(error) };
    if is_tls_fault {
        monitor.warn(format!(
            "the connection is not encrypted, which sslmode=prefer allows, because TLS failed: {}",
            refused_connection(error, "sslrootcert")
        ));
    }
    Ok(link)
}

impl PostgresWire {
    /// A statement that makes our settings: for the transaction behind a pooler, and otherwise for the session. A proxy
    /// may have dropped those of the startup message. A lock timeout of the user's or the server's stays.
    fn settings(&self) -> String {
        let timeout = format!("COALESCE(NULLIF(current_setting('lock_timeout'), '0'), '{}s')", LOCK_TIMEOUT.as_secs());
        let fixed = [("DateStyle", "'ISO, MDY'"), ("TimeZone", "'UTC'"), ("client_encoding", "'UTF8'")];
        let path = self.schema.as_ref().map(|schema| format!("quote_ident({})", Postgres.literal(schema)));
        let all = fixed
            .into_iter()
            .chain([("lock_timeout", &*timeout)])
            .chain(path.as_deref().map(|path| ("search_path", path)));
        let calls: Vec<String> =
            all.map(|(name, value)| format!("set_config('{name}', {value}, {})", self.is_pooled)).collect();
        format!("SELECT {}", calls.join(", "))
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
        if self.is_pooled { vec![begin, self.settings()] } else { vec![begin] }
    }

    fn pooler_error(&self, place: &str) -> Option<Error> {
        self.is_pooled.then(|| {
            Error::failed(format!(
                "{place} is a connection pooler that gives no session of its own. \
                 Connect directly to Postgres, or to the pooler's port for session mode"
            ))
            .forbidden()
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
