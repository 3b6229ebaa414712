//! Which rows a command scores and clusters.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Dataset;
use crate::groups::{Groups, numbered};

pub(crate) enum Scope {
    /// Every row of the dataset.
    All,
    /// The rows that have changed since a result was stored, and those that they bear on.
    Changed(ChangedRows),
    /// The stored clusters of two rows, which stay as they are.
    TwoClusters { cluster_of_row: Vec<u32>, pair: [u32; 2] },
}

impl Scope {
    pub(crate) fn contains(&self, row: u32) -> bool {
        match self {
            Self::All => true,
            Self::Changed(changed) => changed.is_included[row as usize],
            Self::TwoClusters { cluster_of_row, pair } => {
                pair.iter().any(|other| cluster_of_row[*other as usize] == cluster_of_row[row as usize])
            }
        }
    }

    pub(crate) fn stored_cluster(&self, row: u32) -> Option<u32> {
        match self {
            Self::All => None,
            Self::Changed(changed) => changed.cluster_of_row[row as usize],
            Self::TwoClusters { cluster_of_row, .. } => Some(cluster_of_row[row as usize]),
        }
    }

    /// For each record, whether the scorer must prepare it. A stored model needs only those that it will score.
    pub(super) fn needed_records(&self, dataset: &Dataset) -> Vec<bool> {
        let mut is_needed = vec![matches!(self, Self::All); dataset.records.nodes.len()];
        let asked = match self {
            Self::All => return is_needed,
            Self::Changed(_) => &[][..],
            Self::TwoClusters { pair, .. } => pair,
        };
        let paired = dataset.candidates.iter().chain(&dataset.forbidden).flat_map(|pair| [pair.left, pair.right]);
        let asked = asked.iter().map(|row| dataset.records.of_row[*row as usize]);
        paired.chain(asked).for_each(|record| is_needed[record as usize] = true);
        is_needed
    }
}

/// The rows that are clustered anew. A row brings along its stored cluster, its record, and the rows that overrides
/// make the same as it.
pub(crate) struct ChangedRows {
    /// Each row's stored cluster, if it has one.
    cluster_of_row: Vec<Option<u32>>,
    is_included: Vec<bool>,
    /// The stored clusters that are not included yet, each with its place in `rows_of_cluster`.
    untouched: FxHashMap<u32, u32>,
    rows_of_cluster: Groups,
    seen_records: FxHashSet<u32>,
}

impl ChangedRows {
    pub(crate) fn new(cluster_of_row: Vec<Option<u32>>) -> Self {
        let mut untouched = FxHashMap::default();
        let place = |(row, cluster): (u32, &Option<u32>)| {
            let next = untouched.len() as u32;
            Some((*untouched.entry((*cluster)?).or_insert(next), row))
        };
        let placed: Vec<(u32, u32)> = (0..).zip(&cluster_of_row).filter_map(place).collect();
        let rows_of_cluster = Groups::collect(untouched.len(), placed.into_iter());
        let (is_included, seen_records) = (vec![false; cluster_of_row.len()], FxHashSet::default());
        Self { cluster_of_row, is_included, untouched, rows_of_cluster, seen_records }
    }

    pub(crate) fn add_cluster(&mut self, dataset: &Dataset, cluster: u32) {
        if let Some(place) = self.untouched.get(&cluster) {
            self.add(dataset, self.rows_of_cluster.get(*place)[0]);
        }
    }

    pub(crate) fn add(&mut self, dataset: &Dataset, row: u32) {
        let mut waiting = vec![row];
        while let Some(row) = waiting.pop() {
            if std::mem::replace(&mut self.is_included[row as usize], true) {
                continue;
            }
            let cluster = self.cluster_of_row[row as usize].and_then(|cluster| self.untouched.remove(&cluster));
            waiting.extend(cluster.into_iter().flat_map(|place| self.rows_of_cluster.get(place)));
            let record = dataset.records.of_row[row as usize];
            if self.seen_records.insert(record) {
                waiting.extend(&dataset.records.nodes[record as usize].rows);
            }
            waiting.extend(dataset.rules.overrides.same_as(row));
        }
    }

    /// Adds the rows that an included row is linked to. `scores` are those of the dataset's candidates.
    pub(super) fn add_linked(&mut self, dataset: &Dataset, scores: &[f64]) {
        let links =
            dataset.candidates.iter().zip(scores).filter(|(_, score)| dataset.job.scoring.merging.links(**score));
        let ends = links.map(|(pair, _)| [pair.left, pair.right].map(|record| dataset.records.first_row(record)));
        let reached: Vec<_> = ends.filter(|rows| rows.iter().any(|row| self.is_included[*row as usize])).collect();
        reached.into_iter().flatten().for_each(|row| self.add(dataset, row));
    }

    /// Puts all other rows back in their stored clusters, and numbers the clusters from 1 again.
    pub(super) fn restore_others(&self, clusters: &mut [u32]) {
        let rows = clusters.iter().zip(&self.cluster_of_row).zip(&self.is_included);
        let numbers = numbered(rows.map(|((cluster, stored), is_included)| {
            (is_included, stored.filter(|_| !is_included).unwrap_or(*cluster))
        }));
        clusters.iter_mut().zip(numbers).for_each(|(cluster, number)| *cluster = number + 1);
    }
}
