//! The owner of a run's scratch tables and of the connections that fill them.
//!
//! A scratch table is made only through [`Workspace::create`], which records it first, and
//! dropping the workspace drops what it recorded, however the run ended.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Dialect;
use super::backend::{Deployment, Server};
use super::connection::Connection;
use super::queries::IdRange;
use super::readers::Origins;
use super::scratch::{ScratchFolder, ScratchNames};
use super::url::Url;
use crate::error::{Error, Result};
use crate::monitor::{Event, Monitor, lock};

pub(crate) struct Workspace {
    connections: Vec<Connection>,
    home: Home,
    names: ScratchNames,
    created: Vec<String>,
    monitor: Monitor,
}

/// Where the scratch tables are, and what is needed to drop them.
enum Home {
    /// The keeper holds the run's claim. Stopping the job does not stop it, so that it can still clean up.
    /// `grantees` are the users whom default privileges would let at a new table.
    Server { server: &'static dyn Server, url: Url, keeper: Option<Box<Connection>>, grantees: Vec<String> },
    /// A distributed database has no locks with which to claim a run.
    Distributed { url: Url },
    /// Deleting the folder drops all tables.
    Embedded { _folder: ScratchFolder },
}

impl Workspace {
    /// A workspace on a server, in `schema` or the default one. Where the user may not make tables, or they would show
    /// the `origins` to an outsider, the error is a forbidden one. `reads_sources` says that SQL will copy the origins.
    pub(crate) fn on_server(
        url: &Url,
        schema: Option<&str>,
        origins: &Origins,
        reads_sources: bool,
        jobs: usize,
        monitor: &Monitor,
    ) -> Result<Self> {
        let names = ScratchNames::new(url.dialect(), schema);
        let mut connections = vec![Connection::open(url, monitor)?];
        let server = match url.dialect().backend().deployment() {
            Deployment::Server(server) => server,
            Deployment::Distributed(_) => {
                let home = Home::Distributed { url: url.clone() };
                return Ok(Self { connections, home, names, created: Vec::new(), monitor: monitor.clone() });
            }
            Deployment::Embedded(_) => return Err(Error::failed(format!("{url} is not a server"))),
        };
        server.check_rights(&mut connections[0], &names, schema)?;
        let readers = server.schema_readers(&mut connections[0], schema)?;
        let outsiders = connections[0].outsiders(&readers, origins, monitor)?.join(", ");
        if !outsiders.is_empty() {
            let cause = format!("{outsiders} could read them, and lacks the right to read all of the sources");
            return Err(Error::failed(cause).forbidden());
        }
        let isolation = server.worker_isolation(&mut connections[0], reads_sources, monitor)?;
        let mut keeper = Connection::open(url, &Monitor::default())?;
        server.allow_idling(&mut keeper)?;
        if !server.claim(&mut keeper, names.run)? {
            return Err(Error::failed(format!("another run has drawn the name {}. Run the job again", names.run)));
        }
        for place in 0..jobs {
            if place > 0 {
                connections.push(Connection::open(url, monitor)?);
            }
            server.allow_idling(&mut connections[place])?;
            server.register_worker(&mut connections[place], names.run, place)?;
            isolation.map_or(Ok(()), |sql| connections[place].execute(sql))?;
        }
        let grantees = server.default_grantees(&mut connections[0], schema)?;
        let home = Home::Server { server, url: url.clone(), keeper: Some(Box::new(keeper)), grantees };
        Ok(Self { connections, home, names, created: Vec::new(), monitor: monitor.clone() })
    }

    /// A workspace in a private temporary file, which can read the tables of `attached`.
    pub(crate) fn embedded(attached: Option<&Url>, jobs: usize, monitor: &Monitor) -> Result<Self> {
        let folder = ScratchFolder::create().map_err(|error| {
            Error::failed(format!("cannot make a temporary folder: {error}. Set TMPDIR to a writable one"))
        })?;

        let connections: Vec<_> =
            (0..jobs).map(|_| Connection::embedded(&folder.database, attached, monitor)).collect::<Result<_>>()?;
        let home = Home::Embedded { _folder: folder };
        let names = ScratchNames::new(connections[0].dialect(), None);
        Ok(Self { connections, home, names, created: Vec::new(), monitor: monitor.clone() })
    }

    pub(crate) fn names(&self) -> &ScratchNames {
        &self.names
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.connections[0].dialect()
    }

    pub(crate) fn jobs(&self) -> usize {
        self.connections.len()
    }

    pub(crate) fn connection(&mut self) -> &mut Connection {
        &mut self.connections[0]
    }

    /// A further connection to a distributed database, which goes on when the job is stopped.
    pub(super) fn steady_connection(&self) -> Result<Connection> {
        match &self.home {
            Home::Distributed { url } => Connection::open(url, &Monitor::default()),
            Home::Server { .. } | Home::Embedded { .. } => Err(Error::failed("the database is not distributed")),
        }
    }

    /// The database's encoding, if its SQL is right only for texts of ASCII.
    pub(crate) fn narrow_encoding(&mut self) -> Result<Option<String>> {
        match self.home {
            Home::Server { server, .. } => server.narrow_encoding(self.connection()),
            Home::Distributed { .. } | Home::Embedded { .. } => Ok(None),
        }
    }

    pub(crate) fn configure(&mut self, settings: &str) -> Result<()> {
        self.connections.iter_mut().try_for_each(|connection| connection.execute(settings))
    }

    /// Runs the statement that creates `table`, which is dropped with the workspace.
    pub(crate) fn create(&mut self, table: &str, sql: &str) -> Result<()> {
        let revoke = match &self.home {
            Home::Server { grantees, .. } => self.connections[0].revoke_statement(table, grantees),
            Home::Distributed { .. } | Home::Embedded { .. } => None,
        };
        let sql = revoke.map_or_else(|| sql.to_owned(), |revoke| format!("{sql}; {revoke}"));
        let created = self.connection().execute(&sql);
        // A statement that the server refused made nothing, and the name may be someone else's. One
        // that was stopped on its way may have made the table.
        if created.is_ok() || self.monitor.check().is_err() {
            self.created.push(table.to_owned());
        }
        created
    }

    /// Runs an INSERT into `table` for each range, on all connections.
    pub(crate) fn fill(
        &mut self,
        table: &str,
        ranges: &[IdRange],
        sql: impl Fn(IdRange) -> Result<String> + Sync,
    ) -> Result<()> {
        let engine = self.dialect().embedded().filter(|_| self.jobs().min(ranges.len()) > 1);
        let around = engine.map(|engine| engine.around_parallel_insert(table));
        if let Some([before, _]) = &around {
            self.configure(before)?;
        }
        self.each_range(ranges, || (), |connection, (), range| connection.execute(&sql(range)?))?;
        around.map_or(Ok(()), |[_, after]| self.configure(&after))
    }

    /// Does `work` for each range on whichever connection is free, and returns each connection's
    /// state. The first failure stops the others.
    pub(crate) fn each_range<State: Send>(
        &mut self,
        ranges: &[IdRange],
        start: impl Fn() -> State + Sync,
        work: impl Fn(&mut Connection, &mut State, IdRange) -> Result<()> + Sync,
    ) -> Result<Vec<State>> {
        let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let states = Mutex::new(Vec::new());
        let monitor = &self.monitor;
        std::thread::scope(|scope| {
            for connection in self.connections.iter_mut().take(ranges.len()) {
                scope.spawn(|| {
                    let mut state = start();
                    while let Some(range) = ranges.get(next.fetch_add(1, Ordering::Relaxed)) {
                        if let Err(error) = work(connection, &mut state, *range) {
                            return monitor.stop(error);
                        }
                        let done = done.fetch_add(1, Ordering::Relaxed) as u64 + 1;
                        monitor.tell(Event::Advanced { done, total: ranges.len() as u64 });
                    }
                    lock(&states).push(state);
                });
            }
        });
        monitor.check()?;
        Ok(std::mem::take(&mut lock(&states)))
    }

    /// Drops our tables. After a stop it first ends the workers' sessions, which may still be running statements.
    fn drop_tables(&self, server: &dyn Server, keeper: &mut Connection) -> Result<()> {
        if self.created.is_empty() {
            return Ok(());
        }
        if self.monitor.check().is_err() {
            server.end_workers(keeper, self.names.run)?;
        }
        keeper.execute(&format!("DROP TABLE IF EXISTS {}", self.created.join(", ")))
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.connections.drain(..).for_each(Connection::close);
        let reconnect = |url: &Url| Connection::open(url, &Monitor::default());
        let dropped = match &mut self.home {
            Home::Embedded { .. } => Ok(()),
            Home::Distributed { url } => reconnect(url).and_then(|mut connection| {
                let dropped = self
                    .created
                    .iter()
                    .try_for_each(|table| connection.execute(&format!("DROP TABLE IF EXISTS {table}")));
                connection.close();
                dropped
            }),
            Home::Server { server, url, keeper, .. } => {
                let (server, url, Some(mut keeper)) = (*server, url.clone(), keeper.take()) else { return };
                // If the server has restarted, the keeper is lost too, but a new connection can drop the tables.
                let dropped =
                    self.drop_tables(server, &mut keeper).or_else(|_| self.drop_tables(server, &mut reconnect(&url)?));
                keeper.close();
                dropped
            }
        };
        if let Err(error) = dropped {
            let tables = self.names.table("*");
            let remedy = if matches!(self.home, Home::Distributed { .. }) {
                "drop them yourself"
            } else {
                "`textjoin clean` removes them"
            };
            self.monitor.warn(format!("the scratch tables {tables} are left; {remedy}. {error}"));
        }
    }
}
