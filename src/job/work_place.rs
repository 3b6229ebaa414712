//! Where a job's SQL runs.

use crate::db::{Url, Workspace};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::spec::{Source, Spec};

/// So few connections leave room for the other work of a server.
const SERVER_JOBS: usize = 2;

#[derive(Debug, Clone)]
pub(crate) struct WorkPlace {
    /// The scratch tables are in the embedded SQLite when this names an SQLite file or nothing.
    url: Option<Url>,
    schema: Option<String>,
    /// Whether the user asked for this place, and so for no other.
    is_chosen: bool,
    in_database: bool,
    jobs: Option<usize>,
}

impl WorkPlace {
    /// A role that may only read uses the embedded SQLite, unless the user has chosen the place.
    pub(crate) fn open(&self, monitor: &Monitor) -> Result<Workspace> {
        if let Some(url) = self.url.as_ref().filter(|url| !url.is_file()) {
            let jobs = self.jobs.unwrap_or(SERVER_JOBS);
            match Workspace::on_server(url, self.schema.as_deref(), self.in_database, jobs, monitor) {
                Err(error) if error.is_forbidden() && self.is_chosen => {
                    return Err(Error::failed(format!(
                        "cannot create tables in {url}: {error}. Grant that, name another place with --work-schema, \
                         or use --work-url sqlite: without --in-database"
                    )));
                }
                Err(error) if error.is_forbidden() => monitor.warn(format!(
                    "cannot create tables in {url} ({error}), so the SQL runs in an embedded SQLite. \
                     --work-schema or --work-url names another place"
                )),
                opened => return opened,
            }
        }
        let attached = self.url.as_ref().filter(|_| self.in_database);
        Workspace::embedded(attached, self.jobs.unwrap_or_else(rayon::current_num_threads), monitor)
    }

    /// Whether the texts stay on a cluster, where there may be more of them than the driver could hold.
    pub(crate) fn is_remote(&self) -> bool {
        self.in_database && self.url.as_ref().is_some_and(|url| url.dialect().is_distributed())
    }

    /// `--work-url`, else the one database of the tables, else the embedded SQLite.
    pub(super) fn check(spec: &Spec) -> Result<Self> {
        let mut urls = spec.sources.iter().filter_map(Source::url);
        let shared = urls.next().filter(|first| urls.all(|url| url == *first));
        let url = spec.work_url.as_ref().or(shared);
        if spec.in_database && spec.sources.iter().any(|source| url.is_none() || source.url() != url) {
            return Err(Error::usage(
                "--in-database needs every source to be a table in the database that runs the SQL. \
                 Drop it to join files or other servers, or to use --work-url",
            ));
        }
        let Spec { work_url, work_schema, in_database, jobs, .. } = spec;
        if work_schema.is_some() && url.is_none_or(Url::is_file) {
            return Err(Error::usage(
                "--work-schema is for a server, and this job's SQL runs in the embedded SQLite. Drop it, or add --work-url",
            ));
        }
        let is_chosen = work_url.is_some() || work_schema.is_some() || *in_database;
        Ok(Self {
            url: url.cloned(),
            schema: work_schema.clone(),
            is_chosen,
            in_database: *in_database,
            jobs: jobs.map(usize::from),
        })
    }
}
