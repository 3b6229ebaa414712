//! `--also-on`: candidates from equal values of a column.

use indicatif::HumanCount;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Dataset, Scope};
use crate::ids::{Id, MemberId, RecordId, RowId};
use crate::rules::Pairing;
use crate::text::normalise;

/// A value that more rows than this have is skipped, because it is probably a switchboard number or a placeholder.
const MOST_SHARING: usize = 100;

/// The pairs of records that share a value, which is compared by its letters and digits alone.
pub(super) fn pairs(dataset: &Dataset) -> Vec<(RecordId, RecordId)> {
    let Dataset { job, monitor, rows, corpus, records, rules, .. } = dataset;
    let (pairing, mut pairs) = (Pairing::new(corpus, &job.join, None), Vec::new());
    for column in &rules.settings.also_on {
        let valued = RecordId::below(records.nodes.len()).filter_map(|record| {
            let row = records.row(rows, record);
            let value = normalise(&rows.rule_key(row, column)?).replace(' ', "");
            Some((value, record, row.member?)).filter(|(value, ..)| !value.is_empty())
        });
        let mut valued: Vec<_> = valued.collect();
        valued.par_sort_unstable_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
        let mut skipped = Vec::new();
        for sharing in valued.chunk_by(|a, b| a.0 == b.0) {
            let count: usize = sharing.iter().map(|(_, record, _)| records.nodes[*record].rows.len()).sum();
            if count > MOST_SHARING {
                skipped.push((count, rows.rule_cell(records.row(rows, sharing[0].1), column).1));
                continue;
            }
            for (place, (_, a, own)) in sharing.iter().enumerate() {
                pairs.extend(
                    sharing[..place]
                        .iter()
                        .filter(|(_, _, other)| pairing.allows(*own, *other))
                        .map(|(_, b, _)| (*a, *b)),
                );
            }
        }
        if let Some((count, value)) = skipped.iter().max() {
            monitor.warn(format!(
                "--also-on {column} skipped {} value(s) that more than {MOST_SHARING} rows have, such as {value:?} on {} rows",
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
