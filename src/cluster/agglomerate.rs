//! Average and complete linkage, without a matrix of all scores.
//!
//! Neither linkage can exceed the best link between two groups, and merging never raises either. A link's score is
//! therefore an upper bound on the linkage of its groups. Links are taken best first; if the two groups turn out to be
//! less similar than the link, it goes back into the queue with their actual linkage as its priority.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::merger::Merger;
use super::{Link, Linkage, Merging};
use crate::ids::{Id, RecordId};

/// For large groups, the mean is taken over this many evenly spaced nodes of each.
const REPRESENTATIVES: usize = 12;

/// Merges what the linkage and the rules allow, and returns each node's group.
pub(super) fn groups(
    merger: &mut Merger,
    nodes: usize,
    best_first: &[&Link],
    merging: Merging,
    score: impl Fn(RecordId, RecordId) -> Option<f64>,
) -> Vec<RecordId> {
    let mut group_of: Vec<RecordId> = RecordId::below(nodes).collect();
    let mut members: Vec<Vec<RecordId>> = group_of.iter().map(|node| vec![*node]).collect();
    let mut scores: FxHashMap<(RecordId, RecordId), Option<f64>> =
        best_first.iter().map(|link| ((link.left, link.right), Some(link.score))).collect();
    // Maps two groups, at their current sizes, to the link that represents them in the queue.
    let mut weighed = FxHashMap::default();
    let mut queue: BinaryHeap<_> =
        (0..).zip(best_first).map(|(index, link)| (billionths(link.score), Reverse(index))).collect();

    while let Some((_, Reverse(index))) = queue.pop() {
        let link: &Link = best_first[index];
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
                let score =
                    |x: RecordId, y: RecordId| *scores.entry((x.min(y), x.max(y))).or_insert_with(|| score(x, y));
                let figure = billionths(between(&members[a], &members[b], merging, score).unwrap_or(link.score));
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

/// The linkage of two groups, over the pairs that have a score.
fn between(
    a: &[RecordId],
    b: &[RecordId],
    merging: Merging,
    mut score: impl FnMut(RecordId, RecordId) -> Option<f64>,
) -> Option<f64> {
    let step = |group: &[RecordId]| match merging.linkage {
        Linkage::Average => group.len().div_ceil(REPRESENTATIVES),
        _ => 1,
    };
    let pairs = a.iter().step_by(step(a)).flat_map(|x| b.iter().step_by(step(b)).map(move |y| (*x, *y)));
    let (mut least, mut sum, mut count) = (f64::INFINITY, 0.0, 0.0);
    for score in pairs.filter_map(|(x, y)| score(x, y)) {
        (least, sum, count) = (least.min(score), sum + score, count + 1.0);
        if merging.linkage == Linkage::Complete && least < merging.threshold {
            break;
        }
    }
    (count > 0.0).then(|| if merging.linkage == Linkage::Average { sum / count } else { least })
}

fn billionths(score: f64) -> u64 {
    (score * 1e9).round() as u64
}
