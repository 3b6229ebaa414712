//! Turns scored pairs into clusters, under rules that keep some rows apart.

mod agglomerate;
mod merger;
mod position;
#[cfg(test)]
mod tests;
mod union_find;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

pub(crate) use position::Position;
use rayon::prelude::*;
use smallvec::SmallVec;

use self::merger::Merger;
use crate::choice::choices;
use crate::groups::{Groups, clusters_by, components};
use crate::ids::{ClusterId, Id, RecordId, RowId};

/// Connected components do not affect each other, so they are clustered in batches of about this many links, on all cores. The
/// scores that a linkage has asked for are then kept only for a batch.
const BATCH_LINKS: usize = 4096;

choices! {
    /// Which of the scores between two clusters must reach the threshold for them to merge.
    Linkage {
        Single = "single": "The best one: the paper's way, which follows chains",
        Average = "average": "Their mean",
        Complete = "complete": "Every one",
    }
}

/// The settings that decide whether two clusters merge.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Merging {
    pub linkage: Linkage,
    pub threshold: f64,
    /// The most rows that a cluster may have.
    pub max_size: u32,
}

impl Merging {
    pub(crate) fn links(self, score: f64) -> bool {
        score >= self.threshold - 1e-9
    }
}

/// Applies the forced links in order, and returns the position of the first that a rule refuses.
pub(crate) fn first_impossible(
    nodes: &[Node],
    forced: &[(RecordId, RecordId)],
    merging: Merging,
) -> Option<(usize, Refusal)> {
    let mut merger = (!forced.is_empty()).then(|| Merger::new(nodes, merging.max_size))?;
    let mut outcomes = forced.iter().map(|(a, b)| merger.link(*a, *b)).enumerate();
    outcomes.find_map(|(place, outcome)| Some((place, outcome.err()?.into())))
}

/// Merges along the forced links, and then along the other links, best first. Ties are ordered by `(left, right)`.
///
/// The linkage ignores the forced links. Otherwise a forced pair of very unlike rows would lower the linkage, and keep
/// each row's own duplicates out of the cluster.
///
/// `score` returns the score of any two records, or `None` if a rule keeps them apart. Single linkage never calls it.
pub(crate) fn cluster(
    nodes: &[Node],
    forced: &[(RecordId, RecordId)],
    links: &[Link],
    merging: Merging,
    score: impl Fn(RecordId, RecordId) -> Option<f64> + Sync,
) -> Clustering {
    let component_of =
        components(nodes.len(), links.iter().map(|link| (link.left, link.right)).chain(forced.iter().copied()));
    let batches = links.len().div_ceil(BATCH_LINKS).max(1);
    let batch_of = |node: RecordId| RecordId::at(component_of[node].index() % batches);
    let own_links = Groups::from_pairs(batches, links.iter().map(|link| (batch_of(link.left), *link)));
    let own_forced = Groups::from_pairs(batches, forced.iter().map(|ends| (batch_of(ends.0), *ends)));
    let of_batch = |batch: RecordId| {
        let (links, forced) = (own_links.get(batch), own_forced.get(batch));
        let ends = links.iter().map(|link| (link.left, link.right)).chain(forced.iter().copied());
        let mut linked = Vec::from_iter(ends.flat_map(<[RecordId; 2]>::from));
        linked.sort_unstable();
        linked.dedup();
        let place = |node: RecordId| RecordId::at(linked.partition_point(|other| *other < node));
        let links = links.iter().map(|link| Link { left: place(link.left), right: place(link.right), ..*link });
        let forced = Vec::from_iter(forced.iter().map(|(a, b)| (place(*a), place(*b))));
        let nodes = Vec::from_iter(linked.iter().map(|node| nodes[node.index()].clone()));
        merge(&nodes, &forced, links.collect(), merging, |a, b| score(linked[a], linked[b]))
    };
    let merged: Vec<Merged> = (0..batches).into_par_iter().map(RecordId::at).map(of_batch).collect();
    let mut leaders = Vec::from_iter(RowId::below(nodes.iter().map(|node| node.rows.len()).sum()));
    let mut refused = BTreeMap::new();
    for (own_leaders, own_refused) in merged {
        own_leaders.into_iter().for_each(|(row, leader)| leaders[row] = leader);
        own_refused.into_iter().for_each(|(refusal, links)| *refused.entry(refusal).or_default() += links);
    }
    Clustering { cluster_of_row: clusters_by(leaders.into_iter()), refused }
}

/// Each linked row with a row that stands for its cluster, and the links that were refused.
type Merged = (Vec<(RowId, RowId)>, BTreeMap<Refusal, u64>);

/// Clusters whole components.
fn merge(
    nodes: &[Node],
    forced: &[(RecordId, RecordId)],
    mut best_first: Vec<Link>,
    merging: Merging,
    score: impl Fn(RecordId, RecordId) -> Option<f64> + Sync,
) -> Merged {
    best_first.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then((a.left, a.right).cmp(&(b.left, b.right))));
    let mut merger = Merger::new(nodes, merging.max_size);
    for (a, b) in forced {
        // The caller has checked with `first_impossible` that these links hold.
        merger.link(*a, *b).ok();
    }
    let groups = (merging.linkage != Linkage::Single)
        .then(|| agglomerate::groups(&mut merger, nodes.len(), &best_first, merging, score));
    let mut refused = BTreeMap::new();
    for Link { left, right, .. } in best_first {
        let refusal = match &groups {
            Some(groups) if groups[left] != groups[right] => {
                Some(merger.conflict(left, right).map_or(Refusal::Linkage, Refusal::from))
            }
            _ => merger.link(left, right).err().map(Refusal::from),
        };
        if let Some(refusal) = refusal {
            *refused.entry(refusal).or_default() += 1;
        }
    }
    (merger.leaders(), refused)
}

/// A record as a node of the graph that is clustered: its rows and its constraints.
///
/// Nodes are ordered by their first row, and every row is in exactly one node.
#[derive(Clone)]
pub(crate) struct Node {
    /// The rows, in ascending order.
    pub rows: SmallVec<[RowId; 2]>,
    /// Most nodes have the same.
    pub constraints: Arc<Constraints>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Constraints {
    /// Two rows that share one of these keys never share a cluster, even rows of one node.
    pub exclusive: Vec<u32>,
    /// Pairs of (rule, value). A cluster never holds two values of one rule.
    pub agree: Vec<(u32, u32)>,
    pub positions: Box<[Position]>,
}

impl Deref for Node {
    type Target = Constraints;

    fn deref(&self) -> &Constraints {
        &self.constraints
    }
}

impl Constraints {
    /// Whether any rule applies to it.
    pub(crate) fn is_bound(&self) -> bool {
        !(self.exclusive.is_empty() && self.agree.is_empty() && self.positions.is_empty())
    }

    /// The rule that makes the paper's distance between the two infinite, if one does.
    pub(crate) fn refusal(&self, other: &Self) -> Option<Refusal> {
        let shared = self.exclusive.iter().find(|key| other.exclusive.contains(key));
        shared.map(|key| Refusal::Exclusive(*key)).or_else(|| self.disagreement(other))
    }

    /// The rule under which the two must agree or lie close, and do not.
    pub(crate) fn disagreement(&self, other: &Self) -> Option<Refusal> {
        let disagrees = |(rule, value): &&(u32, u32)| other.agree.iter().any(|it| it.0 == *rule && it.1 != *value);
        let far = || Position::too_far(&self.positions, &other.positions).map(Refusal::Far);
        self.agree.iter().find(disagrees).map(|(rule, _)| Refusal::Agree(*rule)).or_else(far)
    }
}

/// Two nodes, `left <= right`, whose rounded score reaches the threshold.
///
/// A link from a node to itself says that its own rows match each other.
#[derive(Clone, Copy, Default)]
pub(crate) struct Link {
    pub left: RecordId,
    pub right: RecordId,
    pub score: f64,
}

/// The clusters, and how many links the rules refused.
///
/// A link is refused when no row of one node ends up with a row of the other. It is counted once, for the rule that
/// keeps the nodes' first rows apart. If both kinds of rule do, it is counted as exclusive.
pub(crate) struct Clustering {
    /// Clusters count from 1, in the order of their smallest rows.
    pub cluster_of_row: Vec<ClusterId>,
    pub refused: BTreeMap<Refusal, u64>,
}

/// Why a link did not hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Refusal {
    /// Both clusters have this exclusive key.
    Exclusive(u32),
    /// The clusters have different values for this rule.
    Agree(u32),
    /// The clusters have positions that are too far apart under this rule.
    Far(u32),
    Size,
    /// The other rows of the two clusters are too unlike.
    Linkage,
}
