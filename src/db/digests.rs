//! Has the database sum up a table's rows, so that a later run can tell where they have changed without reading them.

use std::collections::{BTreeMap, BTreeSet};

use super::Dialect;
use super::catalog::ColumnKind;
use super::cell::number;
use super::connection::Connection;
use crate::error::Result;
use crate::text::fingerprint;

/// Each row is in one of this many buckets, by the hash of its id.
const BUCKETS: u32 = 1 << 16;
/// A function takes at most this many cells.
const HASHED_CELLS: usize = 100;
/// So many rows are read even if they have not changed, since a few values do not show how their column is to be read.
const LEAST_READ: u64 = 1_000;

/// The number of the rows of a bucket, and a hash of all their cells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Digest {
    pub rows: u32,
    pub hash: u64,
}

/// The digest of each bucket that has rows.
#[derive(Debug, Clone, Default)]
pub(crate) struct Digests(pub BTreeMap<u32, Digest>);

impl Digests {
    /// The buckets to read: those that differ from the `earlier` ones, and the first few.
    pub(crate) fn to_read(&self, earlier: &Self) -> Vec<u32> {
        let all = self.0.keys().chain(earlier.0.keys());
        let mut buckets = BTreeSet::from_iter(all.filter(|bucket| self.0.get(bucket) != earlier.0.get(bucket)));
        let mut rows = 0;
        buckets.extend(self.0.iter().map_while(|(bucket, digest)| {
            rows += u64::from(digest.rows);
            (rows - u64::from(digest.rows) < LEAST_READ).then_some(bucket)
        }));
        buckets.into_iter().copied().collect()
    }

    /// The number of rows in some buckets.
    pub(crate) fn rows_in(&self, buckets: &[u32]) -> usize {
        buckets.iter().filter_map(|bucket| self.0.get(bucket)).map(|digest| digest.rows as usize).sum()
    }
}

impl Dialect {
    fn bucket_of(self, id: &str) -> Result<String> {
        Ok(format!("({} & {})", self.backend().result_store()?.quick_hash(id), BUCKETS - 1))
    }

    /// The condition that the text `id` is in one of some buckets.
    pub(crate) fn in_buckets(self, id: &str, buckets: &[u32]) -> Result<String> {
        let listed: String = buckets.iter().map(|bucket| format!(",{bucket}")).collect();
        Ok(format!("{} IN (-1{listed})", self.bucket_of(id)?))
    }
}

impl Connection {
    /// The digests of the rows of a query from [`Dialect::select`], which has so many `cells`. The one at `key` is the id. With another
    /// `salt`, all digests differ.
    pub(crate) fn digests(&mut self, select: &str, cells: usize, key: usize, salt: u64) -> Result<Digests> {
        let (store, id) = (self.dialect().backend().result_store()?, format!("c{key}"));
        let others =
            Vec::from_iter((0..cells).filter(|cell| *cell != key || cells == 1).map(|cell| format!("c{cell}")));
        let sum = |cells: &[String]| format!("SUM({})", store.row_hash(&[std::slice::from_ref(&id), cells].concat()));
        let figures =
            ["bucket".to_owned(), "COUNT(*)".to_owned()].into_iter().chain(others.chunks(HASHED_CELLS).map(sum));
        let figures = Vec::from_iter(figures.map(|figure| store.as_text(&figure, ColumnKind::Other))).join(", ");
        let bucket = self.dialect().bucket_of(&id)?;
        let query = format!(
            "SELECT {figures} FROM (SELECT {bucket} AS bucket, own.* FROM ({select}) own) placed GROUP BY bucket"
        );
        let mut digests = Digests::default();
        self.read(&query, &[], |cells| {
            let hash =
                cells[2..].iter().fold(salt, |hash, sum| hash.rotate_left(7) ^ fingerprint(sum.unwrap_or_default()));
            // Rows without an id have no bucket. Their count is then never met, so all rows are read, and those refused.
            let bucket = cells[0].map_or(Ok(BUCKETS), |bucket| number(Some(bucket)))?;
            digests.0.insert(bucket, Digest { rows: number(cells[1])?, hash });
            Ok(())
        })?;
        Ok(digests)
    }
}
