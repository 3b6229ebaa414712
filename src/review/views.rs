//! What a reviewer looks at: the effect of another threshold, a row's neighbours, and the merged rows.

use rustc_hash::FxHashSet;

use super::{Clusters, Session};
use crate::error::Result;
use crate::groups::{clusters_by, least};
use crate::ids::{RecordId, RowId};
use crate::pipeline::golden::{MergedRow, merge_clusters};
use crate::pipeline::why::{Case, Step};
use crate::pipeline::{Dataset, Merit};

/// What another threshold would do.
pub(crate) struct Preview {
    pub clusters: Clusters,
    /// How many compared pairs would come together, and how many would part.
    pub joined: usize,
    pub parted: usize,
    /// Some of them, spread over their scores.
    pub pairs: Vec<[RowId; 2]>,
}

impl Session<'_> {
    pub(crate) fn preview(&mut self, threshold: f64, shown: usize) -> Result<Preview> {
        let merging = self.merging_at(threshold)?;
        let clusters = Clusters::new(match merging.threshold == self.merging.threshold {
            true => self.clusters.of_row.clone(),
            false => self.scored.cluster_within(None, &self.scored.scores, merging)?.cluster_of_row,
        });
        let changes = |rows: &[RowId; 2]| clusters.are_together(*rows) != self.clusters.are_together(*rows);
        let mut changed: Vec<_> = self.compared_rows().filter(|(rows, _)| changes(rows)).collect();
        changed.sort_by(|a, b| b.1.total_cmp(&a.1));
        let joined = changed.iter().filter(|(rows, _)| clusters.are_together(*rows)).count();
        let pairs = changed.iter().step_by(changed.len().div_ceil(shown).max(1)).map(|(rows, _)| *rows).collect();
        Ok(Preview { joined, parted: changed.len() - joined, pairs, clusters })
    }

    /// Each candidate by a row of either record, with its score.
    pub(crate) fn compared_rows(&self) -> impl Iterator<Item = ([RowId; 2], f64)> {
        let Dataset { candidates, records, .. } = self.dataset();
        candidates.iter().zip(&self.scored.scores).filter_map(|(pair, score)| {
            let second = records.nodes[pair.right].rows.get(usize::from(pair.left == pair.right))?;
            Some(([records.first_row(pair.left), *second], *score))
        })
    }

    /// The first rows of the largest clusters.
    pub(crate) fn largest(&self, count: usize) -> Vec<RowId> {
        let order = |rows: &&[RowId]| (std::cmp::Reverse(rows.len()), rows[0]);
        least(self.clusters.with_duplicates(), count, order).into_iter().map(|rows| rows[0]).collect()
    }

    /// Why two rows are together or apart, and the links that join them.
    pub(crate) fn why(&self, pair: [RowId; 2]) -> (String, Vec<Step>) {
        let clusters = [self.clusters.with(&pair[0]), self.clusters.with(&pair[1])];
        let (_, because, chain) =
            Case { scored: &self.scored, index: &self.index, merging: self.merging, pair, clusters }.why();
        (because, chain)
    }

    /// The rows that score highest with a row and are `is_wanted`, one of each cluster.
    pub(crate) fn nearest(&self, row: RowId, count: usize, is_wanted: impl Fn(RowId) -> bool) -> Vec<RowId> {
        let (records, mut seen) = (&self.dataset().records, FxHashSet::default());
        let wanted =
            |(other, _): (RecordId, _)| records.nodes[other].rows.iter().copied().find(|other| is_wanted(*other));
        let found = self.index.partners(&self.scored, records.of_row[row]).filter_map(wanted);
        let mut ranked: Vec<(f64, RowId)> =
            found.map(|other| (self.scored.score_of_rows([row, other]), other)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked
            .into_iter()
            .map(|(_, row)| row)
            .filter(|row| seen.insert(self.clusters.of_row[*row]))
            .take(count)
            .collect()
    }

    pub(crate) fn merged_rows(&self) -> Result<Vec<MergedRow>> {
        let (Dataset { rows, job, .. }, divided) = (self.dataset(), self.dataset().divided());
        let (mut clusters, pairs) = (clusters_by(self.clusters.of_row.iter()), self.scored.pairs_of_nodes(&divided));
        let merit = Merit::new(&clusters, &divided.rows(), pairs.iter(), (job, self.merging));
        let mut canonical = merit.choose(rows, &clusters);
        let keeps_canonical = self.is_incremental || job.rules.preferences.is_empty();
        self.last_run.iter().try_for_each(|run| run.bequeath(&mut clusters, &mut canonical, keeps_canonical))?;
        Ok(merge_clusters(rows, (&clusters, &canonical), &merit, &job.rules.merge))
    }
}
