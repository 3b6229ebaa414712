//! Finds the candidates of the rows in scope, scores them, and clusters them.

use super::{CandidateSource, Dataset, Scope, shared_values};
use crate::cluster::{Clustering, Link, Merging, cluster};
use crate::error::Result;
use crate::score::{Candidate, Fitted, Model, StoredModel};
use crate::text::round9;

/// A dataset whose candidates have their scores.
pub(crate) struct Scored<'a> {
    pub dataset: Dataset<'a>,
    pub scope: Scope,
    pub model: Box<dyn Model>,
    /// The score of each of the dataset's candidates.
    pub scores: Vec<f64>,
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
    let mut pass = |dataset: &mut Dataset, scope: &Scope| {
        let pairs = source.pairs(dataset, scope)?;
        monitor.step(source.step(), || {
            let mut more = shared_values::within(scope, dataset, &sharing_values);
            let is_in_scope = |record| scope.contains(dataset.records.first_row(record));
            more.extend(scorer.partners(
                &dataset.scorer_input(|_| true),
                stored.as_ref().map(|stored| stored.json),
                &is_in_scope,
            )?);
            dataset.add_candidates(&pairs, &more)
        })?;
        drop(pairs);
        let is_needed = scope.needed_records(dataset);
        let input = dataset.scorer_input(|record| is_needed[record]);
        let mut fitted = match &mut stored {
            Some(StoredModel { json, statistics }) => scorer.load(input, StoredModel { json, statistics }, monitor),
            None => scorer.fit(input, monitor),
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
    let Fitted { model, scores } = fitted;
    Ok(Scored { dataset, scope, model, scores })
}

impl Scored<'_> {
    /// The score of any two records.
    pub(super) fn score_of(&self, pair: Candidate) -> f64 {
        if self.dataset.is_same_by_rule(pair.left, pair.right) { 1.0 } else { round9(self.model.score(pair)) }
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
