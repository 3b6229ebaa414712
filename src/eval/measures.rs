//! Pairwise and B-cubed precision and recall, counted without listing the pairs.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::truth::{JudgedPairs, Truth};
use crate::ids::{ClusterId, Id, RowId};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Quality {
    pub precision: f64,
    pub recall: f64,
}

impl Quality {
    /// Takes the numbers of correct, found and true pairs. A share of no pairs is 1.
    pub(crate) fn of_counts([correct, found, all]: [u64; 3]) -> Self {
        let share = |of: u64| if of == 0 { 1.0 } else { correct as f64 / of as f64 };
        Self { precision: share(found), recall: share(all) }
    }

    pub(crate) fn f1(self) -> f64 {
        let sum = self.precision + self.recall;
        if sum > 0.0 { 2.0 * self.precision * self.recall / sum } else { 0.0 }
    }
}

impl Truth {
    pub(super) fn judged(&self) -> impl Iterator<Item = RowId> + Clone {
        RowId::below(self.entity.len()).filter(|row| self.entity[*row].is_some())
    }

    /// Returns a function that counts the judged rows that have the same `key` as a row, including that row.
    fn sizes<Key: Hash + Eq>(&self, key: impl Fn(RowId) -> Key) -> impl Fn(RowId) -> u64 {
        let mut sizes: FxHashMap<Key, u64> = FxHashMap::default();
        self.judged().for_each(|row| *sizes.entry(key(row)).or_default() += 1);
        move |row| sizes[&key(row)]
    }

    /// Counts the correct, the found and the true pairs. A pair counts once for each of its rows that is `counted`.
    /// A listed pair counts twice if its first row is, so that no verdict is in both halves of `tune`.
    pub(crate) fn count_pairs(&self, clusters: &[ClusterId], counted: impl Fn(RowId) -> bool) -> [u64; 3] {
        let rows = self.judged().filter(|row| counted(*row));
        let in_cluster = self.sizes(|row| clusters[row]);
        let pairs = match &self.pairs {
            JudgedPairs::Across(pairs) => pairs,
            JudgedPairs::All => {
                let (in_entity, in_both) =
                    (self.sizes(|row| self.entity[row]), self.sizes(|row| (clusters[row], self.entity[row])));
                let others = |size: &dyn Fn(RowId) -> u64| rows.clone().map(|row| size(row) - 1).sum();
                return [others(&in_both), others(&in_cluster), others(&in_entity)];
            }
            JudgedPairs::Listed(pairs) => {
                let of_row = count_listed(pairs.iter().filter(|((first, _), _)| counted(*first)), clusters);
                return [0, 1, 2].map(|kind| of_row.iter().map(|counts| counts[kind]).sum());
            }
        };
        let on_own_side = self.sizes(|row| (clusters[row], self.source[row]));
        let ends = |(a, b): &(RowId, RowId)| u64::from(counted(*a)) + u64::from(counted(*b));
        let correct = pairs.iter().filter(|(a, b)| clusters[*a] == clusters[*b]);
        [
            correct.map(ends).sum(),
            rows.map(|row| in_cluster(row) - on_own_side(row)).sum(),
            pairs.iter().map(ends).sum(),
        ]
    }

    /// B-cubed precision is the mean, over the judged rows, of the share of a row's cluster that belongs to its entity.
    /// Recall is the mean share of a row's entity that is in its cluster. Of listed pairs, a row's cluster and entity
    /// hold only the rows that it is listed with.
    pub(super) fn b_cubed(&self, clusters: &[ClusterId]) -> Quality {
        let means = |sizes: &dyn Fn(RowId) -> [u64; 3]| {
            let share = |[in_both, in_cluster, in_entity]: [u64; 3]| {
                [in_cluster, in_entity].map(|size| in_both as f64 / size as f64)
            };
            let sums = self.judged().map(sizes).map(share).fold([0.0; 2], |[a, b], [c, d]| [a + c, b + d]);
            let [precision, recall] = sums.map(|sum| sum / self.judged().count().max(1) as f64);
            Quality { precision, recall }
        };
        if let JudgedPairs::Listed(pairs) = &self.pairs {
            let of_row = count_listed(pairs.iter(), clusters);
            return means(&|row| of_row[row].map(|others| others + 1));
        }
        let in_both = self.sizes(|row| (clusters[row], self.entity[row]));
        let (in_cluster, in_entity) = (self.sizes(|row| clusters[row]), self.sizes(|row| self.entity[row]));
        means(&|row| [in_both(row), in_cluster(row), in_entity(row)])
    }
}

/// For each row, its correct, found and true pairs among the listed ones.
fn count_listed<'a>(
    pairs: impl Iterator<Item = (&'a (RowId, RowId), &'a bool)>,
    clusters: &[ClusterId],
) -> Vec<[u64; 3]> {
    let mut of_row = vec![[0; 3]; clusters.len()];
    for (&(a, b), &is_true) in pairs {
        let is_found = clusters[a] == clusters[b];
        for (kind, counts) in [is_found && is_true, is_found, is_true].into_iter().enumerate() {
            of_row[a][kind] += u64::from(counts);
            of_row[b][kind] += u64::from(counts);
        }
    }
    of_row
}
