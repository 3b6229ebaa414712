//! Takes out of the index all that only the deleted rows, and the old values of the changed rows, had put there.

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::Index;
use super::key_index;
use super::manifest::Manifest;
use super::rows::{self, Before};
use super::section::Section;
use crate::db::StoredTables;
use crate::error::Result;
use crate::ids::{TextId, TextNumber};
use crate::pipeline::Dataset;
use crate::score::{Input, Origin, Record, Tally, kinds};
use crate::source::Row;
use crate::text::{POSTING_BYTES, Vectors, normalise};

/// What becomes of one key of a section.
enum Edit {
    Remove,
    /// Removes the postings, each of this many bytes, that start with one of these numbers.
    Unpost(usize, Vec<TextNumber>),
    Count(u32),
}

#[derive(Default)]
pub(super) struct Erasure(Vec<(Section, FxHashMap<u64, Edit>)>);

impl Erasure {
    /// `fresh` says of each row of the dataset whether it is new or has changed, and `numbers` has those of their texts.
    pub(super) fn plan(
        tables: &mut StoredTables,
        (manifest, before): (&Manifest, &Before),
        dataset: &Dataset,
        (fresh, numbers): (&[bool], &[TextNumber]),
    ) -> Result<Self> {
        let Dataset { job, rows, rules, vectors, .. } = dataset;
        let changed = before.of_row.iter().zip(fresh).filter_map(|(stored, is_fresh)| stored.filter(|_| *is_fresh));
        let touched: FxHashSet<TextNumber> =
            changed.chain(before.deleted.iter().copied()).map(|it| it.text_number).collect();
        if touched.is_empty() {
            return Ok(Self::default());
        }
        let of_texts = Some((&Vec::from_iter(touched.iter().copied())[..], 0..i32::MAX.cast_unsigned()));
        let (mut old, stored) = rows::read(tables, job, manifest.wanted(job), of_texts)?;
        old.respell_attributes(&[]);
        let now = || rows.rows.iter().zip(numbers.iter().copied()).zip(fresh);
        let staying: Vec<(&Row, TextNumber)> = now().map(|it| it.0).filter(|it| touched.contains(&it.1)).collect();
        let name = |row: &Row| (row.source, row.id.clone());
        let unchanged: FxHashSet<_> =
            now().filter(|(it, is_fresh)| !**is_fresh && touched.contains(&it.1)).map(|(it, _)| name(it.0)).collect();
        let gone = old.rows.iter().zip(stored.iter().map(|row| row.text_number));
        let gone: Vec<(&Row, TextNumber)> = gone.filter(|(row, _)| !unchanged.contains(&name(row))).collect();

        let in_use: FxHashSet<TextNumber> = staying.iter().map(|(_, number)| *number).collect();
        let (texts, unused): (Vec<Box<str>>, Vec<TextNumber>) = gone
            .iter()
            .filter(|it| !in_use.contains(&it.1))
            .map(|(row, number)| (normalise(row.matched_text()).into(), *number))
            .unzip();
        let live: FxHashSet<u64> = vectors.vocabulary.iter().map(|token| token.fingerprint).collect();
        let old_vectors = manifest.index.weigh(tables, Vectors::new(&texts, job.join.tokens))?;
        let (mut postings, mut dead) = (Vec::new(), Vec::new());
        for (text, number) in (0..).zip(&unused) {
            let entries = old_vectors.entries(TextId(text));
            postings.extend(entries.iter().map(|entry| (entry.fingerprint, *number)));
            dead.extend(entries.into_iter().filter(|entry| !live.contains(&entry.fingerprint)));
        }
        if before.unread_rows > 0 {
            dead = manifest.index.only_in(tables, &unused, dead)?;
        }
        let dead = dead.iter().map(|entry| (entry.fingerprint, Edit::Remove));

        let keys = |of, all: &[(&Row, TextNumber)]| -> FxHashSet<(u64, TextNumber)> {
            let own = |&(row, number): &(&Row, _)| {
                key_index::keys_of(rules, of, row).into_iter().map(move |key| (key.into(), number))
            };
            all.iter().flat_map(own).collect()
        };
        let lost_keys = &keys(&old, &gone) - &keys(rows, &staying);

        let arrived = now().filter(|(_, is_fresh)| **is_fresh).map(|((row, _), _)| row);
        let tallies = [tally(manifest, dataset, gone.iter().map(|it| it.0))?, tally(manifest, dataset, arrived)?];
        let Index { weights, postings: of_tokens, statistics, keys: of_keys, .. } = manifest.index;
        Ok(Self(vec![
            (weights, dead.collect()),
            (of_tokens, unposted(POSTING_BYTES, postings)),
            (of_keys, unposted(size_of::<TextNumber>(), lost_keys)),
            (statistics, recounted(tables, &manifest.index, tallies)?),
        ]))
    }

    /// Also removes these postings, each of this many bytes, from a section.
    pub(super) fn unpost(&mut self, section: Section, size: usize, postings: impl Iterator<Item = (u64, TextNumber)>) {
        self.0.push((section, unposted(size, postings)));
    }

    /// It must follow the run's additions.
    pub(super) fn apply(self, tables: &mut StoredTables, generation: u32) -> Result<()> {
        for (section, edits) in self.0 {
            section.rewrite(tables, generation, edits.keys().copied(), |key, bytes| match edits.get(&key) {
                None => bytes.to_vec(),
                Some(Edit::Remove) => Vec::new(),
                Some(Edit::Count(count)) => count.to_le_bytes().into(),
                Some(Edit::Unpost(size, numbers)) => {
                    let number =
                        |posting: &[u8]| TextNumber(u32::from_le_bytes(*posting.first_chunk().unwrap_or(&[0; 4])));
                    bytes
                        .chunks(*size)
                        .filter(|it| numbers.binary_search(&number(it)).is_err())
                        .flatten()
                        .copied()
                        .collect()
                }
            })?;
        }
        Ok(())
    }
}

fn unposted(size: usize, postings: impl IntoIterator<Item = (u64, TextNumber)>) -> FxHashMap<u64, Edit> {
    let mut all = Vec::from_iter(postings);
    all.sort_unstable();
    all.chunk_by(|a, b| a.0 == b.0)
        .map(|own| (own[0].0, Edit::Unpost(size, own.iter().map(|it| it.1).collect())))
        .collect()
}

/// What some rows add to the statistics of the stored model.
fn tally<'a>(manifest: &Manifest, dataset: &'a Dataset, rows: impl Iterator<Item = &'a Row>) -> Result<Vec<Tally>> {
    let Some(json) = &manifest.model else { return Ok(Vec::new()) };
    let describe = |row: &'a Row| {
        let origin = Origin { source: row.source, ends: &row.ends, aliases: &row.aliases, ..Origin::default() };
        (Record { text: row.matched_text(), attributes: row.compared_attributes() }, origin)
    };
    let (records, origins): (Vec<Record>, _) = rows.map(describe).unzip();
    let exclusive = records.iter().map(|_| []).collect();
    let input = Input { records, origins, exclusive, ..dataset.blank_input() };
    kinds::tally(dataset.job.scoring.scorer.scorer(), &input, json)
}

/// Lowers each count by the rows that have gone, less those that have arrived.
fn recounted(
    tables: &mut StoredTables,
    index: &Index,
    [gone, arrived]: [Vec<Tally>; 2],
) -> Result<FxHashMap<u64, Edit>> {
    let mut lost: FxHashMap<u64, (u32, Option<u64>)> = FxHashMap::default();
    gone.into_iter().for_each(|tally| lost.entry(tally.key).or_insert((0, tally.dependent)).0 += 1);
    for tally in arrived {
        lost.entry(tally.key).and_modify(|(count, _)| *count = count.saturating_sub(1));
    }
    lost.retain(|_, (count, _)| *count > 0);
    let stored = FxHashMap::from_iter(index.statistics(tables, lost.keys().copied().collect())?);
    let mut edits = FxHashMap::default();
    for (key, (count, dependent)) in lost {
        match stored.get(&key).map(|stored| stored.saturating_sub(count)) {
            Some(left @ 1..) => edits.extend([(key, Edit::Count(left))]),
            left => edits.extend(left.map(|_| key).into_iter().chain(dependent).map(|key| (key, Edit::Remove))),
        }
    }
    Ok(edits)
}
