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
    /// Whether its lookups have the columns of `--emit candidates`.
    is_ranked: bool,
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
        self.with(py, |stored| {
            let answers = stored.lookup_rows(records)?;
            Stream::of(if self.is_ranked {
                textjoin::Stored::candidates(&answers)
            } else {
                textjoin::Stored::answers(&answers, false)
            })
        })
    }
}

#[pymethods]
impl Stored {
    #[new]
    fn new(py: Python, name: &str, url: &str, top: u32, threshold: Option<f64>, is_ranked: bool) -> PyResult<Self> {
        let (url, watch) = (Url::parse(url).map_err(raise)?, Watch::new()?);
        let stored = watch.run(py, None, || textjoin::Stored::at(&url, name, &watch.monitor))?.top(top);
        let stored = threshold.or(is_ranked.then_some(0.0)).into_iter().fold(stored, textjoin::Stored::threshold);
        Ok(Self { open: ManuallyDrop::new((stored.into(), watch)), process: std::process::id(), is_ranked })
    }

    fn lookup(&self, py: Python, texts: Vec<String>) -> PyResult<Stream> {
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        self.with(py, |stored| match self.is_ranked {
            true => Stream::of(textjoin::Stored::candidates(&stored.answer_all(&texts)?)),
            false => Stream::of(textjoin::Stored::table(&texts, &stored.lookup_all(&texts)?)),
        })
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
