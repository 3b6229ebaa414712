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
        (_, "nothing_differs" | "the rows are equal", _) => "Nothing differs but case, accents and punctuation",
        (_, "only_the_form_differs", _) => "Only a legal form, a small word or the spelling of a number differs",
        (_, "reversed_direction", _) => "They name two things in opposite directions",
        (_, "swapped_numbers", _) => "They have the same numbers in another order",
        (_, "other_compass_point", _) => "They name different points of the compass",
        (_, "other_rare_head", _) => "Each starts with a rare word that the other lacks",
        (_, "the places are far apart", _) => "The places are far apart",
        (_, "a bound on certainty", _) => "No score is taken for certain",
        (_, "both match a third record" | "both match one listed row", _) => "Both match a third row",
        (_, "constant" | "base" | "prior" | "rate_of_duplicates", false) => "Most pairs of rows are no match",
        (_, "prior" | "rate_of_duplicates", true) => "Matches are common in this table",
        (_, "rivals", _) | ("margins", _, false) => "Another row is a rival for the match",
        ("margins", ..) => "No other row fits as well",
        ("verdicts", ..) => "What the model has learned from verdicts",
        ("cosine", ..) => "The texts are spelled alike",
        ("words" | "listed name" | "shared words" | "query", _, true) => "They share words",
        ("firm words", ..) | (_, "other_firm_word", _) => "A word differs that duplicates hardly ever lose",
        (_, "other_legal_form", _) => "Their legal forms differ",
        ("codes" | "variants", _, true) => "They share a code or a number",
        ("codes" | "variants", _, false) => "A code, a number or a letter differs",
        ("attributes", _, true) => "Their other columns agree",
        ("attributes", _, false) => "Their other columns disagree",
        ("density", ..) => "Duplicates come in large groups in this table",
        ("acronym", ..) => "One may be an acronym of the other",
        (.., false) => "Some words differ, or are missing",
        (.., true) => "They are alike in other ways",
    }
}
