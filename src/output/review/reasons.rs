//! The parts of a score in words for someone who knows the data, and not the model.

use serde::Serialize;

use crate::score::Part;
use crate::spelling::printable;

/// A reason that moves the log-odds by less is not shown.
const LEAST_WEIGHT: f64 = 0.05;

#[derive(Serialize, Default)]
pub(super) struct Reasons {
    /// For each column: its name, the level at which it agrees, and the log-odds that this added.
    columns: Vec<(String, &'static str, f64)>,
    /// All else that counted, with its log-odds. The weightiest come first.
    others: Vec<(&'static str, f64)>,
}

impl Reasons {
    pub(super) fn of(parts: &[Part]) -> Self {
        let mut reasons = Self::default();
        for (part, weight) in parts.iter().filter_map(|part| Some((part, part.log_odds?))) {
            if part.is_column {
                reasons.columns.push((printable(&part.part).into(), part.signal, weight));
                continue;
            }
            let words = in_words(part, weight > 0.0);
            match reasons.others.iter_mut().find(|(known, _)| *known == words) {
                Some((_, sum)) => *sum += weight,
                None => reasons.others.push((words, weight)),
            }
        }
        reasons.others.retain(|(_, weight)| weight.abs() >= LEAST_WEIGHT);
        reasons.others.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        reasons
    }
}

fn in_words(part: &Part, is_for: bool) -> &'static str {
    match (&*part.part, part.signal, is_for) {
        (_, "nothing_differs", _) => "Nothing differs but case, accents and punctuation",
        (_, "same_words", _) => "Their main words are the same",
        (_, "exchange", _) => "Two words have changed places",
        (_, "other_choice", _) => "They name different variants, such as two colours or sizes",
        (_, "other_given_name", _) => "Their given names differ",
        (_, "other_legal_form", _) => "Their legal forms differ",
        (_, "repeated_text", _) => "Many rows have this text",
        (_, "one_typo", _) => "They are one typo apart",
        (_, "renamed_person", _) => "The given name, the birth date and a contact agree",
        (_, "namesakes", _) => "In a table of this size, two people may well have this much in common",
        (_, "by_alias", _) => "An alias matches, and not the text",
        (_, "common_partners", _) => "Both match a third row",
        (_, "first_word" | "listed_first_word", _) => "A first word is missing from the other text",
        (_, "kept_words" | "most_kept_word", _) => "A word differs that duplicates seldom lose",
        (_, "shared_code" | "code_in_attributes" | "shared_numbers", _) => "They share a code or a number",
        (_, "numbers" | "codes" | "marks" | "designator" | "listed_designator" | "near_code", _) => {
            "A code, a number or a letter differs"
        }
        (_, "similar_grams" | "contained_grams" | "similar_letters" | "contained_letters", _) => {
            "The texts are spelled alike"
        }
        (_, "similar_sound", _) => "The texts sound alike",
        ("table", _, false) => "Most pairs of rows are no match",
        ("table", _, true) => "Rows that lack nothing of each other are mostly a match",
        ("rivals", _, false) => "Other rows fit as well, or matches are rare in this table",
        ("rivals", _, true) => "No other row fits as well",
        ("verdicts", ..) => "What the model has learned from verdicts",
        ("attributes", ..) => "Their other columns share words",
        (.., false) => "Some words differ, or are missing",
        (.., true) => "They share words",
    }
}
