//! Reads Parquet.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::basic::ConvertedType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::Value;

use super::Sheet;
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
    pub(super) fn add_parquet(&mut self, bytes: Vec<u8>) -> Result<()> {
        // The `parquet` crate's row reader panics on some damaged files.
        IS_READING.set(true);
        let read = catch_unwind(AssertUnwindSafe(|| self.add_row_groups(bytes)));
        IS_READING.set(false);
        read.unwrap_or_else(|_| Err(ParquetError::General("the file is damaged".into()))).map_err(|error| {
            Error::failed(format!("cannot read {} as Parquet: {error}. Export it again, or as CSV", self.name))
        })
    }

    fn add_row_groups(&mut self, bytes: Vec<u8>) -> Result<(), ParquetError> {
        let reader = SerializedFileReader::new(bytes::Bytes::from(bytes))?;
        let schema = reader.metadata().file_metadata().schema_descr();
        if let Some(column) = schema.columns().iter().find(|column| column.converted_type() == ConvertedType::INTERVAL)
        {
            return Err(ParquetError::NYI(format!("the column {} is an interval", column.path())));
        }
        self.header = schema.root_schema().get_fields().iter().map(|field| field.name().to_owned()).collect();
        for (number, row) in (1..).zip(reader.get_row_iter(None)?) {
            self.push_row(number, row?.into_columns().into_iter().map(|(_, field)| spell(field)));
        }
        Ok(())
    }
}

fn spell(field: Field) -> String {
    match field {
        Field::Str(text) => text,
        // Some writers store text as plain bytes. Bytes that are not UTF-8 are printed like a database's binary values.
        Field::Bytes(bytes) => match bytes.as_utf8() {
            Ok(text) if !text.contains('\0') => text.to_owned(),
            _ => bytes.data().iter().map(|byte| format!("{byte:02x}")).collect(),
        },
        // A data frame stores a column of integers as floats if a value is missing. Print 7, because the id 7.0 differs
        // from it.
        Field::Double(number) if number.is_finite() => number.to_string(),
        Field::Float(number) if number.is_finite() => number.to_string(),
        other => match other.to_json_value() {
            Value::Null => String::new(),
            Value::String(text) => text,
            value => value.to_string(),
        },
    }
}
