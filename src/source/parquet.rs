//! Reads Parquet.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::basic::{ConvertedType, Type};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::Int96Type;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};
use parquet::record::Field;

use super::Sheet;
use super::expansion::Expansion;
use super::parquet_value::{spell, spell_int96};
use crate::error::{Error, Result};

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
    pub(super) fn add_parquet(&mut self, bytes: Vec<u8>, expansion: Expansion) -> Result<()> {
        // The `parquet` crate's row reader panics on some damaged files.
        IS_READING.set(true);
        let read = catch_unwind(AssertUnwindSafe(|| self.add_row_groups(bytes, expansion)));
        IS_READING.set(false);
        read.unwrap_or_else(|_| Err(ParquetError::General("the file is damaged".into())))
            .map_err(|error| {
                Error::failed(format!("cannot read {} as Parquet: {error}. Export it again, or as CSV", self.name))
            })
            .and_then(|bytes| expansion.check(bytes))
    }

    /// Returns the size of what the file holds. It stops as soon as that is too much.
    fn add_row_groups(&mut self, bytes: Vec<u8>, expansion: Expansion) -> Result<u64, ParquetError> {
        let reader = SerializedFileReader::new(bytes::Bytes::from(bytes))?;
        let schema = reader.metadata().file_metadata().schema_descr();
        if let Some(column) = schema.columns().iter().find(|column| column.converted_type() == ConvertedType::INTERVAL)
        {
            return Err(ParquetError::NYI(format!("the column {} is an interval", column.path())));
        }
        let chunks = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
        let pages = chunks.map(|chunk| chunk.uncompressed_size().unsigned_abs()).fold(0, u64::saturating_add);
        if expansion.check(pages).is_err() {
            return Ok(pages);
        }
        let types = schema.root_schema().get_fields();
        self.header = types.iter().map(|field| field.name().to_owned()).collect();
        for group in 0..reader.num_row_groups() {
            let group = reader.get_row_group(group)?;
            let mut exact_times = Vec::from_iter(types.iter().map(|_| None));
            for (leaf, column) in schema.columns().iter().enumerate() {
                if column.physical_type() == Type::INT96 && schema.get_column_root(leaf).is_primitive() {
                    exact_times[schema.get_column_root_idx(leaf)] = Some(int96_times(&*group, leaf)?);
                }
            }
            for row in group.get_row_iter(None)? {
                let fields = row?.into_columns().into_iter().zip(types).zip(&mut exact_times);
                let cells = fields.map(|(((_, field), of_type), times)| match (field, times) {
                    (Field::TimestampMillis(_), Some(times)) => times.next().unwrap_or_default(),
                    (field, _) => spell(field, of_type),
                });
                self.push_row(self.len() as u64 + 1, cells);
                if expansion.check(self.bytes()).is_err() {
                    return Ok(self.bytes());
                }
            }
        }
        Ok(self.bytes())
    }
}

/// The values of a column of Spark's timestamps, which the reader of rows would cut to milliseconds.
fn int96_times(group: &dyn RowGroupReader, leaf: usize) -> Result<impl Iterator<Item = String> + use<>, ParquetError> {
    const BATCH: usize = 4096;
    let mut reader = get_typed_column_reader::<Int96Type>(group.get_column_reader(leaf)?);
    let batch = move || {
        let mut values = Vec::new();
        let read = reader.read_records(BATCH, Some(&mut Vec::new()), Some(&mut Vec::new()), &mut values);
        // The reader of rows reports any damage.
        read.is_ok_and(|(rows, ..)| rows > 0).then_some(values)
    };
    Ok(std::iter::from_fn(batch).flatten().map(|time| spell_int96(&time)))
}
