//! How two spellings can be of one thing.

/// Reads a numeral up to 39. Beyond that, numerals are more often words or initials.
pub(super) fn roman_value(text: &str) -> Option<usize> {
    const UNITS: [&str; 10] = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
    let units = text.trim_start_matches('x');
    let tens = text.len() - units.len();
    let value = 10 * tens + UNITS.iter().position(|spelled| *spelled == units)?;
    (1..40).contains(&value).then_some(value)
}

/// Whether at most `edits` insertions, deletions, changes or swaps of neighbours turn one into the other.
pub(in crate::score::plus) fn within_edits(a: &str, b: &str, edits: usize) -> bool {
    if a.is_ascii() && b.is_ascii() {
        return are_within(a.as_bytes(), b.as_bytes(), edits);
    }
    are_within(&a.chars().collect::<Vec<_>>(), &b.chars().collect::<Vec<_>>(), edits)
}

fn are_within<Letter: PartialEq>(a: &[Letter], b: &[Letter], edits: usize) -> bool {
    if a.len().abs_diff(b.len()) > edits {
        return false;
    }
    let same = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    let ([x, a_rest @ ..], [y, b_rest @ ..]) = (&a[same..], &b[same..]) else { return true };
    let again = |a, b| are_within(a, b, edits - 1);
    let is_swap = a_rest.first() == Some(y) && b_rest.first() == Some(x);
    edits > 0
        && (again(a_rest, b_rest)
            || again(a_rest, &b[same..])
            || again(&a[same..], b_rest)
            || is_swap && again(&a_rest[1..], &b_rest[1..]))
}

/// An abbreviation is the start of a word, as "univ" is, or its start and then some consonants, as "mgmt" and "intl" are.
pub(super) fn abbreviates(short: &str, long: &str) -> bool {
    let same_start = short.bytes().zip(long.bytes()).take_while(|(x, y)| x == y).count();
    let mut letters = long.bytes().skip(same_start);
    let mut rest = short.bytes().skip(same_start);
    long.len() >= (short.len() + 2).max(4)
        && same_start > 0
        && rest.all(|own| !b"aeiou".contains(&own) && letters.any(|letter| letter == own))
}

/// The length of the longest common subsequence of `b` and the first 128 bytes of `a`, by the bit-parallel method of
/// Hyyrö (2004). Both are ASCII, in which case does not count.
pub(in crate::score::plus) fn common_subsequence(a: &[u8], b: &[u8]) -> u32 {
    let (mut places, code) = ([0_u128; 48], |byte: u8| usize::from(if byte < 64 { 32 + byte % 16 } else { byte % 32 }));
    a.iter().take(128).enumerate().for_each(|(place, byte)| places[code(*byte)] |= 1 << place);
    let rows = b.iter().fold(u128::MAX, |row, byte| {
        let matched = row & places[code(*byte)];
        row.wrapping_add(matched) | (row - matched)
    });
    rows.count_zeros()
}

/// The first eight consonants of a word, each as one of seven classes that transliterations do not leave: Mohammed and
/// Muhamad have one sound, and so have Frida and its spelling in a script without an F or an R.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::score::plus) struct Sound(pub u32);

impl Sound {
    pub(super) fn of(word: &str) -> Self {
        let (mut sound, letters) = (0, word.as_bytes());
        for (place, letter) in letters.iter().enumerate() {
            let classes: &[u32] = match (letter, letters.get(place + 1)) {
                (b'b' | b'f' | b'p' | b'v', _) => &[1],
                (b'c', Some(b'e' | b'h' | b'i' | b'y' | b'z'))
                | (b't', Some(b's' | b'z'))
                | (b'd', Some(b'j' | b'z')) => &[2],
                (b'j' | b's' | b'z', _) => &[2],
                (b'c' | b'g' | b'k' | b'q', _) => &[3],
                (b'x', _) => &[3, 2],
                (b'd' | b't', _) => &[4],
                (b'l' | b'r', _) => &[5],
                (b'm', _) => &[6],
                (b'n', _) => &[7],
                _ => &[],
            };
            for class in classes {
                if sound % 16 != *class && sound >> 28 == 0 {
                    sound = sound << 4 | class;
                }
            }
        }
        Self(sound)
    }

    pub(in crate::score::plus) fn len(self) -> usize {
        (32 - self.0.leading_zeros()).div_ceil(4) as usize
    }

    /// Its classes in order, as the letters from A to G.
    pub(in crate::score::plus) fn classes(self) -> impl Iterator<Item = u8> + Clone {
        (0..self.len()).rev().map(move |place| b'@' + (self.0 >> (4 * place) & 15) as u8)
    }

    /// Whether the two differ in one consonant, and have at least two more.
    pub(super) fn is_near(self, other: Self) -> bool {
        let [a, b] = [self, other].map(|sound| sound.classes().collect::<Vec<u8>>());
        a.len().max(b.len()) > 2 && are_within(&a, &b, 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_are_counted_as_the_table_of_distances_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut word = || -> String { (0..rng.usize(..7)).map(|_| ['a', 'b', '青'][rng.usize(..3)]).collect() };
        for edits in (0..3).cycle().take(3000) {
            let (a, b) = (word(), word());
            assert_eq!(within_edits(&a, &b, edits), strsim::osa_distance(&a, &b) <= edits, "{a} {b}");
        }
    }

    #[test]
    fn common_subsequences_are_those_of_the_table() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut word = || -> Vec<u8> { (0..rng.usize(..100)).map(|_| b"ab1."[rng.usize(..4)]).collect() };
        for _ in 0..200 {
            let (a, b) = (word(), word());
            let mut table = vec![vec![0; b.len() + 1]; a.len() + 1];
            for (x, y) in (0..a.len()).flat_map(|x| (0..b.len()).map(move |y| (x, y))) {
                table[x + 1][y + 1] = table[x][y + 1].max(table[x + 1][y]).max(table[x][y] + u32::from(a[x] == b[y]));
            }
            assert_eq!(common_subsequence(&a, &b), table[a.len()][b.len()]);
        }
    }

    #[test]
    fn abbreviations_and_numerals() {
        assert!(abbreviates("univ", "university") && abbreviates("mgmt", "management"));
        assert!(!abbreviates("mean", "management"));
        assert_eq!(["xiv", "iiii", "mix", ""].map(roman_value), [Some(14), None, None, None]);
    }
}
