//! Reads one worksheet of an `.xlsx` file.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::expansion::Expansion;
use super::header::{TOP_ROWS, TopLine, find_header};
use super::{Sheet, Sought};
use crate::error::{Error, Result};
use crate::spec::SourceFile;
use crate::typed::Class;

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// Excel's limit on columns. Only a damaged file has a cell beyond it.
const MOST_COLUMNS: u32 = 16_384;

const NOT_COMPUTED: &str = "the file holds a formula but not its value, so the cell is read as empty. \
     Open the workbook in a spreadsheet and save it";
const ALL_ZERO: &str = "every formula of this column holds 0 or nothing, as when the program that wrote the file computed none. \
     If that is wrong, open the workbook in a spreadsheet and save it";

/// The cells of one row that have a value, by their columns.
type Cells = BTreeMap<usize, (String, Class)>;

impl Sheet {
    pub(super) fn add_workbook(
        &mut self,
        bytes: Vec<u8>,
        options: &SourceFile,
        sought: &Sought,
        expansion: Expansion,
    ) -> Result<()> {
        check_members(&bytes, expansion)?;
        let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|error| self.unreadable(error))?;
        let Some((name, top)) = self.choose_worksheet(&mut workbook, options.sheet.as_deref(), sought)? else {
            return Ok(());
        };
        let header = find_header(&top, &sought.on).filter(|_| options.header_line.is_none());
        header.inspect(|header| self.note_skipped_title(&top, header));
        let options =
            &SourceFile { header_line: options.header_line.or(header.map(|line| line.number)), ..options.clone() };
        let merged = workbook.merge_cells_by_sheet_name(&name).map_err(|error| self.unreadable(error))?;
        let last_rows: BTreeMap<_, _> = merged.iter().map(|range| (range.start, range.end.0)).collect();
        // Read cell by cell, because a range would allocate every empty cell up to the farthest stray value.
        let mut reader = workbook.worksheet_cells_reader(&name).map_err(|error| self.unreadable(error))?;
        let (mut line, mut cells) = (0, Cells::new());
        // The value and the last line of each column's merged cell, and the first line of a column of zero formulas.
        let (mut merged, mut zeros) = (BTreeMap::new(), BTreeMap::new());
        while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(|error| self.unreadable(error))? {
            let (own_line, column, value) = (u64::from(cell.pos.0) + 1, cell.pos.1 as usize, spell(&cell.value));
            if own_line < options.header_line.unwrap_or(1) {
                continue;
            }
            if cell.formula.is_some() {
                let first = zeros.entry(column).or_insert(Some(own_line));
                *first = first.filter(|_| value == "0" || value.is_empty());
                if cell.value == DataRef::Empty {
                    self.doubt(column, own_line, NOT_COMPUTED);
                }
            }
            if value.is_empty() {
                continue;
            }
            if cell.pos.1 >= MOST_COLUMNS {
                return Err(self.unreadable(XlsxError::Unexpected("a cell lies outside the worksheet")));
            }
            if own_line != line {
                self.add_cells(line, std::mem::take(&mut cells))?;
                expansion.check(self.bytes())?;
                merged.retain(|_, (_, last)| *last >= own_line);
                cells.extend(merged.iter().map(|(column, (value, _))| (*column, <(String, Class)>::clone(value))));
                line = own_line;
            }
            let class = class_of(&cell.value, &value);
            let value = (value, class);
            // A cell that is merged down the rows is the value of each of them.
            if let Some(last) = last_rows.get(&cell.pos).filter(|_| !self.header.is_empty()) {
                merged.insert(column, (value.clone(), u64::from(*last) + 1));
            }
            cells.insert(column, value);
        }
        self.add_cells(line, cells)?;
        for (column, line) in zeros.into_iter().filter_map(|(column, line)| Some((column, line?))) {
            self.doubt(column, line, ALL_ZERO);
        }
        self.refuse_missing_header(options)?;
        self.refuse_title(options)
    }

    fn add_cells(&mut self, line: u64, cells: Cells) -> Result<()> {
        let width = cells.last_key_value().map_or(0, |(column, _)| column + 1);
        if self.add_line(line, (0..width).map(|column| cells.get(&column).map_or("", |(text, _)| text)))? {
            self.classify_row(|column| cells[&column].1);
        }
        Ok(())
    }

    /// Chooses the named worksheet, or else the only visible one that has the sought columns, or that has a value at all.
    /// Returns its name and its first rows, or `None` if no worksheet has a value.
    fn choose_worksheet(
        &self,
        workbook: &mut Workbook,
        named: Option<&str>,
        sought: &Sought,
    ) -> Result<Option<(String, Vec<TopLine>)>> {
        let mut worksheets = workbook.sheets_metadata().to_vec();
        worksheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
        let all = worksheets.iter().map(|sheet| sheet.name.as_str()).collect::<Vec<_>>().join(", ");
        worksheets.retain(|sheet| match named {
            Some(named) => sheet.name.trim().to_lowercase() == named.trim().to_lowercase(),
            None => sheet.visible == SheetVisible::Visible,
        });
        if let Some(named) = named.filter(|_| worksheets.is_empty()) {
            return Err(Error::usage(format!("{} has no sheet {named:?}. Give --sheet one of: {all}", self.name)));
        }
        let mut filled = Vec::new();
        for sheet in worksheets {
            let top = top_rows(workbook, &sheet.name).map_err(|error| self.unreadable(error))?;
            filled.extend((!top.is_empty()).then_some((sheet.name, top)));
        }
        let has_columns = |(_, top): &(String, Vec<TopLine>)| find_header(top, &sought.on).is_some();
        if filled.iter().any(has_columns) {
            filled.retain(has_columns);
        }
        if filled.len() > 1 {
            let all = filled.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
            return Err(Error::usage(format!(
                "{} has several sheets: {all}. Say which to read with --sheet",
                self.name
            )));
        }
        Ok(filled.pop())
    }

    fn unreadable(&self, error: XlsxError) -> Error {
        Error::failed(format!("cannot read {} as a workbook: {error}. Save it as .xlsx with no password", self.name))
    }
}

/// A workbook is a zip archive, whose own record of its sizes may be false.
fn check_members(bytes: &[u8], expansion: Expansion) -> Result<()> {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else { return Ok(()) };
    let mut total = 0;
    (0..archive.len()).try_for_each(|member| {
        total += archive.by_index(member).map_or(0, |member| expansion.measure(member));
        expansion.check(total)
    })
}

/// The values of the first rows that have any.
fn top_rows(workbook: &mut Workbook, name: &str) -> Result<Vec<TopLine>, XlsxError> {
    let (mut reader, mut top) = (workbook.worksheet_cells_reader(name)?, Vec::<TopLine>::new());
    while let Some(cell) = reader.next_cell()? {
        let (number, value) = (u64::from(cell.get_position().0) + 1, spell(cell.get_value()));
        let is_full = top.len() == TOP_ROWS;
        match top.last_mut() {
            _ if value.is_empty() => {}
            Some(row) if row.number == number => row.cells.push(value),
            _ if is_full => break,
            _ => top.push(TopLine { number, cells: vec![value] }),
        }
    }
    Ok(top)
}

/// The class of a cell that is spelled as `text`. A duration stays text.
fn class_of(value: &DataRef, text: &str) -> Class {
    match value {
        DataRef::Bool(_) => Class::Boolean,
        DataRef::DateTime(serial) if serial.is_duration() => Class::Text,
        DataRef::DateTime(_) if text.contains(' ') => Class::DateTime,
        DataRef::DateTime(_) if text.contains(':') => Class::Time,
        DataRef::DateTime(_) if text.parse::<f64>().is_err() => Class::Date,
        DataRef::Int(_) | DataRef::Float(_) | DataRef::DateTime(_) => {
            if text.parse::<i64>().is_ok() {
                Class::Integer
            } else {
                Class::Real
            }
        }
        _ => Class::Text,
    }
}

fn spell(value: &DataRef) -> String {
    match value {
        // Errors such as `#N/A` are read as empty, because otherwise they would all match each other.
        DataRef::Error(_) => String::new(),
        // A time of day is stored as a part of the first day, and a duration as a number of days.
        DataRef::DateTime(serial) if serial.as_f64() >= 0.0 && (serial.is_duration() || serial.as_f64() < 1.0) => {
            let milliseconds = (serial.as_f64() * 86_400_000.0).round() as u64;
            let (seconds, rest) = (milliseconds / 1000, milliseconds % 1000);
            let fraction = if rest > 0 { format!(".{rest:03}") } else { String::new() };
            format!("{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        DataRef::DateTime(serial) => match serial.as_datetime().filter(|_| serial.is_datetime()) {
            Some(time) => time.to_string().trim_end_matches(" 00:00:00").to_owned(),
            None => serial.as_f64().to_string(),
        },
        other => Data::from(other.clone()).to_string(),
    }
}
