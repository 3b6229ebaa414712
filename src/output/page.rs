//! A result as lines of text, in which form it travels between machines, and as a table again.

use std::sync::Arc;

use arrow_array::StringArray;
use arrow_schema::{DataType, FieldRef};
use serde::{Deserialize, Serialize};

use super::cell::Slot;
use super::{Cell, Table};
use crate::db::{Column, Dialect};
use crate::source::{Row, Wanted};
use crate::typed::{Datum, TypedColumn, decode};

/// What the texts of a column stand for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Holds {
    Text,
    Count,
    Figure,
    /// Values of this type of SQL.
    Values(String),
}

impl Holds {
    /// What holds any sum of these values.
    pub(crate) fn summed(&self) -> Self {
        let terms = if let Self::Values(declared) = self { declared.as_str() } else { "" };
        Self::Values(match terms.split_once(',') {
            Some((start, scale)) if start.starts_with("decimal") => format!("decimal(38,{scale}"),
            _ if terms.ends_with("int") => "bigint".to_owned(),
            _ if ["float", "double"].contains(&terms) => "double".to_owned(),
            // Numbers that were written as text may have any number of decimals.
            _ => return Self::Text,
        })
    }

    /// A column of a database that has these values, unless they are plain text.
    pub(crate) fn column(&self, dialect: Dialect) -> Option<Column> {
        let declared = match self {
            Self::Text => return None,
            Self::Count => "bigint",
            Self::Figure => "double",
            Self::Values(declared) => declared,
        };
        Some(Column::declared(dialect, "", declared, declared))
    }
}

impl<'a> Table<'a> {
    /// Each column's name and type. An id or a kept column whose type differs between the sources is text.
    pub(crate) fn header(&self, wanted: &Wanted) -> Vec<(String, Holds)> {
        let holds = |field: &FieldRef| {
            let is_it = |column: &Column| column.field.as_ref().is_some_and(|own| Arc::ptr_eq(own, field));
            let mut carried = wanted.kept_columns.iter().chain([&wanted.key_columns]);
            let Some(columns) = carried.find(|columns| columns.iter().flatten().any(is_it)) else {
                return if *field.data_type() == DataType::Int64 { Holds::Count } else { Holds::Figure };
            };
            let types = Vec::from_iter(columns.iter().flatten().map(|column| &column.declared));
            let is_shared = types.iter().all(|own| *own == types[0])
                && (!std::ptr::eq(columns, &wanted.key_columns) || types.len() == columns.len());
            if is_shared { Holds::Values(types[0].clone()) } else { Holds::Text }
        };
        let types = self.declared.iter().map(|field| field.as_ref().map_or(Holds::Text, holds));
        self.columns().iter().cloned().zip(types).collect()
    }

    /// The texts of each line, with the first row that it shows.
    pub(crate) fn lines(self) -> impl Iterator<Item = (Option<&'a Row>, Vec<Option<String>>)> {
        self.rows.map(|slots| {
            let row = slots.iter().find_map(|slot| if let Slot::Carried(_, row) = slot { *row } else { None });
            let cells = slots.into_iter().map(Slot::cell);
            (row, cells.map(|cell| (cell != Cell::Blank).then(|| cell.to_string())).collect())
        })
    }
}

/// Some lines of a result.
pub(crate) struct Page<'a> {
    header: &'a [(String, Holds)],
    lines: Vec<Vec<Option<String>>>,
    /// The values of the columns that are from a source.
    typed: Vec<Option<TypedColumn>>,
}

impl<'a> Page<'a> {
    pub(crate) fn new(header: &'a [(String, Holds)], lines: Vec<Vec<Option<String>>>, dialect: Dialect) -> Self {
        let typed = header.iter().enumerate().map(|(place, (_, holds))| {
            let field = holds.column(dialect).filter(|_| matches!(holds, Holds::Values(_)))?.field?;
            Some(decode(lines.iter().map(|line| line[place].as_deref()).collect::<StringArray>(), field.data_type()))
        });
        Self { header, typed: typed.collect(), lines }
    }

    pub(crate) fn table(&self, dialect: Dialect) -> Table<'_> {
        let lines = (0..).zip(&self.lines).map(|(place, line)| {
            let cells = line.iter().map(Option::as_deref).zip(self.header).zip(&self.typed);
            let slots = cells.map(|((text, (_, holds)), typed)| match (text, holds, typed) {
                (_, _, Some(typed)) => {
                    Slot::Carried(Datum { text: text.unwrap_or_default(), origin: Some((typed, place)) }, None)
                }
                (None, ..) => Cell::Blank.into(),
                (Some(text), Holds::Count, _) if let Ok(count) = text.parse() => Cell::Count(count).into(),
                (Some(text), Holds::Figure, _) if let Ok(figure) = text.parse() => Cell::Figure(figure).into(),
                (Some(text), ..) => Cell::Text(text).into(),
            });
            slots.collect()
        });
        let (names, declared) = self
            .header
            .iter()
            .map(|(name, holds)| (name.clone(), holds.column(dialect).and_then(|it| it.field)))
            .unzip();
        Table::of_slots(names, declared, lines)
    }
}
