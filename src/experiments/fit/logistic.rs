//! Logistic regression whose weights keep their signs.

use rayon::prelude::*;

use crate::score::plus::probability;
use crate::score::plus::title::signals::{Signal, dot};

/// Against examples that weigh 1 for all true pairs of a set.
const RIDGE: f64 = 0.002;

const STEPS: usize = 5;
/// Far from the optimum a full step can overshoot, so no weight moves further at once.
const LONGEST_STEP: f64 = 3.0;

pub(super) struct Example {
    pub values: Vec<f64>,
    pub is_match: bool,
    pub weight: f64,
}

pub(super) fn improve(weights: &mut [f64], examples: &[Example], signals: &[&Signal]) {
    newton(weights, signals, |weights| {
        examples.par_chunks(4096).map(|examples| derivatives(examples, weights)).collect()
    });
}

/// Newton's method, each step solved within the signs by coordinate descent. `derivatives` gives, for each share of the
/// examples, the rows of the Hessian and then the gradient.
pub(super) fn newton(weights: &mut [f64], signals: &[&Signal], derivatives: impl Fn(&[f64]) -> Vec<Vec<f64>>) {
    let size = signals.len();
    for _ in 0..STEPS {
        let sums = derivatives(weights);
        let sum: Vec<f64> = (0..size * (size + 1)).map(|place| sums.iter().map(|sums| sums[place]).sum()).collect();
        let start = weights.to_vec();
        for (i, signal) in signals.iter().enumerate().cycle().take(400 * size) {
            let ridge = if signal.sign == 0 { 1e-9 } else { RIDGE };
            let moved: f64 = (0..size).map(|j| sum[i * size + j] * (weights[j] - start[j])).sum();
            let best = weights[i] - (sum[size * size + i] + moved + ridge * weights[i]) / (sum[i * size + i] + ridge);
            weights[i] = if best * f64::from(signal.sign) < 0.0 { 0.0 } else { best };
        }
        let longest = weights.iter().zip(&start).map(|(new, old)| (new - old).abs()).fold(LONGEST_STEP, f64::max);
        weights.iter_mut().zip(start).for_each(|(new, old)| *new = old + (*new - old) * LONGEST_STEP / longest);
    }
}

fn derivatives(examples: &[Example], weights: &[f64]) -> Vec<f64> {
    let size = weights.len();
    let mut sums = vec![0.0; size * (size + 1)];
    for Example { values, is_match, weight } in examples {
        let chance = probability(dot(values, weights));
        let factors =
            values.iter().map(|value| value * chance * (1.0 - chance)).chain([chance - f64::from(u8::from(*is_match))]);
        for (row, factor) in sums.chunks_mut(size).zip(factors).filter(|(_, factor)| *factor != 0.0) {
            row.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * factor * value);
        }
    }
    sums
}
