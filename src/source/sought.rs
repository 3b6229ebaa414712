//! What a job looks for in a file, which tells where its table is and which of its columns need reading.

use super::Wanted;
use crate::spec::Source;
use crate::text::agreement_key;

#[derive(Debug, Default)]
pub(crate) struct Sought<'a> {
    /// The names that the header must have.
    pub(super) on: Vec<String>,
    /// The columns that the job reads. `None` stands for all.
    columns: Option<Vec<&'a str>>,
}

impl<'a> Sought<'a> {
    pub(crate) fn all_columns(source: &'a Source) -> Self {
        Self {
            on: source.on.iter().flat_map(|name| source.old_names(name)).map(str::to_owned).collect(),
            columns: None,
        }
    }

    pub(super) fn by_job(source: &'a Source, wanted: &'a Wanted) -> Self {
        let Source { id, on, or_on, attributes, aliases, keep, block, rename, .. } = source;
        let named = [id, on, or_on, attributes, aliases, keep, block, &wanted.rules].into_iter().flatten();
        let columns: Vec<&str> =
            named.chain(rename.iter().map(|(old, _)| old)).map(String::as_str).chain(["id"]).collect();
        // A place is named by only one of its two columns.
        let is_known = !on.is_empty() && !columns.contains(&"*") && wanted.places.is_empty();
        Self { columns: is_known.then_some(columns), ..Self::all_columns(source) }
    }

    pub(super) fn reads(&self, column: &str) -> bool {
        self.columns.as_ref().is_none_or(|names| names.iter().any(|name| agreement_key(name) == agreement_key(column)))
    }
}
