//! Reads one worksheet of an `.xlsx` file.

use std::io::Cursor;

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::Sheet;
use crate::error::{Error, Result};
use crate::spec::SourceFile;

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// Excel's limit on columns. Only a damaged file has a cell beyond it.
const MOST_COLUMNS: u32 = 16_384;

impl Sheet {
    pub(super) fn add_workbook(&mut self, bytes: Vec<u8>, options: &SourceFile) -> Result<()> {
        let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|error| self.unreadable(error))?;
        let Some(name) = self.choose_worksheet(&mut workbook, options.sheet.as_deref())? else { return Ok(()) };
        // Read cell by cell, because a range would allocate every empty cell up to the farthest stray value.
        let mut reader = workbook.worksheet_cells_reader(&name).map_err(|error| self.unreadable(error))?;
        let (mut line, mut cells) = (0, Vec::<String>::new());
        while let Some(cell) = reader.next_cell().map_err(|error| self.unreadable(error))? {
            let ((row, column), value) = (cell.get_position(), spell(cell.get_value()));
            let own_line = u64::from(row) + 1;
            if value.is_empty() || own_line < options.header_line.unwrap_or(1) {
                continue;
            }
            if column >= MOST_COLUMNS {
                return Err(self.unreadable(XlsxError::Unexpected("a cell lies outside the worksheet")));
            }
            if own_line != line {
                self.add_line(line, cells.iter().map(String::as_str))?;
                (line, cells) = (own_line, Vec::new());
            }
            cells.resize(cells.len().max(column as usize + 1), String::new());
            cells[column as usize] = value;
        }
        self.add_line(line, cells.iter().map(String::as_str))?;
        self.refuse_missing_header(options)?;
        self.refuse_title(options)
    }

    /// Chooses the named worksheet, or else the only visible one that has a value. Returns `None` if none has a value.
    fn choose_worksheet(&self, workbook: &mut Workbook, named: Option<&str>) -> Result<Option<String>> {
        let mut worksheets = workbook.sheets_metadata().to_vec();
        worksheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
        if let Some(named) = named {
            let names: Vec<String> = worksheets.into_iter().map(|sheet| sheet.name).collect();
            let found = names.iter().find(|name| name.trim().to_lowercase() == named.trim().to_lowercase());
            return found.cloned().map(Some).ok_or_else(|| {
                Error::usage(format!("{} has no sheet {named:?}. Give --sheet one of: {}", self.name, names.join(", ")))
            });
        }
        let mut filled = Vec::new();
        for sheet in worksheets.into_iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
            if has_value(workbook, &sheet.name).map_err(|error| self.unreadable(error))? {
                filled.push(sheet.name);
            }
        }
        if filled.len() > 1 {
            let all = filled.join(", ");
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

fn has_value(workbook: &mut Workbook, name: &str) -> Result<bool, XlsxError> {
    let mut reader = workbook.worksheet_cells_reader(name)?;
    while let Some(cell) = reader.next_cell()? {
        if !spell(cell.get_value()).is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn spell(value: &DataRef) -> String {
    match value {
        // Errors such as `#N/A` are read as empty, because otherwise they would all match each other.
        DataRef::Error(_) => String::new(),
        DataRef::DateTime(serial) => match serial.as_datetime().filter(|_| serial.is_datetime()) {
            Some(time) => time.to_string().trim_end_matches(" 00:00:00").to_owned(),
            None => serial.as_f64().to_string(),
        },
        other => Data::from(other.clone()).to_string(),
    }
}
