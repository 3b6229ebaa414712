//! The similarity of two keys or of two values.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::score::vocabulary::count_shared;

const Q: usize = 3;
const CHAR_BITS: usize = 21;
/// The padding character. It is outside the range of Unicode, so no text contains it.
const PAD: u64 = (1 << CHAR_BITS) - 1;

#[derive(Clone, Copy)]
pub(super) enum Measure {
    /// MSM's `calcSim`: (n₁ + n₂ − qGramDistance) / (n₁ + n₂), with q = 3.
    QGrams,
    /// HSM's cosine of two sets of words.
    WordCosine,
}

/// The q-grams or words of a string, each as an integer; sorted, with repeats.
pub(super) struct Terms(Box<[u64]>);

impl Terms {
    /// The q-grams of the padded text.
    pub(super) fn qgrams(text: &str) -> Self {
        let mut window = u64::MAX;
        let padded = text.chars().map(u64::from).chain([PAD; Q - 1]);
        let mut grams: Box<[u64]> = padded
            .map(|c| {
                window = ((window << CHAR_BITS) | c) & ((1 << (Q * CHAR_BITS)) - 1);
                window
            })
            .collect();
        grams.sort_unstable();
        Self(grams)
    }

    pub(super) fn words(sorted_ids: &[u32]) -> Self {
        Self(sorted_ids.iter().copied().map(u64::from).collect())
    }

    /// Each term with the number of its occurrence, so that repeats match one to one.
    fn occurrences(&self) -> impl Iterator<Item = (u64, usize)> {
        self.0.chunk_by(u64::eq).flat_map(|run| run.iter().copied().zip(0..))
    }
}

impl Measure {
    /// Both strings must have a term.
    pub(super) fn similarity(self, left: &Terms, right: &Terms) -> f64 {
        self.similarity_given(left, right, count_shared(&left.0, &right.0))
    }

    fn similarity_given(self, left: &Terms, right: &Terms, shared: usize) -> f64 {
        match self {
            Self::QGrams => (2 * shared) as f64 / (left.0.len() + right.0.len()) as f64,
            Self::WordCosine => shared as f64 / (left.0.len() as f64 * right.0.len() as f64).sqrt(),
        }
    }

    /// For each string, the indices and similarities of those more similar to it than `threshold`.
    ///
    /// An inverted index avoids comparing the pairs that share no term.
    pub(super) fn similar_pairs(self, strings: &[Terms], threshold: f64) -> Vec<Vec<(u32, f64)>> {
        let mut holders: FxHashMap<_, Vec<u32>> = FxHashMap::default();
        for (terms, id) in strings.iter().zip(0..) {
            for occurrence in terms.occurrences() {
                holders.entry(occurrence).or_default().push(id);
            }
        }
        let similar_to = |shared: &mut Vec<usize>, terms: &Terms| {
            let mut met = Vec::new();
            for &id in terms.occurrences().flat_map(|term| &holders[&term]) {
                if shared[id as usize] == 0 {
                    met.push(id);
                }
                shared[id as usize] += 1;
            }
            let scored = met.iter().map(|&id| {
                let count = std::mem::take(&mut shared[id as usize]);
                (id, self.similarity_given(terms, &strings[id as usize], count))
            });
            scored.filter(|&(_, similarity)| similarity > threshold).collect()
        };
        strings.par_iter().map_init(|| vec![0; strings.len()], similar_to).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grams_match_one_to_one() {
        // ##a #aa aaa aa# a## are all among the six of "aaaa", which has aaa twice: 2·5 / 11.
        assert_eq!(Measure::QGrams.similarity(&Terms::qgrams("aaa"), &Terms::qgrams("aaaa")), 10.0 / 11.0);
    }

    #[test]
    fn the_index_finds_what_comparing_all_pairs_finds() {
        let strings = ["", "aaa", "aaaa", "color", "colour", "青岚"].map(Terms::qgrams);
        for measure in [Measure::QGrams, Measure::WordCosine] {
            for (terms, mut found) in strings.iter().zip(measure.similar_pairs(&strings, 0.5)) {
                found.sort_by_key(|&(id, _)| id);
                let all = (0..).zip(strings.iter().map(|other| measure.similarity(terms, other)));
                assert_eq!(found, all.filter(|pair| pair.1 > 0.5).collect::<Vec<_>>());
            }
        }
    }
}
