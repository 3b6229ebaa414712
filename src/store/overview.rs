//! What a stored result keeps of its whole table, so that an incremental run need not read all rows: the sources' digests, and the
//! counts of the summary.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::index::Additions;
use super::rows::Before;
use super::section::{Section, Values};
use crate::db::{Digest, Digests, StoredTables};
use crate::error::Result;
use crate::groups::{least, sizes};
use crate::ids::{ClusterId, TextNumber};
use crate::job::Job;
use crate::pipeline::Outcome;
use crate::rules::Rules;
use crate::source::{Corpus, Rows};
use crate::summary::{ClusteringSummary, Summary};

pub(super) const SECTION: u8 = 7;
/// It keeps this many of the largest clusters and commonest texts. The summary shows fewer, so that some may shrink.
const LEADERS: usize = 8;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Overview {
    /// A key has a source in its upper half and a bucket in its lower. Its value has the number of rows in 4 bytes, and their hash.
    digests: Section,
    pub counts: Counts,
    pub largest: Vec<ClusterId>,
    pub commonest: Vec<TextNumber>,
}

/// The figures of a summary that are sums over rows, texts or clusters.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Counts {
    pub rows: u64,
    without_text: u64,
    without_block: u64,
    oversized: u64,
    pub texts: u64,
    clusters: u64,
    clusters_with_duplicates: u64,
    rows_with_duplicates: u64,
    without_value: BTreeMap<String, u64>,
}

fn leaders<Key: Hash + Ord + Copy>(keys: impl Iterator<Item = Key>) -> Vec<Key> {
    let shared = sizes(keys).into_iter().filter(|(_, size)| *size > 1);
    least(shared, LEADERS, |(key, size)| (Reverse(*size), *key)).into_iter().map(|(key, _)| key).collect()
}

fn joined(texts: impl Iterator<Item = TextNumber>) -> impl Iterator<Item = TextNumber> {
    texts.filter(|text| *text != TextNumber::NONE)
}

impl Overview {
    /// There is one if the rows have digests, which go to the `additions`. The clusters must have their stored ids.
    pub(super) fn new(outcome: &mut Outcome, texts: &[TextNumber], additions: &mut Additions) -> Option<Self> {
        let of_source = |(source, digests): (u64, Digests)| {
            digests.0.into_iter().map(move |(bucket, Digest { rows, hash })| {
                (source << 32 | u64::from(bucket), [&rows.to_le_bytes()[..], &hash.to_le_bytes()].concat())
            })
        };
        let values: Values = (0..).zip(std::mem::take(&mut outcome.rows.digests)).flat_map(of_source).collect();
        let digests = (!values.is_empty()).then(|| Section::sized_for(SECTION, &values))?;
        additions.add(digests, values);
        let (largest, commonest) =
            (leaders(outcome.cluster_of_row.iter().copied()), leaders(joined(texts.iter().copied())));
        Some(Self { digests, counts: Counts::of(&mut outcome.summary), largest, commonest })
    }

    pub(super) fn digests(&self, tables: &mut StoredTables, sources: usize) -> Result<Vec<Digests>> {
        let mut all = vec![Digests::default(); sources];
        self.digests.read_all(tables, |key, bytes| {
            if let Some(((rows, hash), own)) =
                bytes.first_chunk().zip(bytes.last_chunk()).zip(all.get_mut((key >> 32) as usize))
            {
                own.0.insert(key as u32, Digest { rows: u32::from_le_bytes(*rows), hash: u64::from_le_bytes(*hash) });
            }
        })?;
        Ok(all)
    }
}

impl Counts {
    /// Each figure with its place in a summary.
    fn beside<'a>(&'a mut self, summary: &'a mut Summary) -> impl Iterator<Item = (&'a mut u64, &'a mut u64)> {
        let clusters = summary.clustering.get_or_insert_default();
        [
            (&mut self.rows, &mut summary.rows),
            (&mut self.without_text, &mut summary.rows_without_text),
            (&mut self.without_block, &mut summary.rows_without_block),
            (&mut self.oversized, &mut summary.rows_oversized),
            (&mut self.texts, &mut summary.distinct_texts),
            (&mut self.clusters, &mut clusters.clusters),
            (&mut self.clusters_with_duplicates, &mut clusters.clusters_with_duplicates),
            (&mut self.rows_with_duplicates, &mut clusters.rows_with_duplicates),
        ]
        .into_iter()
    }

    fn of(summary: &mut Summary) -> Self {
        let without_value = summary.clustering.iter().flat_map(|it| it.rows_without_value.clone()).collect();
        let mut counts = Self { without_value, ..Self::default() };
        counts.beside(summary).for_each(|(own, shown)| *own = *shown);
        counts
    }
}

/// What has changed in a table of which a run has read only a region.
pub(super) struct Exchange {
    /// The counts of the whole table before.
    pub earlier: Counts,
    /// The changed and deleted rows as they were, and the changed and new rows as they are.
    pub gone: Rows,
    pub come: Rows,
    pub rules: Rules,
}

impl Exchange {
    /// Makes the summary of the region one of the whole table. The `texts` are those of the outcome's rows.
    pub(super) fn extend_summary(self, outcome: &mut Outcome, before: &Before, texts: &[TextNumber], job: &Job) {
        let Self { earlier: mut all, gone, come, rules } = self;
        let old = (sizes(before.all().map(|row| row.cluster)), sizes(joined(before.all().map(|row| row.text_number))));
        let new = (sizes(outcome.cluster_of_row.iter().copied()), sizes(joined(texts.iter().copied())));
        for (mut rows, (clusters, texts), count) in
            [(come, new, u64::saturating_add as fn(u64, u64) -> u64), (gone, old, u64::saturating_sub)]
        {
            let (corpus, shared) = (Corpus::number(&mut rows.rows), || clusters.values().filter(|size| **size > 1));
            let clustering = Some(ClusteringSummary {
                clusters: clusters.len() as u64,
                clusters_with_duplicates: shared().count() as u64,
                rows_with_duplicates: shared().sum(),
                ..ClusteringSummary::default()
            });
            let mut part = Summary {
                distinct_texts: texts.len() as u64,
                clustering,
                ..Summary::of(&rows, &corpus, &job.join, "")
            };
            all.beside(&mut part).for_each(|(own, part)| *own = count(*own, *part));
            for (column, part) in rules.empty_values(&rows) {
                let own = all.without_value.entry(column).or_default();
                *own = count(*own, part);
            }
        }
        all.beside(&mut outcome.summary).for_each(|(own, shown)| *shown = *own);
        all.without_value.retain(|_, rows| *rows > 0);
        outcome.summary.clustering.get_or_insert_default().rows_without_value = all.without_value;
    }
}
