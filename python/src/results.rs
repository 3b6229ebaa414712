//! What a verb has found, as lists of Python values.

use std::io::Write;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyList;
use textjoin::{Cell, Choice, Clusters, Error, Evaluation, Format, Monitor, Pairs, Style, Table};

use crate::watch::{FailedError, UsageError, raise};

/// The name and the values of each column.
pub(crate) type Columns<'py> = Vec<(String, Bound<'py, PyList>)>;

pub(crate) fn columns<'py, 'c>(
    py: Python<'py>,
    names: &[String],
    rows: impl Iterator<Item = Vec<Cell<'c>>>,
) -> PyResult<Columns<'py>> {
    let columns: Columns = names.iter().map(|name| (name.clone(), PyList::empty(py))).collect();
    for row in rows {
        for ((_, values), cell) in columns.iter().zip(row) {
            match cell {
                Cell::Text(text) => values.append(text),
                Cell::Count(count) => values.append(count),
                Cell::Figure(_) => values.append(cell.to_string().parse::<f64>()?),
                _ => values.append(py.None()),
            }?;
        }
    }
    Ok(columns)
}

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
}

#[pymethods]
impl Outcome {
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Columns<'py>> {
        let table = self.table();
        columns(py, &Vec::from(table.columns()), table)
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
        match &self.0 {
            Found::Clusters(clusters) => py.detach(|| clusters.report()).map_err(raise),
            _ => Err(UsageError::new_err("only the result of run or match has a report")),
        }
    }

    /// Writes the table to a file, and returns the warnings.
    fn write(&self, py: Python, path: PathBuf, format: &str, is_raw: bool) -> PyResult<Vec<String>> {
        let unknown = || UsageError::new_err(format!("{format:?} is no format. Name csv, tsv, jsonl, parquet or xlsx"));
        let (mut style, monitor) = (Style::from(Format::named(format).ok_or_else(unknown)?), Monitor::default());
        style.is_raw = is_raw;
        let write = || {
            let mut file = std::io::BufWriter::new(std::fs::File::create(&path)?);
            self.table().write(&mut file, style, &monitor).and_then(|()| file.flush())
        };
        py.detach(write).map_err(|error| match error.downcast::<Error>() {
            Ok(error) => raise(error),
            Err(error) => FailedError::new_err(format!("cannot write the output: {error}")),
        })?;
        Ok(monitor.warnings())
    }
}
