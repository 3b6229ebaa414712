//! Looks at a database or a file for someone who has not said what to match, and suggests a job.

mod attributes;
mod header;
mod pairing;
mod person;
mod profile;
mod text;

use self::profile::Profiles;
use self::text::Text;
use crate::db::{Connection, TableName, Url};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::score::ColumnType;
use crate::score::plus::columns::detect::detect_all;
use crate::source::{Sheet, Sought, text_columns};
use crate::spec::{Location, Source, parse_table_name};

/// A database with more tables is better asked about one of them.
const SURVEYED_TABLES: usize = 50;

/// What a source offers for matching, and the job that is suggested for it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Finding {
    /// The source that was looked at.
    pub source: Source,
    /// Its text columns, the one most like a name first.
    pub columns: Vec<String>,
    /// The columns of its default key.
    pub key: Vec<String>,
    /// The columns that should make the text, or the source's own if it names any. It is empty if there is no text.
    pub on: Vec<String>,
    /// Why `on` has these columns, as a phrase.
    pub reason: String,
    /// The other columns that describe a record, or the source's own attributes if it names any.
    pub attributes: Vec<String>,
    /// The columns of `on` and `attributes` that are more than plain text, with their types.
    pub types: Vec<(String, ColumnType)>,
    /// The columns that are no use as attributes, each with the reason as a phrase.
    pub left_out: Vec<(String, String)>,
    profiles: Profiles,
    text: Text,
}

/// The tables that have text, the most promising first.
pub(crate) fn database(url: &Url, monitor: &Monitor) -> Result<Vec<Finding>> {
    let mut connection = Connection::open(url, monitor)?;
    let mut findings = Vec::new();
    let tables = connection.tables()?.into_iter();
    for table in tables.filter(|table| !text_columns(&table.columns).is_empty()).take(SURVEYED_TABLES) {
        let short = TableName { schema: None, ..table.name.clone() };
        let is_enough = connection.table(&short)?.is_some_and(|found| found.name == table.name);
        let name = if is_enough { &short } else { &table.name };
        let source = Source::table_at(Some(url.clone()), &name.to_string())?;
        // A table that this user may not read is no suggestion.
        if let Ok(profiles) = Profiles::of_table(&source, &mut connection, &table) {
            findings.push(Finding::new(source, profiles));
        }
        monitor.check()?;
    }
    connection.close();
    let promise = |finding: &Finding| finding.text.rating * finding.profiles.rows as f64;
    findings.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
    Ok(findings)
}

pub(crate) fn source(source: Source, monitor: &Monitor) -> Result<Finding> {
    let profiles = match &source.location {
        Location::Table { name, url } => {
            let url = url.as_ref().ok_or_else(|| Error::usage(format!("the table {name} needs --url")))?;
            let mut connection = Connection::open(url, monitor)?;
            let table = connection.existing_table(&parse_table_name(name)?)?;
            Profiles::of_table(&source, &mut connection, &table)?
        }
        _ => Profiles::of_sheet(&source, &Sheet::of_source(&source, &Sought::all_columns(&source), monitor)?),
    };
    Ok(Finding::new(source, profiles))
}

impl Finding {
    /// Changes the suggestions for the sources of one job, so that their texts, attributes and types correspond.
    pub fn align(findings: &mut [Self]) {
        pairing::align(findings);
    }

    fn new(source: Source, profiles: Profiles) -> Self {
        let text = text::candidates(&source, &profiles).into_iter().next().unwrap_or_default();
        Self::with_text(source, profiles, text)
    }

    fn with_text(source: Source, profiles: Profiles, text: Text) -> Self {
        let on = if source.on.is_empty() { profiles.names(&text.places()) } else { source.on.clone() };
        let (attributes, left_out) = if source.attributes.is_empty() {
            attributes::choose(&source, &profiles, &text)
        } else {
            (source.attributes.clone(), Vec::new())
        };
        Self {
            columns: profiles.names(&text::ranked_columns(&source, &profiles)),
            key: profiles.names(&profiles.default_key),
            reason: text.reason.to_owned(),
            types: types(&profiles, &text, &attributes),
            source,
            on,
            attributes,
            left_out,
            profiles,
            text,
        }
    }
}

/// The types that the scorer would detect, except that every part of a person's name is a name.
fn types(profiles: &Profiles, text: &Text, attributes: &[String]) -> Vec<(String, ColumnType)> {
    let mut places = text.places();
    let in_text = places.len();
    places.extend(profiles.places(attributes).into_iter().filter(|place| !text.places().contains(place)));
    let samples: Vec<_> = places.iter().map(|place| profiles.columns[*place].sample()).collect();
    let is_text: Vec<bool> = (0..places.len()).map(|index| index < in_text).collect();
    let given: Vec<_> =
        is_text.iter().map(|is_text| (*is_text && text.is_person()).then_some(ColumnType::Name)).collect();
    let typed = places.iter().map(|place| &profiles.columns[*place]).zip(detect_all(&samples, &is_text, &given));
    typed
        .filter(|(column, kind)| *kind != ColumnType::Text && !column.has_objects())
        .map(|(column, kind)| (column.name.clone(), kind))
        .collect()
}
