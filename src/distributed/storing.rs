//! `--into` on Spark: the tables of a result, whose clusters keep the ids of the stored ones.

use minijinja::context;

use super::driver::Driver;
use super::line::Note;
use crate::db::{RemoteTable, Role, Workspace, number};
use crate::error::Result;
use crate::job::{Job, Placement};
use crate::monitor::Monitor;
use crate::output::Holds;
use crate::store::not_kept_current;
use crate::summary::StoredSummary;

pub(super) struct Stored<'a> {
    into: &'a Placement,
    /// The retired ids are published first and the clusters last, so that no failure between them lets an id be used again.
    tables: Vec<(Role, RemoteTable)>,
}

impl<'a> Stored<'a> {
    pub(super) fn open(job: &Job, into: &'a Placement, workspace: &mut Workspace, monitor: &Monitor) -> Result<Self> {
        let mut roles = vec![Role::Retired, Role::ScoredPairs];
        for (role, is_written, flag) in [
            (Role::Golden, job.rules.merges, "--merge or --emit golden"),
            (Role::Lineage, job.rules.has_lineage, "--lineage"),
        ] {
            if is_written {
                roles.push(role);
            } else if let Ok(RemoteTable { name, stored: Some(_), .. }) = RemoteTable::open(workspace, &into.name, role)
            {
                monitor.warn(not_kept_current(&name.to_string(), flag));
            }
        }
        let tables = roles
            .into_iter()
            .chain([Role::Clusters])
            .map(|role| Ok((role, RemoteTable::open(workspace, &into.name, role)?)));
        Ok(Self { into, tables: tables.collect::<Result<_>>()? })
    }

    fn stored(&self, role: Role) -> Option<&String> {
        self.tables.iter().find(|(own, _)| *own == role)?.1.stored.as_ref()
    }

    /// Finds the stored cluster of each row.
    pub(super) fn read(&self, driver: &mut Driver) -> Result<()> {
        driver.set(context! { stored => self.stored(Role::Clusters), retired => self.stored(Role::Retired) });
        self.stored(Role::Clusters).map_or(Ok(()), |_| driver.build("compare", "before"))
    }

    /// `clusters` is the note of the task `cluster`.
    pub(super) fn write(&self, driver: &mut Driver, clusters: &Note) -> Result<StoredSummary> {
        let counts = match self.stored(Role::Clusters) {
            Some(_) => driver.build("compare", "shares").and_then(|()| driver.counts("changes"))?,
            None => Default::default(),
        };
        let [
            rows,
            left_rows,
            old_clusters,
            last_live_id,
            moved_rows,
            kept_ids,
            changed_clusters,
            merged_clusters,
            split_clusters,
        ] = counts;
        self.into.limit_change(rows - left_rows + moved_rows, rows, "rows", false)?;
        let last_retired =
            self.stored(Role::Retired).map(|table| format!("SELECT COALESCE(MAX(retired_id), 0) FROM {table}"));
        let last_retired_id = match last_retired {
            Some(query) => number(driver.remote.workspace().connection().value(&query)?.as_deref())?,
            None => 0,
        };
        driver.number_clusters(last_live_id.max(last_retired_id))?;
        for (role, table) in &self.tables {
            let query = driver.stored_lines(*role, clusters)?;
            table.draft(driver.remote.workspace(), &query)?;
        }
        RemoteTable::publish(self.tables.iter().map(|(_, table)| table), driver.remote.workspace())?;
        Ok(StoredSummary {
            name: self.into.name.to_string(),
            new_rows: clusters.of("member") - left_rows,
            deleted_rows: rows - left_rows,
            moved_rows,
            new_clusters: clusters.of("head") - kept_ids,
            changed_clusters,
            merged_clusters,
            split_clusters,
            retired_clusters: old_clusters - kept_ids,
            readers: Vec::new(),
        })
    }
}

impl Driver<'_> {
    /// Gives the clusters their ids. The new ones follow `last_id`.
    pub(super) fn number_clusters(&mut self, last_id: u64) -> Result<()> {
        self.set(context! { last_id });
        self.build("cluster", "ids")
    }

    /// The query for one table of the result.
    fn stored_lines(&mut self, role: Role, clusters: &Note) -> Result<String> {
        let (kind, numbered) = match role {
            Role::Retired => return self.spell("retired", context! {}),
            Role::Golden => return self.typed_lines("golden", &clusters.headers["golden"]),
            Role::ScoredPairs => ("link", &["a", "b"][..]),
            Role::Lineage => ("lineage", &["a"][..]),
            _ => ("member", &["a"][..]),
        };
        let id = self.remote.wanted.shared_key().map_or(Holds::Text, |key| Holds::Values(key.declared.clone()));
        let (mut ends, mut cells, mut columns) = (numbered.iter(), 0.., Vec::new());
        for name in role.columns() {
            let holds = match *name {
                _ if role.id_columns().contains(name) => &id,
                "cosine" | "score" => &Holds::Figure,
                _ => &Holds::Text,
            };
            columns.push(match name.ends_with("cluster_id").then(|| ends.next()).flatten() {
                Some(end) => format!("{end}_id AS {name}"),
                None => self.typed_cell(cells.next().unwrap_or_default(), name, holds)?,
            });
        }
        self.spell("output", context! { kind, columns, numbered })
    }

    fn typed_cell(&mut self, place: usize, name: &str, holds: &Holds) -> Result<String> {
        let connection = self.remote.workspace().connection();
        let value = connection.typed(&format!("cells[{place}]"), holds.column(connection.dialect()).as_ref())?;
        Ok(format!("{value} AS {}", connection.dialect().quote(name)))
    }

    /// The query for the lines of a table that a task has sent with this header.
    pub(super) fn typed_lines(&mut self, kind: &str, header: &[(String, Holds)]) -> Result<String> {
        let columns = header.iter().enumerate().map(|(place, (name, holds))| self.typed_cell(place, name, holds));
        let mut columns: Vec<String> = columns.collect::<Result<_>>()?;
        let numbered = Vec::from_iter((header[0].0 == "cluster_id").then_some("a"));
        numbered.iter().for_each(|_| columns[0] = "a_id AS cluster_id".to_owned());
        self.spell("output", context! { kind, columns, numbered })
    }
}
