//! Reads and writes the rows of a result's tables.

use std::fmt::Display;
use std::str::FromStr;

use super::StoredTables;
use super::role::Role;
use crate::db::catalog::Column;
use crate::db::cell::Cell;
use crate::db::number;
use crate::db::select::Selected;
use crate::error::Result;

impl StoredTables {
    /// Bulk loads rows, which must have a cell for each of the role's columns.
    pub(crate) fn load(&mut self, role: Role, rows: impl Iterator<Item = Vec<Cell>>) -> Result<()> {
        let dialect = self.connection.dialect();
        let kept: String =
            self.kept_columns(role).map(|column| format!(", {}", dialect.quote(&column.new.name))).collect();
        self.connection.load(&format!("{} ({}{kept})", self.table(role), role.column_list()), rows)
    }

    /// Removes all of this result's rows from a table.
    pub(crate) fn clear(&mut self, role: Role) -> Result<()> {
        self.clear_where(role, "1 = 1")
    }

    /// Removes those that meet a condition.
    pub(crate) fn clear_where(&mut self, role: Role, condition: &str) -> Result<()> {
        let (table, own) = (self.table(role), self.own_rows(role));
        self.connection.execute(&format!("DELETE FROM {table} WHERE {own} AND {condition}"))
    }

    /// Empties a table that is of no use without the result, and drops it if this user may.
    pub(crate) fn discard(&mut self, role: Role) -> Result<()> {
        self.clear(role)?;
        match self.connection.execute(&format!("DROP TABLE {}", self.table(role))) {
            Err(error) if error.is_forbidden() => Ok(()),
            dropped => dropped,
        }
    }

    /// Counts this result's rows that meet a condition.
    pub(crate) fn count(&mut self, role: Role, condition: &str) -> Result<u64> {
        let mut rows = 0;
        self.fetch(role, ["COUNT(*)", condition], None, |cells| number(cells[0]).map(|count| rows = count))?;
        Ok(rows)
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

    /// The distinct numbers in a column of this result's rows that meet a condition.
    pub(crate) fn numbers<Number: FromStr>(
        &mut self,
        role: Role,
        column: &str,
        condition: &str,
    ) -> Result<Vec<Number>> {
        let mut numbers = Vec::new();
        self.fetch(role, [&format!("DISTINCT {column}"), condition], None, |cells| {
            number(cells[0]).map(|it| numbers.push(it))
        })?;
        Ok(numbers)
    }

    fn own_rows(&self, role: Role) -> String {
        if Role::SHARED.contains(&role) { format!("job = {}", self.job()) } else { "1 = 1".to_owned() }
    }

    /// Updates the planner's statistics of tables that have been rewritten.
    pub(crate) fn analyze(&mut self, roles: &[Role]) -> Result<()> {
        let tables: Vec<String> = roles.iter().map(|role| self.table(*role)).collect();
        self.store.analyze(&mut self.connection, &tables)
    }

    /// Lets the next run use the space of the rows that this one has deleted. It must follow the commit.
    pub(crate) fn reclaim(&mut self, roles: &[Role]) -> Result<()> {
        let tables: Vec<String> = roles.iter().map(|role| self.table(*role)).collect();
        self.store.reclaim(&mut self.connection, &tables)
    }

    /// Streams all columns of one of the result's own tables as text, with ids spelled as a source's are.
    pub(crate) fn read_whole(&mut self, role: Role, each: impl FnMut(&[Option<&str>]) -> Result<()>) -> Result<()> {
        let Some(table) = self.found.get(&role) else { return Ok(()) };
        let column = |name: &&str| {
            table.columns.iter().find(|column| column.name == *name).cloned().unwrap_or_else(|| Column::untyped(name))
        };
        let columns: Vec<Column> = role.columns().iter().map(column).collect();
        let cells: Vec<Selected> = columns.iter().map(Selected::Column).collect();
        self.connection.read(&self.connection.dialect().select(&table.name, &cells, None), &[], each)
    }
}

/// Spells values as lists for IN that are short enough for every database to look each value up in an index.
fn lists(values: &[impl Display]) -> impl Iterator<Item = String> {
    values.chunks(2_000).map(|values| values.iter().map(ToString::to_string).collect::<Vec<_>>().join(","))
}
