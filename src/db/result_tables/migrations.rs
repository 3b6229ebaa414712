//! The format of the record of stored results, and the steps from each format to the next.

use super::{CLASS, Family, Role, StoredTables};
use crate::db::number;
use crate::error::{Error, Result};

macro_rules! migrations {
    ($family:literal) => {
        [include_str!(concat!("../../../migrations/", $family, "/0001_stored_results.sql"))]
    };
}

/// Each can be run twice, since on MySQL one that is killed is left half done.
fn steps(family: Family) -> [&'static str; 1] {
    match family {
        Family::Postgres => migrations!("postgres"),
        Family::Mysql => migrations!("mysql"),
        Family::Sqlite => migrations!("sqlite"),
    }
}

impl StoredTables {
    /// 0 where nothing has been stored. A format newer than this release's is an error.
    pub(crate) fn format(&mut self) -> Result<usize> {
        if self.found(Role::Migrations).is_none() && !self.look_for(Role::Migrations)? {
            return Ok(0);
        }
        let query = format!("SELECT COALESCE(MAX(version), 0) FROM {}", self.table(Role::Migrations));
        let (format, known) = (number(self.connection.value(&query)?.as_deref())?, steps(self.family).len());
        if format > known {
            return Err(Error::failed(format!(
                "the results in {} were stored by a newer textjoin, in format {format}, and this one knows up to \
                 format {known}. Upgrade textjoin",
                self.connection.place()
            )));
        }
        Ok(format)
    }

    /// In a short transaction of its own, so that the first runs into two names do not wait for each other.
    pub(super) fn migrate(&mut self) -> Result<()> {
        let (family, format) = (self.family, self.format()?);
        // A user who has dropped one of the tables gets it back.
        let is_whole = Role::RECORDS.iter().all(|role| self.found(*role).is_some());
        for step in &steps(family)[if is_whole { format } else { 0 }..] {
            self.begin()?;
            if family == Family::Postgres {
                self.connection.execute(&format!("SELECT pg_advisory_xact_lock({}, -1)", CLASS + 2))?;
            }
            let schema = self.connection.dialect().quote(&self.schema);
            for statement in step.split_terminator(";\n") {
                self.connection.execute(&statement.trim().replace("{schema}", &schema))?;
            }
            self.connection.execute("COMMIT")?;
        }
        Ok(())
    }
}
