//! One labelled table with its candidates, and the examples that it gives.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::descent::Example;
use crate::cluster::Merging;
use crate::error::Result;
use crate::eval::{Labels, Quality, Truth};
use crate::ids::RecordId;
use crate::job::Job;
use crate::meaning::Embedder;
use crate::monitor::Monitor;
use crate::pipeline::{Dataset, JoinCandidates, Scope, find_candidates};
use crate::score::plus::fit::Learned;
use crate::score::plus::model::Matcher;
use crate::score::plus::network::{Network, Networks};
use crate::score::plus::probability;
use crate::score::plus::table::Table;
use crate::score::{Candidate, Model};

/// A table gives about this many true pairs and this many false ones. The false ones are drawn from a pool of this many.
const EXAMPLES: (f32, f32, f32) = (2_000.0, 4_000.0, 60_000.0);
/// A table with fewer true pairs than this weighs less.
const FEW_MATCHES: f32 = 10.0;

pub(super) struct Set {
    dataset: Dataset<'static>,
    truth: Truth,
    /// The candidates that are judged, each by its place and with its label.
    judged: Vec<(usize, bool)>,
    /// The weight of one pair.
    weight: f32,
    table: Option<Table>,
    learned: Option<Learned>,
    /// The model that has scored all candidates, and their own log-odds.
    scored: Option<(Matcher, Vec<f32>)>,
}

/// Draws about `count` of some weighted items, each with a chance that grows with its `interest`, and raises their weights to
/// make up for the others.
fn draw<T>(items: Vec<(T, f32)>, count: f32, interest: impl Fn(&T) -> f32) -> Vec<(T, f32)> {
    let (interests, mut factor): (Vec<f32>, f32) =
        (items.iter().map(|(item, weight)| interest(item) * weight).collect(), 1e-3);
    for _ in 0..12 {
        factor *= count / interests.iter().map(|interest| (interest * factor).min(1.0)).sum::<f32>().max(1e-3);
    }
    let mut rng = fastrand::Rng::with_seed(items.len() as u64);
    let chances = interests.into_iter().map(|interest| (interest * factor).min(1.0));
    items
        .into_iter()
        .zip(chances)
        .filter(|(_, chance)| rng.f32() < *chance)
        .map(|((item, weight), chance)| (item, weight / chance))
        .collect()
}

impl Set {
    /// `arguments` start with files of `folder`, which also has `truth.csv`. The set's true pairs have this `weight` together.
    pub(super) fn load(folder: &Path, arguments: &str, weight: f32, meaning: Option<Arc<Embedder>>) -> Result<Self> {
        let mut job = Job::for_run(&crate::experiments::spec_of(folder, arguments)?)?;
        job.meaning = meaning;
        // The sets are needed until the program ends.
        let (job, monitor) = &*Box::leak(Box::new((job, Monitor::default())));
        let (mut dataset, mut join) = JoinCandidates::open(job, monitor)?;
        find_candidates(&mut dataset, &Scope::All, &mut join)?;
        let truth = Labels::read(&folder.join("truth.csv"), monitor)?.of_rows(&dataset.rows, monitor)?;
        let (mut table, _) = Table::of_input(dataset.scorer_input(|_| true));
        let learned = Learned::from_counts(&mut table, std::iter::empty());
        let judge = |(place, pair): (usize, &Candidate)| {
            let [a, b] = [pair.left, pair.right].map(|record| dataset.records.first_row(record));
            Some((place, truth.judge(a, b)?))
                .filter(|_| table.certain_log_odds([pair.left, pair.right], &learned).is_none())
        };
        let judged: Vec<(usize, bool)> = dataset.candidates.iter().enumerate().filter_map(judge).collect();
        let weight = weight / (judged.iter().filter(|(_, is_match)| *is_match).count() as f32 + FEW_MATCHES);
        Ok(Self { dataset, truth, judged, weight, table: Some(table), learned: None, scored: None })
    }

    pub(super) fn is_lookup(&self) -> bool {
        self.dataset.job.rules.list(self.dataset.job.sources.len()).is_some()
    }

    fn ends(&self, place: usize) -> [RecordId; 2] {
        [self.dataset.candidates[place].left, self.dataset.candidates[place].right]
    }

    /// Draws true pairs evenly, and false ones by how hard they are: first into a pool by their cosines, and then by
    /// the chance of a match that `signals` gives with the signals of a candidate.
    fn examples(&self, most: f32, signals: impl Fn(usize) -> (Vec<f32>, f32) + Sync) -> Vec<Example> {
        let of_label =
            |label| Vec::from_iter(self.judged.iter().filter(|it| it.1 == label).map(|it| (it.0, self.weight)));
        let measured = |places: Vec<(usize, f32)>| {
            Vec::from_par_iter(places.into_par_iter().map(|(place, weight)| (signals(place), weight)))
        };
        let mut matches = measured(draw(of_label(true), most * EXAMPLES.0, |_| 1.0));
        let pool = draw(of_label(false), most * EXAMPLES.2, |place| {
            0.05 + self.dataset.candidates[*place].cosine.powi(2) as f32
        });
        let count = (most * EXAMPLES.1).min(20.0 + 8.0 * matches.len() as f32);
        let mut others = draw(measured(pool), count, |(_, chance)| chance.powf(0.7) + 0.003);
        // A table on which the networks so far make very many false pairs must not outweigh the others, as it does not in F1.
        let total = |all: &[((Vec<f32>, f32), f32)], of: fn(f32) -> f32| {
            all.iter().map(|((_, chance), weight)| of(*chance) * weight).sum::<f32>()
        };
        let (true_pairs, false_pairs) =
            (total(&matches, |_| 1.0) + FEW_MATCHES * self.weight, total(&others, |chance| chance));
        matches
            .iter_mut()
            .chain(&mut others)
            .for_each(|(_, weight)| *weight *= true_pairs / (true_pairs + false_pairs));
        let example = |is_match| {
            move |((signals, _), weight): ((Vec<f32>, f32), f32)| Example { signals: signals.into(), is_match, weight }
        };
        matches.into_iter().map(example(true)).chain(others.into_iter().map(example(false))).collect()
    }

    /// Fits the table with these networks, or with none from counts alone, and returns examples of pairs. `most` scales their
    /// number.
    pub(super) fn pair_examples(&mut self, networks: &[&Network], most: f32) -> Vec<Example> {
        let Some(mut table) = self.table.take() else { return Vec::new() };
        let (learned, blank) = (Learned::fit(&mut table, &self.dataset.candidates, networks), Network::default());
        let network = networks.last().copied().unwrap_or(&blank);
        let examples = self.examples(most, |place| {
            let found = table.compare(self.ends(place), &learned, network);
            let log_odds = if networks.is_empty() { 8.0 * (found.likeness() - 1.0) } else { found.log_odds };
            (found.signals.into(), probability(log_odds.into()) as f32)
        });
        (self.table, self.learned) = (Some(table), Some(learned));
        examples
    }

    fn score(&mut self, networks: &'static Networks) -> Result<()> {
        let Some((table, learned)) = self.table.take().zip(self.learned.take()) else { return Ok(()) };
        let Dataset { candidates, monitor, .. } = &self.dataset;
        let (model, log_odds, _) = Matcher::score_all(
            (table, Default::default(), learned),
            networks,
            (candidates, &Default::default()),
            monitor,
        )?;
        self.scored = Some((model, log_odds));
        Ok(())
    }

    /// The examples for a network that gives the final score. `signals` is given a candidate with its own log-odds.
    fn final_examples(
        &self,
        most: f32,
        signals: impl Fn(&Matcher, Candidate, f32) -> (Vec<f32>, f32) + Sync,
    ) -> Vec<Example> {
        let Some((model, log_odds)) = &self.scored else { return Vec::new() };
        let mut examples = self.examples(most, |place| signals(model, self.dataset.candidates[place], log_odds[place]));
        // In a large cluster, one true link brings with it many true pairs that were no candidates.
        examples.iter_mut().filter(|it| it.is_match).for_each(|it| it.weight *= 1.0 + model.learned.partners / 2.0);
        examples
    }

    /// Scores all candidates, and returns examples of pairs among their rivals.
    pub(super) fn context_examples(&mut self, networks: &'static Networks, most: f32) -> Result<Vec<Example>> {
        self.score(networks)?;
        Ok(self.final_examples(most, |model, pair, own| {
            let context = model.partners.context(&model.table, &model.learned, [pair.left, pair.right], own);
            (context.values().into(), probability(own.into()) as f32)
        }))
    }

    /// Scores all candidates by the shipped networks, and returns examples for the network of `--meaning`.
    pub(super) fn meaning_examples(&mut self, most: f32) -> Result<Vec<Example>> {
        let networks = Networks::shipped();
        self.learned = self
            .table
            .as_mut()
            .map(|it| Learned::fit(it, &self.dataset.candidates, &[&networks.first, &networks.pair]));
        self.score(networks)?;
        Ok(self.final_examples(most, |model, pair, own| {
            let signals = model.among_rivals(pair, own).meaning.unwrap_or_default();
            let chance =
                probability(f64::from(2.0 * signals.spelled_log_odds).max(f64::from(signals.smaller_lead) - 2.5));
            (signals.values().into(), chance as f32)
        }))
    }

    /// Scores by these networks, and returns the F1 at each threshold, and the score and the label of each judged pair.
    pub(super) fn measure(&mut self, networks: &'static Networks, thresholds: &[f64]) -> (Vec<f64>, Vec<(f64, bool)>) {
        let Some((model, log_odds)) = &mut self.scored else { return Default::default() };
        model.networks = networks;
        let scores =
            model.final_scores(&self.dataset.candidates, log_odds, |_| true, self.dataset.monitor).unwrap_or_default();
        let f1 = |&threshold: &f64| {
            let merging = Merging { threshold, ..self.dataset.job.scoring.merging };
            let clusters = self.dataset.cluster(None, &scores, merging, |pair| model.score(pair)).cluster_of_row;
            Quality::of_counts(self.truth.count_pairs(&clusters, |_| true)).f1()
        };
        (
            thresholds.par_iter().map(f1).collect(),
            self.judged.iter().map(|(place, label)| (scores[*place], *label)).collect(),
        )
    }
}
