//! Reads a sample of each column of a source.

use rustc_hash::FxHashSet;

use super::header::Header;
use crate::db::{Column, ColumnKind, Connection, Selected, Table};
use crate::error::Result;
use crate::score::ColumnType;
use crate::score::plus::columns::detect::Sample;
use crate::source::{Sheet, default_key, text_columns};
use crate::spec::Source;
use crate::text::{agreement_key, normalise};
use crate::value::Reading;

/// This many rows are spread over a file, or taken from the start of a table.
const SAMPLED_ROWS: usize = 500;

/// What is known of a source's columns.
#[derive(Debug, Clone)]
pub(super) struct Profiles {
    pub columns: Vec<Profile>,
    pub default_key: Vec<usize>,
    /// The columns that could make the text.
    pub text_columns: Vec<usize>,
    /// The number of rows that were read.
    pub rows: usize,
    /// Whether the source has no rows but those.
    pub is_complete: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Profile {
    pub name: String,
    pub header: Header,
    pub kind: ColumnType,
    pub is_binary: bool,
    /// Whether the column could be read.
    pub is_read: bool,
    /// The normalised cells of some rows, which are the same rows for every column.
    pub cells: Vec<String>,
    /// Some of the values that are not empty.
    pub values: Vec<String>,
    /// The number of values among all rows that were read. The fields below are about all of those too.
    pub count: usize,
    pub is_constant: bool,
    pub is_unique: bool,
    pub is_oversized: bool,
}

impl Profiles {
    pub(super) fn of_sheet(source: &Source, sheet: &Sheet) -> Self {
        Self::new(source, &sheet.columns(), sheet.len(), |row, place| sheet.cell(row, place))
    }

    pub(super) fn of_table(source: &Source, connection: &mut Connection, table: &Table) -> Result<Self> {
        let mut read = |is_wanted: &dyn Fn(&Column) -> bool| -> Result<_> {
            let places: Vec<usize> = (0..table.columns.len()).filter(|at| is_wanted(&table.columns[*at])).collect();
            Ok((first_rows(connection, table, &places)?, places))
        };
        // A user who may not read every column may still read the text.
        let is_text = |column: &Column| text_columns(&table.columns).iter().any(|text| text.name == column.name);
        let (rows, places) = read(&|column| column.kind != ColumnKind::Binary)
            .or_else(|error| if table.columns.iter().any(is_text) { read(&is_text) } else { Err(error) })?;
        let cell = |row: usize, place: usize| rows[row][places.binary_search(&place).ok()?].as_deref();
        let mut profiles = Self::new(source, &table.columns, rows.len(), cell);
        profiles.is_complete = rows.len() < SAMPLED_ROWS;
        profiles.columns.iter_mut().enumerate().for_each(|(place, column)| column.is_read = places.contains(&place));
        Ok(profiles)
    }

    fn new<'a>(
        source: &Source,
        columns: &[Column],
        rows: usize,
        cell: impl Fn(usize, usize) -> Option<&'a str>,
    ) -> Self {
        let is_null = |value: &str| source.null_values.iter().any(|null| null.eq_ignore_ascii_case(value));
        let profile = |(place, column): (usize, &Column)| {
            let cells = (0..rows).map(|row| cell(row, place).unwrap_or_default().trim());
            let mut cells: Vec<&str> = cells.map(|cell| if is_null(cell) { "" } else { cell }).collect();
            let reading = Reading::infer(spread(&cells));
            cells.iter_mut().filter(|cell| reading.is_empty(cell)).for_each(|cell| *cell = "");
            Profile::new(source, column, &cells)
        };
        let texts = text_columns(columns);
        let is_text = |place: &usize| texts.iter().any(|text| std::ptr::eq(*text, &columns[*place]));
        Self {
            columns: columns.iter().enumerate().map(profile).collect(),
            default_key: default_key(columns),
            text_columns: (0..columns.len()).filter(is_text).collect(),
            rows,
            is_complete: true,
        }
    }

    pub(super) fn names(&self, places: &[usize]) -> Vec<String> {
        places.iter().map(|place| self.columns[*place].name.clone()).collect()
    }

    /// The column of this name, or else one that differs from it by case and outer spaces.
    pub(super) fn place(&self, name: &str) -> Option<usize> {
        let exact = self.columns.iter().position(|column| column.name == name);
        exact.or_else(|| self.columns.iter().position(|column| agreement_key(&column.name) == agreement_key(name)))
    }

    /// The places of those of `names` that the source has.
    pub(super) fn places(&self, names: &[String]) -> Vec<usize> {
        names.iter().filter_map(|name| self.place(name)).collect()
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
        matches!(column.kind, ColumnType::Name | ColumnType::Text)
            && rows.clone().filter(is_repeat).count() * 3 > rows.count() * 2
    }
}

fn first_rows(connection: &mut Connection, table: &Table, places: &[usize]) -> Result<Vec<Vec<Option<String>>>> {
    let mut rows = Vec::new();
    if !places.is_empty() {
        let cells: Vec<_> = places.iter().map(|place| Selected::Column(&table.columns[*place])).collect();
        let select = connection.dialect().select(&table.name, &cells, None);
        connection.read(&format!("{select} LIMIT {SAMPLED_ROWS}"), &[], |cells| {
            rows.push(cells.iter().map(|cell| cell.map(str::to_owned)).collect());
            Ok(())
        })?;
    }
    Ok(rows)
}

/// At most [`SAMPLED_ROWS`] of the items, evenly spread.
fn spread<'a>(items: &[&'a str]) -> impl Iterator<Item = &'a str> {
    items.iter().copied().step_by(items.len().div_ceil(SAMPLED_ROWS).max(1))
}

impl Profile {
    fn new(source: &Source, column: &Column, cells: &[&str]) -> Self {
        let values: Vec<&str> = cells.iter().copied().filter(|cell| !cell.is_empty()).collect();
        let (mut seen, limit) = (FxHashSet::default(), source.limits.max_text_length);
        let sample = Sample { header: &column.name, values: spread(&values).collect() };
        Self {
            name: column.name.clone(),
            header: Header::new(&column.name),
            kind: sample.detect(),
            is_binary: column.kind == ColumnKind::Binary,
            is_read: true,
            cells: spread(cells).map(normalise).collect(),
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

    pub(super) fn has_objects(&self) -> bool {
        self.mostly(|value| value.starts_with('{'))
    }

    /// The share of the rows that have a value.
    pub(super) fn filled(&self) -> f64 {
        self.cells.iter().filter(|cell| !cell.is_empty()).count() as f64 / self.cells.len().max(1) as f64
    }
}
