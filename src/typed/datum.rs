//! One value of a source, as text and with its type.

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Date64Type};
use arrow_array::{Array, ArrayRef, downcast_dictionary_array, downcast_run_array};
use arrow_schema::{DataType, Field, FieldRef, TimeUnit};
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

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

/// Follows a dictionary, a run or a union to the array that holds the value. Returns `None` for NULL.
pub(super) fn resolve(array: &dyn Array, place: usize) -> Option<(&dyn Array, usize)> {
    match array.data_type() {
        DataType::Null => None,
        DataType::Dictionary(..) => downcast_dictionary_array! {
            array => resolve(array.values(), array.key(place)?),
            _ => None,
        },
        DataType::RunEndEncoded(..) => downcast_run_array! {
            array => resolve(array.values(), array.get_physical_index(place)),
            _ => None,
        },
        DataType::Union(..) => {
            let union = array.as_union();
            resolve(union.child(union.type_id(place)), union.value_offset(place))
        }
        _ => array.is_valid(place).then_some((array, place)),
    }
}

pub(super) fn bytes(array: &dyn Array, place: usize) -> Option<&[u8]> {
    match array.data_type() {
        DataType::Binary => Some(array.as_binary::<i32>().value(place)),
        DataType::LargeBinary => Some(array.as_binary::<i64>().value(place)),
        DataType::BinaryView => Some(array.as_binary_view().value(place)),
        DataType::FixedSizeBinary(_) => Some(array.as_fixed_size_binary().value(place)),
        _ => None,
    }
}

/// The digits that a unit has after the second's decimal point.
pub(super) fn fraction_digits(unit: TimeUnit) -> u32 {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    }
}

/// For a date or a timestamp the nanoseconds since 1970, and for a time of day those since midnight.
pub(super) fn nanoseconds(array: &dyn Array, place: usize) -> Option<i128> {
    let (count, unit) = match array.data_type() {
        DataType::Date32 => (i64::from(array.as_primitive::<Date32Type>().value(place)) * 86_400, TimeUnit::Second),
        DataType::Date64 => (array.as_primitive::<Date64Type>().value(place), TimeUnit::Millisecond),
        DataType::Time32(unit) => (array.to_data().buffer::<i32>(0)[place].into(), *unit),
        DataType::Time64(unit) | DataType::Timestamp(unit, _) => (array.to_data().buffer::<i64>(0)[place], *unit),
        _ => return None,
    };
    // DuckDB and Postgres write the largest number for an infinite time.
    let is_infinite = count.unsigned_abs() >= i64::MAX.unsigned_abs();
    Some(i128::from(count) * if is_infinite { 1 << 60 } else { 10_i128.pow(9 - fraction_digits(unit)) })
}

/// The time so long after the start of 1970, unless it lies beyond the year 9999.
pub(super) fn moment(nanoseconds: i128) -> Option<DateTime> {
    let start = Offset::UTC.to_datetime(Timestamp::UNIX_EPOCH);
    start.checked_add(SignedDuration::try_from_nanos_i128(nanoseconds)?).ok()
}
