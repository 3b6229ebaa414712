//! A row and a pair as the report and the live page both show them.

use std::borrow::Cow;

use serde::Serialize;

use super::reasons::Reasons;
use crate::ids::{ClusterId, RowId};
use crate::source::Rows;
use crate::spec::RowName;
use crate::spelling::{escape_formula, printable};

/// A source and an id as the overrides file spells them.
pub(super) type Cells<'a> = [Cow<'a, str>; 2];

pub(super) fn cells(name: &RowName) -> Cells<'_> {
    [name.source.as_str(), &name.id].map(escape_formula)
}

/// Control characters are spelled out, so that two rows cannot differ invisibly.
#[derive(Serialize)]
pub(super) struct ShownRow<'a> {
    /// Its position among all rows.
    number: RowId,
    cells: Cells<'a>,
    /// Only a row whose id is its number has one.
    fingerprint: Option<String>,
    label: String,
    cluster: ClusterId,
    text: Cow<'a, str>,
    /// The columns of the text, if it has several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<[Cow<'a, str>; 2]>,
    /// The kept columns, the aliases, and then the attributes.
    fields: Vec<[Cow<'a, str>; 2]>,
    /// The keys that no other row of its cluster may have.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub exclusive: &'a [u32],
}

#[derive(Serialize)]
pub(super) struct ShownPair<Row> {
    pub rows: [Row; 2],
    pub score: f64,
    pub is_linked: bool,
    pub is_together: bool,
    #[serde(flatten)]
    pub reasons: Reasons,
}

impl<'a> ShownRow<'a> {
    pub(super) fn of(rows: &'a Rows, number: RowId, cluster: ClusterId) -> Self {
        let row = &rows.rows[number];
        let kept = rows.wanted.kept.iter().zip(rows.kept(row)).enumerate();
        let kept = kept
            .filter(|(kept, _)| rows.wanted.tells_more(*kept, row.source as usize))
            .map(|(_, (name, value))| (&**name, &**value));
        let is_object_of_attributes = |value: &str| {
            value.starts_with('{') && row.attributes.iter().any(|(key, _)| value.contains(&format!("\"{key}\"")))
        };
        let kept =
            kept.filter(|(_, value)| !(value.is_empty() || rows.wanted.keeps_all && is_object_of_attributes(value)));
        let names =
            rows.wanted.text_columns.get(row.source as usize).into_iter().flatten().filter(|_| row.ends.len() > 1);
        let spans = [&0].into_iter().chain(&row.ends).zip(&row.ends);
        let parts = names
            .zip(spans)
            .filter_map(|(name, (start, end))| Some([&**name, row.text.get(*start as usize..*end as usize)?.trim()]));
        let attributes = row.attributes.iter();
        let attributes = attributes.filter(|field| kept.clone().all(|(name, value)| (name, value.trim()) != *field));
        let aliases = row.aliases.iter().filter(|_| !rows.wanted.keeps_all).map(|alias| ("alias", &**alias));
        let (source, id) = (rows.source_name(row), printable(&row.id));
        Self {
            number,
            cells: [source, &row.id].map(escape_formula),
            fingerprint: rows.fingerprint(row),
            label: if rows.sources.len() > 1 { format!("{}:{id}", printable(source)) } else { id.into() },
            cluster,
            text: printable(&row.text),
            parts: parts.map(|part| part.map(printable)).collect(),
            fields: kept
                .clone()
                .chain(aliases)
                .chain(attributes)
                .map(|(key, value)| [key, value].map(printable))
                .collect(),
            exclusive: &[],
        }
    }

    /// About the bytes that it takes in the page.
    pub(super) fn bytes(&self) -> usize {
        100 + self
            .fields
            .iter()
            .flatten()
            .chain(&self.cells)
            .chain([&self.text])
            .map(|text| text.len() + 3)
            .sum::<usize>()
    }
}
