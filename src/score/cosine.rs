//! `--scorer cosine`: the score is the cosine that the join has computed.

use super::{Candidate, Fitted, Input, Model, Part, Scorer};
use crate::error::Result;
use crate::monitor::Monitor;

pub(super) struct Cosine;

impl Scorer for Cosine {
    fn default_threshold(&self, phi: f64) -> f64 {
        phi
    }

    fn reads_records(&self) -> bool {
        false
    }

    fn fit(&self, input: Input, monitor: &Monitor) -> Result<Fitted> {
        Fitted::new(Self, input.candidates, monitor)
    }
}

impl Model for Cosine {
    fn score(&self, pair: Candidate) -> f64 {
        pair.cosine
    }

    fn parts(&self, pair: Candidate) -> Vec<Part> {
        vec![Part::new("cosine", "cosine", pair.cosine, None)]
    }
}
