//! Makes one Arrow column of values from any rows of any sources.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StringArray, UInt32Array, new_null_array};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};
use arrow_select::interleave::interleave;
use arrow_select::take::take;
use rustc_hash::FxHashMap;

use super::cells::resolve;
use super::decode::cast_strictly;
use super::{Datum, Scalar, TypedColumn};

/// The values of an output column. They have their source's type. Where the sources differ, they have a type that holds
/// every value exactly, or else they are text.
pub(crate) struct Gathered<'a> {
    pub field: Field,
    data: Vec<Datum<'a>>,
    /// The arrays, all of one type, and each value's array and place. There are none if the column is text.
    typed: Option<(Vec<ArrayRef>, Places)>,
}

impl<'a> Gathered<'a> {
    /// A column that has no value gets the type of `declared`. `storable` gives the nearest type that the output has.
    pub(crate) fn new(
        data: Vec<Datum<'a>>,
        declared: Option<&FieldRef>,
        storable: fn(&DataType) -> Option<DataType>,
    ) -> Self {
        let typed = locate(&data).and_then(|(mut columns, places)| {
            if columns.is_empty() {
                let field = declared?.clone();
                columns.push(TypedColumn { array: new_null_array(field.data_type(), 0), field });
            }
            let (field, arrays) = unify(&columns, storable)?;
            Some((field, (arrays, places)))
        });
        let (field, typed) = typed.unzip();
        Self { field: field.unwrap_or_else(|| Field::new("", DataType::Utf8, true)), data, typed }
    }

    pub(crate) fn slice(&self, rows: Range<usize>) -> Result<ArrayRef, ArrowError> {
        let Some((arrays, places)) = &self.typed else {
            let text =
                |datum: &Datum<'a>| (!datum.text.is_empty() || datum.scalar() != Scalar::Null).then_some(datum.text);
            return Ok(Arc::new(self.data[rows].iter().map(text).collect::<StringArray>()));
        };
        let places = &places[rows];
        if places.iter().all(Option::is_none) {
            return Ok(new_null_array(self.field.data_type(), places.len()));
        }
        if let [only] = &arrays[..] {
            return take(only, &places.iter().map(|place| Some((*place)?.1)).collect::<UInt32Array>(), None);
        }
        let filled: Vec<_> = places.iter().flatten().map(|(array, place)| (*array as usize, *place as usize)).collect();
        let filled = interleave(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &filled)?;
        let mut next = 0..;
        take(&filled, &places.iter().map(|place| place.and_then(|_| next.next())).collect::<UInt32Array>(), None)
    }
}

type Places = Vec<Option<(u32, u32)>>;

/// The distinct arrays that hold the values, and each value's place. Returns `None` if a value has only its text.
fn locate(data: &[Datum]) -> Option<(Vec<TypedColumn>, Places)> {
    let (mut columns, mut known) = (Vec::new(), FxHashMap::default());
    let mut places = Vec::with_capacity(data.len());
    for datum in data {
        let Some((column, place)) = datum.carried() else {
            places.push(datum.text.is_empty().then_some(None)?);
            continue;
        };
        // Few outputs have unions or runs, so their values are taken from the arrays within.
        let is_wrapped = matches!(column.array.data_type(), DataType::Union(..) | DataType::RunEndEncoded(..));
        let found = if is_wrapped { resolve(&column.array, place) } else { Some((&*column.array, place)) };
        places.push(found.map(|(array, place)| {
            let number = *known.entry(std::ptr::from_ref(array).addr()).or_insert_with(|| {
                columns.push(if is_wrapped { TypedColumn::of(array.slice(0, array.len())) } else { column.clone() });
                columns.len() as u32 - 1
            });
            (number, place as u32)
        }));
    }
    Some((columns, places))
}

/// Casts the columns to the widest of their types that holds all their values exactly.
fn unify(columns: &[TypedColumn], storable: fn(&DataType) -> Option<DataType>) -> Option<(Field, Vec<ArrayRef>)> {
    let first = &columns[0];
    let dictionary = |column: &TypedColumn| Some(column.array.as_any_dictionary_opt()?.values().to_data());
    // Arrays with different dictionaries are decoded, since joining them would repeat categories or overflow the keys.
    let shares_dictionary = columns.iter().all(|column| dictionary(column) == dictionary(first));
    let plain = |column: &TypedColumn| match column.array.data_type() {
        DataType::Dictionary(_, values) if !shares_dictionary => DataType::clone(values),
        other => other.clone(),
    };
    let mut candidates: Vec<DataType> = columns.iter().map(plain).collect();
    candidates.sort_by_cached_key(|of| {
        std::cmp::Reverse((*of != DataType::Null, of.is_floating(), !of.is_integer(), of.primitive_width(), of.clone()))
    });
    candidates.dedup();
    if candidates.iter().any(|other| *other != DataType::Null && !are_comparable(other, &candidates[0])) {
        return None;
    }
    candidates.iter().filter_map(storable).find_map(|target| {
        let arrays = columns.iter().map(|column| cast_exactly(&column.array, &target)).collect::<Option<_>>()?;
        let is_alike = |column: &TypedColumn| column.field.metadata() == first.field.metadata();
        let field = if first.field.data_type() == &target && columns.iter().all(is_alike) {
            first.field.as_ref().clone().with_nullable(true)
        } else {
            Field::new("", target, true)
        };
        Some((field, arrays))
    })
}

/// Arrow also casts a number to a date or a text and back, but that would be another value.
fn are_comparable(a: &DataType, b: &DataType) -> bool {
    let families: [fn(&DataType) -> bool; 7] = [
        DataType::is_numeric,
        DataType::is_string,
        |of| matches!(of, DataType::Binary | DataType::LargeBinary | DataType::BinaryView),
        |of| matches!(of, DataType::Date32 | DataType::Date64 | DataType::Timestamp(_, None)),
        |of| matches!(of, DataType::Timestamp(_, Some(_))),
        |of| matches!(of, DataType::Time32(_) | DataType::Time64(_)),
        |of| matches!(of, DataType::Duration(_)),
    ];
    let element = |of: &DataType| match of {
        DataType::List(element) | DataType::LargeList(element) => Some(element.data_type().clone()),
        _ => None,
    };
    a == b
        || families.iter().any(|is_of| is_of(a) && is_of(b))
        || element(a).zip(element(b)).is_some_and(|(a, b)| are_comparable(&a, &b))
}

fn cast_exactly(array: &ArrayRef, target: &DataType) -> Option<ArrayRef> {
    match array.data_type() {
        same if same == target => Some(array.clone()),
        DataType::Dictionary(_, values) => cast_exactly(&cast_strictly(array, values)?, target),
        DataType::Null => Some(new_null_array(target, array.len())),
        own => {
            cast_strictly(array, target).filter(|cast| cast_strictly(cast, own).is_some_and(|back| *back == **array))
        }
    }
}
