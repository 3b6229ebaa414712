//! Learns which words a match keeps. A brand is hardly ever lost; a shop's name, "new" or "USA" often is.

use rustc_hash::FxHashMap;

use super::alignment::{Alignment, Found};
use super::profile::Profile;
use crate::score::plus::terms::Term;

/// The prior chance that a match keeps a word, and how many likely matches that prior counts for.
const PRIOR: f64 = 0.8;
const PRIOR_MATCHES: f64 = 4.0;
pub(super) const MOST_SURPRISE: f64 = 3.0;

/// For each term, in how many likely matches both titles have it, and in how many only one.
#[derive(Default)]
pub(super) struct Retention(pub FxHashMap<u64, (f32, f32)>);

impl Retention {
    pub(super) fn observe(&mut self, pair: [&Profile; 2], alignment: &Alignment) {
        for (profile, found) in pair.into_iter().zip(alignment) {
            for (term, found) in profile.title.terms.iter().zip(found) {
                let (kept, lost) = self.0.entry(term.hash).or_default();
                if *found > Found::Sibling { *kept += 0.5 } else { *lost += 1.0 }
            }
        }
    }

    /// The chance that a match has the term too.
    pub(super) fn of(&self, term: &Term) -> f64 {
        let (kept, lost) = self.0.get(&term.hash).copied().unwrap_or_default();
        (f64::from(kept) + PRIOR * PRIOR_MATCHES) / (f64::from(kept + lost) + PRIOR_MATCHES)
    }

    /// How much less likely it is that a match lacks this term than an unknown one, in logs.
    pub(super) fn surprise(&self, term: &Term) -> f64 {
        ((1.0 - PRIOR) / (1.0 - self.of(term))).ln().clamp(0.0, MOST_SURPRISE)
    }
}
