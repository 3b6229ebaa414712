//! Chooses the clusters and pairs that most deserve a look, in time linear in the rows and the scored pairs.

use std::cmp::Reverse;

use crate::groups::{Groups, least};
use crate::ids::{Id, RecordId, RowId};
use crate::pipeline::Outcome;
use crate::score::ScoredPair;

/// A scored pair of records, represented by one row of each.
pub(super) struct RowPair {
    pub rows: [RowId; 2],
    pub records: (RecordId, RecordId),
    pub score: f64,
    pub is_linked: bool,
}

/// The clusters, each identified by its canonical row because cluster ids have gaps.
pub(super) struct Clusters {
    pub rows_of_canonical: Groups<RowId, RowId>,
    /// For each row, its lowest score with another row of its cluster. Infinite if it has none.
    lowest_of_row: Vec<f64>,
    /// Whether an earlier row is identical to it.
    is_repeat: Vec<bool>,
}

impl Clusters {
    pub(super) fn of(outcome: &Outcome) -> Self {
        let canonical = &outcome.canonical_of_row;
        let mut lowest_of_row = vec![f64::INFINITY; canonical.len()];
        for RowPair { rows, score, .. } in row_pairs(outcome).filter(|pair| are_together(outcome, pair.rows)) {
            for row in rows {
                lowest_of_row[row] = lowest_of_row[row].min(score);
            }
        }
        let mut is_repeat = vec![false; canonical.len()];
        for row in outcome.rows_of_record.iter().flat_map(|rows| rows.iter().skip(1)) {
            is_repeat[*row] = true;
        }
        let rows_of_canonical =
            Groups::from_pairs(canonical.len(), RowId::enumerate(canonical).map(|(row, canonical)| (*canonical, row)));
        Self { rows_of_canonical, lowest_of_row, is_repeat }
    }

    pub(super) fn size(&self, canonical: RowId) -> usize {
        self.rows_of_canonical.get(canonical).len()
    }

    pub(super) fn lowest_score(&self, canonical: RowId) -> Option<f64> {
        let scores = self.rows_of_canonical.get(canonical).iter().map(|row| self.lowest_of_row[*row]);
        scores.reduce(f64::min).filter(|score| score.is_finite())
    }

    pub(super) fn largest(&self, count: usize) -> Vec<RowId> {
        least(self.with_duplicates(), count, |canonical| (Reverse(self.size(*canonical)), *canonical))
    }

    pub(super) fn least_certain(&self, count: usize, is_taken: impl Fn(RowId) -> bool) -> Vec<RowId> {
        let others = self.with_duplicates().filter(|canonical| !is_taken(*canonical));
        let scored = others.map(|canonical| (self.lowest_score(canonical).map_or(u64::MAX, billionths), canonical));
        least(scored, count, |scored| *scored).into_iter().map(|(_, canonical)| canonical).collect()
    }

    /// The order in which to show the rows: the canonical row, and then those that fit worst. Repeated rows come last.
    pub(super) fn telling_rows(&self, canonical: RowId) -> Vec<RowId> {
        let mut rows = self.rows_of_canonical.get(canonical).to_vec();
        rows.sort_by_key(|&row| (row != canonical, self.is_repeat[row], billionths(self.lowest_of_row[row])));
        rows
    }

    fn with_duplicates(&self) -> impl Iterator<Item = RowId> {
        self.rows_of_canonical.keys().filter(|canonical| self.size(*canonical) > 1)
    }
}

/// The pairs nearest the threshold, on either side of it.
pub(super) fn doubtful_pairs(outcome: &Outcome, threshold: f64, count: usize) -> Vec<RowPair> {
    least(row_pairs(outcome), count, |pair| (billionths((pair.score - threshold).abs()), pair.rows))
}

pub(super) fn are_together(outcome: &Outcome, [left, right]: [RowId; 2]) -> bool {
    outcome.cluster_of_row[left] == outcome.cluster_of_row[right]
}

/// The first row of a record stands for it, and a record paired with itself shows its first two.
fn row_pairs(outcome: &Outcome) -> impl Iterator<Item = RowPair> {
    let pairs = outcome.links.iter().map(|pair| (pair, true)).chain(outcome.unlinked.iter().map(|pair| (pair, false)));
    pairs.filter_map(|(&ScoredPair { left, right, score, .. }, is_linked)| {
        let first = outcome.rows_of_record.get(left).first()?;
        let second = outcome.rows_of_record.get(right).get(usize::from(left == right))?;
        Some(RowPair { rows: [*first, *second], records: (left, right), score, is_linked })
    })
}

/// Scores have nine decimals, so ties are exact.
fn billionths(score: f64) -> u64 {
    (score * 1e9).round() as u64
}
