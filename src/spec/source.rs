//! One table, file or set of rows in memory, and which of its columns do what.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::{FileFormat, SourceFile};
use crate::db::{Column, ColumnKind, TableName, Url};
use crate::error::{Error, Result};
use crate::spelling::split_names;
use crate::text::agreement_key;

/// A table, a view, a file or rows in memory.
#[derive(Debug, Clone)]
#[must_use]
#[non_exhaustive]
pub struct Source {
    /// What the results call this source.
    pub name: String,
    /// Where its rows are.
    pub location: Location,
    /// Other names for its columns, each as (old, new). Columns that get one name are joined by a space.
    pub rename: Vec<(String, String)>,
    /// The columns that make the text. If no source names any, [`Spec::choose_columns`](crate::Spec::choose_columns) does.
    pub on: Vec<String>,
    /// The columns that make the text of a row whose `on` columns are empty, such as a company among people.
    pub or_on: Vec<String>,
    /// The key. Default: the primary key, else the column `id`, else the row's number.
    pub id: Vec<String>,
    /// Keeps a key from being chosen for it, since a stored result has the present one.
    pub(crate) is_key_settled: bool,
    /// Columns for the scorer, each a plain value or a JSON object.
    pub attributes: Vec<String>,
    /// Keeps attributes from being chosen for it.
    pub has_no_attributes: bool,
    /// Columns with other names of the row, each one name or a JSON array of several.
    pub aliases: Vec<String>,
    /// A table that holds further attributes of these rows.
    pub attribute_table: Option<AttributeTable>,
    /// Columns to carry into the results. The name `*` stands for all.
    pub keep: Vec<String>,
    /// Only rows that agree on these columns are paired.
    pub block: Vec<String>,
    /// An SQL condition on the rows of a table.
    pub filter: Option<String>,
    /// Values to read as empty, such as `N/A`.
    pub null_values: Vec<String>,
    /// How large a row may be.
    pub limits: RowLimits,
}

/// Where the rows of a [`Source`] are.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Location {
    /// In a file.
    File(SourceFile),
    /// In a table or view.
    #[non_exhaustive]
    Table {
        /// Its database. Only [`Spec::sql`](crate::Spec::sql) does without one.
        url: Option<Url>,
        /// As `name` or `schema.name`, with double quotes around a part that has a dot.
        name: String,
    },
    /// In memory.
    #[non_exhaustive]
    Memory {
        /// The names of the columns.
        columns: Vec<String>,
        /// Each row's cells. An empty cell is NULL.
        rows: Arc<[Vec<String>]>,
    },
    /// In Arrow batches.
    #[non_exhaustive]
    Arrow {
        /// The columns of every batch.
        schema: SchemaRef,
        /// The rows.
        batches: Arc<[RecordBatch]>,
    },
}

// An Arrow array never changes, so a panic cannot leave it half written.
impl std::panic::UnwindSafe for Location {}
impl std::panic::RefUnwindSafe for Location {}

/// A table of (id, key, value) rows beside a source's own.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AttributeTable {
    /// Its name.
    pub table: String,
    /// The column that holds the id of a source's row.
    pub id: String,
    /// The column that holds the attribute's name.
    pub key: String,
    /// The column that holds the attribute's value.
    pub value: String,
}

/// The limits on a row. One row beyond them could cost more than all the others together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct RowLimits {
    /// The most characters in a row's text, and in each of its attribute columns.
    pub max_text_length: usize,
    /// The most key/value pairs in a row, and the most aliases.
    pub max_attributes: usize,
    /// The deepest nesting of a JSON object. The parser goes no deeper than 127, to spare the stack.
    pub max_json_depth: u8,
    /// Whether a row beyond a limit is left unmatched. Otherwise it refuses the job.
    pub skip_oversized: bool,
}

impl Default for RowLimits {
    fn default() -> Self {
        Self { max_text_length: 1_000_000, max_attributes: 20_000, max_json_depth: 32, skip_oversized: false }
    }
}

pub(crate) fn parse_table_name(text: &str) -> Result<TableName> {
    let mut parts = split_names(text, '.')?;
    match (parts.pop(), parts.pop(), parts.is_empty()) {
        (Some(name), schema, true) => Ok(TableName { schema, name }),
        _ => Err(Error::usage(format!(
            "{text:?} is not a table's name. Write name or schema.name, with double quotes around a part that has a dot"
        ))),
    }
}

impl Source {
    /// A file, whose extension tells its format, or a folder of such files. It is named after the file or folder.
    pub fn file(path: impl Into<PathBuf>) -> Result<Self> {
        Self::file_as(path, None)
    }

    /// A file that is taken to be of `format` if its extension tells none.
    pub fn file_as(path: impl Into<PathBuf>, format: Option<FileFormat>) -> Result<Self> {
        let (name, file) = SourceFile::at(path.into(), format)?;
        Ok(Self::at(name, Location::File(file)))
    }

    /// Rows in memory, each with a cell for every one of `columns`. An empty cell is NULL.
    ///
    /// ```
    /// use textjoin::{Source, Spec};
    ///
    /// let rows = [["a", "Tarn Foods"], ["b", "Orla Tools"], ["c", "TARN FOODS INC"]];
    /// let clusters = Spec::new([Source::rows("vendors", ["id", "name"], rows)]).run()?;
    /// assert_eq!(clusters.iter().map(|row| row.cluster_id).collect::<Vec<_>>(), [1, 2, 1]);
    /// # Ok::<(), textjoin::Error>(())
    /// ```
    pub fn rows(
        name: impl Into<String>,
        columns: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<String>>>,
    ) -> Self {
        Self::at(name.into(), Location::Memory { columns: owned(columns), rows: rows.into_iter().map(owned).collect() })
    }

    /// Arrow batches of one schema. Ids and kept columns keep their types in [`Table::into_arrow`](crate::Table::into_arrow).
    pub fn arrow(name: impl Into<String>, schema: SchemaRef, batches: Vec<RecordBatch>) -> Self {
        Self::at(name.into(), Location::Arrow { schema, batches: batches.into() })
    }

    /// A table or view, as `name` or `schema.name`, at a `postgres://`, `mysql://`, `sqlite://` or `sc://` URL.
    pub fn table(url: &str, name: &str) -> Result<Self> {
        Self::table_at(Some(Url::parse(url)?), name)
    }

    /// The same, for a URL that is parsed already or not known.
    pub fn table_at(url: Option<Url>, name: &str) -> Result<Self> {
        let parsed = parse_table_name(name)?;
        Ok(Self::at(parsed.name.clone(), Location::Table { url, name: parsed.to_string() }))
    }

    fn at(name: String, location: Location) -> Self {
        Self {
            name,
            location,
            rename: Vec::new(),
            on: Vec::new(),
            or_on: Vec::new(),
            has_no_attributes: false,
            is_key_settled: false,
            id: Vec::new(),
            attributes: Vec::new(),
            aliases: Vec::new(),
            attribute_table: None,
            keep: Vec::new(),
            block: Vec::new(),
            filter: None,
            null_values: Vec::new(),
            limits: RowLimits::default(),
        }
    }

    /// What the results call this source.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Gives a column another name, by which it pairs with another source's.
    pub fn rename(mut self, old: impl Into<String>, new: impl Into<String>) -> Self {
        self.rename.push((old.into(), new.into()));
        self
    }

    /// The columns that make the text.
    pub fn on(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.on = owned(columns);
        self
    }

    /// The key. Default: the primary key, else the column `id`, else the row's number.
    pub fn id(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.id = owned(columns);
        self
    }

    /// Columns for the scorer, each a plain value or a JSON object.
    pub fn attributes(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.attributes = owned(columns);
        self
    }

    /// Columns with other names of the row, each one name or a JSON array of several.
    pub fn aliases(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.aliases = owned(columns);
        self
    }

    /// Pairs only rows that agree on these columns.
    pub fn block(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.block = owned(columns);
        self
    }

    /// Reads only the rows of a table for which this SQL condition holds.
    pub fn filter(mut self, condition: impl Into<String>) -> Self {
        self.filter = Some(condition.into());
        self
    }

    /// The database of a table.
    pub fn url(&self) -> Option<&Url> {
        match &self.location {
            Location::Table { url, .. } => url.as_ref(),
            Location::File(_) | Location::Memory { .. } | Location::Arrow { .. } => None,
        }
    }

    /// The columns that the job names and `more`, for when the source cannot say what it has.
    pub(crate) fn named_columns(&self, more: &[String], otherwise: &str) -> Vec<Column> {
        let lists =
            [&self.id[..], &self.on, &self.or_on, &self.attributes, &self.aliases, &self.keep, &self.block, more];
        let mut names: Vec<&str> = lists.into_iter().flatten().flat_map(|name| self.old_names(name)).collect();
        names.push(otherwise);
        names.sort_unstable();
        names.dedup();
        let column = |name| Column {
            kind: if name == otherwise { ColumnKind::Untyped } else { ColumnKind::Other },
            ..Column::untyped(name)
        };
        names.into_iter().map(column).collect()
    }

    /// The source's own names of the column that the job calls `name`.
    pub(crate) fn old_names<'a>(&'a self, name: &'a str) -> Vec<&'a str> {
        let renamed = self.rename.iter().filter(|(_, new)| agreement_key(new) == agreement_key(name));
        let old: Vec<&str> = renamed.map(|(old, _)| &**old).collect();
        if old.is_empty() { vec![name] } else { old }
    }

    pub(crate) fn is_table(&self) -> bool {
        matches!(self.location, Location::Table { .. })
    }
}

fn owned(columns: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    columns.into_iter().map(Into::into).collect()
}
