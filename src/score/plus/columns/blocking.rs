//! Candidates from the whole record: the records that share the most telling values, whatever their texts.
//!
//! A record's blocking keys are its rare values and words, and pairs of its commoner ones. Of the records that share a
//! key with it, it keeps those with which it shares the most.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::table::Table;
use crate::groups::Groups;
use crate::ids::{Id, RecordId};
use crate::score::Input;
use crate::score::plus::counts::shared_weights;

/// A key that more records have is not used.
const LARGEST_BLOCK: usize = 40;
/// So many of a record's rarest tokens are keys on their own if they are rare, and so many others are keys in pairs.
const RARE_TOKENS: usize = 8;
const PAIRED_TOKENS: usize = 5;
/// So many of a record's rarest tokens are counted when its partners are ranked.
const RANKED_TOKENS: usize = 24;
/// About so many pairs are kept in all, and between these numbers for each record.
const KEPT_PAIRS: usize = 1_500_000;
const KEPT_PARTNERS: (usize, usize) = (5, 25);
/// A pair is kept only if at most about so many records would share as much with its first by chance.
const CHANCE_PARTNERS: f32 = 4.0;

/// A record's values and words that another record has too, each with its count. The rarest come first.
fn tokens(table: &Table, records: usize) -> Vec<Vec<(u32, u64)>> {
    let of_record = |record| {
        let present = table.columns.iter().filter_map(move |values| Some((values, &values.get(record)?.0)));
        present.flat_map(|(values, value)| {
            let words: Vec<u64> = values.word_hashes(value).collect();
            if words.is_empty() { vec![values.salted(value.blocking_key())] } else { words }
        })
    };
    let mut counts: FxHashMap<u64, u32> = FxHashMap::default();
    RecordId::below(records).flat_map(of_record).for_each(|token| *counts.entry(token).or_default() += 1);
    let rarest = |record| {
        let mut tokens: Vec<_> = of_record(RecordId::at(record))
            .map(|token| (counts[&token], token))
            .filter(|(count, _)| *count > 1)
            .collect();
        tokens.sort_unstable();
        tokens.truncate(RANKED_TOKENS);
        tokens.shrink_to_fit();
        tokens
    };
    (0..records).into_par_iter().map(rarest).collect()
}

fn keys(tokens: &[(u32, u64)]) -> impl Iterator<Item = u64> {
    let (rare, common) = tokens.split_at(tokens.partition_point(|(count, _)| *count as usize <= LARGEST_BLOCK));
    let common = &common[..common.len().min(PAIRED_TOKENS)];
    let pairs = (0..common.len())
        .flat_map(move |second| common[..second].iter().map(move |first| first.1 ^ common[second].1.rotate_left(17)));
    rare.iter().take(RARE_TOKENS).map(|(_, token)| *token).chain(pairs)
}

/// The partners of the records that `is_wanted`.
pub(super) fn pairs(
    table: &Table,
    input: &Input,
    within_sources: bool,
    is_wanted: &(dyn Fn(RecordId) -> bool + Sync),
) -> Vec<(RecordId, RecordId)> {
    let (count, origins) = (input.records.len(), &input.origins);
    let tokens = tokens(table, count);
    let with_block = |(record, tokens): (RecordId, &Vec<_>)| {
        let block = origins[record].block;
        keys(tokens).filter_map(|key| Some((key.wrapping_add(block?.into()), record))).collect::<Vec<_>>()
    };
    let mut keyed: Vec<(u64, RecordId)> = RecordId::enumerate(&tokens).flat_map(with_block).collect();
    keyed.par_sort_unstable();
    let blocks: Vec<_> =
        keyed.chunk_by(|a, b| a.0 == b.0).filter(|block| (2..=LARGEST_BLOCK).contains(&block.len())).collect();
    let memberships =
        (0_u32..).zip(&blocks).flat_map(|(place, block)| block.iter().map(move |(_, record)| (*record, place)));
    let blocks_of_record = Groups::from_pairs(count, memberships);

    let weigh = |tokens: Vec<(u32, u64)>| {
        let mut weighed: Vec<_> =
            tokens.into_iter().map(|(holders, token)| (token, (count as f32 / holders as f32).ln())).collect();
        weighed.sort_unstable_by_key(|(token, _)| *token);
        weighed
    };
    let weights: Vec<Vec<(u64, f32)>> = tokens.into_par_iter().map(weigh).collect();
    let (least, kept) =
        ((count as f32 / CHANCE_PARTNERS).ln(), (KEPT_PAIRS / count.max(1)).clamp(KEPT_PARTNERS.0, KEPT_PARTNERS.1));
    let partners = |record: RecordId| {
        let met =
            blocks_of_record.get(record).iter().flat_map(|block| blocks[*block as usize]).map(|(_, other)| *other);
        let mut met: Vec<RecordId> = met
            .filter(|other| {
                *other != record
                    && origins[record].block == origins[*other].block
                    && (within_sources || origins[record].source != origins[*other].source)
            })
            .collect();
        met.sort_unstable();
        met.dedup();
        let shared =
            |other: RecordId| shared_weights(&weights[record], &weights[other]).map(|(weight, _)| weight).sum::<f32>();
        let mut ranked: Vec<_> =
            met.into_iter().map(|other| (shared(other), other)).filter(|(shared, _)| *shared >= least).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.into_iter().take(kept).map(move |(_, other)| (record, other))
    };
    (0..count).into_par_iter().map(RecordId::at).filter(|record| is_wanted(*record)).flat_map_iter(partners).collect()
}
