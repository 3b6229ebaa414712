//! The one pipeline behind every command: candidates, model, scores, clusters.
//!
//! A command reads its rows into a [`Dataset`] and makes three choices: a [`Scope`], a [`CandidateSource`], and whether
//! the model is fitted or loaded. [`score`] does the rest, and its [`Scored`] gives clusters or an explanation.

mod candidates;
mod canonical;
mod confidence;
mod dataset;
mod explain;
pub(crate) mod golden;
mod guesses;
mod learning;
pub(crate) mod matches;
mod outcome;
mod output_check;
mod record_pairs;
pub(crate) mod same_if;
mod scope;
mod scored;
pub(crate) mod shared_values;
mod summary;
pub(crate) mod wholes;
pub(crate) mod why;

pub(crate) use candidates::{CandidateSource, GivenPairs, JoinCandidates};
pub(crate) use canonical::Merit;
pub(crate) use dataset::{Dataset, Outsider};
pub use explain::Explanation;
pub(crate) use explain::Question;
pub(crate) use outcome::{DOUBTFUL_PAIRS, Outcome};
pub(crate) use output_check::{check_lines, check_output};
pub(crate) use scope::{ChangedRows, Scope};
pub(crate) use scored::{Scored, find_candidates, score};
pub(crate) use summary::empty_clustering;

use crate::error::Result;
use crate::job::Job;
use crate::monitor::Monitor;
use crate::score::StoredModel;

/// Reads all rows, finds their candidates by the join, fits a model and scores them.
pub(crate) fn score_all<'a>(job: &'a Job, monitor: &'a Monitor) -> Result<Scored<'a>> {
    let (dataset, mut candidates) = JoinCandidates::open(job, monitor)?;
    score_joined(dataset, &mut candidates)
}

/// Scores all rows with the model of `--model`, or else with one that is fitted to them.
fn score_joined<'a>(dataset: Dataset<'a>, candidates: &mut JoinCandidates) -> Result<Scored<'a>> {
    let Some(file) = &dataset.job.model else { return score(dataset, Scope::All, candidates, None) };
    let statistics =
        &mut |keys: Vec<u64>| Ok(keys.into_iter().filter_map(|key| Some((key, *file.statistics.get(&key)?))).collect());
    score(dataset, Scope::All, candidates, Some(StoredModel { json: &file.model, statistics }))
}

/// A run that is not stored.
pub(crate) fn run(job: &Job, monitor: &Monitor) -> Result<Outcome> {
    score_all(job, monitor)?.conclude()
}

/// Runs the job, and explains what became of two of its rows.
pub(crate) fn explain(job: &Job, question: &Question, monitor: &Monitor) -> Result<Explanation> {
    let (dataset, mut candidates) = JoinCandidates::open(job, monitor)?;
    let pair = question.find(&dataset.rows)?;
    Explanation::new(&score_joined(dataset, &mut candidates)?, pair)
}
