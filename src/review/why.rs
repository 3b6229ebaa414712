//! Says in plain words why two rows are together or apart, and which rows come nearest to a cluster.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Session;
use super::regroup::same_as;
use super::verdicts::Judged;
use crate::ids::{RecordId, RowId};
use crate::pipeline::Dataset;

/// Clusters with more rows than this are not searched for the rule that keeps them apart.
const SEARCHED_ROWS: usize = 200;

impl Session<'_> {
    fn records(&self, rows: [RowId; 2]) -> [RecordId; 2] {
        rows.map(|row| self.dataset().records.of_row[row])
    }

    pub(crate) fn score(&self, rows: [RowId; 2]) -> f64 {
        let [a, b] = self.records(rows);
        self.graph.score(a, b)
    }

    pub(crate) fn because(&self, pair: [RowId; 2]) -> String {
        let (dataset, [a, b]) = (self.dataset(), self.records(pair));
        let [left, right] = pair.map(|row| &dataset.rows.rows[row]);
        let (reaches, is_compared) = (self.merging.links(self.score(pair)), dataset.place_of(a, b).is_some());
        let words = match (self.clusters.are_together(pair), self.verdict_on(pair)) {
            (true, Some(true)) => "Together, because a verdict says that they are the same.",
            (true, _) if dataset.is_same_by_rule(a.min(b), a.max(b)) => "Together, because they agree on --same-if.",
            (true, _) if reaches => "Together, because their score reaches the threshold.",
            (true, _) => "Together through other rows of their cluster. Their own score is below the threshold.",
            (false, Some(false)) => "Apart, because a verdict says that they are different.",
            (false, _) if left.block != right.block || left.block.is_none() => {
                "Apart, because they do not agree on --block."
            }
            (false, _) if let Some(flag) = self.rule_between(&pair[..1], &pair[1..]) => {
                return format!("Apart, because {flag} forbids it.");
            }
            (false, _) if !reaches => "Apart, because their score is below the threshold.",
            (false, _) if left.source == right.source && !dataset.job.join.within_sources => {
                "Apart, because rows of one source are compared only with --dedupe."
            }
            (false, _) if !is_compared => "Apart, because the search for similar rows did not find this pair.",
            (false, _) => return self.why_clusters_stay_apart(pair),
        };
        words.to_owned()
    }

    fn rule_between(&self, ours: &[RowId], theirs: &[RowId]) -> Option<String> {
        let Dataset { records, rules, rows, .. } = self.dataset();
        let mut pairs =
            ours.iter().take(SEARCHED_ROWS).flat_map(|a| theirs.iter().take(SEARCHED_ROWS).map(move |b| [*a, *b]));
        let refusal = pairs.find_map(|[a, b]| records.refusal(records.of_row[a], records.of_row[b]))?;
        Some(rules.flag(refusal, &records.values, rows.sources.len()))
    }

    fn why_clusters_stay_apart(&self, pair: [RowId; 2]) -> String {
        let (ours, theirs) = (self.clusters.with(&pair[0]), self.clusters.with(&pair[1]));
        let cause = match self.rule_between(ours, theirs) {
            Some(flag) => format!("{flag} keeps other rows of their clusters apart"),
            None if self.are_parted(pair) => "a verdict keeps other rows of their clusters apart".to_owned(),
            None if ours.len() + theirs.len() > self.merging.max_size as usize => {
                "their clusters together would pass --max-cluster-size".to_owned()
            }
            None => "the other rows of their clusters are too unlike".to_owned(),
        };
        format!("Apart, though their score reaches the threshold, because {cause}.")
    }

    /// Whether a verdict of "different" stands between the clusters of two rows.
    fn are_parted(&self, pair: [RowId; 2]) -> bool {
        let [x, y] = pair.map(|row| self.clusters.of_row[row]);
        let is_between = |one: &Judged| [[x, y], [y, x]].contains(&one.rows.map(|row| self.clusters.of_row[row]));
        self.judged.iter().any(|one| !one.is_same && is_between(one))
    }

    /// The fewest links and verdicts that lead from one row of a cluster to another, as the rows on the way.
    pub(crate) fn chain(&self, [from, to]: [RowId; 2]) -> Vec<RowId> {
        let (records, same) = (&self.dataset().records, same_as(&self.judged));
        let (mut next, mut queue) = (FxHashMap::from_iter([(records.of_row[to], to)]), VecDeque::from([to]));
        while let Some(row) = queue.pop_front().filter(|_| !next.contains_key(&records.of_row[from])) {
            let own = &records.nodes[records.of_row[row]].rows;
            let linked =
                self.graph.links(records.of_row[row], self.merging).flat_map(|(other, _)| &records.nodes[other].rows);
            for other in linked.chain(own.iter().filter_map(|row| same.get(row)).flatten()) {
                if self.clusters.are_together([*other, to]) && !next.contains_key(&records.of_row[*other]) {
                    next.insert(records.of_row[*other], row);
                    queue.push_back(*other);
                }
            }
        }
        let step = |row: &RowId| next.get(&records.of_row[*row]).copied().filter(|_| *row != to);
        std::iter::successors(Some(from), step).collect()
    }

    /// The rows outside a row's cluster that score highest with it, one of each other cluster.
    pub(crate) fn nearest_outside(&self, row: RowId, count: usize) -> Vec<RowId> {
        let (records, own) = (&self.dataset().records, self.dataset().records.of_row[row]);
        let outside = |(other, score): (RecordId, Option<f64>)| {
            let found = records.nodes[other].rows.iter().find(|other| !self.clusters.are_together([row, **other]))?;
            Some((score.unwrap_or_else(|| self.graph.score(own, other)), *found))
        };
        let mut ranked: Vec<(f64, RowId)> = self.graph.partners(own).filter_map(outside).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = rustc_hash::FxHashSet::default();
        ranked
            .into_iter()
            .map(|(_, row)| row)
            .filter(|row| seen.insert(self.clusters.of_row[*row]))
            .take(count)
            .collect()
    }
}
