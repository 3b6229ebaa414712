//! The three ways in which a database can run, and what each must provide for the scratch tables of a join.

use std::path::{Path, PathBuf};

use crate::db::catalog::{Column, TableName};
use crate::db::connection::Connection;
use crate::db::scratch::{RunId, ScratchNames};
use crate::db::url::Url;
use crate::db::wire::{Pending, Wire};
use crate::error::{Error, Result};
use crate::monitor::Monitor;

pub(in crate::db) enum Deployment {
    Server(&'static dyn Server),
    Embedded(&'static dyn Embedded),
    Distributed(&'static dyn Distributed),
}

/// A server, on which the driver divides a join among several worker connections.
///
/// A run shows that it is alive by holding a claim, which is an advisory lock that ends with its session and blocks
/// nobody else. An idle connection, the keeper, holds it, because a server notices at once when an idle client dies,
/// but late when a busy one does. Workers hold locks too, and are cancelled by those and never by remembered session
/// ids, which a restarted server gives to other clients.
pub(in crate::db) trait Server: Sync {
    /// Checks that scratch tables can be made and dropped again, without making any. If they cannot, the error is a
    /// forbidden one that says why.
    fn check_rights(&self, connection: &mut Connection, names: &ScratchNames, schema: Option<&str>) -> Result<()>;

    /// The statement, if one is needed, that keeps a worker from locking what it reads. `reads_sources` says that the
    /// workers will copy the user's tables.
    fn worker_isolation(
        &self,
        connection: &mut Connection,
        reads_sources: bool,
        monitor: &Monitor,
    ) -> Result<Option<&'static str>>;

    /// The users whom a new table in `schema` would be granted to unasked, and from whom REVOKE can take it again.
    fn default_grantees(&self, _connection: &mut Connection, _schema: Option<&str>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The other users who can read every table in `schema` whatever its own grants, though perhaps not every source.
    fn schema_readers(&self, connection: &mut Connection, schema: Option<&str>) -> Result<Vec<String>>;

    /// A query for the users who can read every row and column of a table, whose schema and name are the parameters.
    fn whole_readers_query(&self) -> &'static str;

    /// A query that gives two connections the same text just if they see the same tables and users.
    fn identity_query(&self) -> &'static str;

    /// The database's encoding, if it cannot hold every character or cannot count them.
    fn narrow_encoding(&self, _connection: &mut Connection) -> Result<Option<String>> {
        Ok(None)
    }

    /// Keeps the server from closing a connection for being idle.
    fn allow_idling(&self, connection: &mut Connection) -> Result<()>;

    /// Takes the run's claim without waiting. Returns false if another session holds it.
    fn claim(&self, keeper: &mut Connection, run: RunId) -> Result<bool>;

    /// Takes the lock that marks a connection as the run's worker with this number.
    fn register_worker(&self, worker: &mut Connection, run: RunId, number: usize) -> Result<()>;

    /// Ends the sessions of the run's workers, which cancels their statements.
    fn end_workers(&self, keeper: &mut Connection, run: RunId) -> Result<()>;

    /// A query for the schema and name, in that order, of each table whose comment marks it as a scratch table.
    fn scratch_tables_query(&self) -> String;
}

/// A database that runs inside this process. Its scratch tables are in a temporary file, never in the user's file.
pub(in crate::db) trait Embedded: Sync {
    /// What messages call the temporary database.
    fn description(&self) -> &'static str;

    /// The file that a URL names.
    fn file(&self, url: &Url) -> Result<PathBuf>;

    /// What the database appends to the name of its file for the files that it keeps beside it.
    fn journal_suffixes(&self) -> &'static [&'static str];

    /// Whether a URL names no file, and so asks for a temporary database.
    fn is_temporary(&self, url: &Url) -> bool;

    /// Opens or creates the scratch file, in a connection that can also read the tables of `attached`.
    fn open_scratch<'a>(
        &self,
        file: &'a Path,
        attached: Option<&'a Url>,
        monitor: &'a Monitor,
    ) -> Pending<'a, Box<dyn Wire>>;

    /// What each connection runs before and after several of them insert into `table` at once.
    fn around_parallel_insert(&self, table: &str) -> [String; 2];
}

/// A database that divides each statement among many machines. It has neither locks nor transactions.
///
/// Where a method takes a table as a string, the name is already quoted.
pub(in crate::db) trait Distributed: Sync {
    /// The error of `textjoin clean`, which needs locks to tell live runs from dead ones.
    fn cannot_clean(&self) -> Error;

    /// A condition that holds for the rows in one of `slices` parts of about equal size, chosen by `column`.
    fn in_slice(&self, column: &str, slice: u64, slices: u64) -> String;

    /// Whether the comment of an existing table is exactly `comment`.
    fn has_comment(&self, connection: &mut Connection, table: &TableName, comment: &str) -> Result<bool>;

    /// A statement that creates an empty scratch table, to find out whether that is allowed.
    fn create_probe(&self, table: &str) -> String;

    /// A statement that creates `table` from `query`.
    fn create_result(&self, table: &str, comment: &str, query: &str) -> String;

    /// An expression that gives a text the type of the column that it was read from. It stays text where that could change it.
    fn typed(&self, text: &str, column: &Column) -> String;

    /// A query that counts the rows of `table` that match no row of `other` in `columns`.
    fn count_unmatched(&self, table: &str, other: &str, columns: &str) -> String;
}

impl Connection {
    /// Keeps a server from closing the connection while it waits. A pooler's session is not ours to change.
    pub(crate) fn allow_idling(&mut self) -> Result<()> {
        match self.dialect().backend().deployment() {
            Deployment::Server(server) if self.require_own_session().is_ok() => server.allow_idling(self),
            _ => Ok(()),
        }
    }
}
