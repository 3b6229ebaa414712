//! `--emit golden`: merges the rows of each cluster into one.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Merit;
use super::wholes::wholes;
use crate::ids::{ClusterId, Id, RowId};
use crate::source::{Row, Rows};
use crate::spec::MergeRule;
use crate::text::agreement_key;
use crate::value::{Kind, Number};

/// The columns that a merged row has before the kept ones.
pub(crate) const GOLDEN_COLUMNS: [&str; 2] = ["cluster_id", "size"];

#[derive(Debug)]
pub(crate) struct MergedRow {
    pub cluster: ClusterId,
    pub canonical: RowId,
    pub size: usize,
    /// One for each kept column.
    pub values: Vec<Merged>,
}

/// The value of one kept column in a merged row.
#[derive(Debug, PartialEq)]
pub(crate) enum Merged {
    /// The value of this row, with its type.
    Of(RowId),
    /// A sum, written with a decimal point and without grouping.
    Sum(Box<str>),
    /// A JSON array.
    List(Box<str>),
    /// There was nothing to add up or to list.
    Empty,
}

impl Merged {
    pub(crate) fn text<'a>(&'a self, rows: &'a Rows, kept: usize) -> &'a str {
        match self {
            Self::Of(row) => &rows.kept(&rows.rows[*row])[kept],
            Self::Sum(text) | Self::List(text) => text,
            Self::Empty => "",
        }
    }

    /// The one row that has given the value, if there is a value.
    pub(crate) fn giver<'a>(&self, rows: &'a Rows, kept: usize) -> Option<&'a Row> {
        let Self::Of(row) = self else { return None };
        Some(&rows.rows[*row]).filter(|row| !row.values[kept].trim().is_empty())
    }
}

/// In `--merge`, this stands for every column that has no rule of its own.
pub(super) const OTHER_COLUMNS: &str = "*";

/// The rule that is given for a column. Of several, the last counts.
fn rule_of<'a>(name: &str, merge: &'a [(String, MergeRule)]) -> Option<&'a MergeRule> {
    merge.iter().rfind(|(column, _)| agreement_key(column) == agreement_key(name)).map(|(_, rule)| rule)
}

/// The rule of each kept column.
pub(crate) fn rules_of<'a>(rows: &Rows, merge: &'a [(String, MergeRule)]) -> Vec<&'a MergeRule> {
    let default = rule_of(OTHER_COLUMNS, merge).unwrap_or(&MergeRule::First);
    rows.wanted.kept.iter().map(|kept| rule_of(kept, merge).unwrap_or(default)).collect()
}

/// The merged row of each cluster, in the order of their ids, given each row's cluster and canonical row.
pub(crate) fn merge_clusters(
    rows: &Rows,
    (clusters, canonical): (&[ClusterId], &[RowId]),
    merit: &Merit,
    merge: &[(String, MergeRule)],
) -> Vec<MergedRow> {
    let rules = rules_of(rows, merge);
    let mut order: Vec<RowId> = RowId::below(rows.rows.len()).collect();
    order.par_sort_by(|a, b| {
        let key = |row: &RowId| (clusters[*row], canonical[*row] != *row);
        key(a).cmp(&key(b)).then_with(|| merit.compare(rows, *a, *b))
    });
    // The parts of a whole, each with its rank. Those that have a rule of their own choose first, and the others follow.
    let mut wholes: Vec<Vec<(usize, usize)>> =
        wholes(rows).into_iter().map(|whole| whole.into_iter().zip(0..).collect()).collect();
    wholes
        .iter_mut()
        .for_each(|parts| parts.sort_by_key(|(place, _)| rule_of(&rows.wanted.kept[*place], merge).is_none()));
    let merge_one = |cluster: &[RowId]| {
        let mut values = Vec::from_iter(rules.iter().map(|_| Merged::Empty));
        for parts in &wholes {
            let mut chosen = Vec::new();
            for &(place, rank) in parts {
                let is_free = chosen.is_empty() || matches!(rules[place], MergeRule::Sum | MergeRule::List);
                let members =
                    Vec::from_iter(cluster.iter().copied().filter(|row| is_free || fits(rows, *row, rank, &chosen)));
                values[place] = merged(rows, &members, place, rules[place]);
                if let (Merged::Of(row), 2..) = (&values[place], parts.len()) {
                    chosen.extend(real_key(rows, *row, place).map(|key| Chosen { place, rank, key }));
                }
            }
        }
        MergedRow { cluster: clusters[cluster[0]], canonical: cluster[0], size: cluster.len(), values }
    };
    order.par_chunk_by(|a, b| clusters[*a] == clusters[*b]).map(merge_one).collect()
}

/// A part of a whole whose value is settled.
struct Chosen {
    place: usize,
    rank: usize,
    key: String,
}

fn real_key(rows: &Rows, row: RowId, place: usize) -> Option<String> {
    let (reading, cell) = rows.cell(&rows.rows[row], place);
    reading.key(cell).filter(|_| !reading.is_dummy(cell))
}

/// Whether a row may give the part of this `rank`. It must have the chosen values. It may lack some if it has one that
/// says more than the part in question, as a postcode says more than a town.
fn fits(rows: &Rows, row: RowId, rank: usize, chosen: &[Chosen]) -> bool {
    let agrees = |part: &Chosen| Some(real_key(rows, row, part.place)? == part.key);
    let is_vouched_for = chosen.iter().any(|part| part.rank < rank && agrees(part) == Some(true));
    chosen.iter().all(|part| agrees(part).unwrap_or(is_vouched_for))
}

/// The merged value of one kept column. The best row comes first in `members`.
fn merged(rows: &Rows, members: &[RowId], place: usize, rule: &MergeRule) -> Merged {
    let cell = |row: &RowId| rows.cell(&rows.rows[*row], place);
    let value = |row: &RowId| cell(row).1.trim();
    let mut filled = Vec::from_iter(members.iter().copied().filter(|row| !cell(row).0.is_empty(value(row))));
    // Any number may be a real amount.
    let is_amount = |row: &RowId| {
        matches!(rule, MergeRule::Min | MergeRule::Max | MergeRule::Sum) && cell(row).0.kind != Kind::Time
    };
    let is_real = |row: &RowId| is_amount(row) || !cell(row).0.is_dummy(value(row));
    if filled.len() > 1 && filled.iter().any(is_real) {
        filled.retain(is_real);
    }
    let mut filled = filled.into_iter();
    // Of equal values, `min_by_key` keeps the earlier.
    let size = |row: &RowId| cell(row).0.magnitude(value(row));
    let chosen = match rule {
        MergeRule::First => filled.next(),
        MergeRule::Source(names) => filled.min_by_key(|row| {
            names.iter().position(|name| name == rows.source_name(&rows.rows[*row])).unwrap_or(names.len())
        }),
        MergeRule::Longest => filled.min_by_key(|row| Reverse(value(row).chars().count())),
        MergeRule::MostCommon => {
            let meaning = |row: &RowId| cell(row).0.spell(value(row));
            let mut counts: FxHashMap<_, usize> = FxHashMap::default();
            filled.clone().filter_map(|row| meaning(&row)).for_each(|meaning| *counts.entry(meaning).or_default() += 1);
            filled.min_by_key(|row| Reverse(meaning(row).map(|meaning| counts[&meaning])))
        }
        MergeRule::Min => filled.min_by_key(size),
        MergeRule::Max => filled.min_by_key(|row| Reverse(size(row))),
        MergeRule::Newest(column) => filled.min_by_key(|row| {
            let (reading, age) = rows.rule_cell(&rows.rows[*row], column);
            Reverse(reading.magnitude(age))
        }),
        _ if filled.clone().next().is_none() => return Merged::Empty,
        MergeRule::Sum => {
            let numbers: Vec<Number> = filled.filter_map(|row| cell(&row).0.number(value(&row))).collect();
            return Merged::Sum(Number::sum(&numbers).to_string().into());
        }
        MergeRule::List => {
            let mut seen = FxHashSet::default();
            let distinct = filled.filter(|row| seen.insert(value(row))).map(|row| &*rows.kept(&rows.rows[row])[place]);
            return Merged::List(serde_json::Value::from_iter(distinct).to_string().into());
        }
    };
    chosen.or(members.first().copied()).map_or(Merged::Empty, Merged::Of)
}
