//! A text as the scorer reads it: words in ASCII, each with its kind, its sound and its weight in the table.

mod alignment;
mod legal_form_list;
mod legal_forms;
mod lexicon;
mod places;
mod spelling;
mod terms;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

pub(super) use self::alignment::{Agreement, Alignment, Link, Links};
use self::legal_form_list::LegalForm;
pub(crate) use self::legal_forms::LegalForms;
use self::lexicon::Meaning;
pub(super) use self::spelling::{Sound, common_subsequence, within_edits};
pub(super) use self::terms::Kind;
use self::terms::{Term, Terms};
use crate::text::{fingerprint, is_unspaced};

/// Units of which the same amount is often written in two ways, each with its base unit and its size in that.
const UNITS: [(&str, &str, f64); 8] = [
    ("l", "ml", 1e3),
    ("ltr", "ml", 1e3),
    ("litre", "ml", 1e3),
    ("liter", "ml", 1e3),
    ("cl", "ml", 10.0),
    ("kg", "g", 1e3),
    ("m", "mm", 1e3),
    ("cm", "mm", 10.0),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Script {
    Latin,
    /// Another alphabet. Its transliteration may be far from the usual Latin spelling.
    Other,
    /// One character of a script without spaces. Many such characters have the same transliteration.
    Character,
}

#[derive(Debug, Clone)]
pub(super) struct Word {
    /// It is equal for words that mean the same.
    pub hash: u32,
    start: u32,
    length: u16,
    pub kind: Kind,
    pub script: Script,
    meaning: Meaning,
    /// Whether a comma, a bracket or the like stands before it.
    pub starts_phrase: bool,
    /// Whether it stands in brackets.
    pub is_aside: bool,
    pub is_given_name: bool,
    /// One bit for each letter that it has, which rules out most comparisons at once.
    letters: u32,
    pub sound: Sound,
    /// From 0 for a word that every record has, and for a stop word, to 1 for a word that only two records have.
    pub rarity: f32,
    /// The chance that a match of a record with this word lacks it.
    pub loss: f32,
}

#[derive(Debug, Default)]
pub(super) struct Text {
    /// The words in lower-case ASCII, with nothing between them.
    pub spelled: Box<str>,
    pub words: Box<[Word]>,
    /// The hash of its words without the stop words.
    pub key: u64,
    pub legal_form: Option<LegalForm>,
}

pub(super) fn word_hash(spelled: &str) -> u32 {
    let hash = fingerprint(spelled);
    (hash ^ hash >> 32) as u32
}

impl Word {
    pub(super) fn len(&self) -> usize {
        self.length.into()
    }

    pub(super) fn is_content(&self) -> bool {
        self.kind != Kind::StopWord
    }

    /// A bit for its line of the lexicon, if that is a line of choices such as colours.
    pub(super) fn choice_bit(&self) -> u32 {
        u32::from(self.meaning.line > lexicon::IGNORED && self.meaning.line != lexicon::NUMBER) << self.meaning.line
    }

    /// Whether it names a variant of a thing, so that it counts even if the other text makes no choice.
    pub(super) fn is_variant(&self) -> bool {
        self.meaning.line > lexicon::STREET
    }

    /// Reads a term, and adds its spelling to `spelled`.
    fn new(term: &Term, written: &str, spelled: &mut String) -> Self {
        let start = spelled.len();
        let script = match written.chars().find(|c| !c.is_ascii()) {
            None => Script::Latin,
            Some(c) if is_unspaced(c) => Script::Character,
            Some(_) => Script::Other,
        };
        if script == Script::Latin {
            spelled.push_str(written);
        } else {
            let ascii = written.chars().flat_map(|c| any_ascii::any_ascii_char(c).chars());
            spelled.extend(ascii.filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()));
        }
        let own = &spelled[start..];
        let meaning = if script == Script::Latin { lexicon::meaning(own) } else { Meaning::default() };
        let (kind, hash) = match (term.kind, meaning.line) {
            (Kind::Word, lexicon::NUMBER) => (Kind::Number, word_hash(&meaning.choice.to_string())),
            (kind, _) if script == Script::Other && !own.is_empty() => (kind, word_hash(own)),
            (kind, _) => (kind, (term.hash ^ term.hash >> 32) as u32),
        };
        Self {
            hash,
            start: start as u32,
            length: own.len().try_into().unwrap_or(u16::MAX),
            kind,
            script,
            meaning,
            starts_phrase: term.starts_phrase,
            is_aside: term.is_aside,
            is_given_name: kind == Kind::Word && lexicon::is_given_name(own),
            letters: own.bytes().fold(0, |letters, byte| letters | 1 << (byte % 32)),
            sound: Sound::of(own),
            rarity: 0.0,
            loss: 0.0,
        }
    }
}

impl Text {
    pub(super) fn new(text: &str, legal_forms: &LegalForms) -> Self {
        // Texts from web pages keep these escapes, each of which stands for punctuation.
        let unescape = |text: String, escape: &&str| text.replace(escape, " ");
        let mut cut = match text.contains('&') {
            true => Terms::cut(
                &["&amp;", "&AMP;", "&quot;", "&nbsp;"].iter().fold(text.to_owned(), unescape).replace("&#39;", "'"),
            ),
            false => Terms::cut(text),
        };
        legal_forms.mark(&mut cut);
        let mut spelled = String::with_capacity(cut.squashed.len());
        let mut words: Box<[Word]> =
            cut.terms.iter().map(|term| Word::new(term, cut.text(term), &mut spelled)).collect();
        let leading =
            words.iter_mut().take_while(|word| [lexicon::IGNORED, lexicon::TITLE].contains(&word.meaning.line));
        leading.for_each(|word| word.kind = Kind::StopWord);
        for place in 1..words.len() {
            let [amount, unit] = [place - 1, place].map(|place| cut.text(&cut.terms[place]));
            if words[place - 1].kind == Kind::Number
                && let Some((_, base, size)) = UNITS.iter().find(|(name, ..)| *name == unit)
                && let Ok(amount) = amount.parse::<f64>()
            {
                words[place - 1].hash = word_hash(&((amount * size * 1e3).round() / 1e3).to_string());
                words[place].hash = word_hash(base);
            }
        }
        // A text is never made of stop words alone, and a repeated word says nothing new.
        if !words.iter().any(Word::is_content) {
            words.iter_mut().for_each(|word| word.kind = Kind::Word);
        }
        let mut seen = FxHashSet::default();
        let content = words.iter_mut().filter(|word| word.is_content());
        let key = content.fold(0_u64, |key, word| {
            word.kind = if seen.insert(word.hash) { word.kind } else { Kind::StopWord };
            (key.rotate_left(29) ^ u64::from(word.hash)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        });
        Self { spelled: spelled.into(), words, key, legal_form: cut.legal_form }
    }

    /// Whether it is the `other` text as an index would list it: "Lee, Ann" for "Ann Lee".
    pub(super) fn inverts(&self, other: &Self) -> bool {
        let comma = |text: &Self| text.words.iter().skip(1).position(|word| word.starts_phrase && !word.is_aside);
        self.words.len() == other.words.len()
            && comma(self).filter(|_| comma(other).is_none()).is_some_and(|last| {
                let turned = self.words[last + 1..].iter().chain(&self.words[..=last]);
                turned.zip(&other.words).all(|(own, other)| own.hash == other.hash)
            })
    }

    pub(super) fn spelling(&self, word: &Word) -> &str {
        &self.spelled[word.start as usize..][..word.len()]
    }

    /// The spellings of the words that are no stop words, with nothing between them.
    pub(super) fn content_letters(&self) -> SmallVec<[u8; 64]> {
        let mut letters = SmallVec::new();
        self.content().for_each(|word| letters.extend_from_slice(self.spelling(word).as_bytes()));
        letters
    }

    /// The words that are no stop words.
    pub(super) fn content(&self) -> impl DoubleEndedIterator<Item = &Word> + Clone {
        self.words.iter().filter(|word| word.is_content())
    }

    pub(super) fn is_latin(&self) -> bool {
        self.content().all(|word| word.script == Script::Latin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_thing_have_one_key() {
        let key = |text| Text::new(text, &LegalForms::default()).key;
        for [a, b] in [
            ["1st Kelvara Bank", "First Kelvara Bank"],
            ["Harlow &amp; Finch Ltd", "Harlow & Finch"],
            ["https://www.quillon.example/", "quillon.example"],
            ["Oil 1.5 L", "Oil 1500ml"],
            ["Mrs Ærø", "Aero"],
            ["Волков", "Volkov"],
        ] {
            assert_eq!(key(a), key(b), "{a}");
        }
        assert_ne!(key("Oil 1 L"), key("Oil 1 ml"));
        assert_ne!(key("Notre Dame"), key("Notre"));
    }
}
