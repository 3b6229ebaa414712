//! A file's cells in memory, whatever its format was.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;

use arrow_schema::{Field, FieldRef};
use rustc_hash::FxHashMap;

use super::carried::Carried;
use super::{Layout, Row, RowBuilder, Wanted};
use crate::db::{Column, ColumnKind};
use crate::error::{Error, Result};
use crate::spec::{FileFormat, Source, SourceFile};
use crate::typed::{Class, TypedColumn};

/// All cells share one string, since a million small ones would take several times the memory.
#[derive(Debug, Default)]
pub(crate) struct Sheet {
    pub(super) name: String,
    /// This is `None` for rows that came from memory.
    format: Option<FileFormat>,
    pub(super) header: Vec<String>,
    text: String,
    /// Only the cells that have a value are kept, since the rows of JSON may each have other keys.
    cell_ends: Vec<usize>,
    cell_columns: Vec<u32>,
    /// The class of each cell of a workbook or of JSON.
    cell_classes: Vec<Class>,
    /// The type of each column of Parquet or Arrow, and the typed values.
    pub(super) fields: BTreeMap<usize, FieldRef>,
    pub(super) chunks: Vec<Chunk>,
    /// For each row, its line in the file and the end of its cells.
    rows: Vec<(u64, usize)>,
    /// For a folder, the first row and the name of each part.
    parts: Vec<(usize, String)>,
    /// For some columns, why their values may not be what the user sees.
    doubts: BTreeMap<usize, String>,
    /// Warnings about the whole file.
    pub(super) notes: Vec<String>,
}

/// Some consecutive rows of a sheet, with their types.
#[derive(Debug)]
pub(super) struct Chunk {
    pub rows: usize,
    /// The columns that are read, each with its place in the header.
    pub columns: Vec<(usize, TypedColumn)>,
}

impl Sheet {
    pub(super) fn new(file: &SourceFile) -> Self {
        Self { name: file.to_string(), format: Some(file.format), ..Self::default() }
    }

    pub(super) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub(super) fn of_memory(name: &str, columns: &[String], rows: &[Vec<String>]) -> Result<Self> {
        let mut sheet = Self { header: columns.to_vec(), ..Self::named(name) };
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
        self.push_cells(line, cells.into_iter().enumerate());
    }

    /// Adds a row from its cells, each with its column, in the order of the columns.
    pub(super) fn push_cells(&mut self, line: u64, cells: impl IntoIterator<Item = (usize, impl AsRef<str>)>) {
        for (column, cell) in cells.into_iter().filter(|(_, cell)| !cell.as_ref().is_empty()) {
            self.text.push_str(cell.as_ref());
            self.cell_ends.push(self.text.len());
            self.cell_columns.push(column as u32);
        }
        self.rows.push((line, self.cell_ends.len()));
    }

    /// Gives the last row's cells their classes.
    pub(super) fn classify_row(&mut self, class_of: impl Fn(usize) -> Class) {
        let columns = &self.cell_columns[self.cell_classes.len()..];
        self.cell_classes.extend(columns.iter().map(|column| class_of(*column as usize)));
    }

    /// Appends the rows of a part. `columns` has the place here of each of its columns, and `more` is added to each row.
    pub(super) fn append(&mut self, part: Self, columns: &[usize], more: &[(usize, String)]) {
        self.parts.push((self.len(), part.name.clone()));
        for row in 0..part.len() {
            let own = part.cells_of(row).map(|cell| (columns[part.cell_columns[cell] as usize], part.text_of(cell)));
            let mut cells: Vec<_> = own.chain(more.iter().map(|(column, value)| (*column, &**value))).collect();
            cells.sort_unstable();
            self.push_cells(part.line(row), cells);
            if !part.cell_classes.is_empty() {
                let own = |column| columns.iter().position(|place| *place == column);
                self.classify_row(|column| own(column).map_or(Class::Text, |own| part.class(row, own)));
            }
        }
        self.notes.extend(part.notes);
        self.fields.extend(part.fields.into_iter().map(|(column, field)| (columns[column], field)));
        for mut chunk in part.chunks {
            chunk.columns.iter_mut().for_each(|(column, _)| *column = columns[*column]);
            self.chunks.push(chunk);
        }
        self.doubts.extend(part.doubts.into_iter().filter_map(|(column, doubt)| Some((*columns.get(column)?, doubt))));
    }

    fn cells_of(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.rows[before].1)..self.rows[row].1
    }

    fn text_of(&self, cell: usize) -> &str {
        &self.text[cell.checked_sub(1).map_or(0, |before| self.cell_ends[before])..self.cell_ends[cell]]
    }

    /// An empty cell is NULL, and so is one past the end of a short row.
    pub(crate) fn cell(&self, row: usize, column: usize) -> Option<&str> {
        Some(self.text_of(self.find(row, column)?))
    }

    fn class(&self, row: usize, column: usize) -> Class {
        self.find(row, column).and_then(|cell| self.cell_classes.get(cell).copied()).unwrap_or(Class::Text)
    }

    fn find(&self, row: usize, column: usize) -> Option<usize> {
        let cells = self.cells_of(row);
        Some(cells.start + self.cell_columns[cells].binary_search(&(column as u32)).ok()?)
    }

    /// About the bytes that the cells would take as CSV.
    pub(super) fn bytes(&self) -> u64 {
        (self.text.len() + self.cell_ends.len() + self.rows.len()) as u64
    }

    /// Notes the first reason to doubt a column. It becomes a warning if a job reads the column.
    pub(super) fn doubt(&mut self, column: usize, line: u64, reason: &str) {
        if !self.doubts.contains_key(&column) {
            self.doubts.insert(column, format!("{}: {reason}", self.place_of_line(&self.name, line)));
        }
    }

    pub(super) fn doubts_in(&self, columns: &[usize]) -> impl Iterator<Item = &String> {
        columns.iter().filter_map(|column| self.doubts.get(column)).chain(&self.notes)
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
        let part = self.parts[..self.parts.partition_point(|(first, _)| *first <= row)].last();
        self.place_of_line(part.map_or(&self.name, |(_, name)| name), self.line(row))
    }

    pub(super) fn line(&self, row: usize) -> u64 {
        self.rows[row].0
    }

    pub(super) fn place_of_line(&self, file: &str, line: u64) -> String {
        let unit =
            if matches!(self.format, None | Some(FileFormat::Parquet | FileFormat::Xlsx)) { "row" } else { "line" };
        format!("{file}, {unit} {line}")
    }

    pub(super) fn fault(&self, line: u64, fault: impl Display) -> Error {
        Error::failed(format!("{}: {fault}", self.place_of_line(&self.name, line)))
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

    /// The sheet's columns. A column counts as text if it has no other type, and has a letter outside a JSON object.
    pub(crate) fn columns(&self) -> Vec<Column> {
        let is_text = |cell: &str| !cell.starts_with('{') && cell.chars().any(char::is_alphabetic);
        let mut has_text = vec![None; self.header.len()];
        for (cell, column) in self.cell_columns.iter().enumerate() {
            let has_text = &mut has_text[*column as usize];
            *has_text = Some(*has_text == Some(true) || is_text(self.text_of(cell)));
        }
        // Of a column's classes the first in their order stands for all, and that is text if any cell is text.
        let mut classes: Vec<Option<Class>> = vec![None; self.header.len()];
        for (class, column) in self.cell_classes.iter().zip(&self.cell_columns) {
            let first = &mut classes[*column as usize];
            *first = Some(first.map_or(*class, |first| first.min(*class)));
        }
        let column = |(place, name): (usize, &String)| {
            let of_class = || Some(Field::new(name, classes[place]?.data_type(), true).into());
            let field = self.fields.get(&place).cloned().or_else(of_class);
            let mut column = Column { field, has_classes: classes[place].is_some(), ..Column::untyped(name) };
            if column.is_typed() || !has_text[place].unwrap_or(!name.is_empty()) {
                column.kind = ColumnKind::Other;
            }
            column
        };
        self.header.iter().enumerate().map(column).collect()
    }

    /// Treats a file that lacks even a header as an empty source that has whatever columns the job names.
    pub(super) fn columns_for(&self, source: &Source, wanted: &Wanted) -> Vec<Column> {
        if !self.header.is_empty() {
            return self.columns();
        }
        source
            .named_columns(&wanted.rules, "text")
            .into_iter()
            .filter(|column| column.name != super::wanted::ALL)
            .collect()
    }

    pub(super) fn rows(&self, layout: &Layout, source: u32) -> Result<Vec<Row>> {
        let (mut cells, mut builder) = (Vec::new(), RowBuilder::new(layout, source));
        let mut rows = Vec::with_capacity(if self.cell_classes.is_empty() { self.len() } else { 0 });
        for row in 0..self.len() {
            cells.clear();
            cells.extend(layout.places.iter().map(|column| self.cell(row, *column)));
            let added = if self.cell_classes.is_empty() {
                layout.row(source, row + 1, &cells).map(|row| rows.push(row))
            } else {
                builder.push(row + 1, &cells, &cells, |column| self.class(row, layout.places[column])).map(drop)
            };
            added.map_err(|error| error.within(self.place(row)))?;
        }
        if !self.cell_classes.is_empty() {
            return Ok(builder.finish());
        }
        let mut start = 0;
        for chunk in &self.chunks {
            let typed = |column: usize| chunk.columns.iter().find(|(place, _)| *place == layout.places[column]);
            Carried::attach(&mut rows[start..start + chunk.rows], start, layout, |column| {
                Some(typed(column)?.1.clone())
            });
            start += chunk.rows;
        }
        Ok(rows)
    }
}
