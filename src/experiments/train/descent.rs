//! Trains one network by stochastic gradient descent with Adam, under its signals' directions.

use crate::score::plus::network::{Network, UNITS, Units, activate};
use crate::score::plus::signals::{Direction, Signal};

const BATCH: usize = 256;
/// The step size at the start. It falls evenly to 0.
const STEP: f32 = 0.01;
/// The pull of every weight towards 0, which keeps the network smooth where no table has taught it.
const DECAY: f32 = 8e-4;
/// A true pair counts this much more than a false one. A table that is new to the networks has looser matches than they
/// expect, and this brings the scores of such tables back to their shares of true pairs.
const MATCH_WEIGHT: f32 = 1.7;

pub(super) struct Example {
    pub signals: Box<[f32]>,
    pub is_match: bool,
    pub weight: f32,
}

/// The rows of parameters: one for each signal, and then the biases, the outputs and the base.
fn rows(network: &mut Network) -> impl Iterator<Item = &mut [f32]> {
    let rest = [&mut network.biases[..], &mut network.outputs, std::slice::from_mut(&mut network.base)];
    network.weights.iter_mut().map(|row| &mut row[..]).chain(rest)
}

pub(super) fn train(examples: &[&Example], signals: &[Signal], batches: usize) -> Network {
    let mut rng = fastrand::Rng::with_seed(1);
    let blank = Network { weights: vec![[0.0; UNITS]; signals.len()], ..Network::default() };
    // The signals are centred while they are learned, so that a weight can move without the bias.
    let mean = |signal: usize| {
        examples.iter().step_by(16).map(|it| it.signals[signal]).sum::<f32>() / examples.len().div_ceil(16) as f32
    };
    let means: Vec<f32> = (0..signals.len()).map(mean).collect();
    let mut start = |sign: f32| -> Units {
        std::array::from_fn(|_| if sign == 0.0 { 0.6 * rng.f32() - 0.3 } else { 0.3 * sign * rng.f32().powi(4) })
    };
    let weights = signals.iter().map(|signal| start(signal.direction.sign())).collect();
    let mut network = Network { weights, biases: start(0.0), outputs: [0.2; UNITS], base: -2.0 };
    let signs: Vec<f32> = signals.iter().map(|signal| signal.direction.sign()).chain([0.0, 1.0, 0.0]).collect();
    let (mut first, mut second) = (blank.clone(), blank.clone());
    let scale = examples.len() as f32
        / examples.iter().filter(|it| it.is_match).map(|it| it.weight).sum::<f32>()
        / BATCH as f32;
    // A setting could tell the training tables apart, so it is held back more. The biases and the base are free.
    let decay = |signal: &Signal| if signal.direction == Direction::Setting { 2.0 * DECAY } else { DECAY };
    let decays: Vec<f32> = signals.iter().map(decay).chain([0.0, DECAY, 0.0]).collect();
    let mut centred = vec![0.0; signals.len()];
    for batch in 0..batches {
        let mut slopes = blank.clone();
        for example in (0..BATCH).map(|_| examples[rng.usize(..examples.len())]) {
            centred
                .iter_mut()
                .zip(example.signals.iter().zip(&means))
                .for_each(|(own, (value, mean))| *own = value - mean);
            let units = activate(network.sums(&centred));
            let miss = 1.0 / (1.0 + (-network.output(&units)).exp()) - f32::from(example.is_match);
            let error = miss * example.weight * scale * if example.is_match { MATCH_WEIGHT } else { 1.0 };
            if miss.abs() < 1e-4 {
                continue;
            }
            let of_sums: Units =
                std::array::from_fn(|unit| if units[unit] == 0.0 { 0.0 } else { error * network.outputs[unit] });
            for (value, row) in centred.iter().zip(&mut slopes.weights).chain([(&1.0, &mut slopes.biases)]) {
                (0..UNITS).for_each(|unit| row[unit] += value * of_sums[unit]);
            }
            (0..UNITS).for_each(|unit| slopes.outputs[unit] += error * units[unit]);
            slopes.base += error;
        }
        let step = STEP * (1.0 - batch as f32 / batches as f32) * (batch as f32 / 200.0).min(1.0);
        let all = rows(&mut network).zip(rows(&mut slopes)).zip(rows(&mut first).zip(rows(&mut second))).zip(&signs);
        for ((((weights, slopes), (first, second)), sign), decay) in all.zip(&decays) {
            for (((weight, slope), first), second) in weights.iter_mut().zip(slopes).zip(first).zip(second) {
                let slope = *slope + decay * *weight + 1e-12;
                (*first, *second) = (0.9 * *first + 0.1 * slope, 0.995 * *second + 0.005 * slope * slope);
                *weight -= step * *first / (second.sqrt() + 1e-8);
                *weight = if *weight * sign < 0.0 || weight.abs() < 1e-7 { 0.0 } else { *weight };
            }
        }
    }
    network.biases = network.sums(&Vec::from_iter(means.iter().map(|mean| -mean)));
    network
}
