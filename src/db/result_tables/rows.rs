//! Reads and writes the rows of a result's tables.

use std::fmt::Display;

use super::StoredTables;
use super::role::Role;
use crate::db::cell::Cell;
use crate::error::Result;

impl StoredTables {
    /// Bulk loads rows, which must have a cell for each of the role's columns.
    pub(crate) fn load(&mut self, role: Role, rows: impl Iterator<Item = Vec<Cell>>) -> Result<()> {
        self.connection.load(&format!("{} ({})", self.table(role), role.column_list()), rows)
    }

    /// Removes all of this result's rows from a table.
    pub(crate) fn clear(&mut self, role: Role) -> Result<()> {
        self.connection.execute(&format!("DELETE FROM {} WHERE {}", self.table(role), self.own_rows(role)))
    }

    /// Removes this result's rows that have one of some values in an indexed column.
    pub(crate) fn delete(&mut self, role: Role, column: &str, values: &[impl Display]) -> Result<()> {
        let start = format!("DELETE FROM {} WHERE {}", self.table(role), self.own_rows(role));
        lists(values).try_for_each(|list| self.connection.execute(&format!("{start} AND {column} IN ({list})")))
    }

    /// Streams some columns of this result's rows that meet a condition and, if it is given, have one of some values
    /// in an indexed column.
    pub(crate) fn fetch(
        &mut self,
        role: Role,
        [columns, condition]: [&str; 2],
        among: Option<(&str, &[u32])>,
        mut each: impl FnMut(&[Option<&str>]) -> Result<()>,
    ) -> Result<()> {
        let start = format!("SELECT {columns} FROM {} WHERE {} AND {condition}", self.table(role), self.own_rows(role));
        let Some((column, values)) = among else { return self.connection.fetch(&start, each) };
        lists(values)
            .try_for_each(|list| self.connection.fetch(&format!("{start} AND {column} IN ({list})"), &mut each))
    }

    fn own_rows(&self, role: Role) -> String {
        if Role::SHARED.contains(&role) { format!("job = {}", self.job()) } else { "1 = 1".to_owned() }
    }

    /// Updates the planner's statistics of tables that have been rewritten.
    pub(crate) fn analyze(&mut self, roles: &[Role]) -> Result<()> {
        let tables: Vec<String> = roles.iter().map(|role| self.table(*role)).collect();
        self.store.analyze(&mut self.connection, &tables)
    }
}

/// Spells values as lists for IN that are short enough for every database to look each value up in an index.
fn lists(values: &[impl Display]) -> impl Iterator<Item = String> {
    values.chunks(2_000).map(|values| values.iter().map(ToString::to_string).collect::<Vec<_>>().join(","))
}
