//! `textjoin clean`: what runs left that were killed or cut off.

use std::collections::BTreeMap;
use std::fs::File;

use super::claim::{FOLDER_CLAIM, RunId};
use super::{Connection, Dialect, Url};
use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// A scratch table's comment is this and its own name, so that a user's copy of one is not taken for ours.
pub(super) const MARK: &str = "textjoin scratch table ";

/// What a clean-up found in one database or among the temporary folders.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Leftovers {
    /// The names of the tables or folders that were left by runs that have ended.
    pub dead: Vec<String>,
    /// The number of runs that are still going. Their tables and folders are not removed.
    pub live_runs: usize,
}

/// Drops the marked tables of the runs whose claim is free. With `only_list` it leaves them.
pub(crate) fn clean_server(url: &Url, only_list: bool, monitor: &Monitor) -> Result<Leftovers> {
    let dialect = url.dialect();
    let marked = match dialect {
        Dialect::Sqlite => return Ok(Leftovers::default()),
        Dialect::Spark => {
            return Err(super::unsupported(
                "`clean`, which tells live runs from dead ones by their locks,",
                "When no run is going, drop the tables textjoin_<8 hex digits>_* whose comment is 'textjoin scratch table'",
            ));
        }
        Dialect::Postgres => format!(
            "SELECT n.nspname, c.relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace \
             WHERE c.relkind = 'r' AND c.relpersistence = 'u' AND pg_has_role(c.relowner, 'USAGE') \
             AND obj_description(c.oid, 'pg_class') = '{MARK}' || c.relname ORDER BY 1, 2"
        ),
        Dialect::Mysql => format!(
            "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE TABLE_NAME LIKE 'textjoin%' \
             AND CAST(TABLE_COMMENT AS BINARY) = CAST(CONCAT('{MARK}', TABLE_NAME) AS BINARY) ORDER BY 1, 2"
        ),
    };
    let mut connection = Connection::open(url, monitor)?;
    let mut runs: BTreeMap<RunId, Vec<String>> = BTreeMap::new();
    connection.fetch(&marked, |cells| {
        let [schema, name] = [0, 1].map(|cell| cells[cell].unwrap_or_default());
        if let Some(run) = RunId::of_table(name) {
            runs.entry(run).or_default().push(format!("{}.{}", dialect.quote(schema), dialect.quote(name)));
        }
        Ok(())
    })?;
    let mut leftovers = Leftovers::default();
    for (run, tables) in runs {
        if !run.claim(&mut connection)? {
            leftovers.live_runs += 1;
            continue;
        }
        if !only_list {
            run.end_workers(&mut connection)?;
            let dropped = connection.execute(&format!("DROP TABLE IF EXISTS {}", tables.join(", ")));
            dropped.map_err(|error| error.within(format!("dropping the tables of {run} in {url}")))?;
        }
        leftovers.dead.extend(tables);
    }
    connection.close();
    Ok(leftovers)
}

/// The same for the embedded SQLite's temporary folders.
pub(crate) fn clean_folders(only_list: bool) -> Result<Leftovers> {
    let mut leftovers = Leftovers::default();
    for entry in std::fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        let folder = entry.path();
        let is_ours = entry.file_name().to_string_lossy().starts_with("textjoin-")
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
