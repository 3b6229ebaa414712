//! Finds the legal forms in a name, such as "LLC" or "주식회사". They carry no weight when names are compared.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::legal_form_list::{LegalForm, listed};
use super::terms::{Kind, Term, Terms};

/// A table is one of organisations if this share of its names end in a form that is nothing else, or this share in any.
const SURE_SHARE: f64 = 0.02;
const ANY_SHARE: f64 = 0.1;
/// A form that may be initials counts at the start of a name if this share of the names, and at least this number, start with it.
const LEADING: (f64, u32) = (0.02, 3);
const JOINING_WORDS: [&str; 3] = ["and", "of", "the"];

#[derive(Clone, Copy)]
struct Spelling {
    form: LegalForm,
    may_lead: bool,
    is_only_at_ends: bool,
    is_ambiguous: bool,
}

fn extend_key(key: u64, term: &Term) -> u64 {
    key.rotate_left(7) ^ term.hash
}

/// The spellings by the key of their terms. The first terms of a longer spelling have an entry too, which may be empty.
static SPELLINGS: LazyLock<FxHashMap<u64, Vec<Spelling>>> = LazyLock::new(|| {
    let mut spellings: FxHashMap<u64, Vec<Spelling>> = FxHashMap::default();
    for (form, spelling, marks) in listed() {
        let mut key = 0;
        for term in &Terms::cut(spelling).terms {
            key = extend_key(key, term);
            spellings.entry(key).or_default();
        }
        let [may_lead, is_only_at_ends, is_ambiguous] = ['^', '$', '?'].map(|mark| marks.contains(mark));
        spellings.entry(key).or_default().push(Spelling { form, may_lead, is_only_at_ends, is_ambiguous });
    }
    spellings
});

/// The spellings that start at a term, each with its end. The shortest come first.
fn spellings_from(terms: &[Term], start: usize) -> impl Iterator<Item = (usize, u64, Spelling)> {
    let keys = terms[start..].iter().scan(0, |key, term| {
        *key = extend_key(*key, term);
        Some((*key, SPELLINGS.get(key)?))
    });
    (start + 1..).zip(keys).flat_map(|(end, (key, all))| all.iter().map(move |spelling| (end, key, *spelling)))
}

/// How a table uses the spellings that may be something else, such as "SE" and "kg". It is part of a stored model.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LegalForms {
    /// Whether the table names organisations, so that they are legal forms at the end of a name.
    pub are_expected: bool,
    /// The keys of those that are legal forms at the start of a name too, as "PT" is in Indonesia.
    leading: Vec<u64>,
}

impl Default for LegalForms {
    fn default() -> Self {
        Self { are_expected: true, leading: Vec::new() }
    }
}

impl LegalForms {
    /// Returns the legal form of a name that is known to be an organisation's.
    pub(crate) fn of_name(name: &str) -> Option<LegalForm> {
        Terms::new(name).legal_form
    }

    pub(in crate::score::plus) fn learn<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let (mut count, mut sure, mut any, mut starts) = (0.0, 0.0, 0.0, FxHashMap::<u64, u32>::default());
        for terms in names.map(|name| Terms::cut(name).terms).filter(|terms| !terms.is_empty()) {
            let terms = &terms[..];
            // A unit follows a number, as in "5 kg".
            let places = (1..terms.len()).filter(|start| terms[start - 1].kind != Kind::Number);
            let endings = places.flat_map(|start| spellings_from(terms, start)).filter(|(end, ..)| *end == terms.len());
            let is_sure = endings.map(|(.., spelling)| !spelling.is_ambiguous).max();
            count += 1.0;
            sure += f64::from(is_sure == Some(true));
            any += f64::from(is_sure.is_some());
            let leading = spellings_from(terms, 0).filter(|(.., spelling)| spelling.may_lead && spelling.is_ambiguous);
            leading.for_each(|(_, key, _)| *starts.entry(key).or_default() += 1);
        }
        starts.retain(|_, names| *names >= LEADING.1 && f64::from(*names) >= LEADING.0 * count);
        let mut leading: Vec<u64> = starts.into_keys().collect();
        leading.sort_unstable();
        Self { are_expected: sure >= SURE_SHARE * count || any >= ANY_SHARE * count, leading }
    }

    /// Makes stop words of a name's legal forms and joining words. A name is never made of stop words alone.
    pub(super) fn mark(&self, name: &mut Terms) {
        let is_joining = |(place, term): (usize, &Term)| {
            JOINING_WORDS.contains(&name.text(term)) && (place > 0 || name.text(term) == "the")
        };
        let mut is_stop_word: Vec<bool> = name.terms.iter().enumerate().map(is_joining).collect();
        let mut found: Vec<(Range<usize>, LegalForm)> = Vec::new();
        for start in (0..name.terms.len()).rev() {
            let counts = |(end, key, spelling): &(usize, u64, Spelling)| {
                if start == 0 {
                    return spelling.may_lead
                        && is_stop_word[*end..].contains(&false)
                        && (!spelling.is_ambiguous || self.leading.contains(key));
                }
                let mut after = name.terms[*end..].iter().zip(&is_stop_word[*end..]);
                (self.are_expected || !spelling.is_ambiguous)
                    && (!spelling.is_only_at_ends || after.all(|(term, is_stop_word)| *is_stop_word || term.is_aside))
            };
            if let Some((end, _, spelling)) = spellings_from(&name.terms, start).filter(counts).last() {
                is_stop_word[start..end].fill(true);
                found.retain(|(terms, _)| terms.end > end);
                found.push((start..end, spelling.form));
            }
        }
        if is_stop_word.contains(&false) {
            let stop_words = name.terms.iter_mut().zip(is_stop_word).filter(|(_, is_stop_word)| *is_stop_word);
            stop_words.for_each(|(term, _)| term.kind = Kind::StopWord);
            // Of several forms, as in "Tarn Corporation LLC", the last is that of the whole.
            name.legal_form = found.iter().map(|(_, form)| *form).find(|form| *form > 0);
        }
    }
}

impl Terms {
    /// The terms of a text in which any legal form counts as one.
    pub(super) fn new(text: &str) -> Self {
        let mut cut = Self::cut(text);
        LegalForms::default().mark(&mut cut);
        cut
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn core(forms: &LegalForms, text: &str) -> String {
        let mut name = Terms::cut(text);
        forms.mark(&mut name);
        name.terms.iter().filter(|term| term.kind != Kind::StopWord).map(|term| name.text(term)).collect()
    }

    #[test]
    fn every_spelling_is_found_as_its_own_form() {
        for (form, spelling, _) in listed() {
            let name = format!("Kelvara {spelling}");
            assert_eq!(core(&LegalForms::default(), &name), "kelvara", "{spelling}");
            assert_eq!(LegalForms::of_name(&name), Some(form).filter(|form| *form > 0), "{spelling}");
        }
    }

    #[test]
    fn forms_are_found_before_and_after_a_name() {
        for (name, expected) in [
            ("Lipnik s.r.o.", "lipnik"),
            ("G W L.P.", "gw"),
            ("ООО «Липник»", "липник"),
            ("한빛누리주식회사", "한빛누리"),
            ("㈜한빛누리", "한빛누리"),
            ("株式会社青岚", "青岚"),
            ("Tarn Co., Ltd. (Japan)", "tarnjapan"),
            ("AB Capital", "abcapital"),
            ("Limited Brands", "limitedbrands"),
            ("The Company", "thecompany"),
        ] {
            assert_eq!(core(&LegalForms::default(), name), expected);
        }
    }

    #[test]
    fn an_ambiguous_form_counts_where_the_table_uses_it_as_one() {
        let learn = |names: &[&str]| LegalForms::learn(names.iter().copied());
        assert_eq!(core(&learn(&["Flour 5 kg", "Sugar 2 kg", "Salt"]), "Norvik Phone SE"), "norvikphonese");
        assert_eq!(core(&learn(&["Tarn GmbH", "Orla"]), "Norvik SE"), "norvik");
        assert_eq!(core(&learn(&["PT Tarn", "PT Orla", "PT Norvik"]), "PT Kelvara"), "kelvara");
    }
}
