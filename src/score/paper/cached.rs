//! Scores fixed pairs at many settings of the parameters, comparing their texts only once.

use std::borrow::Cow;

use rayon::prelude::*;

use super::attributes::Attributes;
use super::combine::Combine;
use super::scorer::Prepared;
use super::title::TitleParts;
use super::{PaperMethod, PaperParameters};
use crate::score::Record;

/// The parts of each pair's score.
pub(crate) struct CachedScores(Parts);

enum Parts {
    Tfidf(Vec<f64>),
    ModelWords { titles: Vec<TitleParts>, attributes: Option<Box<CachedAttributes>>, combine: Combine },
}

impl CachedScores {
    /// Caches the parts of the scores that the method's grid and its default parameters need.
    pub(crate) fn new(method: PaperMethod, records: &[Record], pairs: &[(usize, usize)]) -> Self {
        Self::for_grid(method, records, pairs, &[method.grid(), vec![method.parameters()]].concat())
    }

    pub(crate) fn for_grid(
        method: PaperMethod,
        records: &[Record],
        pairs: &[(usize, usize)],
        grid: &[PaperParameters],
    ) -> Self {
        Self(match Prepared::new(method, records) {
            Prepared::Tfidf(tfidf) => Parts::Tfidf(pairs.par_iter().map(|&(a, b)| tfidf.similarity(a, b)).collect()),
            Prepared::ModelWords { titles, attributes, combine } => Parts::ModelWords {
                titles: pairs.par_iter().map(|&(a, b)| titles.compare(a, b)).collect(),
                attributes: attributes.map(|attributes| Box::new(CachedAttributes::new(attributes, pairs, grid))),
                combine,
            },
        })
    }

    /// The score of each pair, in order. A γ that is not cached costs a pass over the attributes.
    pub(crate) fn scores(&self, parameters: PaperParameters) -> Vec<f64> {
        match &self.0 {
            Parts::Tfidf(scores) => scores.clone(),
            Parts::ModelWords { titles, attributes: None, combine } => {
                titles.iter().map(|&title| combine(title, None, parameters)).collect()
            }
            Parts::ModelWords { titles, attributes: Some(attributes), combine } => {
                let attributes = attributes.similarities(parameters.gamma);
                let parts = titles.iter().zip(attributes.iter());
                parts.map(|(&title, &attributes)| combine(title, attributes, parameters)).collect()
            }
        }
    }
}

/// Each pair's attribute similarity, which depends on γ alone.
struct CachedAttributes {
    attributes: Attributes,
    pairs: Vec<(usize, usize)>,
    by_gamma: Vec<(f64, Vec<Option<f64>>)>,
}

impl CachedAttributes {
    fn new(attributes: Attributes, pairs: &[(usize, usize)], grid: &[PaperParameters]) -> Self {
        let mut cached = Self { attributes, pairs: pairs.to_vec(), by_gamma: Vec::new() };
        for parameters in grid {
            if let Cow::Owned(similarities) = cached.similarities(parameters.gamma) {
                cached.by_gamma.push((parameters.gamma, similarities));
            }
        }
        cached
    }

    fn similarities(&self, gamma: f64) -> Cow<'_, [Option<f64>]> {
        if let Some((_, similarities)) = self.by_gamma.iter().find(|(cached, _)| *cached == gamma) {
            return Cow::Borrowed(similarities);
        }
        let keys = self.attributes.similar_keys(gamma);
        Cow::Owned(self.pairs.par_iter().map(|&(a, b)| self.attributes.similarity(a, b, &keys)).collect())
    }
}
