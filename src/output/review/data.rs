//! What the report's script reads, cut to a size that a browser opens at once.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::histograms;
use super::reasons::Reasons;
use super::selection::{self, Clusters, RowPair};
use super::shown::{Cells, ShownPair, ShownRow, cells};
use crate::ids::{ClusterId, RowId};
use crate::pipeline::{DOUBTFUL_PAIRS, Outcome};
use crate::spec::Verdict;
use crate::summary::Summary;
use crate::text::fingerprint;

const LARGEST_CLUSTERS: usize = 500;
const CLUSTERS: usize = 2000;
/// Each list ends early once its rows hold this many bytes, and so do the rows of a cluster beyond its first ones.
const BYTES_A_LIST: usize = 3_000_000;
/// A cluster shows this many rows until it is opened.
const FIRST_ROWS: usize = 20;

#[derive(Serialize)]
pub(super) struct Page<'a> {
    sources: &'a [String],
    /// A hash of all rows, by which the page tells whether saved marks are of the same data.
    digest: String,
    summary: &'a Summary,
    scores: histograms::Scores,
    sizes: Vec<histograms::SizeBin>,
    first_rows: usize,
    rows: Vec<ShownRow<'a>>,
    /// For each exclusive key of those rows, the flag that makes it so.
    exclusive_flags: FxHashMap<u32, &'a str>,
    /// The rows of pairs and clusters are positions in `rows`.
    pairs: Vec<ShownPair<usize>>,
    largest: Vec<ShownCluster>,
    least_certain: Vec<ShownCluster>,
    overrides: Vec<Override<'a>>,
}

#[derive(Serialize)]
struct ShownCluster {
    id: ClusterId,
    size: usize,
    lowest_score: Option<f64>,
    /// The canonical row is first.
    rows: Vec<usize>,
    #[serde(skip)]
    further_rows: Vec<RowId>,
}

#[derive(Serialize)]
struct Override<'a> {
    left: Cells<'a>,
    right: Cells<'a>,
    is_same: bool,
    fingerprints: &'a [Option<String>; 2],
}

impl<'a> Page<'a> {
    pub(super) fn of(outcome: &'a Outcome) -> Self {
        let threshold = outcome.summary.clustering.as_ref().map_or(0.0, |clustering| clustering.threshold);
        let clusters = Clusters::of(outcome);
        let mut shown = Shown { outcome, rows: Vec::new(), places: FxHashMap::default(), bytes: 0 };

        let pairs = shown.list(&selection::doubtful_pairs(outcome, threshold, DOUBTFUL_PAIRS), Shown::pair);
        let by_size = clusters.largest(LARGEST_CLUSTERS);
        let mut largest = shown.list(&by_size, |shown, canonical| shown.cluster(&clusters, *canonical));
        let taken: FxHashSet<&RowId> = by_size.iter().take(largest.len()).collect();
        let by_score = clusters.least_certain(CLUSTERS - largest.len(), |canonical| taken.contains(&canonical));
        let mut least_certain = shown.list(&by_score, |shown, canonical| shown.cluster(&clusters, *canonical));
        shown.complete(largest.iter_mut().chain(&mut least_certain).collect());
        let judged: Vec<RowId> = outcome.overrides.applied().flat_map(|(_, rows)| rows).collect();
        shown.list(&judged, |shown, row| shown.place(*row));

        let mut exclusive_flags = FxHashMap::default();
        for (rows, keys) in
            outcome.rows_of_record.iter().zip(outcome.exclusive.iter()).filter(|(_, keys)| !keys.is_empty())
        {
            for place in rows.iter().filter_map(|row| shown.places.get(row)) {
                shown.rows[*place].exclusive = keys;
                exclusive_flags.extend(keys.iter().map(|key| (*key, &*outcome.exclusive_flags[key])));
            }
        }
        let [linked, unlinked] = [&outcome.links, &outcome.unlinked].map(|pairs| pairs.iter().map(|pair| pair.score));
        Self {
            sources: &outcome.rows.sources,
            digest: outcome
                .rows
                .rows
                .iter()
                .fold(0_u64, |sum, row| {
                    sum.rotate_left(7) ^ fingerprint(&row.id) ^ fingerprint(&row.text).rotate_left(1)
                })
                .to_string(),
            summary: &outcome.summary,
            scores: histograms::scores(linked, unlinked),
            sizes: histograms::sizes(&clusters.rows_of_canonical),
            first_rows: FIRST_ROWS,
            rows: shown.rows,
            exclusive_flags,
            pairs,
            largest,
            least_certain,
            overrides: outcome.overrides.verdicts.iter().map(Override::of).collect(),
        }
    }
}

impl<'a> Override<'a> {
    fn of(verdict: &'a Verdict) -> Self {
        let Verdict { left, right, is_same, fingerprints } = verdict;
        Self { left: cells(left), right: cells(right), is_same: *is_same, fingerprints }
    }
}

/// The rows that the lists name, each once.
struct Shown<'a> {
    outcome: &'a Outcome,
    rows: Vec<ShownRow<'a>>,
    places: FxHashMap<RowId, usize>,
    bytes: usize,
}

impl Shown<'_> {
    fn list<Item, Entry>(&mut self, items: &[Item], show: impl Fn(&mut Self, &Item) -> Entry) -> Vec<Entry> {
        let limit = self.bytes + BYTES_A_LIST;
        items.iter().map_while(|item| (self.bytes < limit).then(|| show(self, item))).collect()
    }

    fn pair(&mut self, &RowPair { rows, records, score, is_linked }: &RowPair) -> ShownPair<usize> {
        let is_together = selection::are_together(self.outcome, rows);
        let reasons = self.outcome.doubtful_parts.get(&records).map(|parts| Reasons::of(parts)).unwrap_or_default();
        ShownPair { rows: rows.map(|row| self.place(row)), score, is_linked, is_together, reasons }
    }

    fn cluster(&mut self, clusters: &Clusters, canonical: RowId) -> ShownCluster {
        let mut rows = clusters.telling_rows(canonical);
        let further_rows = rows.split_off(FIRST_ROWS.min(rows.len()));
        ShownCluster {
            id: self.outcome.cluster_of_row[canonical],
            size: clusters.size(canonical),
            lowest_score: clusters.lowest_score(canonical),
            rows: rows.into_iter().map(|row| self.place(row)).collect(),
            further_rows,
        }
    }

    /// Adds the further rows of the clusters, the smallest cluster first, so that as many as possible are whole.
    fn complete(&mut self, mut clusters: Vec<&mut ShownCluster>) {
        let limit = self.bytes + BYTES_A_LIST;
        clusters.sort_by_key(|cluster| cluster.size);
        for cluster in clusters {
            let further = cluster.further_rows.iter().map_while(|row| (self.bytes < limit).then(|| self.place(*row)));
            cluster.rows.extend(further);
        }
    }

    fn place(&mut self, row: RowId) -> usize {
        *self.places.entry(row).or_insert_with(|| {
            let shown = ShownRow::of(&self.outcome.rows, row, self.outcome.cluster_of_row[row]);
            self.bytes += shown.bytes();
            self.rows.push(shown);
            self.rows.len() - 1
        })
    }
}
