//! A pair among the others: its lead over its rivals, and how many of the rows have a match.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::signals::Context;
use crate::groups::Groups;
use crate::ids::RecordId;
use crate::score::Candidate;
use crate::score::plus::probability;
use crate::score::plus::rivals::Rivals;

/// A rival below the first log-odds is ignored, and a margin is cut at the second.
const NO_RIVAL: f64 = -8.0;
const WIDEST_MARGIN: f64 = 5.0;
/// Log-odds from which a best partner is more likely a match than not.
const LIKELY: f64 = -3.0;
/// Shares are computed as if this many more records had no partner, so that a few rows prove nothing.
pub(super) const FEW_RECORDS: f64 = 20.0;

/// For a record and an exclusive key: its best partner with that key, and the log-odds of the best two.
type Best = FxHashMap<(RecordId, u32), (RecordId, [f64; 2])>;

/// A record's first exclusive key.
type Kind = Option<u32>;

pub(crate) struct Margins {
    best: Best,
    rivals: Rivals,
    /// For two kinds of record, such as two shops: the mean chance that one of the first has a match of the second.
    pub(super) matched_shares: FxHashMap<(Kind, Kind), f64>,
}

impl Margins {
    /// `exclusive` has each record's keys, of which no two rows of a cluster share one.
    pub(crate) fn new(candidates: &[Candidate], log_odds: &[f64], exclusive: &Groups<RecordId, u32>) -> Self {
        let likely =
            candidates.iter().zip(log_odds).filter(|(pair, odds)| pair.left != pair.right && **odds > NO_RIVAL);
        let directed = likely.flat_map(|(pair, odds)| [(pair.left, pair.right, *odds), (pair.right, pair.left, *odds)]);
        // A rival that is the best match of another record is no longer a rival, which may settle further pairs.
        let mut best = Best::default();
        for _ in 0..3 {
            let chooses = |own: RecordId, other: RecordId| {
                exclusive
                    .get(other)
                    .iter()
                    .all(|key| best.get(&(own, *key)).is_some_and(|(partner, _)| *partner == other))
            };
            let is_taken = |other: RecordId, from: RecordId| {
                let suitor = |key: &u32| best.get(&(other, *key)).map(|(partner, _)| *partner);
                exclusive.get(from).iter().filter_map(suitor).any(|suitor| suitor != from && chooses(suitor, other))
            };
            best = rank(directed.clone().filter(|(own, other, _)| !is_taken(*other, *own)), exclusive);
        }

        let kind = |record: RecordId| exclusive.get(record).first().copied();
        let mut chances: BTreeMap<(RecordId, Kind), f64> = BTreeMap::new();
        for (own, other, odds) in directed.filter(|(own, ..)| kind(*own).is_some()) {
            let chance = chances.entry((own, kind(other))).or_default();
            *chance = chance.max(probability(odds - LIKELY));
        }
        let mut sizes: FxHashMap<Kind, f64> = FxHashMap::default();
        exclusive.keys().for_each(|record| *sizes.entry(kind(record)).or_insert(FEW_RECORDS) += 1.0);
        let mut matched_shares: FxHashMap<_, f64> = FxHashMap::default();
        for ((own, other_kind), chance) in chances {
            *matched_shares.entry((kind(own), other_kind)).or_default() += chance / sizes[&kind(own)];
        }
        let pairs = candidates.iter().zip(log_odds).map(|(pair, odds)| ((pair.left, pair.right), odds - LIKELY));
        Self { best, rivals: Rivals::new(exclusive, pairs), matched_shares }
    }

    pub(crate) fn context(
        &self,
        a: RecordId,
        b: RecordId,
        evidence: f64,
        exclusive: &Groups<RecordId, u32>,
    ) -> Context {
        let margin = |own: RecordId, other: RecordId| {
            let rival = |key: &u32| {
                self.best.get(&(own, *key)).map_or(NO_RIVAL, |(partner, top)| top[usize::from(*partner == other)])
            };
            let best_rival = exclusive.get(other).iter().map(rival).reduce(f64::max)?;
            Some((evidence - best_rival).clamp(-WIDEST_MARGIN, WIDEST_MARGIN))
        };
        let margins = [margin(a, b), margin(b, a)];
        let known = margins.iter().flatten();
        let least = known.clone().copied().reduce(f64::min).unwrap_or(f64::NEG_INFINITY);
        let best = probability(2.0 * least);
        // The greater of the two shares counts, since a short list may be whole within a long one.
        let [x, y] = [a, b].map(|record| exclusive.get(record).first().copied());
        let matched = [(x, y), (y, x)]
            .iter()
            .filter_map(|kinds| self.matched_shares.get(kinds))
            .fold(0.0, |most, share| share.max(most));
        Context {
            rivals: (-self.rivals.penalty((a, b))).min(WIDEST_MARGIN),
            lead: least.max(0.0),
            trail: known.map(|margin| (-margin).max(0.0).sqrt()).sum::<f64>() / 2.0,
            best_where_matched: best * matched.powi(6),
        }
    }
}

fn rank(directed: impl Iterator<Item = (RecordId, RecordId, f64)>, exclusive: &Groups<RecordId, u32>) -> Best {
    let mut best = Best::default();
    for (own, other, odds) in directed {
        for key in exclusive.get(other) {
            let (partner, top) = best.entry((own, *key)).or_insert((other, [NO_RIVAL; 2]));
            if odds > top[0] {
                (*partner, *top) = (other, [odds, top[0]]);
            } else {
                top[1] = top[1].max(odds);
            }
        }
    }
    best
}
