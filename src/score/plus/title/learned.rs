//! What the title model learns from a table without labels, and the evidence that it then finds in a pair.

use super::alignment::{Alignment, Found, align};
use super::attributes::Keys;
use super::comparison::{Comparison, Likeness};
use super::contradictions;
use super::genre::Genre;
use super::profile::{self, Frequencies, Profile};
use super::pseudo_labels::{self, Density, Role};
use super::retention::{MOST_SURPRISE, Retention};
use super::signals::Evidence;
use crate::score::plus::LegalForms;
use crate::score::plus::terms::{Kind, Terms};
use crate::score::{Candidate, Record};

/// Attributes are learned from at most about this many likely matches, and as many other candidates.
const LEARNING_PAIRS: usize = 20_000;
const ENOUGH_NEAR_MISSES: usize = 300;
/// From this density on, names come in so many spellings that even their first words vary.
const DENSE: f64 = 0.5;
/// Titles that share less are apart without a contradiction, so none is looked for.
const LOOKS_ALIKE: f64 = 0.4;

/// The records, and all that is learned from them without labels.
pub(crate) struct Learned {
    pub(super) profiles: Vec<Profile>,
    pub(super) frequencies: Frequencies,
    pub(super) retention: Retention,
    pub(super) keys: Keys,
    pub(super) density: Density,
    pub(super) legal_forms: LegalForms,
    pub(super) genre: Genre,
    /// A stored model of version 1 goes on scoring 1 for titles that are only alike.
    pub(super) is_alike_equal: bool,
}

impl Learned {
    /// The records are `share_given` of all, and the others are in no pair.
    pub(crate) fn new(records: &[Record], candidates: &[Candidate], share_given: f64) -> Self {
        let (profiles, frequencies, legal_forms) = profile::profiles(records);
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
        Self {
            genre: Genre::learn(&profiles),
            is_alike_equal: false,
            profiles,
            frequencies,
            retention,
            keys,
            density,
            legal_forms,
        }
    }

    /// The share of the table's [prior shift](Genre::prior_shift) that applies to a pair. Attributes and density say more
    /// than it does.
    pub(super) fn share_of_shift(&self, pair: Candidate, likeness: Likeness) -> f64 {
        let is_bare = super::evidence::are_bare([pair.left, pair.right].map(|end| &self.profiles[end]));
        f64::from(is_bare && likeness == Likeness::Weighed) * (1.0 - self.density.by_words.max(self.density.by_codes))
    }

    pub(crate) fn compare(&self, pair: Candidate) -> Comparison<Evidence> {
        self.compare_aligned(pair, &align([pair.left, pair.right].map(|end| &self.profiles[end])))
    }

    pub(super) fn compare_aligned(&self, pair: Candidate, alignment: &Alignment) -> Comparison<Evidence> {
        let both = [pair.left, pair.right].map(|end| &self.profiles[end]);
        let mut evidence = super::evidence::of_titles(both, alignment, pair.cosine, &self.retention, self.genre);
        let has_attributes = self.keys.add_evidence(both, &self.frequencies.values, &mut evidence);
        // Where names come in large groups, their words do vary. But a company's name of one word is within those of all
        // its subsidiaries, so there a word that likely matches hardly ever lose still counts.
        let is_one_word = both.iter().any(|profile| profile.title.content().count() == 1);
        let sparse = 1.0 - self.density.by_words.sqrt();
        evidence.replaced_in_names *= sparse;
        evidence.rivals_in_names *= sparse;
        evidence.added_in_names *=
            sparse.max(f64::from(is_one_word) * self.genre.companies * evidence.firm_added / MOST_SURPRISE);
        evidence.dense_by_words = self.density.by_words;
        evidence.dense_by_codes = self.density.by_codes * evidence.rare_code;
        let [a, b] = both.map(|profile| &profile.title);
        let is_alike = alignment.iter().flatten().all(|found| *found == Found::Yes)
            && (!has_attributes || evidence.unlike_share + evidence.unlike_in_crowd == 0.0);
        let are_names = super::evidence::are_bare(both) && self.density.by_words < DENSE;
        let find = || contradictions::find(both, alignment, are_names.then_some(self.genre));
        let likeness = match (evidence.most_covered >= LOOKS_ALIKE).then(find).flatten() {
            _ if pair.left == pair.right => Likeness::Equal,
            Some(contradiction) => Likeness::Contradicted(contradiction),
            None if is_alike && (self.is_alike_equal || a.squashed == b.squashed) => Likeness::Equal,
            None if is_alike && letters_of_words(a).eq(letters_of_words(b)) => Likeness::Alike,
            None => Likeness::Weighed,
        };
        Comparison { likeness, signals: evidence }
    }
}

/// The letters of a title's words and codes in their order, whatever the spacing.
fn letters_of_words(title: &Terms) -> impl Iterator<Item = u8> {
    let words = title.terms.iter().filter(|term| term.kind != Kind::StopWord && term.kind != Kind::Number);
    words.flat_map(|term| title.text(term).bytes()).filter(|byte| !byte.is_ascii_digit())
}
