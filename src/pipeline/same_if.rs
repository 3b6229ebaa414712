//! `--same-if`: links between the records that agree on some columns, whatever their score.

use rayon::prelude::*;

use crate::ids::{Id, RecordId};
use crate::job::Job;
use crate::rules::{Records, Rules};
use crate::source::Rows;

/// A record is linked with this many of the earlier records that agree with it. That is all of them in most groups. In a
/// larger one it is enough to hold the group together, even where a rule refuses some of the links.
const LINKED_RECORDS: usize = 32;

/// The linked pairs, in order. A row without a text is linked too, and a row with an empty block is not.
pub(super) fn links(job: &Job, rules: &Rules, rows: &Rows, records: &Records) -> Vec<(RecordId, RecordId)> {
    let mut keyed = Vec::new();
    for record in RecordId::below(records.nodes.len()).filter(|_| !rules.settings.same_if.is_empty()) {
        let row = records.row(rows, record);
        let keys = rules.same_if_keys(rows, row).into_iter().enumerate();
        keyed.extend(keys.filter_map(|(rule, key)| Some(((rule, row.block.as_deref()?, key?), record, row.source))));
    }
    keyed.par_sort_unstable();
    let mut links = Vec::new();
    for group in keyed.chunk_by(|a, b| a.0 == b.0) {
        for (place, (_, record, source)) in group.iter().enumerate() {
            // Records are in the order of their sources, so those of earlier sources come first.
            let end = if job.join.within_sources { place } else { group.partition_point(|other| other.2 < *source) };
            // Across sources, the records of a large group take their partners in turn, so that each has one.
            let start =
                if job.join.within_sources { end.saturating_sub(LINKED_RECORDS) } else { (place - end) % end.max(1) };
            let is_first_of_source = place == end && !job.join.within_sources;
            let partners =
                (start..end).chain(0..start).take(if is_first_of_source { end } else { end.min(LINKED_RECORDS) });
            links.extend(partners.map(|other| (group[other].1, *record)));
            links.extend(
                (job.join.within_sources && records.nodes[*record].rows.len() > 1).then_some((*record, *record)),
            );
        }
    }
    links.sort_unstable();
    links.dedup();
    links
}
