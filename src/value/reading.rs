//! How the cells of one column of one source are read.

use std::borrow::Cow;

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use super::date::{DateParts, DayOrder, Time};
use super::number::{Mark, Number, Numeral, integer_digits};
use super::words::{is_dummy, is_placeholder, truth_value};
use crate::text::agreement_key;

/// What a column mostly holds. A cell that is something else is read as in a column of text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// Words or codes. Only a spelling that can mean nothing else is read, such as that of an ISO date.
    #[default]
    Text,
    /// Every cell is the text that it is, even `NULL`.
    Verbatim,
    Boolean,
    Number,
    Time,
}

/// What a column has shown of itself. It is part of a stored result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Reading {
    pub kind: Kind,
    pub mark: Mark,
    pub order: DayOrder,
    /// Whether the decimal mark is a guess, on which some cell depends.
    pub is_mark_guessed: bool,
    pub is_order_guessed: bool,
    /// Whether the numbers are in several currencies, so that each counts only with its own.
    pub has_several_units: bool,
    /// Whether `4.15555E+09` is a measurement, and not a long integer that has lost its digits.
    pub(super) is_measured: bool,
    /// Whether `NA` is a code, as among countries.
    pub(super) has_code_na: bool,
    /// Whether `-` is a value, as it is beside `+`.
    pub(super) has_signs: bool,
    /// The length of the codes in another source, where this one has lost their leading zeros.
    pub(super) code_length: usize,
}

/// What a cell means.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Value<'a> {
    Empty,
    /// An integer whose last digits a spreadsheet has dropped. It has a size, but neither agrees nor disagrees.
    Cut(Number),
    Boolean(bool),
    /// A number, with its currency if the column has several.
    Number(Number, Option<&'static str>),
    Time(Time),
    Text(Cow<'a, str>),
}

/// A value's place in an order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Magnitude {
    Least,
    Number(Number),
    Time(DateTime),
    Greatest,
}

impl Reading {
    pub(crate) fn of_kind(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// The same reading for a column that is known to hold dates.
    pub(crate) fn as_time(self) -> Self {
        Self { kind: Kind::Time, ..self }
    }

    /// The reading that makes the opposite guesses, if this one makes any.
    pub(crate) fn other_way(self) -> Option<Self> {
        (self.is_mark_guessed || self.is_order_guessed).then_some(Self {
            mark: if self.is_mark_guessed { self.mark.other() } else { self.mark },
            order: if self.is_order_guessed { self.order.other() } else { self.order },
            ..self
        })
    }

    pub(crate) fn is_empty(&self, cell: &str) -> bool {
        match cell.trim() {
            cell if self.kind == Kind::Verbatim => cell.is_empty(),
            "NA" => !self.has_code_na,
            "-" => !self.has_signs,
            cell => is_placeholder(cell),
        }
    }

    /// Whether a cell is made up or has lost its digits, however it is spelled.
    pub(crate) fn is_dummy(&self, cell: &str) -> bool {
        let is_dummy = |spelled: Cow<str>| is_dummy(&spelled) && !(self.has_signs && spelled == "-");
        self.kind != Kind::Verbatim
            && self.spell(cell).is_none_or(|spelled| is_dummy(spelled) || is_dummy(cell.trim().into()))
    }

    pub(crate) fn parse<'a>(&self, cell: &'a str) -> Value<'a> {
        let cell = cell.trim();
        if self.is_empty(cell) {
            return Value::Empty;
        }
        let cell: Cow<str> = match integer_digits(cell) {
            _ if self.kind == Kind::Verbatim => return Value::Text(cell.into()),
            Some(digits) if digits.len() < self.code_length => format!("{digits:0>0$}", self.code_length).into(),
            digits => digits.unwrap_or(cell).into(),
        };
        self.typed(&cell).unwrap_or(Value::Text(cell))
    }

    fn typed(&self, cell: &str) -> Option<Value<'static>> {
        let is_spelled_out = ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(cell));
        if self.kind == Kind::Boolean || is_spelled_out {
            return truth_value(cell).map(Value::Boolean);
        }
        let is_iso = matches!(cell.as_bytes(), [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, ..]);
        if (self.kind == Kind::Time || is_iso)
            && let Some(time) = DateParts::of(cell, self.order).and_then(|parts| parts.time())
        {
            return Some(Value::Time(time));
        }
        let numeral = (self.kind == Kind::Number || cell.contains('+')).then(|| Numeral::of(cell))??;
        if numeral.lacks_digits() && !self.is_measured {
            return numeral.read(self.mark).map(Value::Cut);
        }
        (self.kind == Kind::Number && !numeral.is_code()).then_some(())?;
        Some(Value::Number(numeral.read(self.mark)?, numeral.unit.filter(|_| self.has_several_units)))
    }

    /// The one spelling of a cell's value. It is None for a cell that is no evidence.
    pub(crate) fn spell<'a>(&self, cell: &'a str) -> Option<Cow<'a, str>> {
        self.parse(cell).spelling()
    }

    /// A key that two cells share if they mean the same, whatever their sources. Case does not count.
    pub(crate) fn key(&self, cell: &str) -> Option<String> {
        match self.parse(cell) {
            Value::Boolean(is_true) => Some(Number::from(is_true).to_string()),
            // Databases differ in the spaces of JSON, and in the order of its keys.
            Value::Text(text)
                if self.kind != Kind::Verbatim
                    && text.starts_with(['[', '{'])
                    && let Ok(mut json) = serde_json::from_str::<serde_json::Value>(&text) =>
            {
                json.sort_all_objects();
                agreement_key(&json.to_string())
            }
            value => agreement_key(&value.spelling()?),
        }
    }

    /// The cell as a number, whatever the rest of the column holds.
    pub(crate) fn number(&self, cell: &str) -> Option<Number> {
        Numeral::of(cell.trim())?.read(self.mark)
    }

    pub(crate) fn magnitude(&self, cell: &str) -> Option<Magnitude> {
        Some(match self.parse(cell) {
            Value::Empty => return None,
            Value::Boolean(is_true) => Magnitude::Number(is_true.into()),
            Value::Cut(number) | Value::Number(number, _) => Magnitude::Number(number),
            Value::Time(time) => Magnitude::Time(time.start),
            Value::Text(text) if text.eq_ignore_ascii_case("infinity") => Magnitude::Greatest,
            Value::Text(text) if text.eq_ignore_ascii_case("-infinity") => Magnitude::Least,
            Value::Text(text) => match self.number(&text) {
                Some(number) => Magnitude::Number(number),
                None => Magnitude::Time(DateParts::of(&text, self.order)?.time()?.start),
            },
        })
    }

    /// The currency of a number, if the column has several.
    pub(crate) fn unit(&self, cell: &str) -> Option<&'static str> {
        self.has_several_units.then(|| Numeral::of(cell.trim())?.unit)?
    }
}

impl<'a> Value<'a> {
    fn spelling(self) -> Option<Cow<'a, str>> {
        Some(match self {
            Self::Empty | Self::Cut(_) => return None,
            Self::Boolean(is_true) => if is_true { "true" } else { "false" }.into(),
            Self::Number(number, None) => number.shortest().to_string().into(),
            Self::Number(number, Some(unit)) => format!("{} {unit}", number.shortest()).into(),
            Self::Time(time) => time.to_string().into(),
            Self::Text(text) => text,
        })
    }
}
