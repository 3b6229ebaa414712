//! What `--learn` adds to the log-odds of a pair: a logistic regression on a reviewer's verdicts.
//!
//! The model's own log-odds are its offset, and every weight has a standard normal prior. So without verdicts it adds
//! nothing, and a few verdicts move only the weights that they bear on.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::plus::probability;
use crate::text::round9;

const SWEEPS: usize = 60;

/// The hash of each feature's name, with its value. A feature that may matter more is given larger values.
pub(crate) type Features = Vec<(u64, f64)>;

/// A pair to learn from.
pub(crate) struct Example {
    pub features: Features,
    pub log_odds: f64,
    /// The chance that it is a match, which is 0 or 1 for a verdict.
    pub label: f64,
    pub weight: f64,
}

/// The weight of each feature. It is part of the stored format.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Correction(BTreeMap<u64, f64>);

impl Correction {
    /// Finds the likeliest weights by Newton's method, one weight at a time.
    pub(crate) fn fit(examples: &[Example]) -> Self {
        let mut holders: BTreeMap<u64, Vec<(usize, f64)>> = BTreeMap::new();
        for (place, example) in examples.iter().enumerate() {
            example.features.iter().for_each(|(key, value)| holders.entry(*key).or_default().push((place, *value)));
        }
        let mut log_odds: Vec<f64> = examples.iter().map(|example| example.log_odds).collect();
        let mut weights = vec![0.0; holders.len()];
        for _ in 0..SWEEPS {
            for (weight, holders) in weights.iter_mut().zip(holders.values()) {
                let (mut slope, mut curvature, mut largest) = (-*weight, 1.0, 0.0_f64);
                for &(place, value) in holders {
                    let (example, chance) = (&examples[place], probability(log_odds[place]));
                    slope += example.weight * value * (example.label - chance);
                    curvature += example.weight * value * value * chance * (1.0 - chance);
                    largest = largest.max(value.abs());
                }
                // A step moves no log-odds by more than 1, since the curvature holds only nearby.
                let step = slope / f64::max(curvature, slope.abs() * largest);
                *weight += step;
                holders.iter().for_each(|(place, value)| log_odds[*place] += step * value);
            }
        }
        Self(holders.into_keys().zip(weights.into_iter().map(round9)).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What it adds to the log-odds of a pair.
    pub(crate) fn of(&self, features: &Features) -> f64 {
        features.iter().filter_map(|(key, value)| Some(self.0.get(key)? * value)).sum()
    }
}

/// How well the examples so far have settled each weight.
#[derive(Default)]
pub(crate) struct Certainty(FxHashMap<u64, f64>);

impl Certainty {
    /// Counts a pair whose chance of being a match is `score`.
    pub(crate) fn add(&mut self, features: &Features, score: f64) {
        for (key, value) in features {
            *self.0.entry(*key).or_insert(1.0) += value * value * score * (1.0 - score);
        }
    }

    /// The variance of the correction of a pair, if the weights are taken to be independent.
    pub(crate) fn variance(&self, features: &Features) -> f64 {
        features.iter().map(|(key, value)| value * value / self.0.get(key).unwrap_or(&1.0)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_are_where_the_posterior_has_no_slope() {
        let mut random = fastrand::Rng::with_seed(7);
        let example = |_| {
            let features: Features = (0..4).map(|key| (key, 3.0 * random.f64() - 1.5)).collect();
            let label = f64::from(features[0].1 > features[1].1);
            Example { features, log_odds: 8.0 * random.f64() - 4.0, label, weight: 1.0 }
        };
        let examples: Vec<Example> = (0..50).map(example).collect();
        let correction = Correction::fit(&examples);
        assert!(correction.0[&0] > 1.0 && correction.0[&1] < -1.0, "{correction:?}");
        for (key, weight) in &correction.0 {
            let miss = |one: &Example| one.label - probability(one.log_odds + correction.of(&one.features));
            let slope: f64 = examples.iter().map(|one| miss(one) * one.features[*key as usize].1).sum();
            assert!((slope - weight).abs() < 1e-6);
        }
    }
}
