//! A lookup as a choice: each query gives one unit of probability to the rows of the list and to "none".
//!
//! It is a conditional logit model. A listed row's odds come from its [fit](fit::measure) to the query, and those of
//! "none" from how many of the table's queries have a match.

mod fit;
mod noise;
mod reading;

use rayon::prelude::*;

pub(crate) use self::noise::Noise;
use super::alignment::align;
use super::comparison::{Comparison, Likeness, SAME};
use super::contradictions::OTHER_HEAD;
use super::learned::Learned;
use super::profile::{Profile, keyed};
use super::signals::{self, Fit, Weights, dot};
use super::view::View;
use crate::error::Result;
use crate::groups::Groups;
use crate::ids::RecordId;
use crate::monitor::Monitor;
use crate::score::plus::probability;
use crate::score::scorer::for_each_candidate;
use crate::score::{Candidate, Part, ReadStatistics};

/// An equal text beats an equal alias, that beats a text that differs only in its form, and that beats any other. These
/// are the log-odds of the second and third, and the most of the last.
const EQUAL_ALIAS: f64 = 24.0;
const ALIKE: f64 = 18.0;
const MOST_WEIGHED: f64 = 12.0;
/// A rival with less is too unlikely to matter.
const LEAST_RIVAL: f64 = -14.0;
/// The share of matched queries is estimated as if there were so many more, of which half have a match.
const PRIOR_QUERIES: f64 = 20.0;
/// The fit and the estimate of that share go no higher than this.
pub(crate) const MOST_MATCHED: f64 = 0.9;
/// "None" and all rivals but the best count for this share of their odds. F1 is best where a row is matched from a chance
/// well below a half, and this moves that chance to a score of 0.5. A row must still beat its best rival to reach it.
const DISCOUNT: f64 = 1.0 / 3.0;
/// Where few queries seem to have a match, it is as often the model that misreads them. So only this share of negative
/// log-odds goes into the prior.
const DOUBT: f64 = 0.5;

/// The queries and the list.
pub(crate) struct Lookup {
    /// For each listed record, a key that it shares with those that are the same thing, and so no rivals of it. It is None
    /// for a query.
    things: Vec<Option<u64>>,
    is_alias: Vec<bool>,
    pub noise: Noise,
}

#[derive(Clone, Copy, Default)]
struct Rival {
    thing: u64,
    log_odds: f64,
}

pub(super) struct Choice {
    pub lookup: Lookup,
    /// The log-odds that a query has a match, before any is seen.
    pub prior: f64,
    /// For each query, the best log-odds of each thing. The likeliest come first.
    rivals: Groups<RecordId, Rival>,
}

/// Rows of a list that differ only in a legal form or the like are taken for one thing.
fn thing(profile: &Profile) -> u64 {
    let terms = profile.title.content().map(|term| term.hash);
    terms
        .chain(profile.attributes.iter().map(|(key, value)| keyed(*key, value)))
        .fold(0, |key, hash| key.rotate_left(7) ^ hash)
}

impl Lookup {
    /// The noise is read if `stored` statistics are given, and otherwise learned.
    pub(crate) fn new(view: &View, list: u32, learned: &Learned, stored: Option<ReadStatistics>) -> Result<Self> {
        let of_record = |(origin, profile): (&crate::score::Origin, &Profile)| {
            (origin.source == list).then(|| origin.cluster.map_or_else(|| thing(profile), |cluster| cluster.0.into()))
        };
        let things = view.origins.iter().zip(&learned.profiles).map(of_record).collect();
        let is_alias = view.origins.iter().map(|origin| origin.is_alias).collect();
        let mut lookup = Self { things, is_alias, noise: Noise::default() };
        lookup.noise = match stored {
            Some(statistics) => Noise::load(&learned.profiles, statistics)?,
            None => {
                let mut pairs: Vec<Candidate> =
                    view.candidates.iter().filter_map(|pair| lookup.directed(*pair)).collect();
                pairs.par_sort_by_key(|pair| pair.left);
                Noise::learn(&learned.profiles, &pairs)
            }
        };
        Ok(lookup)
    }

    /// The same as `lookup` has it on a stored list, which knows no noise.
    #[cfg(any(test, feature = "experiments"))]
    pub(crate) fn without_noise(self) -> Self {
        Self { noise: Noise::default(), ..self }
    }

    /// The pair with its query on the left, if it is of a query and a listed record.
    pub(crate) fn directed(&self, pair: Candidate) -> Option<Candidate> {
        match [pair.left, pair.right].map(|record| self.things[record].is_some()) {
            [false, true] => Some(pair),
            [true, false] => Some(Candidate { left: pair.right, right: pair.left, ..pair }),
            _ => None,
        }
    }

    /// Compares a directed pair.
    pub(crate) fn compare(&self, learned: &Learned, pair: Candidate) -> Comparison<Fit> {
        let both = [pair.left, pair.right].map(|record| &learned.profiles[record]);
        let alignment = align(both);
        let Comparison { likeness, signals } = learned.compare_aligned(pair, &alignment);
        let signals = fit::measure(both, &alignment, &signals, &self.noise, learned);
        // A lookup reads spelling more loosely, and may have found the head after all.
        let has_head = likeness == Likeness::Contradicted(OTHER_HEAD) && signals.name_lacks_head == 0.0;
        Comparison { likeness: if has_head { Likeness::Weighed } else { likeness }, signals }
    }

    /// The log-odds of a directed pair against "none", in a table where half of the queries have a match.
    fn log_odds(&self, learned: &Learned, weights: &Weights, pair: Candidate) -> f64 {
        let Comparison { likeness, signals: fit } = self.compare(learned, pair);
        if likeness == Likeness::Equal && (self.is_alias[pair.left] || self.is_alias[pair.right]) {
            return EQUAL_ALIAS;
        }
        likeness.log_odds(ALIKE - fit.other_legal_form, || dot(&fit.values(), &weights.fit).min(MOST_WEIGHED))
    }
}

impl Choice {
    /// Returns the model, and the log-odds of each of the view's candidates against "none". Without a stored `prior`, it
    /// is estimated.
    pub(super) fn new(
        lookup: Lookup,
        (learned, weights): (&Learned, &Weights),
        candidates: &[Candidate],
        prior: Option<f64>,
        monitor: &Monitor,
    ) -> Result<(Self, Vec<f64>)> {
        let of_pair =
            |pair| lookup.directed(pair).map_or(f64::NEG_INFINITY, |pair| lookup.log_odds(learned, weights, pair));
        let odds = for_each_candidate(candidates, monitor, of_pair)?;
        let likely = candidates.iter().zip(&odds).filter(|(_, log_odds)| **log_odds > LEAST_RIVAL);
        let rivals = likely.filter_map(|(pair, log_odds)| {
            let pair = lookup.directed(*pair)?;
            Some((pair.left, Rival { thing: lookup.things[pair.right]?, log_odds: *log_odds }))
        });
        let best_of_each = |rivals: &[Rival]| {
            let mut rivals = rivals.to_vec();
            rivals.sort_by(|a, b| a.thing.cmp(&b.thing).then(b.log_odds.total_cmp(&a.log_odds)));
            rivals.dedup_by_key(|rival| rival.thing);
            rivals.sort_by(|a, b| b.log_odds.total_cmp(&a.log_odds));
            rivals
        };
        let rivals: Groups<RecordId, Rival> =
            Groups::from_pairs(lookup.things.len(), rivals).iter().map(best_of_each).collect();
        let queries = rivals.keys().filter(|record| {
            lookup.things[*record].is_none()
                && !learned.profiles[*record].title.terms.is_empty()
                && !lookup.is_alias[*record]
        });
        let totals = queries.map(|query| rivals.get(query).iter().map(|rival| rival.log_odds.exp()).sum());
        let prior = prior.unwrap_or_else(|| estimate_prior(&totals.collect::<Vec<f64>>()));
        Ok((Self { lookup, prior, rivals }, odds))
    }

    /// What "none" and the rivals of a directed pair add to its log-odds.
    fn against(&self, pair: Candidate) -> [f64; 2] {
        self.against_thing(pair.left, self.lookup.things[pair.right])
    }

    fn against_thing(&self, query: RecordId, thing: Option<u64>) -> [f64; 2] {
        let none = DISCOUNT.ln() - self.prior;
        let rivals = self.rivals.get(query).iter().filter(|rival| Some(rival.thing) != thing);
        let shares = [1.0].into_iter().chain(std::iter::repeat(DISCOUNT));
        [-none, -rivals.zip(shares).map(|(rival, share)| share * (rival.log_odds - none).exp()).sum::<f64>().ln_1p()]
    }

    /// The log-odds that a query chooses a listed record, from those against "none" alone.
    pub(super) fn among_rivals(&self, pair: Candidate, log_odds: f64) -> f64 {
        if log_odds == SAME { SAME } else { log_odds + self.against(pair).iter().sum::<f64>() }
    }

    pub(super) fn log_odds(&self, learned: &Learned, weights: &Weights, pair: Candidate) -> f64 {
        self.among_rivals(pair, self.lookup.log_odds(learned, weights, pair))
    }

    /// If two queries choose the same thing, the log-odds of the less sure of the two choices.
    pub(super) fn same_choice(&self, pair: Candidate) -> Option<f64> {
        let [a, b] = [pair.left, pair.right].map(|query| {
            let best = self.rivals.get(query).first()?;
            let against: f64 = self.against_thing(query, Some(best.thing)).iter().sum();
            Some((best.thing, if best.log_odds == SAME { EQUAL_ALIAS } else { best.log_odds + against }))
        });
        a.zip(b).filter(|(a, b)| a.0 == b.0).map(|(a, b)| a.1.min(b.1))
    }

    /// The signals of a directed pair. Their log-odds add up to those of its score.
    pub(super) fn parts(&self, learned: &Learned, weights: &Weights, pair: Candidate) -> Vec<Part> {
        let Comparison { likeness, signals: fit } = self.lookup.compare(learned, pair);
        let own = self.lookup.log_odds(learned, weights, pair);
        let mut parts = likeness.parts(own, signals::parts(Fit::LIST, &fit.values(), &weights.fit));
        let against = ["prior", "rivals"]
            .into_iter()
            .zip(self.against(pair))
            .filter(|(_, odds)| own != SAME && odds.abs() > 1e-9);
        parts.extend(against.map(|(signal, odds)| Part::new("choice", signal, odds, odds)));
        parts
    }
}

/// Estimates by expectation maximisation the log-odds that a query has a match. `totals` has, for each query, the sum
/// of its candidates' odds.
fn estimate_prior(totals: &[f64]) -> f64 {
    let step = |prior: f64, _| {
        let matched: f64 = totals.iter().map(|total| probability(total.ln() + prior)).sum();
        let share = ((matched + PRIOR_QUERIES / 2.0) / (totals.len() as f64 + PRIOR_QUERIES)).min(MOST_MATCHED);
        (share / (1.0 - share)).ln()
    };
    let prior = (0..20).fold(0.0, step);
    crate::text::round9(prior.max(DOUBT * prior))
}
