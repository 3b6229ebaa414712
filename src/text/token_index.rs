//! The token index: for each token, the texts that are posted under it. It joins the rows that are only in memory, and a
//! stored result keeps one for `lookup` and `--incremental`.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Entry;

/// The entries of this many texts are held at a time while an index is built.
const CHUNK: usize = 1 << 14;
/// A search for the likeliest texts takes no further token once it has read this many postings.
const BUDGET: usize = 4_000;

/// Four bytes for an id, and one each for the token's `rest` and its weight, in 255ths. It is part of the stored format.
pub(super) type Posting = [u8; POSTING_BYTES];
pub(crate) const POSTING_BYTES: usize = 6;

/// The postings of each token, by its fingerprint. What an id numbers is up to the owner.
#[derive(Default)]
pub(crate) struct TokenIndex(FxHashMap<u64, Vec<u8>>);

/// An indexed text that shares a token with the one in question.
#[derive(Clone, Copy)]
pub(crate) struct Hit {
    pub id: u32,
    /// The part of the cosine that the postings show.
    overlap: f32,
}

pub(super) fn id_of(&[a, b, c, d, ..]: &Posting) -> u32 {
    u32::from_le_bytes([a, b, c, d])
}

pub(super) fn rest_of(posting: &Posting) -> f64 {
    f64::from(posting[4]) * (1.0 / 255.0)
}

/// Shares are rounded up, so that the bound loses no pair.
pub(super) fn share_byte(share: f64) -> u8 {
    (255.0 * share).ceil() as u8
}

impl TokenIndex {
    /// `posted` gives an item's id, and the entries under which it is to be found.
    pub(crate) fn new<Item: Sync>(items: &[Item], posted: impl Fn(&Item) -> (u32, Vec<Entry>) + Sync) -> Self {
        let of_item = |item: &Item| {
            let (id, entries) = posted(item);
            let [a, b, c, d] = id.to_le_bytes();
            entries
                .into_iter()
                .map(move |entry| (entry.fingerprint, [a, b, c, d, share_byte(entry.rest), share_byte(entry.weight)]))
        };
        let mut index = Self::default();
        for items in items.chunks(CHUNK) {
            for (token, posting) in items.par_iter().flat_map_iter(of_item).collect::<Vec<_>>() {
                index.add(token, &posting);
            }
        }
        index
    }

    /// Appends whole postings to a token's list.
    pub(crate) fn add(&mut self, token: u64, postings: &[u8]) {
        self.0.entry(token).or_default().extend_from_slice(postings);
    }

    pub(crate) fn extend(&mut self, more: &Self) {
        more.0.iter().for_each(|(token, postings)| self.add(*token, postings));
    }

    pub(crate) fn into_lists(self) -> Vec<(u64, Vec<u8>)> {
        self.0.into_iter().collect()
    }

    /// Puts the largest rests first in each list, which [`Self::walk`] needs.
    pub(crate) fn sort(&mut self) {
        let order = |posting: &Posting| u64::from(!posting[4]) << 32 | u64::from(id_of(posting));
        self.0.par_iter_mut().for_each(|(_, list)| list.as_chunks_mut().0.sort_unstable_by_key(order));
    }

    pub(super) fn lists(&self) -> impl ParallelIterator<Item = (u64, &[Posting])> {
        self.0.par_iter().map(|(token, bytes)| (*token, bytes.as_chunks().0))
    }

    pub(super) fn list(&self, entry: &Entry) -> &[Posting] {
        self.0.get(&entry.fingerprint).map_or(&[], |bytes| bytes.as_chunks().0)
    }

    /// The ids that are posted under an entry's token.
    pub(crate) fn holders(&self, entry: &Entry) -> impl Iterator<Item = u32> {
        self.list(entry).iter().map(id_of)
    }

    /// The ids that are posted under all of these entries with about their weights, as their own text would be.
    pub(crate) fn twins(&self, entries: &[Entry]) -> Vec<u32> {
        let alike = |entry: &Entry| {
            let weight = 255.0 * entry.weight;
            FxHashSet::from_iter(
                self.list(entry).iter().filter(|it| (f64::from(it[5]) - weight).abs() < 2.0).map(id_of),
            )
        };
        entries.iter().map(alike).reduce(|all, more| &all & &more).into_iter().flatten().collect()
    }

    /// Visits every text whose squared cosine with `entries` may reach `bound`, once for each token that admits it.
    /// `visit` is given its id, the entries from that token on, and its own rest there. It returns the bound, which may
    /// rise.
    ///
    /// If t is the rarest token that two texts share, their squared cosine is at most the product of their rests at t.
    pub(crate) fn walk(&self, entries: &[Entry], mut bound: f64, mut visit: impl FnMut(u32, &[Entry], f64) -> f64) {
        for (place, entry) in entries.iter().enumerate() {
            if entry.rest < bound {
                return;
            }
            for posting in self.list(entry) {
                let (id, rest) = (id_of(posting), rest_of(posting));
                if entry.rest * rest < bound {
                    break;
                }
                bound = visit(id, &entries[place..], rest);
            }
        }
    }

    /// Finds the texts that share a token whose rest is at least `least_rest`, and then more as far as the budget
    /// allows. `slots` is a buffer with a place for each id.
    pub(crate) fn overlaps(&self, entries: &[Entry], least_rest: f64, slots: &mut [u32]) -> Vec<Hit> {
        let (mut hits, mut spent) = (Vec::<Hit>::new(), 0);
        for entry in entries {
            if spent >= BUDGET && entry.rest < least_rest {
                break;
            }
            let list = self.list(entry);
            for posting in list {
                let id = id_of(posting);
                let Some(slot) = slots.get_mut(id as usize) else { continue };
                if hits.get(*slot as usize).is_none_or(|other| other.id != id) {
                    *slot = hits.len() as u32;
                    hits.push(Hit { id, overlap: 0.0 });
                }
                hits[*slot as usize].overlap += entry.weight as f32 * f32::from(posting[5]) / 255.0;
            }
            spent += list.len();
        }
        hits
    }
}

/// Moves the `count` hits with the largest overlap to the front, in no particular order, and returns them.
pub(crate) fn likeliest(hits: &mut [Hit], count: usize) -> &[Hit] {
    if hits.len() > count {
        hits.select_nth_unstable_by(count, |a, b| b.overlap.total_cmp(&a.overlap).then(a.id.cmp(&b.id)));
    }
    &hits[..count.min(hits.len())]
}
