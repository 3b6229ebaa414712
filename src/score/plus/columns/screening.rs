//! Finds the attributes that say nothing about which records match, such as noise or the time of an import.
//!
//! Some pairs are likely matches by everything but the attribute. It is kept unless there are enough of those, and they
//! agree on it no more often than random pairs do.

use rustc_hash::FxHashSet;

use super::estimate::Estimate;
use super::table::Table;
use crate::ids::RecordId;
use crate::score::Input;
use crate::score::plus::counts::Counts;
use crate::text::fingerprint;

/// A pair is a likely match from these log-odds. Texts that are no names also make one from this cosine, unless more
/// than so many records have one of them, as the branches of a chain do.
const LIKELY: f64 = 2.0;
const CLOSE_TEXTS: f64 = 0.8;
const RARE_TEXT: u32 = 8;
/// So many likely matches are needed to judge a column, and at most so many are used.
const LEAST_PAIRS: usize = 12;
const MOST_PAIRS: usize = 3_000;
/// A column must agree more often than chance by so many standard deviations.
const SIGNIFICANT: f64 = 4.0;

type Pair = (RecordId, RecordId);

/// Keeps at most one pair for each record, so that the pairs are independent.
fn disjoint(pairs: impl Iterator<Item = Pair>) -> Vec<Pair> {
    let mut seen = FxHashSet::default();
    let pairs: Vec<Pair> =
        pairs.filter(|(a, b)| a != b && !seen.contains(b) && seen.insert(*a) && seen.insert(*b)).collect();
    pairs.iter().copied().step_by(pairs.len().div_ceil(MOST_PAIRS).max(1)).collect()
}

/// The pairs whose texts alone make them likely matches. Equal names do not, since people have namesakes.
fn close_texts(table: &Table, input: &Input) -> Vec<Pair> {
    if table.columns.iter().any(|values| values.column.is_name_in_text()) {
        return Vec::new();
    }
    let hashes: Vec<u64> = input.records.iter().map(|record| fingerprint(&record.text.to_lowercase())).collect();
    let mut texts = Counts::default();
    hashes.iter().for_each(|hash| *texts.counts.entry(*hash).or_default() += 1);
    let is_rare = |record: RecordId| texts.of(hashes[record]) <= RARE_TEXT;
    let mut close: Vec<_> = input
        .candidates
        .iter()
        .filter(|pair| pair.cosine >= CLOSE_TEXTS && is_rare(pair.left) && is_rare(pair.right))
        .collect();
    close.sort_by(|a, b| b.cosine.total_cmp(&a.cosine));
    disjoint(close.into_iter().map(|pair| (pair.left, pair.right)))
}

/// The places of the columns that say nothing, in order.
pub(super) fn noise(table: &Table, estimate: &Estimate, input: &Input) -> Vec<usize> {
    let close_texts = close_texts(table, input);
    let Estimate { weights, candidates, .. } = estimate;
    let is_noise = |place: usize| {
        let is_likely = |(_, row): &(&Pair, &[_])| {
            let without = row
                .iter()
                .enumerate()
                .map(|(other, comparison): (_, &Option<_>)| comparison.filter(|_| other != place));
            weights.log_odds(without) >= LIKELY
        };
        let by_columns = candidates.pairs.iter().zip(candidates.rows()).filter(is_likely).map(|(pair, _)| *pair);
        let likely = disjoint(close_texts.iter().copied().chain(by_columns));
        let levels: Vec<u8> = likely.iter().filter_map(|(a, b)| Some(table.compare_in(place, *a, *b)?.level)).collect();
        let (pairs, mut by_chance) = (levels.len() as f64, 0.0);
        let agrees_often = (0..).zip(&weights.columns[place].u).any(|(level, u)| {
            by_chance += u;
            let agreeing = levels.iter().filter(|own| **own <= level).count() as f64;
            // One agreement more than expected is never significant, however rare it is.
            agreeing - 1.0 - pairs * by_chance > SIGNIFICANT * (pairs * by_chance * (1.0 - by_chance)).max(0.0).sqrt()
        });
        levels.len() >= LEAST_PAIRS && !agrees_often
    };
    let columns = table.columns.iter().map(|values| &values.column).enumerate();
    columns
        .filter(|(place, column)| !column.is_in_text() && !column.is_contact && is_noise(*place))
        .map(|(place, _)| place)
        .collect()
}
