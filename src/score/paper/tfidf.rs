//! The paper's TF-IDF baseline: the cosine of the weighted words of the attribute values.

use rayon::prelude::*;

use super::attributes::clean_attributes;
use super::words::{clean, words};
use crate::score::Record;
use crate::score::vocabulary::Vocabulary;

pub(super) struct Tfidf {
    values: Vec<Vector>,
    titles: Vec<Vector>,
}

/// A text's words, sorted by id, with their weights. The vector of weights has unit length, or is all 0.
#[derive(PartialEq)]
struct Vector(Box<[(u32, f64)]>);

impl Tfidf {
    pub(super) fn prepare(records: &[Record]) -> Self {
        let all_values = |record: &Record| {
            let values: Vec<String> = clean_attributes(record).into_iter().map(|(_, value)| value).collect();
            values.join(" ")
        };
        Self {
            values: vectors(&records.par_iter().map(all_values).collect::<Vec<_>>()),
            titles: vectors(&records.par_iter().map(|record| clean(record.text)).collect::<Vec<_>>()),
        }
    }

    /// If either record has no attributes, the titles are compared instead. Otherwise that record could never match.
    pub(super) fn similarity(&self, a: usize, b: usize) -> f64 {
        let have_values = !self.values[a].0.is_empty() && !self.values[b].0.is_empty();
        let vectors = if have_values { &self.values } else { &self.titles };
        vectors[a].cosine(&vectors[b])
    }
}

fn vectors(cleaned: &[String]) -> Vec<Vector> {
    let vocabulary = Vocabulary::new(cleaned.iter().flat_map(|text| words(text)));
    let mut texts_with_word = vocabulary.map(|_| 0_u32);
    for text in cleaned {
        vocabulary.id_set(words(text)).iter().for_each(|&id| texts_with_word[id as usize] += 1);
    }
    let idf = |id: u32| (cleaned.len() as f64 / f64::from(texts_with_word[id as usize])).ln();
    let vector = |text: &String| {
        let mut ids: Vec<u32> = words(text).map(|word| vocabulary.id(word)).collect();
        ids.sort_unstable();
        Vector::unit(ids.chunk_by(u32::eq).map(|run| (run[0], run.len() as f64 * idf(run[0]))).collect())
    };
    cleaned.par_iter().map(vector).collect()
}

impl Vector {
    fn unit(mut weights: Box<[(u32, f64)]>) -> Self {
        let length = weights.iter().map(|(_, weight)| weight * weight).sum::<f64>().sqrt();
        if length > 0.0 {
            weights.iter_mut().for_each(|(_, weight)| *weight /= length);
        }
        Self(weights)
    }

    fn cosine(&self, other: &Self) -> f64 {
        // Equal texts score 1 even if every record has their words, which then weigh nothing.
        if !self.0.is_empty() && self == other {
            return 1.0;
        }
        let (mut i, mut j, mut product) = (0, 0, 0.0_f64);
        while let (Some((left, left_weight)), Some((right, right_weight))) = (self.0.get(i), other.0.get(j)) {
            if left == right {
                product += left_weight * right_weight;
            }
            i += usize::from(left <= right);
            j += usize::from(left >= right);
        }
        product.min(1.0)
    }
}
