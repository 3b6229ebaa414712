//! Average and complete linkage, without a matrix of all scores.
//!
//! Neither linkage can exceed the best link between two groups, and merging never raises either. A link's score is
//! therefore an upper bound on the linkage of its groups. Links are taken best first; if the two groups turn out to be
//! less similar than the link, it goes back into the queue with their actual linkage as its priority.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::merger::Merger;
use super::{Link, Linkage, Merging};
use crate::ids::{Id, RecordId};

/// For large groups, the mean is taken over this many evenly spaced nodes of each.
const REPRESENTATIVES: usize = 12;

/// Pairs are scored this many at a time, until those that are left could no longer reach the threshold.
const BATCH: usize = 24;

type Scores = FxHashMap<(RecordId, RecordId), Option<f64>>;

/// Merges what the linkage and the rules allow, and returns each node's group.
pub(super) fn groups(
    merger: &mut Merger,
    nodes: usize,
    best_first: &[Link],
    merging: Merging,
    score: impl Fn(RecordId, RecordId) -> Option<f64> + Sync,
) -> Vec<RecordId> {
    let mut group_of: Vec<RecordId> = RecordId::below(nodes).collect();
    let mut members: Vec<SmallVec<[RecordId; 2]>> = group_of.iter().map(|node| smallvec![*node]).collect();
    let mut scores: Scores = best_first.iter().map(|link| ((link.left, link.right), Some(link.score))).collect();
    // Maps two groups, at their current sizes, to the link that represents them in the queue.
    let mut weighed = FxHashMap::default();
    let mut queue: BinaryHeap<_> =
        (0..).zip(best_first).map(|(index, link)| (billionths(link.score), Reverse(index))).collect();

    while let Some((_, Reverse(index))) = queue.pop() {
        let link: &Link = &best_first[index];
        let (a, b) = (group_of[link.left], group_of[link.right]);
        if a == b {
            continue;
        }
        let mut by_size = [(members[a].len(), a), (members[b].len(), b)];
        by_size.sort_unstable();
        match weighed.get(&by_size) {
            Some(standing) if *standing != index => continue,
            Some(_) => {}
            None => {
                weighed.insert(by_size, index);
                let figure =
                    billionths(between(&members[a], &members[b], merging, &mut scores, &score).unwrap_or(link.score));
                if figure >= billionths(merging.threshold) {
                    queue.push((figure, Reverse(index)));
                }
                continue;
            }
        }
        if merger.link(link.left, link.right).is_ok() {
            let [(_, small), (_, large)] = by_size;
            let moved = std::mem::take(&mut members[small]);
            moved.iter().for_each(|node| group_of[*node] = large);
            members[large].extend(moved);
        }
    }
    group_of
}

/// The linkage of two groups, over the pairs that have a score. Below the threshold it may be only a bound.
fn between(
    a: &[RecordId],
    b: &[RecordId],
    merging: Merging,
    known: &mut Scores,
    score: impl Fn(RecordId, RecordId) -> Option<f64> + Sync,
) -> Option<f64> {
    let step = |group: &[RecordId]| match merging.linkage {
        Linkage::Average => group.len().div_ceil(REPRESENTATIVES),
        _ => 1,
    };
    let mut pairs = a.iter().step_by(step(a)).flat_map(|x| b.iter().step_by(step(b)).map(move |y| (*x, *y)));
    let mut left = (a.len().div_ceil(step(a)) * b.len().div_ceil(step(b))) as f64;
    let (mut least, mut sum, mut count, ends) =
        (f64::INFINITY, 0.0, 0.0, |&(x, y): &(RecordId, RecordId)| (x.min(y), x.max(y)));
    let mut bound = 1.0;
    while left > 0.0 && billionths(bound) >= billionths(merging.threshold) {
        let batch = Vec::from_iter(pairs.by_ref().take(BATCH));
        let new = Vec::from_iter(batch.iter().filter(|pair| !known.contains_key(&ends(pair))));
        known.extend(Vec::from_par_iter(
            new.into_par_iter().with_min_len(BATCH / 4).map(|pair| (ends(pair), score(pair.0, pair.1))),
        ));
        for score in batch.iter().filter_map(|pair| known[&ends(pair)]) {
            (least, sum, count) = (least.min(score), sum + score, count + 1.0);
        }
        left -= batch.len() as f64;
        bound = if merging.linkage == Linkage::Average { (sum + left) / (count + left) } else { least.min(1.0) };
    }
    (count > 0.0).then_some(bound)
}

fn billionths(score: f64) -> u64 {
    (score * 1e9).round() as u64
}
