//! Spells a value of Parquet as the database that it came from would, so that an id joins back to its source.

use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::data_type::Int96;
use parquet::record::Field;
use parquet::schema::types::Type;
use serde_json::Value;

const NANOSECONDS_A_DAY: i128 = 86_400_000_000_000;
const JULIAN_DAY_OF_1970: i128 = 2_440_588;

/// A nested value is spelled as JSON.
pub(super) fn spell(field: Field, of_type: &Type) -> String {
    match field {
        Field::Str(text) => text,
        // Some writers store text as plain bytes. Bytes that are not UTF-8 are printed like a database's binary values.
        Field::Bytes(bytes) if !is_uuid(of_type) => match bytes.as_utf8() {
            Ok(text) if !text.contains('\0') => text.to_owned(),
            _ => hex::encode(bytes.data()),
        },
        // A data frame stores a column of integers as floats if a value is missing. Print 7, because the id 7.0 differs
        // from it.
        Field::Double(number) if number.is_finite() => number.to_string(),
        Field::Float(number) if number.is_finite() => number.to_string(),
        other => text_of(json(&other, of_type)),
    }
}

fn text_of(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        value => value.to_string(),
    }
}

fn is_uuid(of_type: &Type) -> bool {
    of_type.get_basic_info().logical_type_ref() == Some(&LogicalType::Uuid)
}

/// A field of a group. A value of a type that has no such field is read by the type itself.
fn inner(of_type: &Type, place: usize) -> &Type {
    if of_type.is_group() { of_type.get_fields().get(place).map_or(of_type, |field| field) } else { of_type }
}

fn json(field: &Field, of_type: &Type) -> Value {
    let info = of_type.get_basic_info();
    match (field, info.logical_type_ref()) {
        (Field::Group(row), _) => {
            let fields = row.get_column_iter().enumerate();
            fields.map(|(place, (name, field))| (name.clone(), json(field, inner(of_type, place)))).collect()
        }
        (Field::ListInternal(list), _) => {
            // The standard form has a repeated group around the element, and older forms have less.
            let repeated = if info.converted_type() == ConvertedType::LIST { inner(of_type, 0) } else { of_type };
            let is_wrapper = repeated.is_group() && repeated.get_fields().len() == 1;
            let element = if is_wrapper { inner(repeated, 0) } else { repeated };
            list.elements().iter().map(|field| json(field, element)).collect()
        }
        (Field::MapInternal(map), _) => {
            let [keys, values] = [0, 1].map(|place| inner(inner(of_type, 0), place));
            map.entries().iter().map(|(key, value)| (text_of(json(key, keys)), json(value, values))).collect()
        }
        (Field::Bytes(bytes), Some(LogicalType::Uuid)) if bytes.len() == 16 => {
            [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&bytes.data()[part])).join("-").into()
        }
        (Field::Decimal(_), _) => text_of(field.to_json_value()).trim_end_matches('.').into(),
        (Field::Date(days), _) => moment(i128::from(*days) * NANOSECONDS_A_DAY, "%Y-%m-%d").into(),
        (Field::Long(count), Some(LogicalType::Time(_))) => moment((*count).into(), "%H:%M:%S%.9f").into(),
        (
            Field::Long(count) | Field::TimestampMillis(count) | Field::TimestampMicros(count),
            Some(LogicalType::Timestamp(time)),
        ) => timestamp(*count, &time.unit, time.is_adjusted_to_u_t_c).into(),
        (Field::TimestampMillis(count), _) => timestamp(*count, &TimeUnit::MILLIS, true).into(),
        (Field::TimestampMicros(count), _) => timestamp(*count, &TimeUnit::MICROS, true).into(),
        _ => field.to_json_value(),
    }
}

fn timestamp(count: i64, unit: &TimeUnit, is_in_utc: bool) -> String {
    let digits = match unit {
        TimeUnit::MILLIS => 3,
        TimeUnit::MICROS => 6,
        TimeUnit::NANOS => 9,
    };
    // DuckDB and Postgres write the largest number for an infinite time.
    let scale = if count.unsigned_abs() >= i64::MAX.unsigned_abs() { 1 << 60 } else { 10_i128.pow(9 - digits) };
    let fraction = if is_in_utc { format!("%.{digits}f +00:00") } else { "%.f".to_owned() };
    moment(i128::from(count) * scale, &format!("%Y-%m-%d %H:%M:%S{fraction}"))
}

pub(super) fn spell_int96(time: &Int96) -> String {
    let &[low, high, day] = time.data() else { return String::new() };
    let of_day = i128::from(high) << 32 | i128::from(low);
    let digits = [3, 6].into_iter().find(|digits| of_day % 10_i128.pow(9 - digits) == 0).unwrap_or(9);
    let nanoseconds = (i128::from(day) - JULIAN_DAY_OF_1970) * NANOSECONDS_A_DAY + of_day;
    moment(nanoseconds, &format!("%Y-%m-%d %H:%M:%S%.{digits}f +00:00"))
}

/// Spells the time so long after the start of 1970. One beyond the year 9999 is infinite.
fn moment(nanoseconds: i128, format: &str) -> String {
    let start = Offset::UTC.to_datetime(Timestamp::UNIX_EPOCH);
    match SignedDuration::try_from_nanos_i128(nanoseconds).and_then(|since| start.checked_add(since).ok()) {
        Some(time) => time.strftime(format).to_string(),
        None if nanoseconds > 0 => "infinity".to_owned(),
        None => "-infinity".to_owned(),
    }
}
