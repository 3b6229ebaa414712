//! A live review, as the page and its server use it.

use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::audit;
use crate::audit::{Estimate, Population};
use crate::error::{Error, Result};
use crate::files::Files;
use crate::ids::{ClusterId, Id, RowId};
use crate::monitor::Monitor;
use crate::output::{Format, live, live_page, tables};
use crate::review::{Effect, Session, VerdictStore, override_file};
use crate::rules::Judged;
use crate::spec::{Edit, Emit, Spec, Verdict};
use crate::spelling::unescape_formula;

/// The file for the verdicts of a job that names none.
const DEFAULT_OVERRIDES: &str = "overrides.csv";
/// The file for the answers to the audit of the page.
const ANSWERS: &str = "audit.csv";
/// This many of the pairs that another threshold would change are shown.
const CHANGED_PAIRS: usize = 100;

/// A result in memory that answers the requests of the [review page](Self::page), and saves each verdict at once.
///
/// [`Spec::review`] and [`Stored::review`](crate::Stored::review) lend one out.
pub struct Review<'a>(Session<'a>, Option<Auditing>);

/// The population of the page's audit, and the clusters that it is of.
struct Auditing(Population, Vec<ClusterId>);

/// The part of a request that says which run of a stored result the page has last seen.
#[derive(Deserialize)]
struct Seen {
    generation: Option<u32>,
}

/// A row is given by its position among all rows, and in a verdict by its source and its id.
#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
enum Request {
    Search {
        query: String,
        count: usize,
    },
    Largest {
        count: usize,
    },
    Cluster {
        row: RowId,
        filter: String,
        count: usize,
    },
    Pairs {
        pairs: Vec<[RowId; 2]>,
    },
    Verdicts {
        count: usize,
    },
    Questions {
        count: usize,
        #[serde(default)]
        skipped: Vec<[RowId; 2]>,
    },
    Matches {
        count: usize,
    },
    Choose {
        row: RowId,
        matched: Option<RowId>,
    },
    Audit {
        #[serde(default)]
        skipped: Vec<[RowId; 2]>,
    },
    Answer {
        rows: [RowId; 2],
        is_same: Option<bool>,
    },
    Preview {
        threshold: Value,
    },
    Threshold {
        threshold: Value,
    },
    Refit {
        learns: Option<bool>,
    },
    Mark {
        marks: Vec<Mark>,
    },
    Split {
        rows: Vec<RowId>,
    },
    Merge {
        rows: [RowId; 2],
    },
}

#[derive(Deserialize)]
struct Mark {
    left: [String; 2],
    right: [String; 2],
    /// None takes the verdict back.
    is_same: Option<bool>,
    /// For an undo, the verdict that the pair must still have.
    only_if: Option<[Option<bool>; 1]>,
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
        let mut job = self.watched(|monitor| self.job_of_session("review", &monitor))?;
        let path = job.rules.override_file.take().unwrap_or_else(|| DEFAULT_OVERRIDES.into());
        Files::of(&Self { overrides: None, ..self.clone() }).writing("--overrides", Some(&path)).check()?;
        let store = VerdictStore { file: Some(path), reader: None };
        store.check()?;
        let learns = job.take_learning();
        self.watched(|monitor| work(&mut Review::of(Session::of_job(&job, learns, (store, Vec::new()), &monitor)?)))
    }
}

impl<'a> Review<'a> {
    pub(super) fn of(session: Session<'a>) -> Self {
        Self(session, None)
    }

    /// The page. It posts its requests to `ask`, and gets its downloads from `clusters.csv`, `merged.csv`, `matches.csv` and `audit.html`, each with the
    /// query string of its own URL.
    pub fn page() -> String {
        live_page()
    }

    /// Answers a request of the page. Both are JSON, whose shape belongs to the page and may change with it.
    pub fn answer(&mut self, request: &str) -> Result<String> {
        let wrong = |error| Error::usage(format!("a wrong request: {error}"));
        let (Seen { generation }, request) =
            (serde_json::from_str(request).map_err(wrong)?, serde_json::from_str(request).map_err(wrong)?);
        self.catch_up()?;
        // The positions of the rows are of the run that the page has seen. It learns of a new one from the status.
        let is_stale = generation.is_some() && generation != self.0.last_run.as_ref().map(|run| run.generation);
        let answer = if is_stale { Value::Null } else { self.check_rows(&request).and_then(|()| self.act(request))? };
        Ok(json!({ "answer": answer, "status": live::status(&self.0) }).to_string())
    }

    fn catch_up(&mut self) -> Result<()> {
        let before = self.0.last_run.as_ref().map(|run| run.generation);
        self.0.follow_runs()?;
        self.1.take_if(|_| before != self.0.last_run.as_ref().map(|run| run.generation));
        self.0.catch_up().map(drop)
    }

    fn check_rows(&self, request: &Request) -> Result<()> {
        let named = match request {
            Request::Cluster { row, .. } => std::slice::from_ref(row),
            Request::Pairs { pairs } => pairs.as_flattened(),
            Request::Split { rows } => rows,
            Request::Merge { rows } | Request::Answer { rows, .. } => rows,
            Request::Choose { row, matched } => &[*row, matched.unwrap_or(*row)],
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
            Request::Matches { count } if session.dataset().job.emit == Emit::Matches => {
                return Ok(live::matches(session, count));
            }
            Request::Matches { .. } => {
                return Err(Error::usage("this job has no matches. Review it with --emit matches"));
            }
            Request::Choose { row, matched } => session.choose(row, matched)?,
            Request::Audit { skipped } => return self.next_to_judge(&skipped),
            Request::Answer { rows, is_same } => {
                let verdict = Judged::new(rows, is_same.unwrap_or_default()).named(session.rows());
                let (sources, monitor) = (&session.rows().sources, session.dataset().monitor);
                override_file::save(
                    Path::new(ANSWERS),
                    &[Edit { verdict, is_undone: is_same.is_none() }],
                    sources,
                    monitor,
                )?;
                return Ok(Value::Null);
            }
            Request::Questions { count, skipped } => {
                let questions = session.questions(count, &skipped);
                return Ok(live::pairs(session, &questions));
            }
            Request::Preview { threshold } => {
                let threshold = number(threshold)?;
                let preview = session.preview(threshold, CHANGED_PAIRS)?;
                return Ok(live::preview(session, &preview, threshold));
            }
            Request::Threshold { threshold } => without_undo(session.set_threshold(number(threshold)?)?),
            Request::Refit { learns } => without_undo(session.refit(learns.unwrap_or(true))?),
            Request::Mark { marks } => {
                let edits: Vec<Edit> = marks.iter().map(Mark::edit).collect();
                if marks
                    .iter()
                    .zip(session.verdicts_on(&edits))
                    .any(|(mark, now)| mark.only_if.is_some_and(|then| then != [now]))
                {
                    return Err(Error::refused("another tab or review has since changed that verdict, so it stays"));
                }
                session.edit(edits)?
            }
            Request::Split { rows } => session.split(&rows)?,
            Request::Merge { rows } => session.merge(rows)?,
        };
        Ok(live::effect(session, &effect))
    }

    /// The answers so far, and what they say of the present clusters.
    fn audit(&mut self) -> Result<(&Population, Vec<Judged>, Option<Estimate>)> {
        let session = &mut self.0;
        self.1.take_if(|known| known.1 != session.clusters.of_row);
        let Auditing(population, _) =
            self.1.get_or_insert_with(|| Auditing(audit::population(session), session.clusters.of_row.clone()));
        let path = Some(Path::new(ANSWERS)).filter(|path| path.exists());
        let answers = path
            .map(|path| audit::read_answers(path, session.rows(), &Monitor::default()))
            .transpose()?
            .unwrap_or_default();
        let estimate = population.estimate(&answers);
        estimate.iter().for_each(|estimate| audit::keep(session, estimate));
        Ok((population, answers, estimate))
    }

    fn next_to_judge(&mut self, skipped: &[[RowId; 2]]) -> Result<Value> {
        let (population, answers, estimate) = self.audit()?;
        let is_open = |pair: &[RowId; 2]| !skipped.contains(pair) && answers.iter().all(|answer| answer.rows != *pair);
        // The size is a round number, so that the order stays as the sample grows.
        let next =
            population.sample((answers.len() + skipped.len() + 1).next_multiple_of(100), 0).into_iter().find(is_open);
        Ok(json!({
            "pair": next.map(|pair| live::blind(&self.0, pair)),
            "answers": estimate.as_ref().map_or(0, |estimate| estimate.answers),
            "findings": estimate.as_ref().map(Estimate::in_words),
            "file": ANSWERS,
        }))
    }

    /// The page of the audit, from the answers that were given in this page.
    pub fn audit_report(&mut self) -> Result<String> {
        self.catch_up()?;
        let estimate = self.audit()?.2.ok_or_else(|| Error::usage("judge some pairs first"))?;
        estimate.page(&self.0.rows().sources, self.0.rows().rows.len())
    }

    /// Writes what the next run would: the clusters, or with [`Emit::Golden`] or [`Emit::Matches`] those.
    pub fn write(&mut self, emit: Emit, format: Format, out: &mut dyn Write) -> io::Result<()> {
        self.catch_up().map_err(io::Error::other)?;
        if self.0.needs_refit() {
            self.0.refit(true).map_err(io::Error::other)?;
        }
        let (rows, monitor) = (self.0.rows(), self.0.dataset().monitor);
        match emit {
            Emit::Clusters => {
                tables::by_cluster(rows, &self.0.clusters.of_row, None, |_| true).write(out, format, monitor)
            }
            Emit::Golden => tables::golden(rows, &self.0.merged_rows().map_err(io::Error::other)?, false)
                .write(out, format, monitor),
            Emit::Matches if self.0.dataset().job.emit == emit => {
                tables::matches(rows, &self.0.matches(), None).write(out, format, monitor)
            }
            _ => Err(io::Error::other(Error::usage(
                "a review writes the clusters, the merged table, or the matches of a job that has them",
            ))),
        }
    }

    /// The threshold that the reviewer has set.
    pub fn threshold(&self) -> f64 {
        self.0.merging.threshold
    }

    /// Whether the model has been fitted to the verdicts, as [`learn`](Spec#structfield.learn) does in a run.
    pub fn has_learned(&self) -> bool {
        self.0.learned_from.is_some()
    }

    /// The file that the verdicts are saved in. There is none if they go into a stored result.
    pub fn overrides(&self) -> Option<&Path> {
        self.0.store.file.as_deref()
    }
}

impl std::fmt::Debug for Review<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Review").finish_non_exhaustive()
    }
}
