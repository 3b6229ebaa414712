//! Divides pairs into batches of whole connected components.

use rustc_hash::FxHashMap;

use super::MemberPair;
use crate::groups::components;
use crate::ids::{Id, MemberId};

/// Pairs of members as they arrive, in any order.
#[derive(Default)]
pub(super) struct Partners {
    places: FxHashMap<i64, MemberId>,
    /// For each member, the least text of any of its pairs, and its id.
    members: Vec<(i64, i64)>,
    pairs: Vec<MemberPair>,
}

pub(super) struct Batches {
    /// The database's id of each member.
    pub members: Vec<i64>,
    pub of_member: Vec<u32>,
    /// The pairs of each batch. There is at least one batch.
    pub pairs: Vec<Vec<MemberPair>>,
}

impl Partners {
    pub(super) fn add(&mut self, ends: [i64; 2], cosine: f64, text: i64) {
        let [left, right] = ends.map(|id| {
            let place = *self.places.entry(id).or_insert_with(|| {
                self.members.push((text, id));
                MemberId::at(self.members.len() - 1)
            });
            self.members[place] = self.members[place].min((text, id));
            place
        });
        self.pairs.push(MemberPair { left, right, cosine });
    }

    /// Components go in the order of their least texts, so that the batches do not depend on how the pairs arrived.
    pub(super) fn into_batches(self, size: usize) -> Batches {
        let roots = components(self.members.len(), self.pairs.iter().map(MemberPair::ends));
        let mut by_text: Vec<usize> = (0..roots.len()).collect();
        by_text.sort_unstable_by_key(|member| self.members[*member]);
        let mut sizes = vec![0; roots.len()];
        roots.iter().for_each(|root| sizes[*root] += 1);

        let (mut batch_of_root, mut batch, mut filled) = (vec![0; roots.len()], 0, 0);
        for root in by_text.into_iter().map(|member| roots[member]) {
            if sizes[root] > 0 {
                if filled > 0 && filled + sizes[root] > size {
                    (batch, filled) = (batch + 1, 0);
                }
                batch_of_root[root] = batch;
                filled += std::mem::take(&mut sizes[root]);
            }
        }
        let of_member: Vec<u32> = roots.iter().map(|root| batch_of_root[*root]).collect();
        let mut pairs = vec![Vec::new(); batch as usize + 1];
        self.pairs.into_iter().for_each(|pair| pairs[of_member[pair.left] as usize].push(pair));
        Batches { members: self.members.into_iter().map(|(_, id)| id).collect(), of_member, pairs }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_component_is_never_cut_and_the_order_of_arrival_does_not_count() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut pairs = [[10, 11], [11, 12], [12, 13], [20, 20], [30, 31], [40, 41]];
        for _ in 0..20 {
            rng.shuffle(&mut pairs);
            let mut partners = Partners::default();
            pairs.iter().for_each(|ends| partners.add(*ends, 1.0, ends[0]));
            let Batches { members, of_member, pairs } = partners.into_batches(3);
            let mut placed: Vec<_> = members.into_iter().zip(of_member).collect();
            placed.sort_unstable();
            assert_eq!(placed, [(10, 0), (11, 0), (12, 0), (13, 0), (20, 1), (30, 1), (31, 1), (40, 2), (41, 2)]);
            assert_eq!(pairs.iter().map(Vec::len).collect::<Vec<_>>(), [3, 2, 1]);
        }
    }
}
