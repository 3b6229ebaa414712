//! The paper's four methods and their parameters.

use crate::score::PaperParameters;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum PaperMethod {
    Tfidf,
    /// The Title Model Words Method.
    Tmwm,
    /// The Hybrid Similarity Method.
    Hsm,
    /// The Multi-component Similarity Method.
    Msm,
}

impl PaperMethod {
    /// The means of the paper's Tables 1 to 3, and 0 for what the method does not use.
    pub(crate) fn parameters(self) -> PaperParameters {
        let [alpha, beta, gamma, mu] = match self {
            Self::Tfidf => [0.0; 4],
            Self::Tmwm => [0.622, 0.0, 0.0, 0.0],
            Self::Hsm => [0.612, 0.24, 0.776, 0.0],
            Self::Msm => [0.602, 0.0, 0.756, 0.65],
        };
        PaperParameters { alpha, beta, gamma, mu }
    }

    /// The lowest score that links two records: 1 − ε, at the paper's mean ε.
    pub(crate) fn threshold(self) -> f64 {
        1.0 - match self {
            Self::Tfidf => 0.9,
            Self::Tmwm => 0.356,
            Self::Hsm => 0.824,
            Self::Msm => 0.522,
        }
    }

    /// The parameters worth trying on new data. It has few values of γ, as each costs a pass over
    /// the attributes of every pair.
    pub(crate) fn grid(self) -> Vec<PaperParameters> {
        let alphas = [0.5, 0.6, 0.7, 0.8, 0.9, 1.0];
        // At γ = 1 no keys match and model words alone count, which is best for MSM on the TVs.
        let gammas = [0.6, 0.8, 1.0];
        let unused = [0.0];
        match self {
            Self::Tfidf => vec![self.parameters()],
            Self::Tmwm => PaperParameters::product(&[&[0.3, 0.4], &alphas[..]].concat(), &unused, &unused, &unused),
            Self::Hsm => PaperParameters::product(&alphas, &[0.1, 0.2, 0.3, 0.4, 0.5, 0.6], &gammas, &unused),
            Self::Msm => PaperParameters::product(&alphas, &[0.0, 0.3], &gammas, &[0.1, 0.3, 0.5, 0.7, 0.9]),
        }
    }
}

impl PaperParameters {
    /// Every combination of the values.
    pub(crate) fn product(alphas: &[f64], betas: &[f64], gammas: &[f64], mus: &[f64]) -> Vec<Self> {
        let mut grid = Vec::new();
        for &alpha in alphas {
            for &beta in betas {
                for &gamma in gammas {
                    grid.extend(mus.iter().map(|&mu| Self { alpha, beta, gamma, mu }));
                }
            }
        }
        grid
    }
}
