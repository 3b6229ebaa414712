//! An audit: the pairs to judge, or what their answers say.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::audit::{Estimate, Population};
use crate::error::{Error, Result};
use crate::ids::{ClusterId, Id, RowId};
use crate::monitor::Monitor;
use crate::output::{Table, tables};
use crate::review::{Session, VerdictStore};
use crate::rules::{Judged, Overrides};
use crate::source::{Rows, Sheet};
use crate::spec::{Emit, Spec, Verdict};

/// What an audit is to do.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AuditOptions {
    /// The number of pairs to judge. Default: 200.
    pub size: usize,
    /// Another seed draws other pairs. With the same seed, a larger sample has the pairs of a smaller one.
    pub seed: u64,
    /// A file of those pairs with `same` or `different` filled in. The audit then reports, and draws nothing.
    pub answers: Option<PathBuf>,
}

impl Default for AuditOptions {
    fn default() -> Self {
        Self { size: 200, seed: 0, answers: None }
    }
}

/// The result of [`Spec::audit`]. It displays as the command prints it.
#[derive(Debug)]
pub struct Audit {
    rows: Rows,
    /// It is None if answers were given.
    pairs: Option<Vec<[RowId; 2]>>,
    /// What the answers say, or else the last audit of a stored result.
    estimate: Option<Estimate>,
    warnings: Vec<String>,
}

/// The population of a session's result. Under `--emit matches`, a row is linked only with its match.
pub(super) fn population(session: &Session) -> Population {
    if session.dataset().job.emit != Emit::Matches {
        return Population::new(&session.scored, &session.clusters.of_row, |_| true);
    }
    let matches = session.matches();
    let cluster =
        |row: usize| ClusterId::at(matches.get(row).copied().flatten().map_or(row, |found| found.row.index()));
    Population::new(&session.scored, &Vec::from_iter((0..session.rows().rows.len()).map(cluster)), |_| true)
}

/// The lines of a file that have a verdict.
pub(super) fn read_answers(path: &Path, rows: &Rows, monitor: &Monitor) -> Result<Vec<Judged>> {
    let sheet = Sheet::of_result(path, monitor).map_err(|error| error.within("--answers"))?;
    let columns = sheet.places(["left_id", "right_id", "verdict"]).ok_or_else(|| {
        Error::usage(format!(
            "{} lacks left_id, right_id or verdict. --answers takes the file that `audit` wrote",
            path.display()
        ))
    })?;
    let lines =
        (0..sheet.len()).filter(|line| sheet.cell(*line, columns[2]).is_some_and(|cell| !cell.trim().is_empty()));
    let verdicts = Verdict::of_lines(&sheet, lines, columns, &Vec::from_iter(rows.sources.iter().map(String::as_str)))?;
    let answers = Overrides::of(verdicts, rows)?;
    if answers.missing() > 0 {
        monitor.warn(format!("{} answer(s) name a row that the sources lack, and are not used", answers.missing()));
    }
    Ok(answers.judged())
}

impl Audit {
    pub(super) fn of(mut session: Session, options: &AuditOptions) -> Result<Self> {
        let monitor = session.dataset().monitor;
        let population = monitor.step("audit", || Ok(population(&session)))?;
        let (pairs, estimate) = if let Some(path) = &options.answers {
            let estimate = population.estimate(&read_answers(path, session.rows(), monitor)?).ok_or_else(|| {
                Error::usage(format!(
                    "{} has no verdict on a pair that this job would draw. Fill in same or different, and give the flags \
                     with which the file was written",
                    path.display()
                ))
            })?;
            keep(&mut session, &estimate);
            (None, Some(estimate))
        } else {
            let last = session.store.reader.as_mut().map(|reader| reader.last_audit()).transpose()?.flatten();
            (
                Some(population.sample(options.size, options.seed)),
                last.and_then(|json| serde_json::from_str(&json).ok()),
            )
        };
        Ok(Self { rows: session.scored.dataset.rows, pairs, estimate, warnings: monitor.warnings() })
    }

    /// The pairs to judge, with an empty column `verdict`. There is no such table if answers were given.
    pub fn pairs(&self) -> Option<Table<'_>> {
        Some(tables::to_judge(&self.rows, self.pairs.as_ref()?))
    }

    /// What `--summary` writes. Its key `audit` has `precision`, `recall` and `duplicates_left`, each with `estimate`, `low`
    /// and `high`.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!({ "audit": self.estimate, "warnings": self.warnings }))
    }

    /// One page of HTML with the findings. It shows no row.
    pub fn report(&self) -> Result<String> {
        let estimate =
            self.estimate.as_ref().ok_or_else(|| Error::usage("a report needs answers. Give them with --answers"))?;
        estimate.page(&self.rows.sources, self.rows.rows.len())
    }
}

/// Keeps the findings in a stored result, if there is one. A role that may only read still gets them.
pub(super) fn keep(session: &mut Session, estimate: &Estimate) {
    let json = serde_json::json!(estimate).to_string();
    if let Some(Err(error)) = session.store.reader.as_mut().map(|reader| reader.keep_audit(&json)) {
        session.dataset().monitor.warn(format!("the audit is not kept in the stored result: {error}"));
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let words = self.estimate.as_ref().map(Estimate::in_words);
        let Some(pairs) = &self.pairs else { return out.write_str(&words.unwrap_or_default()) };
        words.iter().try_for_each(|words| writeln!(out, "The last audit of this result:\n{words}"))?;
        write!(
            out,
            "Drew {} pairs. From the top, write same or different under `verdict`, for as many as you like. \
             Then run the same command with --answers FILE.",
            pairs.len()
        )
    }
}

impl Spec {
    /// Runs the job, and draws pairs to judge or reports on their answers.
    ///
    /// ```
    /// use textjoin::{AuditOptions, Source, Spec};
    ///
    /// let audit = Spec::new([Source::file("examples/vendors.csv")?.on(["name"])]).audit(&AuditOptions::default())?;
    /// assert!(audit.pairs().is_some_and(|pairs| pairs.columns().contains(&"verdict".to_owned())));
    /// # Ok::<(), textjoin::Error>(())
    /// ```
    pub fn audit(&self, options: &AuditOptions) -> Result<Audit> {
        self.watched(|monitor| {
            let mut job = self.job_of_session("audit", &monitor)?;
            let verdicts = Overrides::read(&job, &monitor)?.verdicts;
            (job.rules.override_file, job.rules.verdicts) = Default::default();
            let learns = job.take_learning();
            Audit::of(Session::of_job(&job, learns, (VerdictStore::default(), verdicts), &monitor)?, options)
        })
    }
}
