//! Finds and removes the scratch tables and folders of runs that were killed or lost their connection.

use std::collections::BTreeMap;
use std::fs::File;

use super::backend::Deployment;
use super::connection::Connection;
use super::scratch::{FOLDER_CLAIM, FOLDER_PREFIX, RunId};
use super::url::Url;
use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// What a clean-up found in one database or among the temporary folders.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Leftovers {
    /// The names of the tables or folders that were left by runs that have ended.
    pub dead: Vec<String>,
    /// The number of runs that are still going. Their tables and folders are not removed.
    pub live_runs: usize,
}

/// Drops the scratch tables of each run whose claim nobody holds. With `only_list` they are listed but not dropped.
pub(crate) fn clean_server(url: &Url, only_list: bool, monitor: &Monitor) -> Result<Leftovers> {
    let dialect = url.dialect();
    let server = match dialect.backend().deployment() {
        Deployment::Server(server) => server,
        Deployment::Embedded(_) => return Ok(Leftovers::default()),
        Deployment::Distributed(backend) => return Err(backend.cannot_clean()),
    };
    let mut connection = Connection::open(url, monitor)?;
    let mut runs: BTreeMap<RunId, Vec<String>> = BTreeMap::new();
    connection.fetch(&server.scratch_tables_query(), |cells| {
        let [schema, name] = [0, 1].map(|cell| cells[cell].unwrap_or_default());
        if let Some(run) = RunId::of_table(name) {
            runs.entry(run).or_default().push(format!("{}.{}", dialect.quote(schema), dialect.quote(name)));
        }
        Ok(())
    })?;
    let mut leftovers = Leftovers::default();
    for (run, tables) in runs {
        if !server.claim(&mut connection, run)? {
            leftovers.live_runs += 1;
            continue;
        }
        if !only_list {
            server.end_workers(&mut connection, run)?;
            let dropped = connection.execute(&format!("DROP TABLE IF EXISTS {}", tables.join(", ")));
            dropped.map_err(|error| error.within(format!("dropping the tables of {run} in {url}")))?;
        }
        leftovers.dead.extend(tables);
    }
    connection.close();
    Ok(leftovers)
}

/// Removes the embedded database's temporary folders whose claim nobody holds, or with `only_list` lists them.
pub(crate) fn clean_folders(only_list: bool) -> Result<Leftovers> {
    let mut leftovers = Leftovers::default();
    for entry in std::fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        let folder = entry.path();
        let is_ours = entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        match is_ours.then(|| File::open(folder.join(FOLDER_CLAIM))) {
            Some(Ok(claim)) if claim.try_lock().is_err() => leftovers.live_runs += 1,
            Some(Ok(_)) => {
                if !only_list {
                    let failed = |error| Error::failed(format!("cannot remove {}: {error}", folder.display()));
                    std::fs::remove_dir_all(&folder).map_err(failed)?;
                }
                leftovers.dead.push(folder.display().to_string());
            }
            _ => {}
        }
    }
    Ok(leftovers)
}
