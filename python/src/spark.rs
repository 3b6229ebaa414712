//! A table of the Spark session that Python holds, and a run on that session.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use pyo3::prelude::*;
use textjoin::{Error, ErrorKind, Source, SparkSession, Url};

use crate::watch::raise;

/// An object of `textjoin._spark.Session`, and its commands.
struct Lent(AssertUnwindSafe<Py<PyAny>>, Vec<Vec<String>>);

impl SparkSession for Lent {
    fn sql(&self, statement: &str) -> Result<Vec<Vec<Option<String>>>, Error> {
        Python::attach(|py| {
            let rows = self.0.call_method1(py, "sql", (statement,)).and_then(|rows| rows.extract(py));
            // After its first line, a message of Spark has the plan or a stack trace.
            rows.map_err(|error| {
                Error::new(ErrorKind::Failed, error.value(py).to_string().trim().lines().next().unwrap_or_default())
            })
        })
    }

    fn commands(&self) -> Vec<Vec<String>> {
        self.1.clone()
    }
}

#[pyclass(frozen)]
pub(crate) struct SparkTable(pub(crate) Source);

/// The tables or views of these names.
#[pyfunction]
pub(crate) fn spark_tables(
    session: Py<PyAny>,
    commands: Vec<Vec<String>>,
    names: Vec<String>,
) -> PyResult<Vec<SparkTable>> {
    let url = Url::of_session(Arc::new(Lent(AssertUnwindSafe(session), commands)));
    names.iter().map(|name| Source::table_at(Some(url.clone()), name).map(SparkTable).map_err(raise)).collect()
}
