//! Keeps the typed id and kept values of each row beside its texts.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::Array;
use arrow_array::builder::StringBuilder;
use arrow_schema::DataType;

use super::{Layout, Row, Rows};
use crate::db::ColumnKind;
use crate::error::Result;
use crate::typed::{Class, Datum, Gathered, Scalar, TypedColumn, decode, decode_by_class, text_of_bytes};

/// An Arrow array of text holds at most 2 GB, so a long column is decoded in parts.
const MOST_UNDECODED_BYTES: usize = 1 << 28;

/// The typed columns of some rows of one source: the id, and then each kept column. A column of plain text has none.
#[derive(Debug)]
pub(crate) struct Carried {
    /// The position of the first of the rows in its source.
    start: usize,
    columns: Vec<Option<TypedColumn>>,
}

impl Carried {
    /// Hands each row its place in the columns. `typed` gives a column by its index in the layout.
    pub(super) fn attach(
        rows: &mut [Row],
        start: usize,
        layout: &Layout,
        mut typed: impl FnMut(usize) -> Option<TypedColumn>,
    ) {
        let carried = Arc::new(Self { start, columns: layout.carried().map(|column| typed(column?)).collect() });
        (0..).zip(rows).for_each(|(place, row)| row.carried = Some((carried.clone(), place)));
    }
}

impl Row {
    /// The row's position in its source, if that has typed columns.
    pub(crate) fn position(&self) -> Option<usize> {
        self.carried.as_ref().map(|(carried, place)| carried.start + *place as usize)
    }

    pub(crate) fn id_datum(&self) -> Datum<'_> {
        self.datum(0, &self.id)
    }

    pub(crate) fn kept_datum(&self, kept: usize) -> Datum<'_> {
        self.datum(1 + kept, &self.values[kept])
    }

    pub(crate) fn kept_scalar(&self, kept: usize) -> Scalar<'_> {
        self.kept_datum(kept).scalar()
    }

    fn datum<'a>(&'a self, column: usize, text: &'a str) -> Datum<'a> {
        let origin =
            self.carried.as_ref().and_then(|(carried, place)| Some((carried.columns.get(column)?.as_ref()?, *place)));
        Datum { text, origin }
    }
}

impl Rows {
    /// The type that holds every value of a kept column. It is a union if the cells of one source differ in type.
    pub(crate) fn kept_type(&self, kept: usize) -> DataType {
        let data: Vec<Datum> = self.rows.iter().map(|row| row.kept_datum(kept)).collect();
        let mut types = data.iter().filter_map(|datum| Some(datum.origin?.0.array.data_type()));
        if let Some(union) = types.find(|of| matches!(of, DataType::Union(..))) {
            return union.clone();
        }
        let plain = |of: &DataType| Some(if let DataType::Dictionary(_, values) = of { values } else { of }.clone());
        Gathered::new(data, self.wanted.kept_field(kept), plain).field.data_type().clone()
    }
}

/// Makes the rows of a source whose cells arrive as text, and decodes its id and kept columns when all have come.
pub(crate) struct RowBuilder<'l> {
    layout: &'l Layout,
    source: u32,
    rows: Vec<Row>,
    /// How many of the rows have their typed values.
    decoded: usize,
    /// For each column of the layout that is carried and has a type, its cells and their classes.
    columns: Vec<Option<(StringBuilder, Vec<Class>)>>,
}

impl<'l> RowBuilder<'l> {
    pub(crate) fn new(layout: &'l Layout, source: u32) -> Self {
        let mut columns = Vec::from_iter(layout.columns.iter().map(|_| None));
        for place in layout.carried().flatten() {
            let column = &layout.columns[place];
            columns[place] = (column.has_classes || column.field.is_some()).then(Default::default);
        }
        Self { layout, source, rows: Vec::new(), decoded: 0, columns }
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// Adds a row of a database from the cells of [`Layout::selected`].
    pub(crate) fn push_selected(&mut self, number: usize, cells: &[Option<&str>]) -> Result<&mut Row> {
        let columns = &self.layout.columns;
        let letters = columns[0].has_classes.then(|| cells[columns.len()]).flatten().unwrap_or_default();
        let class = |column: usize| match letters.as_bytes().get(column) {
            Some(b'i') => Class::Integer,
            Some(b'r') => Class::Real,
            Some(b'b') => Class::Bytes,
            _ => Class::Text,
        };
        if !letters.contains('b') && columns.iter().all(|column| column.kind != ColumnKind::Float) {
            return self.push(number, cells, cells, class);
        }
        let text = |(place, cell): (usize, &Option<&str>)| {
            let (cell, column) = ((*cell)?, &columns[place]);
            // Programs often store text as a blob. An id stays hexadecimal, since it must tell all blobs apart.
            let may_be_text = class(place) == Class::Bytes
                && (self.layout.is_matched(place) || column.kind != ColumnKind::Binary)
                && !self.layout.key.contains(&place);
            let bytes = may_be_text.then(|| hex::decode(cell).ok()).flatten();
            Some(bytes.as_deref().and_then(text_of_bytes).map_or_else(|| column.respell(cell), Cow::from).into_owned())
        };
        let texts: Vec<Option<String>> = cells[..columns.len()].iter().enumerate().map(text).collect();
        self.push(number, &texts.iter().map(Option::as_deref).collect::<Vec<_>>(), cells, class)
    }

    /// Adds a row from the texts that are matched, and the cells that are decoded. They are usually the same.
    pub(super) fn push(
        &mut self,
        number: usize,
        texts: &[Option<&str>],
        cells: &[Option<&str>],
        class: impl Fn(usize) -> Class,
    ) -> Result<&mut Row> {
        let row = self.layout.row(self.source, number, texts)?;
        if self.columns.iter().flatten().any(|(values, _)| values.values_slice().len() > MOST_UNDECODED_BYTES) {
            self.decode();
        }
        for (place, column) in self.columns.iter_mut().enumerate() {
            let Some((values, classes)) = column else { continue };
            let is_key = self.layout.key.contains(&place);
            values.append_option(cells[place].filter(|cell| is_key || !self.layout.is_null(cell)));
            classes.push(class(place));
        }
        Ok(self.rows.push_mut(row))
    }

    /// Decodes the rows that have come since the last call.
    fn decode(&mut self) {
        let decoded = self.columns.iter_mut().zip(&self.layout.columns).map(|(cells, column)| {
            let (mut values, classes) = std::mem::take(cells.as_mut()?);
            let (values, declared) = (values.finish(), column.field.as_ref().map(|field| field.data_type()));
            Some(match declared.filter(|_| !column.has_classes || values.null_count() == values.len()) {
                Some(declared) => decode(values, declared),
                None => decode_by_class(values, &classes),
            })
        });
        let decoded: Vec<Option<TypedColumn>> = decoded.collect();
        if decoded.iter().any(Option::is_some) {
            Carried::attach(&mut self.rows[self.decoded..], self.decoded, self.layout, |column| {
                decoded[column].clone()
            });
        }
        self.decoded = self.rows.len();
    }

    pub(crate) fn finish(mut self) -> Vec<Row> {
        self.decode();
        self.rows
    }
}
