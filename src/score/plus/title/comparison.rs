//! What the title model finds in a pair, and the log-odds of the pairs that its weights do not decide.

use super::signals::{self, Evidence, Weights, dot};
use crate::score::Part;

/// The log-odds of two records that nothing tells apart.
pub(crate) const SAME: f64 = 30.0;
/// The log-odds of two records that are [`Likeness::Alike`].
const ALIKE: f64 = 10.0;
/// The most log-odds of two titles that contradict each other. Nothing that a table can add makes a match of them.
const CONTRADICTED: f64 = -8.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Likeness {
    /// The titles differ at most in case, accents, spacing and punctuation, and no attribute disagrees.
    Equal,
    /// They also differ in legal forms, joining words or the spelling of numbers.
    Alike,
    /// The weights decide.
    Weighed,
    Contradicted(&'static str),
}

/// A pair's signals, and whether they decide.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Comparison<Signals> {
    pub likeness: Likeness,
    pub signals: Signals,
}

impl Likeness {
    /// The log-odds of a pair whose signals add up to `weighed`. `alike` are those of titles that are alike.
    pub(super) fn log_odds(self, alike: f64, weighed: impl FnOnce() -> f64) -> f64 {
        match self {
            Self::Equal => SAME,
            Self::Alike => alike,
            Self::Weighed => weighed(),
            Self::Contradicted(_) => weighed().min(CONTRADICTED),
        }
    }

    /// The parts that add up to `log_odds`, given those of the weighed signals.
    pub(super) fn parts(self, log_odds: f64, weighed: impl Iterator<Item = Part>) -> Vec<Part> {
        let (mut parts, signal): (Vec<Part>, _) = match self {
            Self::Equal => (Vec::new(), "nothing_differs"),
            Self::Alike => (Vec::new(), "only_the_form_differs"),
            Self::Weighed => (weighed.collect(), "a bound on certainty"),
            Self::Contradicted(signal) => (weighed.collect(), signal),
        };
        let rest = log_odds - parts.iter().filter_map(|part| part.log_odds).sum::<f64>();
        parts.extend((self != Self::Weighed || rest.abs() > 1e-9).then(|| Part::new("words", signal, 1.0, rest)));
        parts
    }
}

impl Comparison<Evidence> {
    /// The log-odds of a pair by its own evidence, before its rivals are considered.
    pub(crate) fn log_odds(&self, weights: &Weights) -> f64 {
        self.likeness.log_odds(ALIKE, || dot(&self.signals.values(), &weights.evidence))
    }

    pub(super) fn parts(&self, weights: &Weights) -> Vec<Part> {
        let values = self.signals.values();
        self.likeness.parts(self.log_odds(weights), signals::parts(Evidence::LIST, &values, &weights.evidence))
    }
}
