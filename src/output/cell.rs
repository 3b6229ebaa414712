//! A value of a result.

use std::borrow::Cow;

use crate::source::Row;
use crate::typed::{Datum, Scalar};

/// A value in a [`Table`](crate::Table). It displays as CSV spells it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// A text or an id.
    Text(&'a str),
    /// A whole number.
    Count(u64),
    /// A score or another figure, which is written to six decimals.
    Figure(f64),
    /// No value.
    Blank,
}

impl Cell<'_> {
    pub(super) fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => (*text).into(),
            Self::Count(count) => count.to_string().into(),
            Self::Figure(figure) => {
                let millionths = millionths(*figure);
                format!("{}.{:06}", millionths / 1_000_000, millionths % 1_000_000).into()
            }
            Self::Blank => "".into(),
        }
    }
}

impl std::fmt::Display for Cell<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.text())
    }
}

/// Where an id or a kept value is in its source.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Origin<'a> {
    /// The source's position in the job, from 0.
    pub source: usize,
    /// The row's position in the source, from 0.
    pub row: usize,
    /// The column's name there. It is `None` for a key of several columns.
    pub column: Option<&'a str>,
}

/// A cell together with what the outputs that have types need to know of it.
#[derive(Debug, Clone, Copy)]
pub(super) enum Slot<'a> {
    /// A value that textjoin has made.
    Own(Cell<'a>),
    /// An id or a kept value.
    Carried(Datum<'a>, Option<&'a Row>),
    /// A sum of kept values.
    Sum(&'a str),
}

impl<'a> From<Cell<'a>> for Slot<'a> {
    fn from(cell: Cell<'a>) -> Self {
        Self::Own(cell)
    }
}

impl<'a> Slot<'a> {
    pub(super) fn cell(self) -> Cell<'a> {
        match self {
            Self::Own(cell) => cell,
            Self::Carried(datum, _) if datum.text.is_empty() && datum.scalar() != Scalar::Text("") => Cell::Blank,
            Self::Carried(Datum { text, .. }, _) | Self::Sum(text) => Cell::Text(text),
        }
    }

    pub(super) fn origin(self) -> Option<Origin<'a>> {
        let Self::Carried(datum, Some(row)) = self else { return None };
        let column = datum.origin.map(|(column, _)| column.field.name().as_str());
        let has_value = datum.carried().is_some() || !datum.text.is_empty();
        has_value.then_some(Origin { source: row.source as usize, row: row.position()?, column })
    }

    pub(super) fn scalar(self) -> Scalar<'a> {
        match self {
            Self::Own(Cell::Blank) => Scalar::Null,
            Self::Own(Cell::Text(text)) => Scalar::Text(text),
            Self::Own(Cell::Count(count)) => Scalar::Integer(count.cast_signed()),
            Self::Own(Cell::Figure(figure)) => Scalar::Real(millionths(figure) as f64 / 1e6),
            Self::Carried(datum, _) => datum.scalar(),
            Self::Sum(text) => Scalar::Decimal(text),
        }
    }
}

/// Rounds half up from nine decimals, in integers, as the printed SQL does.
fn millionths(figure: f64) -> u64 {
    ((figure * 1e9).round() as u64 + 500) / 1_000
}
