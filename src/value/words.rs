//! The words that stand for no value, and for true and false.

/// What databases, data frames, spreadsheets and people write where a value is missing. Case does not count.
const PLACEHOLDERS: [&str; 19] = [
    "null",
    "(null)",
    "<null>",
    "{null}",
    "[null]",
    "\\n",
    "none",
    "undefined",
    "unknown",
    "n/a",
    "n.a.",
    "#n/a",
    "<na>",
    "#value!",
    "#ref!",
    "#div/0!",
    "#name?",
    "0000-00-00",
    "0000-00-00 00:00:00",
];
/// In any other case these are names of people.
const EXACT_PLACEHOLDERS: [&str; 4] = ["NA", "NaN", "nan", "NaT"];

const TRUTH_VALUES: [[&str; 2]; 9] = [
    ["1", "0"],
    ["true", "false"],
    ["t", "f"],
    ["yes", "no"],
    ["y", "n"],
    ["wahr", "falsch"],
    ["ja", "nein"],
    ["vrai", "faux"],
    ["oui", "non"],
];

/// Whether a trimmed cell stands for no value. Brackets, dashes and the like with nothing in them do, as in `{}`.
pub(super) fn is_placeholder(cell: &str) -> bool {
    cell.chars().all(|c| "{}[]()-–—?.,/_\"' ".contains(c))
        || EXACT_PLACEHOLDERS.contains(&cell)
        || PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

pub(super) fn truth_value(cell: &str) -> Option<bool> {
    TRUTH_VALUES.iter().find_map(|words| Some(words.iter().position(|word| word.eq_ignore_ascii_case(cell))? == 0))
}
