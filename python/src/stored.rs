//! A connection to a stored result.

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::prelude::*;
use textjoin::{Error, Source, Url};

use crate::stream::{Stream, source_of};
use crate::watch::{Watch, lock, raise};

#[pyclass(frozen)]
pub(crate) struct Stored {
    open: ManuallyDrop<(Mutex<textjoin::Stored>, Watch)>,
    /// The process that has opened the connection.
    #[pyo3(get)]
    process: u32,
}

impl Drop for Stored {
    fn drop(&mut self) {
        // A forked child must not close the socket that its parent still uses, or wait for threads that it lacks.
        if self.process == std::process::id() {
            // SAFETY: the value is not used again.
            unsafe { ManuallyDrop::drop(&mut self.open) }
        }
    }
}

impl Stored {
    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut textjoin::Stored) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let (stored, watch) = &*self.open;
        watch.run(py, None, || work(&mut lock(stored)))
    }

    fn answers(&self, py: Python, records: &Source) -> PyResult<Stream> {
        self.with(py, |stored| Stream::of(textjoin::Stored::answers(&stored.lookup_rows(records)?, false)))
    }
}

#[pymethods]
impl Stored {
    #[new]
    fn new(py: Python, name: &str, url: &str, top: u32, threshold: Option<f64>) -> PyResult<Self> {
        let (url, watch) = (Url::parse(url).map_err(raise)?, Watch::new()?);
        let stored = watch.run(py, None, || textjoin::Stored::at(&url, name, &watch.monitor))?.top(top);
        let stored = threshold.into_iter().fold(stored, textjoin::Stored::threshold);
        Ok(Self { open: ManuallyDrop::new((stored.into(), watch)), process: std::process::id() })
    }

    fn lookup(&self, py: Python, texts: Vec<String>) -> PyResult<Stream> {
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        self.with(py, |stored| Stream::of(textjoin::Stored::table(&texts, &stored.lookup_all(&texts)?)))
    }

    fn lookup_rows(&self, py: Python, records: Bound<PyAny>) -> PyResult<Stream> {
        self.answers(py, &source_of("the records", &records)?)
    }

    fn lookup_file(&self, py: Python, path: PathBuf) -> PyResult<Stream> {
        self.answers(py, &Source::file(path).map_err(raise)?)
    }

    /// The explanation in words and as JSON.
    fn explain(&self, py: Python, left: &str, right: &str) -> PyResult<(String, String)> {
        let explanation = self.with(py, |stored| stored.explain(left, right))?;
        Ok((explanation.to_string(), explanation.to_json(false)))
    }
}
