//! A job that Python's keywords describe, and its verbs.

use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use textjoin::{Format, Source, Spec};

use crate::results::{Columns, Found, Outcome, columns};
use crate::watch::{Watch, raise};

/// The names of a frame's columns, the cells of each, and its number of rows. A column that no job reads has no cells.
pub(crate) type Frame = (Vec<String>, Vec<Vec<String>>, usize);

pub(crate) fn source_of((names, columns, rows): Frame) -> Source {
    let mut columns: Vec<_> = columns.into_iter().map(Vec::into_iter).collect();
    let row = |_| columns.iter_mut().map(|cells| cells.next().unwrap_or_default()).collect::<Vec<_>>();
    Source::rows("rows", names, (0..rows).map(row))
}

#[pyclass(frozen)]
pub(crate) struct Job {
    spec: Spec,
    watch: Watch,
    show: Py<PyAny>,
}

#[pymethods]
impl Job {
    /// `keys` is a config as JSON, and `frames` has the rows of those of its sources that are in memory.
    #[new]
    fn new(keys: &str, frames: Vec<Option<Frame>>, timeout: Option<f64>, show: Py<PyAny>) -> PyResult<Self> {
        let rows = frames.into_iter().map(|frame| frame.map(source_of)).collect();
        let (mut spec, watch) = (textjoin::spec_of_keys(keys, rows).map_err(raise)?, Watch::new());
        spec.monitor = Some(watch.monitor.clone());
        if let Some(timeout) = timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
            watch.monitor.stop_after(timeout);
        }
        Ok(Self { spec, watch, show })
    }

    fn source_names(&self) -> Vec<String> {
        self.spec.sources.iter().map(|source| source.name.clone()).collect()
    }

    fn warnings(&self) -> Vec<String> {
        self.watch.monitor.warnings()
    }

    /// `output` is the file that the result is meant for, whose format may limit its length.
    fn run(&self, py: Python, output: Option<PathBuf>) -> PyResult<Outcome> {
        let mut spec = self.spec.clone();
        spec.max_output_rows = output.and_then(|path| Format::of_file(&path)?.most_rows());
        self.watched(py, || spec.run().map(Box::new).map(Found::Clusters))
    }

    fn join(&self, py: Python) -> PyResult<Outcome> {
        self.watched(py, || self.spec.join().map(Box::new).map(Found::Pairs))
    }

    fn evaluate(&self, py: Python, truth: PathBuf) -> PyResult<Outcome> {
        self.watched(py, || self.spec.evaluate(truth).map(Box::new).map(Found::Evaluation))
    }

    fn forecast<'py>(&self, py: Python<'py>, only_join: bool) -> PyResult<Columns<'py>> {
        let rows: Vec<_> = self.watch.run(py, Some(&self.show), || Ok(self.spec.forecast(only_join)?.collect()))?;
        columns(py, &["measure".to_owned(), "value".to_owned()], rows.into_iter())
    }

    /// The explanation in words and as JSON.
    fn explain(&self, py: Python, left: &str, right: &str) -> PyResult<(String, String)> {
        let explanation = self.watch.run(py, Some(&self.show), || self.spec.explain(left, right))?;
        Ok((explanation.to_string(), explanation.to_json(false)))
    }
}

impl Job {
    fn watched(&self, py: Python, work: impl FnOnce() -> Result<Found, textjoin::Error> + Send) -> PyResult<Outcome> {
        self.watch.run(py, Some(&self.show), work).map(Outcome)
    }
}
