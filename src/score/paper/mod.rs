//! The Multi-component Similarity Method (van Bezu et al., 2015) and the paper's three baselines.
//!
//! `docs/msm.md` and `docs/paper.md` list what the paper leaves open and what was chosen.

mod attributes;
mod cached;
mod combine;
mod fit;
mod levenshtein;
mod mean;
mod measure;
mod method;
mod scorer;
#[cfg(test)]
mod tests;
mod tfidf;
mod title;
mod words;

pub(crate) use cached::CachedScores;
pub(crate) use method::PaperMethod;

use super::PaperParameters;
