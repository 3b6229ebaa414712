//! Runs the paper's `hClustering` for every ε in one pass. This works because raising ε only adds merges.

use super::counts::{PairCounts, true_pairs};
use super::offers::Label;

/// The links within the largest ε, closest first. Ties are ordered by the offers' positions.
pub(super) struct Links {
    offers: Vec<(u16, u16)>,
    /// For each ε, how many links are within it.
    ends: Vec<usize>,
}

impl Links {
    /// `epsilons` must be in ascending order.
    pub(super) fn new(pairs: &[(usize, usize)], scores: &[f64], epsilons: &[f64]) -> Self {
        let limit = epsilons.last().map_or(0, |&epsilon| billionths(epsilon));
        // Sorting takes much of the grid search's time, so each link is packed into one integer.
        let pack = |(&(a, b), score): (&(usize, usize), &f64)| billionths(1.0 - score) << 32 | (a << 16 | b) as u64;
        let mut links: Vec<u64> = pairs.iter().zip(scores).map(pack).filter(|link| link >> 32 <= limit).collect();
        links.sort_unstable();
        Self {
            ends: epsilons.iter().map(|&e| links.partition_point(|link| link >> 32 <= billionths(e))).collect(),
            offers: links.iter().map(|&link| ((link >> 16) as u16, link as u16)).collect(),
        }
    }
}

/// Rounds to nine places, as `textjoin run` does.
fn billionths(distance: f64) -> u64 {
    u64::from((distance * 1e9 + 0.5) as u32)
}

/// The clusters of a sample of the offers.
#[derive(Clone)]
pub(super) struct Clusters<'a> {
    labels: &'a [Label],
    /// The shops of each offer's cluster, as a bit mask. An offer outside the sample has every bit set. One test for
    /// overlapping masks therefore refuses links to such offers, links within a cluster, and links that would put two
    /// offers of one shop in a cluster.
    shops: Vec<u32>,
    /// Each cluster is a circular linked list of offers.
    next: Vec<usize>,
    counts: PairCounts,
}

impl<'a> Clusters<'a> {
    pub(super) fn singletons(labels: &'a [Label], sample: &[usize]) -> Self {
        let mut shops = vec![u32::MAX; labels.len()];
        sample.iter().for_each(|&offer| shops[offer] = labels[offer].shop);
        let counts = PairCounts { true_positives: 0, clustered: 0, true_pairs: true_pairs(labels, sample) };
        Self { labels, shops, next: (0..labels.len()).collect(), counts }
    }

    /// The counts at each ε of `links`.
    pub(super) fn sweep(mut self, links: &Links) -> Vec<PairCounts> {
        let mut start = 0;
        let mut counts = Vec::with_capacity(links.ends.len());
        for &end in &links.ends {
            let mut rest = links.offers[start..end].iter().map(|&(a, b)| (usize::from(a), usize::from(b)));
            while let Some((a, b)) = rest.find(|&(a, b)| self.shops[a] & self.shops[b] == 0) {
                self.merge_if_brands_agree(a, b);
            }
            counts.push(self.counts);
            start = end;
        }
        counts
    }

    fn merge_if_brands_agree(&mut self, a: usize, b: usize) {
        let (mut pairs, mut true_positives) = (0, 0);
        for left in ring(&self.next, a).map(|offer| self.labels[offer]) {
            for right in ring(&self.next, b).map(|offer| self.labels[offer]) {
                if left.differs_in_brand(right) {
                    return;
                }
                pairs += 1;
                true_positives += usize::from(left.product == right.product);
            }
        }
        self.counts.clustered += pairs;
        self.counts.true_positives += true_positives;
        let shops = self.shops[a] | self.shops[b];
        self.next.swap(a, b);
        ring(&self.next, a).for_each(|offer| self.shops[offer] = shops);
    }
}

fn ring(next: &[usize], first: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(first), move |&offer| Some(next[offer]).filter(|&offer| offer != first))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::{Link, Linkage, Merging, Node, cluster};
    use crate::ids::{Id, RecordId, RowId};

    #[test]
    fn each_epsilon_has_the_clusters_of_single_linkage() {
        let mut rng = fastrand::Rng::with_seed(1);
        let epsilons = [0.0, 0.125, 0.5, 0.75];
        for _ in 0..100 {
            let label =
                |_| Label { shop: 1 << rng.u32(..4), brand: rng.bool().then(|| rng.u32(..2)), product: rng.u32(..5) };
            let labels: Vec<Label> = (0..20).map(label).collect();
            let pairs: Vec<_> = (0..20).flat_map(|a| (a + 1..20).map(move |b| (a, b))).collect();
            let scores: Vec<f64> = pairs.iter().map(|_| f64::from(rng.u8(..=16)) / 16.0).collect();
            let sample: Vec<usize> = (0..20).filter(|_| rng.f64() < 0.7).collect();
            let swept = Clusters::singletons(&labels, &sample).sweep(&Links::new(&pairs, &scores, &epsilons));

            let node = |(row, &offer): (RowId, &usize)| Node {
                rows: smallvec::smallvec![row],
                constraints: crate::cluster::Constraints {
                    positions: Box::default(),
                    exclusive: vec![labels[offer].shop],
                    agree: labels[offer].brand.map(|brand| (0, brand)).into_iter().collect(),
                }
                .into(),
            };
            let nodes: Vec<Node> = RowId::enumerate(&sample).map(node).collect();
            let row = |offer| sample.binary_search(&offer).ok().map(RecordId::at);
            let expected = epsilons.map(|epsilon| {
                let within = pairs.iter().zip(&scores).filter(|(_, score)| **score >= 1.0 - epsilon);
                let links: Vec<Link> = within
                    .filter_map(|(&(a, b), &score)| Some(Link { left: row(a)?, right: row(b)?, score }))
                    .collect();
                let merging = Merging { linkage: Linkage::Single, threshold: 0.0, max_size: u32::MAX };
                PairCounts::of_clusters(
                    &labels,
                    &sample,
                    &cluster(&nodes, &[], &links, merging, |_, _| None).cluster_of_row,
                )
            });
            assert_eq!(swept, expected);
        }
    }
}
