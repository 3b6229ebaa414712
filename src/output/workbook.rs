//! Writes a workbook of one sheet. A text is written as a text, which no spreadsheet runs as a formula.

use std::io::{self, Write};

use indicatif::HumanCount;
use jiff::civil::{DateTime, Time, date};
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, XlsxError};

use super::cell::Slot;
use crate::error::Error;
use crate::typed::Scalar;

/// Excel's limits on the rows below a header, and on a cell.
pub(super) const MOST_ROWS: usize = 1_048_575;
const MOST_CHARACTERS: usize = 32_767;

/// Excel counts days from here. Its calendar is wrong before March 1900.
const EPOCH: DateTime = date(1899, 12, 30).at(0, 0, 0, 0);
const FIRST_RIGHT_DAY: DateTime = date(1900, 3, 1).at(0, 0, 0, 0);

pub(super) fn write(names: &[String], rows: &[Vec<Slot>], out: &mut dyn Write) -> io::Result<()> {
    let refuse = |fault: String| Err(io::Error::other(Error::refused(format!("{fault}. Write Parquet or CSV"))));
    if rows.len() > MOST_ROWS {
        return refuse(format!(
            "the result has more than the {} rows that a sheet holds",
            HumanCount(MOST_ROWS as u64)
        ));
    }
    match encode(names, rows) {
        Ok(bytes) => out.write_all(&bytes),
        Err(XlsxError::MaxStringLengthExceeded) => refuse(format!(
            "a value has more than the {} characters that a cell holds",
            HumanCount(MOST_CHARACTERS as u64)
        )),
        Err(error) => refuse(format!("the result does not fit a workbook: {error}")),
    }
}

fn encode(names: &[String], rows: &[Vec<Slot>]) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // The same input must give the same bytes.
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let sheet = workbook.add_worksheet().set_freeze_panes(1, 0)?;
    for (column, name) in (0..).zip(names) {
        sheet.write_string_with_format(0, column, name, &Format::new().set_bold())?.set_column_width(column, 20)?;
        for (row, slots) in (1..).zip(rows) {
            let slot = slots[usize::from(column)];
            match (slot.scalar(), number(slot.scalar())) {
                (Scalar::Null, _) => continue,
                (Scalar::Boolean(value), _) => sheet.write_boolean(row, column, value),
                (_, Some((number, None))) => sheet.write_number(row, column, number),
                (_, Some((number, Some(shape)))) => {
                    sheet.write_number_with_format(row, column, number, &Format::new().set_num_format(shape))
                }
                (_, None) => sheet.write_string(row, column, slot.cell().text()),
            }?;
        }
    }
    workbook.save_to_buffer()
}

/// The number and the number format of a value that a cell holds exactly. Any other value is written as its text: a number
/// of more than 15 digits, a time with a zone or finer than a millisecond, and a date before March 1900.
fn number(scalar: Scalar) -> Option<(f64, Option<String>)> {
    let is_exact = |text: &str| text.trim_start_matches(['-', '0', '.']).replace('.', "").len() <= f64::DIGITS as usize;
    let days = |time: DateTime, shape: &str| {
        let days = time.duration_since(EPOCH).as_millis() as f64 / 86_400_000.0;
        let fraction = if time.subsec_nanosecond() == 0 { "" } else { ".000" };
        (time.subsec_nanosecond() % 1_000_000 == 0).then(|| (days, Some([shape, fraction].concat())))
    };
    match scalar {
        // The general format shows a number of twelve digits or more with an exponent.
        Scalar::Integer(number) if is_exact(&number.to_string()) => {
            Some((number as f64, (number.abs() >= 100_000_000_000).then(|| "0".to_owned())))
        }
        Scalar::Real(number) if number.is_finite() => Some((number, None)),
        Scalar::Decimal(text) if is_exact(text) => {
            let places = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
            Some((text.parse().ok()?, Some(format!("{:.places$}", 0.0))))
        }
        Scalar::Date(day) if day >= FIRST_RIGHT_DAY.date() => days(day.to_datetime(Time::MIN), "yyyy-mm-dd"),
        Scalar::DateTime(time) if time >= FIRST_RIGHT_DAY => days(time, "yyyy-mm-dd hh:mm:ss"),
        Scalar::Time(time) => days(EPOCH.date().to_datetime(time), "hh:mm:ss"),
        _ => None,
    }
}
