//! What a job looks for in a file, which tells where its table is and which of its columns need reading.

use super::Wanted;
use crate::spec::Source;
use crate::text::agreement_key;

#[derive(Debug, Default)]
pub(crate) struct Sought<'a> {
    /// The names that the header must have.
    pub(super) on: &'a [String],
    /// The columns that the job reads. `None` stands for all.
    columns: Option<Vec<&'a str>>,
}

impl<'a> Sought<'a> {
    pub(crate) fn all_columns(source: &'a Source) -> Self {
        Self { on: &source.on, columns: None }
    }

    pub(super) fn by_job(source: &'a Source, wanted: &'a Wanted) -> Self {
        let Source { id, on, attributes, aliases, keep, block, .. } = source;
        let named = [id, on, attributes, aliases, keep, block, &wanted.rules].into_iter().flatten();
        let columns: Vec<&str> = named.map(String::as_str).chain(["id"]).collect();
        Self { on, columns: (!on.is_empty() && !columns.contains(&"*")).then_some(columns) }
    }

    pub(super) fn reads(&self, column: &str) -> bool {
        self.columns.as_ref().is_none_or(|names| names.iter().any(|name| agreement_key(name) == agreement_key(column)))
    }
}
