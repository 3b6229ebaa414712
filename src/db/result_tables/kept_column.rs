//! A column of the table of merged rows, whose name and type come from the user's data.

use arrow_schema::DataType;
use rustc_hash::FxHashSet;

use super::StoredTables;
use super::role::Role;
use crate::db::backend::{NewColumn, ResultStore};
use crate::db::catalog::{Column, ColumnKind};
use crate::db::cell::Cell;
use crate::error::Result;

/// What the values of a column are.
pub(crate) enum KeptType<'a> {
    /// Those of a column in a database of this kind. Unless that is this very database, it may have a type that this
    /// one lacks, and the values are then of the type `otherwise`.
    Like {
        column: &'a Column,
        is_here: bool,
        otherwise: DataType,
    },
    Of(DataType),
    Uuid,
    /// Decimals for which nobody has declared a size, with this many digits before and after the point.
    Exact {
        whole: usize,
        places: usize,
    },
}

#[derive(Clone)]
pub(crate) struct KeptColumn {
    pub(super) new: NewColumn,
    /// The kind of the source's column, if this one has its very type.
    like: Option<ColumnKind>,
    is_text: bool,
}

impl StoredTables {
    /// Spells the columns of the merged rows. `cells` gives the values of a column by its place, both as they are
    /// typed and as text. A column is of text if no type of this database holds them all unchanged.
    pub(crate) fn design_golden<'a, Cells: Iterator<Item = (Cell, &'a str)>>(
        &mut self,
        names: &[String],
        types: &[KeptType],
        cells: impl Fn(usize) -> Cells,
    ) -> Result<()> {
        let (store, mut columns) = (self.store, Vec::new());
        for (place, (name, kept_type)) in fit_names(store, names).into_iter().zip(types).enumerate() {
            let (copied, like) = match kept_type {
                KeptType::Like { column, is_here, .. } => {
                    (store.copy_type(&mut self.connection, &column.declared, *is_here)?, Some(column.kind))
                }
                _ => (None, None),
            };
            let like = like.filter(|_| copied.is_some());
            let declared = copied.or_else(|| match kept_type {
                KeptType::Like { otherwise: data_type, .. } | KeptType::Of(data_type) => store.column_type(data_type),
                KeptType::Uuid => store.has_uuid_type().then(|| "uuid".to_owned()),
                KeptType::Exact { whole, places } => store.exact_type(*whole, *places, self.golden_type(&name)),
            });
            // A column without a type converts nothing.
            let holds = |declared: &String| {
                like.is_some() || declared.is_empty() || cells(place).all(|(cell, _)| store.holds(&cell))
            };
            let declared = declared.filter(holds);
            let is_text = declared.is_none();
            let declared = declared.unwrap_or_else(|| store.long_text_type().to_owned());
            columns.push(KeptColumn { new: NewColumn { name, declared }, like, is_text });
        }
        if let Some(room) = store.room_for_text(&mut self.connection, columns.len())? {
            for (place, column) in columns.iter_mut().enumerate().filter(|(_, column)| column.is_text) {
                let short = store.short_text_type(room, &mut cells(place).map(|(_, text)| text));
                short.into_iter().for_each(|short| column.new.declared = short);
            }
        }
        self.golden = columns;
        self.check_golden_columns()
    }

    /// The cell to load into a column of the merged rows, for a value that is given both as typed and as text.
    pub(crate) fn golden_cell(&self) -> impl Fn(usize, (Cell, &str)) -> Cell + use<> {
        let (store, columns) = (self.store, self.golden.clone());
        move |place, (typed, text)| match (typed, &columns[place]) {
            (Cell::Null, _) => Cell::Null,
            (_, KeptColumn { is_text: true, .. }) => store.text_cell(text),
            (typed, KeptColumn { like: Some(kind), .. }) => store.copied_cell(*kind, typed, text),
            (typed, _) => typed,
        }
    }
}

/// Names that the database takes for those of distinct columns. A name that it takes as it is stays so.
fn fit_names(store: &dyn ResultStore, names: &[String]) -> Vec<String> {
    let reserved = Role::Golden.columns().iter().chain(store.reserved_names());
    let reserved: FxHashSet<String> = reserved.map(|name| store.name_key(name)).collect();
    let mut taken = reserved.clone();
    let mut take = |name: &str| store.is_column_name(name) && taken.insert(store.name_key(name));
    let is_fit: Vec<bool> = names.iter().map(|name| take(name)).collect();
    let fit = |(name, is_fit): (&String, bool)| {
        if is_fit {
            return name.clone();
        }
        let legal =
            name.trim_end().chars().map(|c| if c == ' ' || store.is_column_name(&c.to_string()) { c } else { '_' });
        let legal: String = legal.collect();
        let is_reserved = legal.is_empty() || reserved.contains(&store.name_key(&legal));
        let (mut stem, mut number) = (if is_reserved { format!("kept_{legal}") } else { legal }, 1);
        loop {
            let name = if number == 1 { stem.clone() } else { format!("{stem}_{number}") };
            if take(&name) {
                return name;
            } else if store.is_column_name(&name) {
                number += 1;
            } else {
                stem.pop();
            }
        }
    };
    names.iter().zip(is_fit).map(fit).collect()
}
