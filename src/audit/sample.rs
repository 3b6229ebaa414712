//! Draws the pairs to judge, in an order of which every start is a sample too.

use super::population::{Fate, Population, Stratum};
use crate::ids::RowId;
use crate::score::plus::probability;

/// The pairs are shuffled in runs of this length, so that a pair's place does not tell its stratum.
const SHUFFLED: usize = 10;
/// The half-widths that are aimed at for precision and for recall.
const AIMS: (f64, f64) = (0.04, 0.08);

impl Stratum {
    /// The variance of its number of true pairs after this many answers. Its score is worth some answers itself, and many
    /// where true pairs are too rare for a sample to meet.
    fn variance(&self, answers: usize) -> f64 {
        let (share, answers) = (probability(self.fate.expected(self.score)).min(0.98), answers as f64);
        let spread = share * (1.0 - share);
        (self.pairs - answers).max(0.0) * self.pairs * spread / (answers + 0.5 / spread)
    }
}

impl Population {
    /// Each stratum gets one pair, and each further pair goes where it narrows the intervals most. Within a stratum, all
    /// pairs have the same chance.
    pub(crate) fn sample(&self, size: usize, seed: u64) -> Vec<[RowId; 2]> {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut shuffled = |stratum: &Stratum| {
            let mut keyed =
                Vec::from_iter(stratum.members.iter().map(|(rows, weight)| (-(1.0 - rng.f64()).ln() / weight, *rows)));
            let kept = keyed.len().min(size);
            if kept < keyed.len() {
                keyed.select_nth_unstable_by(kept, |a, b| a.0.total_cmp(&b.0));
            }
            keyed[..kept].sort_by(|a, b| a.0.total_cmp(&b.0));
            Vec::from_iter(keyed[..kept].iter().map(|(_, rows)| *rows))
        };
        let (orders, mut counts) = (Vec::from_iter(self.strata.iter().map(&mut shuffled)), vec![0; self.strata.len()]);
        let mut sample = Vec::new();
        while sample.len() < size {
            let gain = |place: &usize| {
                let (stratum, count) = (&self.strata[*place], counts[*place]);
                let aim = if stratum.fate == Fate::Linked { AIMS.0 } else { AIMS.1 };
                (count == 0, ((stratum.variance(count) - stratum.variance(count + 1)).max(0.0) / (aim * aim)).to_bits())
            };
            let Some(best) = (0..counts.len()).filter(|place| counts[*place] < orders[*place].len()).max_by_key(gain)
            else {
                break;
            };
            sample.push(orders[best][counts[best]]);
            counts[best] += 1;
        }
        let mut rng = fastrand::Rng::with_seed(!seed);
        sample.chunks_mut(SHUFFLED).for_each(|run| rng.shuffle(run));
        sample
    }
}
