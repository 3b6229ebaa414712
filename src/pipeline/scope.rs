//! Which rows a command scores and clusters.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Dataset;
use crate::groups::clusters_by;
use crate::ids::{ClusterId, Id, RecordId, RowId};

pub(crate) enum Scope {
    /// Every row of the dataset.
    All,
    /// The rows that have changed since a result was stored, and the rows whose clusters they may affect.
    Changed(ChangedRows),
    /// The stored clusters of two rows, which stay as they are.
    TwoClusters { cluster_of_row: Vec<ClusterId>, pair: [RowId; 2] },
    /// Every row of a stored result, with its cluster.
    Stored(Vec<ClusterId>),
    /// A record that is looked up, among the stored rows near it.
    Query(RowId),
    /// A piece of a job that runs on many machines. Its candidates are given.
    Piece,
}

impl Scope {
    pub(crate) fn contains(&self, row: RowId) -> bool {
        match self {
            Self::All | Self::Stored(_) | Self::Piece => true,
            Self::Query(query) => *query == row,
            Self::Changed(changed) => changed.is_included[row],
            Self::TwoClusters { cluster_of_row, pair } => {
                pair.iter().any(|other| cluster_of_row[*other] == cluster_of_row[row])
            }
        }
    }

    pub(crate) fn stored_cluster(&self, row: RowId) -> Option<ClusterId> {
        match self {
            Self::All | Self::Query(_) | Self::Piece => None,
            Self::Changed(changed) => changed.cluster_of_row[row],
            Self::TwoClusters { cluster_of_row, .. } | Self::Stored(cluster_of_row) => Some(cluster_of_row[row]),
        }
    }

    /// Whether the candidates of its rows are still to be found.
    pub(super) fn lacks_candidates(&self) -> bool {
        !matches!(self, Self::Piece | Self::Changed(ChangedRows { is_settled: true, .. }))
    }

    /// For each record, whether the scorer must prepare it. A stored model needs only those that it will score.
    pub(super) fn needed_records(&self, dataset: &Dataset) -> Vec<bool> {
        let mut is_needed = vec![false; dataset.records.nodes.len()];
        let asked = match self {
            Self::All | Self::Stored(_) | Self::Query(_) => return vec![true; is_needed.len()],
            Self::Piece if !dataset.surroundings.job_sizes.is_empty() => return vec![true; is_needed.len()],
            Self::Changed(_) | Self::Piece => &[][..],
            Self::TwoClusters { pair, .. } => pair,
        };
        let paired = dataset.candidates.iter().chain(&dataset.forbidden).flat_map(|pair| [pair.left, pair.right]);
        let asked = asked.iter().map(|row| dataset.records.of_row[*row]);
        paired.chain(asked).for_each(|record| is_needed[record] = true);
        is_needed
    }
}

/// The rows that are clustered again. Adding a row also adds the rest of its stored cluster, the rest of its record,
/// and the rows that an override says are the same as it.
pub(crate) struct ChangedRows {
    /// Each row's stored cluster, if it has one.
    cluster_of_row: Vec<Option<ClusterId>>,
    is_included: Vec<bool>,
    /// The rows of each stored cluster that is not included yet, as a range of `by_cluster`.
    untouched: FxHashMap<ClusterId, Range<usize>>,
    /// The rows that have a stored cluster, sorted by it.
    by_cluster: Vec<(ClusterId, RowId)>,
    seen_records: FxHashSet<RecordId>,
    /// Whether the dataset has their candidates already, and no further rows are to be added.
    pub is_settled: bool,
}

impl ChangedRows {
    pub(crate) fn new(cluster_of_row: Vec<Option<ClusterId>>) -> Self {
        let stored = RowId::enumerate(&cluster_of_row).filter_map(|(row, cluster)| Some(((*cluster)?, row)));
        let mut by_cluster: Vec<_> = stored.collect();
        by_cluster.sort_unstable();
        let mut untouched = FxHashMap::default();
        for (place, (cluster, _)) in by_cluster.iter().enumerate() {
            untouched.entry(*cluster).or_insert(place..place).end += 1;
        }
        let (is_included, seen_records) = (vec![false; cluster_of_row.len()], FxHashSet::default());
        Self { cluster_of_row, is_included, untouched, by_cluster, seen_records, is_settled: false }
    }

    pub(crate) fn add_cluster(&mut self, dataset: &Dataset, cluster: ClusterId) {
        if let Some(rows) = self.untouched.get(&cluster) {
            self.add(dataset, self.by_cluster[rows.start].1);
        }
    }

    pub(crate) fn add(&mut self, dataset: &Dataset, row: RowId) {
        let mut waiting = vec![row];
        while let Some(row) = waiting.pop() {
            if std::mem::replace(&mut self.is_included[row], true) {
                continue;
            }
            let cluster = self.cluster_of_row[row].and_then(|cluster| self.untouched.remove(&cluster));
            waiting.extend(cluster.into_iter().flat_map(|rows| &self.by_cluster[rows]).map(|(_, row)| row));
            let record = dataset.records.of_row[row];
            if self.seen_records.insert(record) {
                waiting.extend(&dataset.records.nodes[record].rows);
            }
            waiting.extend(dataset.rules.overrides.same_as(row));
        }
    }

    /// Adds the rows that an included row is linked to. Returns whether there were any.
    pub(crate) fn add_linked(&mut self, dataset: &Dataset, links: &[[RowId; 2]]) -> bool {
        let reached: Vec<_> = links.iter().filter(|[a, b]| self.is_included[*a] != self.is_included[*b]).collect();
        reached.iter().copied().flatten().for_each(|row| self.add(dataset, *row));
        !reached.is_empty()
    }

    /// The stored clusters of the included rows.
    pub(crate) fn clusters(&self) -> FxHashSet<ClusterId> {
        self.rows().into_iter().filter_map(|row| self.cluster_of_row[row]).collect()
    }

    pub(crate) fn rows(&self) -> Vec<RowId> {
        RowId::below(self.is_included.len()).filter(|row| self.is_included[*row]).collect()
    }

    /// The clusters of all rows, numbered from 1, given those of the included ones. The others stay in their stored clusters.
    pub(super) fn with_others(&self, included: &[ClusterId]) -> Vec<ClusterId> {
        let mut included = included.iter().copied();
        let rows = self.cluster_of_row.iter().zip(&self.is_included).enumerate();
        clusters_by(rows.map(|(row, (stored, is_included))| match (is_included, stored) {
            (true, _) => (0, included.next().unwrap_or_default()),
            (false, Some(stored)) => (1, *stored),
            (false, None) => (2, ClusterId::at(row)),
        }))
    }
}
