//! The Title Model Words Method, the paper's `TMWMSim`.

use rayon::prelude::*;

use super::levenshtein::Pattern;
use super::mean::WeightedMean;
use super::words::{clean, is_model_word, words};
use crate::score::Record;
use crate::score::vocabulary::{Vocabulary, count_shared};

/// The weight of the cosine against the average Levenshtein similarity of all words.
const COSINE_WEIGHT: f64 = 0.75;
/// The weight of the matching model words against the similarity of the names.
const MODEL_WORD_WEIGHT: f64 = 0.75;
/// Non-numeric parts more similar than this are "approximately the same".
const APPROXIMATELY_SAME: f64 = 0.5;

/// Titles draw on a small vocabulary, so the similarities among this many of the commonest words are precomputed.
const TABLED_WORDS: usize = 512;

/// The results of comparing two titles, before α and β are applied.
#[derive(Clone, Copy, Debug)]
pub(super) struct TitleParts {
    pub cosine: f64,
    /// `None` when model words tell the titles apart, or a title is empty.
    pub model_word_similarity: Option<f64>,
}

impl TitleParts {
    /// `titleSim`, with `None` for the paper's −1.
    pub(super) fn similarity(self, alpha: f64, beta: f64) -> Option<f64> {
        // Equal titles score 1 even at α = 1.
        if self.cosine > alpha || self.cosine >= 1.0 {
            return Some(1.0);
        }
        self.model_word_similarity.filter(|&similarity| similarity > beta)
    }
}

/// Every record's title as a set of words.
pub(super) struct Titles {
    words: Vec<Word>,
    titles: Vec<Box<[u32]>>,
    /// The Levenshtein similarity of two words, by their places in the table.
    table: Vec<Vec<f64>>,
}

struct Word {
    text: Box<str>,
    length: f64,
    model: Option<Box<ModelWord>>,
    tabled: Option<u16>,
}

struct ModelWord {
    numeric: String,
    non_numeric: String,
}

impl Titles {
    pub(super) fn prepare(records: &[Record]) -> Self {
        let cleaned: Vec<String> = records.par_iter().map(|r| clean(r.text)).collect();
        let vocabulary = Vocabulary::new(cleaned.iter().flat_map(|title| words(title)));
        let titles: Vec<_> = cleaned.par_iter().map(|title| vocabulary.id_set(words(title))).collect();
        let mut words = vocabulary.map(Word::new);
        let mut commonest: Vec<(u32, usize)> = (0..words.len()).map(|id| (0, id)).collect();
        titles.iter().flatten().for_each(|id| commonest[*id as usize].0 += 1);
        commonest.sort_unstable_by(|a, b| b.cmp(a));
        commonest.truncate(TABLED_WORDS);
        for (place, (_, id)) in (0..).zip(&commonest) {
            words[*id].tabled = Some(place);
        }
        let row = |(_, id): &(u32, usize)| {
            let pattern = Pattern::new(&words[*id].text);
            commonest.iter().map(|(_, other)| pattern.similarity(&words[*other].text)).collect()
        };
        let table = commonest.iter().map(row).collect();
        Self { words, titles, table }
    }

    pub(super) fn compare(&self, a: usize, b: usize) -> TitleParts {
        // The titles are put in a fixed order, so that the sums round the same way whichever is passed first.
        let (a, b) = (&self.titles[a], &self.titles[b]);
        let (left, right) = (a.min(b), a.max(b));
        if left.is_empty() {
            return TitleParts { cosine: 0.0, model_word_similarity: None };
        }
        let cosine = count_shared(left, right) as f64 / (left.len() as f64 * right.len() as f64).sqrt();
        TitleParts { cosine, model_word_similarity: self.model_word_similarity(left, right, cosine) }
    }

    fn model_word_similarity(&self, left: &[u32], right: &[u32], cosine: f64) -> Option<f64> {
        let mut matching = WeightedMean::default();
        self.match_model_words(left, right, &mut matching)?;
        self.match_model_words(right, left, &mut matching)?;
        let name = COSINE_WEIGHT * cosine + (1.0 - COSINE_WEIGHT) * self.average_levenshtein(left, right);
        // The model words count only if at least one of them matches, which is when their mean is positive.
        Some(match matching.mean().filter(|&mean| mean > 0.0) {
            Some(model) => MODEL_WORD_WEIGHT * model + (1.0 - MODEL_WORD_WEIGHT) * name,
            None => name,
        })
    }

    /// Adds each model word's similarity to its best match in `other`. A word with no match adds 0; otherwise a shared
    /// "60hz" would count as much as a shared part number.
    ///
    /// `None` if the titles disagree on a number, as "720p" and "1080p" do.
    fn match_model_words(&self, title: &[u32], other: &[u32], matching: &mut WeightedMean) -> Option<()> {
        for (id, word, model) in self.model_words(title) {
            if other.contains(&id) {
                matching.add(1.0, word.length);
                continue;
            }
            let non_numeric = Pattern::new(&model.non_numeric);
            let mut best = 0.0_f64;
            for (other_id, other_word, other_model) in self.model_words(other) {
                if non_numeric.similarity(&other_model.non_numeric) <= APPROXIMATELY_SAME {
                    continue;
                }
                if model.numeric == other_model.numeric {
                    best = best.max(Pattern::new(&word.text).similarity(&other_word.text));
                } else if !title.contains(&other_id) {
                    return None;
                }
            }
            matching.add(best, word.length);
        }
        Some(())
    }

    /// The mean similarity of each word of one title to each of the other, weighted by length.
    fn average_levenshtein(&self, left: &[u32], right: &[u32]) -> f64 {
        let mut average = WeightedMean::default();
        for l in left.iter().map(|&id| &self.words[id as usize]) {
            let mut pattern = None;
            for r in right.iter().map(|&id| &self.words[id as usize]) {
                let similarity = match l.tabled.zip(r.tabled) {
                    Some((row, column)) => self.table[usize::from(row)][usize::from(column)],
                    None => pattern.get_or_insert_with(|| Pattern::new(&l.text)).similarity(&r.text),
                };
                average.add(similarity, l.length + r.length);
            }
        }
        average.mean().unwrap_or(0.0)
    }

    fn model_words(&self, title: &[u32]) -> impl Iterator<Item = (u32, &Word, &ModelWord)> {
        title.iter().filter_map(|&id| {
            let word = &self.words[id as usize];
            Some((id, word, word.model.as_deref()?))
        })
    }
}

impl Word {
    fn new(text: &str) -> Self {
        let model = is_model_word(text).then(|| {
            let (numeric, non_numeric) = text.chars().partition(|c| c.is_numeric());
            Box::new(ModelWord { numeric, non_numeric })
        });
        Self { text: text.into(), length: text.chars().count() as f64, model, tabled: None }
    }
}
