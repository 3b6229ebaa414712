//! The methods that the paper compares, and its grid for each.

use crate::score::{PaperMethod, PaperParameters};

pub(super) struct Contender {
    pub name: &'static str,
    pub method: PaperMethod,
    pub uses_brands: bool,
}

pub(super) const CONTENDERS: [Contender; 5] = [
    Contender { name: "TF-IDF", method: PaperMethod::Tfidf, uses_brands: false },
    Contender { name: "TMWM", method: PaperMethod::Tmwm, uses_brands: false },
    Contender { name: "HSM", method: PaperMethod::Hsm, uses_brands: false },
    Contender { name: "HSM with brands", method: PaperMethod::Hsm, uses_brands: true },
    Contender { name: "MSM", method: PaperMethod::Msm, uses_brands: true },
];

/// The values that a grid search chooses.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub parameters: PaperParameters,
    pub epsilon: f64,
}

impl Contender {
    /// The values that the paper tries for each parameter, ε included.
    pub(super) fn steps(&self) -> Vec<f64> {
        let tenths = if self.method == PaperMethod::Msm { 0..=10 } else { 1..=9 };
        tenths.map(|tenths| f64::from(tenths) / 10.0).collect()
    }

    pub(super) fn grid(&self) -> Vec<PaperParameters> {
        let steps = self.steps();
        let values = |place| if place < self.parameter_count() { &steps[..] } else { &[0.0] };
        PaperParameters::product(values(0), values(1), values(2), values(3))
    }

    /// How many of α, β, γ and μ, in that order, the method uses.
    pub(super) fn parameter_count(&self) -> usize {
        match self.method {
            PaperMethod::Tfidf => 0,
            PaperMethod::Tmwm => 1,
            PaperMethod::Hsm => 3,
            PaperMethod::Msm => 4,
        }
    }

    pub(super) fn papers_setting(&self) -> Setting {
        Setting { parameters: self.method.parameters(), epsilon: 1.0 - self.method.threshold() }
    }
}
