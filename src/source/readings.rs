//! Finds the [`Reading`] of each column that a job compares or merges, and applies it to blocks and attributes.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Row, Rows};
use crate::job::Job;
use crate::monitor::Monitor;
use crate::score::{ColumnType, stated_type};
use crate::spec::Source;
use crate::spelling::quote_name;
use crate::text::{Attributes, agreement_key};
use crate::value::{Evidence, Kind, Reading};

/// What decides how a job's columns are read, beside their cells.
#[derive(Debug, Clone, Default)]
pub(crate) struct ReadingSettings {
    types: Vec<(String, ColumnType)>,
    /// The columns on which rules ask whether two rows agree.
    compared: Vec<String>,
    reads_kept: bool,
    reads_attributes: bool,
    /// For each source, the columns that have a type. It is empty until the sources are open.
    pub typed_columns: Vec<Vec<String>>,
}

/// The readings of a job's columns, each with one for each source. A column without any is taken verbatim.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Readings {
    blocks: Vec<Vec<Reading>>,
    /// In the order of [`Row::values`].
    pub values: Vec<Vec<Reading>>,
    /// By their keys, but for those of plain text. It is None if the scorer takes the attributes as they are written.
    attributes: Option<BTreeMap<String, Vec<Reading>>>,
    /// The warnings about guesses that decide which rows agree.
    #[serde(skip)]
    doubts: Vec<String>,
}

/// The cells of one column, each with its source.
type Cells<'a> = Vec<(usize, &'a str)>;

impl ReadingSettings {
    pub(super) fn of(job: &Job) -> Self {
        Self {
            types: job.schema.iter().flat_map(|schema| schema.types.clone()).collect(),
            compared: job.rules.compared_columns(),
            reads_kept: job.rules.merges,
            reads_attributes: job.scoring.scorer.scorer().reads_meanings(),
            typed_columns: Vec::new(),
        }
    }

    /// `names` has the column's name in each source.
    fn infer(&self, names: &[&str], cells: &Cells) -> Vec<Reading> {
        let start = |(source, name): (usize, &&str)| {
            let mut typed = self.typed_columns.get(source).into_iter().flatten();
            Evidence::default().typed(typed.any(|typed| agreement_key(typed) == agreement_key(name)))
        };
        let mut evidence: Vec<Evidence> = names.iter().enumerate().map(start).collect();
        cells.iter().for_each(|(source, cell)| evidence[*source].add(cell));
        let stated = names.iter().find_map(|name| stated_type(&self.types, name));
        Evidence::readings(&evidence, stated.map(ColumnType::stated).unwrap_or_default())
    }
}

fn of_source(readings: Option<&Vec<Reading>>, row: &Row) -> Option<Reading> {
    readings?.get(row.source as usize).copied()
}

/// Writes the values of a block. Each is prefixed by its length, so that ("ab", "c") differs from ("a", "bc").
pub(super) fn block_of(values: impl Iterator<Item = Option<impl AsRef<str>>>) -> Option<Box<str>> {
    values.map(|value| value.map(|value| format!("{}:{}", value.as_ref().len(), value.as_ref()))).collect()
}

fn block_values(mut block: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (length, rest) = block.split_once(':')?;
        let value;
        (value, block) = rest.split_at_checked(length.parse().ok()?)?;
        Some(value)
    })
}

/// A cell that agrees with other cells under the opposite guesses than under these.
fn decisive_cell<'a>(readings: &[Reading], cells: &Cells<'a>) -> Option<(usize, &'a str)> {
    readings.iter().find_map(|reading| reading.other_way())?;
    let mut seen = [FxHashMap::default(), FxHashMap::default()];
    cells.iter().find_map(|&(source, cell)| {
        let reading = readings[source];
        let keys = [reading.key(cell)?, reading.other_way().unwrap_or(reading).key(cell)?];
        (0..2).find_map(|way| {
            let (partner, first) =
                seen[way].entry(keys[way].clone()).or_insert((keys[1 - way].clone(), (source, cell)));
            (*partner != keys[1 - way]).then_some(if keys[0] == keys[1] { *first } else { (source, cell) })
        })
    })
}

/// Says what a column leaves open about a cell, that the `outcome` depends on it, and how to settle it.
pub(crate) fn ambiguity(source: &str, column: &str, (reading, cell): (Reading, &str), outcome: &str) -> String {
    let (question, types) = match reading.kind == Kind::Time || reading.number(cell).is_none() {
        true => ("the day or the month first", ["dmy", "mdy"]),
        false => ("a decimal mark or a mark between thousands", ["decimal-point", "decimal-comma"]),
    };
    let [one, other] = types.map(|name| format!("--types {}={name}", quote_name(column)));
    format!(
        "the column {column:?} of {source} does not show whether {:?} has {question}, and {outcome}. \
         Say which with {one} or {other}",
        cell.trim()
    )
}

impl Readings {
    pub(super) fn infer(rows: &Rows, sources: &[Source]) -> Self {
        let (wanted, settings) = (&rows.wanted, &rows.wanted.reading_settings);
        let read = |names: &[&str], cells: &Cells, is_compared: bool| {
            let readings = settings.infer(names, cells);
            let doubt = is_compared.then(|| decisive_cell(&readings, cells)).flatten().map(|(source, cell)| {
                let reading = readings[source];
                let guess = reading.spell(cell).unwrap_or_default();
                let outcome = format!("which rows agree depends on it. It is read as {guess}");
                ambiguity(&sources[source].name, names[source], (reading, cell), &outcome)
            });
            (readings, doubt)
        };
        let cells = |cell: &dyn Fn(&Row) -> Option<&str>| -> Cells {
            rows.rows.iter().filter_map(|row| Some((row.source as usize, cell(row)?))).collect()
        };
        let read_block = |place: usize| {
            let names: Vec<&str> = sources.iter().map(|source| source.block.get(place).map_or("", |it| it)).collect();
            read(&names, &cells(&|row| block_values(row.block.as_deref()?).nth(place)), true)
        };
        let read_value = |(place, name): (usize, &String)| match place < wanted.kept.len() {
            true if !settings.reads_kept => Default::default(),
            is_kept => {
                let is_compared = !is_kept && settings.compared.contains(name);
                read(&vec![&**name; sources.len()], &cells(&|row| Some(&row.values[place])), is_compared)
            }
        };
        let read_attribute = |(key, cells): (&str, Cells)| {
            // `--types` cannot name a key within JSON.
            let mut columns = sources.iter().flat_map(|source| &source.attributes);
            let is_column = columns.any(|column| agreement_key(column) == agreement_key(key));
            let (readings, doubt) = read(&vec![key; sources.len()], &cells, is_column);
            readings.iter().any(|reading| *reading != Reading::default()).then(|| ((key.to_owned(), readings), doubt))
        };
        let block_columns = sources.first().map_or(0, |source| source.block.len());
        let (blocks, of_blocks): (_, Vec<_>) = (0..block_columns).into_par_iter().map(read_block).unzip();
        let (values, of_values): (_, Vec<_>) =
            wanted.kept.par_iter().chain(&wanted.rules).enumerate().map(read_value).unzip();
        let mut by_key: BTreeMap<&str, Cells> = BTreeMap::new();
        for row in rows.rows.iter().filter(|_| settings.reads_attributes) {
            row.attributes
                .iter()
                .for_each(|(key, cell)| by_key.entry(key).or_default().push((row.source as usize, cell)));
        }
        let (attributes, of_attributes): (_, Vec<_>) = by_key.into_par_iter().filter_map(read_attribute).unzip();
        let mut doubts: Vec<String> = [of_blocks, of_values, of_attributes].into_iter().flatten().flatten().collect();
        doubts.sort();
        doubts.dedup();
        Self { blocks, values, attributes: settings.reads_attributes.then_some(attributes), doubts }
    }

    /// The reading of one of a row's values.
    pub(crate) fn of_value(&self, row: &Row, place: usize) -> Reading {
        of_source(self.values.get(place), row).unwrap_or(Reading::of_kind(Kind::Verbatim))
    }

    /// Replaces the values of a row's block, as its source has them, by their keys.
    pub(crate) fn key_block(&self, row: &mut Row) {
        row.block = self.block_key(row);
    }

    fn block_key(&self, row: &Row) -> Option<Box<str>> {
        let key = |(place, value)| {
            of_source(self.blocks.get(place), row).unwrap_or(Reading::of_kind(Kind::Verbatim)).key(value)
        };
        row.block.as_deref().and_then(|block| block_of(block_values(block).enumerate().map(key)))
    }

    /// A row's attributes in the one spelling of their values, unless that is how they are written.
    fn respell(&self, row: &Row) -> Option<Attributes> {
        let readings = self.attributes.as_ref()?;
        let spell = |key: &str, cell| of_source(readings.get(key), row).unwrap_or_default().spell(cell);
        let spellings: Vec<_> = row.attributes.iter().map(|(key, cell)| spell(key, cell)).collect();
        let pairs = row.attributes.iter().zip(&spellings);
        let differs = pairs.clone().any(|((_, cell), spelling)| spelling.as_deref() != Some(cell));
        differs.then(|| pairs.filter_map(|((key, _), cell)| Some((key, cell.as_deref()?))).collect())
    }

    /// Whether these readings hold for a table that has some `rows`, from which the `others` were inferred. The rows' blocks are
    /// not keys yet. A guess does not hold, since a new row may settle it.
    pub(super) fn hold_for(&self, rows: &[Row], others: &Self) -> bool {
        let columns = self.blocks.iter().chain(&self.values).chain(self.attributes.iter().flat_map(BTreeMap::values));
        let is_alike = |row: &Row| {
            self.block_key(row) == others.block_key(row)
                && !self.read_values_otherwise(others, row)
                && self.respell(row) == others.respell(row)
        };
        columns.flatten().all(|reading| reading.other_way().is_none()) && rows.par_iter().all(is_alike)
    }

    /// Whether a row means something else than it did under the `earlier` readings. Its block is a key already.
    pub(crate) fn reads_otherwise(&self, earlier: &Self, row: &Row) -> bool {
        self.read_values_otherwise(earlier, row)
            || self.attributes != earlier.attributes && row.respelled != earlier.respell(row)
    }

    fn read_values_otherwise(&self, earlier: &Self, row: &Row) -> bool {
        let differs = |(place, cell): (usize, &str)| {
            let [now, before] = [self, earlier].map(|readings| readings.of_value(row, place));
            now != before && (now.key(cell), now.magnitude(cell)) != (before.key(cell), before.magnitude(cell))
        };
        row.values.iter().map(|cell| &**cell).enumerate().any(differs)
    }
}

impl Row {
    /// The attributes that the scorer is given.
    pub(crate) fn compared_attributes(&self) -> &Attributes {
        self.respelled.as_ref().unwrap_or(&self.attributes)
    }
}

impl Rows {
    /// The place in [`Row::values`] of a column that a rule names.
    pub(crate) fn rule_place(&self, column: &str) -> Option<usize> {
        Some(self.wanted.kept.len() + self.wanted.rules.iter().position(|rule| rule == column)?)
    }

    /// One of a row's values, with the reading of its column.
    pub(crate) fn cell<'r>(&self, row: &'r Row, place: usize) -> (Reading, &'r str) {
        (self.wanted.readings.of_value(row, place), &row.values[place])
    }

    /// The row's value in a column that a rule names, with the reading of that column.
    pub(crate) fn rule_cell<'r>(&self, row: &'r Row, column: &str) -> (Reading, &'r str) {
        self.rule_place(column).map_or_else(Default::default, |place| self.cell(row, place))
    }

    /// The key on which rows agree in a column that a rule names. It is None if the row's value is no evidence.
    pub(crate) fn rule_key(&self, row: &Row, column: &str) -> Option<String> {
        let (reading, cell) = self.rule_cell(row, column);
        reading.key(cell)
    }

    /// Spells the attributes for the scorer. Those that `from_rules` names are read as the rules read them.
    pub(crate) fn respell_attributes(&mut self, from_rules: &[String]) {
        for column in from_rules {
            let readings = self.rule_place(column).and_then(|place| self.wanted.readings.values.get(place)).cloned();
            if let (Some(attributes), Some(readings)) = (&mut self.wanted.readings.attributes, readings) {
                attributes.insert(column.clone(), readings);
            }
        }
        let described = self.rows.par_iter_mut().filter(|row| row.details.is_some());
        described.for_each(|row| row.respelled = self.wanted.readings.respell(row));
    }

    pub(crate) fn warn_of_guesses(&mut self, monitor: &Monitor) {
        self.wanted.readings.doubts.drain(..).for_each(|doubt| monitor.warn(doubt));
    }
}
