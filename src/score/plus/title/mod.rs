//! The title model: MSM's title, keys and model words, measured as signals that fixed weights add up to log-odds.
//!
//! The weights were fitted on labelled sets. What the signals need to know of a table is learned from it without labels.

mod alignment;
mod attributes;
pub(crate) mod choice;
pub(crate) mod comparison;
mod contradictions;
mod evidence;
mod genre;
mod learned;
mod margins;
mod profile;
mod pseudo_labels;
mod retention;
pub(crate) mod signals;
mod stored;
mod view;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::choice::{Choice, Lookup};
pub(crate) use self::comparison::SAME;
pub(crate) use self::learned::Learned;
pub(crate) use self::margins::Margins;
use self::signals::{Context, Weights};
pub(super) use self::stored::StoredTitles;
pub(crate) use self::view::View;
use crate::error::Result;
use crate::groups::Groups;
use crate::ids::RecordId;
use crate::monitor::Monitor;
use crate::score::scorer::for_each_candidate;
use crate::score::{Candidate, Part, ReadStatistics, TermStatistics};

/// How the other candidates of a record bear on a pair.
enum Competition {
    Margins(Margins, Groups<RecordId, u32>),
    /// In a lookup.
    Choice(Choice),
}

pub(super) struct TitleModel {
    learned: Learned,
    weights: Weights,
    competition: Competition,
    /// What the rate of duplicates adds to the log-odds of bare texts.
    prior_shift: f64,
    /// For each of the job's records, its record in the view. It is empty if they are the same.
    stand_ins: Vec<RecordId>,
}

/// A model, and the log-odds of each of the job's candidates. Those are empty if the view has no candidates.
pub(super) type WithOdds = (TitleModel, Vec<f64>);

impl TitleModel {
    pub(super) fn fit(view: View, weights: Weights, monitor: &Monitor) -> Result<WithOdds> {
        let (learned, lookup) = monitor.step("learn", || {
            let learned = Learned::new(&view.records(), &view.candidates, view.input.share_given);
            let lookup = view.input.list.map(|list| Lookup::new(&view, list, &learned, None)).transpose()?;
            Ok((learned, lookup))
        })?;
        Self::new(view, (learned, lookup), weights, None, monitor)
    }

    pub(super) fn load(
        view: View,
        stored: &StoredTitles,
        statistics: ReadStatistics,
        monitor: &Monitor,
    ) -> Result<WithOdds> {
        let list = view.input.list.filter(|_| stored.choice_prior.is_some());
        let learned = monitor.step("learn", || {
            let mut learned = stored.apply(&view.records(), statistics)?;
            if list.is_some() && view.input.schema.is_none() {
                learned.profiles.iter_mut().for_each(|profile| profile.count_a_query(&learned.frequencies));
            }
            let lookup = list.map(|list| Lookup::new(&view, list, &learned, Some(statistics))).transpose()?;
            Ok((learned, lookup))
        })?;
        Self::new(view, learned, stored.weights()?, Some(stored), monitor)
    }

    fn new(
        view: View,
        (learned, lookup): (Learned, Option<Lookup>),
        weights: Weights,
        stored: Option<&StoredTitles>,
        monitor: &Monitor,
    ) -> Result<WithOdds> {
        let View { input, candidates, exclusive, stand_ins, .. } = view;
        let mut prior_shift = 0.0;
        let (competition, mut odds) = if let Some(lookup) = lookup {
            let prior = stored.and_then(|stored| stored.choice_prior);
            let (choice, odds) = Choice::new(lookup, (&learned, &weights), &candidates, prior, monitor)?;
            (Competition::Choice(choice), odds)
        } else {
            let (mut odds, shares): (Vec<f64>, Vec<f64>) = for_each_candidate(&candidates, monitor, |pair| {
                let comparison = learned.compare(pair);
                (comparison.log_odds(&weights), learned.share_of_shift(pair, comparison.likeness))
            })?
            .into_iter()
            .unzip();
            // Under a uniqueness rule, the margins say how many records have a match.
            if exclusive.iter().all(<[u32]>::is_empty) {
                prior_shift = stored.map(|stored| stored.prior_shift).unwrap_or_else(|| {
                    let shifted: Vec<f64> =
                        odds.iter().zip(&shares).filter(|(_, share)| **share > 0.0).map(|(odds, _)| *odds).collect();
                    learned.genre.prior_shift(&shifted, &learned.profiles, input.share_given)
                });
                odds.iter_mut().zip(shares).for_each(|(odds, share)| *odds += share * prior_shift);
            }
            let mut margins = Margins::new(&candidates, &odds, &exclusive);
            stored.into_iter().for_each(|stored| stored.restore_shares(&mut margins, input.key_hashes));
            (Competition::Margins(margins, exclusive), odds)
        };
        let model = Self { learned, weights, competition, prior_shift, stand_ins };
        odds.par_iter_mut().zip(&*candidates).for_each(|(odds, pair)| *odds = model.among_rivals(*pair, Some(*odds)));
        if !model.stand_ins.is_empty() && !candidates.is_empty() {
            let of_job = |pair: &Candidate| {
                let Candidate { left, right, .. } = view::stand_in(&model.stand_ins, *pair);
                candidates
                    .binary_search_by_key(&(left, right), |pair| (pair.left, pair.right))
                    .map_or(SAME, |place| odds[place])
            };
            odds = input.candidates.par_iter().map(of_job).collect();
        }
        Ok((model, odds))
    }

    /// The log-odds of a pair of the view's records. `own` are those before its rivals are considered, if they are known.
    fn among_rivals(&self, pair: Candidate, own: Option<f64>) -> f64 {
        let Self { learned, weights, .. } = self;
        let by_evidence = || {
            let comparison = learned.compare(pair);
            comparison.log_odds(weights) + self.prior_shift * learned.share_of_shift(pair, comparison.likeness)
        };
        match &self.competition {
            Competition::Margins(margins, exclusive) => match own.unwrap_or_else(by_evidence) {
                SAME => SAME,
                own => {
                    own + signals::dot(
                        &margins.context(pair.left, pair.right, own, exclusive).values(),
                        &weights.context,
                    )
                }
            },
            Competition::Choice(choice) => match (choice.lookup.directed(pair), own) {
                (Some(pair), Some(own)) => choice.among_rivals(pair, own),
                (Some(pair), None) => choice.log_odds(learned, weights, pair),
                (None, _) => by_evidence().max(choice.same_choice(pair).unwrap_or(f64::NEG_INFINITY)),
            },
        }
    }

    /// The log-odds of any two of the job's records.
    pub(super) fn log_odds(&self, pair: Candidate) -> f64 {
        self.among_rivals(view::stand_in(&self.stand_ins, pair), None)
    }

    /// The signals of a pair that count. Their log-odds add up to those of its score.
    pub(super) fn parts(&self, pair: Candidate) -> Vec<Part> {
        let (Self { learned, weights, .. }, pair) = (self, view::stand_in(&self.stand_ins, pair));
        let comparison = learned.compare(pair);
        let (own, mut parts) = (comparison.log_odds(weights), comparison.parts(weights));
        let shift = self.prior_shift * learned.share_of_shift(pair, comparison.likeness);
        parts.extend((shift != 0.0).then(|| Part::new("density", "rate_of_duplicates", shift, shift)));
        match &self.competition {
            _ if pair.left == pair.right => {}
            Competition::Margins(..) if own == SAME => {}
            Competition::Margins(margins, exclusive) => {
                let context = margins.context(pair.left, pair.right, own, exclusive);
                parts.extend(signals::parts(Context::LIST, &context.values(), &weights.context));
            }
            Competition::Choice(choice) => match choice.lookup.directed(pair) {
                Some(pair) => return choice.parts(learned, weights, pair),
                None => {
                    let gain = choice.same_choice(pair).map(|odds| odds - own).filter(|gain| *gain > 0.0);
                    parts.extend(gain.map(|gain| Part::new("choice", "both match one listed row", gain, gain)));
                }
            },
        }
        parts
    }

    /// What a stored result keeps of the model. `key_hashes` name the exclusive keys in a way that holds across runs.
    pub(super) fn save(&self, key_hashes: &[u64]) -> (StoredTitles, FxHashMap<u64, TermStatistics>) {
        let (mut stored, mut statistics) =
            (StoredTitles::new(&self.learned, &self.weights), stored::statistics(&self.learned));
        match &self.competition {
            Competition::Margins(margins, _) => {
                stored.keep_shares(margins, key_hashes);
                stored.prior_shift = self.prior_shift;
            }
            Competition::Choice(choice) => {
                stored.choice_prior = Some(choice.prior);
                statistics.extend(choice.lookup.noise.statistics());
            }
        }
        (stored, statistics)
    }
}
