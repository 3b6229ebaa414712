//! All rows of a stored result with their scores, for `explain`, `review` and `audit`, and what those write to it.

use super::embeddings::Embeddings;
use super::identity;
use super::indexed::{self, IndexCandidates, Searched};
use super::manifest::Manifest;
use super::rows::{Before, StoredRow};
use super::{Reader, rows, verdict_log};
use crate::db::{Cell, Role, StoredTables};
use crate::error::Result;
use crate::ids::{ClusterId, RowId};
use crate::job::Job;
use crate::monitor::Monitor;
use crate::pipeline::{Explanation, Question, Scope, Scored};
use crate::rules::Rules;
use crate::source::Rows;
use crate::spec::{Edit, Verdict};

/// The number of the last audit among the sections of the index.
const AUDIT_SECTION: u8 = verdict_log::SECTION + 1;

/// A stored result as its last run has left it.
pub(crate) struct LastRun {
    pub generation: u32,
    pub cluster_of_row: Vec<ClusterId>,
    /// The overrides that the clusters follow.
    pub verdicts: Vec<Verdict>,
    before: Before,
}

impl LastRun {
    /// Gives clusters that count from 1 the ids and the canonical rows that the next run would give them.
    pub(crate) fn bequeath(
        &self,
        clusters: &mut [ClusterId],
        canonical: &mut [RowId],
        keeps_canonical: bool,
    ) -> Result<()> {
        identity::inherit((clusters, canonical), &self.before, self.before.last_cluster_id, keeps_canonical, &[])
            .map(drop)
    }
}

/// Reads all rows, and scores those of the `scope`, which is given the rows and their stored clusters.
fn scored<'a>(
    (tables, manifest, job): (&mut StoredTables, &Manifest, &'a Job),
    reads_kept: bool,
    monitor: &'a Monitor,
    scope: impl FnOnce(&Rows, Vec<ClusterId>) -> Result<Scope>,
) -> Result<(Scored<'a>, Vec<StoredRow>)> {
    let mut rules = Rules::read(job, &Monitor::default())?;
    let (mut rows, stored) = monitor.step("read", || rows::read(tables, job, manifest.wanted(job), None))?;
    rows.numbered.clone_from(&manifest.numbered);
    if reads_kept {
        rows::read_kept(tables, &mut rows, None)?;
    }
    let scope = scope(&rows, stored.iter().map(|row| row.cluster).collect())?;
    rules.apply_to(&mut rows, monitor)?;
    Embeddings::read(tables, manifest.embeddings, job, monitor)?;
    let known = stored.iter().map(|row| Some(row.text_number)).collect();
    let (dataset, mut candidates) =
        IndexCandidates::open(tables, manifest.index, (job, rules, rows), known, Searched::Stored, monitor)?;
    Ok((indexed::score(tables, manifest, dataset, scope, &mut candidates)?, stored))
}

impl Reader {
    /// Explains a pair by the rows as they were stored, and by the stored clusters.
    pub(crate) fn explain(&mut self, question: &Question) -> Result<Explanation> {
        self.read(|tables, manifest, monitor| {
            let job = manifest.settings.job(&manifest.remembered)?;
            let scope =
                |rows: &Rows, cluster_of_row| Ok(Scope::TwoClusters { cluster_of_row, pair: question.find(rows)? });
            let (scored, _) = scored((tables, manifest, &job), false, monitor, scope)?;
            Explanation::new(&scored, question.find(&scored.dataset.rows)?)
        })
    }

    /// Reads and scores all rows in one snapshot. `keep` gives the stored job a place for as long as the scores live.
    pub(crate) fn score_all<'a>(
        &mut self,
        keep: impl FnOnce(Job) -> &'a Job,
        monitor: &'a Monitor,
    ) -> Result<(Scored<'a>, LastRun)> {
        let can_read_kept = self.tables.can_read(Role::Kept)?;
        self.read_once(|tables, manifest, _| {
            if manifest.has_kept_table && !can_read_kept {
                monitor.warn(format!(
                    "the kept columns are left empty, since this role cannot read {}",
                    tables.table(Role::Kept)
                ));
            }
            let input = (tables, &**manifest, keep(manifest.settings.job(&manifest.remembered)?));
            let (scored, stored) =
                scored(input, manifest.has_kept_table && can_read_kept, monitor, |_, all| Ok(Scope::Stored(all)))?;
            let cluster_of_row = stored.iter().map(|row| row.cluster).collect();
            let before = Before {
                of_row: stored.into_iter().map(Some).collect(),
                last_cluster_id: manifest.last_cluster_id,
                ..Before::default()
            };
            Ok((
                scored,
                LastRun {
                    generation: manifest.generation,
                    cluster_of_row,
                    verdicts: manifest.remembered.verdicts(),
                    before,
                },
            ))
        })
    }

    /// The number of the last run.
    pub(crate) fn generation(&mut self) -> Result<u32> {
        self.read(|_, manifest, _| Ok(manifest.generation))
    }

    /// The overrides that the next run will have. If it names a file of them, these are only the verdicts of reviews.
    pub(crate) fn verdicts(&mut self, has_file: bool) -> Result<Vec<Verdict>> {
        self.read(|tables, manifest, _| {
            let log = verdict_log::read(tables)?;
            Ok(if has_file { Edit::apply(&log.concat(), &[]) } else { manifest.remembered.verdicts_after(&log) })
        })
    }

    pub(crate) fn save(&mut self, edits: &[Edit]) -> Result<()> {
        self.persistently(|reader| verdict_log::append(&mut reader.tables, edits))
    }

    /// The JSON of the last audit, if there has been one.
    pub(crate) fn last_audit(&mut self) -> Result<Option<String>> {
        self.read(|tables, _, _| {
            let mut json = None;
            tables.fetch(Role::Index, ["data", &format!("shelf = {AUDIT_SECTION}")], None, |cells| {
                json = cells[0].map(str::to_owned);
                Ok(())
            })?;
            Ok(json)
        })
    }

    pub(crate) fn keep_audit(&mut self, json: &str) -> Result<()> {
        self.persistently(|reader| {
            reader.tables.transaction(|tables| {
                tables.clear_where(Role::Index, &format!("shelf = {AUDIT_SECTION}"))?;
                let numbers = [tables.job(), AUDIT_SECTION.into(), 0, 0, 0].map(Cell::Integer);
                tables
                    .load(Role::Index, [numbers.into_iter().chain([Cell::Text(json.to_owned())]).collect()].into_iter())
            })
        })
    }
}
