//! All that the column model has learned from a table, and how far that is to be trusted.

use serde::{Deserialize, Serialize};

use super::layout::{Column, MOST_COLUMNS, Omission, Omitted};
use super::types::levels;
use super::weights::{ColumnWeights, Weights};
use crate::choice::Choice;
use crate::score::plus::ramp;
use crate::score::{ColumnSummary, ColumnType, ModelSummary};

/// Beside a title model that is of use, the column model has at most this share.
const EQUAL_SHARE: f64 = 0.5;
/// It has no share up to the first separation, and all of that share from the second.
const SEPARATIONS: (f64, f64) = (0.75, 0.9);
/// The same for its number of matches over that of the title model. A fit that finds far fewer has found a narrower
/// likeness than being the same thing, such as that of two patents of one inventor.
const MATCH_RATIOS: (f64, f64) = (0.5, 0.8);
/// The same for its number of matches. A fit of a few may be that of a handful of namesakes in one city.
const MATCH_COUNTS: (f64, f64) = (20.0, 50.0);
/// With fewer matches than this, the weights are mostly the priors.
const FEW_MATCHES: f64 = 10.0;
/// A column is said to repeat another from this dependence on.
const REPEATS: f64 = 0.5;

/// It is part of a stored model. The counts of the values are stored beside it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LearnedColumns {
    pub(super) weights: Weights,
    pub(super) omitted: Vec<Omitted>,
    /// The column model's share of a score, from 0 to 1. The title model has the rest.
    pub share: f64,
    /// The expected number of matching pairs of records.
    pub(super) matches: f64,
    /// The mean probability of those matches. It is near 1 where the columns part matches cleanly from other pairs.
    pub(super) separation: f64,
}

impl LearnedColumns {
    pub(super) fn columns(&self) -> impl Iterator<Item = &Column> + Clone {
        self.weights.columns.iter().map(|weights| &weights.column)
    }

    /// The title model was trained on titles and company names, and knows nothing of namesakes. So a text that is a
    /// person's name leaves it no share. Any other text gets its share when the title model has been fitted.
    pub(super) fn start_share(&mut self) {
        let has_names = self.columns().any(Column::is_name_in_text);
        self.share = f64::from(has_names);
    }

    /// `title_matches` is the number of matches that the title model expects.
    pub(crate) fn settle_share(&mut self, title_matches: f64) {
        if self.share < 1.0 {
            let trust = ramp(self.separation, SEPARATIONS)
                * ramp(self.matches / (title_matches + 1.0), MATCH_RATIOS)
                * ramp(self.matches, MATCH_COUNTS);
            self.share = crate::text::round9(EQUAL_SHARE * trust);
        }
    }

    /// The keys of the attributes that the title model must not read. It would take every difference in a list, a time
    /// or a coordinate as evidence against a match.
    pub(crate) fn hidden_from_titles(&self) -> Vec<&str> {
        let unread =
            self.columns().filter(|column| column.has_times || column.kind == ColumnType::List || column.is_place());
        let omitted = self.omitted.iter().flat_map(|omitted| omitted.keys.iter().map(String::as_str));
        unread.flat_map(Column::attribute_keys).chain(omitted).collect()
    }

    /// Whether a model that was read has a weight for every level.
    pub(crate) fn is_whole(&self) -> bool {
        let fits = |weights: &ColumnWeights| {
            let mut lists = [&weights.m, &weights.u].into_iter().chain(&weights.excess);
            lists.all(|list| list.len() == levels(weights.column.kind).len())
        };
        self.weights.columns.len() <= MOST_COLUMNS && self.weights.columns.iter().all(fits)
    }

    /// There is none for a job of one column.
    pub(crate) fn summary(&self) -> Option<ModelSummary> {
        let describe = |weights: &ColumnWeights| {
            let weight = |level: usize| crate::text::round9((weights.m[level] / weights.u[level]).ln());
            let dependence = weights.excess.iter().map(|excess| excess.iter().sum::<f64>()).zip(self.columns());
            let repeated =
                dependence.filter(|(dependence, _)| *dependence >= REPEATS).max_by(|a, b| a.0.total_cmp(&b.0));
            ColumnSummary {
                name: weights.column.name.clone(),
                r#type: Some(weights.column.kind.name()),
                equal: Some(weight(0)),
                different: Some(weight(weights.m.len() - 1)),
                repeats: repeated.map(|(_, column)| column.name.clone()),
                unused: None,
            }
        };
        let omit = |Omitted { name, reason, .. }: &Omitted| {
            let unused = match reason {
                Omission::Constant => "every row has the same value".to_owned(),
                Omission::CopyOf(other) => format!("it is a copy of {other}"),
                Omission::Noise => "likely matches agree on it no more often than other pairs".to_owned(),
            };
            ColumnSummary { name: name.clone(), unused: Some(unused), ..ColumnSummary::default() }
        };
        let columns: Vec<_> = self.weights.columns.iter().map(describe).chain(self.omitted.iter().map(omit)).collect();
        let separation = crate::text::round9(self.separation);
        let summary = ModelSummary {
            column_share: self.share,
            expected_matches: self.matches.round() as u64,
            separation,
            columns,
            doubt: self.doubt(),
        };
        (!summary.columns.is_empty()).then_some(summary)
    }

    /// Why a fit that decides alone should not be trusted.
    fn doubt(&self) -> Option<String> {
        match () {
            () if self.share < 1.0 => None,
            () if self.matches < FEW_MATCHES => Some(
                "the rows hold too few likely matches to learn from, so the weights of the columns are mostly those \
                 of their types. Check the doubtful pairs with --report"
                    .to_owned(),
            ),
            () if self.separation < SEPARATIONS.0 => Some(format!(
                "the columns do not part matches cleanly from namesakes: the mean probability of a match is only {:.2}. \
                 Add --attributes such as a birth date or an address, and check the result with --report",
                self.separation
            )),
            () => None,
        }
    }
}
