//! Precision, recall and F1 over all the pairs within clusters.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::offers::Label;
use crate::ids::ClusterId;

#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) struct PairCounts {
    pub true_positives: usize,
    pub clustered: usize,
    pub true_pairs: usize,
}

impl PairCounts {
    /// `clusters` holds the cluster number of each offer of `sample`.
    pub(super) fn of_clusters(labels: &[Label], sample: &[usize], clusters: &[ClusterId]) -> Self {
        Self {
            true_positives: equal_pairs(sample.iter().map(|&offer| labels[offer].product).zip(clusters)),
            clustered: equal_pairs(clusters.iter()),
            true_pairs: true_pairs(labels, sample),
        }
    }

    pub(super) fn precision(&self) -> f64 {
        share(self.true_positives, self.clustered)
    }

    pub(super) fn recall(&self) -> f64 {
        share(self.true_positives, self.true_pairs)
    }

    pub(super) fn f1(&self) -> f64 {
        share(2 * self.true_positives, self.clustered + self.true_pairs)
    }
}

/// Counts the true pairs of a sample, including those within one shop, which no method is allowed to link.
pub(super) fn true_pairs(labels: &[Label], sample: &[usize]) -> usize {
    equal_pairs(sample.iter().map(|&offer| labels[offer].product))
}

fn equal_pairs<T: Hash + Eq>(items: impl Iterator<Item = T>) -> usize {
    let mut counts: FxHashMap<T, usize> = FxHashMap::default();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.values().map(|count| count * (count - 1) / 2).sum()
}

fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stranger_in_a_true_pairs_cluster_is_two_false_positives() {
        let labels = [0, 0, 1, 1].map(|product| Label { shop: 1, brand: None, product });
        let counts = PairCounts::of_clusters(&labels, &[0, 1, 2, 3], &[7, 7, 7, 8].map(ClusterId));
        assert_eq!((counts.precision(), counts.recall(), counts.f1()), (1.0 / 3.0, 0.5, 0.4));
    }
}
