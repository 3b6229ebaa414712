//! Cuts a text into the terms that `msm-plus` compares: words, numbers, marks and model codes.

use std::ops::Range;

use icu_properties::CodePointMapData;
use icu_properties::props::Script;

use super::spelling::roman_value;
use super::stop_words::{UNSPACED, is_stop_word};
use crate::text::{fingerprint, fold, is_word_part};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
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
}

#[derive(Debug, Default)]
pub(super) struct Terms {
    /// The folded text without separators, in which spacing and hyphens cannot matter.
    pub squashed: String,
    /// Where in it a run of letters or of digits begins or ends, ascending.
    pub cuts: Vec<u32>,
    pub terms: Vec<Term>,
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
}

/// A run of one class of characters.
struct Atom {
    class: Class,
    gap: Gap,
    span: Range<u32>,
}

/// Letters that are this many, between hyphens, are a word and no part of a code.
const WORD_LETTERS: usize = 5;
const CODE_LENGTH: u32 = 4;
const CODE_DIGITS: usize = 5;

impl Terms {
    pub(super) fn new(text: &str) -> Self {
        let (squashed, atoms) = atoms(&fold(text));
        let mut cut = Self { squashed, cuts: atoms.iter().map(|atom| atom.span.start).collect(), terms: Vec::new() };
        cut.cuts.push(cut.squashed.len() as u32);
        for chunk in atoms.chunk_by(|_, next| next.gap != Gap::Space) {
            let parts: Vec<&[Atom]> = chunk.chunk_by(|_, next| next.gap == Gap::Nothing).collect();
            let is_word =
                |part: &[Atom]| part.len() == 1 && part[0].class != Class::Digits && part[0].span.len() >= WORD_LETTERS;
            for run in parts.chunk_by(|a, b| !is_word(a) && !is_word(b)) {
                cut.add_run(run);
            }
        }
        cut.join_initials();
        let mut is_trailing = true;
        for place in (0..cut.terms.len()).rev() {
            // A name is never made of stop words alone.
            let is_stop_word = place > 0 && is_stop_word(cut.text(&cut.terms[place]), is_trailing)
                || cut.terms.len() > 1 && cut.text(&cut.terms[place]) == "the";
            is_trailing &= is_stop_word;
            if is_stop_word {
                cut.terms[place].kind = Kind::StopWord;
            }
        }
        let length = cut.squashed.len();
        let form = |form: &&str| {
            cut.squashed
                .starts_with(form)
                .then_some(0..form.len())
                .or(cut.squashed.ends_with(form).then(|| length - form.len()..length))
        };
        if let Some(span) = UNSPACED.iter().find_map(form).filter(|span| span.len() < length) {
            cut.terms
                .iter_mut()
                .filter(|term| span.contains(&(term.span.start as usize)))
                .for_each(|term| term.kind = Kind::StopWord);
        }
        cut
    }

    pub(super) fn text(&self, term: &Term) -> &str {
        self.slice(&term.span)
    }

    fn slice(&self, span: &Range<u32>) -> &str {
        &self.squashed[span.start as usize..span.end as usize]
    }

    /// Where `part` stands without cutting through a run of letters or digits.
    pub(super) fn find(&self, part: &str) -> Option<Range<u32>> {
        let starts =
            self.cuts.iter().filter(|start| self.squashed.as_bytes()[**start as usize..].starts_with(part.as_bytes()));
        starts.map(|start| *start..start + part.len() as u32).find(|span| self.cuts.contains(&span.end))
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
        for atom in atoms() {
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
        self.terms.push(Term { kind, hash, span });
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
            is_stop_word(&rest.iter().map(|(term, _)| self.text(term)).collect::<String>(), false)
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
    let mut gap = Gap::Space;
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
                gap = if gap == Gap::Nothing && "-‐–/._#".contains(c) { Gap::Hyphen } else { Gap::Space };
                continue;
            }
        };
        if open != Some(class) || class == Class::Character {
            trim_decimals(&mut squashed, &mut atoms);
            let is_apart = class == Class::Character || atoms.last().is_some_and(|atom| atom.class == Class::Character);
            let start = squashed.len() as u32;
            atoms.push(Atom { class, gap: if is_apart { Gap::Space } else { gap }, span: start..start });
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

fn is_unspaced(c: char) -> bool {
    const SCRIPTS: [Script; 7] =
        [Script::Han, Script::Hiragana, Script::Katakana, Script::Thai, Script::Lao, Script::Khmer, Script::Myanmar];
    !c.is_ascii() && is_word_part(c) && SCRIPTS.contains(&CodePointMapData::<Script>::new().get(c))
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
