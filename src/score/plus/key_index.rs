//! The posting index of the [keys](super::keys) in memory, and the candidates that it adds to those of the join.

use rayon::prelude::*;

use super::keys::{Key, MOST_HOLDERS, keys, likeliest};
use super::names::rewritten;
use crate::groups::Groups;
use crate::ids::{Id, RecordId};
use crate::score::Input;
use crate::text::fold;

/// About this many pairs are added in all, and for each record that searches, between the two numbers that follow.
const ADDED_PAIRS: usize = 600_000;
const PARTNERS: (usize, usize) = (4, 16);
/// The keys of this many records are made at a time, and divided by this many of their first bits.
const CHUNK: usize = 1 << 12;
const RANGE_BITS: u32 = 6;

type Lists = Groups<RecordId, RecordId>;

/// Whether the join has seen less of a record than the scorer does. A plain name that is no query needs no search.
pub(crate) fn needs_search(input: &Input, record: RecordId) -> bool {
    let (own, origin) = (&input.records[record], &input.origins[record]);
    let is_plain = || {
        own.attributes.is_empty()
            && origin.aliases.is_empty()
            && origin.ends.is_empty()
            && fold(own.text).is_ascii()
            && rewritten(own.text, input.synonyms) == own.text
    };
    if input.is_lookup { origin.is_query } else { !is_plain() }
}

/// Whether a record makes all records get the keys of their sounds.
pub(crate) fn needs_sounds(input: &Input, record: RecordId) -> bool {
    input.is_lookup || !fold(input.records[record].text).is_ascii()
}

/// How many partners a record keeps, where this many records search.
pub(crate) fn kept_partners(searching: usize) -> usize {
    (ADDED_PAIRS / searching.max(1)).clamp(PARTNERS.0, PARTNERS.1)
}

/// Returns the posting lists that are short enough to use, and for each the records that search it, unless those are its own.
fn lists(input: &Input, mut postings: Vec<(Key, RecordId)>, is_blocked: bool) -> (Lists, Option<Lists>) {
    let (origins, within_sources) = (&input.origins, input.schema.within_sources);
    let block_of = |posting: &(Key, RecordId)| origins[posting.1].block;
    postings.sort_unstable_by_key(|(key, record)| u64::from(*key) << 32 | u64::from(record.0));
    if is_blocked {
        postings.chunk_by_mut(|a, b| a.0 == b.0).for_each(|holders| holders.sort_by_key(block_of));
    }
    // Records are in the order of their sources. Where those are not compared within themselves, each has a list of its own.
    let are_together = |a: RecordId, b: RecordId| within_sources || origins[a].source == origins[b].source;
    let (mut lists, mut searchers) = (Lists::default(), (!within_sources).then(Lists::default));
    for holders in postings.chunk_by(|a, b| a.0 == b.0 && (!is_blocked || block_of(a) == block_of(b))) {
        for list in holders.chunk_by(|a, b| are_together(a.1, b.1)).filter(|list| list.len() <= MOST_HOLDERS) {
            if holders.len() > if within_sources { 1 } else { list.len() } {
                lists.push(list.iter().map(|(_, record)| *record));
                let others = holders.iter().map(|(_, record)| *record).filter(|it| !are_together(*it, list[0].1));
                searchers.iter_mut().for_each(|searchers| searchers.push(others.clone()));
            }
        }
    }
    (lists, searchers)
}

/// The partners of the records that `is_wanted`.
pub(super) fn partners(input: &Input, is_wanted: &(dyn Fn(RecordId) -> bool + Sync)) -> Vec<(RecordId, RecordId)> {
    let (count, origins) = (input.records.len(), &input.origins);
    let is_given = |record: &RecordId| origins[*record].block.is_some() && !input.records[*record].text.is_empty();
    let records = || (0..count).into_par_iter().map(RecordId::at).filter(is_given);
    let searching: Vec<RecordId> = records().filter(|record| needs_search(input, *record)).collect();
    if searching.is_empty() || !records().any(is_wanted) {
        return Vec::new();
    }
    let with_sounds = records().any(|record| needs_sounds(input, record));
    // A key counts within one block, so that the records of other blocks do not make it too common.
    let posted = |record: RecordId| {
        let block = origins[record].block.unwrap_or(0).wrapping_mul(0x9E37_79B9);
        keys(&input.records[record], &origins[record], input.synonyms, with_sounds)
            .into_iter()
            .map(move |key| (key ^ block, record))
    };
    // The postings are many, so they are sorted one range of keys at a time.
    let by_range = |chunk: usize| {
        let own = (chunk * CHUNK..count.min((chunk + 1) * CHUNK)).map(RecordId::at).filter(is_given);
        let postings = Vec::from_iter(own.flat_map(posted));
        Groups::from_pairs(1 << RANGE_BITS, postings.iter().map(|it| (RecordId(it.0 >> (Key::BITS - RANGE_BITS)), *it)))
    };
    let chunks: Vec<_> = (0..count.div_ceil(CHUNK)).into_par_iter().map(by_range).collect();
    let is_blocked = origins.iter().any(|origin| origin.block > Some(0));
    let of_range = |range| {
        let postings = chunks.iter().flat_map(|chunk| chunk.get(RecordId(range))).copied();
        lists(input, postings.collect(), is_blocked)
    };
    let ranges: Vec<_> = (0..1 << RANGE_BITS).into_par_iter().map(of_range).collect();
    drop(chunks);
    let (mut lists, mut firsts) = (Lists::default(), Vec::new());
    for (own, _) in &ranges {
        firsts.push(lists.len() as u32);
        own.iter().for_each(|list| lists.push(list.iter().copied()));
    }
    let searches = ranges.iter().zip(firsts).flat_map(|((own, searchers), first)| {
        let numbered = (first..).zip(searchers.as_ref().unwrap_or(own).iter());
        numbered.flat_map(|(list, searchers)| searchers.iter().map(move |record| (*record, list)))
    });
    let lists_of = Groups::from_pairs(count, searches);
    drop(ranges);
    let kept = kept_partners(searching.len());
    let has_wanted = Vec::from_iter(lists.iter().map(|list| list.iter().any(|record| is_wanted(*record))));
    // A record that is not wanted searches too, if what it finds may be.
    let matters = |it: &&RecordId| is_wanted(**it) || lists_of.get(**it).iter().any(|list| has_wanted[*list as usize]);
    let search = |&record: &RecordId| {
        let postings = lists_of.get(record).iter().map(|list| lists.get(RecordId(*list)).iter().copied());
        let may_pair = |other: RecordId| {
            let is_excluded = input.exclusive.get(record).iter().any(|key| input.exclusive.get(other).contains(key));
            other != record && !is_excluded
        };
        let found = likeliest(postings, kept, may_pair).into_iter();
        found.filter(move |other| is_wanted(record) || is_wanted(*other)).map(move |other| (record, other))
    };
    searching.par_iter().filter(matters).flat_map_iter(search).collect()
}
