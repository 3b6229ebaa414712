//! Defines when two texts are the same, and when two values agree.

use icu_casemap::CaseMapper;
use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup, Script};

/// The text as the join sees it: folded, with one space between runs of letters, digits and marks.
pub(crate) fn normalise(text: &str) -> String {
    let folded = fold(text);
    let mut normalised = String::with_capacity(folded.len());
    for word in folded.split(|c| !is_word_part(c)).filter(|w| !w.is_empty()) {
        if !normalised.is_empty() {
            normalised.push(' ');
        }
        normalised.push_str(word);
    }
    normalised
}

/// Removes case, compatibility forms and accents, and keeps punctuation.
///
/// Only the marks on Latin, Greek and Cyrillic letters are accents. In other scripts a mark is a
/// vowel or changes the consonant, so it stays.
pub(crate) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let decomposed = DecomposingNormalizer::new_nfkd().normalize(text);
    let mut bare = String::with_capacity(decomposed.len());
    let mut drops_marks = false;
    for c in CaseMapper::new().fold_string(&decomposed).chars() {
        let is_mark = GeneralCategoryGroup::Mark.contains(category(c));
        if !is_mark {
            drops_marks = takes_accents(c);
        }
        if !(is_mark && drops_marks) {
            bare.push(c);
        }
    }
    ComposingNormalizer::new_nfc().normalize(&bare).into_owned()
}

/// The form in which values are compared: trimmed and case folded. An empty value agrees with nothing.
pub(crate) fn agreement_key(value: &str) -> Option<String> {
    let trimmed = value.trim();
    (!trimmed.is_empty()).then(|| CaseMapper::new().fold_string(trimmed).into_owned())
}

/// Whether `c` is a letter, a number or a mark.
pub(crate) fn is_word_part(c: char) -> bool {
    const WORD: GeneralCategoryGroup =
        GeneralCategoryGroup::Letter.union(GeneralCategoryGroup::Number).union(GeneralCategoryGroup::Mark);
    if c.is_ascii() { c.is_ascii_alphanumeric() } else { WORD.contains(category(c)) }
}

/// Whether `c` is of a script that is written without spaces.
pub(crate) fn is_unspaced(c: char) -> bool {
    const SCRIPTS: [Script; 7] =
        [Script::Han, Script::Hiragana, Script::Katakana, Script::Thai, Script::Lao, Script::Khmer, Script::Myanmar];
    !c.is_ascii() && is_word_part(c) && SCRIPTS.contains(&CodePointMapData::<Script>::new().get(c))
}

fn takes_accents(c: char) -> bool {
    let script = CodePointMapData::<Script>::new().get(c);
    GeneralCategoryGroup::Letter.contains(category(c))
        && [Script::Latin, Script::Greek, Script::Cyrillic].contains(&script)
}

fn category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_accents_and_punctuation_go() {
        for spelling in ["Café Órbita", "Cafe\u{301} O\u{301}rbita", " CAFE--ORBITA! "] {
            assert_eq!(normalise(spelling), "cafe orbita");
        }
        assert_eq!(normalise("Straße ＡＢ ½"), "strasse ab 1 2");
        assert_eq!(normalise("ΟΔΌΣ Йод"), "οδοσ иод");
        assert_eq!(normalise("-- \0"), "");
    }

    #[test]
    fn marks_of_other_scripts_stay() {
        assert_eq!(normalise("किताब"), "किताब");
        assert_eq!(normalise("ｶﾞｽ 한국"), "ガス 한국");
    }

    #[test]
    fn values_agree_trimmed_and_folded() {
        assert_eq!(agreement_key(" Maße "), agreement_key("MASSE"));
        assert_ne!(agreement_key("é"), agreement_key("e"));
        assert_eq!(agreement_key(" \t"), None);
    }
}
