//! The column model: each column is compared on its own, and the table itself shows what an agreement is worth.

mod blocking;
mod dependence;
pub(crate) mod detect;
mod estimate;
mod layout;
mod learned;
mod sampling;
mod screening;
mod table;
mod types;
mod weights;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::estimate::estimate;
use self::layout::{Layout, Omission, Omitted};
pub(super) use self::learned::LearnedColumns;
use self::table::{Table, Values};
use super::counts::Counts;
use super::rivals::Rivals;
use crate::error::Result;
use crate::ids::RecordId;
use crate::monitor::Monitor;
use crate::score::scorer::for_each_candidate;
use crate::score::{Candidate, Input, Part, ReadStatistics, Schema, TermStatistics};

#[derive(Default)]
pub(super) struct ColumnModel {
    pub learned: LearnedColumns,
    table: Table,
    rivals: Rivals,
}

/// The candidates that the whole record gives to the records that `is_wanted`.
pub(super) fn partners(
    input: &Input,
    schema: &Schema,
    stored: Option<&LearnedColumns>,
    is_wanted: &(dyn Fn(RecordId) -> bool + Sync),
) -> Vec<(RecordId, RecordId)> {
    let columns =
        stored.map_or_else(|| Layout::new(input, schema).columns, |learned| learned.columns().cloned().collect());
    if !layout::are_several(&columns) {
        return Vec::new();
    }
    blocking::pairs(&Table::read(columns, input), input, schema.within_sources, is_wanted)
}

impl ColumnModel {
    /// A single column cannot be fitted, since there is no other to show which of its agreements are matches. The model
    /// is then empty, and has no share.
    pub(super) fn fit(input: &Input, schema: &Schema, monitor: &Monitor) -> Result<Self> {
        let Layout { columns, mut omitted } = Layout::new(input, schema);
        let mut table = Table::counted(if layout::are_several(&columns) { columns } else { Vec::new() }, input);
        let mut fit = None;
        // The second pass fits the columns that the first has not found to be noise.
        for is_screened in [false, true] {
            if !layout::are_several(table.columns.iter().map(|values| &values.column)) {
                (table, fit) = Default::default();
                break;
            }
            let estimate = fit.insert(estimate(&mut table, input, schema.within_sources, monitor)?);
            let noise = if is_screened { Vec::new() } else { screening::noise(&table, estimate, input) };
            if noise.is_empty() {
                break;
            }
            let dropped = noise.into_iter().rev().map(|place| table.columns.remove(place).column);
            omitted.extend(dropped.map(|column| Omitted::of(&column, Omission::Noise)));
        }
        let (weights, matches, separation) =
            fit.map(|fit| (fit.weights, fit.matches, fit.separation)).unwrap_or_default();
        let mut learned = LearnedColumns { weights, omitted, share: 0.0, matches, separation };
        learned.start_share();
        Ok(Self { learned, table, rivals: Rivals::default() })
    }

    /// Prepares the records with the counts of the stored job, and not with their own.
    pub(super) fn load(learned: LearnedColumns, input: &Input, read: ReadStatistics) -> Result<Self> {
        let mut table = Table::read(learned.columns().cloned().collect(), input);
        let hashes: Vec<u64> = table.columns.iter().flat_map(Values::all_hashes).collect();
        let stored: FxHashMap<u64, TermStatistics> =
            if hashes.is_empty() { Vec::new() } else { read(hashes)? }.into_iter().collect();
        for (values, weights) in table.columns.iter_mut().zip(&learned.weights.columns) {
            let counts = values.all_hashes().filter_map(|hash| Some((hash, stored.get(&hash)?[0]))).collect();
            values.weigh(Counts { records: weights.records, counts });
        }
        Ok(Self { learned, table, rivals: Rivals::default() })
    }

    /// The counts of the values and their words, for a stored result.
    pub(super) fn statistics(&self) -> impl Iterator<Item = (u64, TermStatistics)> {
        self.table
            .columns
            .iter()
            .flat_map(|values| values.counts.repeated())
            .map(|(hash, count)| (hash, [count, 0, 0, 0, 0, 0]))
    }

    /// Finds each record's rivals, and returns the log-odds of the candidates. It returns none if the model has no share.
    pub(super) fn score_candidates(&mut self, input: &Input, monitor: &Monitor) -> Result<Vec<f64>> {
        let candidates = if self.learned.share > 0.0 { input.candidates } else { &[] };
        let mut odds = for_each_candidate(candidates, monitor, |pair| self.without_rivals(pair))?;
        let pairs = candidates.iter().map(|pair| (pair.left, pair.right));
        self.rivals = Rivals::new(&input.exclusive, pairs.zip(odds.iter().copied()));
        odds.par_iter_mut()
            .zip(candidates)
            .for_each(|(odds, pair)| *odds = self.rivals.apply((pair.left, pair.right), *odds));
        Ok(odds)
    }

    fn without_rivals(&self, pair: Candidate) -> f64 {
        self.learned.weights.log_odds(self.table.compare(pair.left, pair.right))
    }

    pub(super) fn log_odds(&self, pair: Candidate) -> f64 {
        self.rivals.apply((pair.left, pair.right), self.without_rivals(pair))
    }

    /// The match weight of the coordinates alone, which is 0 where there are none.
    pub(super) fn weight_of_places(&self, pair: Candidate) -> f64 {
        let places = self.learned.weights.columns.iter().enumerate().filter(|(_, weights)| weights.column.is_place());
        places
            .filter_map(|(place, weights)| Some(weights.alone(self.table.compare_in(place, pair.left, pair.right)?)))
            .sum()
    }

    /// Each column's level and match weight, and then the prior and the rivals if the model has a share.
    pub(super) fn parts(&self, pair: Candidate) -> Vec<Part> {
        let (compared, weights) = (|| self.table.compare(pair.left, pair.right), &self.learned.weights);
        let columns = self.learned.columns().zip(compared()).zip(weights.of(compared()));
        let of_columns = columns.map(|((column, comparison), weight)| {
            let level = comparison
                .map_or("missing", |comparison| types::levels(column.kind)[usize::from(comparison.level)].label);
            Part { is_column: true, ..Part::new(&column.name, level, weight, weight) }
        });
        let of_table = [("prior", weights.prior), ("rivals", self.rivals.penalty((pair.left, pair.right)))];
        let of_table = of_table.into_iter().filter(|(_, odds)| self.learned.share > 0.0 && *odds != 0.0);
        of_columns.chain(of_table.map(|(signal, odds)| Part::new("table", signal, odds, odds))).collect()
    }
}
