//! Reads a sample of each column of a source.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::db::{Column, ColumnKind, Connection, Selected, Table};
use crate::error::Result;
use crate::groups::least;
use crate::score::ColumnType;
use crate::score::plus::columns::detect::Sample;
use crate::score::plus::columns::likely_pairs::Tokens;
use crate::score::plus::columns::pairing::PAIRED_ROWS;
use crate::source::{Renamed, Sheet, default_key, find, text_columns};
use crate::spec::Source;
use crate::text::{fingerprint, normalise};
use crate::value::{Header, Reading};

/// A column's type and shape are told from this many rows.
pub(super) const SAMPLED_ROWS: usize = 500;

/// What is known of a source's columns, under the names that the user's `--rename` gives them.
#[derive(Debug, Clone)]
pub(super) struct Profiles {
    pub columns: Vec<Profile>,
    pub default_key: Vec<usize>,
    /// The number of rows that were read.
    pub rows: usize,
    /// Whether the source has no rows but those.
    pub is_complete: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Profile {
    pub name: String,
    /// The source's own names of the columns that it is made of.
    pub parts: Vec<String>,
    pub header: Header,
    pub kind: ColumnType,
    /// Whether it could make the text.
    pub is_text: bool,
    pub is_binary: bool,
    /// Whether the column could be read.
    pub is_read: bool,
    /// The normalised cells of some rows, and the tokens of more. They are the same rows for every column.
    pub cells: Vec<String>,
    pub tokens: Tokens,
    /// Some of the values that are not empty.
    pub values: Vec<String>,
    /// The number of values among all rows that were read. The fields below are about all of those too.
    pub count: usize,
    pub is_constant: bool,
    pub is_unique: bool,
    pub is_oversized: bool,
}

impl Profiles {
    pub(super) fn of_sheet(source: &Source, sheet: &Sheet) -> Result<Self> {
        Self::new(source, &sheet.columns(), sheet.len(), |row, place| sheet.cell(row, place))
    }

    /// Reads the first `limit` rows.
    pub(super) fn of_table(source: &Source, connection: &mut Connection, table: &Table, limit: usize) -> Result<Self> {
        let mut read = |is_wanted: &dyn Fn(&Column) -> bool| -> Result<_> {
            let places: Vec<usize> = (0..table.columns.len()).filter(|at| is_wanted(&table.columns[*at])).collect();
            let mut rows: Vec<Vec<Option<String>>> = Vec::new();
            let keep = |cells: &[Option<&str>]| rows.push(cells.iter().map(|cell| cell.map(str::to_owned)).collect());
            read_columns(source, connection, (table, &places), Some(limit), keep).map(|()| (rows, places))
        };
        // A user who may not read every column may still read the text.
        let is_text = |column: &Column| text_columns(&table.columns).iter().any(|text| text.name == column.name);
        let (rows, places) = read(&|column| column.kind != ColumnKind::Binary)
            .or_else(|error| if table.columns.iter().any(is_text) { read(&is_text) } else { Err(error) })?;
        let cell = |row: usize, place: usize| rows[row][places.binary_search(&place).ok()?].as_deref();
        let mut profiles = Self::new(source, &table.columns, rows.len(), cell)?;
        profiles.is_complete = rows.len() < limit;
        for column in &mut profiles.columns {
            column.is_read = column.parts.iter().all(|part| places.iter().any(|at| table.columns[*at].name == *part));
        }
        Ok(profiles)
    }

    fn new<'a>(
        source: &Source,
        columns: &[Column],
        rows: usize,
        cell: impl Fn(usize, usize) -> Option<&'a str> + Sync,
    ) -> Result<Self> {
        let (renamed, texts) = (Renamed::new(source, columns)?, text_columns(columns));
        let is_null = |value: &str| source.null_values.iter().any(|null| null.eq_ignore_ascii_case(value));
        let cell = |row, place| cell(row, place).map(str::trim).filter(|cell| !is_null(cell)).unwrap_or_default();
        // Rows are drawn by their content, so that their order does not matter.
        let hash =
            |row: usize| (0..columns.len()).fold(0_u64, |hash, place| hash.wrapping_add(mixed(cell(row, place))));
        let hashes: Vec<u64> = (0..rows).into_par_iter().map(hash).collect();
        let drawn = least(0..rows, PAIRED_ROWS, |row| hashes[*row]);
        let profile = |name: &String, parts: &[usize]| {
            let joined: Vec<String> = (0..rows * usize::from(parts.len() > 1))
                .map(|row| Vec::from_iter(parts.iter().map(|place| cell(row, *place))).join(" "))
                .collect();
            let own = (0..rows).map(|row| joined.get(row).map_or(cell(row, parts[0]), |cell| cell.trim()));
            let own: Vec<&str> = own.collect();
            Profile {
                parts: parts.iter().map(|place| columns[*place].name.clone()).collect(),
                is_text: parts.iter().any(|place| texts.iter().any(|text| std::ptr::eq(*text, &columns[*place]))),
                is_binary: parts.iter().any(|place| columns[*place].kind == ColumnKind::Binary),
                ..Profile::new(source, name, &own, &drawn)
            }
        };
        let of_key = |key: usize| renamed.columns.iter().position(|column| column.parts.contains(&key));
        let key: Vec<usize> = default_key(columns).into_iter().filter_map(of_key).collect();
        Ok(Self {
            columns: renamed.columns.par_iter().map(|column| profile(&column.name, &column.parts)).collect(),
            default_key: if key.is_empty() { Vec::from_iter(find(renamed.names(), "id")) } else { key },
            rows,
            is_complete: true,
        })
    }

    pub(super) fn names(&self, places: &[usize]) -> Vec<String> {
        places.iter().map(|place| self.columns[*place].name.clone()).collect()
    }

    /// The places of those of `names` that the source has, under their new names or their old ones.
    pub(super) fn places(&self, names: &[String]) -> Vec<usize> {
        let by_old_name = |name| self.columns.iter().position(|column| find(column.parts.iter(), name).is_some());
        names
            .iter()
            .filter_map(|name| find(self.columns.iter().map(|it| &it.name), name).or_else(|| by_old_name(name)))
            .collect()
    }

    /// The columns that could make the text.
    pub(super) fn text_columns(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.columns.len()).filter(|place| self.columns[*place].is_text)
    }

    pub(super) fn tokens(&self, places: &[usize]) -> Vec<&Tokens> {
        places.iter().map(|place| &self.columns[*place].tokens).collect()
    }

    /// Whether a job can name the column, which takes a header that no other column has.
    pub(super) fn can_name(&self, place: usize) -> bool {
        let name = &self.columns[place].name;
        !name.trim().is_empty() && self.columns.iter().filter(|column| column.name == *name).count() == 1
    }

    /// Whether the column at `place` mostly has the words of `parts`, and at most two more.
    pub(super) fn repeats(&self, place: usize, parts: &[usize]) -> bool {
        let column = &self.columns[place];
        let rows = column.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
        let is_repeat = |(row, cell): &(usize, &String)| {
            let own: Vec<&str> = cell.split(' ').collect();
            let words = parts.iter().flat_map(|part| self.columns[*part].cells[*row].split_whitespace());
            let (found, missing): (Vec<&str>, Vec<&str>) = words.partition(|word| own.contains(word));
            !found.is_empty() && missing.len() < found.len() && own.len() <= found.len() + 2
        };
        column.is_wording() && rows.clone().filter(is_repeat).count() * 3 > rows.count() * 2
    }
}

fn mixed(cell: &str) -> u64 {
    let hash = fingerprint(cell).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (hash ^ hash >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// Streams some columns of the rows that the source's `--where` admits.
pub(super) fn read_columns(
    source: &Source,
    connection: &mut Connection,
    (table, places): (&Table, &[usize]),
    limit: Option<usize>,
    mut each: impl FnMut(&[Option<&str>]),
) -> Result<()> {
    let Some(first) = places.first() else { return Ok(()) };
    if let Some(filter) = &source.filter {
        connection.check_filter(&table.name, &table.columns[*first], filter)?;
    }
    let cells: Vec<_> = places.iter().map(|place| Selected::Column(&table.columns[*place])).collect();
    let select = connection.dialect().select(&table.name, &cells, source.filter.as_deref());
    connection.read(
        &format!("{select}{}", limit.map_or_else(String::new, |rows| format!(" LIMIT {rows}"))),
        &[],
        |cells| {
            each(cells);
            Ok(())
        },
    )
}

impl Profile {
    /// `drawn` are the rows of the sample, in random order.
    fn new(source: &Source, name: &str, cells: &[&str], drawn: &[usize]) -> Self {
        let reading = Reading::infer(drawn.iter().map(|row| cells[*row]));
        let is_filled = |cell: &&str| !reading.is_empty(cell);
        let (values, sampled) =
            (Vec::from_iter(cells.iter().copied().filter(is_filled)), drawn.iter().map(|row| cells[*row]));
        let (mut seen, limit) = (FxHashSet::default(), source.limits.max_text_length);
        let mut sample =
            Sample { header: name, values: sampled.clone().filter(is_filled).take(SAMPLED_ROWS).collect() };
        sample.values.extend(values.iter().take(if sample.values.is_empty() { SAMPLED_ROWS } else { 0 }));
        let spelled: Vec<String> =
            sampled.clone().map(|cell| reading.spell(cell).unwrap_or_default().into_owned()).collect();
        Self {
            name: name.to_owned(),
            parts: Vec::new(),
            header: Header::new(name),
            kind: sample.detect(),
            is_text: false,
            is_binary: false,
            is_read: true,
            cells: sampled
                .take(SAMPLED_ROWS)
                .map(|cell| if is_filled(&cell) { normalise(cell) } else { String::new() })
                .collect(),
            tokens: Tokens::new(&spelled),
            values: sample.values.into_iter().map(str::to_owned).collect(),
            count: values.len(),
            is_constant: values.iter().all(|value| *value == values[0]),
            is_unique: values.iter().all(|value| seen.insert(*value)),
            is_oversized: values.iter().any(|value| value.len() > limit && value.chars().count() > limit),
        }
    }

    pub(super) fn sample(&self) -> Sample<'_> {
        Sample { header: &self.name, values: self.values.iter().map(String::as_str).collect() }
    }

    /// Whether more than half of the values fit.
    pub(super) fn mostly(&self, fits: impl Fn(&str) -> bool) -> bool {
        self.sample().share(fits) > 0.5
    }

    pub(super) fn has_json(&self) -> bool {
        self.mostly(|value| value.starts_with('{') || value.starts_with("[\""))
    }

    pub(super) fn is_wording(&self) -> bool {
        matches!(self.kind, ColumnType::Name | ColumnType::Text) && !self.has_json()
    }

    /// The share of the rows that have a value.
    pub(super) fn filled(&self) -> f64 {
        self.cells.iter().filter(|cell| !cell.is_empty()).count() as f64 / self.cells.len().max(1) as f64
    }

    /// The number of distinct values as a share of all.
    pub(super) fn variety(&self) -> f64 {
        FxHashSet::from_iter(&self.values).len() as f64 / self.values.len().max(1) as f64
    }
}
