//! `--learn`: describes pairs by features, and corrects their scores by what the verdicts have shown of those.
//!
//! A stored [`Correction`] names its features by their hashes, so a feature must keep its meaning or get a new name.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Dataset;
use crate::error::Result;
use crate::groups::Groups;
use crate::ids::RecordId;
use crate::score::correction::{Correction, Example, Features};
use crate::score::plus::{log_odds, probability};
use crate::score::{Candidate, Model, Part};
use crate::text::{fingerprint, normalise, round9};

/// A pair below these log-odds is not corrected. Verdicts would seldom lift it to a match, and most candidates are such.
const HOPELESS: f64 = -4.5;
/// Log-odds count only up to this size, either way.
const BOUND: f64 = 7.0;
/// This many of the words that two texts share are features, and as many of the others.
const MOST_WORDS: usize = 24;
/// This many likely candidates are examples too, with their own scores as labels, and as many unlikely ones. Each kind weighs
/// as much as this many verdicts.
const PSEUDO_LABELS: (usize, f64) = (200, 8.0);
/// Each kind weighs so much more for the square of the [excess surprise](excess_surprise). Verdicts on mistakes alone would
/// otherwise turn the model around.
const PASSED_OVER: f64 = 40.0;
/// The verdicts are balanced as if there were this many more of each kind.
const PRIOR_VERDICTS: f64 = 5.0;

/// A model, with what it takes to ask it about any two records.
#[derive(Clone, Copy)]
pub(super) struct Uncorrected<'a> {
    pub dataset: &'a Dataset<'a>,
    pub model: &'a dyn Model,
}

impl Uncorrected<'_> {
    pub(super) fn score(&self, pair: Candidate) -> f64 {
        if self.dataset.is_same_by_rule(pair.left, pair.right) { 1.0 } else { round9(self.model.score(pair)) }
    }
}

/// A record's candidates, by the model's own scores.
#[derive(Clone, Copy, Default)]
struct Partners {
    best: RecordId,
    /// The two highest scores.
    top: [f64; 2],
    sum: f64,
}

pub(crate) struct Learning {
    /// The model's own score of each candidate.
    uncorrected: Vec<f64>,
    partners: Vec<Partners>,
    /// For each record, its likely matches in order.
    likely: Groups<RecordId, RecordId>,
    pub correction: Correction,
}

fn bounded_log_odds(score: f64) -> f64 {
    log_odds(score).clamp(-BOUND, BOUND)
}

impl Learning {
    pub(super) fn new(dataset: &Dataset, uncorrected: Vec<f64>, correction: Correction) -> Self {
        let mut partners = vec![Partners::default(); dataset.records.nodes.len()];
        for (pair, &score) in dataset.candidates.iter().zip(&uncorrected).filter(|(pair, _)| pair.left != pair.right) {
            for (own, other) in [(pair.left, pair.right), (pair.right, pair.left)] {
                let own = &mut partners[own];
                own.sum += score;
                if score > own.top[0] {
                    (own.best, own.top) = (other, [score, own.top[0]]);
                } else {
                    own.top[1] = own.top[1].max(score);
                }
            }
        }
        let likely = dataset
            .candidates
            .iter()
            .zip(&uncorrected)
            .filter(|(pair, score)| pair.left != pair.right && **score >= 0.5);
        let ends = likely.flat_map(|(pair, _)| [(pair.left, pair.right), (pair.right, pair.left)]);
        let likely = Groups::from_pairs(partners.len(), ends);
        Self { uncorrected, partners, likely, correction }
    }

    /// Fits the correction to verdicts on pairs of records.
    pub(super) fn fit(&mut self, model: Uncorrected, verdicts: &[(RecordId, RecordId, bool)]) {
        let weight_of_same = self.weight_of_same();
        let example = |pair: Candidate, score: f64, label: f64, weight: f64| Example {
            features: self.features(model, pair, score),
            log_odds: bounded_log_odds(score),
            label,
            weight,
        };
        let of_verdict = |&(a, b, is_same): &(RecordId, RecordId, bool)| {
            let pair = model.dataset.candidate(a, b);
            let score = model.score(pair);
            self.is_corrected(score)
                .then(|| example(pair, score, is_same.into(), if is_same { weight_of_same } else { 1.0 }))
        };
        let mut examples: Vec<Example> = verdicts.par_iter().filter_map(of_verdict).collect();
        balance(&mut examples);
        if !examples.is_empty() {
            let weight_of_side = PSEUDO_LABELS.1 + PASSED_OVER * excess_surprise(&examples).powi(2);
            let open =
                model.dataset.candidates.iter().zip(&self.uncorrected).filter(|(_, own)| self.is_corrected(**own));
            let (likely, unlikely): (Vec<_>, Vec<_>) = open.partition(|(_, score)| **score >= 0.5);
            for side in [likely, unlikely] {
                let drawn = side.iter().step_by(side.len().div_ceil(PSEUDO_LABELS.0).max(1));
                let weight = weight_of_side / drawn.len() as f64;
                examples.extend(drawn.map(|(pair, score)| example(**pair, **score, **score, weight)));
            }
        }
        self.correction = Correction::fit(&examples);
    }

    /// The lower F1 is, the lower the chance from which a pair should be linked. Counting a verdict of "same" for more moves
    /// that chance to a score of 0.5. F1 is estimated from the model's own scores.
    fn weight_of_same(&self) -> f64 {
        let linked = self.uncorrected.iter().filter(|score| **score >= 0.5);
        let expected: f64 = self.uncorrected.iter().sum();
        let f1 = 2.0 * linked.clone().sum::<f64>() / (linked.count() as f64 + expected + 1.0);
        (1.0 + 5.0 * (1.0 - f1)).min(3.0)
    }

    /// Equal records stay a match, and those that have nothing in common stay none.
    fn is_corrected(&self, score: f64) -> bool {
        score < 1.0 && log_odds(score) > HOPELESS
    }

    /// The corrected score of each candidate.
    pub(super) fn scores(&self, model: Uncorrected) -> Result<Vec<f64>> {
        let scored = model.dataset.candidates.par_iter().zip(&self.uncorrected);
        let scores = scored.map(|(pair, score)| self.correct(model, *pair, *score)).collect();
        model.dataset.monitor.check().map(|()| scores)
    }

    pub(super) fn correct(&self, model: Uncorrected, pair: Candidate, score: f64) -> f64 {
        let corrected = |added| round9(probability(log_odds(score) + added)).min(0.999_999);
        self.added(model, pair, score).map_or(score, corrected)
    }

    /// What the verdicts add to the log-odds of a pair, given the model's own score.
    pub(super) fn added(&self, model: Uncorrected, pair: Candidate, score: f64) -> Option<f64> {
        (!self.correction.is_empty() && self.is_corrected(score))
            .then(|| self.correction.of(&self.features(model, pair, score)))
    }

    /// Each value is scaled by how far one standard deviation of its weight should move the log-odds.
    pub(super) fn features(&self, model: Uncorrected, pair: Candidate, score: f64) -> Features {
        let own =
            [("constant", 0.5), ("log-odds", 0.15 * bounded_log_odds(score)), ("cosine", 2.0 * (pair.cosine - 0.5))];
        let mut features: Features = own.into_iter().chain(self.among_rivals(pair, score)).map(hashed).collect();
        for Part { part, signal, log_odds, .. } in model.model.parts(pair) {
            let key = fingerprint(&part).rotate_left(1) ^ fingerprint(signal);
            features.extend([(key, 0.12 * log_odds.unwrap_or_default().clamp(-6.0, 6.0)), (!key, 0.7)]);
        }
        let Dataset { records, rows, .. } = model.dataset;
        features.extend(of_words([pair.left, pair.right].map(|record| records.row(rows, record).matched_text())));
        features
    }

    /// How far the pair leads the other candidates of its records, and how many likely matches the two have in common.
    fn among_rivals(&self, pair: Candidate, score: f64) -> [(&'static str, f64); 8] {
        let ends = [(pair.left, pair.right), (pair.right, pair.left)];
        let [less_lead, more_lead] = ascending(ends.map(|(record, other)| {
            let partners = self.partners[record];
            let rival = partners.top[usize::from(partners.best == other)];
            (bounded_log_odds(score) - bounded_log_odds(rival)).clamp(-3.0, 3.0)
        }));
        let [fewer, more] = ascending(ends.map(|(record, _)| (self.partners[record].sum - score).max(0.0).ln_1p()));
        let [ours, theirs] = [pair.left, pair.right].map(|record| self.likely.get(record));
        let common = ours.iter().filter(|other| theirs.binary_search(other).is_ok()).count() as f64;
        let own_link = f64::from(ours.binary_search(&pair.right).is_ok());
        let [few, many] = ascending([ours, theirs].map(|likely| likely.len() as f64 - own_link));
        [
            ("smaller lead", 0.25 * less_lead),
            ("larger lead", 0.25 * more_lead),
            ("best of both", if less_lead >= 0.0 { 0.5 } else { -0.5 }),
            ("fewer partners", 0.4 * fewer),
            ("more partners", 0.4 * more),
            ("common matches", common / (few + 0.5)),
            ("fewer own matches", (few - common) / (few + 0.5)),
            ("more own matches", (many - common) / (many + 0.5)),
        ]
    }
}

/// How much further the verdicts are from the model's scores than coin tosses would be, beyond chance. It is about 0 for
/// answers to questions. It is large for someone who has marked only mistakes, and passed over the pairs that were right.
fn excess_surprise(examples: &[Example]) -> f64 {
    let surprise = examples.iter().map(|example| (example.label - probability(example.log_odds)).abs() - 0.5);
    (surprise.sum::<f64>() - 0.3 * (examples.len() as f64).sqrt()).max(0.0)
}

/// Makes the two kinds of verdict weigh about the same. Which kind there is more of says more about the pairs that were
/// chosen than about the table.
fn balance(examples: &mut [Example]) {
    let same: f64 = examples.iter().map(|example| example.label).sum();
    let ratio = ((examples.len() as f64 - same + PRIOR_VERDICTS) / (same + PRIOR_VERDICTS)).sqrt();
    examples.iter_mut().for_each(|example| example.weight *= if example.label == 1.0 { ratio } else { 1.0 / ratio });
}

/// Which words two texts share and which they do not, and how many of each.
fn of_words(texts: [&str; 2]) -> Features {
    let [left, right] = texts.map(|text| normalise(text).split(' ').map(fingerprint).collect::<BTreeSet<u64>>());
    let shared = left.intersection(&right).count() as f64;
    let [few, many] = ascending([&left, &right].map(|words| words.len() as f64 - shared));
    let counts = [
        ("shared words", 0.5 * (shared.ln_1p() - 1.2)),
        ("fewer own words", 0.5 * (few.ln_1p() - 0.7)),
        ("more own words", 0.5 * (many.ln_1p() - 1.0)),
    ];
    let both_counts = (fingerprint("own words").wrapping_add((8.0 * few.min(3.0) + many.min(4.0)) as u64), 0.4);
    // Each word of a long text counts for less, so that long texts do not decide more than short ones.
    let [of_differing, of_shared] = [few + many, shared].map(|words| (3.0 / words.max(3.0)).sqrt());
    let differing = left.symmetric_difference(&right).take(MOST_WORDS).map(|word| (word.rotate_left(2), of_differing));
    let common = left.intersection(&right).take(MOST_WORDS).map(|word| (word.rotate_left(3), 0.4 * of_shared));
    counts.into_iter().map(hashed).chain([both_counts]).chain(differing).chain(common).collect()
}

fn hashed((name, value): (&str, f64)) -> (u64, f64) {
    (fingerprint(name), value)
}

fn ascending([a, b]: [f64; 2]) -> [f64; 2] {
    [a.min(b), a.max(b)]
}
