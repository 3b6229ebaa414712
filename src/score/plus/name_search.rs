//! Candidates by the [keys of names](super::name_keys): for every query of a lookup, and elsewhere for the names that the
//! join has not seen as the scorer spells them.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::name_keys::{self, MOST_HOLDERS};
use super::terms::is_special_letter;
use crate::ids::{Id, RecordId};
use crate::score::{Input, Origin};
use crate::text::fold;

/// A query gets so many partners, and any other name so many.
const PARTNERS: (usize, usize) = (16, 8);
/// The keys of so many records are held at a time.
const CHUNK: usize = 1 << 16;

/// The partners of the records that `is_wanted`.
pub(super) fn partners(
    input: &Input,
    within_sources: bool,
    is_wanted: &(dyn Fn(RecordId) -> bool + Sync),
) -> Vec<(RecordId, RecordId)> {
    let origins = &input.origins;
    let is_query = |record: RecordId| input.list.is_some_and(|list| origins[record].source != list);
    let is_unseen = |record: RecordId| {
        let (Origin { is_alias, is_rewritten, .. }, text) = (origins[record], input.records[record].text);
        is_alias || is_rewritten || !text.is_ascii() && fold(text).contains(is_special_letter)
    };
    // A key is looked for in one block and one source, so that the names of others do not make it too common.
    let placed = |key: u64, block: u32, source: u32| key ^ (u64::from(block) << 32 | u64::from(source));
    let sources = origins.iter().map(|origin| origin.source + 1).max().unwrap_or(0);
    let searches = |record: RecordId| {
        let Origin { source: own, block, .. } = origins[record];
        let (block, is_unseen) = (block?, is_unseen(record));
        let is_searched = |source: &u32| match input.list {
            Some(list) if is_query(record) && *source == list => true,
            Some(list) if own == list => false,
            _ => is_unseen && (within_sources || *source != own),
        };
        let searched: Vec<u32> = (0..sources).filter(is_searched).collect();
        let keys = (!searched.is_empty()).then(|| name_keys::of_query(input.records[record]))?;
        let keys = keys.iter().flat_map(|key| searched.iter().map(|source| placed(*key, block, *source)));
        Some((record, keys.collect::<Vec<u64>>()))
    };
    let records: Vec<RecordId> = RecordId::below(origins.len()).collect();
    if !records.iter().any(|record| is_wanted(*record)) {
        return Vec::new();
    }
    let searches: Vec<(RecordId, Vec<u64>)> = records.par_iter().filter_map(|record| searches(*record)).collect();
    let mut postings: FxHashMap<u64, Vec<(RecordId, u8)>> =
        searches.iter().flat_map(|(_, keys)| keys).map(|key| (*key, Vec::new())).collect();
    for records in records.chunks(CHUNK).filter(|_| !searches.is_empty()) {
        let posted = |record: &RecordId| {
            let Origin { source, block, .. } = origins[*record];
            let is_searched = within_sources || sources > 2 || !is_query(*record);
            let block = block.filter(|_| is_searched)?;
            let keys = name_keys::of_listed(input.records[*record]).into_iter();
            let keys = keys.map(|(key, share)| (placed(key, block, source), (*record, share)));
            Some(keys.filter(|(key, _)| postings.contains_key(key)).collect::<Vec<_>>())
        };
        for (key, posting) in records.par_iter().filter_map(posted).collect::<Vec<_>>().into_iter().flatten() {
            postings
                .get_mut(&key)
                .filter(|holders| holders.len() <= MOST_HOLDERS)
                .into_iter()
                .for_each(|holders| holders.push(posting));
        }
    }
    let pairs = |(record, keys): &(RecordId, Vec<u64>)| {
        let (record, count) = (*record, if is_query(*record) { PARTNERS.0 } else { PARTNERS.1 });
        let found = name_keys::likeliest(keys.iter().map(|key| &postings[key][..]), count);
        // A record that is not wanted searches too, because what it finds may be.
        let wanted =
            found.into_iter().filter(move |other| *other != record && (is_wanted(record) || is_wanted(*other)));
        wanted.map(move |other| (record, other))
    };
    searches.par_iter().flat_map_iter(pairs).collect()
}
