//! Clusters some rows again under a reviewer's verdicts, as a run with those overrides would.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Clusters;
use super::verdicts::{Judged, verdict_of};
use crate::cluster::{Link, Merging, Node, Refusal, cluster, first_impossible};
use crate::groups::Groups;
use crate::ids::{Id, RecordId, RowId};
use crate::pipeline::{Dataset, Scored};

/// The number of the first verdict as a rule. Those of the job's own rules are far below it.
const FIRST_VERDICT: u32 = 1 << 30;
/// When verdicts name many rows of one record, each is linked with this many of a partner's nodes.
const LINKED_NODES: usize = 32;

/// The scored pairs as a graph.
pub(crate) struct Graph<'a> {
    pub scored: Scored<'a>,
    /// For each record, the places of its candidates, and after those the places of its forbidden pairs.
    pairs_of_record: Groups<RecordId, u32>,
    /// The scores that the linkage has needed beside those of the candidates.
    further_scores: RefCell<FxHashMap<(RecordId, RecordId), f64>>,
}

/// Some rows as nodes. A row that a verdict names is a node of its own, as it is a record of its own in a run.
struct Nodes {
    /// The nodes number these rows by their places.
    rows: Vec<RowId>,
    nodes: Vec<Node>,
    record_of_node: Vec<RecordId>,
    node_of_judged: FxHashMap<RowId, RecordId>,
}

impl Nodes {
    fn new(dataset: &Dataset, rows: Vec<RowId>, verdicts: &[Judged]) -> Self {
        let mut sides: FxHashMap<RowId, Vec<(u32, u32)>> = FxHashMap::default();
        for (rule, Judged { rows: [a, b], is_same }) in (FIRST_VERDICT..).zip(verdicts) {
            sides.entry(*a).or_default().extend((!is_same).then_some((rule, 0)));
            sides.entry(*b).or_default().extend((!is_same).then_some((rule, 1)));
        }
        let (mut nodes, mut record_of_node, mut node_of_judged) =
            (Vec::<Node>::new(), Vec::new(), FxHashMap::default());
        let mut of_record = FxHashMap::default();
        for (place, row) in RowId::enumerate(&rows) {
            let (record, next, own) = (dataset.records.of_row[*row], RecordId::at(nodes.len()), sides.get(row));
            let node = *if own.is_some() {
                node_of_judged.entry(*row).or_insert(next)
            } else {
                of_record.entry(record).or_insert(next)
            };
            if node == next {
                let Node { exclusive, agree, positions, .. } = &dataset.records.nodes[record];
                let agree = agree.iter().chain(own.into_iter().flatten()).copied().collect();
                nodes.push(Node {
                    rows: Vec::new(),
                    exclusive: exclusive.clone(),
                    agree,
                    positions: positions.clone(),
                });
                record_of_node.push(record);
            }
            nodes[node].rows.push(place);
        }
        Self { rows, nodes, record_of_node, node_of_judged }
    }

    fn ends(&self, verdict: &Judged) -> Option<(RecordId, RecordId)> {
        let [a, b] = verdict.rows.map(|row| self.node_of_judged.get(&row).copied());
        a.zip(b)
    }

    fn forced(&self, verdicts: &[Judged]) -> Vec<(RecordId, RecordId)> {
        verdicts.iter().filter(|verdict| verdict.is_same).filter_map(|verdict| self.ends(verdict)).collect()
    }
}

impl<'a> Graph<'a> {
    pub(super) fn new(scored: Scored<'a>) -> Self {
        let Dataset { candidates, forbidden, records, .. } = &scored.dataset;
        let placed = (0..).zip(candidates.iter().chain(forbidden));
        let ends = placed.flat_map(|(place, pair)| {
            [(pair.left, place), (pair.right, place)].into_iter().take(1 + usize::from(pair.left != pair.right))
        });
        Self {
            pairs_of_record: Groups::from_pairs(records.nodes.len(), ends),
            further_scores: RefCell::default(),
            scored,
        }
    }

    /// Fits the scores to the verdicts.
    pub(super) fn learn(&mut self, verdicts: &[Judged]) -> crate::error::Result<()> {
        let of_row = &self.scored.dataset.records.of_row;
        let labels: Vec<_> =
            verdicts.iter().map(|one| (of_row[one.rows[0]], of_row[one.rows[1]], one.is_same)).collect();
        self.further_scores.get_mut().clear();
        self.scored.learn(&labels)
    }

    /// The records that a record was compared with. The score is None where a rule keeps the two apart.
    pub(super) fn partners(&self, record: RecordId) -> impl Iterator<Item = (RecordId, Option<f64>)> {
        let Dataset { candidates, forbidden, .. } = &self.scored.dataset;
        self.pairs_of_record.get(record).iter().map(move |place| {
            let place = *place as usize;
            let pair = candidates.get(place).unwrap_or_else(|| &forbidden[place - candidates.len()]);
            (if pair.left == record { pair.right } else { pair.left }, self.scored.scores.get(place).copied())
        })
    }

    pub(super) fn links(&self, record: RecordId, merging: Merging) -> impl Iterator<Item = (RecordId, f64)> {
        self.partners(record)
            .filter_map(move |(other, score)| Some((other, score.filter(|score| merging.links(*score))?)))
    }

    /// The score of any two records.
    pub(crate) fn score(&self, a: RecordId, b: RecordId) -> f64 {
        let (scored, pair) = (&self.scored, (a.min(b), a.max(b)));
        match scored.dataset.place_of(a, b) {
            Some(place) => scored.scores[place],
            None => *self
                .further_scores
                .borrow_mut()
                .entry(pair)
                .or_insert_with(|| scored.score_of(scored.dataset.candidate(a, b))),
        }
    }

    /// The rows, in order, whose clusters may depend on those of the `seeds`: all that links, verdicts of "same" and the
    /// present clusters connect with them.
    pub(super) fn around(
        &self,
        seeds: Vec<RowId>,
        clusters: &Clusters,
        verdicts: &[Judged],
        merging: Merging,
    ) -> Vec<RowId> {
        let (records, same) = (&self.scored.dataset.records, same_as(verdicts));
        let (mut waiting, mut rows) = (seeds, Vec::new());
        let (mut seen_records, mut seen_clusters) = (FxHashSet::default(), FxHashSet::default());
        while let Some(row) = waiting.pop() {
            let record = records.of_row[row];
            if seen_records.insert(record) {
                for row in &records.nodes[record].rows {
                    rows.push(*row);
                    waiting.extend(same.get(row).into_iter().flatten());
                    if seen_clusters.insert(clusters.of_row[*row]) {
                        waiting.extend(clusters.with(row));
                    }
                }
                waiting.extend(self.links(record, merging).map(|(other, _)| records.first_row(other)));
            }
        }
        rows.sort_unstable();
        rows
    }

    /// The clusters of some rows, which no link may leave. They are in the order of their first rows.
    pub(super) fn regroup(&self, rows: Vec<RowId>, verdicts: &[Judged], merging: Merging) -> Vec<Vec<RowId>> {
        let dataset = &self.scored.dataset;
        let nodes = Nodes::new(dataset, rows, verdicts);
        let mut placed: Vec<(RecordId, RecordId)> =
            RecordId::enumerate(&nodes.record_of_node).map(|(node, record)| (*record, node)).collect();
        placed.sort_unstable();
        let of_record = |record: RecordId| {
            let rest = &placed[placed.partition_point(|(other, _)| *other < record)..];
            rest.iter().take_while(move |(other, _)| *other == record).map(|(_, node)| *node)
        };
        let parted: FxHashSet<_> =
            verdicts.iter().filter(|one| !one.is_same).filter_map(|one| nodes.ends(one)).collect();
        let (mut links, mut forced) = (Vec::new(), nodes.forced(verdicts));
        for &(record, node) in &placed {
            for (other, score) in self.links(record, merging) {
                let partners = of_record(other)
                    .take(LINKED_NODES)
                    .filter(|other| *other != node || nodes.nodes[node].rows.len() > 1);
                let ends =
                    partners.map(|other| (node.min(other), node.max(other))).filter(|ends| !parted.contains(ends));
                links.extend(ends.map(|(left, right)| Link { left, right, score }));
            }
        }
        links.sort_unstable_by_key(|link| (link.left, link.right));
        links.dedup_by_key(|link| (link.left, link.right));
        let is_by_rule = |link: &&Link| {
            let [a, b] = [link.left, link.right].map(|node| nodes.record_of_node[node]);
            dataset.is_same_by_rule(a.min(b), a.max(b))
        };
        forced.extend(links.iter().filter(is_by_rule).map(|link| (link.left, link.right)));
        let clustering = cluster(&nodes.nodes, &forced, &links, merging, |x, y| {
            let (a, b) = (nodes.record_of_node[x], nodes.record_of_node[y]);
            let is_allowed = dataset.records.refusal(a, b).is_none() && !parted.contains(&(x.min(y), x.max(y)));
            (is_allowed && dataset.monitor.check().is_ok()).then(|| self.score(a, b))
        });
        let mut groups: Vec<Vec<RowId>> = Vec::new();
        for (row, id) in nodes.rows.iter().zip(clustering.cluster_of_row) {
            groups.resize_with(groups.len().max(id.index()), Vec::new);
            groups[id.index() - 1].push(*row);
        }
        groups
    }

    /// Why a run would refuse these verdicts, if it would.
    pub(super) fn objection(&self, verdicts: &[Judged], merging: Merging) -> Option<String> {
        let Dataset { rows, rules, records, .. } = &self.scored.dataset;
        let mut judged: Vec<RowId> = verdicts.iter().flat_map(|verdict| verdict.rows).collect();
        judged.sort_unstable();
        judged.dedup();
        let nodes = Nodes::new(&self.scored.dataset, judged, verdicts);
        let (place, refusal) = first_impossible(&nodes.nodes, &nodes.forced(verdicts), merging)?;
        let same = verdict_of(rows, *verdicts.iter().filter(|verdict| verdict.is_same).nth(place)?);
        let flag = || rules.flag(refusal, &records.values, rows.sources.len());
        Some(match refusal {
            Refusal::Agree(rule @ FIRST_VERDICT..) => {
                let different = verdict_of(rows, verdicts[(rule - FIRST_VERDICT) as usize]);
                format!("the verdict that {different} contradicts the verdict that {same}. Undo one of them first")
            }
            Refusal::Exclusive(_) => {
                format!("{} objects: one cluster would hold two rows that it says are distinct", flag())
            }
            Refusal::Agree(_) => format!("{} objects: one cluster would hold rows that do not agree", flag()),
            Refusal::Far(_) => format!("{} objects: one cluster would hold rows that lie too far apart", flag()),
            _ => format!("{} objects: the cluster would be too large", flag()),
        })
    }
}

/// For each row, those that a verdict says are the same.
pub(super) fn same_as(verdicts: &[Judged]) -> FxHashMap<RowId, Vec<RowId>> {
    let mut same: FxHashMap<RowId, Vec<RowId>> = FxHashMap::default();
    for Judged { rows: [a, b], .. } in verdicts.iter().filter(|verdict| verdict.is_same) {
        same.entry(*a).or_default().push(*b);
        same.entry(*b).or_default().push(*a);
    }
    same
}
