//! Finds the candidates of the rows in scope, scores them, and clusters them.

use super::learning::{Learning, Uncorrected};
use super::{CandidateSource, ChangedRows, Dataset, Scope, shared_values};
use crate::cluster::{Clustering, Link, Merging, cluster};
use crate::error::Result;
use crate::ids::RowId;
use crate::rules::Divided;
use crate::score::correction::{Correction, Features};
use crate::score::{Candidate, Fitted, Model, Part, ScoredPair, StoredModel, kinds};
use crate::text::round9;

/// A dataset whose candidates have their scores.
pub(crate) struct Scored<'a> {
    pub dataset: Dataset<'a>,
    pub scope: Scope,
    pub model: Box<dyn Model>,
    /// The score of each of the dataset's candidates.
    pub scores: Vec<f64>,
    /// Under `--learn`, what has made the scores differ from the model's own.
    pub learning: Option<Learning>,
    /// Under `--scores`, the candidates of all rows, where the scope has only some.
    pub(super) all_pairs: Option<Vec<ScoredPair>>,
}

/// Adds the candidates of the rows in scope: the pairs of the `source`, those of the rules, and those of the scorer's keys.
pub(crate) fn find_candidates(dataset: &mut Dataset, scope: &Scope, source: &mut dyn CandidateSource) -> Result<()> {
    let pairs = source.pairs(dataset, scope)?;
    dataset.monitor.step(source.step(), || {
        let mut sharing_values = shared_values::pairs(dataset.job, shared_values::holders(dataset), dataset.monitor);
        sharing_values.extend(&dataset.same_if);
        let mut more = shared_values::within(scope, dataset, &sharing_values);
        // A query is given with all the rows that are to be scored.
        if dataset.query.is_none() {
            let sharing_keys = source.sharing_keys(dataset, scope)?;
            let is_in_scope = |record| scope.contains(dataset.records.first_row(record));
            more.extend(dataset.job.scoring.scorer.scorer().partners(
                &dataset.scorer_input(|record| sharing_keys.as_ref().is_none_or(|may_share| may_share[record])),
                &is_in_scope,
                dataset.monitor,
            )?);
        }
        dataset.add_candidates(&pairs, &more)
    })
}

/// Finds and scores the candidates of the rows in scope. Without a `stored` model, one is fitted to the rows.
pub(crate) fn score<'a>(
    mut dataset: Dataset<'a>,
    mut scope: Scope,
    source: &mut dyn CandidateSource,
    mut stored: Option<StoredModel>,
) -> Result<Scored<'a>> {
    let (scorer, monitor) = (dataset.job.scoring.scorer.scorer(), dataset.monitor);
    let mut learning = None;
    let mut pass = |dataset: &mut Dataset, scope: &Scope| {
        if scope.lacks_candidates() {
            find_candidates(dataset, scope, source)?;
        }
        let is_needed = scope.needed_records(dataset);
        let input = dataset.scorer_input(|record| is_needed[record]);
        let model = stored.as_mut().map(|StoredModel { json, statistics }| StoredModel { json, statistics });
        let mut fitted = kinds::score(scorer, input, model, monitor)?;
        let scored = dataset.candidates.iter().zip(&mut fitted.scores);
        scored.filter(|(pair, _)| dataset.is_same_by_rule(pair.left, pair.right)).for_each(|(_, score)| *score = 1.0);
        if dataset.rules.settings.learns {
            let model = Uncorrected { dataset, model: &*fitted.model };
            let learning =
                learning.insert(Learning::new(dataset, fitted.scores, dataset.rules.settings.correction.clone()));
            fitted.scores = monitor.step("learn", || {
                // A stored model keeps the correction that was fitted with it.
                if stored.is_none() {
                    learning.fit(model, &dataset.verdicts_on_records());
                }
                learning.scores(model)
            })?;
        }
        Ok::<_, crate::error::Error>(fitted)
    };
    let mut fitted = pass(&mut dataset, &scope)?;
    // The clusters that changed rows link to are added to the scope and get their own candidates in a second pass, so
    // that the linkage sees each of them whole.
    if let Scope::Changed(changed @ ChangedRows { is_settled: false, .. }) = &mut scope {
        changed.add_linked(&dataset, &dataset.linked_rows(&fitted.scores, dataset.job.scoring.merging));
        drop(fitted);
        fitted = pass(&mut dataset, &scope)?;
    }
    // Every row's confidence needs its candidates. They are kept apart, so that asking for it changes no cluster.
    let mut all_pairs = None;
    if dataset.job.shows_scores && matches!(scope, Scope::Changed(_)) {
        let own = (dataset.candidates.clone(), dataset.forbidden.clone());
        let scores = pass(&mut dataset, &Scope::All)?.scores;
        all_pairs = Some(dataset.with_scores(&scores).collect());
        (dataset.candidates, dataset.forbidden) = own;
        fitted = pass(&mut dataset, &scope)?;
    }
    let Fitted { model, scores } = fitted;
    Ok(Scored { dataset, scope, model, scores, learning, all_pairs })
}

impl Scored<'_> {
    pub(super) fn uncorrected(&self) -> Uncorrected<'_> {
        Uncorrected { dataset: &self.dataset, model: &*self.model }
    }

    /// Scores the candidates again, with what the overrides teach, or else with nothing learned.
    pub(crate) fn learn(&mut self, learns: bool) -> Result<()> {
        self.start_learning();
        let model = Uncorrected { dataset: &self.dataset, model: &*self.model };
        if let Some(learning) = &mut self.learning {
            learning.fit(model, &if learns { self.dataset.verdicts_on_records() } else { Vec::new() });
            self.scores = learning.scores(model)?;
        }
        Ok(())
    }

    /// What the verdicts have taught, which is nothing without `--learn`.
    pub(crate) fn correction(&self) -> Correction {
        self.learning.as_ref().map(|own| own.correction.clone()).unwrap_or_default()
    }

    /// Prepares for [`Self::features`], and changes no score.
    pub(crate) fn start_learning(&mut self) {
        self.learning.get_or_insert_with(|| Learning::new(&self.dataset, self.scores.clone(), Correction::default()));
    }

    /// What a verdict on a pair would teach about.
    pub(crate) fn features(&self, pair: Candidate) -> Features {
        let model = self.uncorrected();
        self.learning.as_ref().map(|learning| learning.features(model, pair, model.score(pair))).unwrap_or_default()
    }

    /// The measures that made the score of any two records.
    pub(crate) fn parts_of(&self, pair: Candidate) -> Vec<Part> {
        let model = self.uncorrected();
        let added = self.learning.as_ref().and_then(|learning| learning.added(model, pair, model.score(pair)));
        let learned = added.map(|added| Part::new("verdicts", "learned_from_overrides", added, added));
        self.model.parts(pair).into_iter().chain(learned).collect()
    }

    /// The score of any two records.
    pub(crate) fn score_of(&self, pair: Candidate) -> f64 {
        let (model, score) = (self.uncorrected(), self.uncorrected().score(pair));
        self.learning.as_ref().map_or(score, |learning| learning.correct(model, pair, score))
    }

    /// The same, which for a candidate is known already.
    pub(crate) fn score_of_rows(&self, rows: [RowId; 2]) -> f64 {
        let [a, b] = rows.map(|row| self.dataset.records.of_row[row]);
        self.dataset
            .place_of(a, b)
            .map_or_else(|| self.score_of(self.dataset.candidate(a, b)), |place| self.scores[place])
    }

    /// Clusters by the job's own settings.
    pub(crate) fn clustering(&self) -> Result<Clustering> {
        self.cluster_by(&self.scores, self.dataset.job.scoring.merging)
    }

    /// Clusters by other scores of the candidates, or another threshold and linkage.
    pub(crate) fn cluster_by(&self, scores: &[f64], merging: Merging) -> Result<Clustering> {
        if let Scope::TwoClusters { cluster_of_row, .. } = &self.scope {
            return Ok(Clustering { cluster_of_row: cluster_of_row.clone(), refused: Default::default() });
        }
        let changed = if let Scope::Changed(changed) = &self.scope { Some(changed) } else { None };
        self.cluster_within(changed, scores, merging)
    }

    /// Clusters all rows, or else the `changed` ones while the others stay as they are.
    pub(crate) fn cluster_within(
        &self,
        changed: Option<&ChangedRows>,
        scores: &[f64],
        merging: Merging,
    ) -> Result<Clustering> {
        let rows = changed.map(ChangedRows::rows);
        let mut clustering = self.dataset.cluster(rows.as_deref(), scores, merging, |pair| self.score_of(pair));
        if let Some(changed) = changed {
            clustering.cluster_of_row = changed.with_others(&clustering.cluster_of_row);
        }
        self.dataset.monitor.check().map(|()| clustering)
    }

    /// The candidates as pairs of the nodes into which the overrides divide the records, in order, but for those that an
    /// override keeps apart.
    pub(crate) fn pairs_of_nodes(&self, divided: &Divided) -> Vec<ScoredPair> {
        divided.scored(self.dataset.with_scores(&self.scores)).0
    }
}

impl Dataset<'_> {
    pub(super) fn with_scores(&self, scores: &[f64]) -> impl Iterator<Item = ScoredPair> {
        self.candidates.iter().zip(scores).map(|(pair, score)| ScoredPair::new(*pair, *score))
    }

    /// For each link, a row of either record.
    pub(crate) fn linked_rows(&self, scores: &[f64], merging: Merging) -> Vec<[RowId; 2]> {
        let links = self.candidates.iter().zip(scores).filter(|(_, score)| merging.links(**score));
        links.map(|(pair, _)| [pair.left, pair.right].map(|record| self.records.first_row(record))).collect()
    }

    /// All rows as the overrides divide their records.
    pub(crate) fn divided(&self) -> Divided<'_> {
        Divided::new(&self.records, None, &self.rules.overrides.judged())
    }

    /// Clusters some `rows`, or else all, by the `scores` of the candidates. The linkage counts the other pairs of two clusters
    /// too, which `score_of` scores, so that a chain of near matches does not grow.
    pub(crate) fn cluster(
        &self,
        rows: Option<&[RowId]>,
        scores: &[f64],
        merging: Merging,
        score_of: impl Fn(Candidate) -> f64 + Sync,
    ) -> Clustering {
        let Self { records, candidates, monitor, job, .. } = self;
        let divided = Divided::new(records, rows, &self.rules.overrides.judged());
        let linked = candidates.iter().zip(scores).filter(|(_, score)| merging.links(**score));
        let links =
            linked.flat_map(|(pair, &score)| divided.pairs((pair.left, pair.right)).map(move |ends| (ends, score)));
        let links = links.filter(|(ends, _)| !divided.are_parted(*ends)).map(|((left, right), score)| Link {
            left,
            right,
            score,
        });
        // The overrides come first, so that they hold where a link of `--same-if` would contradict them.
        let by_rule = self.same_if.iter().flat_map(|ends| divided.pairs(*ends));
        let forced: Vec<_> = divided.forced.iter().copied().chain(by_rule).collect();
        // A trained scorer has never seen two rows of a source that is not compared within itself, such as two queries.
        let skips_sources = !job.join.within_sources && job.scoring.scorer.scorer().learns();
        let source = |record| records.row(&self.rows, record).source;
        cluster(&divided.nodes, &forced, &Vec::from_iter(links), merging, |x, y| {
            let [a, b] = [x, y].map(|node| divided.record(node));
            match self.place_of(a, b) {
                _ if divided.are_parted((x, y)) => None,
                Some(place) => Some(scores[place]),
                None if monitor.check().is_err() || skips_sources && source(a) == source(b) => None,
                None => Some(round9(score_of(self.candidate(a, b)))),
            }
        })
    }
}
