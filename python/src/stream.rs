//! Passes tables to and from Python through Arrow's C stream interface.

use std::ffi::CStr;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use textjoin::arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use textjoin::arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use textjoin::arrow_schema::{ArrowError, SchemaRef};
use textjoin::{Error, Source, Table};

use crate::watch::FailedError;

const CAPSULE: &CStr = c"arrow_array_stream";

pub(crate) fn source_of(name: &str, table: &Bound<PyAny>) -> PyResult<Source> {
    let capsule = table.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(CAPSULE))?;
    let unreadable = |error: ArrowError| FailedError::new_err(format!("cannot read the frame: {error}"));
    // SAFETY: a capsule of this name holds a stream, which its consumer may move out of it.
    let reader = unsafe { RecordBatchStreamReader::from_raw(pointer.as_ptr().cast()) }.map_err(unreadable)?;
    let schema = reader.schema();
    Ok(Source::arrow(name, schema, reader.collect::<Result<_, _>>().map_err(unreadable)?))
}

/// A result that any library which speaks Arrow can read.
#[pyclass(frozen)]
pub(crate) struct Stream(SchemaRef, Vec<RecordBatch>);

impl Stream {
    pub(crate) fn of(table: Table) -> Result<Self, Error> {
        table.into_arrow().map(|(schema, batches)| Self(schema, batches))
    }
}

#[pymethods]
impl Stream {
    /// The interface lets a producer ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let reader = RecordBatchIterator::new(self.1.clone().into_iter().map(Ok), self.0.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), CAPSULE)
    }
}
