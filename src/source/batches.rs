//! Reads Arrow batches, from Parquet or from memory.

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};

use super::sheet::Chunk;
use super::{Sheet, Sought};
use crate::error::{Error, Result};
use crate::typed::{TypedColumn, spell};

impl Sheet {
    pub(super) fn of_batches(name: &str, schema: &SchemaRef, batches: &[RecordBatch], sought: &Sought) -> Result<Self> {
        let mut sheet = Self::named(name);
        let columns = sheet.set_schema(schema, sought);
        for batch in batches {
            let batch = (batch.clone().with_schema(schema.clone()).and_then(|batch| batch.project(&columns)))
                .map_err(|error| Error::usage(format!("{name}: {error}. Give every batch the schema of the source")))?;
            sheet.add_spelled(&batch, &columns);
            sheet.add_typed(&batch, &columns);
        }
        Ok(sheet)
    }

    /// Takes the header from a schema. Returns the places of the columns that the job reads.
    pub(super) fn set_schema(&mut self, schema: &Schema, sought: &Sought) -> Vec<usize> {
        self.header = schema.fields().iter().map(|field| field.name().clone()).collect();
        self.fields = schema.fields().iter().cloned().enumerate().collect();
        (0..self.header.len()).filter(|column| sought.reads(&self.header[*column])).collect()
    }

    /// Adds the texts of a batch's rows. `columns` has the place in the header of each of its columns.
    pub(super) fn add_spelled(&mut self, batch: &RecordBatch, columns: &[usize]) {
        let typed = columns.iter().zip(batch.schema_ref().fields()).zip(batch.columns());
        for row in 0..batch.num_rows() {
            let cells = typed.clone().map(|((column, field), array)| (*column, spell(field, array, row)));
            self.push_cells(self.len() as u64 + 1, cells);
        }
    }

    /// Adds the typed values of the next rows whose texts have been added.
    pub(super) fn add_typed(&mut self, batch: &RecordBatch, columns: &[usize]) {
        let typed = batch.schema_ref().fields().iter().zip(batch.columns());
        let typed = typed.map(|(field, array)| TypedColumn { field: field.clone(), array: array.clone() });
        self.chunks.push(Chunk { rows: batch.num_rows(), columns: columns.iter().copied().zip(typed).collect() });
    }
}
