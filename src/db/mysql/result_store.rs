//! Stored results on MySQL.

use arrow_schema::DataType;

use super::Mysql;
use crate::db::backend::{Backend, FORMAT, NewColumn, NewTable, ResultStore};
use crate::db::catalog::ColumnKind;
use crate::db::cell::Cell;
use crate::db::connection::Connection;
use crate::error::{Error, Result};

/// Some servers demand a primary key, and replicas are slow without one.
const HIDDEN_KEY: &str = " /*!80023 , textjoin_row BIGINT AUTO_INCREMENT INVISIBLE PRIMARY KEY */ \
     /*M!100303 , textjoin_row BIGINT AUTO_INCREMENT INVISIBLE PRIMARY KEY */";

/// The bytes that InnoDB has for the kept columns of a row, in its usual pages of 16 kB.
const ROW_BYTES: usize = 7_900;
/// What InnoDB reserves in the row for a long text.
const TEXT_BYTES: usize = 42;
/// The most digits of a decimal, and the most of them after the point.
const DECIMAL_LIMITS: (usize, usize) = (65, 30);

impl ResultStore for Mysql {
    fn schema_query(&self) -> &'static str {
        "SELECT CAST(SCHEMA_NAME AS CHAR) FROM information_schema.SCHEMATA \
         WHERE SCHEMA_NAME = COALESCE(NULLIF(?, ''), DATABASE())"
    }

    fn comment_query(&self) -> &'static str {
        "SELECT CAST(TABLE_COMMENT AS CHAR) FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?"
    }

    fn try_lock(&self, connection: &mut Connection, key: u64) -> Result<bool> {
        connection.is_true(&format!("SELECT GET_LOCK('textjoin_into_{key:016x}', 0)"))
    }

    fn begin(&self, connection: &mut Connection) -> Result<()> {
        // Without strict mode, a value that does not fit is truncated with no error. The server's other modes would
        // refuse or change what a source may hold, such as zero dates and empty strings.
        connection.execute("SET SESSION sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'")?;
        // Gap locks would block other results in the shared tables, but a server that logs statements needs them.
        if connection.is_true("SELECT @@log_bin AND @@binlog_format = 'STATEMENT'")? {
            return connection.execute("START TRANSACTION");
        }
        connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED; START TRANSACTION")
    }

    fn migrations(&self) -> [&'static str; FORMAT] {
        [
            include_str!("../../../migrations/mysql/0001_stored_results.sql"),
            include_str!("../../../migrations/mysql/0002_derived_model.sql"),
        ]
    }

    /// Each statement of a migration commits by itself, and two sessions can safely run it at once.
    fn lock_migrations(&self, _: &mut Connection) -> Result<()> {
        Ok(())
    }

    /// Every attempt fails, but the server checks the right before it finds the repeated column or the missing table.
    fn check_create(&self, connection: &mut Connection, _: &str, table: &str, writes: &[String]) -> Result<()> {
        let create = format!("CREATE TABLE {table} (id INT, id INT)");
        let mut errors = [&create].into_iter().chain(writes).filter_map(|attempt| connection.execute(attempt).err());
        errors.find(Error::is_forbidden).map_or(Ok(()), Err)
    }

    fn quick_hash(&self, text: &str) -> String {
        format!("CRC32({text})")
    }

    fn row_hash(&self, texts: &[String]) -> String {
        format!("CAST(CONV(LEFT(SHA2({}, 256), 15), 16, 10) AS UNSIGNED)", self.json_array(texts))
    }

    fn has_transactional_ddl(&self) -> bool {
        false
    }

    /// An index on an id is made anew, because a longer id may need one on a prefix.
    fn retype_ids(&self, new: &NewTable) -> Option<String> {
        let retype = |column| {
            let index = new
                .indexed
                .contains(column)
                .then(|| format!(", DROP INDEX {column}, ADD INDEX ({column}{})", id_prefix(new)));
            format!("MODIFY {column} {} NOT NULL{}", new.id_type, index.unwrap_or_default())
        };
        Some(format!("ALTER TABLE {} {}", new.table, new.id_columns.iter().map(retype).collect::<Vec<_>>().join(", ")))
    }

    /// The catalog shows the grants of others only to a user who may read the database `mysql`.
    fn readers_query(&self) -> Option<&'static str> {
        Some(
            "SELECT CAST(GRANTEE AS CHAR) FROM ( \
               SELECT GRANTEE, TABLE_SCHEMA, NULL AS TABLE_NAME, PRIVILEGE_TYPE FROM information_schema.SCHEMA_PRIVILEGES \
               UNION SELECT GRANTEE, TABLE_SCHEMA, TABLE_NAME, PRIVILEGE_TYPE FROM information_schema.TABLE_PRIVILEGES) g \
             WHERE ? LIKE TABLE_SCHEMA AND (TABLE_NAME = ? OR TABLE_NAME IS NULL) AND PRIVILEGE_TYPE = 'SELECT' \
             AND CAST(REPLACE(GRANTEE, '''', '') AS BINARY) <> CAST(CURRENT_USER() AS BINARY)",
        )
    }

    fn long_text_type(&self) -> &'static str {
        "longtext COLLATE utf8mb4_bin"
    }

    fn column_type(&self, data_type: &DataType) -> Option<String> {
        use DataType::*;
        let name = match data_type {
            Boolean => "tinyint(1)",
            Int8 => "tinyint",
            Int16 => "smallint",
            Int32 => "int",
            Int64 => "bigint",
            UInt8 => "tinyint unsigned",
            UInt16 => "smallint unsigned",
            UInt32 => "int unsigned",
            UInt64 => "bigint unsigned",
            Float16 | Float32 => "float",
            Float64 => "double",
            Decimal32(digits, places)
            | Decimal64(digits, places)
            | Decimal128(digits, places)
            | Decimal256(digits, places) => {
                let (digits, places) = (usize::from(*digits), usize::try_from(*places).ok()?);
                let fits = digits <= DECIMAL_LIMITS.0 && places <= DECIMAL_LIMITS.1.min(digits);
                return fits.then(|| format!("decimal({digits},{places})"));
            }
            Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => "longblob",
            Date32 | Date64 => "date",
            Time32(_) | Time64(_) => "time(6)",
            // TIMESTAMP ends in 2038, so an instant is stored as its time in UTC.
            Timestamp(..) => "datetime(6)",
            _ => return None,
        };
        Some(name.to_owned())
    }

    /// The places never shrink, so that the table is seldom altered.
    fn exact_type(&self, whole: usize, places: usize, existing: Option<&str>) -> Option<String> {
        let (digits, most_places) = DECIMAL_LIMITS;
        let old = existing.and_then(|declared| declared.strip_prefix("decimal(65,")?.strip_suffix(')')?.parse().ok());
        let places = places.max(old.unwrap_or(0));
        (places <= most_places && whole + places <= digits).then(|| format!("decimal({digits},{places})"))
    }

    /// MySQL and MariaDB each have types and collations that the other lacks.
    fn copy_type(&self, connection: &mut Connection, declared: &str, is_here: bool) -> Result<Option<String>> {
        if is_here {
            return Ok(Some(declared.to_owned()));
        }
        if ["uuid", "inet", "vector", "json", "geomcollection"].iter().any(|own| declared.starts_with(own)) {
            return Ok(None);
        }
        let Some((_, collation)) = declared.rsplit_once(" COLLATE ") else { return Ok(Some(declared.to_owned())) };
        let query = "SELECT 'known' FROM information_schema.COLLATIONS WHERE COLLATION_NAME = ?";
        Ok((!connection.list(query, &[collation])?.is_empty()).then(|| declared.to_owned()))
    }

    /// MariaDB gives each integer type a display width.
    fn type_key(&self, declared: &str) -> String {
        let parts = declared.split_once('(').and_then(|(name, rest)| Some((name, rest.split_once(')')?.1)));
        let integer = parts.filter(|(name, rest)| name.ends_with("int") && !rest.contains("zerofill"));
        integer.map_or_else(|| declared.to_owned(), |(name, rest)| [name, rest].concat())
    }

    fn holds(&self, cell: &Cell) -> bool {
        match cell {
            Cell::Real(number) => number.is_finite(),
            Cell::Text(text) => text.parse().ok().is_none_or(f64::is_finite),
            _ => true,
        }
    }

    fn copied_cell(&self, kind: ColumnKind, typed: Cell, text: &str) -> Cell {
        let exact = match (kind, typed) {
            // Bits were read as a number, whose text would be stored as the bits of its digits.
            (ColumnKind::Bits, _) => text.parse().ok().map(|bits: u64| Cell::Bytes(bits.to_be_bytes().into())),
            // The shortest spelling of the largest float is larger than that float.
            (ColumnKind::Float, _) => text.parse().ok().map(|float: f32| Cell::Real(float.into())),
            (_, bytes @ Cell::Bytes(_)) => Some(bytes),
            _ => None,
        };
        exact.unwrap_or_else(|| Cell::Text(text.to_owned()))
    }

    /// InnoDB refuses a table whose row might not fit a page, though every row that it will get may. Only a privileged
    /// user can leave the check to the rows themselves, and one that does not fit is then still an error.
    fn room_for_text(&self, connection: &mut Connection, columns: usize) -> Result<Option<usize>> {
        let is_limited =
            columns * TEXT_BYTES > ROW_BYTES && connection.execute("SET SESSION innodb_strict_mode = OFF").is_err();
        Ok(is_limited.then(|| ROW_BYTES / columns))
    }

    /// A column takes one byte for its length, and as many for each character as its widest might need.
    fn short_text_type(&self, room: usize, texts: &mut dyn Iterator<Item = &str>) -> Option<String> {
        let (longest, is_ascii) = texts
            .fold((0, true), |(most, is_ascii), text| (text.chars().count().max(most), is_ascii && text.is_ascii()));
        match room.saturating_sub(1) {
            bytes if longest <= bytes / 4 => Some(format!("varchar({}) COLLATE utf8mb4_bin", bytes / 4)),
            bytes if longest <= bytes && is_ascii => Some(format!("varchar({bytes}) COLLATE ascii_bin")),
            _ => None,
        }
    }

    fn is_column_name(&self, name: &str) -> bool {
        (1..=64).contains(&name.chars().count())
            && !name.ends_with(|c: char| c.is_ascii() && c.is_whitespace())
            && name.chars().all(|c| ('\u{1}'..='\u{ffff}').contains(&c))
    }

    /// The server maps each character to one, so that İ is i.
    fn name_key(&self, name: &str) -> String {
        name.chars().filter_map(|c| c.to_lowercase().next()).collect()
    }

    fn reserved_names(&self) -> &'static [&'static str] {
        &["textjoin_row", "db_row_id", "db_trx_id", "db_roll_ptr", "fts_doc_id"]
    }

    /// Older servers fill a TIMESTAMP with the present time unless it is declared NULL.
    fn define(&self, NewColumn { name, declared }: &NewColumn) -> String {
        format!("{} {declared} NULL", self.quote(name))
    }

    /// ALTER TABLE commits, so the old rows are converted and stay until the new ones are in. Only if one of them does
    /// not convert is the table emptied.
    fn retype_columns(&self, connection: &mut Connection, new: &NewTable, changed: &[NewColumn]) -> Result<()> {
        let changes: Vec<String> = changed.iter().map(|column| format!("MODIFY {}", self.define(column))).collect();
        let alter = format!("ALTER TABLE {} {}", new.table, changes.join(", "));
        match connection.execute(&alter) {
            Err(error) if [" at row ", "Truncated incorrect"].iter().any(|it| error.to_string().contains(it)) => {
                connection.execute(&format!("DELETE FROM {}; {alter}", new.table))
            }
            altered => altered,
        }
    }

    fn create_table(&self, new: &NewTable) -> (String, Vec<String>) {
        let NewTable { table, columns, mark, .. } = new;
        let prefix = |column| if new.id_columns.contains(column) { id_prefix(new) } else { "" };
        let indexes: String =
            new.indexed.iter().map(|column| format!(", INDEX ({column}{})", prefix(column))).collect();
        let options = format!("ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin COMMENT '{mark}'");
        (format!("CREATE TABLE {table} ({columns}{HIDDEN_KEY}{indexes}) {options}"), Vec::new())
    }
}

/// The prefix length for an index on an id column, since MySQL can index only the start of a long value.
fn id_prefix(new: &NewTable) -> &'static str {
    let length = new.id_type.split(['(', ')']).nth(1).and_then(|length| length.parse::<u32>().ok());
    let is_string = matches!(new.id_kind, ColumnKind::Text | ColumnKind::Binary);
    if is_string && length.is_none_or(|length| length > 191) { "(191)" } else { "" }
}
