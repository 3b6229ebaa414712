//! The match weight of each column of a pair: the log of m / u, less what the other columns have already said.

use serde::{Deserialize, Serialize};

use super::{DIFFERENT, LEVELS, Level};

/// The levels up to this one count as agreement where columns are checked for saying the same.
const AGREES: Level = 2;

/// What the table has shown of one column. It is part of a stored model.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::score::plus) struct ColumnWeights {
    /// The share of each level among likely matches, among random pairs, and among similar texts that are no match.
    pub m: [f32; LEVELS],
    pub u: [f32; LEVELS],
    pub near: [f32; LEVELS],
    /// For each other column, the chance that two different things that agree on it agree on this one too.
    pub agrees_with: Vec<f32>,
}

/// One column that both records of a pair have.
#[derive(Debug, Clone, Copy)]
pub(in crate::score::plus) struct Compared {
    pub column: usize,
    pub level: Level,
    /// The number of further records that have the commoner of the two values.
    pub others: f32,
}

#[derive(Debug, Clone, Copy)]
pub(in crate::score::plus) struct Weighed {
    pub column: usize,
    pub level: Level,
    /// The match weight against random pairs.
    pub weight: f32,
    /// The match weight against similar texts that are no match.
    pub near_weight: f32,
}

impl Compared {
    pub(in crate::score::plus) fn agrees(&self) -> bool {
        self.level <= AGREES
    }
}

impl ColumnWeights {
    /// The weight of a level. No level weighs more than a better one. Equal values never count against a pair,
    /// and different ones never for it.
    fn of_level(&self, level: Level, others: &[f32; LEVELS], equal: f32) -> f32 {
        let most = if level == DIFFERENT { 1.0 } else { equal.max(1.0) };
        (1..=usize::from(level)).map(|level| self.m[level] / others[level]).fold(most, f32::min).ln()
    }

    pub(in crate::score::plus) fn is_noise(&self) -> bool {
        self.m == self.u
    }

    /// The weights of two equal values of average rarity, and of two that are wholly different.
    pub(in crate::score::plus) fn range(&self) -> [f32; 2] {
        [0, DIFFERENT].map(|level| self.of_level(level, &self.u, self.m[0] / self.u[0]))
    }
}

/// Weighs the columns of a pair in a table of this many `records`.
pub(in crate::score::plus) fn weigh(columns: &[ColumnWeights], compared: &[Compared], records: f32) -> Vec<Weighed> {
    let alone = |&Compared { column, level, others }: &Compared| {
        let own = &columns[column];
        // A value that no further record has is as rare as the column's values are on average, within bounds.
        let share = (others + (own.u[0] * records).clamp(0.1, 1.0)) / records;
        // Agreement on a rare value counts for more only as far as matches agree more often than other pairs.
        let is_telling = (own.m[0] / own.u[0] - 1.0).clamp(0.0, 1.0);
        let weight = own.of_level(level, &own.u, 1.0 + is_telling * (own.m[0] / share - 1.0));
        Weighed { column, level, weight, near_weight: own.of_level(level, &own.near, own.m[0] / own.near[0]) }
    };
    let mut weighed: Vec<Weighed> = compared.iter().map(alone).collect();
    // The strongest column counts in full, and each further one for what it adds to the stronger ones. Columns that agree
    // together, as a street and a postcode do, also differ together.
    weighed.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
    for place in 1..weighed.len() {
        let (stronger, [own, ..]) = weighed.split_at_mut(place) else { continue };
        let (column, is_for) = (&columns[own.column], own.weight > 0.0);
        let expected = |other: &Weighed| match is_for {
            true if other.level <= AGREES => column.agrees_with[other.column],
            false if other.level + 2 >= DIFFERENT => {
                column.agrees_with[other.column].max(columns[other.column].agrees_with[own.column])
            }
            _ => 0.0,
        };
        let most = -stronger.iter().map(expected).fold(f32::MIN_POSITIVE, f32::max).ln();
        own.weight = own.weight.clamp(-most.max(0.0), most.max(0.0));
    }
    weighed
}
