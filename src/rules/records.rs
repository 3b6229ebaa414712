//! Groups the rows into records. The rows of a record are equal in text, attributes and constraints, so they are scored
//! once.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::constraints::{RuleValues, Rules};
use crate::cluster::{Constraints, Node, Refusal};
use crate::groups::Groups;
use crate::ids::{Id, MemberId, RecordId, RowId};
use crate::source::{Corpus, Row, Rows};

/// When more records than this share a text, they are blocked by their attribute values and not all compared.
pub(crate) const COMMON_TEXT: usize = 32;

pub(crate) struct Records {
    /// Each record as a node of the graph that is clustered.
    pub nodes: Vec<Node>,
    pub of_row: Vec<RecordId>,
    pub of_member: Groups<MemberId, RecordId>,
    pub(crate) values: RuleValues,
}

/// What the rows of one record have in common.
struct Identity<'a> {
    row: &'a Row,
    same_if: Box<[Option<Vec<String>>]>,
    constraints: Arc<Constraints>,
}

impl Identity<'_> {
    fn parts(&self) -> impl Hash + Eq + use<'_> {
        let (Self { row, same_if, .. }, Constraints { exclusive, agree, positions }) = (self, &*self.constraints);
        let positions = Vec::from_iter(positions.iter().map(|it| (it.rule, it.class, it.point.map(f64::to_bits))));
        (
            row.member,
            &row.text,
            &row.ends,
            row.compared_attributes(),
            &row.aliases,
            same_if,
            exclusive,
            agree,
            positions,
        )
    }
}

impl Hash for Identity<'_> {
    fn hash<State: Hasher>(&self, state: &mut State) {
        self.parts().hash(state);
    }
}

impl PartialEq for Identity<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.parts() == other.parts()
    }
}

impl Eq for Identity<'_> {}

impl Records {
    pub(crate) fn new(rows: &Rows, corpus: &Corpus, rules: &Rules) -> Self {
        let mut of_row = Vec::with_capacity(rows.rows.len());
        let mut nodes: Vec<Node> = Vec::new();
        let mut values = RuleValues::default();
        let (mut known, mut constraints) = (FxHashMap::default(), Arc::<Constraints>::default());
        for (index, row) in RowId::enumerate(&rows.rows) {
            let exclusive = rules.exclusive(rows, row, &mut values);
            let agree = rules.agree(rows, index, &mut values);
            let positions = rules.positions(rows, row);
            let own = Constraints { exclusive, agree, positions };
            if *constraints != own {
                constraints = own.into();
            }
            let shares_text = row.member.is_some_and(|member| corpus.rows_of_member.get(member).len() > 1);
            let node = if shares_text {
                *known
                    .entry(Identity {
                        row,
                        same_if: rules.same_if_keys(rows, row).into(),
                        constraints: constraints.clone(),
                    })
                    .or_insert(nodes.len())
            } else {
                nodes.len()
            };
            if node == nodes.len() {
                nodes.push(Node { rows: Default::default(), constraints: constraints.clone() });
            }
            nodes[node].rows.push(index);
            of_row.push(RecordId::at(node));
        }
        let placed =
            RecordId::enumerate(&nodes).filter_map(|(index, node)| Some((rows.rows[node.rows[0]].member?, index)));
        let of_member = Groups::from_pairs(corpus.members.len(), placed);
        Self { nodes, of_row, of_member, values }
    }

    /// A lower bound on the pairs of records that two members stand for. `is_blocked` says whether the records of a common
    /// text are blocked by their values.
    pub(crate) fn least_pairs(&self, (left, right): (MemberId, MemberId), is_blocked: bool) -> u64 {
        let [a, b] = [left, right].map(|member| self.of_member.get(member).len() as u64);
        match (is_blocked && a.max(b) > COMMON_TEXT as u64, left == right) {
            (true, _) => a.min(b),
            (false, true) => a * (a - 1) / 2,
            (false, false) => a * b,
        }
    }

    /// The row that stands for a record.
    pub(crate) fn first_row(&self, record: RecordId) -> RowId {
        self.nodes[record].rows[0]
    }

    pub(crate) fn row<'r>(&self, rows: &'r Rows, record: RecordId) -> &'r Row {
        &rows.rows[self.first_row(record)]
    }

    /// For each member, the exclusive keys that all of its rows have.
    pub(crate) fn keys_of_members(&self) -> Groups<MemberId, u32> {
        let mut keys = Groups::default();
        for nodes in self.of_member.iter() {
            let of = |node: &RecordId| &self.nodes[*node].exclusive;
            let first = nodes.first().map_or(&[][..], |node| of(node));
            keys.push(first.iter().copied().filter(|key| nodes.iter().all(|node| of(node).contains(key))));
        }
        keys
    }

    /// The rule that makes the paper's distance between the two infinite, if one does.
    pub(crate) fn refusal(&self, a: RecordId, b: RecordId) -> Option<Refusal> {
        self.nodes[a].refusal(&self.nodes[b])
    }
}
