//! `--incremental`: clusters again only the rows that the new, changed and deleted rows may affect.

use super::changes::{Compared, Weighed};
use super::embeddings::Embeddings;
use super::erasure::Erasure;
use super::indexed::{self, IndexCandidates, Searched};
use super::key_index;
use super::manifest::Manifest;
use super::nearby::{self, Nearby, Reach};
use super::overview::Exchange;
use super::region::Region;
use super::save::Draft;
use super::settings::Settings;
use super::target::Target;
use crate::db::StoredTables;
use crate::error::{Error, Result};
use crate::ids::{Id, RowId};
use crate::job::Job;
use crate::join::row_pairs;
use crate::monitor::Monitor;
use crate::pipeline::Outcome;
use crate::rules::Rules;
use crate::score::ScoredPair;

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

/// The rows that a run works on.
struct Gathered {
    compared: Compared,
    /// The number of the sources' rows that were read.
    read_rows: u64,
    /// It is there if the changes were followed among the rows near them.
    reach: Option<Reach>,
    /// It is there if the rows are only those.
    exchange: Option<Exchange>,
}

/// Reads as few rows as the job allows, and applies the rules to them.
fn gather(
    tables: &mut StoredTables,
    job: &Job,
    rules: &mut Rules,
    manifest: &Manifest,
    monitor: &Monitor,
) -> Result<Gathered> {
    let suits = |compared: &Compared| nearby::suits(job, manifest, compared.changes());
    let part = Compared::by_digests(tables, job, rules, manifest, monitor)?.filter(suits);
    let overview = manifest.overview.as_ref().filter(|_| part.is_some());
    let read = part.map_or_else(|| Compared::all(tables, job, rules, manifest, monitor), Ok)?;
    let read_rows = read.rows.rows.len() as u64;
    if !suits(&read) {
        return Ok(Gathered { compared: read, read_rows, reach: None, exchange: None });
    }
    let reads_kept = overview.is_some() && manifest.has_kept_table;
    let mut region = monitor.step("fetch", || Region::new(tables, job, &read, reads_kept))?;
    let reach = Some(Nearby { tables, manifest, region: &mut region, job, rules, monitor }.reach()?);
    let Some(overview) = overview else { return Ok(Gathered { compared: read, read_rows, reach, exchange: None }) };

    // The summary names the largest clusters and the commonest texts.
    monitor.step("fetch", || {
        region.add_clusters(tables, &overview.largest)?;
        region.add_texts(tables, overview.commonest.iter().copied())
    })?;
    let mut compared = region.compared();
    compared.rows.digests = read.rows.digests;
    compared.before.unread_rows = overview.counts.rows.saturating_sub(compared.before.all().count() as u64);
    rules.apply_to_part(&mut compared.rows, monitor)?;
    let (gone, come) = (compared.rows.with(region.gone), region.changes.rows);
    let exchange = Some(Exchange { earlier: overview.counts.clone(), gone, come, rules: rules.clone() });
    Ok(Gathered { compared, read_rows, reach, exchange })
}

pub(super) fn run(
    job: &Job,
    mut rules: Rules,
    mut target: Target,
    mut manifest: Manifest,
    monitor: &Monitor,
) -> Result<Outcome> {
    let tables = &mut target.tables;
    let Gathered { compared, read_rows, reach, exchange } = gather(tables, job, &mut rules, &manifest, monitor)?;
    let embedded = Embeddings::read(tables, manifest.embeddings, job, monitor)?;
    let searched = if reach.is_none() || job.shows_scores { Searched::Stored } else { Searched::Nothing };
    let mut weighed = compared.weigh((tables, &manifest), (job, rules), searched, monitor)?;
    reach.map_or(Ok(()), |reach| reach.apply(&mut weighed))?;
    let Weighed { mut dataset, mut candidates, changed, before, fresh } = weighed;
    // A cluster is called a giant by its share of all texts.
    dataset.summary.distinct_texts = exchange.as_ref().map_or(dataset.summary.distinct_texts, |it| it.earlier.texts);
    let mut scored = indexed::score_changes(tables, &manifest, dataset, changed, &mut candidates)?;

    let redone: Vec<bool> = RowId::below(fresh.len()).map(|row| scored.scope.contains(row)).collect();
    let fresh_rows = fresh.iter().filter(|is_fresh| **is_fresh).count() as u64;
    manifest.changes_since += fresh_rows + before.deleted.len() as u64;
    let changed_rows = fresh_rows - before.of_row.iter().filter(|stored| stored.is_none()).count() as u64;
    scored.dataset.summary.candidates = scored.scores.len() as u64;
    scored.dataset.summary.incremental = Some(summarise(&manifest, [read_rows, changed_rows], &redone, monitor));
    let keys = key_index::postings(&scored.dataset, &candidates.text_numbers, |row| fresh[row]);
    let embeddings = Embeddings::of(&scored.dataset, &candidates.text_numbers);
    let mut erasure = monitor.step("erase", || {
        Erasure::plan(tables, (&manifest, &before), &scored.dataset, (&fresh, &candidates.text_numbers))
    })?;
    let mut outcome = scored.conclude()?;
    let pairs = outcome.links.iter().chain(&outcome.unlinked);
    outcome.summary.pairs = row_pairs::count(&outcome.rows_of_record, pairs.map(ScoredPair::ends));
    let IndexCandidates { text_numbers, index, new_postings, .. } = candidates;
    if let Some(exchange) = exchange {
        exchange.extend_summary(&mut outcome, &before, &text_numbers, job);
    }
    let manifest = Manifest { generation: target.next_generation(), index, ..manifest };
    let mut additions = index.additions(new_postings);
    additions.add(index.keys, keys);
    if let Some(shelf) = manifest.embeddings {
        additions.add(shelf.section, embeddings.without(&embedded).values());
        erasure.unpost(shelf.section, embedded.value_size(), embedded.without(&embeddings).postings());
    }
    Draft { outcome, before, text_numbers, manifest, additions, erasure, redone: Some(redone), fresh }
        .save(target, job, monitor)
}

fn summarise(
    manifest: &Manifest,
    [read_rows, changed_rows]: [u64; 2],
    redone: &[bool],
    monitor: &Monitor,
) -> IncrementalSummary {
    let share = manifest.changes_since as f64 / manifest.rows_at_full_run.max(1) as f64;
    if share >= DUE {
        monitor.warn(format!(
            "a full run is due: the changes since the last one come to {:.0}% of its rows, and the weights have \
             not followed them. Run once with --full",
            100.0 * share
        ));
    }
    IncrementalSummary {
        read_rows,
        changed_rows,
        reclustered_rows: redone.iter().filter(|is_redone| **is_redone).count() as u64,
        change_since_full_run: share,
        full_run_due: share >= DUE,
    }
}
