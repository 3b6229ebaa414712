//! Chooses the attributes. The scorer drops a column that turns out to be noise, so a column is left out only for a
//! plain reason.

use super::profile::{Profile, Profiles};
use super::text::Text;
use crate::score::ColumnType;
use crate::spec::Source;
use crate::value::Reading;

/// Fewer values than this may be equal or consecutive by chance.
const LEAST_VALUES: usize = 12;

/// The attributes, and the columns that are left out with their reasons.
pub(super) fn choose(source: &Source, profiles: &Profiles, text: &Text) -> (Vec<String>, Vec<(String, String)>) {
    let key = if source.id.is_empty() { profiles.default_key.clone() } else { profiles.places(&source.id) };
    let (on, block) = (text.places(), profiles.places(&source.block));
    let (mut chosen, mut left_out) = (Vec::new(), Vec::new());
    for (place, column) in profiles.columns.iter().enumerate().filter(|(place, _)| !on.contains(place)) {
        let mut used = on.iter().chain(&chosen).map(|other| &profiles.columns[*other]);
        let reason = if key.contains(&place) {
            "the key".to_owned()
        } else if block.contains(&place) {
            "in `block`, so every pair agrees on it".to_owned()
        } else if !profiles.can_name(place) {
            "its header is empty or comes twice".to_owned()
        } else if let Some(fault) = fault(column, profiles) {
            fault.to_owned()
        } else if let Some(original) = used.find(|other| is_copy(column, other)) {
            format!("a copy of {:?}", original.name)
        } else if on.len() > 1 && profiles.repeats(place, &on) {
            "it repeats the columns of `on`".to_owned()
        } else {
            chosen.push(place);
            continue;
        };
        left_out.push((column.name.clone(), reason));
    }
    (profiles.names(&chosen), left_out)
}

/// Why a column is no use, whatever the other columns hold.
fn fault(column: &Profile, profiles: &Profiles) -> Option<&'static str> {
    // A column that is empty or constant in the first rows of a table may well vary in the others.
    let is_known = profiles.is_complete && profiles.rows > 0;
    let faults = [
        (column.is_binary, "binary"),
        (!column.is_read, "it could not be read"),
        (is_known && column.count == 0, "empty"),
        (is_known && column.is_constant && column.count >= LEAST_VALUES, "the same in every row that has it"),
        (column.is_oversized, "it has a value longer than `max_text_length`"),
        (is_timestamp(column), "a timestamp, which tells of the row and not of the thing"),
        (is_serial(column, profiles.rows), "a serial id, which differs even between duplicates"),
    ];
    faults.into_iter().find_map(|(applies, fault)| applies.then_some(fault))
}

fn is_timestamp(column: &Profile) -> bool {
    let is_epoch = |value: &str| value.len() >= 10 && Reading::default().number(value).is_some();
    column.sample().has_times() && !column.header.is_birth()
        || column.header.is_audit_time() && (column.kind == ColumnType::Date || column.mostly(is_epoch))
}

/// Whether the values were handed out one to a row. A tax number is unique too, but such numbers lie far apart.
fn is_serial(column: &Profile, rows: usize) -> bool {
    if !column.is_unique || column.count < rows || rows < if column.header.is_id() { 2 } else { LEAST_VALUES } {
        return false;
    }
    let is_uuid = |value: &str| value.len() == 36 && value.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let prefix = column.values[0].trim_end_matches(|c: char| c.is_ascii_digit());
    let numbers: Option<Vec<u64>> =
        column.values.iter().map(|value| value.strip_prefix(prefix)?.parse().ok()).collect();
    let span = numbers.and_then(|numbers| Some(numbers.iter().max()? - numbers.iter().min()?));
    let gap = if column.header.is_id() { 10 } else { 2 };
    column.mostly(is_uuid)
        || span.is_some_and(|span| span < gap * rows as u64)
            && matches!(column.kind, ColumnType::Number | ColumnType::Code | ColumnType::Text)
}

fn is_copy(column: &Profile, other: &Profile) -> bool {
    // The cells are normalised, which loses the sign of a number, so the values are compared too.
    let are_equal = |(a, b): (&String, &String)| a.to_lowercase() == b.to_lowercase();
    column.count > 1
        && column.count == other.count
        && column.cells == other.cells
        && column.values.iter().zip(&other.values).all(are_equal)
}
