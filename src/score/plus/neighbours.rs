//! Two records that both match a third are likely to match each other, even if they have little in common.

use crate::groups::Groups;
use crate::ids::RecordId;
use crate::score::plus::probability;

/// So many of a record's best partners are kept, so that a pair takes bounded time.
const KEPT_PARTNERS: usize = 24;
/// A shared partner adds at most this to the log-odds, so that it cannot join two records that clearly differ.
const MOST_SUPPORT: f64 = 6.0;

/// Each record's likely partners in order, with the probability of each.
pub(super) struct Neighbours(Groups<RecordId, (RecordId, f32)>);

impl Neighbours {
    /// `pairs` have their log-odds.
    pub(super) fn new(records: usize, pairs: impl Iterator<Item = ((RecordId, RecordId), f64)> + Clone) -> Self {
        let likely = pairs.filter(|((a, b), log_odds)| a != b && *log_odds > 0.0);
        let directed = likely.flat_map(|((a, b), log_odds)| {
            [(a, b), (b, a)].map(|(own, other)| (own, (other, probability(log_odds) as f32)))
        });
        let best = |partners: &[(RecordId, f32)]| {
            let mut partners = partners.to_vec();
            partners.sort_by(|a, b| b.1.total_cmp(&a.1));
            partners.truncate(KEPT_PARTNERS);
            partners.sort_unstable_by_key(|(partner, _)| *partner);
            partners
        };
        Self(Groups::from_pairs(records, directed).iter().map(best).collect())
    }

    /// What the best shared partner adds to the log-odds of a pair, which is never below 0.
    pub(super) fn support(&self, (a, b): (RecordId, RecordId)) -> f64 {
        let others = self.0.get(b);
        let through = |(partner, own): &(RecordId, f32)| {
            Some(own * others[others.binary_search_by_key(partner, |other| other.0).ok()?].1)
        };
        let best = f64::from(self.0.get(a).iter().filter_map(through).fold(0.0, f32::max));
        (-(1.0 - best).ln()).min(MOST_SUPPORT)
    }
}
