//! Surveys one source, several together, or all tables of a database.

use super::finding::Finding;
use super::profile::{Profiles, SAMPLED_ROWS};
use super::{key, naming, pairing};
use crate::db::{Connection, TableName, Url};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::score::plus::columns::pairing::PAIRED_ROWS;
use crate::source::{Sheet, Sought, text_columns};
use crate::spec::{Location, Source, parse_table_name};

/// A database with more tables is better asked about one of them.
const SURVEYED_TABLES: usize = 50;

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
        if let Ok(profiles) = Profiles::of_table(&source, &mut connection, &table, SAMPLED_ROWS) {
            findings.push(Finding::new(source, profiles, true));
        }
        monitor.check()?;
    }
    connection.close();
    let promise = |finding: &Finding| finding.roles.text.rating * finding.profiles.rows as f64;
    findings.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
    Ok(findings)
}

pub(crate) fn source(source: Source, monitor: &Monitor) -> Result<Finding> {
    let profiles = profiles(&source, monitor)?;
    Ok(Finding::new(source, profiles, true))
}

pub(super) fn profiles(source: &Source, monitor: &Monitor) -> Result<Profiles> {
    let Location::Table { name, url } = &source.location else {
        return Profiles::of_sheet(source, &Sheet::of_source(source, &Sought::all_columns(source), monitor)?);
    };
    let url = url.as_ref().ok_or_else(|| Error::usage(format!("the table {name} needs --url")))?;
    let mut connection = Connection::open(url, monitor)?;
    let table = connection.existing_table(&parse_table_name(name)?)?;
    let mut profiles = Profiles::of_table(source, &mut connection, &table, PAIRED_ROWS)?;
    key::verify(source, &mut profiles, &mut connection, &table)?;
    connection.close();
    Ok(profiles)
}

/// `mentioned` are the columns that the user's flags name.
pub(super) fn align(findings: &mut [Finding], mentioned: &[String]) {
    if findings.len() < 2 || findings.iter().any(|finding| finding.roles.text.parts.is_empty()) {
        return;
    }
    let groups = pairing::align(findings);
    for (names, finding) in naming::name(findings, groups, mentioned).into_iter().zip(findings) {
        let Finding { source, profiles, roles, .. } = finding.clone();
        *finding = Finding::named(source, profiles, roles, &names);
    }
}

impl Finding {
    /// Changes the suggestions for the sources of one job, so that their texts and attributes correspond.
    pub fn align(findings: &mut [Self]) {
        align(findings, &[]);
    }
}
