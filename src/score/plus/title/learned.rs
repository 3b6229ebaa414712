//! What the title model learns from a table without labels, and the evidence that it then finds in a pair.

use super::alignment::{Found, align};
use super::attributes::Keys;
use super::profile::{self, Frequencies, Profile};
use super::pseudo_labels::{self, Density, Role};
use super::retention::Retention;
use super::signals::Evidence;
use crate::score::{Candidate, Record};

/// Attributes are learned from at most about this many likely matches, and as many other candidates.
const LEARNING_PAIRS: usize = 20_000;
const ENOUGH_NEAR_MISSES: usize = 300;

/// The records, and all that is learned from them without labels.
pub(crate) struct Learned {
    pub(super) profiles: Vec<Profile>,
    pub(super) frequencies: Frequencies,
    pub(super) retention: Retention,
    pub(super) keys: Keys,
    pub(super) density: Density,
}

impl Learned {
    /// The records are `share_given` of all, and the others are in no pair.
    pub(crate) fn new(records: &[Record], candidates: &[Candidate], share_given: f64) -> Self {
        let (profiles, frequencies) = profile::profiles(records);
        let (roles, density) = pseudo_labels::roles(&profiles, candidates, share_given);
        let with = |wanted: Role| {
            let chosen =
                candidates.iter().zip(&roles).filter(|(pair, role)| **role == wanted && pair.left != pair.right);
            chosen.map(|(pair, _)| [&profiles[pair.left], &profiles[pair.right]]).collect::<Vec<_>>()
        };
        let (likely_matches, near_misses) = (with(Role::LikelyMatch), with(Role::NearMiss));
        // Attributes matter where titles are close, so close non-matches are the better contrast.
        let others = if near_misses.len() >= ENOUGH_NEAR_MISSES { near_misses } else { with(Role::Other) };
        let mut retention = Retention::default();
        // Among bare names with few duplicates, one that only adds a word is as often a sibling, such as a
        // fund's offshore twin. It must not teach that the word may be left out.
        let is_backed =
            |pair: &&[&Profile; 2]| density.by_words + density.by_codes > 0.0 || !super::evidence::are_bare(**pair);
        likely_matches.iter().filter(is_backed).for_each(|pair| retention.observe(*pair, &align(*pair)));
        let [likely_matches, others] = [likely_matches, others].map(|pairs| {
            let step = pairs.len().div_ceil(LEARNING_PAIRS).max(1);
            pairs.into_iter().step_by(step).collect::<Vec<_>>()
        });
        let keys = Keys::learn(&likely_matches, &others, &frequencies.values);
        Self { profiles, frequencies, retention, keys, density }
    }

    /// Returns None for two records that nothing tells apart.
    pub(crate) fn evidence(&self, pair: Candidate) -> Option<Evidence> {
        let both = [pair.left, pair.right].map(|end| &self.profiles[end]);
        let alignment = align(both);
        let mut evidence = super::evidence::of_titles(both, &alignment, pair.cosine, &self.retention);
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
