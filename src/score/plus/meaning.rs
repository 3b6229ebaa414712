//! What `--meaning` adds: the records with the nearest embeddings as candidates, and the signals of a pair's similarity.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::context::{BOUND, NEAR_PARTNERS, Partners};
use super::fit::Scale;
use super::signals::{Context, Meaning};
use super::table::Table;
use crate::error::Result;
use crate::groups::least;
use crate::ids::{Id, RecordId};
use crate::meaning::{Vector, nearest};
use crate::monitor::Monitor;
use crate::score::{Candidate, Input};

/// Each name of a record finds this many others.
const NEAREST: usize = 10;
/// The number of random pairs that show what is unlike, and the similarity of unlike texts that counts for as many.
const RANDOM_PAIRS: usize = 2_000;
const PRIOR_UNLIKE: (f32, f32) = (0.3, 5.0);
/// The prior of [`Scale::agreement`], and the number of matches for which it counts.
const PRIOR_AGREEMENT: (f32, f32) = (0.85, 10.0);
const QUANTILES: usize = 20;
/// The scaled similarity that stands in for a rival which a record lacks.
const USUAL_RIVAL: f32 = 0.3;

/// The records that are nearest to those that `is_wanted`, within the block and in each source that it is compared with.
pub(super) fn partners(
    input: &Input,
    is_wanted: &(dyn Fn(RecordId) -> bool + Sync),
    monitor: &Monitor,
) -> Result<Vec<(RecordId, RecordId)>> {
    let mut blocks: BTreeMap<u32, Vec<RecordId>> = BTreeMap::new();
    for (record, origin) in RecordId::enumerate(&input.origins).filter(|(_, origin)| !origin.meanings.is_empty()) {
        origin.block.into_iter().for_each(|block| blocks.entry(block).or_default().push(record));
    }
    let names = |records: &mut dyn Iterator<Item = &RecordId>| -> (Vec<RecordId>, Vec<Vector>) {
        records.flat_map(|record| input.origins[*record].meanings.iter().map(|own| (*record, own.clone()))).unzip()
    };
    let are_together = |a: &RecordId, b: &RecordId| input.origins[*a].source == input.origins[*b].source;
    let mut pairs = Vec::new();
    for block in blocks.values() {
        // A row of a list searches only when it has changed. Otherwise the queries find it.
        let is_whole = block.iter().all(|record| is_wanted(*record));
        let searches =
            |it: &&RecordId| is_wanted(**it) && (!input.is_lookup || !is_whole || input.origins[**it].is_query);
        for source in block.chunk_by(are_together) {
            let may_pair = |record: &&RecordId| input.schema.within_sources || !are_together(record, &source[0]);
            let (seekers, sought) = names(&mut block.iter().filter(searches).filter(may_pair));
            let (holders, among) = names(&mut source.iter());
            for (seeker, found) in seekers.into_iter().zip(nearest(&sought, &among, NEAREST, monitor)?) {
                pairs.extend(found.into_iter().map(|place| (seeker, holders[place])).filter(|(a, b)| a != b));
            }
        }
    }
    Ok(pairs)
}

/// Each record's best candidates by meaning, and by that and spelling together.
pub(super) struct Neighbours {
    by_meaning: Partners,
    joint: Partners,
}

/// Ranks a pair by its similarity and its own log-odds.
fn joint(similarity: f32, log_odds: f32) -> f32 {
    similarity + log_odds.clamp(-BOUND, BOUND) / (2.0 * BOUND + 1.0)
}

impl Table {
    /// The similarity of the two most similar names of two records.
    pub(super) fn similarity(&self, [a, b]: [RecordId; 2]) -> f32 {
        let [own, others] = [a, b].map(|record| &self.meanings[record]);
        own.iter().flat_map(|own| others.iter().map(|other| own.similarity(other))).fold(0.0, f32::max)
    }
}

impl Neighbours {
    /// There are none without `--meaning`.
    pub(super) fn new(table: &Table, candidates: &[Candidate], log_odds: &[f32]) -> Option<Self> {
        table.meanings.first()?;
        let similarities = Vec::from_par_iter(candidates.par_iter().map(|it| table.similarity([it.left, it.right])));
        let both = Vec::from_iter(similarities.iter().zip(log_odds).map(|(own, log_odds)| joint(*own, *log_odds)));
        let [by_meaning, joint] =
            [similarities, both].map(|figures| Partners::new(table.entries.len(), candidates, &figures));
        Some(Self { by_meaning, joint })
    }

    pub(super) fn scale(&self, table: &Table, by_spelling: &Partners) -> Scale {
        let records = RecordId::below(table.entries.len());
        let drawn = least(records, 2 * RANDOM_PAIRS, |record| (table.entries[*record].sample_hash, *record));
        let (pairs, (prior, weight)) = (drawn.as_chunks().0, PRIOR_UNLIKE);
        let sum: f32 = pairs.iter().map(|pair| table.similarity(*pair)).sum();
        let is_seed = |(record, ..): &(RecordId, RecordId, f32)| !table.is_lookup || table.is_query(*record);
        let (mut agreeing, mut likely) = (PRIOR_AGREEMENT.0 * PRIOR_AGREEMENT.1, PRIOR_AGREEMENT.1);
        for (own, other, _) in by_spelling.best().filter(is_seed).filter(|(.., log_odds)| *log_odds > 0.0) {
            let similarity = table.similarity([own, other]);
            let nearer = self.by_meaning.rivals(table, [own, other]).take_while(|rival| *rival > similarity).count();
            (agreeing, likely) = (agreeing + 1.0 / (1.0 + nearer as f32), likely + 1.0);
        }
        let mut best = Vec::from_iter(self.by_meaning.best().filter(is_seed).map(|(.., similarity)| similarity));
        best.sort_unstable_by(f32::total_cmp);
        let nearest = (0..QUANTILES).filter_map(|place| best.get(best.len() * place / QUANTILES).copied()).collect();
        Scale { unlike: (sum + prior * weight) / (pairs.len() as f32 + weight), nearest, agreement: agreeing / likely }
    }

    pub(super) fn signals(
        &self,
        table: &Table,
        scale: &Scale,
        pair: Candidate,
        context: &Context,
        [log_odds, spelled]: [f32; 2],
    ) -> Meaning {
        let ([a, b], raw) = ([pair.left, pair.right], table.similarity([pair.left, pair.right]));
        let scaled = |similarity: f32| (similarity - scale.unlike) / (1.0 - scale.unlike).max(0.01);
        let leads = |ends| {
            let mut rivals = [USUAL_RIVAL; NEAR_PARTNERS];
            rivals.iter_mut().zip(self.by_meaning.rivals(table, ends)).for_each(|(rival, own)| *rival = scaled(own));
            let near = rivals.iter().sum::<f32>() / NEAR_PARTNERS as f32;
            let best = self.joint.rivals(table, ends).next().map_or(0.0, scaled);
            [scaled(raw) - rivals[0], scaled(raw) - near, scaled(joint(raw, log_odds)) - best]
                .map(|lead| (10.0 * lead).asinh())
        };
        // Other queries say nothing of a query's own choice, and a stored list has none.
        let [own, other] = match (table.is_query(a), table.is_query(b)) {
            (true, false) => [leads([a, b]); 2],
            (false, true) => [leads([b, a]); 2],
            _ => [leads([a, b]), leads([b, a])],
        };
        Meaning {
            spelled_log_odds: spelled.clamp(-8.0, 12.0) / 2.0,
            similarity: 3.0 * scaled(raw),
            rank: scale.nearest.partition_point(|other| *other <= raw) as f32 / QUANTILES as f32,
            smaller_lead: own[0].min(other[0]),
            larger_lead: own[0].max(other[0]),
            smaller_near_lead: own[1].min(other[1]),
            larger_near_lead: own[1].max(other[1]),
            own_log_odds: context.own_log_odds,
            spelled_lead: context.smaller_free_lead,
            smaller_joint_lead: own[2].min(other[2]),
            larger_joint_lead: own[2].max(other[2]),
            share_of_fewer: context.share_of_fewer,
            agreement: 4.0 * (1.0 - scale.agreement),

            similar_grams: 3.0 * pair.cosine as f32,
            unique_sides: context.unique_sides,
            is_lookup: context.is_lookup,
            person: context.person,
            few_records: context.few_records,
        }
    }
}
