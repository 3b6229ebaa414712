//! Writes Parquet.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::Cell;
use super::typed::{Typed, ValueType};
use crate::text::value::Time;

const GROUP_ROWS: usize = 1 << 17;
const MICROSECONDS_A_DAY: i64 = 86_400_000_000;

pub(super) fn write(table: &Typed, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&encode(table).map_err(io::Error::other)?)
}

fn encode(table: &Typed) -> Result<Vec<u8>> {
    let fields = table.columns.iter().map(|(name, of_type)| field(name, *of_type).map(Arc::new));
    let schema = Type::group_type_builder("textjoin").with_fields(fields.collect::<Result<_>>()?).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties))?;
    let microseconds = |text: &str| Some((Time::parse(text)?.nanoseconds() / 1000) as i64);
    for rows in table.rows.chunks(GROUP_ROWS) {
        let mut group = writer.next_row_group()?;
        for (place, (_, of_type)) in table.columns.iter().enumerate() {
            let (Some(column), cells) = (group.next_column()?, rows.iter().map(|row| row[place])) else { break };
            match of_type {
                ValueType::Integer => fill::<Int64Type>(column, cells, |text| text.parse().ok()),
                ValueType::Real => fill::<DoubleType>(column, cells, |text| text.parse().ok()),
                ValueType::Date => {
                    fill::<Int32Type>(column, cells, |text| Some((microseconds(text)? / MICROSECONDS_A_DAY) as i32))
                }
                ValueType::LocalTime | ValueType::ZonedTime => fill::<Int64Type>(column, cells, microseconds),
                ValueType::Text => fill::<ByteArrayType>(column, cells, |text| Some(text.into())),
            }?;
        }
        group.close()?;
    }
    writer.into_inner()
}

fn field(name: &str, of_type: ValueType) -> Result<Type> {
    let (physical, logical) = match of_type {
        ValueType::Integer => (Physical::INT64, None),
        ValueType::Real => (Physical::DOUBLE, None),
        ValueType::Date => (Physical::INT32, Some(LogicalType::Date)),
        ValueType::LocalTime => (Physical::INT64, Some(LogicalType::timestamp(false, TimeUnit::MICROS))),
        ValueType::ZonedTime => (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MICROS))),
        ValueType::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    Type::primitive_type_builder(name, physical)
        .with_repetition(Repetition::OPTIONAL)
        .with_logical_type(logical)
        .build()
}

fn fill<'c, T: DataType>(
    mut column: SerializedColumnWriter,
    cells: impl Iterator<Item = Cell<'c>>,
    parse: impl Fn(&str) -> Option<T::T>,
) -> Result<()> {
    let values: Vec<Option<T::T>> = cells.map(|cell| parse(&cell.text()).filter(|_| cell != Cell::Blank)).collect();
    let levels: Vec<i16> = values.iter().map(|value| value.is_some().into()).collect();
    column.typed::<T>().write_batch(&values.into_iter().flatten().collect::<Vec<_>>(), Some(&levels), None)?;
    column.close()
}
