//! The state of a review: the scores, the verdicts, the threshold, and the clusters that follow from them.

use rustc_hash::FxHashSet;

use super::regroup::Graph;
use super::search::SearchTexts;
use super::verdicts::{Directory, Judged};
use super::{Clusters, VerdictStore};
use crate::cluster::Merging;
use crate::error::{Error, Result};
use crate::groups::least;
use crate::ids::{ClusterId, Id, RowId};
use crate::job::{Job, share};
use crate::monitor::Monitor;
use crate::pipeline::golden::{MergedRow, merge_clusters};
use crate::pipeline::{self, Dataset, Merit, Scored};
use crate::rules::Overrides;
use crate::score::ScoredPair;
use crate::source::Rows;
use crate::spec::{RowName, Verdict};
use crate::store::Reviewed;
use crate::text::round9;

pub(crate) struct Session<'a> {
    pub graph: Graph<'a>,
    pub clusters: Clusters,
    pub merging: Merging,
    /// All verdicts, also those whose rows are missing. The newest come last.
    pub verdicts: Vec<Verdict>,
    pub(super) judged: Vec<Judged>,
    pub store: VerdictStore<'a>,
    /// Whether the model has been fitted to verdicts.
    pub has_learned: bool,
    pub(super) directory: Directory,
    pub search_texts: SearchTexts,
    /// The canonical rows of a stored result, which stay so in whichever cluster they are.
    canonical_rows: Vec<RowId>,
}

/// What another threshold would do.
pub(crate) struct Preview {
    pub clusters: Clusters,
    /// How many compared pairs would come together, and how many would part.
    pub joined: usize,
    pub parted: usize,
    /// Some of them, spread over their scores.
    pub pairs: Vec<[RowId; 2]>,
}

impl<'a> Session<'a> {
    /// Scores a job that has no overrides. If it `learns`, the model is fitted to the verdicts of the store.
    pub(crate) fn of_job(
        job: &'a Job,
        learns: bool,
        mut store: VerdictStore<'a>,
        monitor: &'a Monitor,
    ) -> Result<Self> {
        let sources: Vec<String> = job.sources.iter().map(|source| source.name.clone()).collect();
        let verdicts = store.read(&sources, monitor)?;
        let scored = pipeline::score_all(job, monitor)?;
        monitor.step("cluster", || {
            let mut session = Self::new(scored, Clusters::new(Vec::new(), ClusterId(0)), store);
            Overrides::check(verdicts.clone(), session.rows(), monitor)?;
            (session.judged, session.verdicts) = (session.directory.locate(session.rows(), &verdicts), verdicts);
            if learns {
                session.graph.learn(&session.judged)?;
                session.has_learned = true;
            }
            let mut of_row = vec![ClusterId(0); session.rows().rows.len()];
            for (id, rows) in (1..).zip(session.regroup_all(session.merging)?) {
                rows.into_iter().for_each(|row| of_row[row] = ClusterId(id));
            }
            Ok(Self { clusters: Clusters::new(of_row, ClusterId(0)), ..session })
        })
    }

    /// Starts from the stored clusters, and applies the verdicts that have come since the last run.
    pub(crate) fn of_stored(reviewed: Reviewed<'a>, store: VerdictStore<'a>) -> Result<Self> {
        let Reviewed { scored, cluster_of_row, canonical_rows, verdicts, last_cluster_id } = reviewed;
        let session = Self::new(scored, Clusters::new(cluster_of_row, last_cluster_id), store);
        let judged = session.directory.locate(session.rows(), &verdicts);
        let has_learned = session.dataset().rules.settings.learns;
        let mut session = Self { judged, verdicts, canonical_rows, has_learned, ..session };
        session.catch_up().map(|_| session)
    }

    fn new(scored: Scored<'a>, clusters: Clusters, store: VerdictStore<'a>) -> Self {
        let (rows, merging) = (&scored.dataset.rows, scored.dataset.job.scoring.merging);
        let (directory, search_texts) = (Directory::new(rows), SearchTexts::new(rows));
        let (verdicts, judged, canonical_rows, has_learned) = Default::default();
        let graph = Graph::new(scored);
        Self { graph, clusters, merging, verdicts, judged, store, has_learned, directory, search_texts, canonical_rows }
    }

    pub(crate) fn dataset(&self) -> &Dataset<'a> {
        &self.graph.scored.dataset
    }

    pub(crate) fn rows(&self) -> &Rows {
        &self.dataset().rows
    }

    pub(crate) fn find(&self, name: &RowName) -> Option<RowId> {
        self.directory.find(self.rows(), name)
    }

    /// The verdict on two rows, if there is one.
    pub(crate) fn verdict_on(&self, [a, b]: [RowId; 2]) -> Option<bool> {
        self.judged.iter().rfind(|one| one.rows == [a.min(b), a.max(b)]).map(|one| one.is_same)
    }

    /// Why a run would refuse the verdicts, which another program may have written.
    pub(crate) fn objection(&self) -> Option<String> {
        self.graph.objection(&self.judged, self.merging)
    }

    /// Follows the saved verdicts, whoever has changed them. Returns the clusters that are new.
    pub(crate) fn catch_up(&mut self) -> Result<Vec<Vec<RowId>>> {
        let Dataset { rows, monitor, .. } = &self.graph.scored.dataset;
        let verdicts = self.store.read(&rows.sources, monitor)?;
        if verdicts == self.verdicts {
            return Ok(Vec::new());
        }
        let judged = self.directory.locate(rows, &verdicts);
        let [old, new] = [&self.judged, &judged].map(|all| all.iter().collect::<FxHashSet<_>>());
        let seeds = old.symmetric_difference(&new).flat_map(|verdict| verdict.rows).collect();
        let groups = self.regroup_around(seeds, &judged);
        (self.judged, self.verdicts) = (judged, verdicts);
        Ok(self.clusters.replace(groups))
    }

    pub(super) fn regroup_around(&self, seeds: Vec<RowId>, verdicts: &[Judged]) -> Vec<Vec<RowId>> {
        self.graph.regroup(self.graph.around(seeds, &self.clusters, verdicts, self.merging), verdicts, self.merging)
    }

    fn regroup_all(&self, merging: Merging) -> Result<Vec<Vec<RowId>>> {
        let groups = self.graph.regroup(RowId::below(self.rows().rows.len()).collect(), &self.judged, merging);
        self.dataset().monitor.check().map(|()| groups)
    }

    pub(crate) fn can_learn(&self) -> bool {
        self.dataset().job.scoring.scorer.scorer().learns()
    }

    /// Fits the model to the verdicts. Returns the clusters that are new.
    pub(crate) fn refit(&mut self) -> Result<Vec<Vec<RowId>>> {
        if !self.can_learn() {
            return Err(Error::usage("only the default scorer learns. Drop --scorer"));
        }
        self.graph.learn(&self.judged)?;
        self.has_learned = true;
        Ok(self.clusters.replace(self.regroup_all(self.merging)?))
    }

    fn merging_at(&self, threshold: f64) -> Result<Merging> {
        Ok(Merging { threshold: round9(share("threshold", Some(threshold), 0.0)?), ..self.merging })
    }

    /// Returns the clusters that are new.
    pub(crate) fn set_threshold(&mut self, threshold: f64) -> Result<Vec<Vec<RowId>>> {
        self.merging = self.merging_at(threshold)?;
        Ok(self.clusters.replace(self.regroup_all(self.merging)?))
    }

    pub(crate) fn preview(&self, threshold: f64, shown: usize) -> Result<Preview> {
        let mut clusters = self.clusters.clone();
        if threshold != self.merging.threshold {
            clusters.replace(self.regroup_all(self.merging_at(threshold)?)?);
        }
        let changes = |rows: &[RowId; 2]| clusters.are_together(*rows) != self.clusters.are_together(*rows);
        let mut changed: Vec<_> = self.compared_rows().filter(|(rows, _)| changes(rows)).collect();
        changed.sort_by(|a, b| b.1.total_cmp(&a.1));
        let joined = changed.iter().filter(|(rows, _)| clusters.are_together(*rows)).count();
        let pairs = changed.iter().step_by(changed.len().div_ceil(shown).max(1)).map(|(rows, _)| *rows).collect();
        Ok(Preview { joined, parted: changed.len() - joined, pairs, clusters })
    }

    /// Each candidate by a row of either record, with its score.
    pub(crate) fn compared_rows(&self) -> impl Iterator<Item = ([RowId; 2], f64)> {
        let Dataset { candidates, records, .. } = self.dataset();
        candidates.iter().zip(&self.graph.scored.scores).filter_map(|(pair, score)| {
            let second = records.nodes[pair.right].rows.get(usize::from(pair.left == pair.right))?;
            Some(([records.first_row(pair.left), *second], *score))
        })
    }

    /// The first rows of the largest clusters.
    pub(crate) fn largest(&self, count: usize) -> Vec<RowId> {
        let order = |rows: &&[RowId]| (std::cmp::Reverse(rows.len()), rows[0]);
        least(self.clusters.with_duplicates(), count, order).into_iter().map(|rows| rows[0]).collect()
    }

    pub(crate) fn merged_rows(&self) -> Vec<MergedRow> {
        let (Dataset { rows, records, candidates, job, .. }, clusters) = (self.dataset(), &self.clusters.of_row);
        let scored = candidates.iter().zip(&self.graph.scored.scores);
        let scored: Vec<_> = scored.map(|(pair, score)| ScoredPair::new(*pair, *score)).collect();
        let merit = Merit::new(clusters, &records.rows(), scored.iter(), &job.rules.preferences);
        let mut canonical = merit.choose(rows, clusters);
        for stored in self.canonical_rows.iter().rev() {
            self.clusters.with(stored).iter().for_each(|row| canonical[*row] = *stored);
        }
        merge_clusters(rows, (clusters, &canonical), &merit, &job.rules.merge)
    }
}
