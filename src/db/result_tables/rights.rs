//! Finds out whether a result can be written, before the work and without changing anything.

use super::StoredTables;
use super::role::Role;
use crate::error::{Error, Result};

impl StoredTables {
    /// Checks the tables of `roles` and the shared tables. All of them must have been looked for already.
    pub(crate) fn check_rights(&mut self, roles: &[Role]) -> Result<()> {
        self.begin()?;
        for role in roles.iter().chain(&Role::SHARED) {
            self.try_writing(*role).map_err(|error| match error.is_forbidden() {
                false => error,
                true => Error::failed(format!(
                    "cannot write {} in {}: {error}. Grant that, or store the result elsewhere with --work-url or \
                     --into schema.name",
                    self.table_name(*role),
                    self.connection.place()
                )),
            })?;
        }
        self.connection.execute("ROLLBACK")
    }

    /// Whether a table is there, is ours, and may be read by this user. It must not be asked within a transaction.
    pub(crate) fn can_read(&mut self, role: Role) -> Result<bool> {
        if !self.has_own(role)? {
            return Ok(false);
        }
        match self.connection.read(&format!("SELECT 'row' FROM {} WHERE 1 = 0", self.table(role)), &[], |_| Ok(())) {
            Err(error) if error.is_forbidden() => Ok(false),
            read => read.map(|()| true),
        }
    }

    fn try_writing(&mut self, role: Role) -> Result<()> {
        let (table, columns) = (self.table(role), role.column_list());
        let changes = [
            format!("INSERT INTO {table} ({columns}) SELECT {columns} FROM {table} WHERE 1 = 0"),
            format!("DELETE FROM {table} WHERE 1 = 0"),
        ];
        if self.found(role).is_some() {
            return changes.iter().try_for_each(|change| self.connection.execute(change));
        }
        self.store.check_create(&mut self.connection, &self.schema, &table, &changes)
    }
}
