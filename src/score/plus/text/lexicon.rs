//! Reads the two lists of words: `lexicon.txt` and `nicknames.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// The lines of `lexicon.txt` that are read in a way of their own. They come first in the file.
pub(super) const IGNORED: u8 = 1;
pub(super) const TITLE: u8 = 2;
pub(super) const NUMBER: u8 = 3;
pub(super) const STREET: u8 = 4;

/// A word's place in the lexicon. The lines count from 1, so the default stands for a word that is not listed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Meaning {
    pub line: u8,
    pub choice: u8,
}

fn lines(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn entries() -> impl Iterator<Item = (&'static str, Meaning)> {
    let choices = lines(include_str!("lexicon.txt")).filter_map(|line| Some(line.split_once(':')?.1));
    (1..).zip(choices).flat_map(|(line, choices)| {
        (0..)
            .zip(choices.split('|'))
            .flat_map(move |(choice, words)| words.split_whitespace().map(move |word| (word, Meaning { line, choice })))
    })
}

pub(super) fn meaning(word: &str) -> Meaning {
    static MEANINGS: LazyLock<FxHashMap<&str, Meaning>> = LazyLock::new(|| entries().collect());
    MEANINGS.get(word).copied().unwrap_or_default()
}

/// The lines of the list of nicknames that have a name.
fn nickname_lines(name: &str) -> &'static [u16] {
    static LINES: LazyLock<FxHashMap<&str, Vec<u16>>> = LazyLock::new(|| {
        let mut lines_of: FxHashMap<&str, Vec<u16>> = FxHashMap::default();
        for (number, line) in (0..).zip(lines(include_str!("nicknames.txt"))) {
            line.split(' ').for_each(|name| lines_of.entry(name).or_default().push(number));
        }
        lines_of
    });
    LINES.get(name).map_or(&[], Vec::as_slice)
}

pub(super) fn is_given_name(word: &str) -> bool {
    word.len() > 1 && !nickname_lines(word).is_empty()
}

pub(super) fn are_nicknames(a: &str, b: &str) -> bool {
    let others = nickname_lines(b);
    nickname_lines(a).iter().any(|line| others.contains(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_special_lines_are_in_their_places_and_no_word_is_listed_twice() {
        assert_eq!(["www", "mrs", "third", "rd"].map(|word| meaning(word).line), [IGNORED, TITLE, NUMBER, STREET]);
        assert_eq!(meaning("third").choice, 3);
        entries().for_each(|(word, listed)| assert!(meaning(word) == listed && listed.line < 32, "{word}"));
    }
}
