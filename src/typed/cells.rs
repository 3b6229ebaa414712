//! Reads single values out of Arrow arrays.

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Date64Type};
use arrow_array::{Array, downcast_dictionary_array, downcast_run_array};
use arrow_schema::{DataType, TimeUnit};
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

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
