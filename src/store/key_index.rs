//! The posting index of the [blocking keys](keys) as a stored result keeps it. A posting is the number of a row's text.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::section::{Section, Values};
use crate::db::StoredTables;
use crate::error::Result;
use crate::ids::{Id, RowId, TextNumber};
use crate::pipeline::Dataset;
use crate::rules::Rules;
use crate::score::plus::keys::{self, Key, MOST_HOLDERS};
use crate::score::{Origin, Record};
use crate::source::{Row, Rows};
use crate::text::fingerprint;

/// The scorer's keys of a row, and those of its `--same-if` values. A row in a block has them twice: as they are, for a text
/// that is looked up in all blocks, and with the block, within which they may be rare.
pub(super) fn keys_of(rules: &Rules, rows: &Rows, row: &Row) -> Vec<Key> {
    let record = Record { text: row.matched_text(), attributes: row.compared_attributes() };
    let origin = Origin { ends: &row.ends, aliases: &row.aliases, ..Origin::default() };
    let mut keys = keys::keys(&record, &origin, rules.synonyms.as_ref(), true);
    keys.extend(
        rules.same_if_keys(rows, row).into_iter().flatten().map(|values| fingerprint(&values.join("\n")) as Key),
    );
    if let Some(block) = row.block.as_deref().filter(|block| !block.is_empty()).map(|block| fingerprint(block) as Key) {
        keys.extend(keys.clone().into_iter().chain([0]).map(|key| key ^ block));
    }
    keys
}

/// The posting lists of the rows that are `is_wanted`. There are none for a scorer that has no keys.
pub(super) fn postings(
    dataset: &Dataset,
    text_numbers: &[TextNumber],
    is_wanted: impl Fn(RowId) -> bool + Sync,
) -> Values {
    let Dataset { rows, rules, job, .. } = dataset;
    if !job.scoring.scorer.scorer().reads_other_names() {
        return Vec::new();
    }
    let numbered = rows.rows.par_iter().zip(text_numbers).enumerate();
    let wanted = numbered.filter(|(row, (_, number))| **number != TextNumber::NONE && is_wanted(RowId::at(*row)));
    let mut posted: Vec<(Key, TextNumber)> = wanted
        .flat_map_iter(|(_, (row, number))| keys_of(rules, rows, row).into_iter().map(move |key| (key, *number)))
        .collect();
    posted.par_sort_unstable();
    posted.dedup();
    // One more than is ever used is enough to show that a key is too common.
    let list = |holders: &[(Key, TextNumber)]| {
        (
            holders[0].0.into(),
            holders.iter().take(MOST_HOLDERS + 1).flat_map(|(_, number)| number.0.to_le_bytes()).collect(),
        )
    };
    posted.chunk_by(|a, b| a.0 == b.0).map(list).collect()
}

/// For each of some rows, the `count` stored texts that share most of its keys, the best first.
pub(super) fn search(
    section: Section,
    tables: &mut StoredTables,
    keys_of_rows: &[Vec<Key>],
    count: usize,
) -> Result<Vec<TextNumber>> {
    let mut postings: FxHashMap<Key, Vec<TextNumber>> = FxHashMap::default();
    section.read(tables, keys_of_rows.iter().flatten().map(|key| u64::from(*key)), |key, bytes| {
        postings
            .entry(key as Key)
            .or_default()
            .extend(bytes.as_chunks().0.iter().map(|it| TextNumber(u32::from_le_bytes(*it))));
    })?;
    let of_row = |keys: &Vec<Key>| {
        let lists = FxHashSet::from_iter(keys).into_iter().filter_map(|key| postings.get(key));
        keys::likeliest(lists.map(|list| list.iter().copied()), count, |_| true)
    };
    Ok(keys_of_rows.iter().flat_map(of_row).collect())
}
