//! Finds out whether a result can be written, before the work and without changing anything.

use super::{Family, Role, StoredTables};
use crate::db::rights;
use crate::error::{Error, Result};

impl StoredTables {
    /// For tables that have been looked for.
    pub(crate) fn check_rights(&mut self, roles: &[Role]) -> Result<()> {
        self.begin()?;
        for role in roles.iter().chain(&Role::RECORDS) {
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

    fn try_writing(&mut self, role: Role) -> Result<()> {
        let (table, columns) = (self.table(role), role.column_list());
        let changes = [
            format!("INSERT INTO {table} ({columns}) SELECT {columns} FROM {table} WHERE 1 = 0"),
            format!("DELETE FROM {table} WHERE 1 = 0"),
        ];
        if self.found(role).is_some() {
            return changes.iter().try_for_each(|change| self.connection.execute(change));
        }
        match self.family {
            Family::Postgres => rights::check_postgres(&mut self.connection, Some(&self.schema)),
            Family::Sqlite => self.connection.execute(&format!("CREATE TABLE {table} (id)")),
            // The server checks a right before it finds the column twice, or the table missing.
            Family::Mysql => {
                let attempts = [format!("CREATE TABLE {table} (id INT, id INT)")].into_iter().chain(changes);
                let mut errors = attempts.filter_map(|attempt| self.connection.execute(&attempt).err());
                errors.find(Error::is_forbidden).map_or(Ok(()), Err)
            }
        }
    }
}
