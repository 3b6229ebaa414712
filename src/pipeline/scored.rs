//! Finds the candidates of the rows in scope, scores them, and clusters them.

use super::learning::{Learning, Uncorrected};
use super::names::Names;
use super::{CandidateSource, Dataset, Scope, shared_values};
use crate::cluster::{Clustering, Link, Merging, cluster};
use crate::error::Result;
use crate::ids::{Id, RecordId};
use crate::score::correction::{Correction, Features};
use crate::score::{Candidate, Fitted, Input, Model, Part, ScoredPair, StoredModel};

/// A dataset whose candidates have their scores.
pub(crate) struct Scored<'a> {
    pub dataset: Dataset<'a>,
    pub scope: Scope,
    pub model: Box<dyn Model>,
    /// The score of each of the dataset's candidates.
    pub scores: Vec<f64>,
    /// If there are any, the model knows these in place of the records.
    pub(super) names: Option<Names>,
    /// Under `--learn`, what has made the scores differ from the model's own.
    pub learning: Option<Learning>,
    /// Under `--scores`, the candidates of all rows, where the scope has only some.
    pub(super) all_pairs: Option<Vec<ScoredPair>>,
}

/// Finds and scores the candidates of the rows in scope. Without a `stored` model, one is fitted to the rows.
pub(crate) fn score<'a>(
    mut dataset: Dataset<'a>,
    mut scope: Scope,
    source: &mut dyn CandidateSource,
    mut stored: Option<StoredModel>,
) -> Result<Scored<'a>> {
    let (scorer, monitor) = (dataset.job.scoring.scorer.scorer(), dataset.monitor);
    let sharing_values = [&shared_values::pairs(&dataset)[..], &dataset.same_if].concat();
    let (mut names, mut learning) = (Names::new(&dataset), None);
    let mut pass = |dataset: &mut Dataset, scope: &Scope| {
        let pairs = source.pairs(dataset, scope)?;
        let partners = monitor.step(source.step(), || {
            let (input, json) = (dataset.scorer_input(|_| true), stored.as_ref().map(|stored| stored.json));
            let is_in_scope = |record| scope.contains(dataset.records.first_row(record));
            let mut more = shared_values::within(scope, dataset, &sharing_values);
            let mut of_names = Vec::new();
            if let Some(names) = &names {
                of_names =
                    scorer.partners(&names.input(&input, &[]), json, &|name| is_in_scope(names.all[name].record))?;
                more.extend(of_names.iter().map(|pair| names.records(*pair)).filter(|(a, b)| a != b));
            } else {
                more.extend(scorer.partners(&input, json, &is_in_scope)?);
            }
            dataset.add_candidates(&pairs, &more).map(|()| of_names)
        })?;
        drop(pairs);
        let is_needed = scope.needed_records(dataset);
        let input = dataset.scorer_input(|record| is_needed[record]);
        let mut fit = |input: Input| match &mut stored {
            Some(StoredModel { json, statistics }) => scorer.load(input, StoredModel { json, statistics }, monitor),
            None => scorer.fit(input, monitor),
        };
        let mut fitted = match &mut names {
            Some(names) => names.score(&input, &partners, fit),
            None => fit(input),
        }?;
        let scored = dataset.candidates.iter().zip(&mut fitted.scores);
        scored.filter(|(pair, _)| dataset.is_same_by_rule(pair.left, pair.right)).for_each(|(_, score)| *score = 1.0);
        if dataset.rules.settings.learns {
            let model = Uncorrected { dataset, model: &*fitted.model, names: names.as_ref() };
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
    if let Scope::Changed(changed) = &mut scope {
        changed.add_linked(&dataset, &fitted.scores);
        drop(fitted);
        fitted = pass(&mut dataset, &scope)?;
    }
    // Every row's confidence needs its candidates. They are kept apart, so that asking for it changes no cluster.
    let mut all_pairs = None;
    if dataset.job.shows_scores && matches!(scope, Scope::Changed(_)) {
        let own = (dataset.candidates.clone(), dataset.forbidden.clone());
        let scores = pass(&mut dataset, &Scope::All)?.scores;
        all_pairs =
            Some(dataset.candidates.iter().zip(scores).map(|(pair, score)| ScoredPair::new(*pair, score)).collect());
        (dataset.candidates, dataset.forbidden) = own;
        fitted = pass(&mut dataset, &scope)?;
    }
    let Fitted { model, scores } = fitted;
    Ok(Scored { dataset, scope, model, scores, names, learning, all_pairs })
}

impl Scored<'_> {
    pub(super) fn uncorrected(&self) -> Uncorrected<'_> {
        Uncorrected { dataset: &self.dataset, model: &*self.model, names: self.names.as_ref() }
    }

    /// Scores the candidates again, with what these verdicts teach in place of what any others have.
    pub(crate) fn learn(&mut self, verdicts: &[(RecordId, RecordId, bool)]) -> Result<()> {
        self.start_learning();
        let model = Uncorrected { dataset: &self.dataset, model: &*self.model, names: self.names.as_ref() };
        if let Some(learning) = &mut self.learning {
            learning.fit(model, verdicts);
            self.scores = learning.scores(model)?;
        }
        Ok(())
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
        model.parts(pair).into_iter().chain(learned).collect()
    }

    /// Every text that the scorer was given, with its record.
    pub(crate) fn name_texts(&self) -> Vec<(RecordId, &str)> {
        let Dataset { rows, records, .. } = &self.dataset;
        match &self.names {
            Some(names) => names.all.iter().map(|name| (name.record, &*name.text)).collect(),
            None => RecordId::below(records.nodes.len())
                .map(|record| (record, records.row(rows, record).matched_text()))
                .collect(),
        }
    }

    /// The score of any two records.
    pub(crate) fn score_of(&self, pair: Candidate) -> f64 {
        let (model, score) = (self.uncorrected(), self.uncorrected().score(pair));
        self.learning.as_ref().map_or(score, |learning| learning.correct(model, pair, score))
    }

    /// Clusters by the job's own settings.
    pub(super) fn clustering(&self) -> Result<Clustering> {
        self.cluster_by(&self.scores, self.dataset.job.scoring.merging)
    }

    /// Clusters by other scores of the candidates, or another threshold and linkage.
    pub(crate) fn cluster_by(&self, scores: &[f64], merging: Merging) -> Result<Clustering> {
        if let Scope::TwoClusters { cluster_of_row, .. } = &self.scope {
            return Ok(Clustering { cluster_of_row: cluster_of_row.clone(), refused: Default::default() });
        }
        let Dataset { records, candidates, monitor, .. } = &self.dataset;
        let in_scope = |record| self.scope.contains(records.first_row(record));
        let scored = candidates.iter().zip(scores);
        let linked =
            scored.filter(|(pair, score)| merging.links(**score) && in_scope(pair.left) && in_scope(pair.right));
        let links: Vec<Link> =
            linked.map(|(pair, score)| Link { left: pair.left, right: pair.right, score: *score }).collect();
        // The overrides come first, so that they hold where a link of `--same-if` would contradict them.
        let by_rule = self.dataset.same_if.iter().filter(|(a, b)| in_scope(*a) && in_scope(*b));
        let forced: Vec<_> = records.forced.iter().chain(by_rule).copied().collect();
        let mut clustering =
            cluster(&records.nodes, &forced, &links, merging, |a, b| match self.dataset.place_of(a, b) {
                Some(place) => Some(scores[place]),
                None if monitor.check().is_err() || records.refusal(a, b).is_some() => None,
                None => Some(self.score_of(self.dataset.candidate(a, b))),
            });
        if let Scope::Changed(changed) = &self.scope {
            changed.restore_others(&mut clustering.cluster_of_row);
        }
        monitor.check().map(|()| clustering)
    }
}
