//! Reads and stores the results of a join that ran wholly in a distributed database.

use super::backend::{Deployment, Distributed};
use super::catalog::{Column, TableName};
use super::cell::number;
use super::connection::Connection;
use super::result_tables::{Role, not_ours};
use super::workspace::Workspace;
use crate::error::{Error, Result};

impl Connection {
    fn distributed(&self) -> Result<&'static dyn Distributed> {
        match self.dialect().backend().deployment() {
            Deployment::Distributed(backend) => Ok(backend),
            Deployment::Server(_) | Deployment::Embedded(_) => {
                Err(Error::failed(format!("{} is not a distributed database", self.place())))
            }
        }
    }

    /// Streams some columns of a table in `slices` queries, which divide the rows by their first column.
    pub(crate) fn fetch_slices(
        &mut self,
        table: &str,
        columns: &str,
        slices: u64,
        mut each: impl FnMut(&[Option<&str>]) -> Result<()>,
    ) -> Result<()> {
        let (backend, first) = (self.distributed()?, columns.split(',').next().unwrap_or_default());
        (0..slices).try_for_each(|slice| {
            let condition = backend.in_slice(first, slice, slices);
            self.fetch(&format!("SELECT {columns} FROM {table} WHERE {condition}"), &mut each)
        })
    }
}

/// The table `NAME_pairs`. No settings or index are stored with it, since only `join` reads or writes it.
pub(crate) struct RemotePairs {
    pub name: TableName,
    backend: &'static dyn Distributed,
    mark: String,
    exists: bool,
    /// A scratch table in the same schema, which is renamed once it is complete. Overwriting the table itself would
    /// lose the old pairs on any failure, because there are no transactions.
    draft: String,
}

impl RemotePairs {
    /// Fails if there is a table of that name that textjoin did not create, or if it may create none in the schema.
    pub(crate) fn open(workspace: &mut Workspace, result: &TableName) -> Result<Self> {
        let name = TableName { name: Role::Pairs.table_name(&result.name), ..result.clone() };
        let (mark, connection) = (Role::Pairs.mark(&result.name), workspace.connection());
        let (backend, exists) = (connection.distributed()?, connection.table(&name)?.is_some());
        if exists && !backend.has_comment(connection, &name, &mark)? {
            return Err(not_ours(&name, connection));
        }
        let names = workspace.names().within(workspace.dialect(), name.schema.as_deref());
        let probe = names.table("probe");
        workspace.create(&probe, &backend.create_probe(&probe))?;
        Ok(Self { name, backend, mark, exists, draft: names.table("draft") })
    }

    /// Writes the rows of `queries/result.sql` to the draft. `keys` are the sources' key columns, where they have one.
    pub(crate) fn draft(&self, workspace: &mut Workspace, result: &str, keys: &[Option<&Column>]) -> Result<()> {
        let is_shared = |first: &&Column| keys.iter().all(|key| key.is_some_and(|key| key.declared == first.declared));
        let create = self.backend.create_pairs(&self.draft, &self.mark, result, keys[0].filter(is_shared));
        workspace.create(&self.draft, &create)
    }

    /// Counts the pairs that are stored, and those of them that the draft lacks.
    pub(crate) fn count_vanished(&self, workspace: &mut Workspace) -> Result<(u64, u64)> {
        if !self.exists {
            return Ok((0, 0));
        }
        let table = self.name.quoted(workspace.dialect());
        let mut count = |query: &str| number(workspace.connection().value(query)?.as_deref());
        let vanished =
            self.backend.count_unmatched(&table, &self.draft, "left_source, left_id, right_source, right_id");
        Ok((count(&format!("SELECT COUNT(*) FROM {table} "))?, count(&vanished)?))
    }

    /// Replaces the table with the draft.
    pub(crate) fn publish(&self, workspace: &mut Workspace) -> Result<()> {
        let (table, connection) = (self.name.quoted(workspace.dialect()), workspace.connection());
        if self.exists {
            connection.execute(&format!("DROP TABLE {table}"))?;
        }
        connection.execute(&format!("ALTER TABLE {} RENAME TO {table}", self.draft))
    }
}
