//! The native half of the Python package. It passes tables to and from the public API, and `python/textjoin` does the rest.

mod job;
mod results;
mod spark;
mod stored;
mod stream;
mod watch;

use std::ffi::OsString;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: textjoin::Allocator = textjoin::Allocator;

/// Runs the command line, and returns its exit status.
#[pyfunction]
fn command_line(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| textjoin::command_line_of(words))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(command_line, module)?)?;
    module.add_function(wrap_pyfunction!(spark::spark_tables, module)?)?;
    module.add_function(wrap_pyfunction!(results::write_text, module)?)?;
    module.add_class::<spark::SparkTable>()?;
    module.add_class::<job::Job>()?;
    module.add_class::<results::Outcome>()?;
    module.add_class::<stream::Stream>()?;
    module.add_class::<stored::Stored>()
}
