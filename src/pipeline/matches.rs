//! `--emit matches`: for each row of the first source, its best row of the second, or none.

use super::Dataset;
use crate::cluster::Merging;
use crate::groups::Groups;
use crate::ids::{ClusterId, Id, RecordId, RowId};
use crate::rules::Divided;
use crate::score::ScoredPair;

#[derive(Debug, Clone, Copy)]
pub(crate) struct BestMatch {
    pub row: RowId,
    pub score: f64,
    /// The best score of any other candidate.
    pub runner_up: Option<f64>,
}

/// Finds the best match of each row of the first source. Many rows may share a match, except under a uniqueness rule.
/// There a row's match is the row of the second source that is in its cluster.
pub(crate) fn best(
    (dataset, divided): (&Dataset, &Divided),
    scored: &[ScoredPair],
    clusters: &[ClusterId],
    merging: Merging,
) -> Vec<Option<BestMatch>> {
    let records = &divided.nodes[..];
    // Records are in the order of their sources, so the left one is of the first.
    let pairs_of_record =
        Groups::from_pairs(records.len(), (0_u32..).zip(scored).map(|(index, pair)| (pair.left, index)));
    let first_rows = dataset.rows.rows.partition_point(|row| row.source == 0);
    let mut second_of_cluster = vec![None; clusters.len() + 1];
    for (row, cluster) in RowId::enumerate(clusters).skip(first_rows) {
        second_of_cluster[*cluster] = Some(row);
    }
    let mut matches = vec![None; first_rows];
    for (record, pairs) in records.iter().zip(pairs_of_record.iter()).filter(|(_, pairs)| !pairs.is_empty()) {
        let mut ranked: Vec<&ScoredPair> = pairs.iter().map(|index| &scored[*index as usize]).collect();
        let by_rule =
            |pair: &ScoredPair| dataset.is_same_by_rule(divided.record(pair.left), divided.record(pair.right));
        ranked.sort_by(|a, b| {
            b.score.total_cmp(&a.score).then(by_rule(b).cmp(&by_rule(a))).then(b.cosine.total_cmp(&a.cosine))
        });
        let rows_of = |pair: &ScoredPair| &records[pair.right.index()].rows;
        for &own in &record.rows {
            let row = if record.exclusive.is_empty() {
                Some(rows_of(ranked[0])[0])
            } else {
                second_of_cluster[clusters[own]]
            };
            let chosen =
                row.and_then(|row| Some((row, ranked.iter().find(|pair| rows_of(pair).binary_search(&row).is_ok())?)));
            matches[own] = chosen.filter(|(_, pair)| merging.links(pair.score)).map(|(row, pair)| {
                let other = ranked.iter().find(|other| other.right != pair.right || rows_of(other).len() > 1);
                BestMatch { row, score: pair.score, runner_up: other.map(|other| other.score) }
            });
        }
    }
    // An override takes precedence over the scores, and its pair need not be a candidate. Its score is reported as 1.
    let same = dataset.rules.overrides.applied().filter(|(verdict, _)| verdict.is_same);
    for own in same.flat_map(|(_, rows)| rows).filter(|row| row.index() < first_rows) {
        let row = second_of_cluster[clusters[own]];
        if matches[own].map(|found| found.row) != row {
            matches[own] = row.map(|row| BestMatch { row, score: 1.0, runner_up: None });
        }
    }
    matches
}

/// For each row of the first source, its `top` best rows that reach a `least` score, each with the score of the next. Its
/// match comes first.
pub(super) fn ranked(
    divided: &Divided,
    scored: &[ScoredPair],
    matches: &[Option<BestMatch>],
    (top, least): (usize, f64),
) -> Vec<Vec<BestMatch>> {
    let of_row = |(found, record): (&Option<BestMatch>, &RecordId)| {
        let rows = best_first(scored, *record)
            .into_iter()
            .flat_map(|pair| divided.nodes[pair.right.index()].rows.iter().map(|row| (*row, pair.score)));
        let others = rows.filter(|(row, _)| found.is_none_or(|found| found.row != *row));
        let all = Vec::from_iter(
            found.map(|found| (found.row, found.score)).into_iter().chain(others).take(top.saturating_add(1)),
        );
        let listed = all.iter().enumerate().take(top).filter(|(_, (_, score))| *score >= least);
        listed
            .map(|(place, &(row, score))| BestMatch { row, score, runner_up: all.get(place + 1).map(|next| next.1) })
            .collect()
    };
    matches.iter().zip(divided.of_row.iter()).map(of_row).collect()
}

/// The pairs whose left record is this one.
fn best_first(scored: &[ScoredPair], record: RecordId) -> Vec<&ScoredPair> {
    let mut own = Vec::from_iter(
        scored[scored.partition_point(|pair| pair.left < record)..].iter().take_while(|pair| pair.left == record),
    );
    own.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.cosine.total_cmp(&a.cosine)));
    own
}

/// For each of the `matches`, the row that it chose, or else the best row that it did not.
pub(super) fn nearest(
    divided: &Divided,
    scored: &[ScoredPair],
    matches: &[Option<BestMatch>],
) -> Vec<Option<(RowId, f64)>> {
    let of_row = |(found, record): (&Option<BestMatch>, &RecordId)| {
        let best = best_first(scored, *record).first().copied();
        found
            .map(|found| (found.row, found.score))
            .or(best.map(|pair| (divided.nodes[pair.right.index()].rows[0], pair.score)))
    };
    matches.iter().zip(divided.of_row.iter()).map(of_row).collect()
}
