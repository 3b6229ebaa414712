//! Writes Parquet.

use std::io::{self, Write};

use arrow_schema::{DataType, FieldRef, TimeUnit};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;

use super::arrow::Batches;

pub(super) fn write(batches: &Batches, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&encode(batches).map_err(io::Error::other)?)
}

fn encode(batches: &Batches) -> Result<Vec<u8>> {
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batches.schema.clone(), Some(properties))?;
    for batch in batches.iter() {
        writer.write(&batch?)?;
    }
    writer.into_inner()
}

/// The nearest type that Parquet has. Other readers would take seconds for plain integers.
pub(super) fn storable(data_type: &DataType) -> Option<DataType> {
    let field =
        |field: &FieldRef| Some(FieldRef::new(field.as_ref().clone().with_data_type(storable(field.data_type())?)));
    Some(match data_type {
        DataType::Timestamp(TimeUnit::Second, zone) => DataType::Timestamp(TimeUnit::Millisecond, zone.clone()),
        DataType::Time32(TimeUnit::Second) => DataType::Time32(TimeUnit::Millisecond),
        DataType::Date64 => DataType::Date32,
        DataType::List(element) | DataType::ListView(element) => DataType::List(field(element)?),
        DataType::LargeList(element) | DataType::LargeListView(element) => DataType::LargeList(field(element)?),
        DataType::FixedSizeList(element, length) => DataType::FixedSizeList(field(element)?, *length),
        DataType::Map(entries, is_sorted) => DataType::Map(field(entries)?, *is_sorted),
        DataType::Struct(fields) if !fields.is_empty() => {
            DataType::Struct(fields.iter().map(field).collect::<Option<_>>()?)
        }
        DataType::Dictionary(_, values) if !values.is_string() => storable(values)?,
        DataType::Decimal128(_, ..0) | DataType::Decimal256(_, ..0) => return None,
        DataType::Struct(_) | DataType::Union(..) | DataType::RunEndEncoded(..) => return None,
        DataType::Interval(_) => return None,
        other => other.clone(),
    })
}
