//! Checks the audit's intervals by simulation, with each set's labels as the judge.

use std::path::Path;

use rayon::prelude::*;

use crate::audit::{Estimate, Interval, Population};
use crate::error::Result;
use crate::eval::{Labels, Quality};
use crate::job::Job;
use crate::monitor::Monitor;
use crate::pipeline::score_all;
use crate::rules::Judged;

const DRAWS: u64 = 200;
const ANSWERS: usize = 200;

/// The true value, the share of the intervals that hold it, and their median half-width.
fn check(truth: f64, intervals: impl Iterator<Item = Interval>) -> String {
    let intervals = Vec::from_iter(intervals);
    let held = intervals.iter().filter(|it| (it.low - 1e-9..=it.high + 1e-9).contains(&truth)).count();
    let mut widths = Vec::from_iter(intervals.iter().map(|it| (it.high - it.low) / 2.0));
    widths.sort_by(f64::total_cmp);
    format!("{truth:.3} | {:.2} | {:.3}", held as f64 / DRAWS as f64, widths.get(widths.len() / 2).unwrap_or(&f64::NAN))
}

fn simulate(folder: &Path, arguments: &str) -> Result<String> {
    let (job, monitor) = (Job::for_run(&super::spec_of(folder, arguments)?)?, Monitor::default());
    let scored = score_all(&job, &monitor)?;
    let clusters = scored.cluster_within(None, &scored.scores, job.scoring.merging)?.cluster_of_row;
    let truth = Labels::read(&folder.join("truth.csv"), &monitor)?.of_rows(&scored.dataset.rows, &monitor)?;
    // Some sets have labels for only some pairs, and both the audit and the true values are then of those.
    let population = Population::new(&scored, &clusters, |[a, b]| truth.judge(a, b).is_some());
    let answer = |[a, b]: [_; 2]| Judged::new([a, b], truth.judge(a, b) == Some(true));
    let audit = |seed| population.estimate(&Vec::from_iter(population.sample(ANSWERS, seed).into_iter().map(answer)));
    let estimates: Vec<Estimate> = (0..DRAWS).into_par_iter().filter_map(audit).collect();
    let quality = Quality::of_counts(truth.count_pairs(&clusters, |_| true));
    let precision = check(quality.precision, estimates.iter().map(|it| it.precision));
    Ok(format!("{precision} | {}", check(quality.recall, estimates.iter().map(|it| it.recall))))
}

pub(super) fn run(data: &Path) -> Result<()> {
    println!("| Set | Precision | Held | Half-width | Recall | Held | Half-width |\n|---|---|---|---|---|---|---|");
    for line in include_str!("../../benches/quality.tsv").lines() {
        if let [name, _, _, arguments] = line.split('\t').collect::<Vec<_>>()[..]
            && data.join(name).join("truth.csv").is_file()
        {
            println!("| {name} | {} |", simulate(&data.join(name), arguments)?);
        }
    }
    Ok(())
}
