//! What `evaluate`, `tune` and `compare` return.

use std::path::Path;

use crate::choice::Choice;
use crate::error::Result;
use crate::eval::{Labels, Measured, Tuned};
use crate::join::Compared;
use crate::monitor::Monitor;
use crate::output::{Table, recall_against_time, recommendation, tables, worst_mistakes};
use crate::source::Sheet;
use crate::summary::Summary;

/// A result measured against labels.
#[derive(Debug)]
pub struct Evaluation {
    pub(super) measured: Measured,
    pub(super) summary: Option<Summary>,
    pub(super) monitor: Monitor,
}

impl Evaluation {
    /// Measures a file of clusters that a run has written.
    pub fn of_file(result: &Path, truth: &Path, monitor: &Monitor) -> Result<Self> {
        let labels = Labels::read(truth, monitor)?;
        let measured = Measured::of_file(&Sheet::of_result(result, monitor)?, result, &labels, monitor)?;
        Ok(Self { measured, summary: None, monitor: monitor.clone() })
    }

    /// The harmonic mean of the pairwise precision and recall.
    pub fn f1(&self) -> f64 {
        self.measured.pairwise.f1()
    }

    /// Precision, recall, F1, B-cubed, and the step at which true pairs were lost.
    pub fn measures(&self) -> Table<'_> {
        tables::measures(&self.measured)
    }

    /// The false and the missed matches, the costliest first.
    pub fn mistakes(&self) -> Table<'_> {
        tables::mistakes(&self.measured)
    }

    /// The worst few mistakes in words, if there are any.
    pub fn worst_mistakes(&self) -> Option<String> {
        (!self.measured.mistakes.is_empty()).then(|| worst_mistakes(&self.measured))
    }

    /// The summary of the run, unless the result came from a file.
    pub fn summary(&self) -> Option<Summary> {
        Some(self.summary.as_ref()?.closed(&self.monitor))
    }
}

/// The result of [`Spec::tune`](crate::Spec::tune).
#[derive(Debug)]
pub struct Tuning(pub(super) Tuned);

impl Tuning {
    /// The settings that were chosen, as keys and values of a config.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        let (merging, parameters) = (self.0.after.merging, self.0.after.parameters);
        let paper = parameters.map(|of| [("alpha", of.alpha), ("beta", of.beta), ("gamma", of.gamma), ("mu", of.mu)]);
        let figures = [("threshold", merging.threshold)].into_iter().chain(paper.into_iter().flatten());
        let linkage = ("linkage", merging.linkage.name().to_owned());
        [linkage].into_iter().chain(figures.map(|(key, figure)| (key, figure.to_string()))).collect()
    }

    /// How many settings were tried.
    pub fn tried(&self) -> usize {
        self.0.tried
    }

    /// F1 on the half of the labels that was held out, with the spec's settings and with the chosen ones.
    pub fn held_out_f1(&self) -> (f64, f64) {
        (self.0.before.held_out.f1(), self.0.after.held_out.f1())
    }

    /// Precision, recall and F1 of both settings on both halves.
    pub fn table(&self) -> Table<'_> {
        tables::tuning(&self.0)
    }
}

/// The result of [`Spec::compare`](crate::Spec::compare).
#[derive(Debug)]
pub struct Comparison {
    pub(super) compared: Compared,
    pub(super) monitor: Monitor,
}

impl Comparison {
    /// A row for each method and sample size.
    pub fn methods(&self) -> Table<'_> {
        tables::comparison(&self.compared)
    }

    /// The pairs that each method missed or invented.
    pub fn differences(&self) -> Table<'_> {
        tables::differences(&self.compared)
    }

    /// Recall against time, as SVG.
    pub fn plot(&self) -> Result<String> {
        recall_against_time(&self.compared)
    }

    /// The recommendation in words, and the flags that it recommends. The exact join needs none but `--phi`.
    pub fn recommendation(&self) -> (String, String) {
        recommendation(&self.compared)
    }

    /// The summary of the exact join.
    pub fn summary(&self) -> Summary {
        self.compared.summary.closed(&self.monitor)
    }
}
