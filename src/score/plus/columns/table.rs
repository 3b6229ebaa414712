//! The records' values, column by column, with how often each occurs.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::layout::Column;
use super::types::{SWAPPED_NAME, Value};
use crate::ids::RecordId;
use crate::score::Input;
use crate::score::plus::counts::Counts;
use crate::text::fingerprint;

/// How two records agree on one column.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    /// The place of the level among those of the column's type.
    pub level: u8,
    /// How many records have the commoner of the two values.
    pub count: u32,
}

/// One column of a [`Table`]. A value is read once, however many records have it.
pub(super) struct Values {
    pub column: Column,
    /// Each value with the number of records that have an equal one.
    distinct: Vec<Option<(Value, u32)>>,
    /// For each record, its place in `distinct`.
    of_record: Vec<u32>,
    /// The counts of the column's values and of their words, under the hashes of [`Self::salted`].
    pub counts: Counts,
    salt: u64,
    is_name_in_text: bool,
}

#[derive(Default)]
pub(super) struct Table {
    pub columns: Vec<Values>,
}

impl Values {
    fn read(column: Column, input: &Input) -> Self {
        let cells = input.records.iter().zip(&input.origins).map(|(record, origin)| column.cells(record, origin));
        let (mut places, mut spellings) = (FxHashMap::default(), Vec::new());
        let place = |cell| {
            *places.entry(cell).or_insert_with_key(|cell: &(_, _)| {
                spellings.push(Clone::clone(cell));
                spellings.len() as u32 - 1
            })
        };
        let of_record = cells.map(place).collect();
        let parse = |(cell, longitude): &(std::borrow::Cow<str>, Option<std::borrow::Cow<str>>)| {
            Some((Value::parse(column.kind, cell, longitude.as_deref(), column.has_day_first)?, 1))
        };
        let distinct = spellings.par_iter().map(parse).collect();
        Self {
            is_name_in_text: column.is_name_in_text(),
            salt: fingerprint(&column.name),
            column,
            distinct,
            of_record,
            counts: Counts::default(),
        }
    }

    pub(super) fn get(&self, record: RecordId) -> Option<&(Value, u32)> {
        self.distinct[self.of_record[record] as usize].as_ref()
    }

    /// Makes a hash this column's own, since the counts of all columns are stored together.
    pub(super) fn salted(&self, hash: u64) -> u64 {
        (hash ^ self.salt).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32)
    }

    /// The hashes of a value's words. They are turned, so that a value of one word is counted apart from the word.
    pub(super) fn word_hashes(&self, value: &Value) -> impl Iterator<Item = u64> {
        let words = if let Value::Text(text) = value { Some(text.term_hashes()) } else { None };
        words.into_iter().flatten().map(|hash| self.salted(!hash))
    }

    fn hashes(&self, value: &Value) -> impl Iterator<Item = u64> {
        self.word_hashes(value).chain([self.salted(value.key())])
    }

    /// Every hash whose count is needed.
    pub(super) fn all_hashes(&self) -> impl Iterator<Item = u64> {
        self.distinct.iter().flatten().flat_map(|(value, _)| self.hashes(value))
    }

    fn count(&self) -> Counts {
        let mut holders = vec![0; self.distinct.len()];
        self.of_record.iter().for_each(|place| holders[*place as usize] += 1);
        let mut counts = Counts::default();
        for (value, holders) in
            self.distinct.iter().zip(holders).filter_map(|(value, holders)| Some((&value.as_ref()?.0, holders)))
        {
            counts.records += holders;
            self.hashes(value).for_each(|hash| *counts.counts.entry(hash).or_default() += holders);
        }
        counts
    }

    /// Gives each value its count, and each word its weight.
    pub(super) fn weigh(&mut self, counts: Counts) {
        let mut distinct = std::mem::take(&mut self.distinct);
        distinct.par_iter_mut().flatten().for_each(|(value, count)| {
            *count = counts.of(self.salted(value.key()));
            if let Value::Text(text) = value {
                text.weigh_by(|hash| counts.rarity(self.salted(!hash)));
            }
        });
        (self.distinct, self.counts) = (distinct, counts);
    }

    /// The chance that two records that have a value have the same one.
    pub(super) fn collision_rate(&self) -> f64 {
        let partners =
            self.of_record.iter().filter_map(|place| Some(f64::from(self.distinct[*place as usize].as_ref()?.1 - 1)));
        partners.sum::<f64>() / (f64::from(self.counts.records) * (f64::from(self.counts.records) - 1.0)).max(1.0)
    }

    /// The chance that two records share a blocking key. The lower it is, the more an agreement tells.
    pub(super) fn specificity(&self) -> f64 {
        let mut counts: FxHashMap<u64, u64> = FxHashMap::default();
        let values = self.of_record.iter().filter_map(|place| self.distinct[*place as usize].as_ref());
        values.for_each(|(value, _)| *counts.entry(value.blocking_key()).or_default() += 1);
        (counts.values().map(|count| count * count).sum::<u64>() as f64 + 1.0)
            / (f64::from(self.counts.records).powi(2) + 1.0)
    }
}

impl Table {
    /// The values have no counts yet.
    pub(super) fn read(columns: Vec<Column>, input: &Input) -> Self {
        Self { columns: columns.into_par_iter().map(|column| Values::read(column, input)).collect() }
    }

    /// Reads the values, and counts them among these records.
    pub(super) fn counted(columns: Vec<Column>, input: &Input) -> Self {
        let mut table = Self::read(columns, input);
        table.columns.par_iter_mut().for_each(|values| values.weigh(values.count()));
        table
    }

    /// For each column, how the two records agree on it. It is None where one of them has no value.
    pub(super) fn compare(&self, a: RecordId, b: RecordId) -> impl Iterator<Item = Option<Comparison>> {
        (0..self.columns.len()).map(move |place| self.compare_in(place, a, b))
    }

    pub(super) fn compare_in(&self, place: usize, a: RecordId, b: RecordId) -> Option<Comparison> {
        let values = &self.columns[place];
        let ((own, own_count), (other, other_count)) = (values.get(a)?, values.get(b)?);
        let level = if std::ptr::eq(own, other) { 0 } else { own.level(other)? };
        let may_be_swapped = values.is_name_in_text && level > SWAPPED_NAME;
        Some(match may_be_swapped.then(|| self.swapped(place, a, b)).flatten() {
            Some(count) => Comparison { level: SWAPPED_NAME as u8, count },
            None => Comparison { level: level as u8, count: *own_count.max(other_count) },
        })
    }

    /// The count of a name that one record has in this column and the other in another. Each such name is credited to
    /// one of the two columns: the first to the earlier, and a second to the later.
    fn swapped(&self, place: usize, a: RecordId, b: RecordId) -> Option<u32> {
        let mut others =
            self.columns.iter().enumerate().filter(|(other, values)| *other != place && values.is_name_in_text);
        others.find_map(|(other, values)| {
            let crossed = |own: RecordId, partner: RecordId| match (self.columns[place].get(own)?, values.get(partner)?)
            {
                ((Value::Name(x), own_count), (Value::Name(y), count)) if x.key == y.key && !x.is_initial() => {
                    Some(*own_count.max(count))
                }
                _ => None,
            };
            let (one, another) = (crossed(a, b), crossed(b, a));
            if place < other { one.max(another) } else { one.min(another) }
        })
    }
}
