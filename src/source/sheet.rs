//! A file's cells in memory, whatever its format was.

use std::fmt::Display;

use rustc_hash::FxHashMap;

use super::{Layout, Row, Wanted};
use crate::db::{Column, ColumnKind};
use crate::error::{Error, Result};
use crate::spec::{FileFormat, Source, SourceFile};

/// All cells share one string, since a million small ones would take several times the memory.
#[derive(Debug, Default)]
pub(crate) struct Sheet {
    pub(super) name: String,
    /// This is `None` for rows that came from memory.
    format: Option<FileFormat>,
    pub(super) header: Vec<String>,
    text: String,
    cell_ends: Vec<usize>,
    /// For each row, its line in the file and the end of its cells.
    rows: Vec<(u64, usize)>,
}

impl Sheet {
    pub(super) fn new(file: &SourceFile) -> Self {
        Self { name: file.to_string(), format: Some(file.format), ..Self::default() }
    }

    pub(crate) fn of_memory(name: &str, columns: &[String], rows: &[Vec<String>]) -> Result<Self> {
        let mut sheet = Self { name: name.to_owned(), header: columns.to_vec(), ..Self::default() };
        for (number, cells) in (1..).zip(rows) {
            if cells.len() != columns.len() {
                let (cells, columns) = (cells.len(), columns.len());
                return Err(sheet.fault(number, format!("{cells} cells for {columns} columns. Give one for each")));
            }
            sheet.push_row(number, cells);
        }
        Ok(sheet)
    }

    pub(super) fn is_delimited(&self) -> bool {
        matches!(self.format, Some(FileFormat::Csv | FileFormat::Tsv))
    }

    pub(super) fn push_row(&mut self, line: u64, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        for cell in cells {
            self.text.push_str(cell.as_ref());
            self.cell_ends.push(self.text.len());
        }
        self.rows.push((line, self.cell_ends.len()));
    }

    /// An empty cell is NULL, and so is one past the end of a short row.
    pub(crate) fn cell(&self, row: usize, column: usize) -> Option<&str> {
        let index = row.checked_sub(1).map_or(0, |before| self.rows[before].1) + column;
        if index >= self.rows[row].1 {
            return None;
        }
        let start = index.checked_sub(1).map_or(0, |before| self.cell_ends[before]);
        Some(&self.text[start..self.cell_ends[index]]).filter(|cell| !cell.is_empty())
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// The positions of these columns, if the sheet has them all.
    pub(crate) fn places<const N: usize>(&self, names: [&str; N]) -> Option<[usize; N]> {
        let places = names.map(|name| self.header.iter().position(|column| column.trim().eq_ignore_ascii_case(name)));
        places.iter().all(Option::is_some).then(|| places.map(Option::unwrap_or_default))
    }

    /// The file and line of a row, for messages.
    pub(crate) fn place(&self, row: usize) -> String {
        self.place_of_line(self.line(row))
    }

    pub(super) fn line(&self, row: usize) -> u64 {
        self.rows[row].0
    }

    fn place_of_line(&self, line: u64) -> String {
        let unit =
            if matches!(self.format, None | Some(FileFormat::Parquet | FileFormat::Xlsx)) { "row" } else { "line" };
        format!("{}, {unit} {line}", self.name)
    }

    pub(super) fn fault(&self, line: u64, fault: impl Display) -> Error {
        Error::failed(format!("{}: {fault}", self.place_of_line(line)))
    }

    /// Adds the lines of the first repeated id to an error about repeated ids.
    pub(super) fn locate_twins(&self, layout: &Layout, error: Error) -> Error {
        let key = |row| layout.key.iter().map(|column| self.cell(row, layout.places[*column])).collect::<Vec<_>>();
        let mut seen = FxHashMap::default();
        match (0..self.len()).find_map(|row| Some((seen.insert(key(row), row)?, row))) {
            Some((first, second)) => {
                let (first, second) = (self.place(first), self.place(second));
                Error::failed(format!("{error}. The first id to come twice is in {first} and {second}"))
            }
            None => error,
        }
    }

    /// A column's cells that are not empty.
    pub(crate) fn values(&self, column: usize) -> impl Iterator<Item = &str> {
        (0..self.rows.len()).filter_map(move |row| self.cell(row, column))
    }

    /// The sheet's columns. A column counts as text if it has a letter outside a JSON object.
    pub(crate) fn columns(&self) -> Vec<Column> {
        let is_text = |cell: &str| !cell.starts_with('{') && cell.chars().any(char::is_alphabetic);
        let column = |(place, name): (usize, &String)| {
            let mut cells = self.values(place).peekable();
            let mut column = Column::untyped(name);
            if (name.is_empty() || cells.peek().is_some()) && !cells.any(is_text) {
                column.kind = ColumnKind::Other;
            }
            column
        };
        self.header.iter().enumerate().map(column).collect()
    }

    /// Treats a file that lacks even a header as an empty source that has whatever columns the job names.
    pub(super) fn columns_for(&self, source: &Source, wanted: &Wanted) -> Vec<Column> {
        if self.header.is_empty() { source.named_columns(&wanted.rules, "text") } else { self.columns() }
    }

    pub(super) fn rows(&self, layout: &Layout, source: u32) -> Result<Vec<Row>> {
        let mut cells = Vec::new();
        let mut rows = Vec::with_capacity(self.rows.len());
        for row in 0..self.len() {
            cells.clear();
            cells.extend(layout.places.iter().map(|column| self.cell(row, *column)));
            rows.push(layout.row(source, row + 1, &cells).map_err(|error| error.within(self.place(row)))?);
        }
        Ok(rows)
    }
}
