//! Derives the model and the blocking keys anew from the rows of a result that an earlier release has stored.

use super::index::Additions;
use super::indexed::{IndexCandidates, Searched};
use super::manifest::Manifest;
use super::{key_index, rows};
use crate::db::StoredTables;
use crate::error::Result;
use crate::monitor::Monitor;
use crate::pipeline::{self, Scope};
use crate::rules::Rules;

/// Nothing is written, so a role that may only read can open the result. The next run stores what this holds in memory.
pub(super) fn rebuild(tables: &mut StoredTables, manifest: &mut Manifest, monitor: &Monitor) -> Result<()> {
    let job = manifest.settings.job(&manifest.remembered)?;
    if !job.scoring.scorer.scorer().reads_other_names() {
        return Ok(());
    }
    monitor.warn(format!(
        "{} was stored by an earlier textjoin, so its model is fitted anew each time it is opened. Its next run stores the new one",
        tables.name()
    ));
    let mut rules = Rules::read(&job, monitor)?;
    let (mut rows, stored) = rows::read(tables, &job, manifest.wanted(&job), None)?;
    rules.apply_to(&mut rows, monitor)?;
    let known = stored.iter().map(|row| Some(row.text_number)).collect();
    let (dataset, mut candidates) =
        IndexCandidates::open(tables, manifest.index, (&job, rules, rows), known, Searched::Stored, monitor)?;
    let scope = Scope::Stored(stored.iter().map(|row| row.cluster).collect());
    let scored = pipeline::score(dataset, scope, &mut candidates, None)?;

    let (model, statistics) = scored.model.save()?.map(|saved| (saved.json, saved.statistics)).unzip();
    let (keys, mut additions) =
        (key_index::postings(&scored.dataset, &candidates.text_numbers, |_| true), Additions::default());
    manifest.index.add_model(&mut additions, statistics.unwrap_or_default(), keys);
    additions.hold(tables);
    manifest.model = model;
    manifest.remembered.correction = scored.learning.map(|own| own.correction).unwrap_or_default();
    Ok(())
}
