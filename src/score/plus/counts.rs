//! In how many records each term or value stands.

use rustc_hash::FxHashMap;

/// In a smaller table, rarity is computed as if there were this many records.
const LEAST_RECORDS: f64 = 500.0;

/// In how many records each thing stands, by its hash.
#[derive(Default)]
pub(super) struct Counts {
    pub records: u32,
    pub counts: FxHashMap<u64, u32>,
}

impl Counts {
    pub(super) fn add(&mut self, hashes: impl Iterator<Item = u64>) {
        let mut hashes: Vec<u64> = hashes.collect();
        hashes.sort_unstable();
        hashes.dedup();
        hashes.into_iter().for_each(|hash| *self.counts.entry(hash).or_default() += 1);
        self.records += 1;
    }

    /// The hashes that more than one record has, with their counts.
    pub(super) fn repeated(&self) -> impl Iterator<Item = (u64, u32)> {
        self.counts.iter().filter(|(_, count)| **count > 1).map(|(hash, count)| (*hash, *count))
    }

    pub(super) fn of(&self, hash: u64) -> u32 {
        self.counts.get(&hash).copied().unwrap_or(1)
    }

    pub(super) fn share(&self, hash: u64) -> f64 {
        f64::from(self.of(hash)) / f64::from(self.records).max(LEAST_RECORDS)
    }

    pub(super) fn rarity(&self, hash: u64) -> f32 {
        self.rarity_of_count(self.of(hash))
    }

    pub(super) fn rarity_of_count(&self, count: u32) -> f32 {
        let records = f64::from(self.records).max(LEAST_RECORDS);
        ((f64::from(count) / records).recip().ln_1p() / records.ln_1p()) as f32
    }
}

/// Both weights of each term that two sorted lists share.
pub(super) fn shared_weights<'a>(mut a: &'a [(u64, f32)], mut b: &'a [(u64, f32)]) -> impl Iterator<Item = (f32, f32)> {
    std::iter::from_fn(move || {
        loop {
            let (x, y) = (a.first()?, b.first()?);
            (a, b) = (&a[usize::from(x.0 <= y.0)..], &b[usize::from(y.0 <= x.0)..]);
            if x.0 == y.0 {
                return Some((x.1, y.1));
            }
        }
    })
}
