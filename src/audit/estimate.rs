//! Turns the answers into precision and recall, with their intervals.
//!
//! The log-odds of a stratum's share of true pairs are those that its mean score suggests, shifted and stretched by amounts that the
//! strata of one fate share, plus a deviation of its own. All have normal priors, and the posterior is drawn by elliptical
//! slice sampling (Murray, Adams and MacKay, 2010).

use std::f64::consts::TAU;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::population::{Fate, Population, Stratum};
use crate::rules::Judged;
use crate::score::plus::probability;

/// The standard deviations of the shift, of the stretch, and of a stratum's own deviation.
const PRIORS: (f64, f64, f64) = (1.1, 0.12, 0.55);
/// The number of draws that are dropped, and of those that are kept.
const DRAWS: (usize, usize) = (200, 3_000);
const THRESHOLDS: [f64; 7] = [0.08, 0.2, 0.35, 0.5, 0.7, 0.85, 0.95];

/// A posterior median with its 95% interval.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

/// What an audit has found. It is part of the stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Estimate {
    pub date: String,
    pub answers: usize,
    /// The answers on pairs that this result would not have drawn, which are not used.
    pub other_answers: usize,
    pub precision: Interval,
    pub recall: Interval,
    /// The true pairs that are not linked.
    pub duplicates_left: Interval,
    pub answers_to_halve: usize,
    /// For each of some thresholds, the precision and the recall if the scored pairs that reach it were linked.
    pub by_threshold: Vec<(f64, Interval, Interval)>,
    pub strata: Vec<Answered>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Answered {
    pub fate: Fate,
    pub score: f64,
    pub pairs: f64,
    pub answers: usize,
    pub same: usize,
}

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos()
}

impl Interval {
    fn of(draws: impl Iterator<Item = f64>) -> Self {
        let mut all = Vec::from_iter(draws);
        all.sort_unstable_by(f64::total_cmp);
        let [low, estimate, high] = [0.025, 0.5, 0.975].map(|share| all[(share * all.len() as f64) as usize]);
        Self { estimate, low, high }
    }
}

/// Draws of the number of true pairs in each of the strata of one fate.
fn true_pairs(strata: &[&Answered], rng: &mut Rng) -> Vec<Vec<f64>> {
    let centres = Vec::from_iter(strata.iter().map(|it| it.fate.expected(it.score)));
    let likelihood = |deviations: &[f64]| -> f64 {
        let each = strata.iter().zip(&centres).zip(deviations);
        let own = |it: &Answered, odds: f64| it.same as f64 * odds - it.answers as f64 * odds.exp().ln_1p();
        each.map(|((it, centre), deviation)| own(it, centre + deviation)).sum()
    };
    let mut now = vec![0.0; strata.len()];
    let step = |_| {
        let (shift, stretch) = (PRIORS.0 * normal(rng), PRIORS.1 * normal(rng));
        let other = Vec::from_iter(centres.iter().map(|centre| shift + stretch * centre + PRIORS.2 * normal(rng)));
        let (least, mut angle) = (likelihood(&now) + (1.0 - rng.f64()).ln(), TAU * rng.f64());
        let mut bracket = [angle - TAU, angle];
        loop {
            let next =
                Vec::from_iter(now.iter().zip(&other).map(|(now, other)| now * angle.cos() + other * angle.sin()));
            if likelihood(&next) >= least {
                now = next;
                break;
            }
            bracket[usize::from(angle > 0.0)] = angle;
            angle = bracket[0] + (bracket[1] - bracket[0]) * rng.f64();
        }
        let count = |((it, centre), deviation): ((&&Answered, &f64), &f64)| {
            let (open, share) = ((it.pairs - it.answers as f64).max(0.0), probability(centre + deviation));
            it.same as f64
                + (open * share + (open * share * (1.0 - share)).sqrt() * normal(rng)).round().clamp(0.0, open)
        };
        strata.iter().zip(&centres).zip(&now).map(count).collect()
    };
    (0..DRAWS.0 + DRAWS.1).map(step).skip(DRAWS.0).collect()
}

impl Population {
    /// It is None until some pair of the population has an answer.
    pub(crate) fn estimate(&self, answers: &[Judged]) -> Option<Estimate> {
        let start =
            |&Stratum { fate, score, pairs, .. }: &Stratum| Answered { fate, score, pairs, answers: 0, same: 0 };
        let mut strata = Vec::from_iter(self.strata.iter().map(start));
        // Of several answers on one pair, the last counts.
        let answers = rustc_hash::FxHashMap::from_iter(answers.iter().map(|answer| (answer.rows, answer.is_same)));
        for (place, is_same) in
            answers.iter().filter_map(|(rows, is_same)| Some((*self.stratum_of.get(rows)?, *is_same)))
        {
            (strata[place].answers, strata[place].same) =
                (strata[place].answers + 1, strata[place].same + usize::from(is_same));
        }
        let (used, rng) =
            (Some(strata.iter().map(|it| it.answers).sum()).filter(|used| *used > 0)?, &mut Rng::with_seed(0));
        let of_fates =
            Fate::ALL.map(|fate| true_pairs(&Vec::from_iter(strata.iter().filter(|it| it.fate == fate)), rng));
        let draws = Vec::from_iter((0..DRAWS.1).map(|draw| of_fates.each_ref().map(|own| &own[draw][..]).concat()));
        let found = |draw: &[f64], is_linked: &dyn Fn(&Answered) -> bool| -> f64 {
            strata.iter().zip(draw).filter(|(it, _)| is_linked(it)).map(|(_, pairs)| pairs).sum()
        };
        let share = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 1.0 };
        let measures = |is_linked: &dyn Fn(&Answered) -> bool| {
            let linked = strata.iter().filter(|it| is_linked(it)).map(|it| it.pairs).sum();
            let precision = Interval::of(draws.iter().map(|draw| share(found(draw, is_linked), linked)));
            (precision, Interval::of(draws.iter().map(|draw| share(found(draw, is_linked), draw.iter().sum()))))
        };
        let (precision, recall) = measures(&|it| it.fate == Fate::Linked);
        let at = |threshold: f64| {
            let (precision, recall) = measures(&|it| it.fate != Fate::Unseen && it.score >= threshold);
            (threshold, precision, recall)
        };
        Some(Estimate {
            date: jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date().to_string(),
            answers: used,
            other_answers: answers.len() - used,
            precision,
            recall,
            duplicates_left: Interval::of(draws.iter().map(|draw| found(draw, &|it| it.fate != Fate::Linked))),
            // An interval narrows with the root of the number of answers.
            answers_to_halve: (3 * used).min(self.stratum_of.len() - used),
            by_threshold: THRESHOLDS.map(at).into(),
            strata,
        })
    }
}
