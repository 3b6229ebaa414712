//! A section of the stored index, which maps hashes to bytes. It is kept in `textjoin_index` in buckets, so that one
//! statement can read either a few keys or all of them.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::damaged;
use crate::db::{Cell, Role, StoredTables, number};
use crate::error::Result;

/// A bucket holds about this many bytes.
const BUCKET_BYTES: usize = 1 << 10;
/// A table row holds at most this many bytes of a bucket, to stay within the packet size of any server.
const PIECE_BYTES: usize = 1 << 17;
/// A value is cut into runs of this many bytes. It is a multiple of the size of every item, so no item is split.
const RUN_BYTES: usize = 6 << 13;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Section {
    number: u8,
    buckets: u32,
}

/// Keys, each with its value.
pub(super) type Values = Vec<(u64, Vec<u8>)>;

impl Section {
    pub(super) fn sized_for(number: u8, values: &Values) -> Self {
        let bytes: usize = values.iter().map(|(_, value)| value.len() + 10).sum();
        Self { number, buckets: (bytes / BUCKET_BYTES).min(values.len()).max(1) as u32 }
    }

    fn bucket(self, key: u64) -> u32 {
        ((key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) % u64::from(self.buckets.max(1))) as u32
    }

    /// Adds values. A key that is already stored keeps its old value too.
    pub(super) fn add(self, tables: &mut StoredTables, generation: u32, mut values: Values) -> Result<()> {
        values.sort_unstable_by_key(|(key, _)| (self.bucket(*key), *key));
        let job = tables.job();
        let rows = values.chunk_by(|a, b| self.bucket(a.0) == self.bucket(b.0)).flat_map(|values| {
            let bucket = self.bucket(values[0].0);
            (0..).zip(pieces(values)).map(move |(piece, bytes)| {
                let numbers = [job, self.number.into(), bucket.into(), generation.into(), piece].map(Cell::Integer);
                numbers.into_iter().chain([Cell::Text(STANDARD.encode(bytes))]).collect()
            })
        });
        tables.load(Role::Index, rows)
    }

    /// Passes every value in the buckets of some keys through `edit`, and writes the buckets again in which any has changed.
    pub(super) fn rewrite(
        self,
        tables: &mut StoredTables,
        generation: u32,
        keys: impl Iterator<Item = u64>,
        edit: impl Fn(u64, &[u8]) -> Vec<u8>,
    ) -> Result<()> {
        let buckets = Vec::from_iter(BTreeSet::from_iter(keys.map(|key| self.bucket(key))));
        let (mut values, mut changed) = (Values::new(), BTreeSet::new());
        self.read_buckets(tables, Some(("bucket", &buckets)), |key, run| {
            let edited = edit(key, run);
            changed.extend((edited != run).then(|| self.bucket(key)));
            values.extend((!edited.is_empty()).then_some((key, edited)));
        })?;
        values.retain(|(key, _)| changed.contains(&self.bucket(*key)));
        tables.delete(Role::Index, &format!("shelf = {} AND bucket", self.number), &Vec::from_iter(changed))?;
        self.add(tables, generation, values)
    }

    /// Calls `each` with the values of some keys. A long value comes in several runs.
    pub(super) fn read(
        self,
        tables: &mut StoredTables,
        keys: impl IntoIterator<Item = u64>,
        mut each: impl FnMut(u64, &[u8]),
    ) -> Result<()> {
        let keys: FxHashSet<u64> = keys.into_iter().collect();
        let mut buckets: Vec<u32> = keys.iter().map(|key| self.bucket(*key)).collect();
        buckets.sort_unstable();
        buckets.dedup();
        let mut wanted = |key, run: &[u8]| {
            if keys.contains(&key) {
                each(key, run);
            }
        };
        if let Some(held) = tables.held.get(&self.number) {
            return buckets.iter().try_for_each(|bucket| read_runs(&held[*bucket as usize], &mut wanted));
        }
        let among = Some(("bucket", &buckets[..])).filter(|_| buckets.len() <= self.buckets as usize / 2);
        self.read_buckets(tables, among, wanted)
    }

    /// Takes the whole section into memory, from where it is then read.
    pub(super) fn hold(self, tables: &mut StoredTables) -> Result<()> {
        if tables.held.contains_key(&self.number) {
            return Ok(());
        }
        let mut held = vec![Vec::new(); self.buckets.max(1) as usize];
        tables.fetch(Role::Index, ["data, bucket", &format!("shelf = {}", self.number)], None, |cells| {
            let bucket = held.get_mut(number::<usize>(cells[1])?).ok_or_else(|| damaged("a bucket is unknown"))?;
            STANDARD.decode_vec(cells[0].unwrap_or_default(), bucket).map_err(damaged)
        })?;
        tables.held.insert(self.number, held);
        Ok(())
    }

    /// Makes these values the whole section, in memory only.
    pub(super) fn hold_values(self, tables: &mut StoredTables, values: Values) {
        let mut held = vec![Vec::new(); self.buckets.max(1) as usize];
        values.chunks(1).for_each(|value| held[self.bucket(value[0].0) as usize].extend(pieces(value).concat()));
        tables.held.insert(self.number, held);
    }

    pub(super) fn read_all(self, tables: &mut StoredTables, each: impl FnMut(u64, &[u8])) -> Result<()> {
        self.read_buckets(tables, None, each)
    }

    fn read_buckets(
        self,
        tables: &mut StoredTables,
        among: Option<(&str, &[u32])>,
        mut each: impl FnMut(u64, &[u8]),
    ) -> Result<()> {
        tables.fetch(Role::Index, ["data", &format!("shelf = {}", self.number)], among, |cells| {
            read_runs(&STANDARD.decode(cells[0].unwrap_or_default()).map_err(damaged)?, &mut each)
        })
    }
}

fn read_runs(mut bytes: &[u8], mut each: impl FnMut(u64, &[u8])) -> Result<()> {
    while !bytes.is_empty() {
        let (key, run, rest) = first_run(bytes).ok_or_else(|| damaged("a bucket is cut short"))?;
        each(key, run);
        bytes = rest;
    }
    Ok(())
}

/// Packs a bucket's values into pieces, one for each table row. Each run is written as its key, its length and its
/// bytes.
fn pieces(values: &[(u64, Vec<u8>)]) -> Vec<Vec<u8>> {
    let (mut pieces, mut piece) = (Vec::new(), Vec::new());
    for (key, run) in values.iter().flat_map(|(key, value)| value.chunks(RUN_BYTES).map(move |run| (key, run))) {
        if piece.len() + run.len() > PIECE_BYTES {
            pieces.push(std::mem::take(&mut piece));
        }
        piece.extend(key.to_le_bytes().iter().chain(&(run.len() as u16).to_le_bytes()).chain(run));
    }
    pieces.push(piece);
    pieces
}

fn first_run(bytes: &[u8]) -> Option<(u64, &[u8], &[u8])> {
    let (key, bytes) = bytes.split_first_chunk()?;
    let (length, bytes) = bytes.split_first_chunk()?;
    let (run, rest) = bytes.split_at_checked(u16::from_le_bytes(*length).into())?;
    Some((u64::from_le_bytes(*key), run, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_value_comes_back_whole_from_pieces_of_bounded_size() {
        let values = vec![(7, vec![1; 6]), (u64::MAX, (0..600_000).map(|byte| byte as u8).collect())];
        let mut read: Values = vec![(7, Vec::new()), (u64::MAX, Vec::new())];
        for piece in pieces(&values) {
            assert!(piece.len() <= PIECE_BYTES + 10);
            let mut rest = &piece[..];
            while let Some((key, run, after)) = first_run(rest) {
                read[usize::from(key != 7)].1.extend(run);
                rest = after;
            }
        }
        assert_eq!(read, values);
    }
}
