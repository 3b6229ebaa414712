//! Replaces the rows of a result's table by writing only what differs, which spares the server's log and its replicas.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};

use rustc_hash::FxHashMap;

use super::{IdType, Role, StoredTables};
use crate::db::cell::Cell;
use crate::error::Result;

impl StoredTables {
    /// Makes a table hold just these rows. They are compared in groups that have one value in the indexed integer column
    /// `group`, or else as a whole.
    pub(crate) fn replace<Rows: Iterator<Item = Vec<Cell>>>(
        &mut self,
        role: Role,
        group: Option<&str>,
        ids: &IdType,
        rows: impl Fn() -> Rows,
    ) -> Result<()> {
        // An id whose type has changed reads the same as text.
        if self.found(role).is_none() || ids.has_exceptions() {
            return self.clear(role).and_then(|()| self.load(role, rows()));
        }
        let (columns, hasher) = (role.columns(), RandomState::new());
        let place = columns.iter().position(|column| Some(*column) == group);
        // The sum of a group's old rows less that of its new ones, which is 0 if they are the same.
        let mut balances: FxHashMap<i64, u64> = FxHashMap::default();
        let mut count = |cells: Vec<Cow<str>>, sign: u64| {
            let group = place.map_or(0, |place| cells[place].parse().unwrap_or_default());
            let balance = balances.entry(group).or_default();
            *balance = balance.wrapping_add(hasher.hash_one(&cells).wrapping_mul(sign));
        };
        self.read_whole(role, |cells| {
            let spelled = cells.iter().zip(columns).map(|(cell, column)| match cell.unwrap_or_default() {
                figure if ["cosine", "score"].contains(column) => spell_figure(figure.parse().unwrap_or(f64::NAN)),
                text => text.into(),
            });
            count(spelled.collect(), 1);
            Ok(())
        })?;
        rows().for_each(|row| count(row.iter().map(spell).collect(), u64::MAX));
        let mut changed: Vec<i64> = balances.iter().filter(|(_, balance)| **balance != 0).map(|(id, _)| *id).collect();
        changed.sort_unstable();
        match group {
            _ if changed.is_empty() => return Ok(()),
            Some(column) if changed.len() < balances.len() => self.delete(role, column, &changed),
            _ => self.clear(role),
        }?;
        let is_changed = |row: &Vec<Cell>| match place.map(|place| &row[place]) {
            Some(Cell::Integer(group)) => changed.binary_search(group).is_ok(),
            _ => true,
        };
        self.load(role, rows().filter(is_changed))
    }
}

fn spell(cell: &Cell) -> Cow<'_, str> {
    match cell {
        Cell::Integer(number) => number.to_string().into(),
        Cell::Real(figure) => spell_figure(*figure),
        Cell::Text(text) => text.into(),
        Cell::Bytes(bytes) => hex::encode(bytes).into(),
        Cell::Null => "".into(),
    }
}

/// A figure has nine decimals, which each database prints in its own way.
fn spell_figure(figure: f64) -> Cow<'static, str> {
    format!("{figure:.9}").into()
}
