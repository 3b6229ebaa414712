//! Finds the candidates of the rows in scope, scores them, and clusters them.

use super::names::Names;
use super::{CandidateSource, Dataset, Scope, shared_values};
use crate::cluster::{Clustering, Link, Merging, cluster};
use crate::error::Result;
use crate::ids::{Id, RecordId};
use crate::score::{Candidate, Fitted, Input, Model, ScoredPair, StoredModel};
use crate::text::round9;

/// A dataset whose candidates have their scores.
pub(crate) struct Scored<'a> {
    pub dataset: Dataset<'a>,
    pub scope: Scope,
    pub model: Box<dyn Model>,
    /// The score of each of the dataset's candidates.
    pub scores: Vec<f64>,
    /// If there are any, the model knows these in place of the records.
    pub(super) names: Option<Names>,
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
    let mut names = Names::new(&dataset);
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
    Ok(Scored { dataset, scope, model, scores, names, all_pairs })
}

impl Scored<'_> {
    /// Any two records as the model knows them, which is by their best names.
    pub(super) fn as_modelled(&self, pair: Candidate) -> Candidate {
        self.names.as_ref().map_or(pair, |names| {
            let place =
                self.dataset.candidates.binary_search_by_key(&(pair.left, pair.right), |pair| (pair.left, pair.right));
            names.best(pair, place.is_ok(), |names| self.model.score(names))
        })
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
    pub(super) fn score_of(&self, pair: Candidate) -> f64 {
        if self.dataset.is_same_by_rule(pair.left, pair.right) {
            1.0
        } else {
            round9(self.model.score(self.as_modelled(pair)))
        }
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
        let mut clustering = cluster(&records.nodes, &forced, &links, merging, |a, b| {
            match candidates.binary_search_by_key(&(a.min(b), a.max(b)), |pair| (pair.left, pair.right)) {
                Ok(place) => Some(scores[place]),
                Err(_) if monitor.check().is_err() || records.refusal(a, b).is_some() => None,
                Err(_) => Some(self.score_of(self.dataset.candidate(a, b))),
            }
        });
        if let Scope::Changed(changed) = &self.scope {
            changed.restore_others(&mut clustering.cluster_of_row);
        }
        monitor.check().map(|()| clustering)
    }
}
