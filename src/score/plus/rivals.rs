//! Under a uniqueness rule, a record's rival partners and "no match" share one unit of probability.
//!
//! The shares are found by belief propagation on the graph of candidates, so that a rival
//! who is surely another record's match takes nothing.

use rustc_hash::FxHashMap;

use crate::groups::Groups;
use crate::ids::RecordId;
use crate::score::plus::probability;

const ROUNDS: usize = 12;
/// Log-odds are cut at these bounds, so that one can be taken out of a sum of odds exactly enough.
const LOG_ODDS: (f64, f64) = (-8.0, 22.0);
/// The prior takes at most this share of a source's records to have a match.
const MOST_MATCHED: f64 = 0.95;
/// That share is computed as if so many more records had no match, so that a few rows prove nothing.
const PRIOR_RECORDS: f64 = 20.0;

type Pair = (RecordId, RecordId);
/// A record's first exclusive key, such as its source or its shop.
type Kind = Option<u32>;

/// The odds with which each record is claimed by the records of each kind.
#[derive(Default)]
pub(super) struct Rivals {
    kinds: Vec<Kind>,
    claims: FxHashMap<(RecordId, u32), f64>,
    /// For each likely pair, how much of the claims on either record is its own.
    own_claims: FxHashMap<Pair, [f64; 2]>,
}

impl Rivals {
    /// `pairs` have their log-odds, and the smaller record first.
    pub(super) fn new(exclusive: &Groups<RecordId, u32>, pairs: impl Iterator<Item = (Pair, f64)>) -> Self {
        let kinds: Vec<Kind> = exclusive.iter().map(|keys| keys.first().copied()).collect();
        if kinds.iter().all(Option::is_none) {
            return Self { kinds, ..Self::default() };
        }
        let mut places: FxHashMap<(RecordId, u32), usize> = FxHashMap::default();
        let mut place = |own: RecordId, other: RecordId| {
            let next = places.len();
            Some(*places.entry((own, kinds[other]?)).or_insert(next))
        };
        let likely = pairs.filter(|((a, b), log_odds)| a != b && *log_odds > LOG_ODDS.0);
        let placed =
            likely.map(|((a, b), log_odds)| ((a, b), log_odds.min(LOG_ODDS.1).exp(), [place(a, b), place(b, a)]));
        let edges: Vec<_> = placed.filter(|(.., ends)| *ends != [None; 2]).collect();
        let (mut sums, mut own) = (vec![0.0; places.len()], vec![[0.0; 2]; edges.len()]);
        for _ in 0..ROUNDS {
            for ((_, odds, ends), own) in edges.iter().zip(&mut own) {
                // A record's claim on another is weakened by the rivals that the other has for it.
                let rivals = [0, 1].map(|side| ends[side].map_or(0.0, |place| f64::max(sums[place] - own[side], 0.0)));
                for (side, place) in ends.iter().enumerate().filter_map(|(side, place)| Some((side, (*place)?))) {
                    own[side] = odds / (1.0 + rivals[1 - side]);
                    sums[place] = rivals[side] + own[side];
                }
            }
        }
        let claims = places.into_iter().map(|(key, place)| (key, sums[place])).collect();
        Self { kinds, claims, own_claims: edges.iter().map(|(pair, ..)| *pair).zip(own).collect() }
    }

    /// What the rivals add to the log-odds of a pair, which is never above 0.
    pub(super) fn penalty(&self, (a, b): Pair) -> f64 {
        if self.claims.is_empty() {
            return 0.0;
        }
        let own = self.own_claims.get(&(a, b)).copied().unwrap_or_default();
        let claims = |record: RecordId, other: RecordId| self.claims.get(&(record, self.kinds[other]?));
        let rivals = [claims(a, b), claims(b, a)].into_iter().zip(own);
        -rivals.map(|(all, own)| (all.copied().unwrap_or(0.0) - own).max(0.0).ln_1p()).sum::<f64>()
    }

    /// The log-odds of a pair among its rivals.
    pub(super) fn apply(&self, pair: Pair, log_odds: f64) -> f64 {
        log_odds.min(LOG_ODDS.1) + self.penalty(pair)
    }

    /// How much the prior log-odds rise because most records have a match, which must then be one of their candidates.
    /// `pairs` have their log-odds among their rivals.
    pub(super) fn prior_gain(&self, pairs: impl Iterator<Item = (Pair, f64)>) -> f64 {
        let mut sizes: FxHashMap<Kind, f64> = FxHashMap::default();
        self.kinds.iter().for_each(|kind| *sizes.entry(*kind).or_insert(PRIOR_RECORDS) += 1.0);
        let mut matches: std::collections::BTreeMap<(Kind, Kind), f64> = Default::default();
        pairs.for_each(|((a, b), log_odds)| {
            *matches.entry((self.kinds[a], self.kinds[b])).or_default() += probability(log_odds)
        });
        let gain = |own: Kind, other: Kind, count: f64| {
            other.map_or(0.0, |_| -(1.0 - (count / sizes[&own]).min(MOST_MATCHED)).ln())
        };
        let gains = matches.iter().map(|((a, b), count)| count * (gain(*a, *b, *count) + gain(*b, *a, *count)));
        gains.sum::<f64>() / matches.values().sum::<f64>().max(1.0)
    }
}
