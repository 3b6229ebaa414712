//! `NAME_pairs` on Spark. There is no record beside it, since nothing but `join` reads or writes it.

use super::spell;
use crate::db::result_tables::not_ours;
use crate::db::{Column, ColumnKind, Role, TableName, Workspace, number};
use crate::error::Result;

pub(crate) struct RemotePairs {
    pub name: TableName,
    mark: String,
    exists: bool,
    /// A scratch table of the same schema, which takes the name once it is whole. To overwrite a table of plain
    /// files would lose the old pairs to any failure.
    draft: String,
}

impl RemotePairs {
    /// A table of that name that textjoin did not create is an error, and so is a schema in which it may create none.
    pub(crate) fn open(workspace: &mut Workspace, result: &TableName) -> Result<Self> {
        let name = TableName { name: Role::Pairs.table_name(&result.name), ..result.clone() };
        let (mark, connection) = (Role::Pairs.mark(&result.name), workspace.connection());
        let (exists, mut is_ours) = (connection.table(&name)?.is_some(), false);
        if exists {
            connection.fetch(&format!("DESCRIBE TABLE EXTENDED {}", spell(&name)), |cells| {
                is_ours |= cells[0] == Some("Comment") && cells[1] == Some(&mark);
                Ok(())
            })?;
            if !is_ours {
                return Err(not_ours(&name, connection));
            }
        }
        let names = workspace.names().within(workspace.dialect(), name.schema.as_deref());
        let probe = names.table("probe");
        workspace.create(&probe, &format!("CREATE TABLE {probe} (id INT) COMMENT 'textjoin scratch table'"))?;
        Ok(Self { name, mark, exists, draft: names.table("draft") })
    }

    /// Writes the rows of `queries/result.sql` to the draft. `keys` are the sources' key columns, where they have one.
    pub(crate) fn draft(&self, workspace: &mut Workspace, result: &str, keys: &[Option<&Column>]) -> Result<()> {
        let is_shared = |first: &&Column| keys.iter().all(|key| key.is_some_and(|key| key.declared == first.declared));
        let [left, right] = ["left_id", "right_id"].map(|id| match keys[0].filter(is_shared) {
            Some(key) if key.kind == ColumnKind::Binary => format!("UNHEX({id}) AS {id}"),
            Some(key) if key.kind == ColumnKind::Other => format!("CAST({id} AS {}) AS {id}", key.declared),
            _ => id.to_owned(),
        });
        let Self { draft, mark, .. } = self;
        let columns = format!(
            "left_source, {left}, right_source, {right}, CAST(cosine AS DOUBLE) AS cosine, left_text, right_text"
        );
        workspace
            .create(draft, &format!("CREATE TABLE {draft} COMMENT '{mark}' AS SELECT {columns} FROM (\n{result}\n)"))
    }

    /// The pairs that are stored, and those of them that the draft lacks.
    pub(crate) fn count_vanished(&self, workspace: &mut Workspace) -> Result<(u64, u64)> {
        if !self.exists {
            return Ok((0, 0));
        }
        let mut count = |rest: &str| {
            number(
                workspace.connection().value(&format!("SELECT COUNT(*) FROM {} {rest}", spell(&self.name)))?.as_deref(),
            )
        };
        let ends = "left_source, left_id, right_source, right_id";
        Ok((count("")?, count(&format!("LEFT ANTI JOIN {} USING ({ends})", self.draft))?))
    }

    pub(crate) fn publish(&self, workspace: &mut Workspace) -> Result<()> {
        let (table, connection) = (spell(&self.name), workspace.connection());
        if self.exists {
            connection.execute(&format!("DROP TABLE {table}"))?;
        }
        connection.execute(&format!("ALTER TABLE {} RENAME TO {table}", self.draft))
    }
}
