//! Disjoint sets that refuse any merge that would break a rule.

use rustc_hash::FxHashMap;

use super::{Constraints, Position, Refusal};

/// Why two sets cannot merge. Sets only grow, so a conflict is permanent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Conflict {
    /// Both sets hold this exclusive key.
    Exclusive(u32),
    /// The first set holds this value for the rule, and the second holds a different one.
    Agree { rule: u32, value: u32 },
    /// The set of this element has a position that is too far from one of the second set.
    Far { rule: u32, element: u32 },
    /// The second set has more than `room` rows, which is how many the first can still take.
    Size { room: u32 },
}

impl From<Conflict> for Refusal {
    fn from(conflict: Conflict) -> Self {
        match conflict {
            Conflict::Exclusive(key) => Self::Exclusive(key),
            Conflict::Agree { rule, .. } => Self::Agree(rule),
            Conflict::Far { rule, .. } => Self::Far(rule),
            Conflict::Size { .. } => Self::Size,
        }
    }
}

/// A constraint for which a set holds at most one value. For an exclusive key, the value is the element that has the
/// key, so any two such elements conflict.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Exclusive(u32),
    Agree(u32),
}

pub(super) struct ConstrainedUnionFind {
    pub max_size: u32,
    parent: Vec<u32>,
    /// The number of rows in each set, kept at its root.
    sizes: Vec<u32>,
    /// The constraints of each whole set, kept at its root.
    slots: Vec<FxHashMap<Slot, u32>>,
    /// The positions of the sets that have any, by their roots.
    positions: FxHashMap<usize, Vec<Position>>,
}

impl ConstrainedUnionFind {
    pub(super) fn new(max_size: u32) -> Self {
        Self { max_size, parent: Vec::new(), sizes: Vec::new(), slots: Vec::new(), positions: FxHashMap::default() }
    }

    /// The number of elements, which is also the id of the next.
    pub(super) fn len(&self) -> u32 {
        self.parent.len() as u32
    }

    /// Adds an element in a set of its own.
    pub(super) fn push(&mut self, rows: u32, Constraints { exclusive, agree, positions }: &Constraints) {
        let element = self.len();
        self.positions.extend((!positions.is_empty()).then(|| (element as usize, positions.to_vec())));
        let exclusive = exclusive.iter().map(|&key| (Slot::Exclusive(key), element));
        let agree = agree.iter().map(|&(rule, value)| (Slot::Agree(rule), value));
        self.parent.push(element);
        self.sizes.push(rows);
        self.slots.push(exclusive.chain(agree).collect());
    }

    pub(super) fn find(&mut self, mut element: u32) -> u32 {
        while self.parent[element as usize] != element {
            let grandparent = self.parent[self.parent[element as usize] as usize];
            self.parent[element as usize] = grandparent;
            element = grandparent;
        }
        element
    }

    /// The element that has the exclusive `key` in `element`'s set, if there is one.
    pub(super) fn holder(&mut self, element: u32, key: u32) -> Option<u32> {
        let root = self.find(element);
        self.slots[root as usize].get(&Slot::Exclusive(key)).copied()
    }

    /// What keeps the sets of two elements from merging.
    pub(super) fn conflict(&mut self, a: u32, b: u32) -> Option<Conflict> {
        let (a, b) = (self.find(a) as usize, self.find(b) as usize);
        if a == b {
            return None;
        }
        let (small, large) = self.by_constraints(a, b);
        let conflicts = self.slots[small]
            .iter()
            .filter(|(slot, value)| self.slots[large].get(slot).is_some_and(|v| v != *value))
            .map(|(slot, _)| match *slot {
                Slot::Exclusive(key) => Conflict::Exclusive(key),
                Slot::Agree(rule) => Conflict::Agree { rule, value: self.slots[a][slot] },
            });
        let room = self.max_size.saturating_sub(self.sizes[a]);
        let far = || {
            let rule = Position::too_far(self.positions.get(&a)?, self.positions.get(&b)?)?;
            Some(Conflict::Far { rule, element: a as u32 })
        };
        // Take the smallest conflict, because which one comes first depends on the hash map's order.
        conflicts.min().or_else(far).or((self.sizes[b] > room).then_some(Conflict::Size { room }))
    }

    /// Puts two elements in one set, unless their sets conflict.
    pub(super) fn union(&mut self, a: u32, b: u32) -> Result<(), Conflict> {
        if let Some(conflict) = self.conflict(a, b) {
            return Err(conflict);
        }
        let (a, b) = (self.find(a) as usize, self.find(b) as usize);
        if a != b {
            let (small, large) = self.by_constraints(a, b);
            let moved = std::mem::take(&mut self.slots[small]);
            self.slots[large].extend(moved);
            if let Some(mut moved) = self.positions.remove(&small) {
                moved.extend(self.positions.remove(&large).into_iter().flatten());
                self.positions.insert(large, Position::outermost(moved));
            }
            self.sizes[large] += self.sizes[small];
            self.parent[small] = large as u32;
        }
        Ok(())
    }

    /// Orders two roots by their number of constraints. Only the smaller side is read and moved, so a constraint moves
    /// at most log n times.
    fn by_constraints(&self, a: usize, b: usize) -> (usize, usize) {
        if self.slots[a].len() < self.slots[b].len() { (a, b) } else { (b, a) }
    }
}
