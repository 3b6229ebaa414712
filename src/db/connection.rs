//! One blocking connection to any of the databases.
//!
//! Each connection has a small runtime of its own, so the rest of the crate is plain threads and
//! `Drop` can clean up. Every call also waits for the job's stop signal.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::runtime::Runtime;

use super::Dialect;
use super::cell::Cell;
use super::url::Url;
use super::wire::{Access, Wire};
use crate::error::{Error, Result};
use crate::monitor::{Event, Monitor};

pub(crate) struct Connection {
    dialect: Dialect,
    wire: Box<dyn Wire>,
    in_snapshot: bool,
    caller: Caller,
}

/// Drives a connection's futures until they end or the job stops.
struct Caller {
    runtime: Runtime,
    monitor: Monitor,
    place: String,
    /// How long the server may send nothing during a call, before the connection counts as lost.
    longest_silence: Option<Duration>,
    /// The whole seconds that the current call has waited since it began or got its last row.
    silent_seconds: AtomicU64,
}

impl Caller {
    fn new(place: String, monitor: &Monitor) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Error::failed(format!("cannot start: {error}")))?;
        Ok(Self { runtime, monitor: monitor.clone(), place, longest_silence: None, silent_seconds: AtomicU64::new(0) })
    }

    fn call<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        // The late answer to a call that was given up would be taken for the answer to this one.
        self.check_silence()?;
        self.reset_silence();
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                reason = self.monitor.stopped() => Err(reason),
                // If stopping the job is what made the statement fail, the stop is reported in place of the failure.
                result = work => result.or_else(|error| self.monitor.check().and(Err(error))),
                error = self.silence(), if self.longest_silence.is_some() => Err(error),
            }
        })
    }

    /// Resolves when the server has been silent for too long. A connection that a firewall or a failover has dropped
    /// gives no other sign.
    async fn silence(&self) -> Error {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            self.silent_seconds.fetch_add(1, Ordering::Relaxed);
            if let Err(error) = self.check_silence() {
                return error;
            }
        }
    }

    fn check_silence(&self) -> Result<()> {
        let seconds = self.silent_seconds.load(Ordering::Relaxed);
        if self.longest_silence.is_some_and(|longest| seconds > longest.as_secs()) {
            return Err(Error::failed(format!(
                "the connection to {} has been silent for {seconds} s. Try again, or if the server is only slow, \
                 raise connect_timeout in the URL",
                self.place
            )));
        }
        Ok(())
    }

    fn reset_silence(&self) {
        self.silent_seconds.store(0, Ordering::Relaxed);
    }

    /// Wraps `each` so that every row counts as a sign of life.
    fn listening(
        &self,
        mut each: impl FnMut(&[Option<&str>]) -> Result<()>,
    ) -> impl FnMut(&[Option<&str>]) -> Result<()> {
        move |cells| {
            self.reset_silence();
            each(cells)
        }
    }

    fn statement<T>(&self, sql: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.monitor.tell(Event::Statement(sql));
        self.call(work)
    }
}

impl Connection {
    /// Connects to a user's database. An SQLite file is opened read-only.
    pub(crate) fn open(url: &Url, monitor: &Monitor) -> Result<Self> {
        Self::open_for(Access::Read, url, monitor)
    }

    pub(super) fn open_for(access: Access, url: &Url, monitor: &Monitor) -> Result<Self> {
        let caller = Caller::new(url.to_string(), monitor)?;
        if let Some(lent) = &url.session {
            return Ok(Self { dialect: url.dialect(), wire: Box::new(lent.clone()), in_snapshot: false, caller });
        }
        let wire = caller.call(async {
            let connect = url.dialect().backend().connect(url, access, monitor);
            let silent = |_| Error::failed("no answer. Check the host and the port");
            tokio::time::timeout(url.connect_timeout()?, connect).await.map_err(silent)?
        });
        let wire = wire.map_err(|error| error.within(format!("cannot connect to {url}")))?;
        Ok(Self { dialect: url.dialect(), wire, in_snapshot: false, caller })
    }

    /// Opens a private scratch file, with the user's database file attached if there is one.
    pub(super) fn embedded(file: &Path, attached: Option<&Url>, monitor: &Monitor) -> Result<Self> {
        let dialect = attached.map_or(Dialect::FALLBACK, Url::dialect);
        let engine = dialect.embedded().ok_or_else(|| Error::failed("only a database file can be attached"))?;
        let caller = Caller::new(engine.description().to_owned(), monitor)?;
        let wire = caller.call(engine.open_scratch(file, attached, monitor))?;
        Ok(Self { dialect, wire, in_snapshot: false, caller })
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// What messages call the database.
    pub(crate) fn place(&self) -> &str {
        &self.caller.place
    }

    /// From now on a statement fails, and so do all later ones, if the server is silent for as long as connecting may
    /// take. This suits only statements whose first rows come at once. A join may be silent for hours.
    pub(super) fn limit_silence(&mut self, url: &Url) -> Result<()> {
        self.caller.longest_silence = Some(url.connect_timeout()?).filter(|_| !url.is_file());
        Ok(())
    }

    /// Behind a pooler only [`Self::read`] and snapshots are allowed, because any other statement might leave a setting
    /// or a lock to the pool's other clients.
    pub(super) fn require_own_session(&self) -> Result<()> {
        self.wire.pooler_error(self.place()).filter(|_| !self.in_snapshot).map_or(Ok(()), Err)
    }

    /// Runs one or more statements, and discards their rows.
    pub(crate) fn execute(&mut self, sql: &str) -> Result<()> {
        self.require_own_session()?;
        self.send(sql)
    }

    fn send(&mut self, sql: &str) -> Result<()> {
        self.caller.statement(sql, self.wire.execute(sql))
    }

    /// Streams the rows of one of our own queries, whatever their types, as text.
    pub(crate) fn fetch(&mut self, sql: &str, each: impl FnMut(&[Option<&str>]) -> Result<()>) -> Result<()> {
        self.require_own_session()?;
        self.caller.statement(sql, self.wire.fetch(sql, &mut self.caller.listening(each)))
    }

    /// The first cell of a query's last row.
    pub(crate) fn value(&mut self, sql: &str) -> Result<Option<String>> {
        let mut value = None;
        self.fetch(sql, |cells| {
            value = cells[0].map(str::to_owned);
            Ok(())
        })?;
        Ok(value)
    }

    /// Whether a query returns the value 1.
    pub(super) fn is_true(&mut self, sql: &str) -> Result<bool> {
        Ok(self.value(sql)?.as_deref() == Some("1"))
    }

    /// Streams the rows of one prepared query, whose columns must all be text. Not every database takes `values`.
    pub(crate) fn read(
        &mut self,
        sql: &str,
        values: &[&str],
        each: impl FnMut(&[Option<&str>]) -> Result<()>,
    ) -> Result<()> {
        // Preparing and running are two exchanges, which only a transaction keeps in one pooled session.
        let needs_transaction = self.require_own_session().is_err();
        if needs_transaction {
            self.begin()?;
        }
        let read = self.caller.statement(sql, self.wire.read(sql, values, &mut self.caller.listening(each)));
        if needs_transaction { read.and(self.send("ROLLBACK")) } else { read }
    }

    /// Runs `work` in one state of the database, in a transaction that cannot write.
    pub(crate) fn in_snapshot<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.open_snapshot()?;
        let result = work(self)?;
        self.close_snapshot().map(|()| result)
    }

    pub(crate) fn open_snapshot(&mut self) -> Result<()> {
        self.in_snapshot = true;
        self.begin()
    }

    pub(crate) fn close_snapshot(&mut self) -> Result<()> {
        self.in_snapshot = false;
        if self.wire.begin_snapshot().is_empty() { Ok(()) } else { self.send("COMMIT") }
    }

    fn begin(&mut self) -> Result<()> {
        self.wire.begin_snapshot().iter().try_for_each(|sql| self.send(sql))
    }

    /// Streams the rows of a query that gives an id, a count and a list of ids.
    pub(crate) fn lists(&mut self, sql: &str, mut each: impl FnMut(u32, &[u32]) -> Result<()>) -> Result<()> {
        self.caller.statement(sql, self.wire.lists(sql, &mut each))
    }

    /// Bulk loads rows into a table. A list of columns may follow the table's name.
    pub(crate) fn load(&mut self, table: &str, mut rows: impl Iterator<Item = Vec<Cell>>) -> Result<()> {
        self.caller.statement(&format!("-- rows for {table}"), self.wire.load(table, &mut rows))
    }

    /// Ends the session in an orderly way, so that the server logs no aborted connection.
    pub(crate) fn close(self) {
        // A failure is ignored, since the connection is gone either way.
        let _ = if self.wire.cancels_by_closing() {
            self.caller.runtime.block_on(self.wire.close())
        } else {
            self.caller.call(self.wire.close())
        };
    }
}
