//! The paper's pre-processing, and its model words.

use crate::text::{fold, is_word_part};

/// The folded words of `text`, with one space between them.
///
/// Unlike the join's normalisation, this keeps "2.5" and "KD-55X" whole, because their halves would not be recognised
/// as model words.
pub(super) fn clean(text: &str) -> String {
    let folded = fold(text);
    let mut cleaned = String::with_capacity(folded.len());
    let mut chars = folded.chars().peekable();
    let mut previous = ' ';
    while let Some(c) = chars.next() {
        let next = chars.peek().copied().unwrap_or(' ');
        if is_word_part(c) || (c == '.' && previous.is_numeric() && next.is_numeric()) {
            if previous == ' ' && !cleaned.is_empty() {
                cleaned.push(' ');
            }
            cleaned.push(c);
            previous = c;
        } else if c != '-' {
            previous = ' ';
        }
    }
    cleaned
}

/// The words of a cleaned text.
pub(super) fn words(cleaned: &str) -> impl Iterator<Item = &str> {
    cleaned.split_ascii_whitespace()
}

/// Whether a word has both numeric and other characters, as "1080p" and "2.5" have.
pub(super) fn is_model_word(word: &str) -> bool {
    word.contains(char::is_numeric) && word.contains(|c: char| !c.is_numeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_and_hyphenated_words_stay_whole() {
        assert_eq!(clean(" Órbita KD-55X - 2.5\"/No.7, "), "orbita kd55x 2.5 no 7");
        assert_eq!(clean("-- \0."), "");
    }

    #[test]
    fn a_model_word_mixes_digits_with_something_else() {
        let found: Vec<_> = words("tv 1080p 55 2.5").filter(|word| is_model_word(word)).collect();
        assert_eq!(found, ["1080p", "2.5"]);
    }
}
