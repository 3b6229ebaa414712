//! The table of merged rows of a stored result.

use crate::db::{Cell, Column, KeptColumn, Role, StoredTables};
use crate::error::{Error, Result};
use crate::ids::RowId;
use crate::job::Job;
use crate::pipeline::Outcome;
use crate::pipeline::golden::{GOLDEN_COLUMNS, rules_of};
use crate::spec::MergeRule;

/// Tells the tables which columns the merged rows have. Fails if an existing table has others.
pub(super) fn design(tables: &mut StoredTables, outcome: &Outcome, job: &Job) -> Result<()> {
    let (wanted, home) = (&outcome.rows.wanted, job.into.as_ref().map(|into| &into.url));
    let names = wanted.kept_names(&GOLDEN_COLUMNS);
    let described = names.iter().zip(&wanted.kept_columns).zip(rules_of(&outcome.rows, &job.rules.merge));
    let design = |((name, of_sources), rule): ((&String, &Vec<Option<Column>>), _)| {
        // Only a column of the result's own database has a type that is sure to exist there.
        let origins =
            of_sources.iter().zip(&job.sources).filter_map(|(column, source)| Some((column.as_ref()?, source)));
        let mut origins = origins.map(|(column, source)| (source.url() == home).then_some(column));
        let first = origins.next().flatten();
        let like =
            first.filter(|first| origins.all(|other| other.is_some_and(|other| other.declared == first.declared)));
        match rule {
            &MergeRule::Sum => KeptColumn::sum(name, like),
            MergeRule::List => tables.kept_column(name, None),
            _ => tables.kept_column(name, like),
        }
    };
    tables.golden = described.map(design).collect();
    let Some(table) = tables.found(Role::Golden) else { return Ok(()) };
    let lacks = |name: &&String| table.columns.iter().all(|column| column.name != **name);
    names.iter().find(lacks).map_or(Ok(()), |name| {
        Err(Error::failed(format!(
            "{} has no column {name:?}, which the job now keeps. Drop that table, and the next run makes it anew",
            table.name
        )))
    })
}

/// Adds the merged rows of the clusters whose canonical row `is_wanted`.
pub(super) fn write(
    tables: &mut StoredTables,
    outcome: &Outcome,
    job: &Job,
    is_wanted: impl Fn(RowId) -> bool,
) -> Result<()> {
    let (merged, columns) = (outcome.merge(&job.rules.merge), tables.golden.clone());
    let rows = merged.iter().filter(|row| is_wanted(row.canonical)).map(|row| {
        let values = columns.iter().zip(&row.values).enumerate();
        let values = values.map(|(kept, (column, value))| column.cell(value.text(&outcome.rows, kept)));
        [Cell::Integer(row.cluster.0.into()), Cell::Integer(row.size as i64)].into_iter().chain(values).collect()
    });
    tables.load(Role::Golden, rows)
}
