//! How each method combines the title similarity and the attribute similarity into a score.
//!
//! The shop and brand rules of Algorithm 1 apply to whole clusters, so they are in `cluster`.

use super::PaperParameters;
use super::title::TitleParts;

/// A pair's score from its titles and its attribute similarity, if both records have attributes.
pub(super) type Combine = fn(TitleParts, Option<f64>, PaperParameters) -> f64;

/// The clustering's threshold takes the place of β.
pub(super) fn tmwm(title: TitleParts, _attributes: Option<f64>, parameters: PaperParameters) -> f64 {
    title.similarity(parameters.alpha, 0.0).unwrap_or(0.0).clamp(0.0, 1.0)
}

/// The attributes count only where TMWM, with β as its ε, finds no duplicate.
pub(super) fn hsm(title: TitleParts, attributes: Option<f64>, parameters: PaperParameters) -> f64 {
    let duplicates = title.similarity(parameters.alpha, 0.0).is_some_and(|title| 1.0 - title <= parameters.beta);
    if duplicates { 1.0 } else { attributes.unwrap_or(0.0).clamp(0.0, 1.0) }
}

/// Lines 33 to 42 of Algorithm 1.
pub(super) fn msm(title: TitleParts, attributes: Option<f64>, parameters: PaperParameters) -> f64 {
    let title = title.similarity(parameters.alpha, parameters.beta);
    let Some(attributes) = attributes else {
        return title.unwrap_or(0.0);
    };
    // The paper's two branches differ only in whether θ₁ and θ₂ sum to 1 or to 1 − μ.
    let mu = parameters.mu;
    title.map_or(attributes, |title| (1.0 - mu) * attributes + mu * title).clamp(0.0, 1.0)
}
