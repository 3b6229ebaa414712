//! Fits the match weights to a table by expectation maximisation, with no labels.
//!
//! u comes from random pairs, m and the prior from the candidates, and the dependence between columns from pairs that
//! share a value. In each round, every pair counts as a match and as no match by the probability of the last round.

use rayon::prelude::*;

use super::dependence::update_dependence;
use super::sampling::draw;
use super::table::{Comparison, Table, Values};
use super::types::levels;
use super::weights::{ColumnWeights, Weights, shares};
use crate::error::Result;
use crate::ids::RecordId;
use crate::monitor::Monitor;
use crate::score::plus::probability;
use crate::score::plus::rivals::Rivals;
use crate::score::{ColumnType, Input};

const ROUNDS: usize = 12;
/// Ten random pairs are drawn for each record, within these bounds. For each column, a twentieth as many are drawn
/// from the pairs that are equal in it.
const RANDOM_PAIRS: (u64, u64) = (20_000, 100_000);
/// At most about so many candidates are compared, and of those that are not hopeless at most so many are fitted.
const COMPARED_CANDIDATES: usize = 2_000_000;
const FITTED_CANDIDATES: usize = 200_000;
const HOPELESS: f64 = -14.0;
/// How many pairs the priors of m and of u count for.
const PRIOR_MATCHES: f64 = 20.0;
const PRIOR_OTHERS: f64 = 50.0;
/// The separation is computed as if there were so many more matches of no probability, so that a few prove nothing.
const DOUBTFUL_MATCHES: f64 = 1.0;
/// The fit starts from so many matches for each record.
const FIRST_MATCH_RATE: f64 = 0.25;
/// A table is presumed to have this share of matches for each record beside those found, within these bounds. Otherwise
/// the only duplicate of a clean table could not be believed.
const PRESUMED_MATCH_RATE: f64 = 0.02;
const PRESUMED_MATCHES: (f64, f64) = (1.0, 5.0);
/// So many matches with wholly different dates do not count, since a few namesakes would otherwise prove each other.
const NAMESAKES: f64 = 5.0;
/// A dependence is learned only from pairs whose log-odds are below about minus this. If doubtful matches counted, their
/// agreements would raise the dependence, which would make further matches doubtful.
const CLEAR_MARGIN: f64 = 4.0;

/// Pairs of records, with how they agree on each column.
pub(super) struct Compared {
    pub pairs: Vec<(RecordId, RecordId)>,
    comparisons: Vec<Option<Comparison>>,
    width: usize,
}

impl Compared {
    fn new(table: &Table, pairs: Vec<(RecordId, RecordId)>) -> Self {
        let comparisons = pairs.par_iter().flat_map_iter(|(a, b)| table.compare(*a, *b)).collect();
        Self { pairs, comparisons, width: table.columns.len() }
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &[Option<Comparison>]> + Clone {
        self.comparisons.chunks(self.width)
    }

    fn log_odds(&self, weights: &Weights) -> Vec<f64> {
        self.comparisons.par_chunks(self.width).map(|row| weights.log_odds(row.iter().copied())).collect()
    }

    /// For each column and level, the sum of the weights of the pairs that show it.
    fn count(&self, columns: &[ColumnWeights], weights: impl Iterator<Item = f64>) -> Vec<Vec<f64>> {
        let mut counts: Vec<Vec<f64>> = columns.iter().map(|column| vec![0.0; column.m.len()]).collect();
        for (row, weight) in self.rows().zip(weights) {
            let compared = counts.iter_mut().zip(row).filter_map(|(counts, comparison)| Some((counts, (*comparison)?)));
            compared.for_each(|(counts, comparison)| counts[usize::from(comparison.level)] += weight);
        }
        counts
    }

    /// The same for the pairs that are no match, by a `margin` in log-odds.
    fn count_others(&self, weights: &Weights, margin: f64) -> Vec<Vec<f64>> {
        self.count(&weights.columns, self.log_odds(weights).into_iter().map(|log_odds| probability(-log_odds - margin)))
    }
}

fn update_u(columns: &mut [ColumnWeights], counts: &[Vec<f64>]) {
    for (column, counts) in columns.iter_mut().zip(counts) {
        // A level that no random pair shows may still be as common as half a pair.
        let counts: Vec<f64> =
            counts.iter().map(|count| count + 0.5 * (counts.iter().sum::<f64>() / 1e4).min(1.0)).collect();
        column.u = shares(&counts, levels(column.column.kind).iter().map(|level| level.u), PRIOR_OTHERS);
    }
}

fn update_m(columns: &mut [ColumnWeights], counts: &[Vec<f64>]) {
    for (column, counts) in columns.iter_mut().zip(counts) {
        let prior = levels(column.column.kind)
            .iter()
            .zip(&column.u)
            .map(|(level, u)| if column.column.has_times { *u } else { level.m });
        let mut counts = counts.clone();
        if let (ColumnType::Date, Some(different)) = (column.column.kind, counts.last_mut()) {
            *different = (*different - NAMESAKES).max(0.0);
        }
        column.m = shares(&counts, prior, PRIOR_MATCHES);
    }
}

/// Bounds the share of matches whose given names differ wholly by what the pairs with an equal birth date or e-mail
/// address show. The other pairs cannot show it, since they may be relatives, and the fit would then find households.
fn bound_given_names(columns: &mut [ColumnWeights], candidates: &Compared, chances: impl Iterator<Item = f64>) {
    let Some(given) = columns.iter().position(|weights| weights.column.is_given_name) else { return };
    let is_witness = |(weights, comparison): (&ColumnWeights, &Option<Comparison>)| {
        matches!(weights.column.kind, ColumnType::Date | ColumnType::Email)
            && comparison.is_some_and(|comparison| comparison.level == 0)
    };
    let witnessed =
        candidates.rows().zip(chances).map(|(row, chance)| chance * f64::from(columns.iter().zip(row).any(is_witness)));
    let prior = levels(ColumnType::Name).iter().map(|level| level.m);
    let bounds = shares(&candidates.count(columns, witnessed)[given], prior, PRIOR_MATCHES);
    if let Some((different, bound)) = columns[given].m.last_mut().zip(bounds.last()) {
        *different = different.min(*bound);
    }
}

/// A fit, and the candidates that it was made on.
pub(super) struct Estimate {
    pub weights: Weights,
    pub candidates: Compared,
    /// The expected number of matches among all candidates.
    pub matches: f64,
    /// Their mean probability.
    pub separation: f64,
}

/// Sorts the table's columns, the most telling first, and fits their weights.
pub(super) fn estimate(table: &mut Table, input: &Input, within_sources: bool, monitor: &Monitor) -> Result<Estimate> {
    table.columns.sort_by_cached_key(|values| (values.specificity() * 1e12) as u64);
    let table = &*table;
    let start = |values: &Values| {
        let none = vec![0.0; levels(values.column.kind).len()];
        let (records, collision_rate) = (values.counts.records, values.collision_rate());
        ColumnWeights {
            column: values.column.clone(),
            records,
            collision_rate,
            own_duplicates: 0.0,
            m: none.clone(),
            u: none,
            excess: Vec::new(),
        }
    };
    let wanted = (10 * input.records.len() as u64).clamp(RANDOM_PAIRS.0, RANDOM_PAIRS.1);
    let drawn = draw(&input.origins, within_sources, wanted, |_| Some(0));
    let (all_pairs, random) = (drawn.total.max(1) as f64, Compared::new(table, drawn.pairs));
    let prior = |matches: f64| (matches / (all_pairs - matches).max(matches)).ln();
    let columns = table.columns.iter().map(start).collect();
    let mut weights = Weights { columns, prior: prior(FIRST_MATCH_RATE * (input.records.len() as f64).min(all_pairs)) };
    let nothing = random.count(&weights.columns, std::iter::empty());
    let counts = random.count(&weights.columns, std::iter::repeat(1.0));
    update_u(&mut weights.columns, &counts);
    update_m(&mut weights.columns, &nothing);

    let distinct = input.candidates.iter().filter(|pair| pair.left != pair.right).map(|pair| (pair.left, pair.right));
    let first_step = input.candidates.len().div_ceil(COMPARED_CANDIDATES).max(1);
    let is_hopeful = |(a, b): &(RecordId, RecordId)| weights.log_odds(table.compare(*a, *b)) > HOPELESS;
    let hopeful: Vec<_> = distinct.step_by(first_step).collect::<Vec<_>>().into_par_iter().filter(is_hopeful).collect();
    let step = hopeful.len().div_ceil(FITTED_CANDIDATES).max(1);
    let candidates = Compared::new(table, hopeful.into_iter().step_by(step).collect());
    let sharing: Vec<Compared> = (table.columns.iter().take(table.columns.len() - 1))
        .map(|values| {
            let key = |record| Some(values.get(record)?.0.blocking_key());
            Compared::new(table, draw(&input.origins, within_sources, wanted / 20, key).pairs)
        })
        .collect();

    update_dependence(&mut weights.columns, &vec![nothing; sharing.len()]);
    let presumed = (PRESUMED_MATCH_RATE * input.records.len() as f64).clamp(PRESUMED_MATCHES.0, PRESUMED_MATCHES.1);
    let (mut matches, mut separation) = (0.0, 0.0);
    for _ in 0..ROUNDS {
        monitor.check()?;
        let mut log_odds = candidates.log_odds(&weights);
        let pairs = || candidates.pairs.iter().copied();
        let rivals = Rivals::new(&input.exclusive, pairs().zip(log_odds.iter().copied()));
        pairs().zip(&mut log_odds).for_each(|(pair, log_odds)| *log_odds = rivals.apply(pair, *log_odds));
        let chances = log_odds.iter().map(|log_odds| probability(*log_odds));
        matches = chances.clone().sum::<f64>() * (first_step * step) as f64;
        separation = chances.clone().map(|chance| chance * chance).sum::<f64>()
            / (chances.clone().sum::<f64>() + DOUBTFUL_MATCHES);
        let (of_matches, of_others) =
            (candidates.count(&weights.columns, chances.clone()), random.count_others(&weights, 0.0));
        let of_sharing: Vec<_> = sharing.iter().map(|sharing| sharing.count_others(&weights, CLEAR_MARGIN)).collect();
        update_u(&mut weights.columns, &of_others);
        update_m(&mut weights.columns, &of_matches);
        bound_given_names(&mut weights.columns, &candidates, chances);
        update_dependence(&mut weights.columns, &of_sharing);
        for (column, counts) in weights.columns.iter_mut().zip(&of_matches) {
            column.own_duplicates = 2.0 * counts[0] * (first_step * step) as f64 / f64::from(column.records.max(1));
        }
        weights.prior = prior(matches + presumed) + rivals.prior_gain(pairs().zip(log_odds.iter().copied()));
    }
    Ok(Estimate { weights, candidates, matches, separation })
}
