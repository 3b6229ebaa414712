//! What a client needs around a job: looking at sources, cleaning up, and reading text.

use std::path::Path;

use super::outside_runtime;
use crate::db::{self, Leftovers, Url};
use crate::error::Result;
use crate::monitor::Monitor;
use crate::spec::Source;
use crate::survey::{self, Finding};
use crate::{source, store};

impl Source {
    /// Looks at some of the rows, and says which columns could be matched.
    ///
    /// ```
    /// use textjoin::{Monitor, Source};
    ///
    /// let finding = Source::file("examples/vendors.csv")?.survey(&Monitor::default())?;
    /// assert_eq!(finding.columns[0], "name");
    /// # Ok::<(), textjoin::Error>(())
    /// ```
    pub fn survey(&self, monitor: &Monitor) -> Result<Finding> {
        outside_runtime(|| survey::source(self.clone(), monitor))
    }
}

impl Url {
    /// Surveys the tables of this database that have text. The most promising come first.
    pub fn survey(&self, monitor: &Monitor) -> Result<Vec<Finding>> {
        outside_runtime(|| survey::database(self, monitor))
    }

    /// Drops the scratch tables that killed runs have left in this database, and the records of stored results whose
    /// tables were dropped. With `only_list` it changes nothing.
    pub fn clean(&self, only_list: bool, monitor: &Monitor) -> Result<Leftovers> {
        outside_runtime(|| {
            let mut leftovers = db::clean_server(self, only_list, monitor)?;
            if !self.is_embedded() {
                leftovers.dead.extend(store::forget_dropped(self, only_list, monitor)?);
            }
            Ok(leftovers)
        })
    }
}

/// Removes the temporary folders that killed runs have left on this machine. With `only_list` it changes nothing.
pub fn clean_temporary_folders(only_list: bool) -> Result<Leftovers> {
    db::clean_folders(only_list)
}

/// Reads a file of text, or standard input if there is no path, with the library's own decoding and messages.
pub fn read_text(path: Option<&Path>, monitor: &Monitor) -> Result<String> {
    path.map_or_else(|| source::read_stdin(monitor), source::read_text)
}

/// Makes two settings that hold for the whole process: SQLite stops counting its memory, which makes it quicker on
/// several threads, and a panic that the Parquet reader turns into an error is not printed too.
///
/// It is optional. Call it first in `main`, before any other thread starts.
pub fn own_process() {
    db::skip_memory_statistics();
    source::hide_caught_panics();
}
