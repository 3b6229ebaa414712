//! The paper's four methods as scorers.

use super::scorer::PaperModel;
use super::{CachedScores, PaperMethod};
use crate::error::Result;
use crate::ids::Id;
use crate::monitor::Monitor;
use crate::score::{Candidate, Fitted, Input, Model, PaperParameters, Part, Scorer};

impl Scorer for PaperMethod {
    fn default_threshold(&self, _: f64) -> f64 {
        self.threshold()
    }

    fn default_parameters(&self) -> Option<PaperParameters> {
        Some(self.parameters())
    }

    /// TF-IDF takes its document frequencies from all records.
    fn scores_part_of_rows(&self) -> bool {
        *self != Self::Tfidf
    }

    fn fit(&self, Input { records, candidates, parameters, .. }: Input, monitor: &Monitor) -> Result<Fitted> {
        let parameters = parameters.unwrap_or(self.parameters());
        let model = monitor.step("score", move || Ok(PaperModel::prepare(*self, &records, parameters)))?;
        Fitted::new(model, candidates, monitor)
    }

    fn parameter_trials(&self, input: &Input) -> Box<dyn Iterator<Item = (PaperParameters, Vec<f64>)>> {
        let pairs: Vec<_> = input.candidates.iter().map(|pair| (pair.left.index(), pair.right.index())).collect();
        let cached = CachedScores::new(*self, &input.records, &pairs);
        Box::new(self.grid().into_iter().map(move |parameters| (parameters, cached.scores(parameters))))
    }
}

impl Model for PaperModel {
    fn score(&self, pair: Candidate) -> f64 {
        self.score(pair.left.index(), pair.right.index())
    }

    fn parts(&self, pair: Candidate) -> Vec<Part> {
        self.parts(pair.left.index(), pair.right.index())
    }
}
