//! Turns a result into Arrow batches.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Schema, SchemaRef};

use super::cell::{Cell, Slot};
use crate::typed::{Datum, Gathered, Scalar, UNBOUNDED_DECIMAL, decode};

const BATCH_ROWS: usize = 1 << 16;

/// Gives the nearest type that an output can store, or `None` for a type that it must write as text.
pub(super) type Storable = fn(&DataType) -> Option<DataType>;

pub(super) struct Batches<'a> {
    pub schema: SchemaRef,
    columns: Vec<Values<'a>>,
    rows: usize,
}

enum Values<'a> {
    Numbers(ArrayRef),
    Gathered(Gathered<'a>),
}

impl<'a> Batches<'a> {
    /// `declared` has the type that each column gets if it has no value.
    pub(super) fn new<E>(
        names: &[String],
        declared: &[Option<FieldRef>],
        rows: impl Iterator<Item = Result<Vec<Slot<'a>>, E>>,
        storable: Storable,
    ) -> Result<Self, E> {
        let mut slots = vec![Vec::new(); names.len()];
        for row in rows {
            slots.iter_mut().zip(row?).for_each(|(column, slot)| column.push(slot));
        }
        let rows = slots.first().map_or(0, Vec::len);
        let columns = slots.into_iter().zip(declared);
        let columns: Vec<Values> =
            columns.map(|(slots, declared)| values(&slots, declared.as_ref(), storable)).collect();
        let field = |(values, name): (&Values, &String)| match values {
            Values::Numbers(array) => Field::new(name, array.data_type().clone(), true),
            Values::Gathered(gathered) => gathered.field.clone().with_name(name),
        };
        let schema = Arc::new(Schema::new(columns.iter().zip(names).map(field).collect::<Vec<_>>()));
        Ok(Self { schema, columns, rows })
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Result<RecordBatch, ArrowError>> {
        (0..self.rows).step_by(BATCH_ROWS).map(|start| {
            let end = self.rows.min(start + BATCH_ROWS);
            let arrays = self.columns.iter().map(|values| match values {
                Values::Numbers(array) => Ok(array.slice(start, end - start)),
                Values::Gathered(gathered) => gathered.slice(start..end),
            });
            RecordBatch::try_new(self.schema.clone(), arrays.collect::<Result<_, _>>()?)
        })
    }
}

fn values<'a>(slots: &[Slot<'a>], declared: Option<&FieldRef>, storable: Storable) -> Values<'a> {
    let number = |slot: &Slot| match slot.scalar() {
        Scalar::Integer(count) => Some(count as f64),
        Scalar::Real(figure) => Some(figure),
        _ => None,
    };
    if slots.iter().any(|slot| matches!(slot, Slot::Own(Cell::Figure(_)))) {
        return Values::Numbers(Arc::new(slots.iter().map(number).collect::<Float64Array>()));
    }
    if slots.iter().any(|slot| matches!(slot, Slot::Own(Cell::Count(_)))) {
        let count = |slot: &Slot| if let Scalar::Integer(count) = slot.scalar() { Some(count) } else { None };
        return Values::Numbers(Arc::new(slots.iter().map(count).collect::<Int64Array>()));
    }
    if slots.iter().any(|slot| matches!(slot, Slot::Sum(_))) {
        return Values::Numbers(sums(slots, declared));
    }
    let datum = |slot: &Slot<'a>| match *slot {
        Slot::Carried(datum, _) => datum,
        Slot::Own(Cell::Text(text)) => Datum { text, origin: None },
        _ => Datum::default(),
    };
    Values::Gathered(Gathered::new(slots.iter().map(datum).collect(), declared, storable))
}

/// A sum may outgrow the type of its terms. It is a float or an integer if they are, and otherwise a decimal.
fn sums(slots: &[Slot], terms: Option<&FieldRef>) -> ArrayRef {
    let texts: StringArray =
        slots.iter().map(|slot| if let Slot::Sum(text) = slot { Some(*text) } else { None }).collect();
    let own = match terms.map(|field| field.data_type()) {
        Some(terms) if terms.is_floating() => Some(DataType::Float64),
        Some(terms) if terms.is_integer() => Some(DataType::Int64),
        _ => None,
    };
    let types = own.into_iter().chain([UNBOUNDED_DECIMAL, DataType::Float64]);
    let mut decoded = types.map(|of| decode(texts.clone(), &of).array);
    decoded.find(|array| array.data_type().is_numeric()).unwrap_or_else(|| Arc::new(texts.clone()))
}
