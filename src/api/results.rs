//! What a run and a join return.

use crate::error::Result;
use crate::ids::{Id, RowId};
use crate::join::Joined;
use crate::monitor::Monitor;
use crate::output::{Table, review_page, tables};
use crate::pipeline::Outcome;
use crate::pipeline::golden::MergedRow;
use crate::source::Rows;
use crate::spec::Emit;
use crate::summary::Summary;

/// An input row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row<'a> {
    /// The name of its source.
    pub source: &'a str,
    /// Its key as text; a key of several columns is a JSON array.
    pub id: &'a str,
    /// Its text as stored.
    pub text: &'a str,
}

/// Two rows whose texts are alike.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Pair<'a> {
    /// The row that comes first, by source and then by id.
    pub left: Row<'a>,
    /// The other row.
    pub right: Row<'a>,
    /// The cosine of their tf-idf vectors.
    pub cosine: f64,
}

/// A row and its cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClusteredRow<'a> {
    /// Clusters count from 1, in the order of their first rows.
    pub cluster_id: u64,
    /// The row.
    pub row: Row<'a>,
    /// The most central row of its cluster.
    pub canonical: Row<'a>,
}

/// Two rows whose score reaches the threshold.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Link<'a> {
    /// The row that comes first, by source and then by id.
    pub left: Row<'a>,
    /// The other row.
    pub right: Row<'a>,
    /// The cosine of their tf-idf vectors.
    pub cosine: f64,
    /// Their score.
    pub score: f64,
}

/// A row of the first source, and its best match in the second.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct MatchedRow<'a> {
    /// The row that was looked up.
    pub row: Row<'a>,
    /// Its match with the score, if it has one.
    pub matched: Option<(Row<'a>, f64)>,
    /// If the spec asked for `scores`, its best candidate, also where that is no match.
    pub nearest: Option<(Row<'a>, f64)>,
}

/// The result of [`Spec::join`](crate::Spec::join).
#[derive(Debug)]
pub struct Pairs {
    pub(super) joined: Joined,
    pub(super) monitor: Monitor,
}

/// The result of [`Spec::run`](crate::Spec::run).
#[derive(Debug)]
pub struct Clusters {
    pub(super) outcome: Outcome,
    pub(super) merged: Vec<MergedRow>,
    pub(super) emit: Emit,
    pub(super) has_lineage: bool,
    pub(super) monitor: Monitor,
}

impl Pairs {
    /// The pairs, sorted by their left and then their right row.
    pub fn iter(&self) -> impl Iterator<Item = Pair<'_>> {
        self.joined.row_pairs().map(|(left, right, pair)| Pair {
            left: row(&self.joined.rows, left),
            right: row(&self.joined.rows, right),
            cosine: pair.cosine,
        })
    }

    /// The pairs under the columns that the command writes.
    pub fn table(&self) -> Table<'_> {
        tables::pairs(&self.joined)
    }

    /// The counts, and the times of the steps so far.
    pub fn summary(&self) -> Summary {
        self.joined.summary.closed(&self.monitor)
    }

    /// What the command would warn of, such as a sample's low recall.
    pub fn warnings(&self) -> &[String] {
        &self.joined.summary.warnings
    }
}

impl Clusters {
    /// Every input row, singletons too, by source and then by id.
    pub fn iter(&self) -> impl Iterator<Item = ClusteredRow<'_>> {
        RowId::enumerate(&self.outcome.cluster_of_row).map(|(index, cluster)| ClusteredRow {
            cluster_id: u64::from(cluster.0),
            row: row(&self.outcome.rows, index),
            canonical: row(&self.outcome.rows, self.outcome.canonical_of_row[index]),
        })
    }

    /// If the spec asked for `scores`, how sure it is that each row of [`iter`](Self::iter) is in the right cluster.
    pub fn confidence(&self) -> Option<&[f64]> {
        Some(&self.outcome.scores.as_ref()?.confidence)
    }

    /// The pairs whose score reaches the threshold, sorted by their left and then their right row.
    pub fn links(&self) -> impl Iterator<Item = Link<'_>> {
        self.outcome.row_pairs().map(|(left, right, pair)| {
            let [left, right] = [left, right].map(|index| row(&self.outcome.rows, index));
            Link { left, right, cosine: pair.cosine, score: pair.score }
        })
    }

    /// Each row of the first source with its best match. It is empty unless the spec asked for [`Emit::Matches`].
    ///
    /// ```
    /// use textjoin::{Emit, Source, Spec};
    ///
    /// let typed = Source::rows("typed", ["name"], [["Orla Tools Ltd"], ["Zyxq Wharf"]]);
    /// let listed = Source::rows("listed", ["name"], [["Tarn Foods"], ["Orla Tools"]]);
    /// let mut spec = Spec::new([typed, listed]);
    /// spec.emit = Some(Emit::Matches);
    /// let result = spec.run()?;
    /// let found: Vec<_> = result.matches().map(|line| Some(line.matched?.0.text)).collect();
    /// assert_eq!(found, [Some("Orla Tools"), None]);
    /// # Ok::<(), textjoin::Error>(())
    /// ```
    pub fn matches(&self) -> impl Iterator<Item = MatchedRow<'_>> {
        RowId::enumerate(&self.outcome.matches).map(|(index, best)| MatchedRow {
            row: row(&self.outcome.rows, index),
            matched: best.map(|best| (row(&self.outcome.rows, best.row), best.score)),
            nearest: (self.outcome.scores.as_ref())
                .and_then(|scores| scores.nearest[index])
                .map(|(nearest, score)| (row(&self.outcome.rows, nearest), score)),
        })
    }

    /// The result that the spec's `emit` asked for, under the columns that the command writes.
    pub fn table(&self) -> Table<'_> {
        tables::of_run(&self.outcome, self.emit, &self.merged, self.has_lineage)
    }

    /// A page of HTML on which to review the clusters and mark mistakes.
    pub fn report(&self) -> Result<String> {
        self.monitor.step("report", || Ok(review_page(&self.outcome)))
    }

    /// The counts, and the times of the steps so far.
    pub fn summary(&self) -> Summary {
        self.outcome.summary.closed(&self.monitor)
    }

    /// What the command would warn of, such as a sample's low recall.
    pub fn warnings(&self) -> &[String] {
        &self.outcome.summary.warnings
    }
}

fn row(rows: &Rows, index: RowId) -> Row<'_> {
    let row = &rows.rows[index];
    Row { source: rows.source_name(row), id: &row.id, text: &row.text }
}
