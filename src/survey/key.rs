//! Chooses the key of a source that declares none.

use rustc_hash::FxHashSet;

use super::profile::{Profile, Profiles, read_columns};
use crate::db::{Connection, Table};
use crate::error::Result;
use crate::score::ColumnType;
use crate::spec::Source;
use crate::text::fingerprint;

/// Fewer values than this may be equal or consecutive by chance.
pub(super) const LEAST_VALUES: usize = 12;

fn has_one_each(column: &Profile, rows: usize) -> bool {
    column.is_unique && column.count == rows && rows >= if column.header.is_id() { 1 } else { LEAST_VALUES }
}

/// Whether the values count from 0 or 1 after some letters, which even a few rows show.
fn is_counted(column: &Profile, rows: usize) -> bool {
    let number = |value: &String| value.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().ok();
    let numbers: FxHashSet<usize> = column.values.iter().filter_map(number).collect();
    rows > 2 && column.count == rows && numbers.len() == rows && numbers.iter().all(|number| *number <= rows)
}

/// Whether the values were handed out one to a row. A tax number is unique too, but such numbers lie far apart.
pub(super) fn is_serial(column: &Profile, rows: usize) -> bool {
    if !has_one_each(column, rows) {
        return false;
    }
    let is_uuid = |value: &str| value.len() == 36 && value.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let prefix = column.values[0].trim_end_matches(|c: char| c.is_ascii_digit());
    let numbers: Option<Vec<u64>> =
        column.values.iter().map(|value| value.strip_prefix(prefix)?.parse().ok()).collect();
    let span = numbers.and_then(|numbers| Some(numbers.iter().max()? - numbers.iter().min()?));
    let gap = if column.header.is_id() { 10 } else { 2 };
    column.mostly(is_uuid) || span.is_some_and(|span| span < gap * rows as u64) && column.kind != ColumnType::Date
}

/// The key that the user has named, or the default one, or else the first column of serial ids. A first column of other
/// codes serves too.
pub(super) fn choose(source: &Source, profiles: &Profiles) -> Vec<usize> {
    if !source.id.is_empty() {
        return profiles.places(&source.id);
    }
    if !profiles.default_key.is_empty() || source.is_key_settled {
        return profiles.default_key.clone();
    }
    let is_key = |place: &usize| {
        let column = &profiles.columns[*place];
        let is_code = column
            .mostly(|value| !value.contains([' ', '@']) && value.contains(|c: char| c.is_ascii_digit()))
            && !matches!(column.kind, ColumnType::Date | ColumnType::Phone)
            && !column.mostly(|value| value.contains('.') && value.parse::<f64>().is_ok());
        profiles.can_name(*place)
            && !column.header.is_secret()
            && !column.header.is_house_number()
            && (is_serial(column, profiles.rows)
                || *place == 0 && is_code && (has_one_each(column, profiles.rows) || is_counted(column, profiles.rows)))
    };
    Vec::from_iter((0..profiles.columns.len()).find(is_key))
}

/// Checks a chosen key against all rows of its table, and rules it out if it fails there.
pub(super) fn verify(
    source: &Source,
    profiles: &mut Profiles,
    connection: &mut Connection,
    table: &Table,
) -> Result<()> {
    while let [key] = choose(source, profiles)[..]
        && !profiles.is_complete
 // There the job itself checks the key, and the column may be too long for the driver.
 && !connection.dialect().is_distributed()
        && source.id.is_empty()
        && profiles.default_key.is_empty()
    {
        let (column, mut seen) = (&mut profiles.columns[key], FxHashSet::default());
        let places: Vec<usize> =
            (0..table.columns.len()).filter(|at| column.parts[0] == table.columns[*at].name).collect();
        read_columns(source, connection, (table, &places), None, |cells| {
            column.is_unique &= cells[0].is_some_and(|cell| seen.insert(fingerprint(cell)));
        })?;
        if column.is_unique {
            break;
        }
    }
    Ok(())
}
