//! The match weights of Fellegi and Sunter (1969): the log of how much more often matches show a comparison level than
//! other pairs do.

use serde::{Deserialize, Serialize};

use super::layout::{Column, MOST_COLUMNS};
use super::table::Comparison;
use super::types::levels;
use crate::score::ColumnType;

/// A value's share is computed as if the column had so many more records, of which its type's prior share have it.
const PRIOR_RECORDS: f64 = 20.0;
/// A value that only two records have may still come up by chance. It is counted as if so many others had it: for most
/// types, and for e-mail addresses and phones.
const UNSEEN_HOLDERS: (f64, f64) = (0.5, 0.1);
/// However rare a value is, the chance of another spelling of it is at least this share of that of any value.
const LEAST_RATIO: f64 = 0.05;
/// A column counts as agreeing, for the columns that depend on it, from this match weight.
const AGREES: f64 = 1.0;

/// What has been learned of one column. It is part of a stored model.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ColumnWeights {
    pub column: Column,
    /// How many records have a value, and the chance that two of them have the same.
    pub records: u32,
    pub collision_rate: f64,
    /// How many of its own duplicates share a value with a record, on average.
    pub own_duplicates: f64,
    /// For each level, its share among matches and among other pairs.
    pub m: Vec<f64>,
    pub u: Vec<f64>,
    /// For each earlier column and each level of this one: how much more often two records that are no match show the
    /// level when they are equal in the earlier column. Street, postcode and city say much the same in this way.
    pub excess: Vec<Vec<f64>>,
}

/// The columns, the most telling first.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Weights {
    pub columns: Vec<ColumnWeights>,
    /// The log-odds that two records match, before anything is known of them.
    pub prior: f64,
}

impl ColumnWeights {
    /// The chance that two records that are no match compare so. For close levels it depends on the very value.
    fn chance(&self, Comparison { level, count }: Comparison) -> f64 {
        let (kind, level) = (self.column.kind, usize::from(level));
        if !levels(kind)[level].is_close {
            return self.u[level];
        }
        let unseen = match kind {
            ColumnType::Email | ColumnType::Phone => UNSEEN_HOLDERS.1,
            _ => UNSEEN_HOLDERS.0,
        };
        let holders = f64::from(count.saturating_sub(if level == 0 { 2 } else { 1 }));
        // The records that have a rare value are mostly duplicates of these two, and say nothing about chance.
        let others = holders * holders / (holders + self.own_duplicates).max(1.0) + unseen;
        let share = (others + PRIOR_RECORDS * levels(kind)[0].u) / (f64::from(self.records) + PRIOR_RECORDS);
        // Another spelling is as likely as the value itself, times how common the level is beside equality.
        let relative = self.u[level] / self.collision_rate.max(self.u[level] / 8.0);
        // Under --block, equal values may be commoner than in the whole table.
        let chance = share * if level == 0 { (relative / 2.0).max(1.0) } else { relative.clamp(LEAST_RATIO, 2.0) };
        chance.max(self.u[level] * if level == 0 { 0.0 } else { LEAST_RATIO }).min(1.0)
    }

    /// The match weight of a comparison when no other column is known.
    pub(super) fn alone(&self, comparison: Comparison) -> f64 {
        (self.m[usize::from(comparison.level)] / self.chance(comparison)).ln()
    }
}

impl Weights {
    /// The match weight of each column, given the columns before it. A column that is not compared has 0.
    pub(super) fn of(&self, comparisons: impl Iterator<Item = Option<Comparison>>) -> [f64; MOST_COLUMNS] {
        let (mut alone, mut weights) = ([0.0; MOST_COLUMNS], [0.0; MOST_COLUMNS]);
        for (place, (column, comparison)) in self.columns.iter().zip(comparisons).enumerate() {
            let Some(comparison) = comparison else { continue };
            let (m, u) = (column.m[usize::from(comparison.level)], column.chance(comparison));
            let earlier = column.excess.iter().zip(&alone);
            let own = (m / u).ln();
            weights[place] = if own > 0.0 {
                let agreeing = earlier.filter(|(_, weight)| **weight > AGREES);
                let excess = agreeing.map(|(excess, _)| excess[usize::from(comparison.level)]).fold(0.0, f64::max);
                (m / (u + excess)).ln().max(0.0)
            } else {
                // Someone who has moved has another street and so another postcode, which is no further evidence.
                let disagreeing = earlier.filter(|(_, weight)| **weight < 0.0);
                own * (1.0 - disagreeing.map(|(excess, _)| excess.iter().sum::<f64>()).fold(0.0, f64::max)).max(0.0)
            };
            alone[place] = own;
        }
        weights
    }

    pub(super) fn log_odds(&self, comparisons: impl Iterator<Item = Option<Comparison>>) -> f64 {
        self.prior + self.of(comparisons)[..self.columns.len()].iter().sum::<f64>()
    }
}

/// The shares of some counts, with a prior that counts for `prior_pairs`.
pub(super) fn shares(counts: &[f64], prior: impl Iterator<Item = f64>, prior_pairs: f64) -> Vec<f64> {
    let total = counts.iter().sum::<f64>() + prior_pairs;
    counts.iter().zip(prior).map(|(count, prior)| (count + prior_pairs * prior) / total).collect()
}
