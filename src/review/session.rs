//! The state of a review: the scores, the verdicts, the threshold, and the clusters that follow from them.

use super::search::SearchTexts;
use super::{Clusters, VerdictStore};
use crate::cluster::Merging;
use crate::error::{Error, Result};
use crate::ids::{ClusterId, Id, RowId};
use crate::job::{Job, share};
use crate::monitor::Monitor;
use crate::pipeline::why::PairIndex;
use crate::pipeline::{self, ChangedRows, Dataset, Scored};
use crate::rules::Overrides;
use crate::source::Rows;
use crate::spec::Verdict;
use crate::store::LastRun;
use crate::text::round9;

pub(crate) struct Session<'a> {
    /// Its overrides are the present verdicts.
    pub scored: Scored<'a>,
    pub index: PairIndex,
    pub clusters: Clusters,
    pub merging: Merging,
    pub store: VerdictStore<'a>,
    /// The verdicts that the model has been fitted to, if it has.
    pub learned_from: Option<Vec<Verdict>>,
    pub search_texts: SearchTexts,
    pub last_run: Option<LastRun>,
    /// Whether the next run may be an incremental one, since neither the threshold nor the model has changed.
    pub(super) is_incremental: bool,
}

/// A session may need another job while it lives. Jobs are small and that is rare, so they are never freed.
fn keep<'a>(job: Job) -> &'a Job {
    Box::leak(Box::new(job))
}

impl<'a> Session<'a> {
    /// Scores a job that has no overrides, and applies some verdicts and those of the store. If it `learns`, the model is fitted to them.
    pub(crate) fn of_job(
        job: &'a Job,
        learns: bool,
        (mut store, mut verdicts): (VerdictStore<'a>, Vec<Verdict>),
        monitor: &'a Monitor,
    ) -> Result<Self> {
        verdicts.extend(store.read(&Vec::from_iter(job.sources.iter().map(|source| source.name.clone())), monitor)?);
        let mut session = Self::new(pipeline::score_all(job, monitor)?, store, None);
        session.set_verdicts(verdicts)?;
        monitor.step("cluster", || if learns { session.refit(true) } else { session.cluster_all() }).map(|_| session)
    }

    /// Starts from the stored clusters, and applies the verdicts that have come since the last run.
    pub(crate) fn of_stored(mut store: VerdictStore<'a>, monitor: &'a Monitor) -> Result<Self> {
        let mut session = Self::read(&mut store, monitor)?;
        session.catch_up().map(|_| session)
    }

    /// The stored clusters as they are. It takes the store, unless the reading fails.
    pub(crate) fn read(store: &mut VerdictStore<'a>, monitor: &'a Monitor) -> Result<Self> {
        let reader = store.reader.as_mut().ok_or_else(|| Error::failed("no stored result is open"))?;
        let (scored, last_run) = reader.score_all(keep, monitor)?;
        let learned_from = scored.dataset.rules.settings.learns.then(|| last_run.verdicts.clone());
        let clusters = Clusters::new(last_run.cluster_of_row.clone());
        Ok(Self { learned_from, clusters, ..Self::new(scored, std::mem::take(store), Some(last_run)) })
    }

    fn new(scored: Scored<'a>, store: VerdictStore<'a>, last_run: Option<LastRun>) -> Self {
        let (dataset, is_incremental) = (&scored.dataset, last_run.is_some());
        let (index, search_texts, merging) =
            (PairIndex::new(dataset), SearchTexts::new(&dataset.rows), dataset.job.scoring.merging);
        Self {
            scored,
            index,
            clusters: Clusters::default(),
            merging,
            store,
            learned_from: None,
            search_texts,
            last_run,
            is_incremental,
        }
    }

    /// Starts again if a run has changed the stored result.
    pub(crate) fn follow_runs(&mut self) -> Result<()> {
        let now = self.store.reader.as_mut().map(|reader| reader.generation()).transpose()?;
        if now != self.last_run.as_ref().map(|run| run.generation) {
            *self = Self::read(&mut self.store, self.scored.dataset.monitor)?;
        }
        Ok(())
    }

    pub(crate) fn dataset(&self) -> &Dataset<'a> {
        &self.scored.dataset
    }

    pub(crate) fn rows(&self) -> &Rows {
        &self.dataset().rows
    }

    pub(crate) fn overrides(&self) -> &Overrides {
        &self.dataset().rules.overrides
    }

    /// Replaces the verdicts, and returns the earlier ones. The clusters stay.
    pub(super) fn set_verdicts(&mut self, verdicts: Vec<Verdict>) -> Result<Overrides> {
        let overrides = Overrides::of(verdicts, self.rows())?;
        Ok(std::mem::replace(&mut self.scored.dataset.rules.overrides, overrides))
    }

    /// Why a run would refuse the verdicts.
    pub(crate) fn objection(&self) -> Option<String> {
        self.dataset().rules.objection(&self.dataset().records, self.rows(), self.merging)
    }

    /// Follows the saved verdicts, whoever has changed them. Returns the first row of each cluster that is new.
    pub(crate) fn catch_up(&mut self) -> Result<Vec<RowId>> {
        let Dataset { rows, monitor, .. } = &self.scored.dataset;
        let verdicts = self.store.read(&rows.sources, monitor)?;
        if verdicts == self.overrides().verdicts {
            return Ok(Vec::new());
        }
        let earlier = self.set_verdicts(verdicts)?;
        self.show(self.clusters_since(&earlier.verdicts)?)
    }

    /// The clusters under the present verdicts, numbered from 1, given the `earlier` ones that the shown clusters follow.
    pub(super) fn clusters_since(&self, earlier: &[Verdict]) -> Result<Vec<ClusterId>> {
        let (dataset, last_run) = (self.dataset(), self.last_run.as_ref().filter(|_| self.is_incremental));
        let (clusters, earlier) =
            last_run.map_or((&self.clusters.of_row, earlier), |run| (&run.cluster_of_row, &run.verdicts));
        let mut changed = ChangedRows::new(clusters.iter().copied().map(Some).collect());
        self.overrides().overruled(earlier, self.rows()).into_iter().for_each(|row| changed.add(dataset, row));
        // An incremental run follows the links of the changed rows once. In a full run, all that links connect may change.
        let links = dataset.linked_rows(&self.scored.scores, self.merging);
        while changed.add_linked(dataset, &links) && last_run.is_none() {}
        Ok(self.scored.cluster_within(Some(&changed), &self.scored.scores, self.merging)?.cluster_of_row)
    }

    /// Takes these clusters, under the ids that the next run would give them.
    fn show(&mut self, mut clusters: Vec<ClusterId>) -> Result<Vec<RowId>> {
        let mut canonical = Vec::from_iter(RowId::below(clusters.len()));
        self.last_run.iter().try_for_each(|run| run.bequeath(&mut clusters, &mut canonical, true))?;
        let earlier = std::mem::replace(&mut self.clusters, Clusters::new(clusters));
        Ok(self.clusters.new_since(&earlier))
    }

    fn cluster_all(&mut self) -> Result<Vec<RowId>> {
        self.is_incremental = false;
        self.show(self.scored.cluster_within(None, &self.scored.scores, self.merging)?.cluster_of_row)
    }

    pub(crate) fn can_learn(&self) -> bool {
        self.dataset().job.scoring.scorer.scorer().learns() && self.dataset().job.model.is_none()
    }

    /// Whether a run under `--learn` would have verdicts that the model has not been fitted to.
    pub(crate) fn needs_refit(&self) -> bool {
        !self.is_incremental
            && self.learned_from.as_ref().is_some_and(|verdicts| *verdicts != self.overrides().verdicts)
    }

    /// Fits the model to the verdicts, or takes that back. Returns the first row of each cluster that is new.
    pub(crate) fn refit(&mut self, learns: bool) -> Result<Vec<RowId>> {
        if !self.can_learn() {
            return Err(Error::usage(
                "only the default scorer learns, and a saved model does not. Drop --scorer and --model",
            ));
        }
        self.scored.learn(learns)?;
        self.learned_from = learns.then(|| self.overrides().verdicts.clone());
        self.cluster_all()
    }

    /// The settings with another threshold. The job is joined again if that needs further candidates.
    pub(super) fn merging_at(&mut self, threshold: f64) -> Result<Merging> {
        let threshold = round9(share("threshold", Some(threshold), 0.0)?);
        if let Some(job) = self.dataset().job.for_lower_threshold(threshold).filter(|_| self.last_run.is_none()) {
            let mut scored = pipeline::score_all(keep(job), self.dataset().monitor)?;
            if !scored.dataset.rows.rows.iter().map(|row| &row.id).eq(self.rows().rows.iter().map(|row| &row.id)) {
                return Err(Error::refused("the sources have changed since this review began. Start it again"));
            }
            scored.dataset.rules.overrides = self.overrides().clone();
            (self.index, self.scored) = (PairIndex::new(&scored.dataset), scored);
        }
        Ok(Merging { threshold, ..self.merging })
    }

    /// Returns the first row of each cluster that is new.
    pub(crate) fn set_threshold(&mut self, threshold: f64) -> Result<Vec<RowId>> {
        self.merging = self.merging_at(threshold)?;
        let is_as_stored = |run: &LastRun| {
            self.merging.threshold == self.dataset().job.scoring.merging.threshold
                && self
                    .learned_from
                    .as_ref()
                    .is_none_or(|verdicts| self.dataset().job.rules.learns && *verdicts == run.verdicts)
        };
        self.is_incremental = self.last_run.as_ref().is_some_and(is_as_stored);
        if self.is_incremental { self.show(self.clusters_since(&[])?) } else { self.cluster_all() }
    }
}
