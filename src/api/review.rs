//! A live review, as the page and its server use it.

use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::files::Files;
use crate::ids::{Id, RowId};
use crate::output::{Format, live, live_page, tables};
use crate::review::{Effect, Session, VerdictStore};
use crate::spec::{Edit, Emit, Spec, Verdict};
use crate::spelling::unescape_formula;

/// The file for the verdicts of a job that names none.
const DEFAULT_OVERRIDES: &str = "overrides.csv";
/// This many of the pairs that another threshold would change are shown.
const CHANGED_PAIRS: usize = 100;

/// A result in memory that answers the requests of the [review page](Self::page), and saves each verdict at once.
///
/// [`Spec::review`] and [`Stored::review`](crate::Stored::review) lend one out.
pub struct Review<'a>(pub(super) Session<'a>);

/// A row is given by its position among all rows, and in a verdict by its source and its id.
#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
enum Request {
    Search { query: String, count: usize },
    Largest { count: usize },
    Cluster { row: RowId, filter: String, count: usize },
    Pairs { pairs: Vec<[RowId; 2]> },
    Verdicts { count: usize },
    Questions { count: usize },
    Preview { threshold: Value },
    Threshold { threshold: Value },
    Refit,
    Mark { marks: Vec<Mark> },
    Split { rows: Vec<RowId> },
    Merge { rows: [RowId; 2] },
}

#[derive(Deserialize)]
struct Mark {
    left: [String; 2],
    right: [String; 2],
    /// None takes the verdict back.
    is_same: Option<bool>,
}

impl Mark {
    fn edit(&self) -> Edit {
        let [left, right] =
            [&self.left, &self.right].map(|[source, id]| (unescape_formula(source), unescape_formula(id)));
        Edit { verdict: Verdict::new(left, right, self.is_same.unwrap_or_default()), is_undone: self.is_same.is_none() }
    }
}

impl Spec {
    /// Runs the job, and lends `work` a review of it. Verdicts are saved in the file of
    /// [`overrides`](Spec#structfield.overrides), or else in `overrides.csv`. Nothing is stored in a database.
    ///
    /// ```
    /// use textjoin::{Source, Spec};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// let mut spec = Spec::new([Source::file("examples/vendors.csv")?.on(["name"])]);
    /// spec.overrides = Some(folder.path().join("overrides.csv"));
    /// let found = spec.review(|review| review.answer(r#"{"ask": "search", "query": "tarn", "count": 1}"#))?;
    /// assert!(found.contains("Tarn"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn review<T: Send>(&self, work: impl FnOnce(&mut Review) -> Result<T> + Send) -> Result<T> {
        if !self.verdicts.is_empty() {
            return Err(Error::usage(
                "a review keeps its verdicts in a file. Put `verdicts` in the file of `overrides`",
            ));
        }
        let mut job = self.watched(|monitor| self.local_job("review", &monitor))?;
        // A reviewer searches and judges by all columns.
        job.keep_all_by_default();
        let path = job.rules.override_file.take().unwrap_or_else(|| DEFAULT_OVERRIDES.into());
        Files::of(&Self { overrides: None, ..self.clone() }).writing("--overrides", Some(&path)).check()?;
        let store = VerdictStore::File(path);
        store.check()?;
        let learns = std::mem::take(&mut job.rules.learns);
        self.watched(|monitor| work(&mut Review(Session::of_job(&job, learns, store, &monitor)?)))
    }
}

impl Review<'_> {
    /// The page. It posts its requests to `ask`, and gets its downloads from `clusters.csv` and `merged.csv`, each with the
    /// query string of its own URL.
    pub fn page() -> String {
        live_page()
    }

    /// Answers a request of the page. Both are JSON, whose shape belongs to the page and may change with it.
    pub fn answer(&mut self, request: &str) -> Result<String> {
        let request =
            serde_json::from_str(request).map_err(|error| Error::usage(format!("a wrong request: {error}")))?;
        self.check_rows(&request)?;
        self.0.catch_up()?;
        let answer = self.act(request)?;
        Ok(json!({ "answer": answer, "status": live::status(&self.0) }).to_string())
    }

    fn check_rows(&self, request: &Request) -> Result<()> {
        let named = match request {
            Request::Cluster { row, .. } => std::slice::from_ref(row),
            Request::Pairs { pairs } => pairs.as_flattened(),
            Request::Split { rows } => rows,
            Request::Merge { rows } => rows,
            _ => &[],
        };
        match named.iter().find(|row| row.index() >= self.0.rows().rows.len()) {
            Some(row) => Err(Error::usage(format!("there is no row at position {row}. Search for the row again"))),
            None => Ok(()),
        }
    }

    fn act(&mut self, request: Request) -> Result<Value> {
        let session = &mut self.0;
        let number = |value: Value| value.as_f64().ok_or_else(|| Error::usage("the threshold is a number from 0 to 1"));
        let without_undo = |new_clusters| Effect { new_clusters, undo: Vec::new() };
        let effect = match request {
            Request::Search { query, count } => {
                let (total, rows) = session.search_texts.search(&query, &session.clusters.of_row, count);
                return Ok(live::rows(session, total, &rows));
            }
            Request::Largest { count } => {
                return Ok(live::rows(session, session.clusters.with_duplicates().count(), &session.largest(count)));
            }
            Request::Cluster { row, filter, count } => return Ok(live::cluster(session, row, &filter, count)),
            Request::Pairs { pairs } => return Ok(live::pairs(session, &pairs)),
            Request::Verdicts { count } => return Ok(live::verdicts(session, count)),
            Request::Questions { count } => {
                let questions = session.questions(count);
                return Ok(live::pairs(session, &questions));
            }
            Request::Preview { threshold } => {
                let threshold = number(threshold)?;
                return Ok(live::preview(session, &session.preview(threshold, CHANGED_PAIRS)?, threshold));
            }
            Request::Threshold { threshold } => without_undo(session.set_threshold(number(threshold)?)?),
            Request::Refit => without_undo(session.refit()?),
            Request::Mark { marks } => session.edit(marks.iter().map(Mark::edit).collect())?,
            Request::Split { rows } => session.split(&rows)?,
            Request::Merge { rows } => session.merge(rows)?,
        };
        Ok(live::effect(session, &effect.new_clusters, &effect.undo))
    }

    /// Writes the clusters as they are now, or with [`Emit::Golden`] their merged rows.
    pub fn write(&mut self, emit: Emit, format: Format, out: &mut dyn Write) -> io::Result<()> {
        self.0.catch_up().map_err(io::Error::other)?;
        let (rows, monitor) = (self.0.rows(), self.0.dataset().monitor);
        match emit {
            Emit::Clusters => {
                tables::by_cluster(rows, &self.0.clusters.of_row, None, |_| true).write(out, format, monitor)
            }
            Emit::Golden => tables::golden(rows, &self.0.merged_rows(), false).write(out, format, monitor),
            _ => Err(io::Error::other(Error::usage("a review writes the clusters or the merged table"))),
        }
    }

    /// The threshold that the reviewer has set.
    pub fn threshold(&self) -> f64 {
        self.0.merging.threshold
    }

    /// Whether the model has been fitted to the verdicts, as [`learn`](Spec#structfield.learn) does in a run.
    pub fn has_learned(&self) -> bool {
        self.0.has_learned
    }

    /// The file that the verdicts are saved in. There is none if they go into a stored result.
    pub fn overrides(&self) -> Option<&Path> {
        if let VerdictStore::File(path) = &self.0.store { Some(path) } else { None }
    }
}

impl std::fmt::Debug for Review<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Review").finish_non_exhaustive()
    }
}
