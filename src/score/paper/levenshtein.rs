//! Levenshtein similarity of one word to many.

/// A word prepared for Myers' bit-parallel edit distance.
///
/// The title method compares every word of one title with every word of the other, and the usual
/// table of distances would take most of the scorer's time.
pub(super) struct Pattern<'a> {
    word: &'a str,
    /// For each ASCII character, a bit mask of its positions in the word. `None` if the word does not fit the masks.
    positions: Option<[u64; 128]>,
}

impl<'a> Pattern<'a> {
    pub(super) fn new(word: &'a str) -> Self {
        let fits = word.is_ascii() && (1..=64).contains(&word.len());
        let mut pattern = Self { word, positions: fits.then_some([0; 128]) };
        if let Some(positions) = &mut pattern.positions {
            for (position, byte) in word.bytes().enumerate() {
                positions[usize::from(byte)] |= 1 << position;
            }
        }
        pattern
    }

    /// One minus the edit distance over the length of the longer word.
    pub(super) fn similarity(&self, other: &str) -> f64 {
        let Some(positions) = &self.positions else {
            return strsim::normalized_levenshtein(self.word, other);
        };
        // The rows at which the current column of the table rises, and falls, by one.
        let (mut rises, mut falls) = (u64::MAX, 0);
        let mut columns = 0;
        for c in other.chars() {
            let equal = positions.get(c as usize).copied().unwrap_or(0);
            let same_diagonal = ((equal & rises).wrapping_add(rises) ^ rises) | equal | falls;
            let row_rises = ((falls | !(same_diagonal | rises)) << 1) | 1;
            let row_falls = (rises & same_diagonal) << 1;
            rises = row_falls | !(same_diagonal | row_rises);
            falls = row_rises & same_diagonal;
            columns += 1;
        }
        let rows = u64::MAX >> (64 - self.word.len());
        let distance = columns + (rises & rows).count_ones() - (falls & rows).count_ones();
        1.0 - f64::from(distance) / f64::from(columns.max(self.word.len() as u32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_table_of_distances() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut word = || -> String {
            let letters = rng.usize(2..=4);
            (0..rng.usize(0..70)).map(|_| ['a', 'b', '1', '青'][rng.usize(..letters)]).collect()
        };
        for _ in 0..1000 {
            let (a, b) = (word(), word());
            let expected = strsim::normalized_levenshtein(&a, &b);
            assert_eq!(Pattern::new(&a).similarity(&b), expected, "{a} {b}");
        }
    }
}
