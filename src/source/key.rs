//! How ids are ordered, and how a key of several columns is written.

use std::cmp::Ordering;

use super::Row;
use crate::db::{Column, ColumnKind};

/// Orders ids: integers of any size come first, in numeric order, and all other ids follow in byte order.
pub(crate) fn compare(a: &str, b: &str) -> Ordering {
    let by_number = match (integer(a), integer(b)) {
        (Some((false, a)), Some((false, b))) => (a.len(), a).cmp(&(b.len(), b)),
        (Some((true, a)), Some((true, b))) => (b.len(), b).cmp(&(a.len(), a)),
        (Some((a_negative, _)), Some((b_negative, _))) => b_negative.cmp(&a_negative),
        (a, b) => a.is_none().cmp(&b.is_none()),
    };
    by_number.then_with(|| a.cmp(b))
}

/// If the id is an integer, returns whether it is negative, and its digits without leading zeros.
fn integer(id: &str) -> Option<(bool, &str)> {
    let digits = id.strip_prefix('-').unwrap_or(id);
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| (digits.len() < id.len(), digits.trim_start_matches('0')))
}

/// The form of a key of several columns while its source is being read: a JSON array of strings.
pub(super) fn composite(parts: &[&str]) -> String {
    serde_json::Value::from(parts).to_string()
}

/// Like [`compare`], but also accepts keys of several columns, which it compares column by column.
pub(crate) fn compare_any(a: &str, b: &str) -> Ordering {
    let parts = |id: &str| {
        let values: Vec<serde_json::Value> = serde_json::from_str(id.starts_with('[').then_some(id)?).ok()?;
        Some(
            values
                .iter()
                .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
                .collect::<Vec<_>>(),
        )
    };
    match (parts(a), parts(b)) {
        (Some(a), Some(b)) => compare_parts(&a, &b),
        (None, None) => compare(a, b),
        (a, b) => a.is_some().cmp(&b.is_some()),
    }
}

fn compare_parts(a: &[String], b: &[String]) -> Ordering {
    a.iter().zip(b).map(|(a, b)| compare(a, b)).fold(Ordering::Equal, Ordering::then).then(a.len().cmp(&b.len()))
}

/// Sorts the rows by each column of the key in turn, and unquotes the integers that do not come from a text or binary
/// column. The form of an id must not depend on the other rows, or it could change between runs and no longer match the
/// stored result.
pub(super) fn finish_composite(rows: &mut Vec<Row>, key: &[&Column]) {
    let parts = |row: &Row| serde_json::from_str::<Vec<String>>(&row.id).unwrap_or_default();
    let mut keyed: Vec<(Vec<String>, Row)> = rows.drain(..).map(|row| (parts(&row), row)).collect();
    keyed.sort_by(|(a, _), (b, _)| compare_parts(a, b));
    let spell = |(part, column): (String, &&Column)| {
        let is_number = !matches!(column.kind, ColumnKind::Text | ColumnKind::Binary)
            && part.parse::<i128>().is_ok_and(|number| number.to_string() == part);
        if is_number { part } else { serde_json::Value::from(part).to_string() }
    };
    rows.extend(keyed.into_iter().map(|(parts, row)| {
        let spelled: Vec<String> = parts.into_iter().zip(key).map(spell).collect();
        Row { id: format!("[{}]", spelled.join(",")).into(), ..row }
    }));
}

#[cfg(test)]
mod tests {
    #[test]
    fn integers_come_first_and_as_numbers() {
        let sorted = ["-20", "-3", "0", "007", "7", "10", "18446744073709551615", "", "1a", "B", "a"];
        let mut ids = sorted;
        ids.reverse();
        ids.sort_by(|a, b| super::compare(a, b));
        assert_eq!(ids, sorted);
    }
}
