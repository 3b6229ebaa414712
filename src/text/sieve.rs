//! Goes through long posting lists 64 texts at a time, and passes over those whose sketches lack too much of a text.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::token_index::{Posting, TokenIndex, id_of, rest_of, share_byte};
use super::vectors::{Entry, SKETCHED_TOKENS, bit};

const WORD: usize = u64::BITS as usize;
/// The missing mass is counted in this many bits, which hold as much as a pair can spare.
const COUNTER_BITS: usize = 4;
/// A shorter list is read one posting at a time.
const LEAST_POSTINGS: usize = 32;

/// A sorted index with the sketches of its texts.
pub(crate) struct Sieve {
    index: TokenIndex,
    /// For each long list and each bit of a sketch, a row of words with a bit for each posting.
    bits: FxHashMap<u64, Vec<u64>>,
}

impl Sieve {
    pub(crate) fn new(index: TokenIndex, sketch_of: impl Fn(u32) -> u128 + Sync) -> Self {
        let transpose = |(token, list): (u64, &[Posting])| {
            let words = list.len().div_ceil(WORD);
            let mut bits = vec![0; u128::BITS as usize * words];
            for (place, posting) in list.iter().enumerate() {
                let mut sketch = sketch_of(id_of(posting));
                while sketch != 0 {
                    bits[sketch.trailing_zeros() as usize * words + place / WORD] |= 1 << (place % WORD);
                    sketch &= sketch - 1;
                }
            }
            (token, bits)
        };
        let bits = index.lists().filter(|(_, list)| list.len() >= LEAST_POSTINGS).map(transpose).collect();
        Self { index, bits }
    }

    /// As [`TokenIndex::walk`] with a fixed bound. Each list is read only as far as the text's `own` posting, so that in a
    /// self-join only one of two texts finds the other at a token.
    pub(crate) fn walk(
        &self,
        entries: &[Entry],
        bound: f64,
        own: Option<u32>,
        mut visit: impl FnMut(u32, &[Entry], f64),
    ) {
        for (place, entry) in entries.iter().enumerate().take_while(|(_, entry)| entry.rest >= bound) {
            let (list, tail, own_rest) = (self.index.list(entry), &entries[place..], share_byte(entry.rest));
            let is_before = |it: &Posting| own.is_none_or(|own| (!it[4], id_of(it)) < (!own_rest, own));
            let reached = &list[..list.partition_point(|it| entry.rest * rest_of(it) >= bound && is_before(it))];
            // Where a pair can spare half of the mass, the rounded counts rule out too few to repay them.
            let pays = reached.len() >= LEAST_POSTINGS / 2 && 2.0 * bound > entry.rest;
            let bits = self.bits.get(&entry.fingerprint).filter(|_| pays);
            let Some(bits) = bits else {
                reached.iter().for_each(|posting| visit(id_of(posting), tail, rest_of(posting)));
                continue;
            };
            // Masses are rounded down, so a count that overflows is of more than the pair can spare.
            let unit = (entry.rest - bound) / f64::from((1 << COUNTER_BITS) - 1);
            let (words, mut masses) = (list.len().div_ceil(WORD), [(0, 0); SKETCHED_TOKENS]);
            for (mass, other) in masses.iter_mut().zip(&tail[1..]) {
                *mass = (bit(other.token) as usize * words, (other.weight * other.weight / unit) as u32);
            }
            for (word, postings) in reached.chunks(WORD).enumerate() {
                let missing =
                    masses.iter().take_while(|(_, mass)| *mass > 0).map(|(row, mass)| (!bits[row + word], *mass));
                let mut left = within_count(u64::MAX >> (WORD - postings.len()), missing);
                while left != 0 {
                    let posting = &postings[left.trailing_zeros() as usize];
                    visit(id_of(posting), tail, rest_of(posting));
                    left &= left - 1;
                }
            }
        }
    }
}

/// Adds each amount to a counter for every bit of its mask. Returns those of the bits `left` whose counters have not overflowed.
fn within_count(mut left: u64, amounts: impl Iterator<Item = (u64, u32)>) -> u64 {
    let mut counters = [0; COUNTER_BITS];
    for (mask, amount) in amounts {
        let mut carry = 0;
        for (place, digits) in counters.iter_mut().enumerate() {
            let added = mask & u64::from(amount >> place & 1).wrapping_neg();
            (*digits, carry) = (*digits ^ added ^ carry, *digits & added | carry & (*digits ^ added));
        }
        left &= !if amount >> COUNTER_BITS > 0 { mask } else { carry };
        if left == 0 {
            break;
        }
    }
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counters_add_as_numbers_do() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let amounts = Vec::from_iter((0..rng.usize(..8)).map(|_| (rng.u64(..), rng.u32(..20))));
            let sum =
                |place: usize| amounts.iter().map(|(mask, amount)| (mask >> place & 1) as u32 * amount).sum::<u32>();
            let expected = (0..WORD).fold(0, |all, place| all | u64::from(sum(place) < 1 << COUNTER_BITS) << place);
            assert_eq!(within_count(u64::MAX, amounts.iter().copied()), expected);
        }
    }
}
