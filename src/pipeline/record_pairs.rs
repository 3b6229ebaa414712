//! Turns pairs of texts into the pairs of records that are scored.

use std::hash::{BuildHasher, Hash};

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::cluster::Position;
use crate::groups::Groups;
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
    let of_member = |member: MemberId| records.of_member.get(member);
    let by_size = |pair: &MemberPair| match of_member(pair.left).len() <= of_member(pair.right).len() {
        true => (pair.left, pair.right),
        false => (pair.right, pair.left),
    };
    let is_common = |pair: &&MemberPair| is_blocked && of_member(by_size(pair).1).len() > COMMON_TEXT;
    let candidate = |a: RecordId, b: RecordId, cosine| {
        (a != b || records.nodes[a].rows.len() > 1).then_some(Candidate { left: a.min(b), right: a.max(b), cosine })
    };
    let whole =
        pairs.par_iter().filter(|pair| !is_common(pair)).flat_map_iter(|&MemberPair { left, right, cosine }| {
            let partners = move |a: RecordId| of_member(right).iter().filter(move |b| left != right || a <= **b);
            of_member(left).iter().flat_map(move |a| partners(*a).filter_map(move |b| candidate(*a, *b, cosine)))
        });
    let mut common: Vec<_> = pairs.par_iter().filter(is_common).map(|pair| (by_size(pair), pair.cosine)).collect();
    common.par_sort_unstable_by_key(|((_, large), _)| *large);
    let described = Described::new(rows, records, common.iter().map(|(members, _)| (*members).into()));
    let blocked = common.par_chunk_by(|a, b| a.0.1 == b.0.1).flat_map_iter(|pairs| {
        let (index, mut found) = (ValueIndex::new(&described, records, pairs[0].0.1), Vec::new());
        for &((small, _), cosine) in pairs {
            for &a in of_member(small) {
                found.extend(index.partners(records, a).filter_map(|b| candidate(a, b, cosine)));
            }
        }
        found
    });
    whole.chain(blocked).collect()
}

/// Sorts the pairs and removes repeats.
pub(super) fn sort(candidates: &mut Vec<Candidate>) {
    candidates.par_sort_unstable_by_key(|pair| (pair.left, pair.right, !pair.cosine.to_bits()));
    candidates.dedup_by_key(|pair| (pair.left, pair.right));
}

/// What the records of some members are blocked by. It is read in one pass, since the rows of a text lie far apart.
#[derive(Default)]
struct Described {
    values: Groups<RecordId, u64>,
    /// Each record's place in the order of the attributes.
    ranks: Vec<u32>,
}

impl Described {
    fn new(rows: &Rows, records: &Records, members: impl ExactSizeIterator<Item = [MemberId; 2]>) -> Self {
        if members.len() == 0 {
            return Self::default();
        }
        let (mut own, mut is_wanted) = (Self::default(), vec![false; records.of_member.len()]);
        members.flatten().for_each(|member| is_wanted[member] = true);
        let wanted = |record| Some(records.row(rows, record)).filter(|row| row.member.is_some_and(|it| is_wanted[it]));
        let (all, mut ranked) = (Vec::from_iter(RecordId::below(records.nodes.len())), Vec::new());
        for chunk in all.chunks(1 << 14) {
            let read: Vec<_> = chunk.par_iter().map(|record| wanted(*record).map(values).unwrap_or_default()).collect();
            read.into_iter().for_each(|values| own.values.push(values));
            ranked.extend(chunk.iter().filter_map(|it| Some((wanted(*it)?.compared_attributes().clone(), *it))));
        }
        ranked.par_sort_unstable();
        own.ranks = vec![0; all.len()];
        (0..).zip(ranked).for_each(|(rank, (_, record))| own.ranks[record] = rank);
        own
    }
}

/// The many records of one text, indexed by their values.
struct ValueIndex<'a> {
    described: &'a Described,
    holders: FxHashMap<u64, SmallVec<[RecordId; 4]>>,
    in_order: Vec<RecordId>,
    /// The positions of `--within`, in order.
    positions: Vec<(Position, RecordId)>,
}

impl<'a> ValueIndex<'a> {
    fn new(described: &'a Described, records: &Records, member: MemberId) -> Self {
        let mut in_order = records.of_member.get(member).to_vec();
        let mut holders: FxHashMap<u64, SmallVec<_>> = FxHashMap::default();
        for record in &in_order {
            described.values.get(*record).iter().for_each(|value| holders.entry(*value).or_default().push(*record));
        }
        holders.retain(|_, holders| holders.len() <= RARE_VALUE);
        in_order.sort_unstable_by_key(|record| described.ranks[*record]);
        let placed =
            |record: &RecordId| records.nodes[*record].positions.iter().map(|it| (*it, *record)).collect::<Vec<_>>();
        let mut positions: Vec<_> = in_order.iter().flat_map(placed).collect();
        positions.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        Self { described, holders, in_order, positions }
    }

    /// The records that `record` is paired with: those that share a rare value with it, and its neighbours. The
    /// neighbours connect records that have no rare value, such as those without attributes.
    fn partners(&self, records: &Records, record: RecordId) -> impl Iterator<Item = RecordId> {
        let Described { values, ranks } = self.described;
        let mut sharing =
            Vec::from_iter(values.get(record).iter().filter_map(|value| Some(&self.holders.get(value)?[..])));
        sharing.retain(|holders| **holders != [record]);
        sharing.sort_unstable_by_key(|holders| (holders.len(), *holders));
        sharing.dedup();
        let place = self.in_order.partition_point(|other| ranks[*other] < ranks[record]);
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
