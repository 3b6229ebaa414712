//! The verdicts that `review` saves in a stored result.
//!
//! They are a log that only grows, in rows of `textjoin_index` that no run rewrites. So a review and a run can write at the
//! same time, and the next run takes up whatever this one has not seen.

use super::damaged;
use super::settings::StoredVerdict;
use crate::db::{Cell, Role, StoredTables};
use crate::error::Result;
use crate::spec::Edit;

/// The number of the log among the sections of the index. All others are lower.
pub(super) const SECTION: u8 = 4;

/// The entries in order. Each has the edits of one action.
pub(super) fn read(tables: &mut StoredTables) -> Result<Vec<Vec<Edit>>> {
    let mut entries = Vec::new();
    tables.fetch(Role::Index, ["data", &format!("shelf = {SECTION} ORDER BY generation")], None, |cells| {
        let edits: Vec<(StoredVerdict, bool)> = serde_json::from_str(cells[0].unwrap_or_default()).map_err(damaged)?;
        let edit =
            |(stored, is_undone): &(StoredVerdict, bool)| Edit { verdict: stored.verdict(), is_undone: *is_undone };
        entries.push(edits.iter().map(edit).collect());
        Ok(())
    })?;
    Ok(entries)
}

/// Adds an entry. If another review adds one at the same moment, the table's key makes one of the two fail.
pub(super) fn append(tables: &mut StoredTables, edits: &[Edit]) -> Result<()> {
    let edits: Vec<_> = edits.iter().map(|edit| (StoredVerdict::of(&edit.verdict), edit.is_undone)).collect();
    let json = serde_json::to_string(&edits).map_err(damaged)?;
    tables.transaction(|tables| {
        let entries = tables.count(Role::Index, &format!("shelf = {SECTION}"))?.cast_signed();
        let numbers = [tables.job(), SECTION.into(), 0, entries, 0].map(Cell::Integer);
        tables.load(Role::Index, [numbers.into_iter().chain([Cell::Text(json)]).collect()].into_iter())
    })
}
