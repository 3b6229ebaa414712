//! Says why two rows are together or apart. `explain` and the review page both ask it.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Dataset, Scored};
use crate::choice::Choice;
use crate::cluster::Merging;
use crate::groups::Groups;
use crate::ids::{Id, RecordId, RowId};
use crate::rules::{Divided, Obstacle, Pairing};
use crate::text::normalise;

/// Only this many nodes of each cluster are searched for the rule that keeps two clusters apart.
const SEARCHED_NODES: usize = 500;

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    Linked,
    Override,
    SameIf,
    Chain,
    NoText,
    Block,
    SameSource,
    Rule,
    Score,
    NoCandidate,
    Linkage,
}

/// For each record, the places of its candidates, and after those the places of its forbidden pairs.
pub(crate) struct PairIndex(Groups<RecordId, u32>);

impl PairIndex {
    pub(crate) fn new(Dataset { candidates, forbidden, records, .. }: &Dataset) -> Self {
        let ends = (0..).zip(candidates.iter().chain(forbidden)).flat_map(|(place, pair)| {
            [(pair.left, place), (pair.right, place)].into_iter().take(1 + usize::from(pair.left != pair.right))
        });
        Self(Groups::from_pairs(records.nodes.len(), ends))
    }

    /// The records that a record was compared with. The score is None where a rule keeps the two apart.
    pub(crate) fn partners<'a>(
        &'a self,
        scored: &'a Scored,
        record: RecordId,
    ) -> impl Iterator<Item = (RecordId, Option<f64>)> + use<'a> {
        let (candidates, forbidden, scores) = (&scored.dataset.candidates, &scored.dataset.forbidden, &scored.scores);
        self.0.get(record).iter().map(move |place| {
            let place = *place as usize;
            let pair = candidates.get(place).unwrap_or_else(|| &forbidden[place - candidates.len()]);
            (if pair.left == record { pair.right } else { pair.left }, scores.get(place).copied())
        })
    }
}

/// A row on the way from one to another, with the score of the link that leads to it. An override has none.
pub(crate) type Step = (RowId, Option<f64>);

/// Two rows of a job that has been clustered.
pub(crate) struct Case<'a> {
    pub scored: &'a Scored<'a>,
    pub index: &'a PairIndex,
    pub merging: Merging,
    pub pair: [RowId; 2],
    /// The rows of each one's cluster, in order.
    pub clusters: [&'a [RowId]; 2],
}

impl Case<'_> {
    pub(crate) fn is_candidate(&self) -> bool {
        let [a, b] = self.pair.map(|row| self.scored.dataset.records.of_row[row]);
        self.index.partners(self.scored, a).any(|(other, _)| other == b)
    }

    /// The reason, also in words, and for rows of one cluster the fewest links that lead from the left to the right.
    pub(crate) fn why(&self) -> (Reason, String, Vec<Step>) {
        if self.clusters[0].first() != self.clusters[1].first() {
            let (reason, words) = self.why_apart();
            return (reason, words, Vec::new());
        }
        let (chain, [a, b]) = (self.chain(), self.pair.map(|row| self.scored.dataset.records.of_row[row]));
        let (reason, words) = match &chain[..] {
            [(_, None)] => (Reason::Override, "an override says that they are the same".to_owned()),
            [_] if self.scored.dataset.is_same_by_rule(a.min(b), a.max(b)) => {
                (Reason::SameIf, "they agree on --same-if".to_owned())
            }
            [_] => (Reason::Linked, "their score reaches the threshold".to_owned()),
            [] => (Reason::Chain, "links joined them when the result was stored".to_owned()),
            _ => (Reason::Chain, format!("a chain of {} links joins them", chain.len())),
        };
        (reason, words, chain)
    }

    /// The search is breadth first from the right row, so that following it back gives the steps in order.
    fn chain(&self) -> Vec<Step> {
        let (Dataset { records, rules, .. }, [from, to]) = (&self.scored.dataset, self.pair);
        let (mut next, mut queue) = (FxHashMap::<RowId, Step>::default(), VecDeque::from([to]));
        let mut reached = FxHashSet::default();
        while let Some(row) = queue.pop_front().filter(|_| !next.contains_key(&from)) {
            let partners = self.index.partners(self.scored, records.of_row[row]);
            let links = partners.filter(|(other, score)| {
                score.is_some_and(|score| self.merging.links(score)) && reached.insert(*other)
            });
            let links = links.flat_map(|(other, score)| records.nodes[other].rows.iter().map(move |row| (*row, score)));
            for (other, score) in rules.overrides.same_as(row).map(|other| (other, None)).chain(links) {
                if other != to && !next.contains_key(&other) && self.clusters[0].binary_search(&other).is_ok() {
                    next.insert(other, (row, score));
                    queue.push_back(other);
                }
            }
        }
        std::iter::successors(next.get(&from), |(row, _)| next.get(row)).copied().collect()
    }

    /// The first two of these rows, one of each list, that a rule or an override keeps apart, and what does.
    fn rule_between(&self, sides: [&[RowId]; 2]) -> Option<([RowId; 2], String)> {
        let Dataset { records, rules, rows, .. } = &self.scored.dataset;
        let mut all = sides.concat();
        all.sort_unstable();
        let divided = Divided::new(records, Some(&all), &rules.overrides.judged());
        let [ours, theirs] = sides.map(|own| {
            let nodes = own.iter().filter_map(|row| Some((*row, divided.of_row[all.binary_search(row).ok()?].index())));
            let mut bound = Vec::from_iter(nodes.filter(|(_, node)| divided.nodes[*node].is_bound()));
            bound.dedup_by_key(|(_, node)| *node);
            bound.truncate(SEARCHED_NODES);
            bound
        });
        let refusal = |((x, a), (y, b)): ((RowId, usize), (RowId, usize))| {
            Some(([x, y], divided.nodes[a].refusal(&divided.nodes[b])?))
        };
        let (pair, refusal) = ours.iter().flat_map(|a| theirs.iter().map(move |b| (*a, *b))).find_map(refusal)?;
        Some((pair, rules.describe(refusal, records, rows)))
    }

    fn why_apart(&self) -> (Reason, String) {
        let Dataset { rows, corpus, job, .. } = &self.scored.dataset;
        let ([left, right], merging) = (self.pair.map(|row| &rows.rows[row]), self.merging);
        // A row that has a text lacks a member only when its block is empty.
        let pairing = Pairing::new(corpus, &job.join, None);
        let obstacle = left.member.zip(right.member).map_or(Some(Obstacle::Block), |(a, b)| pairing.obstacle(a, b));
        let (reason, words) = if [left, right].iter().any(|row| normalise(row.matched_text()).is_empty()) {
            (Reason::NoText, "one of them has no letter or digit in its text, or is oversized")
        } else if obstacle == Some(Obstacle::Block) {
            (Reason::Block, "they do not agree on --block")
        } else if let Some((_, rule)) = self.rule_between([&self.pair[..1], &self.pair[1..]]) {
            return (Reason::Rule, format!("{rule} forbids it"));
        } else if obstacle == Some(Obstacle::SameSource) {
            (Reason::SameSource, "they are of one source, whose rows are compared only with --dedupe")
        } else if !merging.links(self.scored.score_of_rows(self.pair)) {
            (Reason::Score, "their score is below the threshold")
        } else if !self.is_candidate() {
            (Reason::NoCandidate, "the join did not find the pair. A lower --phi or --also-on would")
        } else if let Some((pair, rule)) = self.rule_between(self.clusters) {
            let [x, y] = pair.map(|row| &rows.rows[row]).map(|row| format!("{}:{}", rows.source_name(row), row.id));
            return (Reason::Rule, format!("their clusters hold {x} and {y}, which {rule} keeps apart"));
        } else if self.clusters[0].len() + self.clusters[1].len() > merging.max_size as usize {
            (Reason::Rule, "their clusters together would pass --max-cluster-size")
        } else {
            let linkage = merging.linkage.name();
            return (Reason::Linkage, format!("the other rows of their clusters are too unlike for {linkage} linkage"));
        };
        (reason, words.to_owned())
    }
}
