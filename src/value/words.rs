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

/// What people type into a field that must be filled. Case, spaces and punctuation do not count.
const DUMMY_WORDS: &str = "na nil none null unknown notprovided notavailable notapplicable notknown notgiven missing tbd tba \
                           noemail nomail nophone dummy test asdf xxx xxxx unbekannt keine inconnu desconocido";
/// The days that systems write for a date that is not known.
const DUMMY_DATES: [&str; 7] =
    ["0001-01-01", "1753-01-01", "1800-01-01", "1899-12-30", "1900-01-01", "1970-01-01", "9999-12-31"];

/// Whether a value is made up, as "[Not Provided]", none@none.com, 000-000-0000 and 1900-01-01 are. It says nothing of its row.
pub(crate) fn is_dummy(cell: &str) -> bool {
    let user = cell.split('@').next().unwrap_or_default();
    if user.len() > 24 {
        return false;
    }
    let bare: Vec<u8> = user
        .bytes()
        .filter(|byte| !byte.is_ascii() || byte.is_ascii_alphanumeric())
        .map(|byte| byte.to_ascii_lowercase())
        .collect();
    // "Na" and "Test" are names too, but not before an @.
    let is_word =
        (bare.len() > 4 || user.len() < cell.len()) && DUMMY_WORDS.split(' ').any(|word| word.as_bytes() == bare);
    let is_run = bare.len() >= 5 && bare.iter().all(|digit| *digit == bare[0]) && b"019".contains(&bare[0])
        || bare.len() >= 8 && b"01234567890".windows(bare.len()).any(|run| run == bare);
    let is_price =
        cell.rsplit_once(['.', ',']).is_some_and(|(whole, cents)| cents.len() <= 2 && whole.matches('.').count() < 2);
    is_word || is_run && !is_price || DUMMY_DATES.contains(&cell) || cell != "NA" && is_placeholder(cell)
}
