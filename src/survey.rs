//! Looks at a database or a file for someone who has not said what to match.

use rustc_hash::FxHashSet;

use crate::db::{Column, Connection, Table, TableName, Url};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::source::{Sheet, text_columns};
use crate::spec::{Location, Source, parse_table_name};
use crate::text::normalise;

const SAMPLED_ROWS: usize = 500;
/// A database with more tables is better asked about one of them.
const SURVEYED_TABLES: usize = 50;

/// What a source offers for matching.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Finding {
    /// The source that was looked at.
    pub source: Source,
    /// Its text columns, the one most like a name first.
    pub columns: Vec<String>,
    /// The columns of its default key.
    pub key: Vec<String>,
    promise: f64,
}

/// The tables that have text, the most promising first.
pub(crate) fn database(url: &Url, monitor: &Monitor) -> Result<Vec<Finding>> {
    let mut connection = Connection::open(url, monitor)?;
    let mut findings = Vec::new();
    let tables = connection.tables()?.into_iter().filter(|table| !table.name.name.starts_with("textjoin_"));
    for table in tables.filter(|table| !text_columns(&table.columns).is_empty()).take(SURVEYED_TABLES) {
        let short = TableName { schema: None, ..table.name.clone() };
        let is_enough = connection.table(&short)?.is_some_and(|found| found.name == table.name);
        let name = if is_enough { &short } else { &table.name };
        let source = Source::table_at(Some(url.clone()), &name.to_string())?;
        // A table that this user may not read is no suggestion.
        findings.extend(in_table(&mut connection, source, &table).ok());
        monitor.check()?;
    }
    connection.close();
    findings.sort_by(|a, b| b.promise.total_cmp(&a.promise));
    Ok(findings)
}

pub(crate) fn source(source: Source, monitor: &Monitor) -> Result<Finding> {
    let sheet = match &source.location {
        Location::File(file) => Sheet::read(file, monitor)?,
        Location::Memory { columns, rows } => Sheet::of_memory(&source.name, columns, rows)?,
        Location::Table { name, url } => {
            let url = url.as_ref().ok_or_else(|| Error::usage(format!("the table {name} needs --url")))?;
            let mut connection = Connection::open(url, monitor)?;
            let table = connection.existing_table(&parse_table_name(name)?)?;
            return in_table(&mut connection, source, &table);
        }
    };
    let columns = sheet.columns();
    let place = |column: &Column| columns.iter().position(|other| other.name == column.name).unwrap_or_default();
    Finding::new(source, &columns, |column| {
        Ok(sheet.values(place(column)).take(SAMPLED_ROWS).map(str::to_owned).collect())
    })
}

fn in_table(connection: &mut Connection, source: Source, table: &Table) -> Result<Finding> {
    Finding::new(source, &table.columns, |column| connection.first_values(&table.name, column, SAMPLED_ROWS))
}

impl Finding {
    fn new(source: Source, columns: &[Column], mut values: impl FnMut(&Column) -> Result<Vec<String>>) -> Result<Self> {
        let rate = |column: &Column| Ok((likeness_to_names(&values(column)?), column.name.clone()));
        let mut rated: Vec<(f64, String)> = text_columns(columns).into_iter().map(rate).collect::<Result<_>>()?;
        rated.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(Self {
            source,
            promise: rated.first().map_or(0.0, |(rating, _)| *rating),
            columns: rated.into_iter().map(|(_, name)| name).collect(),
            key: crate::source::default_key(columns).into_iter().map(|place| columns[place].name.clone()).collect(),
        })
    }
}

/// Names are many, differ from each other, are made of letters, and are a few words long.
fn likeness_to_names(values: &[String]) -> f64 {
    let distinct: FxHashSet<&String> = values.iter().collect();
    let rate = |value: &String| {
        let length = match value.split_whitespace().count() {
            0 => 0.0,
            1 => 0.5,
            words => (12.0 / words as f64).min(1.0),
        };
        let normalised = normalise(value);
        let letters = normalised.chars().filter(|c| !c.is_numeric()).count();
        length * (letters as f64 / value.chars().count().max(1) as f64).min(1.0)
    };
    let mut ratings: Vec<f64> = distinct.into_iter().map(rate).collect();
    ratings.sort_by(f64::total_cmp);
    ratings.iter().sum()
}
