//! A connection to an SQLite file.

use std::path::{Path, PathBuf};

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, SqliteConnection};

use super::{Sqlite, functions};
use crate::db::backend::Embedded;
use crate::db::cell::Cell;
use crate::db::url::Url;
use crate::db::wire::{Access, LOCK_TIMEOUT, Pending, Rows, Wire, sqlx_methods};
use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// The number of cells in one INSERT, which must stay under SQLite's limit of 32,766 parameters.
const INSERT_CELLS: usize = 4_000;

pub(super) async fn open_file(url: &Url, access: Access, monitor: &Monitor) -> Result<Box<dyn Wire>> {
    let file = existing_file(url).map_err(|error| match access {
        Access::Read => error,
        Access::Write => Error::usage(format!("{error}. An empty file will do for a new database")),
    })?;
    let options = SqliteConnectOptions::new().filename(file).read_only(access == Access::Read);
    Ok(Box::new(SqliteWire { link: open(options, monitor).await? }))
}

pub(super) async fn open_scratch(file: &Path, attached: Option<&Url>, monitor: &Monitor) -> Result<Box<dyn Wire>> {
    let options = SqliteConnectOptions::new().filename(file);
    let mut link = open(options, monitor).await?;
    if let Some(url) = attached {
        let path = std::path::absolute(existing_file(url)?).ok();
        let uri = path.and_then(|path| url::Url::from_file_path(path).ok());
        let uri = uri.ok_or_else(|| Error::failed(format!("cannot attach {url}")))?;
        let attach = sqlx::query("ATTACH ? AS source").bind(format!("{uri}?mode=ro"));
        attach.execute(&mut link).await?;
    }
    Ok(Box::new(SqliteWire { link }))
}

fn existing_file(url: &Url) -> Result<PathBuf> {
    let path = Sqlite.file(url)?;
    if path.is_file() {
        return Ok(path);
    }
    Err(Error::usage(format!(
        "there is no file {}. sqlite://shop.db is a relative path, and sqlite:///data/shop.db an absolute one",
        path.display()
    )))
}

async fn open(options: SqliteConnectOptions, monitor: &Monitor) -> Result<SqliteConnection> {
    let mut link = options.busy_timeout(LOCK_TIMEOUT).row_buffer_size(1024).connect().await?;
    let mut handle = link.lock_handle().await?;
    let monitor = monitor.clone();
    // This cancels a running statement when the job is stopped.
    handle.set_progress_handler(100_000, move || monitor.check().is_ok());
    functions::register(&mut handle)?;
    drop(handle);
    Ok(link)
}

struct SqliteWire {
    link: SqliteConnection,
}

impl Wire for SqliteWire {
    sqlx_methods!("");

    fn load<'a>(&'a mut self, table: &'a str, rows: Rows<'a>) -> Pending<'a> {
        Box::pin(insert(&mut self.link, table, rows))
    }

    fn begin_snapshot(&self) -> Vec<String> {
        vec!["BEGIN".to_owned()]
    }
}

async fn insert(link: &mut SqliteConnection, table: &str, rows: Rows<'_>) -> Result<()> {
    sqlx::raw_sql("SAVEPOINT load").execute(&mut *link).await?;
    while let Some(first) = rows.next() {
        let (row, more) = (format!("({})", vec!["?"; first.len()].join(",")), INSERT_CELLS / first.len());
        let batch: Vec<Vec<Cell>> = std::iter::once(first).chain(rows.take(more)).collect();
        let sql = format!("INSERT INTO {table} VALUES {}", vec![row; batch.len()].join(","));
        let query = batch.into_iter().flatten().fold(sqlx::query(AssertSqlSafe(sql)), |query, cell| match cell {
            Cell::Integer(number) => query.bind(number),
            Cell::Real(number) => query.bind(number),
            Cell::Text(text) => query.bind(text),
            Cell::Bytes(bytes) => query.bind(bytes),
            Cell::Null => query.bind(None::<i64>),
        });
        query.execute(&mut *link).await?;
    }
    sqlx::raw_sql("RELEASE load").execute(link).await?;
    Ok(())
}
