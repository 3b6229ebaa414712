//! The false and the missed matches, and at which step each true pair was lost.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::truth::{JudgedPairs, Truth};
use crate::ids::{ClusterId, Id, RecordId, RowId};
use crate::pipeline::Outcome;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum MistakeKind {
    False,
    /// The pair was missed, and it is not known at which step.
    Missed,
    NoCandidate,
    LowScore,
    /// A rule or the linkage kept the pair apart.
    NotClustered,
}

impl MistakeKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::False => "false",
            Self::Missed => "missed",
            Self::NoCandidate => "lost as candidate",
            Self::LowScore => "lost by score",
            Self::NotClustered => "lost in clustering",
        }
    }
}

/// Two rows that stand for two groups, which are wrongly together or wrongly apart.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mistake {
    pub kind: MistakeKind,
    pub rows: [RowId; 2],
    /// The number of pairs of rows between the two groups.
    pub pairs: u64,
    pub score: Option<f64>,
}

/// The true pairs whose rows are in different clusters, by the step that lost them.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Losses {
    pub as_candidates: u64,
    pub by_score: u64,
    pub in_clustering: u64,
}

/// The scores that a run gave.
pub(super) struct PairScores {
    record_of_row: Vec<RecordId>,
    scores: FxHashMap<(RecordId, RecordId), f64>,
    threshold: f64,
}

impl PairScores {
    pub(super) fn new(outcome: &Outcome) -> Self {
        let mut record_of_row = vec![RecordId::default(); outcome.rows.rows.len()];
        for (record, rows) in RecordId::enumerate(outcome.rows_of_record.iter()) {
            rows.iter().for_each(|row| record_of_row[*row] = record);
        }
        let scores = outcome.links.iter().chain(&outcome.unlinked).map(|pair| (pair.ends(), pair.score)).collect();
        let threshold = outcome.summary.clustering.as_ref().map_or(0.0, |clustering| clustering.threshold);
        Self { record_of_row, scores, threshold }
    }

    fn of(&self, rows: [RowId; 2]) -> Option<f64> {
        let [a, b] = rows.map(|row| self.record_of_row[row]);
        self.scores.get(&(a.min(b), a.max(b))).copied()
    }

    fn loss(&self, rows: [RowId; 2]) -> MistakeKind {
        match self.of(rows) {
            None => MistakeKind::NoCandidate,
            Some(score) if score < self.threshold - 1e-9 => MistakeKind::LowScore,
            Some(_) => MistakeKind::NotClustered,
        }
    }
}

/// Divides the judged rows into families by `outer`, and each family into groups by `inner` and source. Each group is
/// given as its first row and its size, and the largest comes first.
fn families<Outer: Ord, Inner: Ord>(
    truth: &Truth,
    outer: impl Fn(RowId) -> Outer,
    inner: impl Fn(RowId) -> Inner,
) -> Vec<Vec<(RowId, u64)>> {
    let mut rows: Vec<RowId> = truth.judged().collect();
    rows.sort_by_key(|row| (outer(*row), inner(*row), truth.source[*row]));
    let group = |family: &[RowId]| {
        let groups = family.chunk_by(|a, b| (inner(*a), truth.source[*a]) == (inner(*b), truth.source[*b]));
        let mut groups: Vec<_> = groups.map(|rows| (rows[0], rows.len() as u64)).collect();
        groups.sort_by_key(|(row, size)| (Reverse(*size), *row));
        groups
    };
    rows.chunk_by(|a, b| outer(*a) == outer(*b)).filter(|family| family.len() > 1).map(group).collect()
}

/// Pairs of rows that are wrongly together or wrongly apart, each with the number of pairs that it stands for.
fn wrong_pairs(truth: &Truth, clusters: &[ClusterId]) -> Vec<([RowId; 2], u64)> {
    let is_wrong = |a: RowId, b: RowId| truth.judge(a, b) == Some(clusters[a] != clusters[b]);
    if let JudgedPairs::Listed(pairs) = &truth.pairs {
        return pairs.keys().filter(|(a, b)| is_wrong(*a, *b)).map(|(a, b)| ([*a, *b], 1)).collect();
    }
    let (entity, cluster) = (|row: RowId| truth.entity[row], |row: RowId| clusters[row]);
    let mut wrong = Vec::new();
    for family in families(truth, cluster, entity).into_iter().chain(families(truth, entity, cluster)) {
        // Each group is reported with the largest group with which it makes a mistake.
        for (place, (row, size)) in family.iter().enumerate() {
            let other = family[..place].iter().find(|(other, _)| is_wrong(*row, *other));
            wrong.extend(other.map(|(other, other_size)| ([*row.min(other), *row.max(other)], size * other_size)));
        }
    }
    wrong
}

pub(super) fn list(truth: &Truth, clusters: &[ClusterId], scored: Option<&PairScores>) -> (Vec<Mistake>, Losses) {
    let mistake = |(rows @ [a, b], pairs): ([RowId; 2], u64)| {
        let missed = || scored.map_or(MistakeKind::Missed, |scored| scored.loss(rows));
        let kind = if clusters[a] == clusters[b] { MistakeKind::False } else { missed() };
        Mistake { kind, rows, pairs, score: scored.and_then(|scored| scored.of(rows)) }
    };
    let mut mistakes: Vec<_> = wrong_pairs(truth, clusters).into_iter().map(mistake).collect();
    let sureness = |mistake: &Mistake| match (mistake.kind, mistake.score.unwrap_or(0.0)) {
        (MistakeKind::False, score) => score,
        (_, score) => 1.0 - score,
    };
    mistakes.sort_by(|a, b| b.pairs.cmp(&a.pairs).then(sureness(b).total_cmp(&sureness(a))));
    (mistakes, scored.map(|scored| losses(truth, clusters, scored)).unwrap_or_default())
}

fn losses(truth: &Truth, clusters: &[ClusterId], scored: &PairScores) -> Losses {
    let mut losses = Losses::default();
    let mut count = |a: RowId, b: RowId, pairs: u64| match scored.loss([a, b]) {
        _ if truth.judge(a, b) != Some(true) || clusters[a] == clusters[b] => {}
        MistakeKind::NoCandidate => losses.as_candidates += pairs,
        MistakeKind::LowScore => losses.by_score += pairs,
        _ => losses.in_clustering += pairs,
    };
    match &truth.pairs {
        JudgedPairs::Across(pairs) => pairs.iter().for_each(|(a, b)| count(*a, *b, 1)),
        JudgedPairs::Listed(pairs) => pairs.keys().for_each(|(a, b)| count(*a, *b, 1)),
        JudgedPairs::All => {
            for family in families(truth, |row| truth.entity[row], |row| (clusters[row], scored.record_of_row[row])) {
                for (place, (a, size)) in family.iter().enumerate() {
                    family[..place].iter().for_each(|(b, other_size)| count(*a, *b, size * other_size));
                }
            }
        }
    }
    losses
}
