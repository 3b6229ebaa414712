//! The stored [keys of names](name_keys), by which `lookup` finds aliases, acronyms and whole words, and the keys of
//! values, by which it finds a record whose text is spelled otherwise.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::section::{Section, Values};
use crate::db::StoredTables;
use crate::error::Result;
use crate::ids::{Id, RowId, TextNumber};
use crate::pipeline::{Dataset, Scored};
use crate::rules::Rules;
use crate::score::Record;
use crate::score::plus::name_keys::{self, MOST_HOLDERS};
use crate::source::{Row, Rows};
use crate::text::{fingerprint, normalise};

/// So many of a row's values are keys, if they have at most so many bytes.
const MOST_VALUES: usize = 12;
const LONGEST_VALUE: usize = 100;

/// A text that is looked up has no attributes, so the keys are made without them.
fn bare(text: &str) -> Record<'_> {
    Record { text, attributes: &[] }
}

/// The posting lists of the names of the rows that are `is_wanted`. A posting has four bytes for the number of the row's
/// text, and one for the share of the name that the key stands for.
pub(super) fn postings(
    scored: &Scored,
    text_numbers: &[TextNumber],
    is_wanted: impl Fn(RowId) -> bool + Sync,
) -> Values {
    let records = &scored.dataset.records;
    let numbered = scored
        .name_texts()
        .into_iter()
        .filter(|(record, _)| records.nodes[*record].rows.iter().any(|row| is_wanted(*row)));
    let numbered = numbered.map(|(record, text)| (text_numbers[records.first_row(record)], text));
    let numbered: Vec<_> = numbered.filter(|(number, _)| *number != TextNumber::NONE).collect();
    let keys = |&(number, text): &(TextNumber, &str)| {
        name_keys::of_listed(bare(text)).into_iter().map(move |(key, share)| (key, number, share))
    };
    let mut posted: Vec<(u64, TextNumber, u8)> = numbered.par_iter().flat_map_iter(keys).collect();
    let Dataset { rows, rules, .. } = &scored.dataset;
    let numbered = rows.rows.par_iter().zip(text_numbers).enumerate();
    let wanted = numbered.filter(|(row, (_, number))| **number != TextNumber::NONE && is_wanted(RowId::at(*row)));
    posted.par_extend(wanted.flat_map_iter(|(_, (row, number))| {
        value_keys(rules, rows, row).into_iter().map(move |key| (key, *number, u8::MAX))
    }));
    posted.par_sort_unstable();
    posted.dedup_by_key(|(key, number, _)| (*key, *number));
    let bytes = |(_, number, share): &(u64, TextNumber, u8)| number.0.to_le_bytes().into_iter().chain([*share]);
    // One more than is ever used is enough to show that a key is too common.
    let list = |holders: &[(u64, TextNumber, u8)]| {
        (holders[0].0, holders.iter().take(MOST_HOLDERS + 1).flat_map(bytes).collect())
    };
    posted.chunk_by(|a, b| a.0 == b.0).map(list).collect()
}

/// The keys of a row beside those of its name: its values, its `--same-if` values, and its words within its block. A
/// value is read without its column, which another source may call otherwise.
pub(super) fn value_keys(rules: &Rules, rows: &Rows, row: &Row) -> Vec<u64> {
    let block = row.block.as_deref().unwrap_or_default();
    let values = row.compared_attributes().iter().map(|(_, value)| value).filter(|value| value.len() <= LONGEST_VALUE);
    let mut values: Vec<String> = values.take(MOST_VALUES).map(|value| normalise(value).replace(' ', "")).collect();
    values.extend(rules.same_if_keys(rows, row).into_iter().flatten().map(|values| values.join("\n")));
    if !block.is_empty() {
        let text = normalise(row.matched_text());
        values.extend(text.split(' ').take(MOST_VALUES).chain([&*text, " "]).map(str::to_owned));
    }
    let filled = values.iter().filter(|value| !value.is_empty());
    filled.map(|value| fingerprint(value).rotate_left(11) ^ fingerprint(block)).collect()
}

/// The keys by which a name searches, after the synonyms.
pub(super) fn keys_of_name(rules: &Rules, text: &str) -> Vec<u64> {
    let rewritten = rules.synonyms.as_ref().and_then(|synonyms| synonyms.apply(text, &mut Vec::new()));
    name_keys::of_query(bare(rewritten.as_deref().unwrap_or(text)))
}

/// For each list of keys, the `count` stored texts that share most with it.
pub(super) fn search(
    section: Section,
    tables: &mut StoredTables,
    keys: &[Vec<u64>],
    count: usize,
) -> Result<Vec<Vec<TextNumber>>> {
    let mut postings: FxHashMap<u64, Vec<(TextNumber, u8)>> = FxHashMap::default();
    section.read(tables, keys.iter().flatten().copied(), |key, bytes| {
        let posting = |&[a, b, c, d, share]: &[u8; 5]| (TextNumber(u32::from_le_bytes([a, b, c, d])), share);
        postings.entry(key).or_default().extend(bytes.as_chunks().0.iter().map(posting));
    })?;
    let search =
        |keys: &Vec<u64>| name_keys::likeliest(keys.iter().filter_map(|key| Some(&postings.get(key)?[..])), count);
    Ok(keys.iter().map(search).collect())
}
