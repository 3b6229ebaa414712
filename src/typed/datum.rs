//! One value of a source, as text and with its type.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field, FieldRef};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

use super::cells::{bytes, moment, nanoseconds, resolve};
use super::spell;

/// The values of one column in some of a source's rows.
#[derive(Debug, Clone)]
pub(crate) struct TypedColumn {
    pub field: FieldRef,
    pub array: ArrayRef,
}

// An array never changes, so a panic cannot leave it half written.
impl std::panic::UnwindSafe for TypedColumn {}
impl std::panic::RefUnwindSafe for TypedColumn {}

/// A value of an id or a kept column.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Datum<'a> {
    pub text: &'a str,
    /// The column that holds the value, and its place there. A value of CSV has none, because it is its text.
    pub origin: Option<(&'a TypedColumn, u32)>,
}

/// A value for an output that gives each cell its own type. A nested value is its JSON text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Scalar<'a> {
    Null,
    Text(&'a str),
    Boolean(bool),
    Integer(i64),
    Real(f64),
    /// Digits with an optional sign and decimal point.
    Decimal(&'a str),
    Bytes(&'a [u8]),
    Date(Date),
    Time(Time),
    DateTime(DateTime),
    Instant(Timestamp),
}

impl TypedColumn {
    pub(super) fn of(array: ArrayRef) -> Self {
        Self { field: Field::new("", array.data_type().clone(), true).into(), array }
    }
}

impl<'a> Datum<'a> {
    /// The column and place of the value, unless it has none or `--null-values` has emptied it.
    pub(crate) fn carried(self) -> Option<(&'a TypedColumn, usize)> {
        let (column, place) = self.origin.map(|(column, place)| (column, place as usize))?;
        (!self.text.is_empty() || spell(&column.field, &column.array, place).is_empty()).then_some((column, place))
    }

    pub(crate) fn scalar(self) -> Scalar<'a> {
        let text = self.text;
        let Some((column, place)) = self.carried() else {
            return if text.is_empty() { Scalar::Null } else { Scalar::Text(text) };
        };
        let Some((array, place)) = resolve(&column.array, place) else { return Scalar::Null };
        let typed = match array.data_type() {
            DataType::Boolean => Some(Scalar::Boolean(array.as_boolean().value(place))),
            integer if integer.is_integer() => Some(text.parse().map_or(Scalar::Decimal(text), Scalar::Integer)),
            real if real.is_floating() => Some(Scalar::Real(text.parse().unwrap_or(f64::NAN))),
            decimal if decimal.is_numeric() => Some(Scalar::Decimal(text)),
            _ if spell::is_uuid(&column.field) => None,
            _ => bytes(array, place).map(Scalar::Bytes).or_else(|| time_scalar(array, place)),
        };
        typed.unwrap_or(Scalar::Text(text))
    }
}

fn time_scalar(array: &dyn Array, place: usize) -> Option<Scalar<'static>> {
    let time = moment(nanoseconds(array, place)?)?;
    Some(match array.data_type() {
        DataType::Timestamp(_, Some(_)) => Scalar::Instant(Offset::UTC.to_timestamp(time).ok()?),
        DataType::Timestamp(_, None) => Scalar::DateTime(time),
        DataType::Date32 | DataType::Date64 => Scalar::Date(time.date()),
        _ => Scalar::Time(time.time()),
    })
}
