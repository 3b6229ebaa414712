//! A full run into a stored result, which computes the weights and fits the model again.

use super::embeddings::{Embeddings, Shelf};
use super::index::Index;
use super::manifest::Manifest;
use super::rows::Before;
use super::save::Draft;
use super::settings::Settings;
use super::target::Target;
use super::{changes, key_index};
use crate::db::FORMAT;
use crate::error::Result;
use crate::ids::TextNumber;
use crate::job::Job;
use crate::monitor::Monitor;
use crate::pipeline::{self, Dataset, Outcome, Scope};

/// `outdated` is the manifest of a result of an earlier format on which the user has asked for an incremental run. All is then
/// stored anew, but the rows that no change affects stay in their clusters.
pub(super) fn run(
    job: &Job,
    settings: Settings,
    mut target: Target,
    outdated: Option<&Manifest>,
    monitor: &Monitor,
) -> Result<Outcome> {
    if let Some(shelf) = target.manifest().and_then(|old| old.embeddings)
        && target.has_rows()
    {
        shelf.read(&mut target.tables, job, monitor)?;
    }
    let mut scored = pipeline::score_all(job, monitor)?;
    let Dataset { rows, corpus, vectors, rules, .. } = &scored.dataset;
    let (model, statistics) = scored.model.save()?.map(|saved| (saved.json, saved.statistics)).unzip();
    let texts = corpus.texts.len() as u32;
    let text_numbers: Vec<TextNumber> = rows
        .rows
        .iter()
        .map(|row| row.member.map_or(TextNumber::NONE, |member| TextNumber::of_full_run(corpus.text_of(member))))
        .collect();
    let (index, mut additions) = monitor.step("index", || {
        let (mut index, mut additions) = Index::new(vectors, texts, &job.join);
        let keys = key_index::postings(&scored.dataset, &text_numbers, |_| true);
        index.add_model(&mut additions, statistics.unwrap_or_default(), keys);
        Ok((index, additions))
    })?;
    let values = Embeddings::of(&scored.dataset, &text_numbers).values();
    let embeddings = Shelf::new(&values, job, monitor)?;
    if let Some(shelf) = embeddings {
        additions.add(shelf.section, values);
    }
    let mut before = match target.manifest() {
        Some(_) if target.has_rows() => monitor.step("compare", || Before::read(&mut target.tables, rows, "1 = 1"))?,
        _ => Before::nothing(rows),
    };
    if before.all().next().is_none() {
        before = Before::recover(&mut target.tables, rows)?;
        if before.all().next().is_some() {
            monitor.warn(format!(
                "the tables textjoin_* have no rows of {0}, so its cluster ids were recovered from {0} itself. \
                 If it had overrides, brands or synonyms, name their files again",
                target.tables.name()
            ));
        }
    }
    if let Some(old) = outdated {
        let mut changed =
            changes::changed_rows(&scored.dataset, old, &before, &before.fresh(rows, &rows.wanted.readings));
        changed.add_linked(&scored.dataset, &scored.dataset.linked_rows(&scored.scores, job.scoring.merging));
        scored.scope = Scope::Changed(changed);
    }
    let (generation, rows_at_full_run) = (target.next_generation(), rows.rows.len() as u64);
    let mut manifest = Manifest {
        generation,
        settings,
        index,
        embeddings,
        model,
        format: FORMAT,
        rows_at_full_run,
        ..Manifest::default()
    };
    manifest.remembered.brands.clone_from(&rules.settings.brand_list);
    manifest.remembered.synonyms.clone_from(&rules.settings.synonym_list);
    manifest.remembered.correction = scored.correction();
    Draft {
        outcome: scored.conclude()?,
        before,
        text_numbers,
        manifest,
        additions,
        erasure: Default::default(),
        redone: None,
        fresh: Vec::new(),
    }
    .save(target, job, monitor)
}
