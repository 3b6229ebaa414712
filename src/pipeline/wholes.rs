//! Finds the kept columns that are parts of one thing, such as an address or a place, and must be merged together.

use crate::score::ColumnType;
use crate::score::plus::columns::detect::{Sample, detect_all};
use crate::source::Rows;
use crate::value::Header;

/// The columns are judged by this many of their values.
const SAMPLED_VALUES: usize = 500;
/// Where headers say nothing, at most this many columns after a street are taken for the rest of its address.
const UNNAMED_PARTS: usize = 3;

/// The kept columns in groups, each column in one. In a group the part that says most comes first.
pub(crate) fn wholes(rows: &Rows) -> Vec<Vec<usize>> {
    if let Some(known) = &rows.wanted.wholes {
        return known.clone();
    }
    let sample = |place: usize| {
        let cells = rows.rows.iter().map(|row| rows.cell(row, place)).filter(|(reading, cell)| !reading.is_empty(cell));
        cells.map(|(_, cell)| cell.trim()).take(SAMPLED_VALUES).collect()
    };
    let kept = rows.wanted.kept.iter().enumerate();
    let samples: Vec<Sample> = kept.map(|(place, header)| Sample { header, values: sample(place) }).collect();
    let kinds = detect_all(&samples, &vec![false; samples.len()], &vec![None; samples.len()]);
    // Each column's whole, and its rank there.
    let mut parts: Vec<(String, usize, usize)> = Vec::new();
    for (place, (sample, kind)) in samples.iter().zip(kinds).enumerate() {
        let header = Header::new(sample.header);
        let before = parts.last().filter(|(whole, rank, _)| whole.starts_with("address") && *rank < UNNAMED_PARTS);
        let (whole, rank) = match (header.coordinate(), header.address_part(), kind) {
            (Some((axis, owner)), ..) => (format!("place {owner}"), axis),
            (_, _, ColumnType::Latitude | ColumnType::Longitude) => ("place ".to_owned(), 0),
            (_, Some((rank, owner)), _) => (format!("address {owner}"), rank),
            _ if sample.has_streets() => ("address ".to_owned(), 0),
            (.., ColumnType::Text | ColumnType::Code | ColumnType::Name)
                if header.is_blank()
                    && let Some(before) = before =>
            {
                (before.0.clone(), before.1 + 1)
            }
            _ => (place.to_string(), 0),
        };
        parts.push((whole, rank, place));
    }
    parts.sort();
    parts.chunk_by(|a, b| a.0 == b.0).map(|whole| whole.iter().map(|part| part.2).collect()).collect()
}
