//! What the page's script reads, cut to a size that a browser opens at once.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::histograms;
use super::selection::{self, Clusters, RowPair};
use crate::ids::{ClusterId, RowId};
use crate::pipeline::{DOUBTFUL_PAIRS, Outcome};
use crate::source::Rows;
use crate::spec::Verdict;
use crate::spelling::{escape_formula, printable};
use crate::summary::Summary;

const LARGEST_CLUSTERS: usize = 500;
const CLUSTERS: usize = 2000;
/// Each of the three lists ends early once its rows hold this many bytes, which only happens with very wide rows.
const BYTES_A_LIST: usize = 3_000_000;
const CAPS: Caps = Caps { rows: 20, text: 300, fields: 30, value: 100 };

/// The most rows of a cluster, characters of a text, fields of a row, and characters of a field.
#[derive(Serialize)]
struct Caps {
    rows: usize,
    text: usize,
    fields: usize,
    value: usize,
}

#[derive(Serialize)]
pub(super) struct Page<'a> {
    /// The key under which the browser keeps the reviewer's marks.
    fingerprint: String,
    sources: &'a [String],
    summary: &'a Summary,
    scores: histograms::Scores,
    sizes: Vec<histograms::SizeBin>,
    caps: Caps,
    rows: Vec<ShownRow<'a>>,
    pairs: Vec<ShownPair>,
    largest: Vec<ShownCluster>,
    least_certain: Vec<ShownCluster>,
    overrides: Vec<Override<'a>>,
}

/// A source and an id as the overrides file spells them.
type Cells<'a> = [Cow<'a, str>; 2];

#[derive(Serialize, Hash)]
struct ShownRow<'a> {
    cells: Cells<'a>,
    /// Only a row whose id is its number has one.
    fingerprint: Option<String>,
    label: String,
    cluster: ClusterId,
    text: String,
    /// The kept columns, and then the attributes.
    fields: Vec<[String; 2]>,
    more_fields: usize,
}

/// A pair on the page. Its rows are positions in [`Page::rows`].
#[derive(Serialize)]
struct ShownPair {
    rows: [usize; 2],
    score: f64,
    is_linked: bool,
    is_together: bool,
    /// For each column: its name, the level at which it agrees, and the log-odds that this added.
    columns: Vec<(String, &'static str, f64)>,
}

#[derive(Serialize)]
struct ShownCluster {
    id: ClusterId,
    size: usize,
    lowest_score: Option<f64>,
    /// The canonical row is first.
    rows: Vec<usize>,
}

#[derive(Serialize, Hash)]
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
        let largest = shown.list(&by_size, |shown, canonical| shown.cluster(&clusters, *canonical));
        let taken: FxHashSet<&RowId> = by_size.iter().take(largest.len()).collect();
        let by_score = clusters.least_certain(CLUSTERS - largest.len(), |canonical| taken.contains(&canonical));
        let least_certain = shown.list(&by_score, |shown, canonical| shown.cluster(&clusters, *canonical));

        let overrides: Vec<_> = outcome.overrides.verdicts.iter().map(Override::of).collect();
        let mut hasher = DefaultHasher::new();
        (&shown.rows, &overrides).hash(&mut hasher);
        Self {
            fingerprint: format!("{:016x}", hasher.finish()),
            sources: &outcome.rows.sources,
            summary: &outcome.summary,
            scores: histograms::scores(outcome),
            sizes: histograms::sizes(&clusters.rows_of_canonical),
            caps: CAPS,
            rows: shown.rows,
            pairs,
            largest,
            least_certain,
            overrides,
        }
    }
}

impl<'a> Override<'a> {
    fn of(verdict: &'a Verdict) -> Self {
        let [left, right] =
            [&verdict.left, &verdict.right].map(|name| [name.source.as_str(), &name.id].map(escape_formula));
        Self { left, right, is_same: verdict.is_same, fingerprints: &verdict.fingerprints }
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

    fn pair(&mut self, &RowPair { rows, records, score, is_linked }: &RowPair) -> ShownPair {
        let is_together = selection::are_together(self.outcome, rows);
        let parts = self.outcome.column_parts.get(&records).into_iter().flatten();
        let columns = parts
            .map(|part| (excerpt(&part.part, CAPS.value), part.signal, part.log_odds.unwrap_or_default()))
            .collect();
        ShownPair { rows: rows.map(|row| self.place(row)), score, is_linked, is_together, columns }
    }

    fn cluster(&mut self, clusters: &Clusters, canonical: RowId) -> ShownCluster {
        ShownCluster {
            id: self.outcome.cluster_of_row[canonical],
            size: clusters.size(canonical),
            lowest_score: clusters.lowest_score(canonical),
            rows: clusters.telling_rows(canonical, CAPS.rows).into_iter().map(|row| self.place(row)).collect(),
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

impl<'a> ShownRow<'a> {
    fn of(rows: &'a Rows, index: RowId, cluster: ClusterId) -> Self {
        let row = &rows.rows[index];
        let kept = rows.wanted.kept.iter().zip(rows.kept(row)).map(|(name, value)| (name.as_str(), &**value));
        let kept = kept.filter(|(_, value)| !value.is_empty());
        let attributes = row.attributes.iter().map(|(key, value)| (&**key, &**value));
        let attributes = attributes.filter(|field| kept.clone().all(|(name, value)| (name, value.trim()) != *field));
        let mut fields = kept.clone().chain(attributes);
        let (source, id) = (rows.source_name(row), excerpt(&row.id, CAPS.value));
        Self {
            cells: [source, &row.id].map(escape_formula),
            fingerprint: rows.fingerprint(row),
            label: if rows.sources.len() > 1 { format!("{}:{id}", printable(source)) } else { id },
            cluster,
            text: excerpt(&row.text, CAPS.text),
            fields: (fields.by_ref().take(CAPS.fields))
                .map(|(key, value)| [key, value].map(|text| excerpt(text, CAPS.value)))
                .collect(),
            more_fields: fields.count(),
        }
    }

    fn bytes(&self) -> usize {
        let texts = self.fields.iter().flatten().chain([&self.text, &self.label]);
        texts.map(String::len).chain(self.cells.iter().map(|cell| cell.len())).sum()
    }
}

/// Shortens a text, and spells out its control characters so that two rows cannot differ invisibly.
fn excerpt(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text).into_owned(),
    }
}
