//! Scores any pair of records at one setting of the parameters.

use super::attributes::{Attributes, SimilarKeys};
use super::combine::{self, Combine};
use super::measure::Measure;
use super::tfidf::Tfidf;
use super::title::Titles;
use super::{PaperMethod, PaperParameters};
use crate::score::{Part, Record};

/// The data that a method derives from the records and that does not depend on the parameters.
pub(super) enum Prepared {
    Tfidf(Tfidf),
    ModelWords { titles: Titles, attributes: Option<Attributes>, combine: Combine },
}

impl Prepared {
    pub(super) fn new(method: PaperMethod, records: &[Record]) -> Self {
        let (measure, combine): (_, Combine) = match method {
            PaperMethod::Tfidf => return Self::Tfidf(Tfidf::prepare(records)),
            PaperMethod::Tmwm => (None, combine::tmwm),
            PaperMethod::Hsm => (Some(Measure::WordCosine), combine::hsm),
            PaperMethod::Msm => (Some(Measure::QGrams), combine::msm),
        };
        let attributes = measure.map(|measure| Attributes::prepare(records, measure));
        Self::ModelWords { titles: Titles::prepare(records), attributes, combine }
    }
}

/// Records prepared for scoring.
pub(crate) struct PaperModel {
    prepared: Prepared,
    similar_keys: Option<SimilarKeys>,
    parameters: PaperParameters,
}

impl PaperModel {
    /// TF-IDF takes its document frequencies from `records`.
    pub(crate) fn prepare(method: PaperMethod, records: &[Record], parameters: PaperParameters) -> PaperModel {
        let prepared = Prepared::new(method, records);
        let similar_keys = match &prepared {
            Prepared::ModelWords { attributes: Some(attributes), .. } => {
                Some(attributes.similar_keys(parameters.gamma))
            }
            _ => None,
        };
        PaperModel { prepared, similar_keys, parameters }
    }

    /// The similarity of the records at two positions, from 0 to 1.
    pub(crate) fn score(&self, a: usize, b: usize) -> f64 {
        match &self.prepared {
            Prepared::Tfidf(tfidf) => tfidf.similarity(a, b),
            Prepared::ModelWords { titles, attributes, combine } => {
                combine(titles.compare(a, b), self.of_attributes(attributes.as_ref(), a, b), self.parameters)
            }
        }
    }

    /// The similarities that the score is made of, where they are defined.
    pub(crate) fn parts(&self, a: usize, b: usize) -> Vec<Part> {
        let similarities = match &self.prepared {
            Prepared::Tfidf(tfidf) => [None, Some(tfidf.similarity(a, b))],
            Prepared::ModelWords { titles, attributes, .. } => [
                titles.compare(a, b).similarity(self.parameters.alpha, 0.0),
                self.of_attributes(attributes.as_ref(), a, b),
            ],
        };
        let named = ["title", "attributes"].into_iter().zip(similarities);
        named.filter_map(|(part, value)| Some(Part::new(part, "similarity", value?, None))).collect()
    }

    fn of_attributes(&self, attributes: Option<&Attributes>, a: usize, b: usize) -> Option<f64> {
        attributes?.similarity(a, b, self.similar_keys.as_ref()?)
    }
}
