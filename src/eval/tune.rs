//! `textjoin tune`: the settings that fit half of the labels best, and how they do on the other half.

use rayon::prelude::*;

use super::truth::{JudgedPairs, Truth};
use super::{Labels, Quality};
use crate::cluster::{Linkage, Merging};
use crate::error::{Error, Result};
use crate::ids::ClusterId;
use crate::job::Job;
use crate::monitor::Monitor;
use crate::pipeline::{self, JoinCandidates, Scope};
use crate::rules::Overrides;
use crate::score::PaperParameters;
use crate::text::round9;

/// Other settings replace the job's own only if they gain this much F1, because a smaller gain may be chance.
const LEAST_GAIN: f64 = 0.003;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Trial {
    pub merging: Merging,
    pub parameters: Option<PaperParameters>,
    /// The quality on the half of the rows that chooses the settings, and on the other half.
    pub fitted: Quality,
    pub held_out: Quality,
}

#[derive(Debug)]
pub(crate) struct Tuned {
    pub before: Trial,
    pub after: Trial,
    pub tried: usize,
}

/// Searches for the best settings. Without `labels`, the job's overrides are used as labels and are not applied.
pub(crate) fn tune(job: &Job, labels: Option<&Labels>, monitor: &Monitor) -> Result<Tuned> {
    let (mut job, mut overrides) = (job.clone(), Overrides::default());
    if labels.is_none() {
        overrides = Overrides::read(&job, monitor)?;
        (job.rules.override_file, job.rules.verdicts) = Default::default();
    }
    let (dataset, mut candidates) = JoinCandidates::open(&job, monitor)?;
    let truth = if let Some(labels) = labels {
        labels.of_rows(&dataset.rows, monitor)?
    } else {
        overrides.locate(&dataset.rows, monitor)?;
        let verdicts = overrides.applied().map(|(verdict, rows)| (rows.into(), verdict.is_same));
        Truth::of_verdicts(verdicts, dataset.rows.rows.iter().map(|row| row.source).collect())
    };
    if let JudgedPairs::Listed(pairs) = &truth.pairs
        && [true, false].iter().any(|kind| pairs.values().all(|is_true| is_true != kind))
    {
        return Err(Error::usage("to tune on verdicts, mark some pairs of these rows as same and some as different"));
    }
    // All rows of an entity go to the same half.
    let count = |clusters: &[ClusterId], fitted: bool| {
        truth.count_pairs(clusters, |row| truth.entity[row].is_some_and(is_fitted) == fitted)
    };
    let (scored, scoring) = (pipeline::score(dataset, Scope::All, &mut candidates, None)?, job.scoring);
    let attempt = |scores: &[f64], merging: Merging, parameters| -> Result<Trial> {
        let clusters = scored.cluster_by(scores, merging)?.cluster_of_row;
        let on = |fitted: bool| Quality::of_counts(count(&clusters, fitted));
        Ok(Trial { merging, parameters, fitted: on(true), held_out: on(false) })
    };
    let sweep = |scores: &[f64], linkages: &[Linkage], parameters| -> Result<Vec<Trial>> {
        let thresholds = (1..20).map(|step| round9(f64::from(step) / 20.0));
        let mergings = thresholds.flat_map(|threshold| linkages.iter().map(move |linkage| (threshold, *linkage)));
        let mergings: Vec<_> =
            mergings.map(|(threshold, linkage)| Merging { linkage, threshold, ..scoring.merging }).collect();
        mergings.into_par_iter().map(|merging| attempt(scores, merging, parameters)).collect()
    };
    monitor.step("tune", || {
        let before = attempt(&scored.scores, scoring.merging, scoring.parameters)?;
        let mut trials =
            sweep(&scored.scores, &[Linkage::Average, Linkage::Single, Linkage::Complete], scoring.parameters)?;
        for (parameters, scores) in scoring.scorer.scorer().parameter_trials(&scored.dataset.scorer_input(|_| true)) {
            // Single linkage asks the model for no score beyond those of the candidates.
            let scores: Vec<f64> = scores.into_iter().map(round9).collect();
            trials.extend(sweep(&scores, &[Linkage::Single], Some(parameters))?);
        }
        let best = trials.iter().rev().max_by(|a, b| a.fitted.f1().total_cmp(&b.fitted.f1()));
        let best = best.filter(|best| best.fitted.f1() >= before.fitted.f1() + LEAST_GAIN);
        let is_worse = |best: &&Trial| best.held_out.f1() < before.held_out.f1();
        if let Some(worse) = best.filter(is_worse) {
            monitor.warn(format!(
                "the settings that fit best do worse on the held-out rows, with an F1 of {:.3}, so the job's own stay. \
                 Label more rows",
                worse.held_out.f1()
            ));
        }
        let after = best.filter(|best| !is_worse(best)).copied().unwrap_or(before);
        Ok(Tuned { before, after, tried: trials.len() })
    })
}

/// The half is chosen by a hash, since neighbouring rows are often alike.
fn is_fitted(number: u32) -> bool {
    number.wrapping_mul(0x9E37_79B9) >> 31 == 0
}
