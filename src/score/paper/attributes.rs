//! The two attribute parts of HSM and MSM: lines 9 to 32 of Algorithm 1.

use rayon::prelude::*;

use super::mean::WeightedMean;
use super::measure::{Measure, Terms};
use super::words::{clean, is_model_word, words};
use crate::score::Record;
use crate::score::vocabulary::{Vocabulary, count_shared, sorted_set};

/// For each key, the keys more similar to it than γ, with their `keySim`.
pub(super) struct SimilarKeys(Vec<Vec<(u32, f64)>>);

/// Every record's key-value pairs. Nothing here depends on a parameter.
pub(super) struct Attributes {
    measure: Measure,
    keys: Vec<Terms>,
    values: Vec<Value>,
    /// Each record's pairs are sorted and distinct.
    records: Vec<Box<[KeyValue]>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct KeyValue {
    key: u32,
    value: u32,
}

struct Value {
    terms: Terms,
    model_words: Box<[u32]>,
}

/// Two attributes with similar keys, by their positions in their records.
struct KeyMatch {
    left: usize,
    right: usize,
    key_similarity: f64,
    value_similarity: f64,
}

impl Attributes {
    pub(super) fn prepare(records: &[Record], measure: Measure) -> Self {
        let cleaned: Vec<_> = records.par_iter().map(clean_attributes).collect();
        let keys = Vocabulary::new(cleaned.iter().flatten().map(|(key, _)| key.as_str()));
        let values = Vocabulary::new(cleaned.iter().flatten().map(|(_, value)| value.as_str()));
        let all_words =
            Vocabulary::new(cleaned.iter().flatten().flat_map(|(key, value)| words(key).chain(words(value))));
        let terms = |text: &str| match measure {
            Measure::QGrams => Terms::qgrams(text),
            Measure::WordCosine => Terms::words(&all_words.id_set(words(text))),
        };
        let intern = |(key, value): &(String, String)| KeyValue { key: keys.id(key), value: values.id(value) };
        Self {
            measure,
            keys: keys.map(terms),
            values: values
                .map(|value| Value { terms: terms(value), model_words: all_words.id_set(model_words(value)) }),
            records: cleaned.par_iter().map(|record| record.iter().map(intern).collect()).collect(),
        }
    }

    pub(super) fn similar_keys(&self, gamma: f64) -> SimilarKeys {
        SimilarKeys(self.measure.similar_pairs(&self.keys, gamma))
    }

    /// `avgSim` and `mwPerc`, mixed by `m / minFeatures`. `None` when either record has no attributes.
    pub(super) fn similarity(&self, a: usize, b: usize, similar: &SimilarKeys) -> Option<f64> {
        // The records are put in a fixed order, so that ties break the same way whichever is passed first.
        let (a, b) = (&self.records[a], &self.records[b]);
        let (left, right) = (a.min(b), a.max(b));
        let min_features = left.len().min(right.len());
        if min_features == 0 {
            return None;
        }
        let mut left_matched = vec![false; left.len()];
        let mut right_matched = vec![false; right.len()];
        let mut values = WeightedMean::default();
        let mut matches = 0;
        for found in self.key_matches(left, right, similar) {
            // Each attribute matches only once. Otherwise m could exceed minFeatures and make θ₂ negative.
            if !left_matched[found.left] && !right_matched[found.right] {
                left_matched[found.left] = true;
                right_matched[found.right] = true;
                let weight = match self.measure {
                    Measure::QGrams => found.key_similarity,
                    // Weighting by the keys is one of MSM's additions to HSM.
                    Measure::WordCosine => 1.0,
                };
                values.add(found.value_similarity, weight);
                matches += 1;
            }
        }
        let matched_share = f64::from(matches) / min_features as f64;
        let model_word_share = matching_share(
            &self.unmatched_model_words(left, &left_matched),
            &self.unmatched_model_words(right, &right_matched),
        );
        Some(matched_share * values.mean().unwrap_or(0.0) + (1.0 - matched_share) * model_word_share)
    }

    /// Lines 15 to 19: the attributes whose keys match, most similar keys and then values first.
    fn key_matches(&self, left: &[KeyValue], right: &[KeyValue], similar: &SimilarKeys) -> Vec<KeyMatch> {
        let terms = |attribute: &KeyValue| &self.values[attribute.value as usize].terms;
        let mut matches = Vec::with_capacity(left.len());
        for (i, q) in left.iter().enumerate() {
            for &(key, key_similarity) in &similar.0[q.key as usize] {
                let first = right.partition_point(|r| r.key < key);
                let with_key = right[first..].iter().take_while(|r| r.key == key);
                matches.extend(with_key.zip(first..).map(|(r, j)| KeyMatch {
                    left: i,
                    right: j,
                    key_similarity,
                    value_similarity: if q.value == r.value {
                        1.0
                    } else {
                        self.measure.similarity(terms(q), terms(r))
                    },
                }));
            }
        }
        matches.sort_unstable_by(|a, b| {
            (b.key_similarity.total_cmp(&a.key_similarity))
                .then(b.value_similarity.total_cmp(&a.value_similarity))
                .then((a.left, a.right).cmp(&(b.left, b.right)))
        });
        matches
    }

    /// The paper's `exMW(nmk)`: the model words of the attributes whose keys did not match.
    fn unmatched_model_words(&self, record: &[KeyValue], matched: &[bool]) -> Vec<u32> {
        let unmatched = record.iter().zip(matched).filter(|(_, matched)| !**matched);
        let values = unmatched.map(|(attribute, _)| &self.values[attribute.value as usize]);
        sorted_set(values.flat_map(|value| value.model_words.iter().copied()))
    }
}

/// `mw(C, D)`: the share of both sets' words that match, as in the paper's q-gram similarity.
fn matching_share(left: &[u32], right: &[u32]) -> f64 {
    let shared = count_shared(left, right);
    if shared == 0 {
        return 0.0;
    }
    (2 * shared) as f64 / (left.len() + right.len()) as f64
}

/// A record's distinct attributes, sorted. Attributes with a blank value are left out.
pub(super) fn clean_attributes(record: &Record) -> Vec<(String, String)> {
    let cleaned = record.attributes.iter().map(|(key, value)| (clean(key), clean(value)));
    let mut attributes: Vec<_> = cleaned.filter(|(_, value)| !value.is_empty()).collect();
    attributes.sort_unstable();
    attributes.dedup();
    attributes
}

fn model_words(value: &str) -> impl Iterator<Item = &str> {
    words(value).filter(|word| is_model_word(word))
}
