//! What `clean` does for stored results.

use super::manifest::Manifest;
use crate::db::{Role, StoredTables, TableName, Url};
use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// Removes the manifest, rows and index of each result in the default schema whose table the user has dropped. Returns
/// a description of each.
pub(crate) fn forget_dropped(url: &Url, only_list: bool, monitor: &Monitor) -> Result<Vec<String>> {
    let any = TableName { schema: None, name: "textjoin".to_owned() };
    let names = StoredTables::open(url, &any, monitor).and_then(|mut tables| {
        let names = tables.stored_names();
        tables.connection.close();
        names
    });
    let mut forgotten = Vec::new();
    for name in names? {
        let mut tables = StoredTables::open(url, &name, monitor)?;
        let is_dropped = |tables: &mut StoredTables| match Manifest::read(tables)? {
            Some(manifest) => Ok::<_, Error>(tables.is_gone(manifest.main_role())),
            None => Ok(false),
        };
        // Check again under the lock, because a run may have been about to create the table again.
        if is_dropped(&mut tables)? && tables.lock().is_ok() && is_dropped(&mut tables)? {
            if !only_list {
                if tables.has_own(Role::Kept)? {
                    tables.discard(Role::Kept)?;
                }
                tables.transaction(|tables| Role::SHARED.iter().try_for_each(|role| tables.clear(*role)))?;
            }
            forgotten.push(format!("the record of the dropped result {name}"));
        }
        tables.connection.close();
    }
    Ok(forgotten)
}
