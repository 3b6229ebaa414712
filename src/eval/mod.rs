//! Scores a result against labels, and searches for the settings that score best.

mod labels;
mod measures;
mod mistakes;
mod truth;
mod tune;

use std::path::Path;

pub(crate) use labels::Labels;
pub(crate) use measures::Quality;
pub(crate) use mistakes::{Losses, Mistake, MistakeKind};
pub(crate) use truth::Truth;
pub(crate) use tune::{Tuned, tune};

use self::labels::{NamedRow, named};
use self::mistakes::PairScores;
use self::truth::JudgedPairs;
use crate::error::{Error, Result};
use crate::ids::{ClusterId, RowId};
use crate::monitor::Monitor;
use crate::pipeline::Outcome;
use crate::source::Sheet;

/// A result measured against labels.
#[derive(Debug)]
pub(crate) struct Measured {
    pub pairwise: Quality,
    pub b_cubed: Quality,
    /// The numbers of correct, found and true pairs.
    pub pairs: [u64; 3],
    /// This is unknown for a result that was read from a file.
    pub losses: Option<Losses>,
    /// The mistakes that cost most pairs come first. Each has the source, id and text of its two rows.
    pub mistakes: Vec<(Mistake, [[String; 3]; 2])>,
}

impl Measured {
    pub(crate) fn of_run(outcome: &Outcome, labels: &Labels, monitor: &Monitor) -> Result<Self> {
        let truth = labels.of_rows(&outcome.rows, monitor)?;
        let has_overrides = outcome.summary.clustering.as_ref().is_some_and(|clustering| clustering.overrides > 0);
        if has_overrides && matches!(truth.pairs, JudgedPairs::Listed(_)) {
            monitor.warn(
                "the job applies overrides, so it is right on every pair that they name. Measure it without them",
            );
        }
        Ok(Self::new(named(&outcome.rows), &truth, &outcome.cluster_of_row, Some(&PairScores::new(outcome))))
    }

    /// `result` is what `run` wrote to `path`.
    pub(crate) fn of_file(result: &Sheet, path: &Path, labels: &Labels, monitor: &Monitor) -> Result<Self> {
        let [cluster, source, id, text] = result.places(["cluster_id", "source", "id", "text"]).ok_or_else(|| {
            Error::usage(format!(
                "{} lacks cluster_id, source, id or text. --result takes what `run --emit clusters` writes",
                path.display()
            ))
        })?;
        let cell = |row, column| result.cell(row, column).unwrap_or_default();
        let rows: Vec<_> = (0..result.len())
            .map(|row| NamedRow { source: cell(row, source), id: cell(row, id), text: cell(row, text) })
            .collect();
        let clusters = crate::groups::clusters_by((0..result.len()).map(|row| cell(row, cluster)));
        let truth = labels.of_named(&rows, monitor)?;
        Ok(Self::new(rows, &truth, &clusters, None))
    }

    fn new(rows: Vec<NamedRow>, truth: &Truth, clusters: &[ClusterId], scored: Option<&PairScores>) -> Self {
        let pairs = truth.count_pairs(clusters, |_| true).map(|ends| ends / 2);
        let (mistakes, losses) = mistakes::list(truth, clusters, scored);
        let (pairwise, b_cubed) = (Quality::of_counts(pairs), truth.b_cubed(clusters));
        let spell = |row: RowId| {
            let NamedRow { source, id, text } = rows[row];
            [source, id, text].map(str::to_owned)
        };
        let mistakes = mistakes.into_iter().map(|mistake| (mistake, mistake.rows.map(spell))).collect();
        Self { pairwise, b_cubed, pairs, losses: scored.map(|_| losses), mistakes }
    }
}
