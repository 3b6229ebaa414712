//! Gives values that arrive as text the type that their source declares for them.

use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::TimestampMicrosecondType;
use arrow_array::{Array, ArrayRef, BinaryArray, NullArray, StringArray, UnionArray};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DECIMAL128_MAX_PRECISION, DECIMAL256_MAX_PRECISION, DataType, TimeUnit, UnionFields};

use super::TypedColumn;

/// A decimal that has as many digits as its values need.
pub(crate) const UNBOUNDED_DECIMAL: DataType = DataType::Decimal256(0, 0);

/// The type of one cell, in a source where each cell has its own: SQLite, a workbook or JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Text,
    Integer,
    Real,
    Boolean,
    Date,
    Time,
    DateTime,
    /// The cell's text is hexadecimal.
    Bytes,
}

impl Class {
    pub(crate) fn data_type(self) -> DataType {
        match self {
            Self::Text => DataType::Utf8,
            Self::Integer => DataType::Int64,
            Self::Real => DataType::Float64,
            Self::Boolean => DataType::Boolean,
            Self::Date => DataType::Date32,
            Self::Time => DataType::Time64(TimeUnit::Microsecond),
            Self::DateTime => DataType::Timestamp(TimeUnit::Microsecond, None),
            Self::Bytes => DataType::Binary,
        }
    }
}

/// If the type cannot hold one of the values, such as the date `infinity`, the whole column stays text.
pub(crate) fn decode(texts: StringArray, data_type: &DataType) -> TypedColumn {
    TypedColumn::of(parse(&texts, data_type).unwrap_or_else(|| Arc::new(texts)))
}

/// A column whose cells are of several classes becomes a union. The class of a NULL does not count.
pub(crate) fn decode_by_class(texts: StringArray, classes: &[Class]) -> TypedColumn {
    let filled = || texts.iter().zip(classes).filter(|(text, _)| text.is_some()).map(|(_, class)| *class);
    let distinct = Vec::from_iter(std::collections::BTreeSet::from_iter(filled()));
    match distinct[..] {
        [] => return TypedColumn::of(Arc::new(NullArray::new(texts.len()))),
        [only] => return decode(texts, &only.data_type()),
        _ => {}
    }
    let member_of = |class: &Class| distinct.binary_search(class).unwrap_or_default();
    let member = |(place, class): (usize, &Class)| {
        let own = texts.iter().zip(classes).map(|(text, class)| text.filter(|_| member_of(class) == place));
        decode(own.collect(), &class.data_type())
    };
    let (fields, arrays): (Vec<_>, Vec<_>) =
        distinct.iter().enumerate().map(member).map(|column| (column.field, column.array)).unzip();
    let members = classes.iter().map(|class| member_of(class) as i8).collect();
    match UnionArray::try_new(UnionFields::from_fields(fields), members, None, arrays) {
        Ok(union) => TypedColumn::of(Arc::new(union)),
        Err(_) => TypedColumn::of(Arc::new(texts)),
    }
}

/// A cast that fails where the usual one would give NULL.
pub(super) fn cast_strictly(array: &dyn Array, data_type: &DataType) -> Option<ArrayRef> {
    cast_with_options(array, data_type, &CastOptions { safe: false, ..CastOptions::default() }).ok()
}

fn parse(texts: &StringArray, data_type: &DataType) -> Option<ArrayRef> {
    match data_type {
        DataType::Binary => {
            let bytes =
                texts.iter().map(|text| text.map(|text| hex::decode(text.trim_start_matches("\\x"))).transpose());
            Some(Arc::new(bytes.collect::<Result<BinaryArray, _>>().ok()?))
        }
        DataType::List(element) => {
            let mut lists = ListBuilder::new(StringBuilder::new());
            for text in texts {
                match text {
                    Some(text) => lists.append_value(array_elements(text)?),
                    None => lists.append_null(),
                }
            }
            let (_, offsets, elements, nulls) = lists.finish().into_parts();
            let elements = decode(elements.as_string().clone(), element.data_type());
            let field = elements.field.as_ref().clone().with_name(element.name());
            Some(Arc::new(arrow_array::ListArray::new(field.into(), offsets, elements.array, nulls)))
        }
        // Arrow parses no name of a zone without a database of zones.
        DataType::Timestamp(unit, Some(zone)) => {
            let instants = cast_strictly(texts, &DataType::Timestamp(*unit, Some("+00:00".into())))?;
            Some(Arc::new(instants.as_primitive_opt::<TimestampMicrosecondType>()?.clone().with_timezone(zone.clone())))
        }
        unbounded if *unbounded == UNBOUNDED_DECIMAL => cast_strictly(texts, &decimal_for(texts)?),
        _ => cast_strictly(texts, data_type),
    }
}

fn decimal_for(texts: &StringArray) -> Option<DataType> {
    let (mut whole, mut scale) = (1, 0);
    for text in texts.iter().flatten() {
        let (before, after) = text.trim_start_matches('-').split_once('.').unwrap_or((text, ""));
        if text.contains(['e', 'E']) {
            return None;
        }
        (whole, scale) = (before.len().max(whole), after.len().max(scale));
    }
    match u8::try_from(whole + scale).ok()? {
        ..=DECIMAL128_MAX_PRECISION => Some(DataType::Decimal128(DECIMAL128_MAX_PRECISION, scale as i8)),
        digits if digits <= DECIMAL256_MAX_PRECISION => {
            Some(DataType::Decimal256(DECIMAL256_MAX_PRECISION, scale as i8))
        }
        _ => None,
    }
}

/// The elements of an SQL array of one dimension, such as `{a,"b c",NULL}`.
fn array_elements(text: &str) -> Option<Vec<Option<String>>> {
    let mut rest = text.strip_prefix('{')?.strip_suffix('}')?;
    let mut elements = Vec::new();
    while !rest.is_empty() {
        if let Some(quoted) = rest.strip_prefix('"') {
            let (mut characters, mut element) = (quoted.chars(), String::new());
            while let Some(character) = characters.next().filter(|character| *character != '"') {
                element.push(if character == '\\' { characters.next()? } else { character });
            }
            elements.push(Some(element));
            rest = characters.as_str();
        } else {
            let (bare, after) = rest.split_at(rest.find(',').unwrap_or(rest.len()));
            if bare.starts_with('{') {
                return None;
            }
            elements.push((bare != "NULL").then(|| bare.to_owned()));
            rest = after;
        }
        rest = rest.strip_prefix(',').unwrap_or(rest);
    }
    Some(elements)
}
