//! The title model: MSM's title, keys and model words, measured as signals that fixed weights add up to log-odds.
//!
//! The weights were fitted on labelled sets. What the signals need to know of a table is learned from it without labels.

mod alignment;
mod attributes;
mod evidence;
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

pub(crate) use self::learned::Learned;
pub(crate) use self::margins::Margins;
use self::signals::{Context, Evidence, Weights, dot};
pub(super) use self::stored::StoredTitles;
pub(super) use self::view::View;
use crate::error::Result;
use crate::groups::Groups;
use crate::ids::RecordId;
use crate::monitor::Monitor;
use crate::score::scorer::for_each_candidate;
use crate::score::{Candidate, Part, ReadStatistics, TermStatistics};

/// The log-odds of two records that nothing tells apart.
pub(super) const SAME: f64 = 30.0;

/// The log-odds of a pair by its own evidence, before its rivals are considered.
pub(crate) fn evidence_odds(evidence: Option<&Evidence>, weights: &Weights) -> f64 {
    evidence.map_or(SAME, |evidence| dot(&evidence.values(), &weights.evidence))
}

pub(super) struct TitleModel {
    learned: Learned,
    weights: Weights,
    exclusive: Groups<RecordId, u32>,
    margins: Margins,
    /// For each of the job's records, its record in the view. It is empty if they are the same.
    stand_ins: Vec<RecordId>,
}

/// A model, and the log-odds of each of the job's candidates. Those are empty if the view has no candidates.
pub(super) type WithOdds = (TitleModel, Vec<f64>);

impl TitleModel {
    pub(super) fn fit(view: View, weights: Weights, monitor: &Monitor) -> Result<WithOdds> {
        let learned =
            monitor.step("learn", || Ok(Learned::new(&view.records(), &view.candidates, view.input.share_given)))?;
        Self::new(view, learned, weights, None, monitor)
    }

    pub(super) fn load(
        view: View,
        stored: &StoredTitles,
        statistics: ReadStatistics,
        monitor: &Monitor,
    ) -> Result<WithOdds> {
        let learned = monitor.step("learn", || stored.apply(&view.records(), statistics))?;
        Self::new(view, learned, stored.weights()?, Some(stored), monitor)
    }

    fn new(
        view: View,
        learned: Learned,
        weights: Weights,
        stored: Option<&StoredTitles>,
        monitor: &Monitor,
    ) -> Result<WithOdds> {
        let View { input, candidates, exclusive, stand_ins, .. } = view;
        let mut odds =
            for_each_candidate(&candidates, monitor, |pair| evidence_odds(learned.evidence(pair).as_ref(), &weights))?;
        let mut margins = Margins::new(&candidates, &odds, &exclusive);
        stored.into_iter().for_each(|stored| stored.restore_shares(&mut margins, input.key_hashes));
        let model = Self { learned, weights, exclusive, margins, stand_ins };
        odds.par_iter_mut().zip(&*candidates).for_each(|(odds, pair)| *odds = model.among_rivals(*pair, *odds));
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

    fn among_rivals(&self, pair: Candidate, odds: f64) -> f64 {
        let context = self.margins.context(pair.left, pair.right, odds, &self.exclusive);
        if odds == SAME { SAME } else { odds + dot(&context.values(), &self.weights.context) }
    }

    /// The log-odds of any two of the job's records.
    pub(super) fn log_odds(&self, pair: Candidate) -> f64 {
        let pair = view::stand_in(&self.stand_ins, pair);
        self.among_rivals(pair, evidence_odds(self.learned.evidence(pair).as_ref(), &self.weights))
    }

    /// The signals of a pair that count. Their log-odds add up to those of its score.
    pub(super) fn parts(&self, pair: Candidate) -> Vec<Part> {
        let pair = view::stand_in(&self.stand_ins, pair);
        let Some(evidence) = self.learned.evidence(pair) else {
            return vec![Part::new("words", "nothing_differs", 1.0, SAME)];
        };
        let odds = evidence_odds(Some(&evidence), &self.weights);
        let context = self.margins.context(pair.left, pair.right, odds, &self.exclusive);
        let signals = Evidence::LIST.iter().chain(Context::LIST);
        let values = evidence.values().into_iter().chain(context.values());
        let weighed = signals.zip(values).zip(self.weights.evidence.iter().chain(&self.weights.context));
        let parts = weighed.map(|((signal, value), weight)| Part::new(signal.part, signal.name, value, value * weight));
        parts.filter(|part| part.log_odds != Some(0.0)).collect()
    }

    /// What a stored result keeps of the model. `key_hashes` name the exclusive keys in a way that holds across runs.
    pub(super) fn save(&self, key_hashes: &[u64]) -> (StoredTitles, FxHashMap<u64, TermStatistics>) {
        (StoredTitles::new(&self.learned, &self.weights, &self.margins, key_hashes), stored::statistics(&self.learned))
    }
}
