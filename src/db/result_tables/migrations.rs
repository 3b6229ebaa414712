//! Reads the format of the shared tables, and migrates them to the newest one.

use super::StoredTables;
use super::role::Role;
use crate::db::backend::FORMAT;
use crate::db::cell::number;
use crate::error::{Error, Result};

impl StoredTables {
    /// The stored format, which is 0 if nothing has been stored. A format newer than this release's is an error.
    pub(crate) fn format(&mut self) -> Result<usize> {
        if self.found(Role::Migrations).is_none() && !self.look_for(Role::Migrations)? {
            return Ok(0);
        }
        let query = format!("SELECT COALESCE(MAX(version), 0) FROM {}", self.table(Role::Migrations));
        let format = number(self.connection.value(&query)?.as_deref())?;
        if format > FORMAT {
            return Err(Error::failed(format!(
                "the results in {} were stored by a newer textjoin, in format {format}, and this one knows up to \
                 format {FORMAT}. Upgrade textjoin",
                self.connection.place()
            )));
        }
        Ok(format)
    }

    /// Runs each missing migration in a short transaction of its own, so that the first runs of two different results
    /// do not wait for each other.
    pub(super) fn migrate(&mut self) -> Result<()> {
        let format = self.format()?;
        // A user who has dropped one of the tables gets it back.
        let is_whole = Role::SHARED.iter().all(|role| self.found(*role).is_some());
        for step in &self.store.migrations()[if is_whole { format } else { 0 }..] {
            self.begin()?;
            self.store.lock_migrations(&mut self.connection)?;
            let schema = self.connection.dialect().quote(&self.schema);
            for statement in step.split_terminator(";\n") {
                self.connection.execute(&statement.trim().replace("{schema}", &schema))?;
            }
            let created: Vec<Role> = Role::SHARED.into_iter().filter(|role| self.found(*role).is_none()).collect();
            self.restrict(&created)?;
            self.connection.execute("COMMIT")?;
        }
        Ok(())
    }
}
