//! Keeps a stored result from users who cannot read its sources.
//!
//! A grant on a table that already holds the result is the administrator's decision, and stays. Any other was not made
//! with these values in mind. It is withheld if it comes from default privileges, and otherwise the run is refused.

use std::collections::BTreeSet;

use super::StoredTables;
use super::role::Role;
use crate::db::readers::Origins;
use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// What becomes of the rights that default privileges give.
#[derive(Clone, Default)]
pub(crate) struct DefaultGrants {
    /// The users who keep them, for as long as they can read the sources.
    pub granted: Vec<String>,
    /// The users who do not get them on the tables that this run creates.
    pub withheld: Vec<String>,
    /// The users who got them in an earlier run, and can no longer read the sources.
    pub revoked: Vec<String>,
}

impl StoredTables {
    /// The other users that were granted the right to read one of these tables, as far as this user can see.
    pub(crate) fn readers(&mut self, roles: &[Role]) -> Result<Vec<String>> {
        let (Some(query), mut readers) = (self.store.readers_query(), BTreeSet::new()) else { return Ok(Vec::new()) };
        for role in roles {
            readers.extend(self.connection.list(query, &[&self.schema, &self.table_name(*role).name])?);
        }
        Ok(readers.into_iter().collect())
    }

    /// Fails if an outsider could read what the run is about to store in the tables of `roles`. `is_new` says that the
    /// shared tables are to get rows of this result for the first time.
    pub(crate) fn check_readers(
        &mut self,
        roles: &[Role],
        is_new: bool,
        origins: &Origins,
        monitor: &Monitor,
    ) -> Result<()> {
        let Some(server) = self.connection.server() else { return Ok(()) };
        let refuse = |outsiders: Vec<String>, what: &str, remedy: &str| match &outsiders[..] {
            [] => Ok(()),
            _ => Err(Error::failed(format!(
                "{} cannot read all of the sources, but can read {what}, where their values would be stored. Store \
                 the result in a schema of its own with --into schema.name, or {remedy}",
                outsiders.join(", ")
            ))),
        };
        if roles.iter().any(|role| self.found(*role).is_none()) {
            let readers = server.schema_readers(&mut self.connection, Some(&self.schema))?;
            let outsiders = self.connection.outsiders(&readers, origins, monitor)?;
            refuse(outsiders, &format!("every table of {}", self.schema), "replace that right by grants on tables")?;
        }
        if is_new {
            let readers = self.readers(&[Role::Rows, Role::Index])?;
            let outsiders = self.connection.outsiders(&readers, origins, monitor)?;
            refuse(outsiders, "the shared tables textjoin_*", "revoke that right for the result's first run")?;
        }
        Ok(())
    }

    /// Decides whose default privileges count on the tables of `roles`. `granted` are those that have counted so far.
    pub(crate) fn plan_grants(
        &mut self,
        roles: &[Role],
        granted: &[String],
        origins: &Origins,
        monitor: &Monitor,
    ) -> Result<()> {
        let Some(server) = self.connection.server() else { return Ok(()) };
        let creates = roles.iter().any(|role| self.found(*role).is_none());
        let new = if creates { server.default_grantees(&mut self.connection, Some(&self.schema))? } else { Vec::new() };
        let mut old = if granted.is_empty() { Vec::new() } else { self.readers(roles)? };
        old.retain(|user| granted.contains(user));
        let users = Vec::from_iter(BTreeSet::from_iter(new.iter().chain(&old).cloned()));
        let outsiders =
            if origins.has_files { users.clone() } else { self.connection.outsiders(&users, origins, monitor)? };
        let select = |users: Vec<String>, is_outsider: bool| {
            users.into_iter().filter(|user| outsiders.contains(user) == is_outsider).collect()
        };
        self.grants =
            DefaultGrants { granted: select(users, false), withheld: select(new, true), revoked: select(old, true) };
        Ok(())
    }

    /// Applies the plan to some tables. A new one must have been created in the same transaction.
    pub(super) fn restrict(&mut self, roles: &[Role]) -> Result<()> {
        for role in roles {
            let users = if self.found(*role).is_some() { &self.grants.revoked } else { &self.grants.withheld };
            if let Some(sql) = self.connection.revoke_statement(&self.table(*role), users) {
                self.connection.execute(&sql)?;
            }
        }
        Ok(())
    }
}
