//! Divides records by the verdicts on their rows.
//!
//! Verdicts come after the scores, so that they change no model. A row that one names becomes a node of its own.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Records;
use super::overrides::Judged;
use crate::cluster::Node;
use crate::groups::Groups;
use crate::ids::{Id, RecordId, RowId};
use crate::score::ScoredPair;

/// The number of the first verdict as a rule. Those of the job's own rules are far below it.
pub(super) const FIRST_VERDICT: u32 = 1 << 30;
/// Where verdicts have cut a record into many nodes, a node is paired with this many of the first, and of those on either side.
const PAIRED_NODES: usize = 12;

/// Some rows as the nodes that are clustered. The nodes number those rows by their places.
pub(crate) struct Divided<'a> {
    pub nodes: Cow<'a, [Node]>,
    pub of_row: Cow<'a, [RecordId]>,
    /// The nodes that a verdict says are the same.
    pub forced: Vec<(RecordId, RecordId)>,
    /// It is None if the nodes are the records.
    origins: Option<Origins>,
}

/// Each node's record, and the same as (record, node) in order.
type Origins = (Vec<RecordId>, Vec<(RecordId, RecordId)>);

impl<'a> Divided<'a> {
    /// `rows` are in order. None stands for all.
    pub(crate) fn new(records: &'a Records, rows: Option<&[RowId]>, verdicts: &[Judged]) -> Self {
        if rows.is_none() && verdicts.is_empty() {
            return Self {
                nodes: (&records.nodes).into(),
                of_row: (&records.of_row).into(),
                forced: Vec::new(),
                origins: None,
            };
        }
        let rows = rows.map_or_else(|| Cow::from_iter(RowId::below(records.of_row.len())), Cow::from);
        // A cluster may hold only one side of a verdict of "different".
        let mut sides: FxHashMap<RowId, Vec<(u32, u32)>> = FxHashMap::default();
        for (rule, Judged { rows: [a, b], is_same }) in (FIRST_VERDICT..).zip(verdicts) {
            sides.entry(*a).or_default().extend((!is_same).then_some((rule, 0)));
            sides.entry(*b).or_default().extend((!is_same).then_some((rule, 1)));
        }
        let (mut nodes, mut origins, mut of_row, mut of_record) =
            (Vec::<Node>::new(), Vec::new(), Vec::new(), FxHashMap::default());
        for (place, row) in RowId::enumerate(rows.iter()) {
            let (record, next, own) = (records.of_row[*row], RecordId::at(nodes.len()), sides.get(row));
            let node = if own.is_some() { next } else { *of_record.entry(record).or_insert(next) };
            if node == next {
                let mut constraints = records.nodes[record].constraints.clone();
                own.into_iter().for_each(|sides| Arc::make_mut(&mut constraints).agree.extend(sides));
                nodes.push(Node { rows: Default::default(), constraints });
                origins.push(record);
            }
            nodes[node].rows.push(place);
            of_row.push(node);
        }
        let node_of = |row: RowId| Some(of_row[rows.binary_search(&row).ok()?]);
        let forced = verdicts
            .iter()
            .filter(|it| it.is_same)
            .filter_map(|it| node_of(it.rows[0]).zip(node_of(it.rows[1])))
            .collect();
        let mut placed: Vec<_> = RecordId::enumerate(&origins).map(|(node, record)| (*record, node)).collect();
        placed.sort_unstable();
        Self { nodes: nodes.into(), of_row: of_row.into(), forced, origins: Some((origins, placed)) }
    }

    pub(crate) fn record(&self, node: RecordId) -> RecordId {
        self.origins.as_ref().map_or(node, |(origins, _)| origins[node])
    }

    /// The pairs of nodes that two records stand for, each with the lesser node first.
    pub(crate) fn pairs(&self, (a, b): (RecordId, RecordId)) -> impl Iterator<Item = (RecordId, RecordId)> + use<> {
        let mut pairs = Vec::new();
        if let Some((_, placed)) = &self.origins {
            let nodes = |record| {
                &placed[placed.partition_point(|it| it.0 < record)..placed.partition_point(|it| it.0 <= record)]
            };
            for (own, others) in [(a, b), (b, a)].map(|(own, other)| (nodes(own), nodes(other))) {
                for &(_, node) in own {
                    let place = others.partition_point(|other| other.1 < node);
                    let near = &others[place.saturating_sub(PAIRED_NODES)..others.len().min(place + PAIRED_NODES)];
                    let partners = others.iter().take(PAIRED_NODES).chain(near).map(|other| other.1);
                    let partners = partners.filter(|other| *other != node || self.nodes[node.index()].rows.len() > 1);
                    pairs.extend(partners.map(|other| (node.min(other), node.max(other))));
                }
            }
            pairs.sort_unstable();
            pairs.dedup();
        }
        self.origins.is_none().then_some((a, b)).into_iter().chain(pairs)
    }

    /// The same, each with the score of the two records.
    pub(crate) fn pairs_of(&self, pair: ScoredPair) -> impl Iterator<Item = ScoredPair> + use<> {
        self.pairs(pair.ends()).map(move |(left, right)| ScoredPair { left, right, ..pair })
    }

    /// Scored pairs of records as pairs of nodes, in order. Those come second that are parted.
    pub(crate) fn scored(&self, pairs: impl Iterator<Item = ScoredPair>) -> (Vec<ScoredPair>, Vec<ScoredPair>) {
        let mut allowed = Vec::with_capacity(pairs.size_hint().0);
        allowed.extend(pairs.flat_map(|pair| self.pairs_of(pair)));
        let parted = allowed.extract_if(.., |pair| self.are_parted(pair.ends())).collect();
        allowed.sort_unstable_by_key(ScoredPair::ends);
        (allowed, parted)
    }

    pub(crate) fn rows(&self) -> Groups<RecordId, RowId> {
        self.nodes.iter().map(|node| node.rows.iter().copied()).collect()
    }

    /// Whether a rule or a verdict keeps two nodes apart.
    pub(crate) fn are_parted(&self, (a, b): (RecordId, RecordId)) -> bool {
        self.nodes[a.index()].refusal(&self.nodes[b.index()]).is_some()
    }
}
