//! The trained part of the model: small monotone networks, and the file `weights.tsv` that holds them.
//!
//! A network has one hidden layer. Half of its units are convex and half concave, all count for a match, and the weights
//! of a signal have the sign of its [`Direction`]. So more evidence for a pair never lowers its score.

use std::sync::LazyLock;

use super::signals::{Context, Meaning, Signal, pair_signals};

/// The number of hidden units. More of them fit the training tables better, and other tables no better.
pub(crate) const UNITS: usize = 48;

pub(crate) type Units = [f32; UNITS];

#[derive(Clone)]
pub(crate) struct Network {
    /// For each signal, its weight in each unit.
    pub weights: Vec<Units>,
    pub biases: Units,
    pub outputs: Units,
    pub base: f32,
}

#[derive(Clone, Default)]
pub(crate) struct Networks {
    /// Scores a pair before the table has shown anything, which gives the first likely matches to learn from.
    pub first: Network,
    /// Scores a pair with what the table has shown.
    pub pair: Network,
    /// Gives the final score, from a pair's own and those of its rivals.
    pub context: Network,
    /// Under `--meaning`, gives the final score from that one and the embeddings.
    pub meaning: Network,
}

impl Default for Network {
    fn default() -> Self {
        Self { weights: Vec::new(), biases: [0.0; UNITS], outputs: [0.0; UNITS], base: 0.0 }
    }
}

pub(crate) fn activate(mut sums: Units) -> Units {
    let (convex, concave) = sums.split_at_mut(UNITS / 2);
    convex.iter_mut().for_each(|sum| *sum = sum.max(0.0));
    concave.iter_mut().for_each(|sum| *sum = sum.min(0.0));
    sums
}

impl Network {
    pub(crate) fn sums(&self, signals: &[f32]) -> Units {
        let mut sums = self.biases;
        // Most signals are 0. A mask of the others passes over them, where a test for each would often be mispredicted.
        for (values, weights) in signals.chunks(64).zip(self.weights.chunks(64)) {
            let mut others =
                (0..).zip(values).fold(0_u64, |mask, (place, value)| mask | u64::from(*value != 0.0) << place);
            while others != 0 {
                let place = others.trailing_zeros() as usize;
                let (value, weights) = (values[place], &weights[place]);
                (0..UNITS).for_each(|unit| sums[unit] += value * weights[unit]);
                others &= others - 1;
            }
        }
        sums
    }

    pub(crate) fn output(&self, units: &Units) -> f32 {
        self.base + units.iter().zip(&self.outputs).map(|(unit, weight)| unit * weight).sum::<f32>()
    }

    pub(crate) fn log_odds(&self, signals: &[f32]) -> f32 {
        self.output(&activate(self.sums(signals)))
    }

    /// What each signal adds to the log-odds of a `baseline`. Each unit's change is dealt out to the signals by how far
    /// they have moved it, as in DeepLIFT (Shrikumar et al., 2017).
    pub(super) fn shares(&self, signals: &[f32], baseline: &[f32]) -> Vec<f32> {
        let (from, to) = (self.sums(baseline), self.sums(signals));
        let (before, after) = (activate(from), activate(to));
        let slope = |unit: usize| match to[unit] - from[unit] {
            0.0 => 0.0,
            moved => self.outputs[unit] * (after[unit] - before[unit]) / moved,
        };
        let share = |((value, base), weights): ((&f32, &f32), &Units)| {
            (value - base) * (0..UNITS).map(|unit| weights[unit] * slope(unit)).sum::<f32>()
        };
        signals.iter().zip(baseline).zip(&self.weights).map(share).collect()
    }
}

impl Networks {
    /// Each network with its name in the file, and its signals.
    pub(crate) fn each(&mut self) -> [(&'static str, &mut Network, Vec<Signal>); 4] {
        [
            ("first", &mut self.first, pair_signals()),
            ("pair", &mut self.pair, pair_signals()),
            ("context", &mut self.context, Context::LIST.to_vec()),
            ("meaning", &mut self.meaning, Meaning::LIST.to_vec()),
        ]
    }

    /// A line of the file has a network's name, a signal's key or another name, and a number for each unit.
    pub(crate) fn shipped() -> &'static Self {
        static SHIPPED: LazyLock<Networks> = LazyLock::new(|| {
            let mut networks = Networks::default();
            for (name, network, signals) in networks.each() {
                let line = |key: &str| {
                    let start = format!("{name}\t{key}\t");
                    let line = include_str!("weights.tsv").lines().find_map(|line| line.strip_prefix(&start));
                    let mut numbers = line.unwrap_or_default().split('\t').map(|number| number.parse().unwrap_or(0.0));
                    std::array::from_fn(|_| numbers.next().unwrap_or(0.0))
                };
                let weights = signals.iter().map(|signal| line(&signal.key())).collect();
                *network = Network { weights, biases: line("bias"), outputs: line("output"), base: line("base")[0] };
            }
            networks
        });
        &SHIPPED
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_has_every_signal_and_no_signal_can_count_the_wrong_way() {
        for (name, network, signals) in Networks::shipped().clone().each() {
            assert!(network.outputs.iter().all(|weight| *weight >= 0.0), "{name}");
            for (signal, weights) in signals.iter().zip(&network.weights) {
                let key = signal.key();
                assert!(include_str!("weights.tsv").contains(&format!("\n{name}\t{key}\t")), "{name} lacks {key}");
                assert!(weights.iter().all(|weight| weight * signal.direction.sign() >= 0.0), "{name}: {key}");
            }
        }
    }

    #[test]
    fn the_shares_add_up() {
        let (network, mut rng) = (&Networks::shipped().pair, fastrand::Rng::with_seed(1));
        let [signals, baseline] = [(); 2].map(|()| Vec::from_iter(network.weights.iter().map(|_| rng.f32())));
        let sum: f32 = network.shares(&signals, &baseline).iter().sum();
        assert!((network.log_odds(&baseline) + sum - network.log_odds(&signals)).abs() < 1e-3);
    }
}
