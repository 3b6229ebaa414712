//! What the other candidates of two records say of their pair: rivals speak against it, and common partners for it.

use super::fit::Learned;
use super::signals::Context;
use super::table::Table;
use crate::groups::Groups;
use crate::ids::RecordId;
use crate::score::{Candidate, Rival};

/// A record keeps this many of its best partners, so that a pair takes bounded time.
pub(crate) const KEPT_PARTNERS: usize = 24;
/// Log-odds count only up to this size, either way.
pub(super) const BOUND: f32 = 12.0;

/// A partner below these log-odds says nothing, so it does not matter whether a search has found it.
pub(super) const FAINT: f32 = -7.0;
/// No rivals raise the score of such a pair above this, so a search for links need not look at it again.
pub(crate) const MOST_OF_FAINT: f64 = 0.05;
/// A table counts as having at least this share of matches, so that its only pair of duplicates is still found.
const LEAST_MATCHED: f32 = 0.2;
/// The partners of this rank and better show how many similar records there are.
pub(super) const NEAR_PARTNERS: usize = 5;

#[derive(Clone, Copy, Default)]
struct Partner {
    record: RecordId,
    log_odds: f32,
    chance: f32,
}

/// Each record's best partners, the best first.
pub(crate) struct Partners(Groups<RecordId, Partner>);

/// One record's view of a pair.
#[derive(Default)]
struct Side {
    lead: Option<f32>,
    claims: f32,
    free_lead: f32,
    near_lead: f32,
    density: f32,
    chances: f32,
}

impl Partner {
    fn new(record: RecordId, log_odds: f32) -> Self {
        Self { record, log_odds, chance: 1.0 / (1.0 + (-log_odds).exp()) }
    }
}

impl Partners {
    pub(super) fn given(records: usize, rivals: &[Rival]) -> Self {
        let telling = rivals.iter().filter(|it| it.log_odds > FAINT);
        Self(Groups::from_pairs(records, telling.map(|it| (it.own, Partner::new(it.other, it.log_odds)))))
    }

    pub(crate) fn new(records: usize, candidates: &[Candidate], log_odds: &[f32]) -> Self {
        let places =
            (0_u32..).zip(candidates).filter(|(place, it)| it.left != it.right && log_odds[*place as usize] > FAINT);
        let mut places =
            Groups::from_pairs(records, places.flat_map(|(place, it)| [(it.left, place), (it.right, place)]));
        let best = |(own, places): (u32, &mut [u32])| {
            places.sort_by(|a, b| log_odds[*b as usize].total_cmp(&log_odds[*a as usize]));
            let partner = |place: &u32| {
                let (pair, log_odds) = (candidates[*place as usize], log_odds[*place as usize]);
                Partner::new(if pair.left.0 == own { pair.right } else { pair.left }, log_odds)
            };
            places.iter().take(KEPT_PARTNERS).map(partner).collect::<Vec<_>>()
        };
        Self((0..).zip(places.iter_mut()).map(best).collect())
    }

    /// The figures by which a record's best partners were ranked, but for the `other` record and its equals.
    pub(super) fn rivals<'a>(
        &'a self,
        table: &'a Table,
        [own, other]: [RecordId; 2],
    ) -> impl Iterator<Item = f32> + 'a {
        let is_rival = move |it: &&Partner| table.identities[it.record] != table.identities[other];
        self.0.get(own).iter().filter(is_rival).map(|partner| partner.log_odds)
    }

    /// Brings the partners of these pairs into the cache, as [`Table::fetch`] does their records.
    pub(super) fn fetch(&self, pairs: &[Candidate]) {
        let best = pairs.iter().filter_map(|pair| self.0.get(pair.right).first());
        std::hint::black_box(best.fold(0, |all, partner| all ^ partner.record.0));
    }

    /// Each record that has a partner, with the best one and its figure.
    pub(super) fn best(&self) -> impl Iterator<Item = (RecordId, RecordId, f32)> {
        self.0.keys().filter_map(|record| self.0.get(record).first().map(|best| (record, best.record, best.log_odds)))
    }

    fn side(&self, table: &Table, [own, other]: [RecordId; 2], log_odds: f32) -> Side {
        // The smaller the table, the less it says that a record has no rival.
        let lead = |rival: f32| ((log_odds - rival.max(2.5 - table.size.ln())) / 4.0).clamp(-3.0, 3.0);
        let (mut side, mut best_rival, mut best, mut near) = (Side::default(), FAINT, FAINT, [FAINT; NEAR_PARTNERS]);
        let is_unique = table.is_unique(other);
        for (rank, partner) in self.0.get(own).iter().filter(|partner| partner.record != other).enumerate() {
            side.chances += partner.chance;
            if table.identities[partner.record] == table.identities[other] {
                continue;
            }
            best = best.max(partner.log_odds);
            near.get_mut(rank).into_iter().for_each(|near| *near = partner.log_odds);
            if is_unique && partner.log_odds > best_rival - 4.0 && table.are_rivals(partner.record, other) {
                // A rival that another record claims more strongly takes less.
                let claim = self
                    .0
                    .get(partner.record)
                    .iter()
                    .take_while(|_| table.is_unique(own))
                    .find(|it| it.record != own && table.are_rivals(it.record, own));
                let claimed = partner.log_odds
                    - claim.map_or(0.0, |claim| (claim.log_odds - partner.log_odds).exp().ln_1p().min(BOUND));
                (best_rival, side.claims) = (best_rival.max(claimed), side.claims + claimed.min(2.0 * BOUND).exp());
            }
        }
        let near = near.iter().sum::<f32>() / NEAR_PARTNERS as f32;
        let (near_lead, density) = (lead(near), near.min(4.0) / 6.0 + 1.0);
        Side { lead: is_unique.then(|| lead(best_rival)), free_lead: lead(best), near_lead, density, ..side }
    }

    pub(crate) fn context(&self, table: &Table, learned: &Learned, [a, b]: [RecordId; 2], log_odds: f32) -> Context {
        let sides = [[a, b], [b, a]].map(|pair| self.side(table, pair, log_odds));
        let ordered = |of: fn(&Side) -> f32| (of(&sides[0]).min(of(&sides[1])), of(&sides[0]).max(of(&sides[1])));
        let leads = sides.iter().filter_map(|side| side.lead);
        let (mut best_path, mut common) = (-6.0_f32, 0.0_f32);
        for own in self.0.get(a).iter().take_while(|partner| partner.log_odds > -6.0) {
            if let Some(other) = self.0.get(b).iter().find(|other| other.record == own.record) {
                (best_path, common) =
                    (best_path.max(own.log_odds.min(other.log_odds)), common + own.chance * other.chance);
            }
        }
        let ((smaller_free_lead, larger_free_lead), (smaller_near_lead, larger_near_lead), (fewer, more)) =
            (ordered(|side| side.free_lead), ordered(|side| side.near_lead), ordered(|side| side.chances));
        // Where even the last of many partners is likely, a record has more than were found, and may have the other's too.
        let own_partners = [(0, b), (1, a)].map(|(side, other)| {
            let last = self.0.get(other).last().filter(|_| self.0.get(other).len() > 2 * NEAR_PARTNERS);
            ((sides[side].chances - common).max(0.0) * (1.0 - last.map_or(0.0, |last| last.chance))).ln_1p()
        });
        let is_lookup = table.is_query(a) != table.is_query(b);
        // Other queries say nothing of a query's own choice, and a stored list has none.
        let query = &sides[usize::from(table.is_query(b))];
        let either = |of_both: f32, of_query: f32| if is_lookup { of_query } else { of_both };
        Context {
            own_log_odds: log_odds.clamp(-BOUND, BOUND) / 4.0,
            smaller_lead: leads.clone().reduce(f32::min).unwrap_or(0.0),
            larger_lead: leads.clone().reduce(f32::max).unwrap_or(0.0),
            claims: sides.iter().map(|side| side.claims.ln_1p().min(BOUND)).sum::<f32>() / 4.0,
            smaller_free_lead: either(smaller_free_lead, query.free_lead),
            larger_free_lead: either(larger_free_lead, query.free_lead),
            smaller_near_lead: either(smaller_near_lead, query.near_lead),
            larger_near_lead: either(larger_near_lead, query.near_lead),
            best_path: (best_path.min(8.0) + 6.0) / 6.0,
            common_partners: common.ln_1p() / 2.0,
            share_of_fewer: common / (fewer + 0.5),
            share_of_more: common / (more + 0.5),
            fewer_own_partners: either(own_partners[0].min(own_partners[1]), 0.0),
            more_own_partners: either(own_partners[0].max(own_partners[1]), 0.0),
            sparser: either(ordered(|side| side.density).0, query.density),
            denser: either(ordered(|side| side.density).1, query.density),
            unique_sides: leads.count() as f32 / 2.0,
            is_lookup: f32::from(is_lookup),
            within_sources: f32::from(table.within_sources && !is_lookup),
            person: table.layout.person,
            few_records: table.smallness(),
            matched_share: learned.matched_share.max(LEAST_MATCHED),
            partners: learned.partners,
        }
    }
}
