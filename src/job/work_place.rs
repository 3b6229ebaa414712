//! Where a job's join runs.

use crate::db::{Origins, Url, Workspace};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::spec::{Location, Source, Spec, parse_table_name};

/// So few connections leave room for the other work of a server.
const SERVER_JOBS: usize = 2;

#[derive(Debug, Clone)]
pub(crate) struct WorkPlace {
    /// The scratch tables are in the embedded SQLite when this names an SQLite file.
    url: Option<Url>,
    /// Whether the job names a method, so that it needs SQL even where no database is at hand.
    pub needs_sql: bool,
    schema: Option<String>,
    /// Whether the user asked for this place, and so for no other.
    is_chosen: bool,
    in_database: bool,
    pub jobs: Option<usize>,
}

impl WorkPlace {
    /// The database that does the join. There is none if the rows are only in memory, which they are too for a role
    /// that may only read, unless the user has chosen the place.
    pub(crate) fn open(&self, sources: &[Source], monitor: &Monitor) -> Result<Option<Workspace>> {
        if let Some(url) = self.url.as_ref().filter(|url| !url.is_file()) {
            let jobs = self.jobs.unwrap_or(SERVER_JOBS);
            match Workspace::on_server(url, self.schema.as_deref(), &origins(sources)?, self.in_database, jobs, monitor)
            {
                Err(error) if error.is_forbidden() && self.is_chosen => {
                    return Err(Error::failed(format!(
                        "cannot create tables in {url}: {error}. Grant that, name another place with --work-schema, \
                         or use --work-url sqlite: without --in-database"
                    )));
                }
                Err(error) if error.is_forbidden() => monitor.warn(format!(
                    "cannot create tables in {url} ({error}), so the join runs {}. \
                     --work-schema or --work-url names another place",
                    self.fallback_name()
                )),
                opened => return opened.map(Some),
            }
        }
        self.open_fallback(monitor)
    }

    /// Where the join runs if it cannot on a server, for messages.
    pub(crate) fn fallback_name(&self) -> &'static str {
        if self.needs_sql { "in an embedded SQLite" } else { "in memory" }
    }

    /// The database that does the join if no server does.
    pub(crate) fn open_fallback(&self, monitor: &Monitor) -> Result<Option<Workspace>> {
        if !self.needs_sql && !self.url.as_ref().is_some_and(Url::is_file) {
            return Ok(None);
        }
        let attached = self.url.as_ref().filter(|_| self.in_database);
        Workspace::embedded(attached, self.jobs.unwrap_or_else(rayon::current_num_threads), monitor).map(Some)
    }

    /// Whether no database is named for the join, or needed.
    pub(crate) fn is_in_memory(&self) -> bool {
        self.url.is_none() && !self.needs_sql
    }

    /// Whether the texts stay on a cluster, where there may be more of them than the driver could hold.
    pub(crate) fn is_remote(&self) -> bool {
        self.in_database && self.url.as_ref().is_some_and(|url| url.dialect().is_distributed())
    }

    /// `--work-url`, else the one database of the tables, else none.
    pub(super) fn check(spec: &Spec) -> Result<Self> {
        let mut urls = spec.sources.iter().filter_map(Source::url);
        let shared = urls.next().filter(|first| urls.all(|url| url == *first));
        let url = spec.work_url.as_ref().or(shared);
        if spec.in_database && !spec.stays_on_spark() && spec.sources.iter().any(|source| !source.or_on.is_empty()) {
            return Err(Error::usage(
                "--in-database makes every text from --on, and has no --or-on. Drop one of the two",
            ));
        }
        if spec.in_database && spec.sources.iter().any(|source| url.is_none() || source.url() != url) {
            return Err(Error::usage(
                "--in-database needs every source to be a table in the database that runs the SQL. \
                 Drop it to join files or other servers, or to use --work-url",
            ));
        }
        let Spec { work_url, work_schema, in_database, jobs, .. } = spec;
        if work_schema.is_some() && url.is_none_or(Url::is_file) {
            return Err(Error::usage(
                "--work-schema is for a server, and this job's join does not run on one. Drop it, or add --work-url",
            ));
        }
        let is_chosen = work_url.is_some() || work_schema.is_some() || *in_database;
        Ok(Self {
            url: url.cloned(),
            needs_sql: spec.method.is_some() || spec.sample.is_some(),
            schema: work_schema.clone(),
            is_chosen,
            in_database: *in_database,
            jobs: jobs.map(usize::from),
        })
    }
}

/// All that a job reads of its sources.
pub(crate) fn origins(sources: &[Source]) -> Result<Origins<'_>> {
    let mut origins = Origins { tables: Vec::new(), has_files: false };
    for source in sources {
        match &source.location {
            Location::Table { url: Some(url), name } if !url.is_file() => {
                for name in source.attribute_table.iter().map(|attributes| &attributes.table).chain([name]) {
                    origins.tables.push((url, parse_table_name(name)?));
                }
            }
            _ => origins.has_files = true,
        }
    }
    Ok(origins)
}
