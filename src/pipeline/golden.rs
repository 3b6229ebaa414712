//! `--emit golden`: merges the rows of each cluster into one.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Merit, Outcome};
use crate::ids::{ClusterId, Id, RowId};
use crate::source::Rows;
use crate::spec::MergeRule;
use crate::text::agreement_key;
use crate::text::value::{Time, decimal, number};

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
#[derive(Debug)]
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

/// A number or a time, as a key that sorts. The second part tells long integers apart.
fn magnitude(text: &str) -> Option<(f64, i128)> {
    let of_number = || Some((number(text)?, text.parse().unwrap_or(0)));
    of_number().or_else(|| Some((0.0, Time::parse(text)?.nanoseconds())))
}

/// The rule of each kept column. Of several for one column, the last counts.
pub(crate) fn rules_of<'a>(rows: &Rows, merge: &'a [(String, MergeRule)]) -> Vec<&'a MergeRule> {
    let given = |kept: &String| merge.iter().rfind(|(column, _)| agreement_key(column) == agreement_key(kept));
    rows.wanted.kept.iter().map(|kept| given(kept).map_or(&MergeRule::First, |(_, rule)| rule)).collect()
}

impl Outcome {
    /// The merged row of each cluster, in the order of their ids.
    pub(crate) fn merge(&self, merge: &[(String, MergeRule)]) -> Vec<MergedRow> {
        merge_clusters(&self.rows, (&self.cluster_of_row, &self.canonical_of_row), &self.merit, merge)
    }
}

/// The same for any clusters, given each row's cluster and canonical row.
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
    let value = |row: &RowId| rows.kept(&rows.rows[*row])[place].trim();
    let mut filled = members.iter().copied().filter(|row| !value(row).is_empty());
    // Of equal values, `reduce` keeps the earlier.
    let size = |row: &RowId| magnitude(value(row));
    let chosen = match rule {
        MergeRule::First => filled.next(),
        MergeRule::Longest => filled.min_by_key(|row| Reverse(value(row).chars().count())),
        MergeRule::MostCommon => {
            let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
            filled.clone().for_each(|row| *counts.entry(value(&row)).or_default() += 1);
            filled.min_by_key(|row| Reverse(counts[value(row)]))
        }
        MergeRule::Min => filled.reduce(|a, b| if size(&b) < size(&a) { b } else { a }),
        MergeRule::Max => filled.reduce(|a, b| if size(&b) > size(&a) { b } else { a }),
        MergeRule::Newest(column) => {
            let age = |row: RowId| magnitude(rows.rule_value(&rows.rows[row], column).trim());
            filled.reduce(|a, b| if age(b) > age(a) { b } else { a })
        }
        _ if filled.clone().next().is_none() => return Merged::Empty,
        MergeRule::Sum => return Merged::Sum(sum(filled.map(|row| value(&row))).into()),
        MergeRule::List => {
            let mut seen = FxHashSet::default();
            let distinct = filled.filter(|row| seen.insert(value(row))).map(|row| &*rows.kept(&rows.rows[row])[place]);
            return Merged::List(serde_json::Value::from_iter(distinct).to_string().into());
        }
    };
    Merged::Of(chosen.unwrap_or(members[0]))
}

/// Decimals are added exactly, as amounts of money must be. Numbers with an exponent are added as floats.
fn sum<'a>(values: impl Iterator<Item = &'a str> + Clone) -> String {
    let exact = values.clone().try_fold((0_i128, 0), |(total, places), text| {
        let (digits, own) = decimal(text)?;
        let most = own.max(places);
        let scaled = |digits: i128, places: u32| digits.checked_mul(10_i128.checked_pow(most - places)?);
        Some((scaled(total, places)?.checked_add(scaled(digits, own)?)?, most))
    });
    let Some((total, places)) = exact else { return values.filter_map(number).sum::<f64>().to_string() };
    let digits = format!("{:01$}", total.unsigned_abs(), places as usize + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places as usize);
    [if total < 0 { "-" } else { "" }, whole, if places > 0 { "." } else { "" }, fraction].concat()
}
