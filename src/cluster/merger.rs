//! Merges the rows of linked nodes, and enforces the rules (the paper's infinite distances) between whole clusters.
//!
//! The result is the same as trying every pair of a link's rows in order, but those pairs are never built.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Node;
use super::union_find::{Conflict, ConstrainedUnionFind};
use crate::ids::{RecordId, RowId};

pub(super) struct Merger<'a> {
    nodes: &'a [Node],
    sets: ConstrainedUnionFind,
    /// Each node's elements in the union-find. A node with an exclusive key has one element for each row. Any other
    /// node has a single element, because its rows always join a cluster together.
    elements: Vec<Range<u32>>,
    /// Whether any link of the node has been accepted. Until then each of its rows is a cluster of its own.
    linked: Vec<bool>,
    /// Maps an element and a conflict to the end of the run of that node's elements that have the same conflict.
    /// Without it, pairing the rows of two large nodes would rescan the rows already taken for each new row.
    run_ends: FxHashMap<(u32, Conflict), u32>,
}

impl<'a> Merger<'a> {
    pub(super) fn new(nodes: &'a [Node], max_size: u32) -> Self {
        let mut sets = ConstrainedUnionFind::new(max_size);
        let mut elements = Vec::with_capacity(nodes.len());
        for node in nodes {
            let first = sets.len();
            let count = if node.exclusive.is_empty() { 1 } else { node.rows.len() };
            for _ in 0..count {
                sets.push((node.rows.len() / count) as u32, node);
            }
            elements.push(first..sets.len());
        }
        Self { nodes, sets, elements, linked: vec![false; nodes.len()], run_ends: FxHashMap::default() }
    }

    /// The conflict that keeps the first rows of two nodes apart, if there is one.
    pub(super) fn conflict(&mut self, left: RecordId, right: RecordId) -> Option<Conflict> {
        self.sets.conflict(self.elements[left].start, self.elements[right].start)
    }

    /// Links two nodes. Fails if no row of one can share a cluster with a row of the other.
    pub(super) fn link(&mut self, left: RecordId, right: RecordId) -> Result<(), Conflict> {
        if left == right {
            let node = &self.nodes[left];
            if let (Some(&key), 2..) = (node.exclusive.first(), node.rows.len()) {
                return Err(Conflict::Exclusive(key));
            }
            if node.rows.len() > self.sets.max_size as usize {
                return Err(Conflict::Size { room: self.sets.max_size });
            }
        } else {
            // Rows are paired in order whichever node is iterated over, so iterate over the smaller one.
            let mut by_size = [left, right];
            by_size.sort_by_key(|&node| self.elements[node].len());
            let [small, large] = by_size;
            let outcomes = self.elements[small].clone().map(|element| self.attach(element, large));
            outcomes.reduce(first_conflict_if_both_fail).unwrap_or(Ok(()))?;
        }
        self.linked[left] = true;
        self.linked[right] = true;
        Ok(())
    }

    /// Merges `element` with the first element of `node` that the rules allow. It cannot merge with a second one,
    /// because the elements of a node exclude each other.
    fn attach(&mut self, element: u32, node: RecordId) -> Result<(), Conflict> {
        let targets = self.elements[node].clone();
        let key = self.nodes[node].exclusive.first();
        let holder = key.and_then(|&key| self.sets.holder(element, key));
        if holder.is_some_and(|holder| targets.contains(&holder)) {
            return Ok(());
        }
        let mut first_conflict = None;
        let mut target = targets.start;
        while target < targets.end {
            let Err(conflict) = self.sets.union(element, target) else {
                return Ok(());
            };
            first_conflict.get_or_insert(conflict);
            target = self.skip_run(target, targets.end, conflict);
        }
        first_conflict.map_or(Ok(()), Err)
    }

    /// The first element after `start`, and up to `end`, that is not known to have `conflict`.
    fn skip_run(&mut self, start: u32, end: u32, conflict: Conflict) -> u32 {
        let known_end = |element| self.run_ends.get(&(element, conflict)).copied();
        let mut next = known_end(start).unwrap_or(start + 1);
        while next < end
            && let Some(further) = known_end(next)
        {
            next = further;
        }
        // Most nodes have a single row, and caching their conflicts would save nothing.
        if start + 1 < end {
            self.run_ends.insert((start, conflict), next);
        }
        next
    }

    /// Each row of a linked node, with a row that stands for its cluster.
    pub(super) fn leaders(mut self) -> Vec<(RowId, RowId)> {
        let (mut leader_of_root, mut leaders) = (vec![None; self.sets.len() as usize], Vec::new());
        for (index, node) in self.nodes.iter().enumerate().filter(|(index, _)| self.linked[*index]) {
            for (&row, element) in node.rows.iter().zip(self.elements[index].clone().cycle()) {
                leaders.push((row, *leader_of_root[self.sets.find(element) as usize].get_or_insert(row)));
            }
        }
        leaders
    }
}

fn first_conflict_if_both_fail(first: Result<(), Conflict>, second: Result<(), Conflict>) -> Result<(), Conflict> {
    if second.is_ok() { second } else { first }
}
