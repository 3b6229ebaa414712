//! The result of a run, from which every output and a stored result are made.

use rustc_hash::FxHashMap;

use super::canonical::Merit;
use super::golden::{MergedRow, merge_clusters};
use super::matches::{self, BestMatch};
use super::{Dataset, Scope, Scored, confidence, guesses, summary};
use crate::cluster::Refusal;
use crate::error::Result;
use crate::groups::{Groups, least};
use crate::ids::{ClusterId, RecordId, RowId};
use crate::join::row_pairs;
use crate::rules::{Divided, Overrides};
use crate::score::correction::Correction;
use crate::score::{Candidate, Part, SavedModel, ScoredPair};
use crate::source::Rows;
use crate::spec::{Emit, MergeRule};
use crate::summary::Summary;

#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub rows: Rows,
    pub cluster_of_row: Vec<ClusterId>,
    /// The canonical row of each row's cluster.
    pub canonical_of_row: Vec<RowId>,
    pub merit: Merit,
    /// Under `--emit candidates`, the best rows for each row of the first source.
    pub listed: Option<Vec<Vec<BestMatch>>>,
    /// Under `--save-model`, what the run has learned.
    pub model: Option<(SavedModel, Correction)>,
    pub overrides: Overrides,
    pub summary: Summary,
    /// The parts of the scores nearest the threshold, which the report shows.
    pub doubtful_parts: FxHashMap<(RecordId, RecordId), Vec<Part>>,
    /// For each record, the keys that no two rows of a cluster may share.
    pub exclusive: Groups<RecordId, u32>,
    /// For each such key, the flag that says so.
    pub exclusive_flags: FxHashMap<u32, String>,
    pub rows_of_record: Groups<RecordId, RowId>,
    /// The candidates whose score reaches the threshold, and that no rule forbids.
    pub links: Vec<ScoredPair>,
    /// The other candidates.
    pub unlinked: Vec<ScoredPair>,
    /// For `--emit matches`, one for each row of the first source.
    pub matches: Vec<Option<BestMatch>>,
    /// What `--scores` adds.
    pub scores: Option<Scores>,
}

#[derive(Debug)]
pub(crate) struct Scores {
    /// For each row, how sure it is that its cluster is right.
    pub confidence: Vec<f64>,
    /// For `--emit matches`, the best candidate of each row of the first source, with its score.
    pub nearest: Vec<Option<(RowId, f64)>>,
}

impl Outcome {
    pub(crate) fn merge(&self, merge: &[(String, MergeRule)]) -> Vec<MergedRow> {
        merge_clusters(&self.rows, (&self.cluster_of_row, &self.canonical_of_row), &self.merit, merge)
    }

    /// The pairs of rows whose score reaches the threshold, in order.
    pub(crate) fn row_pairs(&self) -> impl Iterator<Item = (RowId, RowId, &ScoredPair)> {
        row_pairs::list(&self.rows_of_record, &self.links, ScoredPair::ends)
    }
}

/// The report shows this many of the pairs nearest the threshold.
pub(crate) const DOUBTFUL_PAIRS: usize = 1000;

impl Scored<'_> {
    fn doubtful_parts(
        &self,
        divided: &Divided,
        pairs: impl Iterator<Item = ScoredPair>,
    ) -> FxHashMap<(RecordId, RecordId), Vec<Part>> {
        let distance =
            |pair: &ScoredPair| ((pair.score - self.dataset.job.scoring.merging.threshold).abs() * 1e9).round() as u64;
        let nearest =
            least(pairs.flat_map(|pair| divided.pairs_of(pair)), DOUBTFUL_PAIRS, |pair| (distance(pair), pair.ends()))
                .into_iter();
        let parts = |ScoredPair { left, right, cosine, .. }| {
            let [a, b] = [left, right].map(|node| divided.record(node));
            ((left, right), self.parts_of(Candidate { left: a.min(b), right: a.max(b), cosine }))
        };
        nearest.map(parts).collect()
    }

    /// Clusters the rows, chooses the canonical rows and any matches, and completes the summary.
    pub(crate) fn conclude(self) -> Result<Outcome> {
        let Dataset { job, monitor, .. } = &self.dataset;
        let (job, monitor) = (*job, *monitor);
        let clustering = monitor.step("cluster", || self.clustering())?;
        summary::warn_of_phi(&self);
        let divided = self.dataset.divided();
        let forbidden =
            Vec::from_iter(self.dataset.forbidden.iter().map(|pair| ScoredPair::new(*pair, self.score_of(*pair))));
        let learned = self.model.summary().filter(|_| !matches!(self.scope, Scope::Piece));
        let has_parts = job.has_report && job.scoring.scorer.scorer().learns();
        let doubtful_parts = self.doubtful_parts(
            &divided,
            self.dataset.with_scores(&self.scores).chain(forbidden.iter().copied()).take_while(|_| has_parts),
        );
        learned.iter().flat_map(|learned| &learned.doubt).for_each(|doubt| monitor.warn(doubt));
        let saved = job.saves_model.then(|| self.model.save()).transpose()?.flatten();
        let model = saved.map(|saved| (saved, self.correction()));
        // The model is most of the memory, and is not needed from here on.
        drop((self.model, self.learning));
        let (mut pairs, forbidden) = divided.scored(self.dataset.with_scores(&self.scores).chain(forbidden));
        drop(self.scores);
        let (dataset, wants_matches) = (&self.dataset, job.emit == Emit::Matches);
        let matches = if wants_matches {
            matches::best((dataset, &divided), &pairs, &clustering.cluster_of_row, job.scoring.merging)
        } else {
            Vec::new()
        };
        let listed = job.listing.map(|listing| matches::ranked(&divided, &pairs, &matches, listing));
        let all_pairs = self.all_pairs.map(|all| divided.scored(all.into_iter()).0);
        let scores = job.shows_scores.then(|| Scores {
            confidence: confidence::of_rows(&divided, all_pairs.as_ref().unwrap_or(&pairs), &clustering.cluster_of_row),
            nearest: matches::nearest(&divided, &pairs, &matches),
        });
        // There may be many more pairs than rows, so they are not copied.
        let links = Vec::from_iter(pairs.extract_if(.., |pair| job.scoring.merging.links(pair.score)));
        let mut unlinked = pairs;
        let mut clusters = summary::of_clusters((dataset, &divided), &clustering, &forbidden);
        unlinked.extend(forbidden);
        let (rows_of_record, cluster_of_row) = (divided.rows(), clustering.cluster_of_row);
        let exclusive: Groups<RecordId, u32> =
            divided.nodes.iter().map(|node| node.exclusive.iter().copied()).collect();
        let Dataset { mut rows, mut summary, records, rules, .. } = self.dataset;
        clusters.links = row_pairs::count(&rows_of_record, links.iter().map(ScoredPair::ends));
        clusters.matched_rows = wants_matches.then(|| matches.iter().flatten().count() as u64);
        (summary.clustering, summary.model) = (Some(clusters), learned);
        let scored = links.iter().chain(&unlinked);
        let merit = Merit::new(&cluster_of_row, &rows_of_record, scored, (job, job.scoring.merging));
        guesses::check(&mut rows, &cluster_of_row, &merit, &job.rules)?;
        let canonical_of_row = merit.choose(&rows, &cluster_of_row);
        let mut exclusive_flags = FxHashMap::default();
        for &key in exclusive.iter().flatten() {
            let flag = || rules.flag(Refusal::Exclusive(key), &records.values, rows.sources.len());
            exclusive_flags.entry(key).or_insert_with(flag);
        }
        let overrides = rules.overrides;
        Ok(Outcome {
            listed,
            model,
            doubtful_parts,
            exclusive,
            exclusive_flags,
            rows,
            cluster_of_row,
            canonical_of_row,
            merit,
            overrides,
            summary,
            rows_of_record,
            links,
            unlinked,
            matches,
            scores,
        })
    }
}
