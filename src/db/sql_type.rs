//! The Arrow type that holds the values of an SQL type.

use arrow_schema::{DECIMAL128_MAX_PRECISION, DECIMAL256_MAX_PRECISION, DataType, TimeUnit};

use crate::typed::UNBOUNDED_DECIMAL;

/// Reads the names that the databases share or do not contest. Any other type, such as `uuid` or `json`, is text.
pub(super) fn arrow_type(declared: &str) -> DataType {
    let declared = declared.to_lowercase();
    if let Some(element) = declared.strip_suffix("[]") {
        return DataType::new_list(arrow_type(element), true);
    }
    let integer = |signed, unsigned| if declared.contains("unsigned") { unsigned } else { signed };
    match declared.split(['(', ' ']).next().unwrap_or_default() {
        "boolean" => DataType::Boolean,
        "tinyint" => integer(DataType::Int8, DataType::UInt8),
        "smallint" | "year" => integer(DataType::Int16, DataType::UInt16),
        "mediumint" | "int" | "integer" => integer(DataType::Int32, DataType::UInt32),
        "bigint" => integer(DataType::Int64, DataType::UInt64),
        "real" | "float" => DataType::Float32,
        "double" => DataType::Float64,
        "numeric" | "decimal" => decimal(&declared).unwrap_or(UNBOUNDED_DECIMAL),
        "date" => DataType::Date32,
        "time" if !declared.contains("with time zone") => DataType::Time64(TimeUnit::Microsecond),
        "timestamp" | "timestamp_ntz" | "datetime" => {
            DataType::Timestamp(TimeUnit::Microsecond, declared.contains("with time zone").then(|| "UTC".into()))
        }
        _ => DataType::Utf8,
    }
}

fn decimal(declared: &str) -> Option<DataType> {
    let (precision, scale) = declared.split(['(', ')']).nth(1)?.split_once(',')?;
    let (precision, scale): (u8, u8) = (precision.trim().parse().ok()?, scale.trim().parse().ok()?);
    match precision {
        _ if scale > precision || precision > DECIMAL256_MAX_PRECISION => None,
        ..=DECIMAL128_MAX_PRECISION => Some(DataType::Decimal128(precision, scale as i8)),
        _ => Some(DataType::Decimal256(precision, scale as i8)),
    }
}
