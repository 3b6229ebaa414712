//! Keeps an existing table of merged rows in step with the columns that the job has now.

use super::role::Role;
use super::{IdType, StoredTables};
use crate::db::backend::NewColumn;
use crate::db::catalog::Column;
use crate::error::{Error, ErrorKind, Result};

impl StoredTables {
    fn golden_column(&self, name: &str) -> Option<&Column> {
        let key = self.store.name_key(name);
        self.found(Role::Golden)?.columns.iter().find(|column| self.store.name_key(&column.name) == key)
    }

    pub(super) fn golden_type(&self, name: &str) -> Option<&str> {
        self.golden_column(name).map(|column| column.declared.as_str())
    }

    /// No column is ever added, because whoever was granted the table would then see values that nobody meant them to.
    pub(super) fn check_golden_columns(&self) -> Result<()> {
        let lacking = self.golden.iter().map(|column| &column.new.name).find(|name| self.golden_column(name).is_none());
        self.found(Role::Golden).zip(lacking).map_or(Ok(()), |(table, name)| {
            Err(Error::failed(format!(
                "{} has no column {name:?}, which the job now keeps. Drop that table, and the next run makes it anew",
                table.name
            )))
        })
    }

    /// The columns whose type in the existing table is not the one that they need.
    fn outdated(&self) -> Vec<NewColumn> {
        let is_outdated = |new: &&NewColumn| {
            self.golden_type(&new.name)
                .is_some_and(|old| self.store.type_key(old) != self.store.type_key(&new.declared))
        };
        self.golden.iter().map(|column| &column.new).filter(is_outdated).cloned().collect()
    }

    /// Whether the merged rows are there, in columns of the right types.
    pub(crate) fn has_current_golden(&mut self) -> Result<bool> {
        Ok(self.found(Role::Golden).is_some()
            && self.outdated().is_empty()
            && self.count(Role::Golden, "1 = 1")? == self.count(Role::Rows, "is_canonical = 1")?)
    }

    /// Gives the outdated columns their types. All merged rows must be written again afterwards.
    pub(super) fn retype_golden(&mut self, ids: &IdType) -> Result<()> {
        let (changed, table) = (self.outdated(), self.table(Role::Golden));
        let (Some(first), Some(found)) = (changed.first(), self.found(Role::Golden)) else { return Ok(()) };
        let change = format!(
            "the column {:?} of {} must change from {:?} to {:?}",
            first.name,
            found.name,
            self.golden_type(&first.name).unwrap_or_default(),
            first.declared
        );
        let mut new = Role::Golden.design(self.store, &table, &self.name, ids);
        for Column { name, declared, .. } in found.columns.iter().skip(Role::Golden.columns().len()) {
            let old = NewColumn { name: name.clone(), declared: declared.clone() };
            let now = changed.iter().find(|new| self.store.name_key(&new.name) == self.store.name_key(name));
            new.columns += &format!(", {}", self.store.define(now.unwrap_or(&old)));
        }
        self.store.retype_columns(&mut self.connection, &new, &changed).map_err(|error| match error.kind() {
            ErrorKind::Failed => Error::failed(format!(
                "{change}, which failed: {error}. Remove that obstacle, or drop the table, and the next run makes it anew"
            )),
            _ => error,
        })
    }
}
