//! `--same-if`: links between the records that agree on some columns, whatever their score.

use rayon::prelude::*;

use crate::ids::{Id, RecordId};
use crate::job::Job;
use crate::rules::{Records, Rules};
use crate::source::Rows;

/// A record is linked with this many of the earlier records that agree with it. That is all of them in most groups. In a
/// larger one it is enough to hold the group together, even where a rule refuses some of the links.
const LINKED_RECORDS: usize = 32;

/// What the records of one group agree on: the rule, the block and the values.
pub(crate) type Agreement<'a> = (usize, &'a str, Vec<String>);

/// A record of a group, its source, and whether it has several rows.
pub(crate) type Agreeing<Record> = (Record, u32, bool);

/// Each record with each of its groups. A row without a text is in one too, and a row with an empty block is not.
pub(crate) fn agreements<'a>(
    rules: &Rules,
    rows: &'a Rows,
    records: &Records,
) -> Vec<(Agreement<'a>, Agreeing<RecordId>)> {
    let mut keyed = Vec::new();
    for record in RecordId::below(records.nodes.len()).filter(|_| !rules.settings.same_if.is_empty()) {
        let row = records.row(rows, record);
        let (keys, own) = (rules.same_if_keys(rows, row), (record, row.source, records.nodes[record].rows.len() > 1));
        keyed.extend(
            keys.into_iter().enumerate().filter_map(|(rule, key)| Some(((rule, row.block.as_deref()?, key?), own))),
        );
    }
    keyed
}

/// The linked pairs, in order.
pub(super) fn links(job: &Job, rules: &Rules, rows: &Rows, records: &Records) -> Vec<(RecordId, RecordId)> {
    links_in_groups(job, agreements(rules, rows, records))
}

/// The same for any records, whose groups must be whole.
pub(crate) fn links_in_groups<Group: Ord + Send, Record: Copy + Ord + Send>(
    job: &Job,
    mut keyed: Vec<(Group, Agreeing<Record>)>,
) -> Vec<(Record, Record)> {
    keyed.par_sort_unstable();
    let (within_sources, mut links) = (job.join.within_sources, Vec::new());
    for group in keyed.chunk_by(|a, b| a.0 == b.0) {
        for (place, &(_, (record, source, has_twins))) in group.iter().enumerate() {
            // Records are in the order of their sources, so those of earlier sources come first.
            let end = if within_sources { place } else { group.partition_point(|(_, other)| other.1 < source) };
            // Across sources, the records of a large group take their partners in turn, so that each has one.
            let start = if within_sources { end.saturating_sub(LINKED_RECORDS) } else { (place - end) % end.max(1) };
            let is_first_of_source = place == end && !within_sources;
            let partners =
                (start..end).chain(0..start).take(if is_first_of_source { end } else { end.min(LINKED_RECORDS) });
            links.extend(partners.map(|other| (group[other].1.0, record)));
            links.extend((within_sources && has_twins).then_some((record, record)));
        }
    }
    links.sort_unstable();
    links.dedup();
    links
}
