//! The grid search. The links at each point of the grid are sorted once, and reused for all bootstraps and every ε.

use rayon::prelude::*;

use super::bootstrap::Bootstrap;
use super::contender::{Contender, Setting};
use super::counts::PairCounts;
use super::offers::{Label, Offer, Offers};
use super::sweep::{Clusters, Links};
use crate::score::{CachedScores, PaperParameters};

pub(super) struct Search<'a> {
    contender: &'a Contender,
    labels: Vec<Label>,
    /// The pairs at a finite distance: those whose offers are from different shops and do not differ in brand.
    pairs: Vec<(usize, usize)>,
    scores: CachedScores,
}

impl<'a> Search<'a> {
    pub(super) fn new(contender: &'a Contender, offers: &Offers) -> Self {
        let as_seen = |label: &Label| Label { brand: label.brand.filter(|_| contender.uses_brands), ..*label };
        let labels: Vec<Label> = offers.labels.iter().map(as_seen).collect();
        let all_pairs = (0..labels.len()).flat_map(|a| (a + 1..labels.len()).map(move |b| (a, b)));
        let pairs: Vec<_> = all_pairs
            .filter(|&(a, b)| labels[a].shop != labels[b].shop && !labels[a].differs_in_brand(labels[b]))
            .collect();
        let records: Vec<_> = offers.offers.iter().map(Offer::record).collect();
        let grid = [contender.grid(), vec![contender.method.parameters()]].concat();
        let scores = CachedScores::for_grid(contender.method, &records, &pairs, &grid);
        Self { contender, labels, pairs, scores }
    }

    pub(super) fn pair_count(&self) -> usize {
        self.pairs.len()
    }

    /// The setting with the highest F1 on each training set. A tie goes to the first setting on the grid.
    pub(super) fn fit(&self, bootstraps: &[Bootstrap]) -> Vec<Setting> {
        let epsilons = self.contender.steps();
        let training: Vec<_> =
            bootstraps.iter().map(|sample| Clusters::singletons(&self.labels, &sample.training)).collect();
        let best_epsilons = |parameters| -> Vec<(f64, Setting)> {
            let links = self.links(parameters, &epsilons);
            let best_epsilon = |singletons: &Clusters| {
                let swept = singletons.clone().sweep(&links).into_iter().zip(&epsilons);
                swept.map(|(counts, &epsilon)| (counts.f1(), Setting { parameters, epsilon })).reduce(better)
            };
            training.iter().filter_map(best_epsilon).collect()
        };
        let best = (self.contender.grid().into_par_iter().map(best_epsilons))
            .reduce_with(|earlier, later| earlier.into_iter().zip(later).map(|(a, b)| better(a, b)).collect());
        best.into_iter().flatten().map(|(_, setting)| setting).collect()
    }

    /// The counts of each sample, clustered on its own.
    pub(super) fn evaluate<'s>(
        &self,
        setting: Setting,
        samples: impl IntoIterator<Item = &'s Vec<usize>>,
    ) -> Vec<PairCounts> {
        let links = self.links(setting.parameters, &[setting.epsilon]);
        samples.into_iter().flat_map(|sample| Clusters::singletons(&self.labels, sample).sweep(&links)).collect()
    }

    fn links(&self, parameters: PaperParameters, epsilons: &[f64]) -> Links {
        Links::new(&self.pairs, &self.scores.scores(parameters), epsilons)
    }
}

fn better(earlier: (f64, Setting), later: (f64, Setting)) -> (f64, Setting) {
    if later.0 > earlier.0 { later } else { earlier }
}
