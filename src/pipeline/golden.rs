//! `--emit golden`: merges the rows of each cluster into one.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Merit;
use crate::ids::{ClusterId, Id, RowId};
use crate::source::Rows;
use crate::spec::MergeRule;
use crate::text::agreement_key;
use crate::value::Number;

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
}

/// The rule of each kept column. Of several for one column, the last counts.
pub(crate) fn rules_of<'a>(rows: &Rows, merge: &'a [(String, MergeRule)]) -> Vec<&'a MergeRule> {
    let given = |kept: &String| merge.iter().rfind(|(column, _)| agreement_key(column) == agreement_key(kept));
    rows.wanted.kept.iter().map(|kept| given(kept).map_or(&MergeRule::First, |(_, rule)| rule)).collect()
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
    let merge_one = |cluster: &[RowId]| {
        let values = rules.iter().enumerate().map(|(place, rule)| merged(rows, cluster, place, rule));
        MergedRow {
            cluster: clusters[cluster[0]],
            canonical: cluster[0],
            size: cluster.len(),
            values: values.collect(),
        }
    };
    order.par_chunk_by(|a, b| clusters[*a] == clusters[*b]).map(merge_one).collect()
}

/// The merged value of one kept column. The best row comes first in `members`.
fn merged(rows: &Rows, members: &[RowId], place: usize, rule: &MergeRule) -> Merged {
    let cell = |row: &RowId| rows.cell(&rows.rows[*row], place);
    let value = |row: &RowId| cell(row).1.trim();
    let is_cut = |row: &RowId| cell(row).0.spell(value(row)).is_none();
    let filled = members.iter().copied().filter(|row| !cell(row).0.is_empty(value(row)));
    // Of equal values, `min_by_key` keeps the earlier.
    let size = |row: &RowId| cell(row).0.magnitude(value(row));
    let chosen = match rule {
        MergeRule::First => filled.min_by_key(is_cut),
        MergeRule::Longest => filled.min_by_key(|row| (is_cut(row), Reverse(value(row).chars().count()))),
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
    Merged::Of(chosen.unwrap_or(members[0]))
}
