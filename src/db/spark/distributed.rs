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

    fn create_pairs(&self, table: &str, comment: &str, query: &str, key: Option<&Column>) -> String {
        let [left, right] = ["left_id", "right_id"].map(|id| match key {
            Some(key) if key.kind == ColumnKind::Binary => format!("UNHEX({id}) AS {id}"),
            Some(key) if key.kind == ColumnKind::Other => format!("CAST({id} AS {}) AS {id}", key.declared),
            _ => id.to_owned(),
        });
        let columns = format!(
            "left_source, {left}, right_source, {right}, CAST(cosine AS DOUBLE) AS cosine, left_text, right_text"
        );
        format!("CREATE TABLE {table} COMMENT '{comment}' AS SELECT {columns} FROM (\n{query}\n)")
    }

    fn count_unmatched(&self, table: &str, other: &str, columns: &str) -> String {
        format!("SELECT COUNT(*) FROM {table} LEFT ANTI JOIN {other} USING ({columns})")
    }
}
