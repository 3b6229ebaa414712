//! Turns pairs of texts into the pairs of records that are scored.

use std::hash::{BuildHasher, Hash};

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::cluster::Position;
use crate::ids::{Id, MemberId, RecordId};
use crate::join::MemberPair;
use crate::rules::{COMMON_TEXT, Records};
use crate::score::Candidate;
use crate::source::{Row, Rows};
use crate::text::normalise;

/// Among the records of a common text, a value is a blocking key if at most this many have it.
const RARE_VALUE: usize = 16;
/// A record looks up this many of its blocking keys.
const VALUES_LOOKED_UP: usize = 6;
/// A record is also paired with this many of its neighbours in the order of the attributes.
const NEIGHBOURS: usize = 2;
/// Under `--within` it is also paired with at most this many on either side, in the order of each rule's values.
const CLOSE_NEIGHBOURS: usize = 16;

pub(super) fn of_members(rows: &Rows, records: &Records, pairs: &[MemberPair], is_blocked: bool) -> Vec<Candidate> {
    let indexes: FxHashMap<MemberId, ValueIndex> = (0..records.of_member.len())
        .into_par_iter()
        .map(MemberId::at)
        .filter(|member| is_blocked && records.of_member.get(*member).len() > COMMON_TEXT)
        .map(|member| (member, ValueIndex::new(rows, records, member)))
        .collect();
    let expand = |pair: &MemberPair| {
        let mut by_size = [pair.left, pair.right];
        by_size.sort_by_key(|member| records.of_member.get(*member).len());
        let [small, large] = by_size;
        let mut found = Vec::new();
        for &a in records.of_member.get(small) {
            let mut add = |b: RecordId| {
                if a != b || records.nodes[a].rows.len() > 1 {
                    found.push(Candidate { left: a.min(b), right: a.max(b), cosine: pair.cosine });
                }
            };
            match indexes.get(&large) {
                Some(index) => index.partners(rows, records, a).for_each(add),
                None => {
                    records.of_member.get(large).iter().filter(|b| small != large || a <= **b).for_each(|b| add(*b))
                }
            }
        }
        found
    };
    pairs.par_iter().flat_map_iter(expand).collect()
}

/// Sorts the pairs and removes repeats.
pub(super) fn sort(candidates: &mut Vec<Candidate>) {
    candidates.par_sort_unstable_by_key(|pair| (pair.left, pair.right, !pair.cosine.to_bits()));
    candidates.dedup_by_key(|pair| (pair.left, pair.right));
}

/// The many records of one text, indexed by their values.
struct ValueIndex {
    holders: FxHashMap<u64, Vec<RecordId>>,
    in_order: Vec<RecordId>,
    /// The positions of `--within`, in order.
    positions: Vec<(Position, RecordId)>,
}

impl ValueIndex {
    fn new(rows: &Rows, records: &Records, member: MemberId) -> Self {
        let mut in_order = records.of_member.get(member).to_vec();
        let mut holders: FxHashMap<u64, Vec<RecordId>> = FxHashMap::default();
        for record in &in_order {
            for value in values(records.row(rows, *record)) {
                holders.entry(value).or_default().push(*record);
            }
        }
        holders.retain(|_, holders| holders.len() <= RARE_VALUE);
        in_order.sort_by_key(|record| records.row(rows, *record).compared_attributes());
        let placed =
            |record: &RecordId| records.nodes[*record].positions.iter().map(|it| (*it, *record)).collect::<Vec<_>>();
        let mut positions: Vec<_> = in_order.iter().flat_map(placed).collect();
        positions.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        Self { holders, in_order, positions }
    }

    /// The records that `record` is paired with: those that share a rare value with it, and its neighbours. The
    /// neighbours connect records that have no rare value, such as those without attributes.
    fn partners<'a>(&'a self, rows: &Rows, records: &Records, record: RecordId) -> impl Iterator<Item = RecordId> + 'a {
        let row = records.row(rows, record);
        let mut sharing: Vec<&Vec<RecordId>> = values(row).iter().filter_map(|value| self.holders.get(value)).collect();
        sharing.retain(|holders| **holders != [record]);
        sharing.sort_unstable_by_key(|holders| (holders.len(), *holders));
        sharing.dedup();
        let place = self.in_order.partition_point(|other| {
            (records.row(rows, *other).compared_attributes(), *other) < (row.compared_attributes(), record)
        });
        let neighbours = &self.in_order[place.saturating_sub(NEIGHBOURS)..self.in_order.len().min(place + 1)];
        let around = |own: &Position| {
            let place = self.positions.partition_point(|other| *other < (*own, record));
            &self.positions[place.saturating_sub(CLOSE_NEIGHBOURS)..self.positions.len().min(place + CLOSE_NEIGHBOURS)]
        };
        let close = records.nodes[record].positions.iter().flat_map(around).map(|(_, other)| *other);
        let close: Vec<RecordId> = close.filter(|other| records.refusal(record, *other).is_none()).collect();
        sharing.into_iter().take(VALUES_LOOKED_UP).flatten().chain(neighbours).copied().chain(close)
    }
}

/// A row's values, their words, and their pairs of adjacent words.
fn values(row: &Row) -> Vec<u64> {
    fn hash(value: impl Hash) -> u64 {
        FxBuildHasher.hash_one(value)
    }
    let mut values = Vec::new();
    for value in row.compared_attributes().values().map(normalise) {
        let words: Vec<&str> = value.split(' ').collect();
        values.extend(words.iter().map(hash).chain(words.windows(2).map(hash)).chain([hash(words.concat())]));
    }
    values.sort_unstable();
    values.dedup();
    values
}
