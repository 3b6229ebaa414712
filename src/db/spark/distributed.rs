//! Spark's SQL for a join that runs wholly in the database.

use super::{Spark, unsupported};
use crate::db::backend::Distributed;
use crate::db::catalog::{Column, ColumnKind, TableName};
use crate::db::connection::Connection;
use crate::error::{Error, Result};

impl Distributed for Spark {
    fn cannot_clean(&self) -> Error {
        unsupported(
            "`clean`, which tells live runs from dead ones by their locks,",
            "When no run is going, drop the tables textjoin_<8 hex digits>_* whose comment is 'textjoin scratch table'",
        )
    }

    fn in_slice(&self, column: &str, slice: u64, slices: u64) -> String {
        format!("PMOD(HASH({column}), {slices}) = {slice}")
    }

    fn has_comment(&self, connection: &mut Connection, table: &TableName, comment: &str) -> Result<bool> {
        let mut found = false;
        connection.fetch(&format!("DESCRIBE TABLE EXTENDED {}", table.quoted(connection.dialect())), |cells| {
            found |= cells[0] == Some("Comment") && cells[1] == Some(comment);
            Ok(())
        })?;
        Ok(found)
    }

    fn create_probe(&self, table: &str) -> String {
        format!("CREATE TABLE {table} (id INT) COMMENT 'textjoin scratch table'")
    }

    fn create_result(&self, table: &str, comment: &str, query: &str) -> String {
        format!("CREATE TABLE {table} COMMENT '{comment}' AS\n{query}")
    }

    fn typed(&self, text: &str, column @ Column { kind, declared, .. }: &Column) -> String {
        // The catalog does not quote the names of fields, and JSON has only texts for keys.
        let is_plain = declared.chars().all(|it| it.is_ascii_alphanumeric() || "_<>:,()".contains(it))
            && declared.matches("map<").count() == declared.matches("map<string,").count();
        match kind {
            ColumnKind::Binary => format!("UNHEX({text})"),
            ColumnKind::Nested if is_plain => format!("FROM_JSON({text}, '{declared}')"),
            _ if column.is_typed() => format!("CAST({text} AS {declared})"),
            _ => text.to_owned(),
        }
    }

    fn count_unmatched(&self, table: &str, other: &str, columns: &str) -> String {
        format!("SELECT COUNT(*) FROM {table} LEFT ANTI JOIN {other} USING ({columns})")
    }
}
