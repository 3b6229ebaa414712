//! `run --in-database` on Spark: scores and clusters the rows that have a partner, a batch at a time.

use super::{Dataset, GivenPairs, Outcome, Scope, score};
use crate::db::unsupported;
use crate::error::Result;
use crate::groups::clusters_by;
use crate::ids::{Id, RecordId, RowId};
use crate::job::Job;
use crate::join::{Joined, Remote};
use crate::monitor::Monitor;
use crate::rules::Rules;
use crate::score::ScoredPair;
use crate::spec::Emit;
use crate::summary::Pulled;

pub(super) fn run(job: &Job, monitor: &Monitor) -> Result<Outcome> {
    if matches!(job.emit, Emit::Canonical | Emit::Unmatched) {
        return Err(unsupported("--emit canonical or unmatched with --in-database", "Drop one of the two"));
    }
    let needs_every_row = [
        (job.emit == Emit::Matches, "--emit matches"),
        (job.emit == Emit::Golden, "--emit golden"),
        (job.rules.override_file.is_some() || !job.rules.verdicts.is_empty(), "--overrides"),
        (!job.rules.also_on.is_empty(), "--also-on"),
        (!job.rules.same_if.is_empty(), "--same-if"),
        (job.sources.iter().any(|source| !source.aliases.is_empty()), "--aliases"),
        (job.rules.synonym_file.is_some(), "--synonyms"),
        (job.meaning.is_some(), "--meaning"),
        (job.shows_scores, "--scores"),
    ];
    if let Some((_, flag)) = needs_every_row.iter().find(|(is_given, _)| *is_given) {
        return Err(unsupported(&format!("{flag} with --in-database"), "Drop one of the two"));
    }
    let rules = Rules::read(job, monitor)?;
    let mut remote = Remote::open(job, monitor)?;
    let summary = remote.join()?;
    let pulled = remote.pull(&summary, job.join.batch_size)?;
    let mut of_batch = |batch: usize| {
        let Joined { mut rows, corpus, vectors, pairs, summary } = remote.batch(&pulled, batch, summary.clone())?;
        rows.respell_attributes(&[]);
        rows.warn_of_guesses(monitor);
        let mut dataset = Dataset::new(job, (rules.clone(), rows, corpus), monitor, |_, _| Ok((vectors, summary)))?;
        dataset.share_given = pulled.share_of_texts();
        let mut outcome = score(dataset, Scope::All, &mut GivenPairs(pairs), None)?.conclude()?;
        // The attributes are most of a row, and only the report would show them.
        outcome.rows.rows.iter_mut().for_each(|row| (row.attributes, row.respelled) = Default::default());
        Ok::<_, crate::error::Error>(outcome)
    };
    let mut whole = of_batch(0)?;

    for batch in 1..pulled.batches() {
        append(&mut whole, of_batch(batch)?);
    }
    whole.summary.pulled = Some(Pulled { rows: whole.rows.rows.len() as u64, batches: pulled.batches() as u64 });
    Ok(in_order(whole))
}

/// Appends a batch's result. [`in_order`] numbers the clusters later, and tells them apart by their canonical rows.
fn append(whole: &mut Outcome, mut batch: Outcome) {
    let (first_row, first_record) = (whole.rows.rows.len() as u32, whole.rows_of_record.len() as u32);
    let (row, record) = (|row: &RowId| RowId(first_row + row.0), |record: RecordId| RecordId(first_record + record.0));
    let shifted = |pair: &ScoredPair| ScoredPair { left: record(pair.left), right: record(pair.right), ..*pair };
    whole.rows.rows.append(&mut batch.rows.rows);
    whole.canonical_of_row.extend(batch.canonical_of_row.iter().map(row));
    whole.links.extend(batch.links.iter().map(shifted));
    whole.unlinked.extend(batch.unlinked.iter().map(shifted));
    batch.rows_of_record.iter().for_each(|rows| whole.rows_of_record.push(rows.iter().map(row)));
    if let (Some(whole), Some(batch)) = (&mut whole.summary.clustering, batch.summary.clustering) {
        super::summary::add(whole, batch);
    }
}

/// Sorts the rows of all batches, and numbers the clusters by their first rows.
fn in_order(mut whole: Outcome) -> Outcome {
    let mut rows: Vec<_> = RowId::enumerate(whole.rows.rows.drain(..)).collect();
    rows.sort_by(|(_, a), (_, b)| a.order(b));
    let mut places = vec![RowId::default(); rows.len()];
    RowId::enumerate(&rows).for_each(|(place, (old, _))| places[*old] = place);
    let canonical_of_row: Vec<RowId> = rows.iter().map(|(old, _)| places[whole.canonical_of_row[*old]]).collect();
    let cluster_of_row = clusters_by(canonical_of_row.iter());
    let renumbered = |rows: &[RowId]| {
        let mut rows: Vec<RowId> = rows.iter().map(|row| places[*row]).collect();
        rows.sort_unstable();
        rows
    };
    let rows_of_record = whole.rows_of_record.iter().map(renumbered).collect();
    whole.rows.rows.extend(rows.into_iter().map(|(_, row)| row));
    Outcome { cluster_of_row, canonical_of_row, rows_of_record, ..whole }
}
