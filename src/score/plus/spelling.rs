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
pub(super) fn within_edits(a: &str, b: &str, edits: usize) -> bool {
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

fn behead(text: &str) -> (&str, &str) {
    text.split_at(text.chars().next().map_or(0, char::len_utf8))
}

/// Allows one edit in a word of five letters or more, or two in one of ten.
pub(super) fn is_typo(a: &str, b: &str) -> bool {
    let letters = |word: &str| if word.is_ascii() { word.len() } else { word.chars().count() };
    match letters(a).max(letters(b)) {
        ..5 => false,
        5..10 => within_edits(a, b, 1),
        _ => within_edits(a, b, 2),
    }
}

/// An abbreviation is the start of a word, as "univ" is, or its first letter and some consonants, as "mgmt" is.
pub(super) fn abbreviates(short: &str, long: &str) -> bool {
    let ((first, rest), mut letters) = (behead(short), long.chars());
    let mut is_contraction =
        || !rest.contains(['a', 'e', 'i', 'o', 'u']) && short.chars().all(|c| letters.any(|letter| letter == c));
    long.len() >= (short.len() + 2).max(4) && long.starts_with(first) && (long.starts_with(short) || is_contraction())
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
    fn abbreviations_and_numerals() {
        assert!(abbreviates("univ", "university") && abbreviates("mgmt", "management"));
        assert!(!abbreviates("mean", "management"));
        assert_eq!(["xiv", "iiii", "mix", ""].map(roman_value), [Some(14), None, None, None]);
    }
}
