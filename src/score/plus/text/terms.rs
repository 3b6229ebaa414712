//! Cuts a text into the terms that `msm-plus` compares: words, numbers, marks and model codes.

use std::ops::Range;

use icu_properties::CodePointMapData;
use icu_properties::props::Script;

use super::legal_form_list::{self, LegalForm};
use super::spelling::roman_value;
use crate::text::{fingerprint, fold, is_unspaced, is_word_part};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::score::plus) enum Kind {
    Word,
    /// In digits or in roman numerals.
    Number,
    /// A single letter, or the signs of "C++" and "C#".
    Mark,
    /// Letters with digits, or a long run of digits.
    Code,
    /// A legal form or a joining word, which tells nothing.
    StopWord,
}

#[derive(Debug, Clone)]
pub(super) struct Term {
    pub kind: Kind,
    /// Equal for terms that mean the same.
    pub hash: u64,
    /// In the squashed text.
    pub span: Range<u32>,
    /// Whether a comma, a bracket or the like stands before it.
    pub starts_phrase: bool,
    /// Whether it stands in brackets after the start of the text, as in "Zurich (ZH)".
    pub is_aside: bool,
}

#[derive(Debug, Default)]
pub(super) struct Terms {
    /// The folded text without separators, in which spacing and hyphens cannot matter.
    pub squashed: String,
    pub terms: Vec<Term>,
    pub legal_form: Option<LegalForm>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Letters,
    Digits,
    /// One character of a script that is written without spaces.
    Character,
    Signs,
}

/// What stands between an atom and the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    Nothing,
    Hyphen,
    Space,
    /// Punctuation that ends a phrase.
    Pause,
}

/// A run of one class of characters.
struct Atom {
    class: Class,
    gap: Gap,
    is_aside: bool,
    span: Range<u32>,
}

/// A run of this many letters between hyphens is a word, and no part of a code.
const WORD_LETTERS: usize = 5;
/// Letters with digits are a code from this length, and digits alone from the next.
const CODE_LENGTH: u32 = 4;
const CODE_DIGITS: usize = 5;

/// Folds a text as the join does, and then gives the Latin letters that have no accent to lose, such as æ and ł, their
/// ASCII spellings.
fn fold_letters(text: &str) -> String {
    let folded = fold(text);
    if folded.is_ascii() {
        return folded;
    }
    let mut spelled = String::with_capacity(folded.len());
    for c in folded.chars() {
        if is_special_letter(c) {
            spelled.push_str(&any_ascii::any_ascii_char(c).to_ascii_lowercase())
        } else {
            spelled.push(c)
        }
    }
    // Korean has spaces, but this legal form is often written without one.
    spelled.replace("주식회사", " 주식회사 ")
}

/// Whether the scorer spells a folded letter otherwise than the join.
fn is_special_letter(c: char) -> bool {
    !c.is_ascii() && c.is_alphabetic() && CodePointMapData::<Script>::new().get(c) == Script::Latin
}

impl Terms {
    /// The terms of a text, of which none is a stop word yet.
    pub(super) fn cut(text: &str) -> Self {
        let (squashed, atoms) = atoms(&fold_letters(text));
        let mut cut = Self { squashed, ..Self::default() };
        for chunk in atoms.chunk_by(|_, next| next.gap < Gap::Space) {
            let parts: Vec<&[Atom]> = chunk.chunk_by(|_, next| next.gap == Gap::Nothing).collect();
            let is_word =
                |part: &[Atom]| part.len() == 1 && part[0].class != Class::Digits && part[0].span.len() >= WORD_LETTERS;
            for run in parts.chunk_by(|a, b| !is_word(a) && !is_word(b)) {
                cut.add_run(run);
            }
        }
        cut.join_initials();
        for term in &mut cut.terms {
            let first = &atoms[atoms.partition_point(|atom| atom.span.start < term.span.start)];
            (term.starts_phrase, term.is_aside) = (first.gap == Gap::Pause, first.is_aside);
        }
        cut
    }

    pub(super) fn text(&self, term: &Term) -> &str {
        self.slice(&term.span)
    }

    fn slice(&self, span: &Range<u32>) -> &str {
        &self.squashed[span.start as usize..span.end as usize]
    }

    /// Adds parts that only hyphens divide, as one code or as their atoms.
    fn add_run(&mut self, parts: &[&[Atom]]) {
        let atoms = || parts.iter().copied().flatten();
        let (Some(first), Some(last)) = (atoms().next(), atoms().last()) else { return };
        let span = first.span.start..last.span.end;
        // "50-inch" and "1080p" are quantities: no digit follows a letter.
        let letter_then_digit = |pair: &[Atom]| pair[0].class == Class::Letters && pair[1].class == Class::Digits;
        let is_mixed = parts.iter().any(|part| part.windows(2).any(letter_then_digit))
            || first.class == Class::Letters && atoms().any(|atom| atom.class == Class::Digits);
        let is_serial = span.len() >= CODE_DIGITS && self.slice(&span).bytes().all(|byte| byte.is_ascii_digit());
        if is_serial || is_mixed && span.end - span.start >= CODE_LENGTH {
            return self.push(Kind::Code, span);
        }
        // The ending of "1st" says nothing.
        let is_ordinal = |part: &[Atom]| matches!(part, [digits, end] if digits.class == Class::Digits && ["st", "nd", "rd", "th"].contains(&self.slice(&end.span)));
        let kept: Vec<&Atom> =
            parts.iter().flat_map(|part| &part[..part.len() - usize::from(is_ordinal(part))]).collect();
        for atom in kept {
            let text = self.slice(&atom.span);
            let kind = match atom.class {
                Class::Digits => Kind::Number,
                Class::Signs => Kind::Mark,
                Class::Letters if text.chars().nth(1).is_none() => Kind::Mark,
                Class::Letters if roman_value(text).is_some() => Kind::Number,
                Class::Letters | Class::Character => Kind::Word,
            };
            self.push(kind, atom.span.clone());
        }
    }

    fn push(&mut self, kind: Kind, span: Range<u32>) {
        let text = self.slice(&span);
        let hash = match (kind, roman_value(text)) {
            (Kind::Number, Some(value)) => fingerprint(&value.to_string()),
            (Kind::Number, None) => fingerprint(text.trim_start_matches('0')),
            _ => fingerprint(text),
        };
        self.terms.push(Term { kind, hash, span, starts_phrase: false, is_aside: false });
    }

    /// Makes one word of "L.L.C." and of "J R".
    fn join_initials(&mut self) {
        let terms = std::mem::take(&mut self.terms);
        let is_initial: Vec<bool> = terms
            .iter()
            .map(|term| term.kind == Kind::Mark && self.text(term).starts_with(char::is_alphabetic))
            .collect();
        let terms: Vec<(Term, bool)> = terms.into_iter().zip(is_initial).collect();
        // The legal form of "G W L.P." is a word of its own.
        let is_form = |rest: &[(Term, bool)]| {
            legal_form_list::is_spelled_by(&rest.iter().map(|(term, _)| self.text(term)).collect::<String>())
        };
        let runs = terms.chunk_by(|a, b| a.1 && b.1).flat_map(|run| {
            let start = (run.len().saturating_sub(4)..run.len()).find(|start| run.len() > 2 && is_form(&run[*start..]));
            <[_; 2]>::from(run.split_at(start.unwrap_or(0)))
        });
        for run in runs.collect::<Vec<_>>() {
            match run {
                // "V-A" is a numeral and a letter.
                [(first, _), .., (last, _)] if run.len() > 2 || roman_value(self.text(first)).is_none() => {
                    self.push(Kind::Word, first.span.start..last.span.end)
                }
                _ => self.terms.extend(run.iter().map(|(term, _)| term.clone())),
            }
        }
    }
}

fn atoms(folded: &str) -> (String, Vec<Atom>) {
    let chars: Vec<char> = folded.chars().collect();
    let at = |place: usize| chars.get(place).copied().unwrap_or(' ');
    let (mut squashed, mut atoms) = (String::with_capacity(folded.len()), Vec::<Atom>::new());
    let (mut gap, mut is_aside) = (Gap::Space, false);
    for (place, &c) in chars.iter().enumerate() {
        let open = atoms.last().filter(|_| gap == Gap::Nothing).map(|atom| atom.class);
        let in_number = open == Some(Class::Digits) && at(place + 1).is_ascii_digit();
        let digits_ahead = || (place + 1..).take_while(|next| at(*next).is_ascii_digit());
        let class = match c {
            ',' if in_number && digits_ahead().count() == 3 => continue,
            '.' | ',' if in_number => Class::Digits,
            '\'' | '’' if open == Some(Class::Letters) && at(place + 1).is_alphabetic() => continue,
            '+' | '#' if open.is_some() && !is_word_part(at(place + 1)) => Class::Signs,
            _ if c.is_numeric() => Class::Digits,
            _ if is_unspaced(c) => Class::Character,
            _ if is_word_part(c) => Class::Letters,
            _ => {
                gap = match c {
                    _ if gap == Gap::Nothing && "-‐–/._#".contains(c) => Gap::Hyphen,
                    _ if ",;:|()[]*-–—/".contains(c) => Gap::Pause,
                    _ => gap.max(Gap::Space),
                };
                is_aside = !atoms.is_empty() && (is_aside || "([".contains(c)) && !")]".contains(c);
                continue;
            }
        };
        if open != Some(class) || class == Class::Character {
            trim_decimals(&mut squashed, &mut atoms);
            let is_apart = class == Class::Character || atoms.last().is_some_and(|atom| atom.class == Class::Character);
            let start = squashed.len() as u32;
            atoms.push(Atom {
                class,
                gap: if is_apart { gap.max(Gap::Space) } else { gap },
                is_aside,
                span: start..start,
            });
        }
        squashed.push(if c == ',' { '.' } else { c });
        if let Some(atom) = atoms.last_mut() {
            atom.span.end = squashed.len() as u32;
        }
        gap = Gap::Nothing;
    }
    trim_decimals(&mut squashed, &mut atoms);
    (squashed, atoms)
}

/// "6.0" is "6", and "2.50" is "2.5".
fn trim_decimals(squashed: &mut String, atoms: &mut [Atom]) {
    if let Some(atom) = atoms.last_mut()
        && let number = &squashed[atom.span.start as usize..]
        && number.matches('.').count() == 1
    {
        atom.span.end = atom.span.start + number.trim_end_matches('0').trim_end_matches('.').len() as u32;
        squashed.truncate(atom.span.end as usize);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str) -> String {
        let terms = Terms::new(text);
        let spelled: Vec<String> =
            terms.terms.iter().map(|term| format!("{:?}:{}", term.kind, terms.text(term))).collect();
        spelled.join(" ")
    }

    #[test]
    fn codes_are_whole_and_quantities_are_not() {
        assert_eq!(cut("Norvik-KD-55X 50-inch"), "Word:norvik Code:kd55x Number:50 Word:inch");
        assert_eq!(cut("1,024GB 2.50 6.0 012-345"), "Number:1024 Word:gb Number:2.5 Number:6 Code:012345");
    }

    #[test]
    fn marks_numerals_and_legal_forms() {
        assert_eq!(cut("C++ Fund II, L.L.C."), "Mark:c Mark:++ Word:fund Number:ii StopWord:llc");
        assert_eq!(Terms::new("II").terms[0].hash, Terms::new("02").terms[0].hash);
        assert_eq!(cut("青岚 O'Tarn"), "Word:青 Word:岚 Word:otarn");
    }
}
