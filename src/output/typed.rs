//! A result whose columns have types, for the formats that have them. A column of texts gets one only if no value changes.

use std::io;

use super::Cell;
use crate::text::value::{Time, decimal};

/// A float holds so many decimal digits exactly.
pub(super) const EXACT_DIGITS: u32 = 15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ValueType {
    Integer,
    Real,
    Date,
    LocalTime,
    ZonedTime,
    Text,
}

pub(super) struct Typed<'a> {
    pub columns: Vec<(String, ValueType)>,
    pub rows: Vec<Vec<Cell<'a>>>,
}

impl ValueType {
    /// A leading zero or plus makes a text a code, and not a number.
    fn of_text(text: &str) -> Self {
        let whole = text.trim_start_matches('-').split('.').next().unwrap_or_default();
        let is_plain = (whole == "0" || whole.starts_with(|c| ('1'..='9').contains(&c))) && !text.ends_with('.');
        match (decimal(text).filter(|_| is_plain), Time::parse(text)) {
            (Some((_, 0)), _) if text.parse::<i64>().is_ok() => Self::Integer,
            (Some(_), _) if fits_a_float(text) => Self::Real,
            (_, Some(Time::Date(_))) => Self::Date,
            (_, Some(time)) if time.nanoseconds() % 1000 != 0 => Self::Text,
            (_, Some(Time::Local(_))) => Self::LocalTime,
            (_, Some(Time::Zoned(_))) => Self::ZonedTime,
            _ => Self::Text,
        }
    }

    fn with(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Integer | Self::Real, Self::Integer | Self::Real) => Self::Real,
            (Self::Date | Self::LocalTime, Self::Date | Self::LocalTime) => Self::LocalTime,
            _ => Self::Text,
        }
    }
}

fn fits_a_float(text: &str) -> bool {
    decimal(text).is_some_and(|(digits, _)| digits.unsigned_abs() < 10_u128.pow(EXACT_DIGITS))
        || text.parse::<f64>().is_ok_and(|number| number.to_string() == text && text.contains('.'))
}

impl<'a> Typed<'a> {
    pub(super) fn new(
        names: Vec<String>,
        may_be_typed: &[bool],
        rows: impl Iterator<Item = io::Result<Vec<Cell<'a>>>>,
    ) -> io::Result<Self> {
        let rows: Vec<Vec<Cell>> = rows.collect::<io::Result<_>>()?;
        let type_of = |column: usize| {
            let cells = rows.iter().map(move |row| row[column]);
            let types = cells.clone().filter_map(|cell| match cell {
                Cell::Blank => None,
                Cell::Count(_) => Some(ValueType::Integer),
                Cell::Figure(_) => Some(ValueType::Real),
                Cell::Text(text) => Some(if may_be_typed[column] { ValueType::of_text(text) } else { ValueType::Text }),
            });
            match types.reduce(ValueType::with) {
                Some(ValueType::Real)
                    if cells.clone().any(|cell| matches!(cell, Cell::Text(text) if !fits_a_float(text))) =>
                {
                    ValueType::Text
                }
                shared => shared.unwrap_or(ValueType::Text),
            }
        };
        let columns = names.into_iter().enumerate().map(|(column, name)| (name, type_of(column))).collect();
        Ok(Self { columns, rows })
    }
}
