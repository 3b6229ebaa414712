//! A labelled set with the evidence of its candidates, which no weight changes.

use std::path::Path;

use rayon::prelude::*;

use super::logistic::Example;
use crate::error::{Error, Result};
use crate::eval::{Quality, Truth, named};
use crate::job::Job;
use crate::monitor::Monitor;
use crate::pipeline::{self, Scored};
use crate::score::Fitted;
use crate::score::plus::title::signals::{Evidence, Weights};
use crate::score::plus::title::{Learned, Margins, evidence_odds};

/// At most about so many true pairs, near misses and other candidates of a set are fitted.
const EXAMPLES: [usize; 3] = [4_000, 8_000, 5_000];

/// F1 is best where a pair is linked from a chance of a third, which this moves to a score of 0.5.
const MATCH_WEIGHT: f64 = 2.0;

pub(super) struct Set {
    pub name: String,
    scored: Scored<'static>,
    truth: Truth,
    evidence: Vec<Option<Evidence>>,
    /// Candidates by their places, with their labels and weights.
    examples: Vec<(usize, bool, f64)>,
}

impl Set {
    /// `arguments` name files of `folder`, which also has `truth.csv`.
    pub(super) fn load(name: &str, folder: &Path, arguments: &str) -> Result<Self> {
        std::env::set_current_dir(folder).map_err(|error| Error::usage(format!("{}: {error}", folder.display())))?;
        // The sets are needed until the program ends.
        let (job, monitor) =
            &*Box::leak(Box::new((Job::for_run(&crate::cli::spec_of(arguments)?)?, Monitor::default())));
        let scored = pipeline::score_all(job, monitor)?;
        let dataset = &scored.dataset;
        let truth = Truth::new(&Truth::read(Path::new("truth.csv"), monitor)?, &named(&dataset.rows), monitor)?;
        let learned = Learned::new(&dataset.scorer_input(|_| true).records, &dataset.candidates, 1.0);
        let evidence: Vec<_> = dataset.candidates.par_iter().map(|pair| learned.evidence(*pair)).collect();

        let mut strata: [Vec<usize>; 3] = Default::default();
        for (place, (pair, evidence)) in dataset.candidates.iter().zip(&evidence).enumerate() {
            let label = truth.judge(dataset.records.first_row(pair.left), dataset.records.first_row(pair.right));
            if let (Some(is_match), Some(evidence)) = (label, evidence) {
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
        Ok(Self { name: name.to_owned(), scored, truth, evidence, examples })
    }

    fn odds(&self, weights: &Weights) -> Vec<f64> {
        self.evidence.iter().map(|evidence| evidence_odds(evidence.as_ref(), weights)).collect()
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
            let values =
                [&self.evidence[place].unwrap_or_default().values()[..], &context.unwrap_or_default().values()]
                    .concat();
            Example { values, is_match, weight }
        };
        self.examples.iter().map(example).collect()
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
