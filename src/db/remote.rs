//! Reads and stores the results of a job that ran wholly in a distributed database.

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

    /// Streams a table in `slices` queries, which divide the rows by one column.
    pub(crate) fn fetch_slices(
        &mut self,
        table: &str,
        column: &str,
        slices: u64,
        mut each: impl FnMut(&[Option<&str>]) -> Result<()>,
    ) -> Result<()> {
        let backend = self.distributed()?;
        (0..slices).try_for_each(|slice| {
            self.fetch(&format!("SELECT * FROM {table} WHERE {}", backend.in_slice(column, slice, slices)), &mut each)
        })
    }

    /// An expression that gives a text the type of a column again.
    pub(crate) fn typed(&self, text: &str, column: Option<&Column>) -> Result<String> {
        let backend = self.distributed()?;
        Ok(column.map_or_else(|| text.to_owned(), |column| backend.typed(text, column)))
    }
}

/// One table of a stored result. No settings or index are stored with it.
pub(crate) struct RemoteTable {
    pub name: TableName,
    /// Its name in SQL, if it exists.
    pub stored: Option<String>,
    /// A scratch table in the same schema, which is renamed once it is complete. Overwriting the table itself would
    /// lose the old rows on any failure, because there are no transactions.
    draft: String,
    backend: &'static dyn Distributed,
    mark: String,
}

impl RemoteTable {
    /// Fails if there is a table of that name that textjoin did not create, or if it may create none in the schema.
    pub(crate) fn open(workspace: &mut Workspace, result: &TableName, role: Role) -> Result<Self> {
        let name = TableName { name: role.table_name(&result.name), ..result.clone() };
        let (mark, connection) = (role.mark(&result.name), workspace.connection());
        let (backend, exists) = (connection.distributed()?, connection.table(&name)?.is_some());
        if exists && !backend.has_comment(connection, &name, &mark)? {
            return Err(not_ours(&name, connection));
        }
        let names = workspace.names().within(workspace.dialect(), name.schema.as_deref());
        let [probe, draft] = ["probe", "draft"].map(|what| names.table(&format!("{what}_{}", role as u8)));
        if matches!(role, Role::Pairs | Role::Clusters) {
            workspace.create(&probe, &backend.create_probe(&probe))?;
        }
        Ok(Self { stored: exists.then(|| name.quoted(workspace.dialect())), name, backend, mark, draft })
    }

    /// Writes the rows of a query to the draft.
    pub(crate) fn draft(&self, workspace: &mut Workspace, query: &str) -> Result<()> {
        workspace.create(&self.draft, &self.backend.create_result(&self.draft, &self.mark, query))
    }

    /// Counts the pairs that are stored, and those of them that the draft lacks.
    pub(crate) fn count_vanished(&self, workspace: &mut Workspace) -> Result<(u64, u64)> {
        let Some(table) = &self.stored else { return Ok((0, 0)) };
        let mut count = |query: &str| number(workspace.connection().value(query)?.as_deref());
        let vanished = self.backend.count_unmatched(table, &self.draft, "left_source, left_id, right_source, right_id");
        Ok((count(&format!("SELECT COUNT(*) FROM {table} "))?, count(&vanished)?))
    }

    /// Replaces the tables with their drafts. Stopping the job does not stop this, and an old table goes only once its draft
    /// has the name.
    pub(crate) fn publish<'a>(tables: impl IntoIterator<Item = &'a Self>, workspace: &mut Workspace) -> Result<()> {
        let mut connection = workspace.steady_connection()?;
        let published = tables.into_iter().try_for_each(|Self { name, stored, draft, .. }| {
            let (table, aside) = (name.quoted(connection.dialect()), format!("{draft}_replaced"));
            let mut rename = |old: &str, new: &str| connection.execute(&format!("ALTER TABLE {old} RENAME TO {new}"));
            if stored.is_none() {
                return rename(draft, &table);
            }
            rename(&table, &aside)?;
            rename(draft, &table).map_err(|error| match rename(&aside, &table) {
                Ok(()) => error,
                Err(_) => error.within(format!("the old {name} is now {aside}. Rename it back")),
            })?;
            connection.execute(&format!("DROP TABLE {aside}"))
        });
        connection.close();
        published
    }
}
