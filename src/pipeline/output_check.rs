//! What is checked of the output once the rows are read.

use indicatif::HumanCount;

use crate::error::{Error, Result};
use crate::job::Job;
use crate::source::Rows;
use crate::spec::{Emit, MergeRule};
use crate::spelling::did_you_mean;
use crate::text::agreement_key;
use crate::text::value::{Time, number};

/// Refuses, before the work, a job whose result could not be written.
pub(crate) fn check_output(job: &Job, rows: &Rows) -> Result<()> {
    let lines = match job.emit {
        Emit::Clusters => rows.rows.len(),
        Emit::Matches => rows.rows.partition_point(|row| row.source == 0),
        _ => 0,
    };
    if let Some(most) = job.max_output_rows.filter(|most| lines as u64 > *most) {
        return Err(Error::refused(format!(
            "the result would have {} rows, and its format holds {}. Write Parquet or CSV",
            HumanCount(lines as u64),
            HumanCount(most)
        )));
    }
    check_merge(rows, &job.rules.merge)
}

/// Refuses a rule that does not fit the values of its column, and shows one of those.
fn check_merge(rows: &Rows, merge: &[(String, MergeRule)]) -> Result<()> {
    for (column, rule) in merge {
        let kept = &rows.wanted.kept;
        let place = kept.iter().position(|kept| agreement_key(kept) == agreement_key(column)).ok_or_else(|| {
            let hint = did_you_mean(column, kept.iter().map(String::as_str));
            Error::usage(format!("--merge: {column:?} is no kept column.{hint} Name it in --keep too"))
        })?;
        let value = |row| match rule {
            MergeRule::Newest(other) => rows.rule_value(row, other).trim(),
            _ => rows.kept(row)[place].trim(),
        };
        let mut filled = rows.rows.iter().filter(|row| !value(row).is_empty());
        let are_times = filled.clone().next().is_some_and(|row| Time::parse(value(row)).is_some());
        let (needs, are_times) = match rule {
            MergeRule::Sum => ("numbers", false),
            MergeRule::Min | MergeRule::Max | MergeRule::Newest(_) => {
                ("numbers, or dates such as 2020-02-29,", are_times)
            }
            _ => continue,
        };
        let fits = |text| if are_times { Time::parse(text).is_some() } else { number(text).is_some() };
        if let Some(row) = filled.find(|row| !fits(value(row))) {
            return Err(Error::usage(format!(
                "--merge {column}={rule} needs {needs} and {}:{} has {:?}. Choose another rule, \
                 or read such a value as empty with --null-values",
                rows.source_name(row),
                row.id,
                format!("{:.100}", value(row))
            )));
        }
    }
    Ok(())
}
