//! `msm-plus`: MSM's title, keys and model words, with what the paper sets by hand learned from the rows.
//!
//! `docs/msm-plus.md` says how it decides.

mod alignment;
mod counts;
mod fillers;
mod firmness;
mod keys;
mod model;
mod profile;
mod seeds;
pub(crate) mod signals;
mod spelling;
mod standing;
mod terms;
mod titles;
mod values;

use std::sync::Arc;

use rayon::prelude::*;

use self::alignment::{Found, align};
use self::firmness::Firmness;
use self::keys::Keys;
use self::profile::{Frequencies, Profile};
use self::seeds::{Density, Role};
use self::signals::{Context, Evidence, Weights, dot, probability};
pub(crate) use self::standing::Standing;
use super::scorer::for_each_candidate;
use super::{Candidate, Fitted, Input, Model, Part, Record, SavedModel, Scorer, StoredModel};
use crate::cluster::Linkage;
use crate::error::Result;
use crate::groups::Groups;
use crate::ids::RecordId;
use crate::monitor::Monitor;
use crate::text::round9;

/// Attributes are learned from at most about this many seeds, and as many other candidates.
const LEARNING_PAIRS: usize = 20_000;
const ENOUGH_NEAR_MISSES: usize = 300;

/// The records, and all that is learned from them without labels.
pub(crate) struct Learned {
    profiles: Vec<Profile>,
    frequencies: Frequencies,
    firmness: Firmness,
    keys: Keys,
    density: Density,
}

impl Learned {
    /// The records are `share_shown` of all, and the others are in no pair.
    pub(crate) fn new(records: &[Record], candidates: &[Candidate], share_shown: f64) -> Self {
        let (profiles, frequencies) = profile::profiles(records);
        let (roles, density) = seeds::roles(&profiles, candidates, share_shown);
        let with = |wanted: Role| {
            let chosen =
                candidates.iter().zip(&roles).filter(|(pair, role)| **role == wanted && pair.left != pair.right);
            chosen.map(|(pair, _)| [&profiles[pair.left], &profiles[pair.right]]).collect::<Vec<_>>()
        };
        let (seeds, near_misses) = (with(Role::Seed), with(Role::NearMiss));
        // Attributes matter where titles are close, so close non-matches are the better contrast.
        let others = if near_misses.len() >= ENOUGH_NEAR_MISSES { near_misses } else { with(Role::Other) };
        let mut firmness = Firmness::default();
        // Among bare names with few duplicates, one that only adds a word is as often a sibling, such as a
        // fund's offshore twin. It must not teach that the word is idle.
        let is_backed = |pair: &&[&Profile; 2]| density.by_words + density.by_codes > 0.0 || !titles::are_bare(**pair);
        seeds.iter().filter(is_backed).for_each(|pair| firmness.observe(*pair, &align(*pair)));
        let [seeds, others] = [seeds, others].map(|pairs| {
            let step = pairs.len().div_ceil(LEARNING_PAIRS).max(1);
            pairs.into_iter().step_by(step).collect::<Vec<_>>()
        });
        let keys = Keys::learn(&seeds, &others, &frequencies.values);
        Self { profiles, frequencies, firmness, keys, density }
    }

    /// None for two records that nothing tells apart.
    pub(crate) fn evidence(&self, pair: Candidate) -> Option<Evidence> {
        let both = [pair.left, pair.right].map(|end| &self.profiles[end]);
        let alignment = align(both);
        let mut evidence = titles::evidence(both, &alignment, pair.cosine, &self.firmness);
        let has_attributes = self.keys.add_evidence(both, &self.frequencies.values, &mut evidence);
        // Where names come in large groups, their words do vary.
        for signal in [&mut evidence.replaced_in_names, &mut evidence.added_in_names, &mut evidence.rivals_in_names] {
            *signal *= 1.0 - self.density.by_words.sqrt();
        }
        evidence.dense_by_words = self.density.by_words;
        evidence.dense_by_codes = self.density.by_codes * evidence.rare_code;
        let is_same_title = alignment.iter().flatten().all(|found| *found == Found::Yes);
        let is_same = is_same_title && (!has_attributes || evidence.unlike_share + evidence.unlike_in_crowd == 0.0);
        (pair.left != pair.right && !is_same).then_some(evidence)
    }
}

/// The log-odds of two records that nothing tells apart.
const SAME: f64 = 30.0;

/// What the evidence of a pair alone is worth.
pub(crate) fn evidence_odds(evidence: Option<&Evidence>, weights: &Weights) -> f64 {
    evidence.map_or(SAME, |evidence| dot(&evidence.values(), &weights.evidence))
}

pub(super) struct MsmPlus;

impl Scorer for MsmPlus {
    fn default_threshold(&self, _: f64) -> f64 {
        0.5
    }

    fn default_linkage(&self) -> Linkage {
        Linkage::Average
    }

    fn fit(&self, input: Input, monitor: &Monitor) -> Result<Fitted> {
        let Input { records, candidates, exclusive, share_given, .. } = input;
        let learned = monitor.step("learn", move || Ok(Learned::new(&records, candidates, share_given)))?;
        let (plus, odds) = Plus::new(learned.into(), Weights::fitted()?, candidates, exclusive, monitor)?;
        Ok(plus.fitted(candidates, &odds))
    }

    fn load(&self, input: Input, stored: StoredModel, monitor: &Monitor) -> Result<Fitted> {
        let Input { records, candidates, exclusive, key_hashes, .. } = input;
        let model = &model::Version1::parse(stored.json)?;
        let learned = monitor.step("learn", move || model.apply(&records, stored.statistics))?;
        let (mut plus, odds) = Plus::new(learned.into(), model.weights()?, candidates, exclusive, monitor)?;
        plus.recall(model, key_hashes);
        Ok(plus.fitted(candidates, &odds))
    }
}

pub(crate) struct Plus {
    learned: Arc<Learned>,
    weights: Weights,
    exclusive: Groups<RecordId, u32>,
    standing: Standing,
}

impl Plus {
    /// Also returns the log-odds of each candidate's evidence.
    pub(crate) fn new(
        learned: Arc<Learned>,
        weights: Weights,
        candidates: &[Candidate],
        exclusive: Groups<RecordId, u32>,
        monitor: &Monitor,
    ) -> Result<(Self, Vec<f64>)> {
        let odds =
            for_each_candidate(candidates, monitor, |pair| evidence_odds(learned.evidence(pair).as_ref(), &weights))?;
        Ok((Self { learned, weights, standing: Standing::new(candidates, &odds, &exclusive), exclusive }, odds))
    }

    pub(crate) fn fitted(self, candidates: &[Candidate], odds: &[f64]) -> Fitted {
        let scores =
            candidates.par_iter().zip(odds).map(|(pair, odds)| round9(self.in_context(*pair, *odds))).collect();
        Fitted { model: Box::new(self), scores }
    }

    fn in_context(&self, pair: Candidate, odds: f64) -> f64 {
        let context = self.standing.context(pair.left, pair.right, odds, &self.exclusive);
        if odds == SAME { 1.0 } else { probability(odds + dot(&context.values(), &self.weights.context)) }
    }
}

impl Model for Plus {
    fn save(&self, key_hashes: &[u64]) -> Result<Option<SavedModel>> {
        Ok(Some(SavedModel { json: self.stored(key_hashes).to_json()?, statistics: self.tallies() }))
    }

    /// The signals of a pair that count. Their log-odds add up to those of its score.
    fn parts(&self, pair: Candidate) -> Vec<Part> {
        let Some(evidence) = self.learned.evidence(pair) else {
            return vec![Part { part: "words", signal: "nothing_differs", value: 1.0, log_odds: Some(SAME) }];
        };
        let odds = evidence_odds(Some(&evidence), &self.weights);
        let context = self.standing.context(pair.left, pair.right, odds, &self.exclusive);
        let signals = Evidence::LIST.iter().chain(Context::LIST);
        let values = evidence.values().into_iter().chain(context.values());
        let weighed = signals.zip(values).zip(self.weights.evidence.iter().chain(&self.weights.context));
        let parts = weighed.map(|((signal, value), weight)| Part {
            part: signal.part,
            signal: signal.name,
            value,
            log_odds: Some(value * weight),
        });
        parts.filter(|part| part.log_odds != Some(0.0)).collect()
    }

    /// The chance that any two records are of one thing.
    fn score(&self, pair: Candidate) -> f64 {
        self.in_context(pair, evidence_odds(self.learned.evidence(pair).as_ref(), &self.weights))
    }
}
