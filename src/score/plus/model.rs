//! The whole model: the log-odds of the column model and of the title model, each by its share.

use rayon::prelude::*;

use super::columns::ColumnModel;
use super::neighbours::Neighbours;
use super::probability;
use super::stored::Stored;
use super::title::signals::Weights;
use super::title::{SAME, TitleModel, View, WithOdds};
use crate::error::Result;
use crate::monitor::Monitor;
use crate::score::{Candidate, Fitted, Input, Model, ModelSummary, Part, ReadStatistics, SavedModel};
use crate::text::round9;

/// Where both models have a share, the log-odds of each are cut here, so that one cannot drown the other.
const MOST_SURE: f64 = 8.0;
/// Equal titles count only for these log-odds against places that are far apart.
const EQUAL_TITLES: f64 = 3.0;
/// Log-odds above the first figure are pressed into a range as wide as the second.
const NEARLY_CERTAIN: (f64, f64) = (10.0, 4.0);

struct Combined {
    titles: TitleModel,
    /// There is none for bare texts, and for a stored model of version 1.
    columns: Option<ColumnModel>,
    neighbours: Option<Neighbours>,
}

pub(crate) fn fit(input: &Input, weights: Weights, monitor: &Monitor) -> Result<Fitted> {
    let fit_columns = |schema| monitor.step("learn", || ColumnModel::fit(input, schema, monitor));
    let mut columns = input.schema.map(fit_columns).transpose()?;
    let (titles, title_odds) = TitleModel::fit(view(input, columns.as_ref()), weights, monitor)?;
    if let Some(columns) = &mut columns {
        let distinct = input.candidates.iter().zip(&title_odds).filter(|(pair, _)| pair.left != pair.right);
        columns.learned.settle_share(distinct.map(|(_, odds)| probability(*odds)).sum());
    }
    combine(input, columns, (titles, title_odds), monitor)
}

pub(super) fn load(input: &Input, stored: Stored, statistics: ReadStatistics, monitor: &Monitor) -> Result<Fitted> {
    let load_columns = |learned| monitor.step("learn", || ColumnModel::load(learned, input, statistics));
    let columns = stored.columns.filter(|_| input.schema.is_some()).map(load_columns).transpose()?;
    let titles = TitleModel::load(view(input, columns.as_ref()), &stored.titles, statistics, monitor)?;
    combine(input, columns, titles, monitor)
}

fn view<'a>(input: &'a Input, columns: Option<&ColumnModel>) -> View<'a> {
    let has_share = columns.is_none_or(|columns| columns.learned.share < 1.0);
    let hidden = columns.map(|columns| columns.learned.hidden_from_titles()).unwrap_or_default();
    View::new(input, |key| !has_share || hidden.contains(&key), has_share)
}

fn combine(
    input: &Input,
    mut columns: Option<ColumnModel>,
    (titles, title_odds): WithOdds,
    monitor: &Monitor,
) -> Result<Fitted> {
    let column_odds =
        columns.as_mut().map(|columns| columns.score_candidates(input, monitor)).transpose()?.unwrap_or_default();
    let mut model = Combined { titles, columns, neighbours: None };
    let of_candidate =
        |(place, pair): (usize, &Candidate)| model.add_up(*pair, || column_odds[place], || title_odds[place]);
    let mut scores: Vec<f64> = input.candidates.par_iter().enumerate().map(of_candidate).collect();
    if model.share() > 0.0 {
        let pairs = input.candidates.iter().map(|pair| (pair.left, pair.right));
        model.neighbours = Some(Neighbours::new(input.records.len(), pairs.zip(scores.iter().copied())));
    }
    scores
        .par_iter_mut()
        .zip(input.candidates)
        .for_each(|(odds, pair)| *odds = round9(probability(short_of_certain(*odds + model.support(*pair)))));
    Ok(Fitted { model: Box::new(model), scores })
}

/// Only records that do not differ score 1. The log-odds of any others keep their order, but stay below 1 in the six
/// decimals that are shown.
fn short_of_certain(log_odds: f64) -> f64 {
    let (from, room) = NEARLY_CERTAIN;
    if (from..SAME).contains(&log_odds) { from + room * (1.0 - room / (room + log_odds - from)) } else { log_odds }
}

impl Combined {
    fn share(&self) -> f64 {
        self.columns.as_ref().map_or(0.0, |columns| columns.learned.share)
    }

    /// The log-odds of a pair, given the means to get those of either model. A model without a share is not asked.
    fn add_up(&self, pair: Candidate, of_columns: impl FnOnce() -> f64, of_titles: impl FnOnce() -> f64) -> f64 {
        let Some(columns) = &self.columns else { return of_titles() };
        if pair.left == pair.right {
            return SAME;
        }
        // The title model cannot read coordinates, so it is told when the places are far apart.
        let of_titles = || match columns.weight_of_places(pair) {
            weight if weight < 0.0 => of_titles().min(EQUAL_TITLES) + weight,
            _ => of_titles(),
        };
        let bounded = |log_odds: f64| log_odds.clamp(-MOST_SURE, MOST_SURE);
        match self.share() {
            0.0 => of_titles(),
            1.0 => of_columns(),
            share => share * bounded(of_columns()) + (1.0 - share) * bounded(of_titles()),
        }
    }

    fn support(&self, pair: Candidate) -> f64 {
        self.neighbours.as_ref().map_or(0.0, |neighbours| self.share() * neighbours.support((pair.left, pair.right)))
    }

    fn log_odds(&self, pair: Candidate) -> f64 {
        let of_columns = || self.columns.as_ref().map_or(0.0, |columns| columns.log_odds(pair));
        short_of_certain(self.add_up(pair, of_columns, || self.titles.log_odds(pair)) + self.support(pair))
    }
}

impl Model for Combined {
    fn score(&self, pair: Candidate) -> f64 {
        probability(self.log_odds(pair))
    }

    /// Their log-odds add up to those of the score.
    fn parts(&self, pair: Candidate) -> Vec<Part> {
        let by_share = |parts: Vec<Part>, share: f64| {
            parts.into_iter().map(move |part| Part { log_odds: part.log_odds.map(|odds| share * odds + 0.0), ..part })
        };
        let of_columns = self.columns.as_ref().map(|columns| columns.parts(pair)).unwrap_or_default();
        let of_titles = if self.share() < 1.0 { self.titles.parts(pair) } else { Vec::new() };
        let mut parts: Vec<Part> =
            by_share(of_columns, self.share()).chain(by_share(of_titles, 1.0 - self.share())).collect();
        let support = self.support(pair);
        parts.extend((support > 0.0).then(|| Part::new("table", "both match a third record", support, support)));
        let rest = self.log_odds(pair) - parts.iter().filter_map(|part| part.log_odds).sum::<f64>();
        let cause = match &self.columns {
            _ if pair.left == pair.right => "the rows are equal",
            Some(columns) if columns.weight_of_places(pair) < 0.0 => "the places are far apart",
            _ => "a bound on certainty",
        };
        parts.extend((rest.abs() > 1e-9).then(|| Part::new("table", cause, rest, rest)));
        parts
    }

    fn summary(&self) -> Option<ModelSummary> {
        self.columns.as_ref()?.learned.summary()
    }

    fn save(&self, key_hashes: &[u64]) -> Result<Option<SavedModel>> {
        let (titles, mut statistics) = self.titles.save(key_hashes);
        statistics.extend(self.columns.iter().flat_map(ColumnModel::statistics));
        let columns = self.columns.as_ref().map(|columns| columns.learned.clone());
        Ok(Some(SavedModel { json: Stored::new(titles, columns).to_json()?, statistics }))
    }
}
