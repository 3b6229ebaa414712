//! Chooses the row that stands for each cluster.

use std::cmp::Ordering;

use crate::cluster::Merging;
use crate::groups::Groups;
use crate::ids::{ClusterId, Id, RecordId, RowId};
use crate::job::{Job, Preference};
use crate::score::ScoredPair;
use crate::source::{Row, Rows};

impl Preference {
    fn compare(&self, rows: &Rows, a: &Row, b: &Row) -> Ordering {
        let [a, b] = [a, b].map(|row| rows.rule_cell(row, &self.column));
        let [(a, x), (b, y)] = [a, b]
            .map(|(reading, cell)| (if reading.is_empty(cell) { "" } else { cell.trim() }, reading.magnitude(cell)));
        let order = x.as_ref().zip(y.as_ref()).map_or_else(|| a.cmp(b), |(x, y)| x.cmp(y));
        // Numbers and dates come first in either direction, so that "soon" is never taken for the latest date.
        let kinds = (a.is_empty(), x.is_none()).cmp(&(b.is_empty(), y.is_none()));
        kinds.then(if self.is_descending { order.reverse() } else { order })
    }
}

/// What makes one row of a cluster a better canonical row than another.
#[derive(Debug)]
pub(crate) enum Merit {
    /// For each row, the sum of its scores within its cluster.
    Centrality(Vec<u64>),
    Preferences(Vec<Preference>),
}

impl Default for Merit {
    fn default() -> Self {
        Self::Preferences(Vec::new())
    }
}

impl Merit {
    pub(crate) fn new<'a>(
        clusters: &[ClusterId],
        rows_of_record: &Groups<RecordId, RowId>,
        scored: impl Iterator<Item = &'a ScoredPair>,
        (job, merging): (&Job, Merging),
    ) -> Self {
        // Which weak pairs the default scorer is given depends on a sample, and the canonical row must not.
        let scored = scored.filter(|pair| !job.scoring.scorer.scorer().learns() || merging.links(pair.score));
        match &job.rules.preferences[..] {
            [] => Self::Centrality(centrality(clusters, rows_of_record, scored)),
            preferences => Self::Preferences(preferences.to_vec()),
        }
    }

    /// The better row is the lesser. Among equally good rows, that is the one with the smallest id.
    pub(super) fn compare(&self, rows: &Rows, a: RowId, b: RowId) -> Ordering {
        let order = match self {
            Self::Centrality(sums) => sums[b].cmp(&sums[a]),
            Self::Preferences(preferences) => {
                let orders = preferences.iter().map(|by| by.compare(rows, &rows.rows[a], &rows.rows[b]));
                orders.fold(Ordering::Equal, Ordering::then)
            }
        };
        order.then(a.cmp(&b))
    }

    /// Returns the canonical row of each row's cluster.
    pub(crate) fn choose(&self, rows: &Rows, clusters: &[ClusterId]) -> Vec<RowId> {
        let mut best = vec![None; clusters.iter().max().map_or(0, |last| last.index() + 1)];
        for (row, cluster) in RowId::enumerate(clusters) {
            let best = &mut best[*cluster];
            if best.is_none_or(|other| self.compare(rows, row, other).is_lt()) {
                *best = Some(row);
            }
        }
        clusters.iter().map(|cluster| best[*cluster].unwrap_or_default()).collect()
    }
}

/// For each row, the sum of its scores with the other rows of its cluster, in billionths so that ties are exact.
fn centrality<'a>(
    clusters: &[ClusterId],
    records: &Groups<RecordId, RowId>,
    scored: impl Iterator<Item = &'a ScoredPair>,
) -> Vec<u64> {
    let cluster = |row: &RowId| clusters[*row];
    // A rule may spread the rows of a record over several clusters. Its first row's cluster is then taken for all.
    let together: Vec<(ClusterId, u64)> = (records.iter())
        .map(|rows| (cluster(&rows[0]), rows.iter().filter(|row| cluster(row) == cluster(&rows[0])).count() as u64))
        .collect();
    let mut sums = vec![0; records.len()];
    for &ScoredPair { left, right, score, .. } in scored {
        let score = (score * 1e9).round() as u64;
        if left == right {
            sums[left] += score * (together[left].1 - 1);
        } else if together[left].0 == together[right].0 {
            sums[left] += score * together[right].1;
            sums[right] += score * together[left].1;
        }
    }
    let mut of_row = vec![0; clusters.len()];
    for (rows, sum) in records.iter().zip(sums) {
        rows.iter().for_each(|row| of_row[*row] = sum);
    }
    of_row
}
