//! What `review` reads from a stored result, and writes to it.

use super::indexed::{self, IndexCandidates};
use super::{Reader, rows, verdict_log};
use crate::db::Role;
use crate::error::Result;
use crate::ids::{ClusterId, Id, RowId};
use crate::job::Job;
use crate::monitor::Monitor;
use crate::pipeline::{Scope, Scored};
use crate::rules::Rules;
use crate::spec::{Edit, Verdict};

/// The rows of a stored result, scored by its model and without its overrides.
pub(crate) struct Reviewed<'a> {
    pub scored: Scored<'a>,
    pub cluster_of_row: Vec<ClusterId>,
    pub canonical_rows: Vec<RowId>,
    /// The overrides that the clusters follow.
    pub verdicts: Vec<Verdict>,
    /// The highest id that a cluster has ever had.
    pub last_cluster_id: ClusterId,
}

impl Reader {
    /// Reads and scores all rows in one snapshot. The stored job is put in `place`, since the result borrows it.
    pub(crate) fn score_all<'a>(&mut self, place: &'a mut Option<Job>, monitor: &'a Monitor) -> Result<Reviewed<'a>> {
        let can_read_kept = self.tables.can_read(Role::Kept)?;
        self.read_once(|tables, manifest, _| {
            let job = &*place.insert(manifest.settings.job(&manifest.remembered)?);
            let mut rules = Rules::read(job, monitor)?.without_overrides();
            let (mut rows, stored) = monitor.step("read", || rows::read(tables, job, manifest.wanted(job), None))?;
            if manifest.has_kept_table && can_read_kept {
                rows::read_kept(tables, &mut rows)?;
            } else if manifest.has_kept_table {
                let table = tables.table(Role::Kept);
                monitor.warn(format!("the kept columns are left empty, since this role cannot read {table}"));
            }
            rules.apply_to(&mut rows, monitor)?;
            let known = stored.iter().map(|row| Some(row.text_number)).collect();
            let (dataset, mut candidates) =
                IndexCandidates::open(tables, manifest.index, (job, rules, rows), known, monitor)?;
            let cluster_of_row: Vec<ClusterId> = stored.iter().map(|row| row.cluster).collect();
            let scope = Scope::Stored(cluster_of_row.clone());
            Ok(Reviewed {
                scored: indexed::score(tables, manifest, dataset, scope, &mut candidates)?,
                cluster_of_row,
                canonical_rows: RowId::enumerate(&stored)
                    .filter(|(_, row)| row.is_canonical)
                    .map(|(row, _)| row)
                    .collect(),
                verdicts: manifest.remembered.verdicts(),
                last_cluster_id: manifest.last_cluster_id,
            })
        })
    }

    /// The overrides that the next run will have, unless it names a file of them.
    pub(crate) fn verdicts(&mut self) -> Result<Vec<Verdict>> {
        self.read(|tables, manifest, _| Ok(manifest.remembered.verdicts_after(&verdict_log::read(tables)?)))
    }

    /// After a failure the connection must be opened again.
    pub(crate) fn save(&mut self, edits: &[Edit]) -> Result<()> {
        verdict_log::append(&mut self.tables, edits)
    }
}
