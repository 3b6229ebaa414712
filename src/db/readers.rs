//! Finds the users who must not see a copy of the sources.

use super::backend::{Deployment, Server};
use super::catalog::TableName;
use super::connection::Connection;
use super::url::Url;
use crate::error::Result;
use crate::monitor::Monitor;

/// What a job reads, as far as it decides who may see a copy.
pub(crate) struct Origins<'a> {
    /// The tables and views on servers.
    pub tables: Vec<(&'a Url, TableName)>,
    /// Whether it also reads files or rows in memory, which have no grants.
    pub has_files: bool,
}

impl Connection {
    pub(super) fn server(&self) -> Option<&'static dyn Server> {
        match self.dialect().backend().deployment() {
            Deployment::Server(server) => Some(server),
            Deployment::Embedded(_) | Deployment::Distributed(_) => None,
        }
    }

    /// The first cells of a prepared query's rows.
    pub(super) fn list(&mut self, sql: &str, values: &[&str]) -> Result<Vec<String>> {
        let mut list = Vec::new();
        self.read(sql, values, |cells| {
            list.extend(cells[0].map(str::to_owned));
            Ok(())
        })?;
        Ok(list)
    }

    /// Those of this server's `users` who cannot read every row and column of all the tables. Nobody counts as a
    /// reader of a table on another server, where the same name may be someone else's.
    pub(super) fn outsiders(&mut self, users: &[String], origins: &Origins, monitor: &Monitor) -> Result<Vec<String>> {
        let Some(server) = self.server().filter(|_| !users.is_empty()) else { return Ok(Vec::new()) };
        let (here, mut insiders) = (self.list(server.identity_query(), &[])?, users.to_vec());
        for (url, name) in &origins.tables {
            if url.dialect() != self.dialect() {
                return Ok(users.to_vec());
            }
            // The source's own login decides which table its name means.
            let mut source = Self::open(url, monitor)?;
            let (there, table) = (source.list(server.identity_query(), &[])?, source.existing_table(name)?.name);
            source.close();
            let place = [table.schema.as_deref().unwrap_or_default(), &table.name];
            let readers = if there == here { self.list(server.whole_readers_query(), &place)? } else { Vec::new() };
            insiders.retain(|user| readers.contains(user));
        }
        Ok(users.iter().filter(|user| !insiders.contains(user)).cloned().collect())
    }

    /// Takes all rights to a table from some users. There is no statement if there are no users.
    pub(super) fn revoke_statement(&self, table: &str, users: &[String]) -> Option<String> {
        let spell = |user: &String| if user == "PUBLIC" { user.clone() } else { self.dialect().quote(user) };
        let users: Vec<String> = users.iter().map(spell).collect();
        (!users.is_empty()).then(|| format!("REVOKE ALL ON {table} FROM {}", users.join(", ")))
    }
}
