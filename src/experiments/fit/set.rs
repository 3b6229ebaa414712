//! A labelled set with the evidence of its candidates, which no weight changes.

use std::path::Path;

use rayon::prelude::*;

use super::choice::Query;
use super::logistic::Example;
use crate::error::{Error, Result};
use crate::eval::{Labels, Quality, Truth};
use crate::job::Job;
use crate::monitor::Monitor;
use crate::pipeline::{self, Scored};
use crate::score::plus::title::choice::{Lookup, MOST_MATCHED};
use crate::score::plus::title::comparison::{Comparison, Likeness};
use crate::score::plus::title::signals::{Evidence, Weights};
use crate::score::plus::title::{Learned, Margins, View};
use crate::score::{Candidate, Fitted};

/// At most about so many true pairs, near misses and other candidates of a set are fitted.
const EXAMPLES: [usize; 3] = [4_000, 8_000, 5_000];

/// At most about so many queries of a set are fitted.
const QUERIES: usize = 4_000;

/// F1 is best where a pair is linked from a chance of a third, which this moves to a score of 0.5.
const MATCH_WEIGHT: f64 = 2.0;

pub(super) struct Set {
    scored: Scored<'static>,
    truth: Truth,
    evidence: Vec<Comparison<Evidence>>,
    /// Candidates by their places, with their labels and weights.
    examples: Vec<(usize, bool, f64)>,
}

impl Set {
    /// `arguments` name files of `folder`, which also has `truth.csv`.
    pub(super) fn load(folder: &Path, arguments: &str) -> Result<Self> {
        std::env::set_current_dir(folder).map_err(|error| Error::usage(format!("{}: {error}", folder.display())))?;
        // The sets are needed until the program ends.
        let (job, monitor) =
            &*Box::leak(Box::new((Job::for_run(&crate::cli::spec_of(arguments)?)?, Monitor::default())));
        let scored = pipeline::score_all(job, monitor)?;
        let dataset = &scored.dataset;
        let truth = Labels::read(Path::new("truth.csv"), monitor)?.of_rows(&dataset.rows, monitor)?;
        let learned = Learned::new(&dataset.scorer_input(|_| true).records, &dataset.candidates, 1.0);
        let evidence: Vec<_> = dataset.candidates.par_iter().map(|pair| learned.compare(*pair)).collect();

        let mut strata: [Vec<usize>; 3] = Default::default();
        for (place, (pair, evidence)) in dataset.candidates.iter().zip(&evidence).enumerate() {
            let label = truth.judge(dataset.records.first_row(pair.left), dataset.records.first_row(pair.right));
            if let (Some(is_match), Comparison { likeness: Likeness::Weighed, signals: evidence }) = (label, evidence) {
                let is_near = evidence.cosine > 0.6 || evidence.rare_code > 0.0;
                strata[if is_match { 0 } else { 2 - usize::from(is_near) }].push(place);
            }
        }
        // Every set weighs the same, whatever its size.
        let matches = strata[0].len().max(1) as f64;
        let mut examples = Vec::new();
        for (stratum, places) in strata.iter().enumerate() {
            let step = places.len().div_ceil(EXAMPLES[stratum]).max(1);
            let weight = step as f64 / matches * if stratum == 0 { MATCH_WEIGHT } else { 1.0 };
            examples.extend(places.iter().step_by(step).map(|place| (*place, stratum == 0, weight)));
        }
        Ok(Self { scored, truth, evidence, examples })
    }

    fn odds(&self, weights: &Weights) -> Vec<f64> {
        self.evidence.iter().map(|evidence| evidence.log_odds(weights)).collect()
    }

    /// The evidence, and then the context that `weights` give, or none without them.
    pub(super) fn examples(&self, weights: Option<&Weights>) -> Vec<Example> {
        let (candidates, exclusive) = (&self.scored.dataset.candidates, self.scored.dataset.records.exclusive());
        let ranked =
            weights.map(|weights| self.odds(weights)).map(|odds| (Margins::new(candidates, &odds, &exclusive), odds));
        let example = |&(place, is_match, weight): &(usize, bool, f64)| {
            let pair = candidates[place];
            let context =
                ranked.as_ref().map(|(margins, odds)| margins.context(pair.left, pair.right, odds[place], &exclusive));
            let values = [&self.evidence[place].signals.values()[..], &context.unwrap_or_default().values()].concat();
            Example { values, is_match, weight }
        };
        self.examples.iter().map(example).collect()
    }

    /// If the job is a lookup, some of its queries. They weigh `weight` together.
    pub(super) fn queries(&self, weight: f64) -> Result<Vec<Query>> {
        let dataset = &self.scored.dataset;
        let Some(list) = dataset.list else { return Ok(Vec::new()) };
        let input = dataset.scorer_input(|_| true);
        let view = View::new(&input, |_| false, true);
        let learned = Learned::new(&view.records(), &view.candidates, 1.0);
        let lookup = Lookup::new(&view, list, &learned, None)?;
        let mut pairs: Vec<Candidate> = input.candidates.iter().filter_map(|pair| lookup.directed(*pair)).collect();
        pairs.sort_by_key(|pair| pair.left);
        let is_match = |pair: &Candidate| {
            let [left, right] = [pair.left, pair.right].map(|record| dataset.records.first_row(record));
            self.truth.judge(left.min(right), left.max(right)) == Some(true)
        };
        let all: Vec<&[Candidate]> = pairs.chunk_by(|a, b| a.left == b.left).collect();
        let matched = all.iter().filter(|pairs| pairs.iter().any(is_match)).count();
        let share = (matched as f64 / all.len() as f64).min(MOST_MATCHED);
        let some: Vec<&[Candidate]> = all.iter().copied().step_by(all.len().div_ceil(QUERIES).max(1)).collect();
        let without_noise = Lookup::new(&view, list, &learned, None)?.without_noise();
        let query = |(place, pairs): (usize, &&[Candidate])| {
            // The weights must also serve where there are too few queries to learn their noise from.
            let lookup = if place % 3 == 0 { &without_noise } else { &lookup };
            let mut candidates = Vec::new();
            for pair in *pairs {
                match lookup.compare(&learned, *pair) {
                    Comparison { likeness: Likeness::Weighed, signals } => {
                        candidates.push((signals.values().into(), is_match(pair)))
                    }
                    Comparison { likeness: Likeness::Contradicted(_), .. } => {}
                    // The weights have no say in this query.
                    _ => return None,
                }
            }
            Some(Query { candidates, prior: (share / (1.0 - share)).ln(), weight: weight / some.len() as f64 })
        };
        Ok(some.par_iter().enumerate().filter_map(query).collect())
    }

    /// The F1 of the whole scorer when its title model has these weights.
    pub(super) fn f1(&mut self, weights: Weights) -> Result<f64> {
        let dataset = &self.scored.dataset;
        Fitted { model: self.scored.model, scores: self.scored.scores } =
            crate::score::plus::fit(&dataset.scorer_input(|_| true), weights, dataset.monitor)?;
        let clusters = self.scored.cluster_by(&self.scored.scores, dataset.job.scoring.merging)?.cluster_of_row;
        Ok(Quality::of_counts(self.truth.count_pairs(&clusters, |_| true)).f1())
    }
}
