//! The counts that a job reports to its user.

use std::collections::BTreeMap;

use crate::ids::TextId;
use crate::job::JoinSettings;
use crate::monitor::{Log, Monitor};
use crate::score::ModelSummary;
use crate::source::{Corpus, Rows};
use crate::text::normalise;

const COMMONEST: usize = 3;

/// The counts, times and warnings of a job. It displays as the command prints it, and serializes as `--summary` writes
/// it.
#[derive(Debug, Clone, Default, serde::Serialize)]
pub struct Summary {
    /// The flags that name the columns, where the job has named no text.
    pub(crate) chosen_flags: Option<String>,
    pub(crate) database: String,
    pub(crate) method: &'static str,
    pub(crate) tokens: String,
    pub(crate) phi: f64,
    pub(crate) sample: Option<u32>,
    pub(crate) top: Option<u32>,
    pub(crate) added_nearest: Option<AddedNearest>,
    pub(crate) rows: u64,
    pub(crate) rows_without_text: u64,
    pub(crate) rows_without_block: u64,
    /// The rows that `--skip-oversized` left unmatched.
    pub(crate) rows_oversized: u64,
    pub(crate) distinct_texts: u64,
    /// Under `--meaning`, the texts and aliases whose embeddings had to be computed.
    pub(crate) embedded_texts: Option<u64>,
    /// The texts that most rows share, each with its number of rows.
    pub(crate) commonest_texts: Vec<(String, u64)>,
    /// The number of candidate pairs of texts.
    pub(crate) candidates: u64,
    /// The number of pairs of rows that the join found.
    pub(crate) pairs: u64,
    pub(crate) estimated_recall: Option<f64>,
    /// What the scorer has learned of the columns.
    pub(crate) model: Option<ModelSummary>,
    pub(crate) clustering: Option<ClusteringSummary>,
    /// This is set when the executors of Spark did the work.
    pub(crate) pulled: Option<Pulled>,
    pub(crate) incremental: Option<IncrementalSummary>,
    /// Set by `run --into`.
    pub(crate) stored: Option<StoredSummary>,
    /// Set by `join --into`.
    pub(crate) stored_pairs: Option<StoredPairs>,
    /// The time that each step took, in the order of the steps.
    pub(crate) seconds: Vec<(String, f64)>,
    pub(crate) warnings: Vec<String>,
}

/// The search for the nearest texts that `run` chose.
#[derive(Debug, Clone, serde::Serialize)]
pub(crate) struct AddedNearest {
    pub top: u32,
    pub sample: u32,
}

#[derive(Debug, Clone, serde::Serialize)]
pub(crate) struct LargeCluster {
    pub rows: u64,
    /// The text of its first row.
    pub text: String,
}

#[derive(Debug, Clone, Default, serde::Serialize)]
pub(crate) struct ClusteringSummary {
    pub scorer: &'static str,
    pub threshold: f64,
    pub linkage: &'static str,
    /// Pairs of rows whose score reaches the threshold.
    pub links: u64,
    /// The rows that have a match. Only `--emit matches` counts them.
    pub matched_rows: Option<u64>,
    /// The number of clusters, including those of one row.
    pub clusters: u64,
    pub clusters_with_duplicates: u64,
    pub rows_with_duplicates: u64,
    pub largest: Vec<LargeCluster>,
    /// For each rule, the links between distinct records that it refused.
    pub refused: BTreeMap<String, u64>,
    /// The number of overrides whose rows both exist.
    pub overrides: u64,
    pub overrides_without_row: u64,
    /// For each column that a rule names, the rows in which it is empty.
    pub rows_without_value: BTreeMap<String, u64>,
}

#[derive(Debug, Clone, serde::Serialize)]
pub(crate) struct Pulled {
    /// The records that the driver has read to fit the model.
    pub rows: u64,
    /// The pieces into which the rows were cut.
    pub batches: u64,
}

/// How the result differs from the one that was stored before.
#[derive(Debug, Clone, Default, serde::Serialize)]
pub(crate) struct StoredSummary {
    pub name: String,
    pub new_rows: u64,
    pub deleted_rows: u64,
    /// The rows whose cluster id has changed.
    pub moved_rows: u64,
    /// The clusters with a new id, which consist of new rows or were split off another cluster.
    pub new_clusters: u64,
    /// The clusters that kept their id, and gained or lost a row.
    pub changed_clusters: u64,
    /// The clusters that have rows of several stored clusters.
    pub merged_clusters: u64,
    /// The stored clusters whose rows are now in several clusters.
    pub split_clusters: u64,
    pub retired_clusters: u64,
    /// The other users who were granted the right to read the stored tables.
    pub readers: Vec<String>,
}

#[derive(Debug, Clone, serde::Serialize)]
pub(crate) struct StoredPairs {
    pub name: String,
    pub new_pairs: u64,
    pub vanished_pairs: u64,
    pub readers: Vec<String>,
}

#[derive(Debug, Clone, serde::Serialize)]
pub(crate) struct IncrementalSummary {
    /// The rows of the sources that the run has read.
    pub read_rows: u64,
    pub changed_rows: u64,
    pub reclustered_rows: u64,
    /// All new, changed and deleted rows since the last full run, as a share of its rows.
    pub change_since_full_run: f64,
    pub full_run_due: bool,
}

impl Summary {
    /// Copies in the times and warnings that the monitor has collected so far.
    pub(crate) fn close(&mut self, monitor: &Monitor) {
        Log { seconds: self.seconds, warnings: self.warnings } = monitor.log();
    }

    /// A copy with the times and warnings so far.
    pub(crate) fn closed(&self, monitor: &Monitor) -> Self {
        let mut summary = self.clone();
        summary.close(monitor);
        summary
    }

    pub(crate) fn of(rows: &Rows, corpus: &Corpus, settings: &JoinSettings, database: &str) -> Self {
        let unplaced = rows.rows.iter().filter(|row| row.member.is_none() && !row.is_oversized);
        let without_block =
            unplaced.clone().filter(|row| row.block.is_none() && !normalise(&row.text).is_empty()).count();
        let mut common: Vec<(u64, TextId)> = (corpus.members_by_text())
            .filter_map(|mut members| {
                let rows = members.clone().map(|member| corpus.rows_of_member.get(member).len() as u64);
                Some((rows.sum(), corpus.text_of(members.next()?)))
            })
            .filter(|(rows, _)| *rows > 1)
            .collect();
        common.sort_unstable_by_key(|(rows, text)| (std::cmp::Reverse(*rows), *text));
        Self {
            rows: rows.rows.len() as u64,
            rows_without_text: (unplaced.count() - without_block) as u64,
            rows_without_block: without_block as u64,
            rows_oversized: rows.rows.iter().filter(|row| row.is_oversized).count() as u64,
            distinct_texts: corpus.texts.len() as u64,
            commonest_texts: common
                .iter()
                .take(COMMONEST)
                .map(|(rows, text)| (corpus.texts[*text].to_string(), *rows))
                .collect(),
            ..Self::of_settings(settings, database)
        }
    }

    pub(crate) fn of_settings(settings: &JoinSettings, database: &str) -> Self {
        Self {
            database: database.to_owned(),
            method: settings.method.name(),
            tokens: settings.tokens.to_string(),
            phi: settings.phi.get(),
            sample: settings.method.sample().map(|sample| sample.0),
            top: settings.top.map(|top| top.k),
            ..Self::default()
        }
    }
}
