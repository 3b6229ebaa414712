//! What a verb has found.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyString;
use textjoin::{Choice, Clusters, Destination, Error, ErrorKind, Evaluation, Format, Pairs, Table};

use crate::stream::Stream;
use crate::watch::{UsageError, Watch, raise};

/// A value's source, its column there, and its row.
type Origin<'py> = (usize, Option<Bound<'py, PyString>>, usize);

pub(crate) enum Found {
    Clusters(Box<Clusters>),
    Pairs(Box<Pairs>),
    Evaluation(Box<Evaluation>),
}

#[pyclass(frozen)]
pub(crate) struct Outcome(pub(crate) Found);

impl Outcome {
    fn table(&self) -> Table<'_> {
        match &self.0 {
            Found::Clusters(clusters) => clusters.table(),
            Found::Pairs(pairs) => pairs.table(),
            Found::Evaluation(evaluation) => evaluation.measures(),
        }
    }

    fn page(&self) -> Result<String, Error> {
        match &self.0 {
            Found::Clusters(clusters) => clusters.report(),
            _ => Err(Error::new(ErrorKind::Usage, "only the result of run or match has a report")),
        }
    }
}

#[pymethods]
impl Outcome {
    fn stream(&self, py: Python) -> PyResult<Stream> {
        Watch::new()?.run(py, None, || Stream::of(self.table()))
    }

    /// For each column, where each of its values is in a frame. A column that has no such value has an empty list.
    fn origins<'py>(&self, py: Python<'py>) -> Vec<Vec<Option<Origin<'py>>>> {
        let table = self.table();
        let mut columns = vec![Vec::new(); table.columns().len()];
        for row in table.origins() {
            for (column, origin) in columns.iter_mut().zip(row) {
                column.push(origin.map(|at| (at.source, at.column.map(|name| PyString::intern(py, name)), at.row)));
            }
        }
        columns.iter_mut().filter(|column| column.iter().all(Option::is_none)).for_each(Vec::clear);
        columns
    }

    /// The summary in words and as JSON.
    fn summary(&self) -> (String, String) {
        let summary = match &self.0 {
            Found::Clusters(clusters) => clusters.summary(),
            Found::Pairs(pairs) => pairs.summary(),
            Found::Evaluation(evaluation) => evaluation.summary().unwrap_or_default(),
        };
        (summary.to_string(), serde_json::json!(summary).to_string())
    }

    fn report(&self, py: Python) -> PyResult<String> {
        Watch::new()?.run(py, None, || self.page())
    }

    /// Writes the table to a file, and returns the warnings.
    fn write(&self, py: Python, path: PathBuf, format: Option<&str>, is_raw: bool) -> PyResult<Vec<String>> {
        let unknown =
            |name| UsageError::new_err(format!("{name:?} is no format. Name csv, tsv, jsonl, parquet or xlsx"));
        let format = format.map(|name| Format::named(name).ok_or_else(|| unknown(name))).transpose()?;
        let watch = Watch::new()?;
        watch.run(py, None, || {
            let file = Destination::open(Some(&path))?;
            let mut style = file.style(format)?;
            style.is_raw = is_raw;
            file.write(|out| self.table().write(out, style, &watch.monitor))
        })?;
        Ok(watch.monitor.warnings())
    }
}

/// Replaces a file whole.
#[pyfunction]
pub(crate) fn write_text(path: PathBuf, text: &str) -> PyResult<()> {
    Destination::open(Some(&path)).and_then(|file| file.write_text(text)).map_err(raise)
}
