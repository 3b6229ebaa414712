//! The clusters as they are now, in a form in which some can be replaced.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ids::{ClusterId, Id, RowId};

#[derive(Clone)]
pub(crate) struct Clusters {
    pub of_row: Vec<ClusterId>,
    /// The rows, in order, of each cluster that has several.
    duplicates: FxHashMap<ClusterId, Vec<RowId>>,
    last_id: ClusterId,
}

impl Clusters {
    /// New clusters get ids above `last_id`.
    pub(super) fn new(of_row: Vec<ClusterId>, last_id: ClusterId) -> Self {
        let mut rows: Vec<(ClusterId, RowId)> = RowId::enumerate(&of_row).map(|(row, id)| (*id, row)).collect();
        rows.sort_unstable();
        let several = rows.chunk_by(|a, b| a.0 == b.0).filter(|rows| rows.len() > 1);
        let duplicates = several.map(|rows| (rows[0].0, rows.iter().map(|(_, row)| *row).collect())).collect();
        Self { last_id: rows.last().map_or(last_id, |(id, _)| last_id.max(*id)), of_row, duplicates }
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

    /// Replaces the clusters of some rows, which must be whole clusters. Of the groups that take rows of a cluster, the
    /// largest keeps its id. Returns the groups that were no clusters before.
    pub(super) fn replace(&mut self, mut groups: Vec<Vec<RowId>>) -> Vec<Vec<RowId>> {
        groups.retain(|rows| self.with(&rows[0]) != rows);
        groups.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
        let mut free: FxHashSet<ClusterId> = groups.iter().flatten().map(|row| self.of_row[*row]).collect();
        free.iter().for_each(|id| drop(self.duplicates.remove(id)));
        for rows in &groups {
            let id = rows.iter().map(|row| self.of_row[*row]).find(|id| free.remove(id)).unwrap_or_else(|| {
                self.last_id.0 += 1;
                self.last_id
            });
            rows.iter().for_each(|row| self.of_row[*row] = id);
            if rows.len() > 1 {
                self.duplicates.insert(id, rows.clone());
            }
        }
        groups
    }
}
