//! `--synonyms`: the user's own replacements for words and phrases.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{fold, is_unspaced, is_word_part};
use crate::error::{Error, Result};

/// These signs are words of their own, so that a term can be "&" or "C++". Other punctuation is ignored.
const SIGNS: &str = "&+#@%*";
const MOST_WORDS: usize = 32;

/// One line of the file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub(crate) struct Synonym {
    pub term: String,
    /// It is empty for a term that is noise.
    pub replacement: String,
}

#[derive(Clone, Default)]
pub(crate) struct Synonyms {
    /// By the term's words, each followed by a space. The first words of a longer term have an entry without a synonym.
    by_words: FxHashMap<String, Option<(u64, Synonym)>>,
}

/// Where the words of a folded text are.
fn words(folded: &str) -> Vec<Range<usize>> {
    let (mut words, mut is_open) = (Vec::<Range<usize>>::new(), false);
    for (start, c) in folded.char_indices() {
        let (end, is_whole) = (start + c.len_utf8(), SIGNS.contains(c) || is_unspaced(c));
        match words.last_mut() {
            Some(word) if is_open && is_word_part(c) && !is_whole => word.end = end,
            _ if is_whole || is_word_part(c) => words.push(start..end),
            _ => {}
        }
        is_open = is_word_part(c) && !is_whole;
    }
    words
}

impl Synonyms {
    /// Reads CSV of `term,replacement`, with or without those words as its header.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let mut synonyms = Self::default();
        let mut reader = csv::ReaderBuilder::new();
        let reader = reader.has_headers(false).flexible(true).trim(csv::Trim::All).from_reader(text.as_bytes());
        let (mut line, mut counted) = (1, 0);
        for record in reader.into_records() {
            let record = record.map_err(|error| Error::usage(error.to_string()))?;
            // The reader's own position is before any blank lines.
            let position = record.position().map_or(0, |position| position.byte() as usize);
            let start = text.len() - text[position..].trim_start_matches(['\r', '\n']).len();
            line += text[counted..start].matches('\n').count() as u64;
            counted = start;
            let cells: Vec<&str> = record.iter().collect();
            synonyms.add(line, &cells).map_err(|fault| Error::usage(format!("line {line} {fault}")))?;
        }
        Ok(synonyms)
    }

    fn add(&mut self, line: u64, cells: &[&str]) -> Result<(), String> {
        let (term, replacement) = match cells {
            _ if cells.iter().all(|cell| cell.is_empty()) => return Ok(()),
            _ if cells.iter().any(|cell| cell.contains(['\n', '\r'])) => {
                return Err("has a line break within quotes. Close the quote".to_owned());
            }
            [term, replacement, rest @ ..] if rest.iter().all(|cell| cell.is_empty()) => (*term, *replacement),
            [_] => {
                return Err(
                    "has no comma. Write term,replacement with no semicolon or tab, and only a comma after noise"
                        .to_owned(),
                );
            }
            _ => {
                return Err(format!(
                    "has {} cells. Write term,replacement, with quotes around a comma in either",
                    cells.len()
                ));
            }
        };
        if self.by_words.is_empty() && fold(term) == "term" && fold(replacement) == "replacement" {
            return Ok(());
        }
        if self.by_words.is_empty() && fold(term) == "replacement" && fold(replacement) == "term" {
            return Err("names the columns in the wrong order. Put the term first".to_owned());
        }
        let (folded, mut key) = (fold(term), String::new());
        let words = words(&folded);
        if words.is_empty() || words.len() > MOST_WORDS {
            return Err(format!(
                "has a term of {} words. Write one of 1 to {MOST_WORDS} before the comma",
                words.len()
            ));
        }
        for word in words {
            key.extend([&folded[word], " "]);
            self.by_words.entry(key.clone()).or_default();
        }
        let synonym = Synonym { term: term.to_owned(), replacement: replacement.to_owned() };
        match self.by_words.entry(key).or_default().get_or_insert((line, synonym)) {
            (first, known) if fold(&known.replacement) != fold(replacement) => Err(format!(
                "replaces {term:?} with {replacement:?}, and line {first} with {:?}. Drop one of the two",
                known.replacement
            )),
            _ => Ok(()),
        }
    }

    /// Replaces the terms from left to right, the longest first, and adds them to `used`. A replacement is not replaced
    /// again. Returns None if the text has no term, or nothing but noise.
    pub(crate) fn apply<'a>(&'a self, text: &str, used: &mut Vec<&'a Synonym>) -> Option<String> {
        let (folded, used_before) = (fold(text), used.len());
        let (words, mut replaced, mut copied, mut key) = (words(&folded), String::new(), 0, String::new());
        for (place, first) in words.iter().enumerate() {
            key.clear();
            let known = words[place..].iter().map_while(|word| {
                key.extend([&folded[word.clone()], " "]);
                Some(self.by_words.get(&key)?.as_ref().map(|(_, synonym)| (word.end, synonym)))
            });
            if let Some((end, synonym)) = known.flatten().last().filter(|_| first.start >= copied) {
                // A sign may stand between two words with no space, and its replacement must not join them.
                let gap = |is_needed: bool| if is_needed { " " } else { "" };
                let (before, after) = (&folded[copied..first.start], &folded[end..]);
                let [opens, closes] =
                    [before.ends_with(is_word_part), after.starts_with(|c| is_word_part(c) || SIGNS.contains(c))];
                replaced.extend([before, gap(opens), &synonym.replacement, gap(closes)]);
                used.push(synonym);
                copied = end;
            }
        }
        replaced.push_str(&folded[copied..]);
        if copied == 0 || !replaced.contains(is_word_part) {
            used.truncate(used_before);
            return None;
        }
        Some(replaced)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_words_are_replaced_once_and_the_longest_first() {
        let list = "term,replacement\nSt,Street\nSt. Ives,Saint Ives\nStreet,Road\n&,and\nPOS,\n青岚,Qinglan";
        let synonyms = Synonyms::parse(list).unwrap();
        let apply = |text| synonyms.apply(text, &mut Vec::new());
        assert_eq!(apply("12 Stone St, ST IVES").unwrap(), "12 stone Street, Saint Ives");
        assert_eq!(apply("POS A&B").unwrap(), " a and b");
        assert_eq!(apply("青岚机械").unwrap(), "Qinglan 机械");
        assert_eq!([apply("Stone"), apply("POS")], [None, None]);
    }
}
