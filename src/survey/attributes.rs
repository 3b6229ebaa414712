//! Chooses the attributes. The scorer drops a column that turns out to be noise, so one is left out only for a plain reason.

use super::key::{LEAST_VALUES, is_serial};
use super::profile::{Profile, Profiles};
use crate::score::ColumnType;
use crate::score::plus::columns::likely_pairs::{Agreement, LikelyPairs, Tokens};
use crate::score::plus::columns::pairing::REFUTING_PAIRS;
use crate::spec::Source;
use crate::value::Reading;

/// Noise is told from this many of the likeliest pairs. Further ones may be neighbours, who differ in what tells them apart.
const SUREST_PAIRS: usize = 30;

/// Why a column is left out before any likely pair has been seen, if it is. `chosen` are the attributes so far.
pub(super) fn fault(
    source: &Source,
    profiles: &Profiles,
    [key, on, chosen]: [&[usize]; 3],
    place: usize,
) -> Option<String> {
    let column = &profiles.columns[place];
    // A column that is empty or constant in the first rows of a table may well vary in the others.
    let is_known = profiles.is_complete && profiles.rows > 0;
    let faults = [
        (key.contains(&place), "the key"),
        (profiles.places(&source.block).contains(&place), "in `block`, so every pair agrees on it"),
        (!profiles.can_name(place), "its header is empty or comes twice"),
        (column.is_binary, "binary"),
        (column.header.is_secret(), "it may be a secret"),
        (!column.is_read, "it could not be read"),
        (is_known && column.count == 0, "empty"),
        (is_known && column.is_constant && column.count >= LEAST_VALUES, "the same in every row that has it"),
        (column.is_oversized, "it has a value longer than `max_text_length`"),
        (is_timestamp(column), "a timestamp, which tells of the row and not of the thing"),
        (profiles.rows > 1 && is_serial(column, profiles.rows), "a serial id, which differs even between duplicates"),
    ];
    let mut used = on.iter().chain(chosen).map(|other| &profiles.columns[*other]);
    let fault = faults.into_iter().find_map(|(applies, fault)| applies.then(|| fault.to_owned()));
    (fault.or_else(|| Some(format!("a copy of {:?}", used.find(|other| is_copy(column, other))?.name))))
        .or_else(|| (on.len() > 1 && profiles.repeats(place, on)).then(|| "it repeats the columns of `on`".to_owned()))
}

fn is_timestamp(column: &Profile) -> bool {
    let is_epoch = |value: &str| value.len() >= 10 && Reading::default().number(value).is_some();
    column.sample().has_times() && !column.header.is_birth()
        || column.header.is_audit_time() && (column.kind == ColumnType::Date || column.mostly(is_epoch))
}

fn is_copy(column: &Profile, other: &Profile) -> bool {
    // The cells are normalised, which loses the sign of a number, so the values are compared too.
    let are_equal = |(a, b): (&String, &String)| a.to_lowercase() == b.to_lowercase();
    column.count > 1
        && column.count == other.count
        && column.cells == other.cells
        && column.values.iter().zip(&other.values).all(are_equal)
}

/// The dates, numbers and codes among a source's attributes on which likely pairs agree only by chance. The pairs are
/// found by the `compared` columns, within the source and with those of each of the `others`.
pub(super) fn noise(profiles: &Profiles, [attributes, compared]: [&[usize]; 2], others: &[Vec<&Tokens>]) -> Vec<usize> {
    let is_suspect = |place: &usize| match (&profiles.columns[*place], profiles.columns[*place].kind) {
        (column, ColumnType::Date) => !column.sample().has_births(),
        (_, kind) => matches!(kind, ColumnType::Number | ColumnType::Code),
    };
    let suspects: Vec<usize> = attributes.iter().copied().filter(is_suspect).collect();
    if suspects.is_empty() {
        return suspects;
    }
    let own = profiles.tokens(compared);
    let within = LikelyPairs::new(&own, None);

    let across: Vec<_> = others.iter().map(|other| (LikelyPairs::new(&own, Some(other)), other)).collect();
    let is_noise = |place: &usize| {
        let own = &[&profiles.columns[*place].tokens][..];
        let mut all: Vec<Agreement> = vec![within.agreement([own, own], SUREST_PAIRS)];
        for (likely, other) in &across {
            all.extend(other.chunks(1).map(|other| likely.agreement([own, other], SUREST_PAIRS)));
        }
        all.iter().any(|it| it.pairs >= REFUTING_PAIRS) && all.iter().all(|it| it.excess < 0.1)
    };
    suspects.into_iter().filter(is_noise).collect()
}
