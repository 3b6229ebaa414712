//! Reads and writes the rows of a stored result in `textjoin_rows`, and matches them with the current rows.

use std::iter::repeat_n;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::damaged;
use crate::db::{Cell, Role, StoredTables, number};
use crate::error::Result;
use crate::ids::{ClusterId, Id, RowId, TextNumber};
use crate::job::Job;
use crate::pipeline::Outcome;
use crate::source::{Details, Readings, Row, Rows, Wanted};
use crate::text::{Attributes, fingerprint};
use crate::typed::Scalar;

#[derive(Clone, Copy)]
pub(super) struct StoredRow {
    /// This is [`TextNumber::NONE`] for a row that takes no part in the join.
    pub text_number: TextNumber,
    pub cluster: ClusterId,
    pub is_canonical: bool,
    pub fingerprint: i64,
}

/// What is stored for each current row, and the stored rows that have since been deleted.
#[derive(Default)]
pub(super) struct Before {
    pub of_row: Vec<Option<StoredRow>>,
    pub deleted: Vec<StoredRow>,
    /// The sources and ids of those.
    pub deleted_ids: Vec<(u32, Box<str>)>,
    /// The number of the stored rows that the run has not read.
    pub unread_rows: u64,
    /// The highest id in use or retired, where the rows were recovered from the result's own tables.
    pub last_cluster_id: ClusterId,
}

/// The numbers and the id are read as one cell, because SQLite's driver is slow for each cell.
const COLUMNS: &str = "source, CONCAT_WS(',', text_number, cluster_id, is_canonical, fingerprint, id)";

impl StoredRow {
    /// Parses the second cell of [`COLUMNS`] into the row and its id.
    fn of(cell: Option<&str>) -> Result<(Self, &str)> {
        let mut parts = cell.unwrap_or_default().splitn(5, ',');
        let (text_number, cluster, is_canonical) =
            (number(parts.next())?, number(parts.next())?, parts.next() == Some("1"));
        let row = Self { text_number, cluster, is_canonical, fingerprint: number(parts.next())? };
        Ok((row, parts.next().unwrap_or_default()))
    }
}

/// All that the job read of a row, as JSON, with these ends and values in place of its own.
fn content(row: &Row, ends: &[u32], values: &[Box<str>]) -> String {
    let (Row { text, block, is_oversized, .. }, Details { attributes, aliases, .. }) = (row, &**row);
    // The ends and the aliases are left out where there are none, so that such a row has the fingerprint that it always had.
    let json = match (ends, &aliases[..]) {
        ([], []) => serde_json::to_string(&(text, block, attributes, values, is_oversized)),
        (_, []) => serde_json::to_string(&(text, block, attributes, values, is_oversized, ends)),
        _ => serde_json::to_string(&(text, block, attributes, values, is_oversized, ends, aliases)),
    };
    json.unwrap_or_default()
}

/// The hash by which a later run tells whether the row has changed.
fn hash(rows: &Rows, row: &Row) -> i64 {
    // An empty text and NaN are spelled as NULL is.
    let is_blank = |kept: &usize| row.values[*kept].is_empty() && row.kept_scalar(*kept) != Scalar::Null;
    let mut content = content(row, &row.ends, &row.values);
    content.extend((0..rows.wanted.kept.len()).filter(is_blank).map(|kept| format!(" {kept}")));
    fingerprint(&content).cast_signed()
}

/// What [`content`] has written.
#[derive(serde::Deserialize)]
struct Content(
    Box<str>,
    Option<Box<str>>,
    Attributes,
    Box<[Box<str>]>,
    bool,
    #[serde(default)] Box<[u32]>,
    #[serde(default)] Box<[Box<str>]>,
);

fn row_of(source: u32, id: &str, content: Option<&str>) -> Result<Row> {
    let Content(text, block, attributes, values, is_oversized, ends, aliases) =
        serde_json::from_str(content.unwrap_or_default()).map_err(damaged)?;
    let details = Details { ends, attributes, respelled: None, aliases, values }.boxed();
    Ok(Row { source, id: id.into(), text, details, block, is_oversized, ..Row::default() })
}

impl Before {
    pub(super) fn nothing(rows: &Rows) -> Self {
        Self { of_row: vec![None; rows.rows.len()], ..Self::default() }
    }

    /// Reads the clusters from the result's own tables, for when a restore has brought back only those.
    pub(super) fn recover(tables: &mut StoredTables, rows: &Rows) -> Result<Self> {
        let (mut before, mut stored) = (Self::nothing(rows), Vec::new());
        tables.read_whole(Role::Clusters, |cells| {
            let (cluster, is_canonical) = (number(cells[2])?, cells[..2] == cells[3..]);
            let name = [cells[0], cells[1]].map(|cell| cell.unwrap_or_default().to_owned());
            stored.push((name, StoredRow { text_number: TextNumber::NONE, cluster, is_canonical, fingerprint: 0 }));
            before.last_cluster_id = before.last_cluster_id.max(cluster);
            Ok(())
        })?;
        tables.read_whole(Role::Retired, |cells| {
            number(cells[0]).map(|id| before.last_cluster_id = before.last_cluster_id.max(id))
        })?;
        let places = rows.find(stored.iter().map(|([source, id], _)| (source.as_str(), id.as_str())));
        Ok(before.with(stored.iter().map(|(_, row)| *row).zip(places)))
    }

    fn with(mut self, found: impl IntoIterator<Item = (StoredRow, Option<RowId>)>) -> Self {
        for (row, place) in found {
            match place {
                Some(place) => self.of_row[place] = Some(row),
                None => self.deleted.push(row),
            }
        }
        self
    }

    /// Reads the stored rows that meet a condition, which must be those that `rows` would have if nothing had changed.
    pub(super) fn read(tables: &mut StoredTables, rows: &Rows, condition: &str) -> Result<Self> {
        // The rows come in the order of their texts, so each lookup misses the cache. They are done on all cores.
        let (mut names, mut stored) = (String::new(), Vec::new());
        tables.fetch(Role::Rows, [COLUMNS, condition], None, |cells| {
            let (row, id) = StoredRow::of(cells[1])?;
            let source = rows.sources.iter().position(|name| Some(name.as_str()) == cells[0]);
            stored.push((row, source, names.len()..names.len() + id.len()));
            names.push_str(id);
            Ok(())
        })?;
        let places: FxHashMap<(usize, &str), RowId> =
            RowId::enumerate(&rows.rows).map(|(place, row)| ((row.source as usize, &*row.id), place)).collect();
        let find = |(row, source, id): &(StoredRow, Option<usize>, Range<usize>)| {
            (*row, source.and_then(|source| places.get(&(source, &names[id.clone()])).copied()))
        };
        let found: Vec<_> = stored.par_iter().map(find).collect();
        let deleted = stored.into_iter().zip(&found).filter(|(_, (_, place))| place.is_none());
        let deleted_ids = deleted.filter_map(|((_, source, id), _)| Some((source? as u32, names[id].into()))).collect();
        Ok(Self { deleted_ids, ..Self::nothing(rows).with(found) })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &StoredRow> {
        self.of_row.iter().flatten().chain(&self.deleted)
    }

    /// For each row, whether it is new, has changed, or means something else than under the `earlier` readings.
    pub(super) fn fresh(&self, rows: &Rows, earlier: &Readings) -> Vec<bool> {
        let are_readings_new = rows.wanted.readings != *earlier;
        let is_fresh = |(row, stored): (&Row, &Option<StoredRow>)| {
            // The first release did not store where the columns of a text end.
            let had_no_ends = |stored: i64| {
                !row.ends.is_empty() && stored == fingerprint(&content(row, &[], &row.values)).cast_signed()
            };
            stored.is_none_or(|stored| stored.fingerprint != hash(rows, row) && !had_no_ends(stored.fingerprint))
                || are_readings_new && rows.wanted.readings.reads_otherwise(earlier, row)
        };
        rows.rows.par_iter().zip(&self.of_row).map(is_fresh).collect()
    }
}

/// Reads the stored rows at some places of each of some texts, or else all rows. They are in the order of a job's rows.
pub(super) fn read(
    tables: &mut StoredTables,
    job: &Job,
    wanted: Wanted,
    of_texts: Option<(&[TextNumber], Range<u32>)>,
) -> Result<(Rows, Vec<StoredRow>)> {
    let within = |(_, places): &(_, Range<u32>)| format!("place >= {} AND place < {}", places.start, places.end);
    let condition = of_texts.as_ref().map_or_else(|| "1 = 1".to_owned(), within);
    let numbers: Option<Vec<u32>> = of_texts.map(|(numbers, _)| numbers.iter().map(|number| number.0).collect());
    read_where(tables, job, wanted, &condition, numbers.as_deref().map(|numbers| ("text_number", numbers)))
}

/// Reads the rows that have one of some ids. No index has those, so the database goes through all rows.
pub(super) fn read_ids(tables: &mut StoredTables, job: &Job, ids: &[&str]) -> Result<(Rows, Vec<StoredRow>)> {
    let literals = ids.iter().filter(|id| !id.contains('\0')).map(|id| tables.connection.dialect().literal(id));
    let condition = format!("id IN ({})", Vec::from_iter(literals.chain(["NULL".to_owned()])).join(", "));
    read_where(tables, job, Wanted::default(), &condition, None)
}

fn read_where(
    tables: &mut StoredTables,
    job: &Job,
    wanted: Wanted,
    condition: &str,
    among: Option<(&str, &[u32])>,
) -> Result<(Rows, Vec<StoredRow>)> {
    let (sources, mut rows) = (Vec::from_iter(job.sources.iter().map(|source| source.name.clone())), Vec::new());
    tables.fetch(Role::Rows, [&format!("{COLUMNS}, content"), condition], among, |cells| {
        let source = sources.iter().position(|name| Some(name.as_str()) == cells[0]);
        let source = source.ok_or_else(|| damaged("a row is of no source"))? as u32;
        let (stored, id) = StoredRow::of(cells[1])?;
        rows.push((row_of(source, id, cells[2])?, stored));
        Ok(())
    })?;
    rows.par_sort_by(|(a, _), (b, _)| a.order(b));
    let (rows, stored) = rows.into_iter().unzip();
    Ok((Rows { rows, ..Rows::none(&job.sources, wanted) }, stored))
}

/// Fills in the kept values of rows that [`read`] has given: those of some texts, or else all.
pub(super) fn read_kept(tables: &mut StoredTables, rows: &mut Rows, of_texts: Option<&[TextNumber]>) -> Result<()> {
    let numbers = of_texts.map(|numbers| Vec::from_iter(numbers.iter().map(|number| number.0)));
    let mut kept: Vec<(String, String, Vec<Box<str>>)> = Vec::new();
    tables.fetch(
        Role::Kept,
        ["content", "1 = 1"],
        numbers.as_deref().map(|numbers| ("text_number", numbers)),
        |cells| serde_json::from_str(cells[0].unwrap_or_default()).map(|row| kept.push(row)).map_err(damaged),
    )?;
    let places = rows.find(kept.iter().map(|(source, id, _)| (source.as_str(), id.as_str())));
    for (place, (.., values)) in places.into_iter().zip(kept).filter_map(|(place, row)| Some((place?, row))) {
        rows.rows[place].values.iter_mut().zip(values).for_each(|(blank, value)| *blank = value);
    }
    Ok(())
}

/// Writes the rows whose text `is_wanted`. Their kept values go to a table of their own if `writes_kept`, and never to
/// the one that `lookup` reads. `unchanged` gives what stays of a stored row: its hash, and whether it is canonical.
pub(super) fn write(
    tables: &mut StoredTables,
    outcome: &Outcome,
    text_numbers: &[TextNumber],
    writes_kept: bool,
    is_wanted: impl Fn(TextNumber) -> bool,
    unchanged: impl Fn(RowId) -> (Option<i64>, Option<bool>),
) -> Result<()> {
    let mut order: Vec<(TextNumber, RowId)> =
        RowId::enumerate(text_numbers).map(|(row, text)| (*text, row)).filter(|(text, _)| is_wanted(*text)).collect();
    order.par_sort_unstable();
    if writes_kept {
        let cells = order.iter().map(|(text_number, index)| {
            let (rows, row) = (&outcome.rows, &outcome.rows.rows[*index]);
            let json = serde_json::to_string(&(rows.source_name(row), &row.id, rows.kept(row))).unwrap_or_default();
            vec![Cell::Integer(text_number.0.into()), Cell::Text(json)]
        });
        tables.load(Role::Kept, cells)?;
    }
    let (job, kept) = (tables.job(), outcome.rows.wanted.kept.len());
    let placed = order.chunk_by(|a, b| a.0 == b.0).flat_map(|rows| (0..).zip(rows));
    let cells = placed.map(|(place, &(text_number, index))| {
        let row = &outcome.rows.rows[index];
        let shown: Vec<Box<str>> = repeat_n("".into(), kept).chain(row.values[kept..].iter().cloned()).collect();
        let content = content(row, &row.ends, &shown);
        let (stored_hash, was_canonical) = unchanged(index);
        let hash = stored_hash
            .unwrap_or_else(|| if kept == 0 { fingerprint(&content).cast_signed() } else { hash(&outcome.rows, row) });
        vec![
            Cell::Integer(job),
            Cell::Integer(text_number.0.into()),
            Cell::Integer(place),
            Cell::Text(outcome.rows.source_name(row).to_owned()),
            Cell::Text(row.id.to_string()),
            Cell::Integer(hash),
            Cell::Integer(outcome.cluster_of_row[index].0.into()),
            Cell::Integer(was_canonical.unwrap_or(outcome.canonical_of_row[index] == index).into()),
            Cell::Text(content),
        ]
    });
    tables.load(Role::Rows, cells)
}
