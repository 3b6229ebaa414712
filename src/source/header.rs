//! Finds the header among the lines of a CSV file or a worksheet, and tells it from a title.

use super::Sheet;
use crate::error::{Error, Result};
use crate::spec::{Source, SourceFile};
use crate::text::agreement_key;

/// How many rows at the top are searched for the header.
pub(super) const TOP_ROWS: usize = 20;

/// One of the first lines of a file, split into cells.
pub(super) struct TopLine {
    pub number: u64,
    pub cells: Vec<String>,
}

/// The line that has all the names. There is none if it is preceded by a table, because then it is one of that table's rows.
pub(super) fn find_header<'l>(lines: &'l [TopLine], names: &[String]) -> Option<&'l TopLine> {
    let has_names = |line: &&TopLine| {
        names.iter().all(|name| line.cells.iter().any(|cell| agreement_key(cell) == agreement_key(name)))
    };
    let width = |line: &TopLine| line.cells.iter().filter(|cell| !cell.trim().is_empty()).count();
    let mut found = lines.iter().filter(has_names).filter(|_| !names.is_empty());
    // A title may consist of a column's name.
    let header = found.clone().find(|line| width(line) > 1).or_else(|| found.next())?;
    let above = lines.iter().filter(|line| line.number < header.number && width(line) >= width(header));
    (above.count() < 2).then_some(header)
}

impl Sheet {
    /// Says so if lines were skipped because a later one has the names that were asked for.
    pub(super) fn note_skipped_title(&mut self, top: &[TopLine], header: &TopLine) {
        if top.iter().any(|line| line.number < header.number) {
            self.notes.push(format!(
                "{}: this is read as the header, because it has the columns of --on. What is above it is skipped",
                self.place_of_line(&self.name, header.number)
            ));
        }
    }

    /// Adds a line. The first line that has a value becomes the header, and later lines become rows. Returns whether
    /// the line was added as a row.
    pub(super) fn add_line<'c>(&mut self, line: u64, cells: impl Iterator<Item = &'c str> + Clone) -> Result<bool> {
        let is_filled = |cell: &str| !cell.trim().is_empty();
        let columns = self.header.len();
        if !cells.clone().any(is_filled) {
            return Ok(false);
        }
        if columns == 0 {
            self.header = cells.map(|name| name.trim().to_owned()).collect();
            return Ok(false);
        }
        // Concatenated files repeat their header.
        if columns > 1 && cells.clone().map(str::trim).eq(&self.header) {
            return Ok(false);
        }
        if cells.clone().skip(columns).any(is_filled) {
            return Err(self.ragged(line, cells.count()));
        }
        self.push_row(line, cells.take(columns));
        Ok(true)
    }

    pub(super) fn ragged(&self, line: u64, cells: usize) -> Error {
        let columns = self.header.len();
        let mut fault = format!("{cells} cells under a header of {columns}.");
        if cells > columns && self.len() < TOP_ROWS {
            fault += &format!(" If this is the header, {}.", skip_to(line));
        }
        fault += if self.is_delimited() {
            " Give each row one cell for each column, put quotes around a cell that holds the delimiter, and check --delimiter"
        } else {
            " Give each column a name"
        };
        self.fault(line, fault)
    }

    pub(super) fn refuse_missing_header(&self, options: &SourceFile) -> Result<()> {
        match options.header_line.filter(|line| *line > 1 && self.header.is_empty()) {
            Some(line) => Err(self.fault(line, "nothing stands here or below. Check --header-line")),
            None => Ok(()),
        }
    }

    /// Refuses a header that is really a title. A spreadsheet pads a title to the table's width, so that it looks like
    /// a header with unnamed columns. The first column may be unnamed, because data frames write their index there.
    pub(super) fn refuse_title(&self, options: &SourceFile) -> Result<()> {
        let top = 0..self.len().min(TOP_ROWS);
        let filled = |row: usize| (0..self.header.len()).filter(move |column| self.cell(row, *column).is_some());
        let is_nameless = |column: usize| column > 0 && self.header[column].is_empty();
        let widest = top.clone().min_by_key(|row| std::cmp::Reverse(filled(*row).count()));
        match widest.filter(|row| options.header_line.is_none() && filled(*row).any(is_nameless)) {
            None => Ok(()),
            Some(row) => Err(self.fault(
                self.line(row),
                format!(
                    "a value stands in a column with no name, so the file may start with a title. \
                     If this is the header, {}. If the file starts with its header, give --header-line 1",
                    skip_to(self.line(row))
                ),
            )),
        }
    }

    /// If one of the top rows holds the wanted column names, adds a hint about that row to an error about columns.
    pub(super) fn hint_at_header(&self, source: &Source, error: Error) -> Error {
        let sought = if source.on.is_empty() { &["id".to_owned()][..] } else { &source.on };
        let is_named = |cell: &str, name: &str| cell.trim().eq_ignore_ascii_case(name);
        let is_header = |row: &usize| {
            let cells = (0..self.header.len()).filter_map(|column| self.cell(*row, column));
            sought.iter().all(|name| cells.clone().any(|cell| is_named(cell, name)))
        };
        let has_them = sought.iter().all(|name| self.header.iter().any(|column| is_named(column, name)));
        match (0..self.len().min(TOP_ROWS)).find(is_header).filter(|_| !has_them) {
            Some(row) => {
                let hint = format!("If {} is the header, {}", self.place(row), skip_to(self.line(row)));
                Error::new(error.kind(), format!("{error}. {hint}"))
            }
            None => error,
        }
    }
}

pub(super) fn skip_to(line: u64) -> String {
    format!("delete what is above it or, for a source, give --header-line {line}")
}
