//! A job that Python's keywords describe, and its verbs.

use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use serde_json::json;
use textjoin::{AuditOptions, Destination, Files, Format, Source, Spec};

use crate::results::{Found, Outcome};
use crate::spark::SparkTable;
use crate::stream::{Stream, source_of};
use crate::watch::{Watch, raise};

/// The pairs to judge, or else the findings in words, as JSON and as a page.
type Audited = (Option<Stream>, String, String, Option<String>);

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
    fn new(keys: &str, frames: Vec<Option<Bound<PyAny>>>, timeout: Option<f64>, show: Py<PyAny>) -> PyResult<Self> {
        let source = |frame: &Bound<PyAny>| match frame.cast::<SparkTable>() {
            Ok(table) => Ok(table.get().0.clone()),
            Err(_) => source_of("rows", frame),
        };
        let rows = frames.iter().map(|frame| frame.as_ref().map(source).transpose());
        let rows = rows.collect::<PyResult<_>>()?;
        let (mut spec, watch) = (textjoin::spec_of_keys(keys, rows).map_err(raise)?, Watch::new()?);
        spec.monitor = Some(watch.monitor.clone());
        if let Some(timeout) = timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
            watch.monitor.stop_after(timeout);
        }
        Ok(Self { spec, watch, show })
    }

    /// Refuses, before the work, an output that cannot be written or would replace an input.
    fn check_outputs(&self, outputs: Vec<(String, PathBuf)>) -> PyResult<()> {
        let files = outputs.iter().fold(Files::of(&self.spec), |files, (key, path)| files.writing(key, Some(path)));
        files.check().map_err(raise)?;
        outputs.iter().try_for_each(|(_, path)| Destination::open(Some(path)).map(drop)).map_err(raise)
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

    /// Gives `take` the query for the result while its tables exist. Returns what that returns, and the summary in words and as JSON.
    fn run_on_spark(&self, py: Python, take: Py<PyAny>) -> PyResult<(Py<PyAny>, String, String)> {
        let (taken, summary) = self.watch.run(py, Some(&self.show), || {
            let clusters = self.spec.run_on_spark()?;
            Ok((Python::attach(|py| take.call1(py, (clusters.query(),))), clusters.summary()))
        })?;
        Ok((taken?, summary.to_string(), json!(summary).to_string()))
    }

    fn join(&self, py: Python) -> PyResult<Outcome> {
        self.watched(py, || self.spec.join().map(Box::new).map(Found::Pairs))
    }

    fn evaluate(&self, py: Python, truth: PathBuf) -> PyResult<Outcome> {
        self.watched(py, || self.spec.evaluate(truth).map(Box::new).map(Found::Evaluation))
    }

    fn forecast(&self, py: Python, only_join: bool) -> PyResult<Stream> {
        self.watch.run(py, Some(&self.show), || Stream::of(self.spec.forecast(only_join)?))
    }

    /// The keys that name the chosen columns, as JSON: those of each source, and those of the job.
    fn choose(&self, py: Python) -> PyResult<String> {
        let (spec, _) = self.watch.run(py, Some(&self.show), || self.spec.choose_columns())?;
        let own = |Source { rename, id, on, or_on, aliases, attributes, .. }: &Source| json!({ "rename": rename, "id": id, "on": on, "or_on": or_on, "aliases": aliases, "attributes": attributes });
        let sources: Vec<_> = spec.sources.iter().map(own).collect();
        Ok(json!({ "sources": sources, "types": spec.types, "dedupe": spec.dedupe }).to_string())
    }

    fn audit(&self, py: Python, size: usize, seed: u64, answers: Option<PathBuf>) -> PyResult<Audited> {
        let mut options = AuditOptions::default();
        (options.size, options.seed, options.answers) = (size, seed, answers);
        self.watch.run(py, Some(&self.show), || {
            let audit = self.spec.audit(&options)?;
            Ok((audit.pairs().map(Stream::of).transpose()?, audit.to_string(), audit.to_json(), audit.report().ok()))
        })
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
