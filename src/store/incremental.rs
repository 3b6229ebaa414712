//! `--incremental`: clusters again only the rows that the new, changed and deleted rows may affect.

use super::embeddings::Embeddings;
use super::erasure::Erasure;
use super::indexed::{self, IndexCandidates};
use super::key_index;
use super::manifest::Manifest;
use super::rows::Before;
use super::save::Draft;
use super::settings::Settings;
use super::target::Target;
use crate::error::{Error, Result};
use crate::ids::{Id, RowId};
use crate::job::Job;
use crate::join::row_pairs;
use crate::monitor::Monitor;
use crate::pipeline::{ChangedRows, Dataset, Outcome, check_output};
use crate::rules::Rules;
use crate::score::ScoredPair;
use crate::source::Rows;
use crate::summary::IncrementalSummary;

/// A full run is due when the changes since the last one are this share of its rows. `docs/stored-results.md`
/// has the drift that was measured.
const DUE: f64 = 0.2;

/// Refuses a job whose settings are not those of the stored result. Returns its rules.
pub(super) fn check(job: &Job, settings: &Settings, manifest: &Manifest, monitor: &Monitor) -> Result<Rules> {
    let rules = Rules::read(job, monitor)?;
    let lists = [
        ("--brands", &rules.settings.brand_list, &manifest.remembered.brands),
        ("--synonyms", &rules.settings.synonym_list, &manifest.remembered.synonyms),
    ];
    let other_list =
        lists.iter().find(|(_, now, before)| now != before).map(|(flag, ..)| format!("{flag} has changed"));
    if let Some(difference) = settings.difference(&manifest.settings).or(other_list) {
        return Err(Error::usage(format!(
            "--incremental needs the settings of the stored result, but {difference}. Set it back, replace the result with --full, or try it out with --into ''"
        )));
    }
    indexed::check_scorer(job).map(|()| rules)
}

/// The rows that are `fresh` or have a new override, and the clusters that have lost a row.
pub(super) fn changed_rows(dataset: &Dataset, manifest: &Manifest, before: &Before, fresh: &[bool]) -> ChangedRows {
    let overruled = dataset.rules.overrides.overruled(&manifest.remembered.verdicts(), &dataset.rows);
    if dataset.job.rules.learns && !overruled.is_empty() && manifest.is_current() {
        dataset.monitor.warn("the new overrides are applied, but the model learns from them only in a run with --full");
    }
    let mut changed = ChangedRows::new(before.of_row.iter().map(|stored| Some(stored.as_ref()?.cluster)).collect());
    before.deleted.iter().for_each(|row| changed.add_cluster(dataset, row.cluster));
    RowId::below(fresh.len()).filter(|row| fresh[*row]).chain(overruled).for_each(|row| changed.add(dataset, row));
    changed
}

pub(super) fn run(
    job: &Job,
    mut rules: Rules,
    mut target: Target,
    mut manifest: Manifest,
    monitor: &Monitor,
) -> Result<Outcome> {
    let (tables, mut rows) = (&mut target.tables, Rows::of_job(job, monitor)?);

    rules.apply_to(&mut rows, monitor)?;
    check_output(job, &rows)?;
    let (before, fresh) = monitor.step("compare", || {
        let before = Before::read(tables, &rows)?;
        let fresh = before.fresh(&rows, &manifest.readings);
        Ok((before, fresh))
    })?;

    let embedded = Embeddings::read(tables, manifest.embeddings, job, monitor)?;
    let known = before.of_row.iter().zip(&fresh).map(|(stored, fresh)| Some(stored.filter(|_| !fresh)?.text_number));
    let (dataset, mut candidates) = monitor.step("weigh", || {
        IndexCandidates::open(tables, manifest.index, (job, rules, rows), known.collect(), monitor)
    })?;

    let changed = changed_rows(&dataset, &manifest, &before, &fresh);
    let mut scored = indexed::score_changes(tables, &manifest, dataset, changed, &mut candidates)?;

    let redone: Vec<bool> = RowId::below(fresh.len()).map(|row| scored.scope.contains(row)).collect();
    let fresh_rows = fresh.iter().filter(|is_fresh| **is_fresh).count() as u64;
    manifest.changes_since += fresh_rows + before.deleted.len() as u64;
    let changed_rows = fresh_rows - before.of_row.iter().filter(|stored| stored.is_none()).count() as u64;
    scored.dataset.summary.candidates = scored.scores.len() as u64;
    scored.dataset.summary.incremental = Some(summarise(&manifest, changed_rows, &redone, monitor));
    let keys = key_index::postings(&scored.dataset, &candidates.text_numbers, |row| fresh[row]);
    let embeddings = Embeddings::of(&scored.dataset, &candidates.text_numbers);
    let mut erasure = monitor.step("erase", || {
        Erasure::plan(tables, (&manifest, &before), &scored.dataset, (&fresh, &candidates.text_numbers))
    })?;
    let mut outcome = scored.conclude()?;
    let pairs = outcome.links.iter().chain(&outcome.unlinked);
    outcome.summary.pairs = row_pairs::count(&outcome.rows_of_record, pairs.map(ScoredPair::ends));
    let IndexCandidates { text_numbers, index, new_postings, .. } = candidates;
    let manifest = Manifest { generation: target.next_generation(), index, ..manifest };
    let mut additions = index.additions(new_postings);
    additions.add(index.keys, keys);
    if let Some(shelf) = manifest.embeddings {
        additions.add(shelf.section, embeddings.without(&embedded).values());
        erasure.unpost(shelf.section, embedded.value_size(), embedded.without(&embeddings).postings());
    }
    Draft { outcome, before, text_numbers, manifest, additions, erasure, redone: Some(redone) }
        .save(target, job, monitor)
}

fn summarise(manifest: &Manifest, changed_rows: u64, redone: &[bool], monitor: &Monitor) -> IncrementalSummary {
    let share = manifest.changes_since as f64 / manifest.rows_at_full_run.max(1) as f64;
    if share >= DUE {
        monitor.warn(format!(
            "a full run is due: the changes since the last one come to {:.0}% of its rows, and the weights have \
             not followed them. Run once with --full",
            100.0 * share
        ));
    }
    IncrementalSummary {
        changed_rows,
        reclustered_rows: redone.iter().filter(|is_redone| **is_redone).count() as u64,
        change_since_full_run: share,
        full_run_due: share >= DUE,
    }
}
