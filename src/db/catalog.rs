//! What a database says about the user's tables.

use std::borrow::Cow;
use std::fmt::{self, Write};

use arrow_schema::{DataType, Field, FieldRef};

use super::Dialect;
use super::connection::Connection;
use crate::error::{Error, Result};
use crate::spelling::did_you_mean;
use crate::typed::is_text;

/// The comment on each table of a stored result starts so.
pub(super) const RESULT_MARK: &str = "Made by textjoin:";

/// A table or view as the user names it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TableName {
    pub schema: Option<String>,
    pub name: String,
}

#[derive(Debug, Clone)]
pub(crate) struct Table {
    pub name: TableName,
    pub columns: Vec<Column>,
}

#[derive(Debug, Clone)]
pub(crate) struct Column {
    pub name: String,
    pub kind: ColumnKind,
    pub place_in_key: Option<u32>,
    /// The type as it would be written in CREATE TABLE.
    pub declared: String,
    /// The type of its values, where the source gives one.
    pub field: Option<FieldRef>,
    /// Whether each cell has a class of its own, which may differ from the column's type.
    pub has_classes: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ColumnKind {
    Text,
    Binary,
    Bits,
    /// A float of 32 bits that the database prints with too few digits, and is therefore read as a double.
    Float,
    /// A double that the database prints whole only on request.
    Double,
    /// A map, a struct or an array.
    Nested,
    /// No type is declared, as in a file.
    Untyped,
    Other,
}

impl TableName {
    /// The name as it is written in SQL.
    pub(super) fn quoted(&self, dialect: Dialect) -> String {
        self.schema.iter().chain([&self.name]).map(|part| dialect.quote(part)).collect::<Vec<_>>().join(".")
    }
}

impl Column {
    pub(crate) fn untyped(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            kind: ColumnKind::Untyped,
            place_in_key: None,
            declared: String::new(),
            field: None,
            has_classes: false,
        }
    }

    /// A column of a database. `family` is its type without lengths or options.
    pub(crate) fn declared(dialect: Dialect, name: &str, family: &str, declared: &str) -> Self {
        let backend = dialect.backend();
        let kind = backend.column_kind(family);
        let data_type =
            if kind == ColumnKind::Binary { DataType::Binary } else { backend.arrow_type(declared, family) };
        Self {
            kind,
            declared: declared.to_owned(),
            field: Some(Field::new(name, data_type, true).into()),
            has_classes: backend.value_class(name).is_some(),
            ..Self::untyped(name)
        }
    }

    /// Whether the source itself says that the values are numbers, times or the like, so that their spelling is the
    /// standard one.
    pub(crate) fn is_typed(&self) -> bool {
        self.field.as_ref().is_some_and(|field| !is_text(field.data_type()))
    }

    /// Shortens a value that was read with more digits than its type has.
    pub(crate) fn respell<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let float = (self.kind == ColumnKind::Float).then(|| text.parse::<f64>().ok()).flatten();
        float.map_or(text.into(), |float| (float as f32).to_string().into())
    }
}

impl ColumnKind {
    pub(super) fn of(declared: &str) -> Self {
        let declared = declared.to_lowercase();
        let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
        match declared.as_str() {
            "" | "any" => Self::Untyped,
            "bit" => Self::Bits,
            _ if declared.ends_with("[]") => Self::Other,
            _ if declared.ends_with('>') => Self::Nested,
            _ if has(&["char", "text", "clob", "string"]) => Self::Text,
            _ if has(&["blob", "binary", "bytea"]) => Self::Binary,
            _ => Self::Other,
        }
    }
}

impl Connection {
    /// Every table and view that the user can see, but for those that textjoin has made.
    pub(crate) fn tables(&mut self) -> Result<Vec<Table>> {
        let mut tables = Vec::new();
        for table in self.dialect().backend().catalog(self, "", "")? {
            if !table.name.name.starts_with("textjoin_") && !self.is_result(&table)? {
                tables.push(table);
            }
        }
        Ok(tables)
    }

    /// Only a table with the columns of a result is asked for its comment, since there may be thousands.
    fn is_result(&mut self, Table { name, columns }: &Table) -> Result<bool> {
        let first = columns.first().map(|column| column.name.as_str());
        let may_be = matches!(first, Some("source" | "left_source" | "retired_id" | "cluster_id"));
        let Some(store) = self.dialect().backend().result_store().ok().filter(|_| may_be) else { return Ok(false) };
        let mut is_marked = false;
        self.read(store.comment_query(), &[name.schema.as_deref().unwrap_or_default(), &name.name], |cells| {
            is_marked |= cells[0].is_some_and(|comment| comment.contains(RESULT_MARK));
            Ok(())
        })?;
        Ok(is_marked)
    }

    /// Whether row-level security keeps some rows of a table from this user.
    pub(crate) fn hides_rows(&mut self, table: &TableName) -> Result<bool> {
        let Some(query) = self.dialect().backend().row_security_query() else { return Ok(false) };
        let mut hides = false;
        self.read(query, &[&table.quoted(self.dialect())], |_| {
            hides = true;
            Ok(())
        })?;
        Ok(hides)
    }

    /// The table of this name, or the only one whose name differs from it in letter case alone.
    pub(crate) fn table(&mut self, wanted: &TableName) -> Result<Option<Table>> {
        let mut found = self.dialect().backend().catalog(self, wanted.schema.as_deref().unwrap_or(""), &wanted.name)?;
        // MariaDB's catalog also ignores accents and trailing spaces.
        found.retain(|table| table.name.name.to_lowercase() == wanted.name.to_lowercase());
        if found.len() > 1 {
            found.retain(|table| {
                table.name.name == wanted.name && (wanted.schema.is_none() || table.name.schema == wanted.schema)
            });
        }
        Ok(found.pop())
    }

    /// Like [`Self::table`], but a missing table is an error that lists the tables there are.
    pub(crate) fn existing_table(&mut self, wanted: &TableName) -> Result<Table> {
        if let Some(table) = self.table(wanted)? {
            return Ok(table);
        }
        let tables = self.tables()?;
        let names: Vec<String> = tables.iter().map(|table| table.name.to_string()).collect();
        let hint = did_you_mean(&wanted.name, tables.iter().map(|t| t.name.name.as_str()));
        let mut message = format!("there is no table or view {wanted} in {}.{hint}", self.place());
        match names.len() {
            0 => message.push_str(" It has no tables that this user can see."),
            1..=20 => write!(message, " It has: {}.", names.join(", ")).unwrap_or_default(),
            _ => message.push_str(" Run textjoin with --url and no source to list its tables."),
        }
        Err(Error::usage(message))
    }

    /// Runs a backend's `catalog.sql`, which gives one row for each column, ordered by table.
    pub(super) fn read_catalog(&mut self, query: &str, schema: &str, name: &str) -> Result<Vec<Table>> {
        let (mut tables, dialect) = (Vec::<Table>::new(), self.dialect());
        self.read(query, &[schema, name], |cells| {
            let text = |index: usize| cells[index].unwrap_or_default().to_owned();
            let name = TableName { schema: Some(text(0)), name: text(1) };
            let column = Column::declared(dialect, &text(2), &text(3), &text(5));
            let column = Column { place_in_key: text(4).parse().ok(), ..column };
            match tables.last_mut().filter(|table| table.name == name) {
                Some(table) => table.columns.push(column),
                None => tables.push(Table { name, columns: vec![column] }),
            }
            Ok(())
        })?;
        Ok(tables)
    }
}

/// Shows the name as the user would type it.
impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts: Vec<String> =
            (self.schema.iter().chain([&self.name])).map(|part| crate::spelling::quote_name(part)).collect();
        f.write_str(&parts.join("."))
    }
}
