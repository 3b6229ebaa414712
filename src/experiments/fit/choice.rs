//! Fits the weights of the choice that a lookup makes, by conditional logistic regression.

use rayon::prelude::*;

use super::logistic::newton;
use crate::score::plus::title::signals::{Fit, dot};

/// A query, with the signals of each of its candidates.
pub(super) struct Query {
    pub candidates: Vec<(Vec<f64>, bool)>,
    /// The log-odds that a query of its set has a match among its candidates.
    pub prior: f64,
    pub weight: f64,
}

pub(super) fn fit(queries: &[&Query]) -> Vec<f64> {
    let mut weights = vec![0.0; Fit::LIST.len()];
    let signals: Vec<_> = Fit::LIST.iter().collect();
    for _ in 0..2 {
        newton(&mut weights, &signals, |weights| {
            queries.par_chunks(256).map(|queries| derivatives(queries, weights)).collect()
        });
    }
    weights
}

/// The rows of the Hessian of the loss, and then its gradient.
fn derivatives(queries: &[&Query], weights: &[f64]) -> Vec<f64> {
    let size = weights.len();
    let mut sums = vec![0.0; size * (size + 1)];
    let mut add = |row: usize, factor: f64, values: &[f64]| {
        sums[row * size..][..size].iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
    };
    for Query { candidates, prior, weight } in queries {
        let odds: Vec<f64> = candidates.iter().map(|(values, _)| (dot(values, weights) + prior).exp()).collect();
        let total = 1.0 + odds.iter().sum::<f64>();
        let of_matches: f64 =
            candidates.iter().zip(&odds).filter(|((_, is_match), _)| *is_match).map(|(_, odds)| odds).sum();
        let mut mean = vec![0.0; size];
        for ((values, is_match), odds) in candidates.iter().zip(odds) {
            let chance = odds / total;
            add(size, weight * (chance - if *is_match { odds / of_matches } else { 0.0 }), values);
            if chance > 1e-5 {
                mean.iter_mut().zip(values).for_each(|(mean, value)| *mean += chance * value);
                (0..size)
                    .filter(|row| values[*row] != 0.0)
                    .for_each(|row| add(row, weight * chance * values[row], values));
            }
        }
        (0..size).for_each(|row| add(row, -weight * mean[row], &mean));
    }
    sums
}
