//! A stored result that is open for reading.

use super::manifest::Manifest;
use crate::db::{Role, StoredTables, TableName, Url};
use crate::error::{Error, Result};
use crate::monitor::Monitor;

pub(crate) struct Reader {
    tables: StoredTables,
    monitor: Monitor,
}

impl Reader {
    pub(crate) fn open(url: &Url, name: &TableName, monitor: &Monitor) -> Result<Self> {
        let mut tables = StoredTables::open(url, name, monitor)?;
        if !tables.has_own(Role::Clusters)? {
            return Err(nothing_stored(&mut tables));
        }
        Ok(Self { tables, monitor: monitor.clone() })
    }

    pub(crate) fn close(self) {
        self.tables.connection.close();
    }

    /// Runs `work` on a snapshot of the result, so that it does not see what another run writes meanwhile.
    pub(super) fn read<T>(
        &mut self,
        work: impl FnOnce(&mut StoredTables, &Manifest, &Monitor) -> Result<T>,
    ) -> Result<T> {
        self.tables.connection.open_snapshot()?;
        let manifest = Manifest::read(&mut self.tables)
            .and_then(|manifest| manifest.ok_or_else(|| nothing_stored(&mut self.tables)));
        let result = manifest.and_then(|manifest| work(&mut self.tables, &manifest, &self.monitor));
        let closed = self.tables.connection.close_snapshot();
        result.and_then(|result| closed.map(|()| result))
    }
}

fn nothing_stored(tables: &mut StoredTables) -> Error {
    let names: Vec<String> = tables.stored_names().unwrap_or_default().into_iter().map(|table| table.name).collect();
    let others = if names.is_empty() { String::new() } else { format!(" That schema has: {}.", names.join(", ")) };
    let (name, place) = (tables.name(), tables.connection.place());
    Error::usage(format!("there is no stored result {name} in {place}.{others} Give the name that `run --into` had"))
}
