//! `--also-on`: candidates from equal values of a column.

use indicatif::HumanCount;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Dataset, Scope};
use crate::ids::{Id, MemberId, RecordId, RowId};
use crate::job::Job;
use crate::monitor::Monitor;
use crate::text::{fingerprint, normalise};

/// A value that more rows than this have is skipped, because it is probably a switchboard number or a placeholder.
const MOST_SHARING: usize = 100;

/// A record that has a value in one of the columns.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Holder {
    /// The place of the column, and the value's letters and digits.
    pub value: (usize, String),
    source: u32,
    block: u64,
    rows: usize,
    cell: String,
}

/// Each record with each of its values.
pub(crate) fn holders(Dataset { rows, records, rules, .. }: &Dataset) -> Vec<(RecordId, Holder)> {
    let columns = rules.settings.also_on.iter().enumerate();
    let all = columns.flat_map(|column| RecordId::below(records.nodes.len()).map(move |record| (column, record)));
    let held = all.filter_map(|((place, column), record)| {
        let row = records.row(rows, record);
        let value = normalise(&rows.rule_key(row, column)?).replace(' ', "");
        let block = fingerprint(row.block.as_deref().filter(|_| row.member.is_some() && !value.is_empty())?);
        let (cell, rows) = (rows.rule_cell(row, column).1.to_owned(), records.nodes[record].rows.len());
        Some((record, Holder { value: (place, value), source: row.source, block, rows, cell }))
    });
    held.collect()
}

/// The pairs of records that share a value. All holders of each value must be given.
pub(crate) fn pairs<Record: Copy + Ord + Send>(
    job: &Job,
    mut holders: Vec<(Record, Holder)>,
    monitor: &Monitor,
) -> Vec<(Record, Record)> {
    holders.par_sort_unstable_by(|a, b| (&a.1.value, a.0).cmp(&(&b.1.value, b.0)));
    let mut pairs = Vec::new();
    for of_column in holders.chunk_by(|a, b| a.1.value.0 == b.1.value.0) {
        let mut skipped = Vec::new();
        for sharing in of_column.chunk_by(|a, b| a.1.value == b.1.value) {
            let count: usize = sharing.iter().map(|(_, holder)| holder.rows).sum();
            if count > MOST_SHARING {
                skipped.push((count, &sharing[0].1.cell));
                continue;
            }
            for (place, (a, own)) in sharing.iter().enumerate() {
                let may_pair = |other: &Holder| {
                    own.block == other.block && (job.join.within_sources || own.source != other.source)
                };
                pairs.extend(sharing[..place].iter().filter(|(_, other)| may_pair(other)).map(|(b, _)| (*b, *a)));
            }
        }
        if let Some((count, value)) = skipped.iter().max() {
            monitor.warn(format!(
                "--also-on {} skipped {} value(s) that more than {MOST_SHARING} rows have, such as {value:?} on {} rows",
                job.rules.also_on[of_column[0].1.value.0],
                HumanCount(skipped.len() as u64),
                HumanCount(*count as u64)
            ));
        }
    }
    pairs
}

/// Those of the pairs in which a record has the text of a row in scope.
pub(super) fn within(scope: &Scope, dataset: &Dataset, pairs: &[(RecordId, RecordId)]) -> Vec<(RecordId, RecordId)> {
    if pairs.is_empty() || matches!(scope, Scope::All) {
        return pairs.to_vec();
    }
    let rows = RowId::enumerate(&dataset.rows.rows).filter(|(row, _)| scope.contains(*row));
    let members: FxHashSet<Option<MemberId>> = rows.map(|(_, row)| row.member).collect();
    let is_in_scope = |record| members.contains(&dataset.records.row(&dataset.rows, record).member);
    pairs.iter().copied().filter(|(a, b)| is_in_scope(*a) || is_in_scope(*b)).collect()
}
