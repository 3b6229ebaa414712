//! A full run into a stored result, which computes the weights and fits the model again.

use super::index::Index;
use super::manifest::Manifest;
use super::name_index;
use super::rows::Before;
use super::save::Draft;
use super::settings::Settings;
use super::target::Target;
use crate::error::Result;
use crate::ids::TextNumber;
use crate::job::Job;
use crate::monitor::Monitor;
use crate::pipeline::{self, Dataset, Outcome};

pub(super) fn run(job: &Job, settings: Settings, mut target: Target, monitor: &Monitor) -> Result<Outcome> {
    let scored = pipeline::score_all(job, monitor)?;
    let Dataset { rows, corpus, vectors, rules, records, .. } = &scored.dataset;
    let (model, statistics) =
        scored.model.save(&records.values.hashes)?.map(|saved| (saved.json, saved.statistics)).unzip();
    let texts = corpus.texts.len() as u32;
    let text_numbers: Vec<TextNumber> = rows
        .rows
        .iter()
        .map(|row| row.member.map_or(TextNumber::NONE, |member| TextNumber::of_full_run(corpus.text_of(member))))
        .collect();
    let (index, additions) = monitor.step("index", || {
        let (mut index, mut additions) = Index::new(vectors, texts, &job.join, statistics.unwrap_or_default());
        if job.scoring.scorer.scorer().reads_other_names() {
            index.start_names(&mut additions, name_index::postings(&scored, &text_numbers, |_| true));
        }
        Ok((index, additions))
    })?;
    let mut before = match target.manifest() {
        Some(_) if target.has_rows() => monitor.step("compare", || Before::read(&mut target.tables, rows))?,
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
    let (generation, rows_at_full_run) = (target.next_generation(), rows.rows.len() as u64);
    let mut manifest =
        Manifest { generation, settings, index, model, has_column_ends: true, rows_at_full_run, ..Manifest::default() };
    manifest.remembered.brands.clone_from(&rules.settings.brand_list);
    manifest.remembered.synonyms.clone_from(&rules.settings.synonym_list);
    manifest.remembered.correction = scored.learning.as_ref().map(|own| own.correction.clone()).unwrap_or_default();
    Draft { outcome: scored.conclude()?, before, text_numbers, manifest, additions, redone: None }
        .save(target, job, monitor)
}
