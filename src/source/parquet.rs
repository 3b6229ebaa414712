//! Reads Parquet.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow_array::RecordBatchReader;
use arrow_schema::{DataType, FieldRef, Schema, TimeUnit};
use arrow_select::coalesce::BatchCoalescer;
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::{ConvertedType, Type};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::Int96Type;
use parquet::errors::ParquetError;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::expansion::Expansion;
use super::{Sheet, Sought};
use crate::error::{Error, Result};

const BATCH_ROWS: usize = 1 << 16;

thread_local!(static IS_READING: Cell<bool> = const { Cell::new(false) });

/// Stops a damaged file from printing a panic message above its error. The panic hook is global to the process, so only
/// the binary calls this.
pub(crate) fn hide_caught_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !IS_READING.get() {
            report(panic);
        }
    }));
}

impl Sheet {
    pub(super) fn add_parquet(&mut self, bytes: Vec<u8>, sought: &Sought, expansion: Expansion) -> Result<()> {
        // The `parquet` crate panics on some damaged files.
        IS_READING.set(true);
        let read = catch_unwind(AssertUnwindSafe(|| self.add_row_groups(bytes.into(), sought, expansion)));
        IS_READING.set(false);
        read.unwrap_or_else(|_| Err(ParquetError::General("the file is damaged".into())))
            .map_err(|error| {
                Error::failed(format!("cannot read {} as Parquet: {error}. Export it again, or as CSV", self.name))
            })
            .and_then(|bytes| expansion.check(bytes))
    }

    /// Returns the size of what the file holds. It stops as soon as that is too much.
    fn add_row_groups(&mut self, bytes: Bytes, sought: &Sought, expansion: Expansion) -> Result<u64, ParquetError> {
        let metadata = ArrowReaderMetadata::load(&bytes, ArrowReaderOptions::new())?;
        let pages_of = |group: &RowGroupMetaData| {
            group.columns().iter().map(|chunk| chunk.uncompressed_size().unsigned_abs()).fold(0, u64::saturating_add)
        };
        let pages = metadata.metadata().row_groups().iter().map(pages_of);
        let (all_pages, most_pages) = (pages.clone().fold(0, u64::saturating_add), pages.max().unwrap_or_default());
        if expansion.check(all_pages).is_err() {
            return Ok(all_pages);
        }
        let metadata = with_instants(metadata, &bytes)?;
        let (schema, leaves) = (metadata.schema().clone(), metadata.parquet_schema());
        let columns = self.set_schema(&schema, sought);
        let is_read = |leaf: &usize| columns.contains(&leaves.get_column_root_idx(*leaf));
        let mut read = (0..leaves.num_columns()).filter(is_read).map(|leaf| leaves.column(leaf));
        // Arrow's reader would drop the months of an interval.
        if let Some(column) = read.find(|column| column.converted_type() == ConvertedType::INTERVAL) {
            return Err(ParquetError::NYI(format!("the column {} is an interval", column.path())));
        }
        let projection = ProjectionMask::roots(leaves, columns.iter().copied());
        // Each row may repeat the longest value of a dictionary, so few rows are decoded before the size is checked.
        let rows_at_once = (expansion.limit() / most_pages.max(1)).clamp(1, BATCH_ROWS as u64) as usize;
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes, metadata)
            .with_projection(projection)
            .with_batch_size(rows_at_once)
            .build()?;
        let mut whole = BatchCoalescer::new(reader.schema(), BATCH_ROWS);
        for batch in reader {
            let batch = batch?;
            self.add_spelled(&batch, &columns);
            if expansion.check(self.bytes()).is_err() {
                return Ok(self.bytes());
            }
            whole.push_batch(batch)?;
        }
        whole.finish_buffered_batch()?;
        while let Some(batch) = whole.next_completed_batch() {
            self.add_typed(&batch, &columns);
        }
        Ok(self.bytes())
    }
}

/// Spark's INT96 timestamps are instants. Arrow reads them as nanoseconds by default, which overflow after the year 2262,
/// so they are read as microseconds unless a value needs more.
fn with_instants(metadata: ArrowReaderMetadata, bytes: &Bytes) -> Result<ArrowReaderMetadata, ParquetError> {
    let (leaves, mut fields): (_, Vec<FieldRef>) = (metadata.parquet_schema(), metadata.schema().fields().to_vec());
    for leaf in (0..leaves.num_columns()).filter(|leaf| leaves.column(*leaf).physical_type() == Type::INT96) {
        let field = &mut fields[leaves.get_column_root_idx(leaf)];
        if !field.data_type().is_nested() {
            let unit = if needs_nanoseconds(bytes, leaf)? { TimeUnit::Nanosecond } else { TimeUnit::Microsecond };
            *field = field.as_ref().clone().with_data_type(DataType::Timestamp(unit, Some("UTC".into()))).into();
        }
    }
    if fields[..] == metadata.schema().fields()[..] {
        return Ok(metadata);
    }
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    ArrowReaderMetadata::try_new(metadata.metadata().clone(), options)
}

fn needs_nanoseconds(bytes: &Bytes, leaf: usize) -> Result<bool, ParquetError> {
    let (file, mut values) = (SerializedFileReader::new(bytes.clone())?, Vec::new());
    for group in 0..file.num_row_groups() {
        let mut reader = get_typed_column_reader::<Int96Type>(file.get_row_group(group)?.get_column_reader(leaf)?);
        while reader.read_records(BATCH_ROWS, Some(&mut Vec::new()), Some(&mut Vec::new()), &mut values)?.0 > 0 {
            // The first two words are the nanoseconds of the day.
            if values.drain(..).any(|time| (u64::from(time.data()[1]) << 32 | u64::from(time.data()[0])) % 1000 != 0) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
