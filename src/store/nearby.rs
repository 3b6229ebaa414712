//! Decides what a small change reaches, and finds its candidates, among the stored rows near it alone.
//!
//! The changed rows search the stored index. The clusters that they leave or link to then search among the rows found so far, and among
//! those of the clusters that they had links to. None of this depends on how many rows the run has read.

use rustc_hash::FxHashSet;

use super::changes::Weighed;
use super::indexed::{self, Searched};
use super::manifest::Manifest;
use super::region::Region;
use super::{key_index, rows};
use crate::db::StoredTables;
use crate::error::Result;
use crate::groups::sizes;
use crate::ids::{ClusterId, RowId, TextNumber};
use crate::job::Job;
use crate::monitor::Monitor;
use crate::pipeline::{Dataset, GivenPairs, Scope, find_candidates};
use crate::rules::Rules;
use crate::source::{Row, Rows};

/// A row finds this many stored texts by its tokens, and as many by its keys.
const NEAR_TEXTS: usize = 32;
/// The rows of a cluster of at most this size search the index too, since the loss of a row or a verdict may have freed them for a
/// match that a rival had kept from being a link.
const SEARCHING_CLUSTER: u64 = 3;
/// With more than one change in so many rows, most of the table is near one.
const ROWS_FOR_CHANGE: u64 = 100;

/// The clusters that the changes link to, and the candidates of all rows that are clustered again.
pub(super) struct Reach {
    clusters: Vec<ClusterId>,
    rows: Rows,
    pairs: Vec<[RowId; 2]>,
}

/// Whether a search near so many changes serves the job, and saves time.
pub(super) fn suits(job: &Job, manifest: &Manifest, changes: usize) -> bool {
    job.searches_nearby() && changes as u64 * ROWS_FOR_CHANGE <= manifest.rows_at_full_run
}

pub(super) struct Nearby<'a, 't> {
    pub tables: &'t mut StoredTables,
    pub manifest: &'t Manifest,
    pub region: &'t mut Region<'a>,
    pub job: &'a Job,
    pub rules: &'t Rules,
    pub monitor: &'a Monitor,
}

impl<'a> Nearby<'a, '_> {
    pub(super) fn reach(mut self) -> Result<Reach> {
        let (job, monitor) = (self.job, self.monitor);
        monitor.step("fetch", || self.add_judged_rows())?;
        let first = self.weigh(&[], Searched::Nothing)?;
        let near = monitor.step("join", || self.texts_near(&first))?;
        drop(first);
        monitor.step("fetch", || self.region.add_texts(self.tables, near))?;

        let (dataset, scope) = self.candidates(&[])?;
        let scored = indexed::score(self.tables, self.manifest, dataset, scope, &mut GivenPairs(Vec::new()))?;
        let mut clusters = Vec::new();
        if let Scope::Changed(mut changed) = scored.scope {
            changed.add_linked(&scored.dataset, &scored.dataset.linked_rows(&scored.scores, job.scoring.merging));
            clusters.extend(changed.clusters());
        }
        monitor.step("fetch", || self.region.surround(self.tables, clusters.iter().copied()))?;

        let (Dataset { rows, records, candidates, forbidden, .. }, _) = self.candidates(&clusters)?;
        let pairs = candidates.iter().chain(&forbidden).map(|it| [it.left, it.right].map(|end| records.first_row(end)));
        Ok(Reach { clusters, pairs: pairs.collect(), rows })
    }

    /// Adds the rows that the overrides name now, or named before.
    fn add_judged_rows(&mut self) -> Result<()> {
        let earlier = self.manifest.remembered.verdicts();
        let verdicts = self.rules.overrides.verdicts.iter().chain(&earlier);
        let ids = Vec::from_iter(verdicts.flat_map(|verdict| [&*verdict.left.id, &*verdict.right.id]));
        if !ids.is_empty() {
            let (_, stored) = rows::read_ids(self.tables, self.job, &ids)?;
            self.region.add_texts(self.tables, stored.iter().map(|row| row.text_number))?;
        }
        Ok(())
    }

    /// The region as a dataset, once it surrounds these `clusters` and all that the changes reach at first.
    fn weigh(&mut self, clusters: &[ClusterId], searched: Searched) -> Result<Weighed<'a>> {
        loop {
            let (mut compared, mut rules) = (self.region.compared(), self.rules.clone());
            rules.apply_to_part(&mut compared.rows, &Monitor::default())?;
            let mut weighed =
                compared.weigh((self.tables, self.manifest), (self.job, rules), searched, self.monitor)?;
            clusters.iter().for_each(|cluster| weighed.changed.add_cluster(&weighed.dataset, *cluster));
            if !self.monitor.step("fetch", || self.region.surround(self.tables, weighed.changed.clusters()))? {
                return Ok(weighed);
            }
        }
    }

    /// The same with the candidates of the rows in scope.
    fn candidates(&mut self, clusters: &[ClusterId]) -> Result<(Dataset<'a>, Scope)> {
        let Weighed { mut dataset, mut candidates, mut changed, .. } = self.weigh(clusters, Searched::Given)?;
        changed.is_settled = true;
        let scope = Scope::Changed(changed);
        find_candidates(&mut dataset, &scope, &mut candidates)?;
        Ok((dataset, scope))
    }

    fn texts_near(&mut self, Weighed { dataset, changed, before, fresh, .. }: &Weighed) -> Result<Vec<TextNumber>> {
        let Dataset { rows, corpus, vectors, rules, records, .. } = dataset;
        let sizes = sizes(before.of_row.iter().flatten().map(|row| row.cluster));
        let is_small = |row: RowId| before.of_row[row].is_some_and(|row| sizes[&row.cluster] <= SEARCHING_CLUSTER);
        let searching = changed.rows().into_iter().filter(|row| fresh[*row] || is_small(*row));
        let searching = FxHashSet::from_iter(searching.map(|row| records.of_row[row]));
        let searching = searching.into_iter().map(|record| records.row(rows, record));
        let describe =
            |row: &Row| Some((vectors.entries(corpus.text_of(row.member?)), key_index::keys_of(rules, rows, row)));
        let (texts, keys): (_, Vec<_>) = searching.filter_map(describe).unzip();
        let index = &self.manifest.index;
        Ok([
            index.near(self.tables, texts, NEAR_TEXTS)?,
            key_index::search(index.keys, self.tables, &keys, NEAR_TEXTS)?,
        ]
        .concat())
    }
}

impl Reach {
    /// Gives its scope and its candidates to a dataset that has at least the rows of the region.
    pub(super) fn apply(self, Weighed { dataset, changed, .. }: &mut Weighed) -> Result<()> {
        self.clusters.iter().for_each(|cluster| changed.add_cluster(dataset, *cluster));
        changed.is_settled = true;
        let places = dataset.rows.find(self.rows.rows.iter().map(|row| (self.rows.source_name(row), &*row.id)));
        let record = |row: RowId| Some(dataset.records.of_row[places[row]?]);
        let pairs = Vec::from_iter(self.pairs.iter().filter_map(|[a, b]| record(*a).zip(record(*b))));
        dataset.add_candidates(&[], &pairs)
    }
}
