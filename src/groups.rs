//! A list of items for each id, kept in two flat arrays because there can be millions of short lists.

use std::marker::PhantomData;

use rustc_hash::FxHashMap;

use crate::ids::{ClusterId, Id};

#[derive(Debug, Clone)]
pub(crate) struct Groups<Key, Item> {
    starts: Vec<usize>,
    items: Vec<Item>,
    key: PhantomData<Key>,
}

impl<Key, Item> Default for Groups<Key, Item> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new(), key: PhantomData }
    }
}

impl<Key: Id, Item: Copy + Default> Groups<Key, Item> {
    /// Sorts (key, item) pairs into `count` groups. Each group keeps its items in the order given.
    pub(crate) fn from_pairs(count: usize, pairs: impl Iterator<Item = (Key, Item)> + Clone) -> Self {
        let mut starts = vec![0; count + 1];
        for (key, _) in pairs.clone() {
            starts[key.index() + 1] += 1;
        }
        for group in 0..count {
            starts[group + 1] += starts[group];
        }
        let mut next = starts.clone();
        let mut items = vec![Item::default(); starts[count]];
        for (key, item) in pairs {
            items[next[key.index()]] = item;
            next[key.index()] += 1;
        }
        Self { starts, items, key: PhantomData }
    }

    /// Adds the group of the next key.
    pub(crate) fn push(&mut self, items: impl IntoIterator<Item = Item>) {
        self.items.extend(items);
        self.starts.push(self.items.len());
    }

    /// Each group, to be changed in place.
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut [Item]> {
        let mut rest = &mut self.items[..];
        self.starts.windows(2).map(move |ends| rest.split_off_mut(..ends[1] - ends[0]).unwrap_or_default())
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn get(&self, key: Key) -> &[Item] {
        &self.items[self.starts[key.index()]..self.starts[key.index() + 1]]
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = Key> + Clone {
        Key::below(self.len())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[Item]> + Clone {
        self.starts.windows(2).map(|ends| &self.items[ends[0]..ends[1]])
    }
}

impl<Key: Id, Item: Copy + Default, Group: IntoIterator<Item = Item>> FromIterator<Group> for Groups<Key, Item> {
    fn from_iter<Each: IntoIterator<Item = Group>>(groups: Each) -> Self {
        let mut all = Self::default();
        groups.into_iter().for_each(|group| all.push(group));
        all
    }
}

/// Returns, for each of `count` nodes, the smallest node of its connected component.
pub(crate) fn components<Node: Id>(count: usize, edges: impl Iterator<Item = (Node, Node)>) -> Vec<Node> {
    let mut parent: Vec<Node> = Node::below(count).collect();
    for ends in edges {
        let [a, b] = [ends.0, ends.1].map(|mut node| {
            while parent[node.index()] != node {
                parent[node.index()] = parent[parent[node.index()].index()];
                node = parent[node.index()];
            }
            node
        });
        parent[a.max(b).index()] = a.min(b);
    }
    // A parent is smaller than its child, so it already points at the root when the child is visited.
    (0..count).for_each(|node| parent[node] = parent[parent[node].index()]);
    parent
}

/// Gives equal keys the same number. The numbers count from 0, in the order in which the keys first appear.
pub(crate) fn numbered<Key: std::hash::Hash + Eq>(keys: impl Iterator<Item = Key>) -> Vec<u32> {
    let mut numbers = FxHashMap::default();
    let number = |key| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    };
    keys.map(number).collect()
}

/// How often each key occurs.
pub(crate) fn sizes<Key: std::hash::Hash + Eq>(keys: impl Iterator<Item = Key>) -> FxHashMap<Key, u64> {
    let mut sizes = FxHashMap::default();
    keys.for_each(|key| *sizes.entry(key).or_default() += 1);
    sizes
}

/// Gives the rows that have equal keys the same cluster. The clusters count from 1, in the order of their first rows.
pub(crate) fn clusters_by<Key: std::hash::Hash + Eq>(keys: impl Iterator<Item = Key>) -> Vec<ClusterId> {
    numbered(keys).into_iter().map(|number| ClusterId(number + 1)).collect()
}

/// Returns the `count` smallest items in order, and holds at most about twice as many in memory.
pub(crate) fn least<T, Key: Ord>(items: impl Iterator<Item = T>, count: usize, key: impl Fn(&T) -> Key) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        kept.push(item);
        if kept.len() > 2 * count {
            kept.select_nth_unstable_by_key(count, &key);
            kept.truncate(count);
        }
    }
    kept.sort_unstable_by_key(&key);
    kept.truncate(count);
    kept
}
