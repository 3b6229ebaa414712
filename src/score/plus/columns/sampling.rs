//! Draws pairs of records at random: from all pairs that may match, or from those that share a value.

use crate::ids::{Id, RecordId};
use crate::score::Origin;

/// Some pairs, and how many there are to draw from.
pub(super) struct Drawn {
    pub pairs: Vec<(RecordId, RecordId)>,
    pub total: u64,
}

/// Draws about `wanted` of the pairs whose records are in one block and have the same `key`, each as likely as any other.
pub(super) fn draw(
    origins: &[Origin],
    within_sources: bool,
    wanted: u64,
    key: impl Fn(RecordId) -> Option<u64>,
) -> Drawn {
    let place = |(record, origin): (RecordId, &Origin)| Some(((origin.block?, key(record)?), origin.source, record));
    let mut placed: Vec<_> = RecordId::enumerate(origins).filter_map(place).collect();
    placed.sort_unstable();
    // A record's partners are the rest of its group, after itself or after its source.
    let with_partners = || {
        placed.chunk_by(|a, b| a.0 == b.0).flat_map(|group| {
            group.iter().enumerate().map(move |(place, (_, source, record))| {
                let first = if within_sources { place + 1 } else { group.partition_point(|other| other.1 <= *source) };
                (*record, &group[first..])
            })
        })
    };
    let total: u64 = with_partners().map(|(_, partners)| partners.len() as u64).sum();
    let (mut rng, stride) = (fastrand::Rng::with_seed(0), total.div_ceil(wanted).max(1));
    // One pair is drawn from each run of `stride` pairs.
    let mut numbers = (0..).map(|run| run * stride + rng.u64(..stride)).peekable();
    let (mut pairs, mut passed) = (Vec::new(), 0);
    for (record, partners) in with_partners() {
        while let Some(number) = numbers.next_if(|number| *number < passed + partners.len() as u64) {
            pairs.push((record, partners[(number - passed) as usize].2));
        }
        passed += partners.len() as u64;
    }
    Drawn { pairs, total }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_pairs_are_drawn_when_few_are_there_and_only_those_that_may_match() {
        let mut rng = fastrand::Rng::with_seed(1);
        let origins: Vec<_> = (0..60)
            .map(|_| Origin {
                source: rng.u32(..3),
                block: Some(rng.u32(..4)).filter(|block| *block > 0),
                ..Origin::default()
            })
            .collect();
        for within in [false, true] {
            let all = RecordId::below(60).flat_map(|b| RecordId::below(b.index()).map(move |a| (a, b)));
            let may_match = |(a, b): &(RecordId, RecordId)| {
                let (a, b) = (&origins[*a], &origins[*b]);
                a.block.is_some() && a.block == b.block && (within || a.source != b.source)
            };
            let expected: std::collections::BTreeSet<_> = all.filter(may_match).collect();
            let in_order = |wanted| {
                draw(&origins, within, wanted, |_| Some(0)).pairs.into_iter().map(|(a, b)| (a.min(b), a.max(b)))
            };
            assert_eq!(in_order(10_000).collect::<std::collections::BTreeSet<_>>(), expected);
            assert!((20..=40).contains(&in_order(40).filter(|pair| expected.contains(pair)).count()));
        }
    }
}
