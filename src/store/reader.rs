//! A stored result that is open for reading.

use std::sync::Arc;

use super::manifest::Manifest;
use super::rebuild::rebuild;
use crate::db::{Role, StoredTables, TableName, Url};
use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;

pub(crate) struct Reader {
    pub(super) tables: StoredTables,
    pub monitor: Monitor,
    pub place: (Url, TableName),
    /// The manifest as it was last read, with its JSON.
    known: Option<(String, Arc<Manifest>)>,
}

impl Reader {
    pub(crate) fn open(url: &Url, name: &TableName, monitor: &Monitor) -> Result<Self> {
        let mut tables = StoredTables::open_for_reader(url, name, monitor)?;
        if !tables.has_own(Role::Clusters)? {
            return Err(nothing_stored(&mut tables));
        }
        Ok(Self { tables, monitor: monitor.clone(), place: (url.clone(), name.clone()), known: None })
    }

    /// Tries `work` again on a new connection if it fails, since the server or the network may have dropped the old one.
    pub(crate) fn persistently<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        match work(self) {
            Err(error) if error.kind() == ErrorKind::Failed => {
                self.reconnect()?;
                // A transaction that has failed holds its locks until its connection ends.
                work(self).inspect_err(|_| drop(self.reconnect()))
            }
            result => result,
        }
    }

    fn reconnect(&mut self) -> Result<()> {
        let new = Self::open(&self.place.0, &self.place.1, &self.monitor)?;
        std::mem::replace(self, new).close();
        Ok(())
    }

    pub(crate) fn close(self) {
        self.tables.connection.close();
    }

    /// Runs `work` on a snapshot of the result, and once more on a new connection if it fails.
    pub(super) fn read<T>(
        &mut self,
        mut work: impl FnMut(&mut StoredTables, &Arc<Manifest>, &Monitor) -> Result<T>,
    ) -> Result<T> {
        self.persistently(|reader| reader.read_once(&mut work))
    }

    /// Runs `work` on a snapshot of the result, so that it does not see what another run writes meanwhile.
    pub(super) fn read_once<T>(
        &mut self,
        work: impl FnOnce(&mut StoredTables, &Arc<Manifest>, &Monitor) -> Result<T>,
    ) -> Result<T> {
        self.tables.connection.open_snapshot()?;
        let result = self.manifest().and_then(|manifest| work(&mut self.tables, &manifest, &self.monitor));
        let closed = self.tables.connection.close_snapshot();
        result.and_then(|result| closed.map(|()| result))
    }

    /// Reads the manifest. If a run has changed it, all that was kept of the result is dropped.
    fn manifest(&mut self) -> Result<Arc<Manifest>> {
        if let Some((known, manifest)) = &self.known
            && Manifest::json(&mut self.tables)?.as_ref() == Some(known)
        {
            return Ok(manifest.clone());
        }
        let json = Manifest::checked_json(&mut self.tables)?.ok_or_else(|| nothing_stored(&mut self.tables))?;
        let mut manifest = Manifest::parse(&json)?;
        self.tables.held.clear();
        if !manifest.is_current() {
            rebuild(&mut self.tables, &mut manifest, &self.monitor)?;
        }
        let manifest = Arc::new(manifest);
        self.known = Some((json, manifest.clone()));
        Ok(manifest)
    }
}

fn nothing_stored(tables: &mut StoredTables) -> Error {
    let names: Vec<String> = tables.stored_names().unwrap_or_default().into_iter().map(|table| table.name).collect();
    let others = if names.is_empty() { String::new() } else { format!(" That schema has: {}.", names.join(", ")) };
    let (name, place) = (tables.name(), tables.connection.place());
    Error::usage(format!("there is no stored result {name} in {place}.{others} Give the name that `run --into` had"))
}
