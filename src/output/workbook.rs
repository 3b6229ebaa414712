//! Writes a workbook of one sheet. A text is written as a text, which no spreadsheet runs as a formula.

use std::io::{self, Write};

use indicatif::HumanCount;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, XlsxError};

use super::typed::{EXACT_DIGITS, Typed, ValueType};
use crate::error::Error;
use crate::text::value::{Time, number};

/// Excel's limits on the rows below a header, and on a cell.
pub(super) const MOST_ROWS: usize = 1_048_575;
const MOST_CHARACTERS: usize = 32_767;
/// Excel's numbers for the first day of 1970, and for March 1900, before which its calendar is wrong.
const SERIALS: (f64, f64) = (25_569.0, 61.0);

pub(super) fn write(table: &Typed, out: &mut dyn Write) -> io::Result<()> {
    let refuse = |fault: String| Err(io::Error::other(Error::refused(format!("{fault}. Write Parquet or CSV"))));
    if table.rows.len() > MOST_ROWS {
        return refuse(format!(
            "the result has more than the {} rows that a sheet holds",
            HumanCount(MOST_ROWS as u64)
        ));
    }
    match encode(table) {
        Ok(bytes) => out.write_all(&bytes),
        Err(XlsxError::MaxStringLengthExceeded) => refuse(format!(
            "a value has more than the {} characters that a cell holds",
            HumanCount(MOST_CHARACTERS as u64)
        )),
        Err(error) => refuse(format!("the result does not fit a workbook: {error}")),
    }
}

fn encode(table: &Typed) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // The same input must give the same bytes.
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let sheet = workbook.add_worksheet().set_freeze_panes(1, 0)?;
    let [date, time] = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"].map(|shape| Format::new().set_num_format(shape));
    for (column, (name, of_type)) in (0..).zip(&table.columns) {
        sheet.write_string_with_format(0, column, name, &Format::new().set_bold())?.set_column_width(column, 20)?;
        for (row, cells) in (1..).zip(&table.rows) {
            let text = cells[usize::from(column)].text();
            let serial = || Time::parse(&text).map(|time| SERIALS.0 + time.nanoseconds() as f64 / 86_400e9);
            let typed = match of_type {
                ValueType::Integer | ValueType::Real => {
                    number(&text).filter(|number| number.abs() < 10_f64.powi(EXACT_DIGITS as i32))
                }
                ValueType::Date | ValueType::LocalTime => serial().filter(|serial| *serial >= SERIALS.1),
                // A cell has no zone.
                ValueType::ZonedTime | ValueType::Text => None,
            };
            match (typed, of_type) {
                (None, _) if text.is_empty() => continue,
                (None, _) => sheet.write_string(row, column, text),
                (Some(serial), ValueType::Date) => sheet.write_number_with_format(row, column, serial, &date),
                (Some(serial), ValueType::LocalTime) => sheet.write_number_with_format(row, column, serial, &time),
                (Some(number), _) => sheet.write_number(row, column, number),
            }?;
        }
    }
    workbook.save_to_buffer()
}
