//! Keeps data from being taken for commands, by a terminal or by a spreadsheet.

use std::borrow::Cow;

/// The text with everything escaped that a terminal would take for a command.
pub fn printable(text: &str) -> Cow<'_, str> {
    replace_obeyed(text, |c| c.escape_default().to_string())
}

/// The same for JSON, which stays valid and keeps its meaning.
pub(crate) fn printable_json(json: &str) -> Cow<'_, str> {
    replace_obeyed(json, |c| format!("\\u{:04x}", u32::from(c)))
}

/// A terminal obeys control characters, and overrides of the text's direction.
fn replace_obeyed(text: &str, escape: fn(char) -> String) -> Cow<'_, str> {
    let obeyed = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(obeyed) {
        return text.into();
    }
    text.chars().map(|c| if obeyed(c) { escape(c) } else { c.to_string() }).collect()
}

/// Puts `'` before what a spreadsheet would run.
pub(crate) fn escape_formula(cell: &str) -> Cow<'_, str> {
    if is_formula(cell) { format!("'{cell}").into() } else { cell.into() }
}

pub(crate) fn unescape_formula(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
}

/// A formula that already has a `'` before it counts too. Otherwise that quote could not be told from one we added.
pub(crate) fn is_formula(cell: &str) -> bool {
    let cell = cell.trim_start_matches('\'').trim();
    cell.starts_with(['=', '@']) || cell.strip_prefix(['+', '-']).is_some_and(|rest| !is_number_or_phone(rest))
}

/// Digits and their separators name no function, cell or program. Words may follow a number after a space, as in
/// `44 20 7946 0321 ext. 5`, because no spreadsheet can parse that.
fn is_number_or_phone(text: &str) -> bool {
    let is_of_number = |c: char| c.is_ascii_digit() || " \u{a0}().,/-".contains(c);
    let (number, words) = text.split_at(text.find(|c| !is_of_number(c)).unwrap_or(text.len()));
    let ends_in_digit = number.strip_suffix(' ').is_some_and(|number| number.ends_with(|c: char| c.is_ascii_digit()));
    words.is_empty()
        || ends_in_digit && words.chars().all(|c| c.is_alphanumeric() || " .".contains(c))
        || !number.is_empty() && text.parse::<f64>().is_ok()
}
