//! What is checked of the output once the rows are read.

use indicatif::HumanCount;

use super::golden::{OTHER_COLUMNS, rules_of};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::source::Rows;
use crate::spec::{Emit, MergeRule};
use crate::spelling::did_you_mean;
use crate::text::agreement_key;
use crate::value::{Kind, Magnitude, Reading};

const NUMBERS_OR_DATES: &str = "numbers, or dates such as 2020-02-29,";

/// Refuses, before the work, a job whose result could not be written.
pub(crate) fn check_output(job: &Job, rows: &Rows) -> Result<()> {
    check_lines(job, rows.rows.len() as u64, || Ok(rows.rows.partition_point(|row| row.source == 0) as u64))?;
    check_merge(rows, &job.rules.merge)
}

/// Refuses a result that would have more rows than its format holds. `of_first` counts the rows of the first source.
pub(crate) fn check_lines(job: &Job, rows: u64, of_first: impl FnOnce() -> Result<u64>) -> Result<()> {
    let Some(most) = job.max_output_rows else { return Ok(()) };
    let lines = match job.emit {
        Emit::Clusters => rows,
        Emit::Matches => of_first()?,
        _ => 0,
    };
    if lines > most {
        return Err(Error::refused(format!(
            "the result would have {} rows, and its format holds {}. Write Parquet or CSV",
            HumanCount(lines),
            HumanCount(most)
        )));
    }
    Ok(())
}

/// Refuses a rule that does not fit the values of its column, and shows one of those.
fn check_merge(rows: &Rows, merge: &[(String, MergeRule)]) -> Result<()> {
    let kept = &rows.wanted.kept;
    let is_known =
        |column: &str| column == OTHER_COLUMNS || kept.iter().any(|kept| agreement_key(kept) == agreement_key(column));
    if let Some((column, _)) = merge.iter().find(|(column, _)| !is_known(column)) {
        let hint = did_you_mean(column, kept.iter().map(String::as_str));
        return Err(Error::usage(format!("--merge: {column:?} is no kept column.{hint} Name it in --keep too")));
    }
    for (place, (column, rule)) in kept.iter().zip(rules_of(rows, merge)).enumerate() {
        let (needs, place) = match rule {
            MergeRule::Sum => ("numbers", Some(place)),
            MergeRule::Min | MergeRule::Max => (NUMBERS_OR_DATES, Some(place)),
            MergeRule::Newest(other) => (NUMBERS_OR_DATES, rows.rule_place(other)),
            _ => continue,
        };
        let cells = rows.rows.iter().filter_map(|row| Some((row, rows.cell(row, place?))));
        let mut are_times = None;
        let mut fits = |reading: Reading, cell| match reading.magnitude(cell) {
            _ if *rule == MergeRule::Sum => reading.number(cell).is_some(),
            Some(Magnitude::Number(_)) => !*are_times.get_or_insert(reading.kind == Kind::Time),
            Some(Magnitude::Time(_)) => *are_times.get_or_insert(reading.kind != Kind::Number),
            other => other.is_some(),
        };
        let mut filled = cells.filter(|(_, (reading, cell))| !reading.is_empty(cell));
        if let Some((row, (_, cell))) = filled.find(|(_, (reading, cell))| !fits(*reading, cell)) {
            return Err(Error::usage(format!(
                "--merge {column}={rule} needs {needs} and {}:{} has {:?}. Choose another rule, \
                 or read such a value as empty with --null-values",
                rows.source_name(row),
                row.id,
                format!("{:.100}", cell.trim())
            )));
        }
    }
    Ok(())
}
