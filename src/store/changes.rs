//! Compares the sources with the stored rows, and says which rows a change reaches.

use super::indexed::{IndexCandidates, Searched};
use super::manifest::Manifest;
use super::rows::Before;
use crate::db::{Role, StoredTables};
use crate::error::Result;
use crate::ids::{Id, RowId};
use crate::job::Job;
use crate::monitor::Monitor;
use crate::pipeline::{ChangedRows, Dataset, check_output};
use crate::rules::Rules;
use crate::source::Rows;

/// Some current rows, beside what is stored of them.
pub(super) struct Compared {
    pub rows: Rows,
    pub before: Before,
    /// For each row, whether it is new or has changed.
    pub fresh: Vec<bool>,
}

/// Such rows as a dataset, with those that the changes reach at first.
pub(super) struct Weighed<'a> {
    pub dataset: Dataset<'a>,
    pub candidates: IndexCandidates,
    pub changed: ChangedRows,
    pub before: Before,
    pub fresh: Vec<bool>,
}

impl Compared {
    /// Reads all rows, and applies the rules to them.
    pub(super) fn all(
        tables: &mut StoredTables,
        job: &Job,
        rules: &mut Rules,
        manifest: &Manifest,
        monitor: &Monitor,
    ) -> Result<Self> {
        let mut rows = Rows::of_job(job, monitor)?;
        rules.apply_to(&mut rows, monitor)?;
        check_output(job, &rows)?;
        monitor.step("compare", || Self::new(tables, rows, "1 = 1", manifest))
    }

    /// Reads only the buckets of rows in which the database finds a change, if that is enough for this job.
    pub(super) fn by_digests(
        tables: &mut StoredTables,
        job: &Job,
        rules: &Rules,
        manifest: &Manifest,
        monitor: &Monitor,
    ) -> Result<Option<Self>> {
        let keeps = job.sources.iter().any(|source| !source.keep.is_empty());
        let has_kept = !keeps || manifest.has_kept_table && tables.has_own(Role::Kept)?;
        let is_enough = job.follows_changes() && !job.has_all_rows && has_kept;
        let Some(overview) = manifest.overview.as_ref().filter(|_| is_enough) else { return Ok(None) };
        let earlier = monitor.step("compare", || overview.digests(tables, job.sources.len()))?;
        let rows = monitor.step("read", || Rows::since(job, &earlier, &manifest.readings, monitor))?;
        let Some(rows) = rows.filter(|rows| rules.can_measure(rows)) else { return Ok(None) };
        let (dialect, mut conditions, mut stored_rows) = (tables.connection.dialect(), Vec::new(), 0);
        for ((source, now), earlier) in rows.sources.iter().zip(&rows.digests).zip(&earlier) {
            let buckets = now.to_read(earlier);
            conditions.push(format!(
                "source = {} AND {}",
                dialect.literal(source),
                dialect.in_buckets("id", &buckets)?
            ));
            stored_rows += earlier.rows_in(&buckets);
        }
        let condition = format!("({})", conditions.join(" OR "));
        let compared = monitor.step("compare", || Self::new(tables, rows, &condition, manifest))?;
        // The counts disagree if someone has deleted stored rows or digests.
        let digested: u64 = earlier.iter().flat_map(|own| own.0.values()).map(|digest| u64::from(digest.rows)).sum();
        Ok((compared.before.all().count() == stored_rows && digested == overview.counts.rows).then_some(compared))
    }

    fn new(tables: &mut StoredTables, rows: Rows, condition: &str, manifest: &Manifest) -> Result<Self> {
        let before = Before::read(tables, &rows, condition)?;
        Ok(Self { fresh: before.fresh(&rows, &manifest.readings), rows, before })
    }

    /// The number of the new, changed and deleted rows.
    pub(super) fn changes(&self) -> usize {
        self.fresh.iter().filter(|is_fresh| **is_fresh).count() + self.before.deleted.len()
    }

    /// The rules must have been applied to the rows.
    pub(super) fn weigh<'a>(
        self,
        (tables, manifest): (&mut StoredTables, &Manifest),
        (job, rules): (&'a Job, Rules),
        searched: Searched,
        monitor: &'a Monitor,
    ) -> Result<Weighed<'a>> {
        let Self { rows, before, fresh } = self;
        let known =
            before.of_row.iter().zip(&fresh).map(|(stored, fresh)| Some(stored.filter(|_| !fresh)?.text_number));
        let (dataset, candidates) = monitor.step("weigh", || {
            IndexCandidates::open(tables, manifest.index, (job, rules, rows), known.collect(), searched, monitor)
        })?;
        let changed = changed_rows(&dataset, manifest, &before, &fresh);
        Ok(Weighed { dataset, candidates, changed, before, fresh })
    }
}

/// The rows that are `fresh` or have a new override, and the clusters that have lost a row.
pub(super) fn changed_rows(dataset: &Dataset, manifest: &Manifest, before: &Before, fresh: &[bool]) -> ChangedRows {
    let overruled = dataset.rules.overrides.overruled(&manifest.remembered.verdicts(), &dataset.rows);
    if dataset.job.rules.learns && !overruled.is_empty() && manifest.is_current() {
        dataset.monitor.warn("the new overrides are applied, but the model learns from them only in a run with --full");
    }
    let mut changed = ChangedRows::new(before.of_row.iter().map(|stored| Some(stored.as_ref()?.cluster)).collect());
    before.deleted.iter().for_each(|row| changed.add_cluster(dataset, row.cluster));
    RowId::below(fresh.len()).filter(|row| fresh[*row]).chain(overruled).for_each(|row| changed.add(dataset, row));
    changed
}
