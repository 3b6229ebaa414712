//! The clusters as they are now.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::ids::{ClusterId, Id, RowId};

#[derive(Default)]
pub(crate) struct Clusters {
    pub of_row: Vec<ClusterId>,
    /// The rows, in order, of each cluster that has several.
    duplicates: FxHashMap<ClusterId, Vec<RowId>>,
}

impl Clusters {
    pub(crate) fn new(of_row: Vec<ClusterId>) -> Self {
        let mut rows: Vec<(ClusterId, RowId)> = RowId::enumerate(&of_row).map(|(row, id)| (*id, row)).collect();
        rows.par_sort();
        let several = rows.chunk_by(|a, b| a.0 == b.0).filter(|rows| rows.len() > 1);
        Self {
            duplicates: several.map(|rows| (rows[0].0, rows.iter().map(|(_, row)| *row).collect())).collect(),
            of_row,
        }
    }

    /// The rows of a row's cluster, in order.
    pub(crate) fn with<'a>(&'a self, row: &'a RowId) -> &'a [RowId] {
        self.duplicates.get(&self.of_row[*row]).map_or(std::slice::from_ref(row), Vec::as_slice)
    }

    pub(crate) fn are_together(&self, [a, b]: [RowId; 2]) -> bool {
        self.of_row[a] == self.of_row[b]
    }

    /// The clusters that have several rows, in no order.
    pub(crate) fn with_duplicates(&self) -> impl Iterator<Item = &[RowId]> {
        self.duplicates.values().map(Vec::as_slice)
    }

    /// The first row of each cluster that is not among the `earlier` ones, the largest cluster first.
    pub(super) fn new_since(&self, earlier: &Self) -> Vec<RowId> {
        let is_new = |row: &RowId| {
            self.with(row)[0] == *row && (earlier.of_row.is_empty() || self.with(row) != earlier.with(row))
        };
        let mut firsts: Vec<RowId> = (0..self.of_row.len()).into_par_iter().map(RowId::at).filter(is_new).collect();
        firsts.sort_by_key(|row| std::cmp::Reverse(self.with(row).len()));
        firsts
    }
}
