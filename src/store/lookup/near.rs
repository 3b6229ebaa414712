//! Finds the stored rows that a record may match.

use rustc_hash::FxHashMap;

use super::{FIRST_ROWS, Prepared};
use crate::cluster::Position;
use crate::db::StoredTables;
use crate::error::Result;
use crate::ids::{TextId, TextNumber};
use crate::monitor::Monitor;
use crate::source::{Row, Rows};
use crate::store::manifest::Manifest;
use crate::store::rows::StoredRow;
use crate::store::{key_index, rows};
use crate::text::{Vectors, likeliest, normalise};

/// This many stored texts are found by their tokens, and as many by their keys. Each match that is wanted adds one.
const FOUND_TEXTS: usize = 12;

impl Prepared {
    /// The stored rows of the record's block that have a similar text or meaning, or share a name or a rare value with it.
    pub(super) fn rows_near(
        &mut self,
        tables: &mut StoredTables,
        manifest: &Manifest,
        asked: &Rows,
        top: usize,
        monitor: &Monitor,
    ) -> Result<Vec<(Row, StoredRow)>> {
        let (row, index) = (&asked.rows[0], &manifest.index);
        let text: Box<str> = normalise(&row.text).into();
        if text.is_empty() || row.block.is_none() {
            return Ok(Vec::new());
        }
        let entries =
            index.weigh(tables, Vectors::new(std::slice::from_ref(&text), self.job.join.tokens))?.entries(TextId(0));
        let postings = index.postings(tables, entries.iter().map(|entry| entry.fingerprint))?;
        let mut hits = index.overlaps(&entries, &postings, &mut self.slots);
        let mut numbers: Vec<TextNumber> =
            likeliest(&mut hits, FOUND_TEXTS + top).iter().map(|hit| TextNumber(hit.id)).collect();
        let mut by_keys = Vec::new();
        if self.job.scoring.scorer.scorer().reads_other_names() {
            by_keys = key_index::search(
                index.keys,
                tables,
                &[key_index::keys_of(&self.rules, asked, row)],
                FOUND_TEXTS + top,
            )?;
        }
        numbers.extend(&by_keys);
        if let Some(embedder) = &self.job.meaning {
            let (vectors, _) = embedder.embed(&Vec::from_iter(row.names()), monitor)?;
            numbers.extend(vectors.iter().flat_map(|vector| self.embeddings.nearest(vector, FOUND_TEXTS + top)));
        }
        numbers.sort_unstable();
        numbers.dedup();

        let mut read = |numbers: &[TextNumber], places| {
            let (mut rows, stored) = rows::read(tables, &self.job, self.wanted.clone(), Some((numbers, places)))?;
            rows.respell_attributes(&[]);
            Ok::<Vec<_>, crate::error::Error>(rows.rows.into_iter().zip(stored).collect())
        };
        let mut near = read(&numbers, 0..FIRST_ROWS)?;
        // Among the many rows of a common text, any may be the one with the record's values.
        let mut counts: FxHashMap<TextNumber, u32> = FxHashMap::default();
        let common = near.iter().filter(|(other, stored)| {
            let count = counts.entry(stored.text_number).or_default();
            *count += 1;
            *count == FIRST_ROWS
                && (by_keys.iter().take(2).any(|number| *number == stored.text_number)
                    || *normalise(&other.text) == *text)
        });
        let common: Vec<TextNumber> = common.map(|(_, stored)| stored.text_number).collect();
        near.extend(read(&common, FIRST_ROWS..i32::MAX.cast_unsigned())?);
        // A bare text has the empty block, and is looked for in all.
        near.retain(|(other, _)| other.block == row.block || row.block.as_deref() == Some(""));
        let own = self.rules.positions(asked, row);
        near.retain(|(other, _)| Position::too_far(&own, &self.rules.positions(asked, other)).is_none());
        Ok(near)
    }
}
