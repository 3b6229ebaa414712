//! A connection to a stored result.

use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::prelude::*;
use textjoin::{Source, Url};

use crate::results::{Columns, columns};
use crate::watch::{Watch, lock, raise};

#[pyclass(frozen)]
pub(crate) struct Stored {
    stored: Mutex<textjoin::Stored>,
    watch: Watch,
}

impl Stored {
    fn answers<'py>(&self, py: Python<'py>, records: &Source) -> PyResult<Columns<'py>> {
        let answers = self.watch.run(py, None, || lock(&self.stored).lookup_rows(records))?;
        let table = textjoin::Stored::answers(&answers, false);
        columns(py, &Vec::from(table.columns()), table)
    }
}

#[pymethods]
impl Stored {
    #[new]
    fn new(py: Python, name: &str, url: &str, top: u32, threshold: Option<f64>) -> PyResult<Self> {
        let (url, watch) = (Url::parse(url).map_err(raise)?, Watch::new());
        let stored = watch.run(py, None, || textjoin::Stored::at(&url, name, &watch.monitor))?.top(top);
        Ok(Self { stored: threshold.into_iter().fold(stored, textjoin::Stored::threshold).into(), watch })
    }

    fn lookup<'py>(&self, py: Python<'py>, texts: Vec<String>) -> PyResult<Columns<'py>> {
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let found = self.watch.run(py, None, || lock(&self.stored).lookup_all(&texts))?;
        let table = textjoin::Stored::table(&texts, &found);
        columns(py, &Vec::from(table.columns()), table)
    }

    fn lookup_rows<'py>(&self, py: Python<'py>, names: Vec<String>, rows: Vec<Vec<String>>) -> PyResult<Columns<'py>> {
        self.answers(py, &Source::rows("the records", names, rows))
    }

    fn lookup_file<'py>(&self, py: Python<'py>, path: PathBuf) -> PyResult<Columns<'py>> {
        self.answers(py, &Source::file(path).map_err(raise)?)
    }

    /// The explanation in words and as JSON.
    fn explain(&self, py: Python, left: &str, right: &str) -> PyResult<(String, String)> {
        let explanation = self.watch.run(py, None, || lock(&self.stored).explain(left, right))?;
        Ok((explanation.to_string(), explanation.to_json(false)))
    }
}
