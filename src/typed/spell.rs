//! Spells an Arrow value as the database that it came from would, so that an id joins back to its source.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float16Type, Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_cast::display::array_value_to_string;
use arrow_schema::{DataType, Field};
use serde_json::Value;

use super::cells::{bytes, fraction_digits, moment, nanoseconds, resolve};

/// Whether a column of this type may hold text. Some writers store text as plain bytes.
pub(crate) fn is_text(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => is_text(values),
        DataType::RunEndEncoded(_, values) => is_text(values.data_type()),
        DataType::Union(members, _) => members.iter().any(|(_, member)| is_text(member.data_type())),
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView | DataType::Null => true,
        other => other.is_string(),
    }
}

pub(super) fn is_uuid(field: &Field) -> bool {
    field.extension_type_name() == Some("arrow.uuid")
}

/// The text that some bytes hold, if they are UTF-8 without a NUL.
pub(crate) fn text_of_bytes(bytes: &[u8]) -> Option<&str> {
    std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

/// NULL and NaN are empty, and a nested value is JSON.
pub(crate) fn spell<'a>(field: &Field, array: &'a dyn Array, place: usize) -> Cow<'a, str> {
    let Some((array, place)) = resolve(array, place) else { return "".into() };
    // A data frame stores a column of integers as floats if a value is missing, so 7.0 is spelled as 7.
    let real = |text: String| if text == "NaN" { "".into() } else { text.into() };
    match array.data_type() {
        DataType::Utf8 => array.as_string::<i32>().value(place).into(),
        DataType::LargeUtf8 => array.as_string::<i64>().value(place).into(),
        DataType::Utf8View => array.as_string_view().value(place).into(),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(place).to_string().into(),
        DataType::Float16 => real(array.as_primitive::<Float16Type>().value(place).to_string()),
        DataType::Float32 => real(array.as_primitive::<Float32Type>().value(place).to_string()),
        DataType::Float64 => real(array.as_primitive::<Float64Type>().value(place).to_string()),
        nested if nested.is_nested() => json(field, array, place).to_string().into(),
        other => match (bytes(array, place), nanoseconds(array, place)) {
            (Some(bytes), _) if is_uuid(field) && bytes.len() == 16 => {
                [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&bytes[part])).join("-").into()
            }
            (Some(bytes), _) => text_of_bytes(bytes).map_or_else(|| hex::encode(bytes).into(), Cow::from),
            (_, Some(nanoseconds)) => time(other, nanoseconds).into(),
            _ => array_value_to_string(array, place).unwrap_or_default().into(),
        },
    }
}

fn time(data_type: &DataType, nanoseconds: i128) -> String {
    let fraction = |unit| match fraction_digits(unit) {
        0 => String::new(),
        digits => format!("%.{digits}f"),
    };
    let format = match data_type {
        DataType::Timestamp(unit, Some(_)) => format!("%Y-%m-%d %H:%M:%S{} +00:00", fraction(*unit)),
        DataType::Timestamp(_, None) => "%Y-%m-%d %H:%M:%S%.f".to_owned(),
        DataType::Time32(unit) | DataType::Time64(unit) => format!("%H:%M:%S{}", fraction(*unit)),
        _ => "%Y-%m-%d".to_owned(),
    };
    match moment(nanoseconds) {
        Some(time) => time.strftime(&format).to_string(),
        None if nanoseconds > 0 => "infinity".to_owned(),
        None => "-infinity".to_owned(),
    }
}

fn json(field: &Field, array: &dyn Array, place: usize) -> Value {
    let Some((array, place)) = resolve(array, place) else { return Value::Null };
    let list =
        |element: &Field, values: ArrayRef| (0..values.len()).map(|place| json(element, &values, place)).collect();
    match array.data_type() {
        DataType::List(element) => list(element, array.as_list::<i32>().value(place)),
        DataType::LargeList(element) => list(element, array.as_list::<i64>().value(place)),
        DataType::ListView(element) => list(element, array.as_list_view::<i32>().value(place)),
        DataType::LargeListView(element) => list(element, array.as_list_view::<i64>().value(place)),
        DataType::FixedSizeList(element, _) => list(element, array.as_fixed_size_list().value(place)),
        DataType::Struct(fields) => {
            let members = fields.iter().zip(array.as_struct().columns());
            members.map(|(field, values)| (field.name().clone(), json(field, values, place))).collect()
        }
        DataType::Map(..) => {
            let entries = array.as_map().value(place);
            let ([key, value], [keys, values]) =
                ([0, 1].map(|at| &entries.fields()[at]), [0, 1].map(|at| entries.column(at)));
            (0..entries.len()).map(|entry| (spell(key, keys, entry), json(value, values, entry))).collect()
        }
        DataType::Boolean => array.as_boolean().value(place).into(),
        number if number.is_integer() || number.is_floating() => {
            spell(field, array, place).parse().map_or(Value::Null, Value::Number)
        }
        _ => spell(field, array, place).into(),
    }
}
