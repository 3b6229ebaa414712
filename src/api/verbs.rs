//! What can be done with a [`Spec`].

use std::path::Path;

use super::{Clusters, Comparison, Evaluation, Pairs, Tuning, outside_runtime};
use crate::db::{Dialect, unsupported};
use crate::error::Result;
use crate::eval::{self, Labels, Measured};
use crate::files::Files;
use crate::job::{Job, ModelFile};
use crate::join::{self, CompareOptions, check_pair_count};
use crate::memory;
use crate::monitor::Monitor;
use crate::output::{Destination, Table, tables};
use crate::pipeline::{self, Explanation, Outcome, Question};
use crate::spec::{Emit, Spec};
use crate::store;
use crate::summary::Summary;
use crate::survey::{self, Finding};

impl Spec {
    /// Joins, scores and clusters the rows, and stores the result if [`into`](Spec#structfield.into) names one.
    ///
    /// The rows come to this machine. A result that is stored on Spark stays there, and has only a summary here. See
    /// [`run_on_spark`](Spec::run_on_spark).
    ///
    /// ```
    /// use textjoin::{ScorerName, Source, Spec};
    ///
    /// let mut spec = Spec::new([Source::file("examples/vendors.csv")?.on(["name"])]);
    /// spec.scorer = Some(ScorerName::Msm);
    /// let clusters = spec.run()?;
    /// assert_eq!(clusters.iter().count(), 40);
    /// for link in clusters.links() {
    ///     println!("{:.2}  {}  {}", link.score, link.left.text, link.right.text);
    /// }
    /// # Ok::<(), textjoin::Error>(())
    /// ```
    pub fn run(&self) -> Result<Clusters> {
        if self.stays_on_spark() {
            if self.into.as_ref().is_none_or(String::is_empty) {
                return Self { in_database: false, ..self.clone() }.run();
            }
            let monitor = self.monitor.clone().unwrap_or_default();
            let summary = Self { monitor: Some(monitor.clone()), ..self.clone() }.run_on_spark()?.summary();
            let outcome = Outcome { summary, ..Outcome::default() };
            return Ok(Clusters { outcome, merged: Vec::new(), emit: Emit::Clusters, has_lineage: false, monitor });
        }
        self.watched(|monitor| {
            let spec = self.completed(&monitor)?;
            let job = Job::for_run(&spec)?;
            let open = |path: &Path| {
                Files::of(self).writing("--save-model", Some(path)).check()?;
                Destination::open(Some(path))
            };
            let model_file = self.save_model.as_deref().map(open).transpose()?;
            let mut outcome = match &job.into {
                Some(into) => store::run(&spec, &job, into, &monitor)?,
                None => pipeline::run(&job, &monitor)?,
            };
            if let (Emit::Pairs, Some(clustering)) = (job.emit, &outcome.summary.clustering) {
                check_pair_count(&job.join, clustering.links)?;
            }
            if self.merges() && job.emit != Emit::Golden && job.into.is_none() {
                let flag = if self.lineage { "--lineage" } else { "--merge" };
                monitor.warn(format!("{flag} is ignored without --emit golden or --into"));
            }
            if let Some((file, model)) = model_file.zip(outcome.model.take()) {
                file.write_text(&ModelFile::text(&spec, model)?)?;
            }
            outcome.summary.chosen_flags = self.chosen_flags(&spec);
            let merged = if job.emit == Emit::Golden { outcome.merge(&self.merge) } else { Vec::new() };
            outcome.summary.close(&monitor);
            Ok(Clusters { outcome, merged, emit: job.emit, has_lineage: self.lineage, monitor })
        })
    }

    /// Finds the pairs of rows whose cosine reaches φ, and stores them if [`into`](Spec#structfield.into) names a result.
    ///
    /// Pairs that are stored on Spark with `in_database` never reach this machine, so that result has only a summary.
    ///
    /// ```
    /// use textjoin::{Source, Spec};
    ///
    /// let pairs = Spec::new([Source::file("examples/vendors.csv")?.on(["name"])]).phi(0.8).join()?;
    /// assert!(pairs.iter().count() > 0 && pairs.iter().all(|pair| pair.cosine >= 0.8));
    /// # Ok::<(), textjoin::Error>(())
    /// ```
    pub fn join(&self) -> Result<Pairs> {
        let job = Job::for_join(self)?;
        self.watched(|monitor| {
            let mut joined = match &job.into {
                Some(_) if job.place.is_remote() && self.emit.is_some() => {
                    return Err(unsupported(
                        "--output or --format beside --in-database --into",
                        "Query the stored table",
                    ));
                }
                Some(into) if job.place.is_remote() => store::join_remotely(&job, into, &monitor)?,
                Some(into) => store::join(self, &job, into, &monitor)?,
                None => join::join(&job, &monitor)?,
            };
            joined.summary.close(&monitor);
            Ok(Pairs { joined, monitor })
        })
    }

    /// Runs the job, and says why two rows did or did not end up together. Each row is named as `ID` or `SOURCE:ID`.
    ///
    /// ```
    /// use textjoin::{Source, Spec};
    ///
    /// let why = Spec::new([Source::file("examples/vendors.csv")?.on(["name"])]).explain("2", "12")?;
    /// assert!(why.together);
    /// println!("{why}");
    /// # Ok::<(), textjoin::Error>(())
    /// ```
    pub fn explain(&self, left: &str, right: &str) -> Result<Explanation> {
        self.watched(|monitor| {
            let job = Job::for_run(&self.unstored().completed(&monitor)?)?;
            pipeline::explain(&job, &Question([left, right]), &monitor)
        })
    }

    /// Runs the job, and measures it against a file of labels: true pairs as `left_id,right_id`, entities as
    /// `id,entity`, or the verdicts of a file of overrides.
    ///
    /// ```
    /// use textjoin::{Source, Spec};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let truth = folder.path().join("truth.csv");
    /// std::fs::write(&truth, "id,entity\n2,a\n12,a\n22,b\n")?;
    /// let evaluation = Spec::new([Source::file("examples/vendors.csv")?.on(["name"])]).evaluate(&truth)?;
    /// assert_eq!(evaluation.f1(), 1.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn evaluate(&self, truth: impl AsRef<Path>) -> Result<Evaluation> {
        let truth = truth.as_ref();
        self.watched(|monitor| {
            let spec = self.unstored().completed(&monitor)?;
            let job = spec.local_job("eval", &monitor)?;
            let labels = Labels::read(truth, &monitor)?;
            let outcome = pipeline::run(&job, &monitor)?;
            let measured = Measured::of_run(&outcome, &labels, &monitor)?;
            Ok(Evaluation {
                measured,
                summary: Some(Summary { chosen_flags: self.chosen_flags(&spec), ..outcome.summary }),
                monitor,
            })
        })
    }

    /// Searches for the settings that fit half of the labels best, and measures them on the other half. Without a
    /// file of labels, the overrides serve as labels and are not applied.
    ///
    /// ```
    /// use textjoin::{Source, Spec, Verdict};
    ///
    /// let mut spec = Spec::new([Source::file("examples/vendors.csv")?.on(["name"])]);
    /// spec.verdicts = vec![
    ///     Verdict::new(("vendors", "2"), ("vendors", "12"), true),
    ///     Verdict::new(("vendors", "2"), ("vendors", "22"), false),
    /// ];
    /// let tuning = spec.tune(None)?;
    /// assert!(tuning.settings().iter().any(|(key, _)| *key == "threshold"));
    /// # Ok::<(), textjoin::Error>(())
    /// ```
    pub fn tune(&self, truth: Option<&Path>) -> Result<Tuning> {
        self.watched(|monitor| {
            let job = self.local_job("tune", &monitor)?;
            let labels = truth.map(|truth| Labels::read(truth, &monitor)).transpose()?;
            eval::tune(&job, labels.as_ref(), &monitor).map(Tuning)
        })
    }

    /// Runs the exact join and the sampled ones side by side. A `method` leaves out the other method that samples.
    ///
    /// ```
    /// use textjoin::{CompareOptions, Source, Spec};
    ///
    /// let spec = Spec::new([Source::file("examples/vendors.csv")?.on(["name"])]);
    /// let comparison = spec.compare(&CompareOptions::default())?;
    /// assert_eq!(comparison.methods().count(), 7);
    /// # Ok::<(), textjoin::Error>(())
    /// ```
    pub fn compare(&self, options: &CompareOptions) -> Result<Comparison> {
        self.watched(|monitor| Ok(Comparison { compared: join::compare(self, options, &monitor)?, monitor }))
    }

    /// Reads the sources and estimates the work, the scratch space and the pairs of [`run`](Spec::run), or of
    /// [`join`](Spec::join) if `only_join` is set. It writes to no database.
    ///
    /// ```
    /// use textjoin::{Cell, Source, Spec};
    ///
    /// let mut forecast = Spec::new([Source::file("examples/vendors.csv")?.on(["name"])]).forecast(false)?;
    /// assert_eq!(forecast.next(), Some(vec![Cell::Text("rows"), Cell::Count(40)]));
    /// # Ok::<(), textjoin::Error>(())
    /// ```
    pub fn forecast(&self, only_join: bool) -> Result<Table<'static>> {
        let job =
            |monitor: &Monitor| if only_join { Job::for_join(self) } else { Job::for_run(&self.completed(monitor)?) };
        self.watched(|monitor| join::forecast(&job(&monitor)?, &monitor)).map(tables::forecast)
    }

    /// The join as a script for the database's own client. It does not connect.
    ///
    /// ```
    /// use textjoin::{Dialect, Source, Spec};
    ///
    /// let spec = Spec::new([Source::table_at(None, "vendors")?.on(["name"])]);
    /// assert!(spec.sql(Dialect::Postgres)?.contains("vendors"));
    /// # Ok::<(), textjoin::Error>(())
    /// ```
    pub fn sql(&self, dialect: Dialect) -> Result<String> {
        join::script(self, dialect)
    }

    /// Looks at the sources, and chooses the key, the text and the attributes that they do not name. Returns the spec with
    /// those, and the finding for each source. A verb that scores does this itself if no source names a text.
    ///
    /// ```
    /// use textjoin::{Source, Spec};
    ///
    /// let (spec, _) = Spec::new([Source::file("examples/vendors.csv")?]).choose_columns()?;
    /// assert_eq!(spec.sources[0].on, ["name"]);
    /// # Ok::<(), textjoin::Error>(())
    /// ```
    pub fn choose_columns(&self) -> Result<(Self, Vec<Finding>)> {
        self.watched(|monitor| survey::choose(self, &monitor))
    }

    fn names_text(&self) -> bool {
        self.sources.iter().any(|source| !source.on.is_empty())
    }

    /// The spec that a verb runs.
    pub(super) fn completed(&self, monitor: &Monitor) -> Result<Self> {
        let mut spec = self.clone();
        ModelFile::complete(&mut spec)?;
        if spec.names_text() || store::recall_columns(&mut spec, monitor)? {
            return Ok(spec);
        }
        monitor.step("choose", || Ok(survey::choose(&spec, monitor)?.0))
    }

    pub(super) fn chosen_flags(&self, completed: &Self) -> Option<String> {
        (!self.names_text() && completed.names_text()).then(|| survey::flags(completed))
    }

    pub(super) fn watched<T: Send>(&self, work: impl FnOnce(Monitor) -> Result<T> + Send) -> Result<T> {
        let monitor = self.monitor.clone().unwrap_or_default();
        memory::bound(self.memory, &monitor)?;
        outside_runtime(|| work(monitor))
    }

    /// The spec of a verb that stores nothing.
    fn unstored(&self) -> Self {
        Self { into: None, incremental: false, emit: None, ..self.clone() }
    }

    /// The job of a review or an audit, whose judge sees all columns.
    pub(super) fn job_of_session(&self, command: &str, monitor: &Monitor) -> Result<Job> {
        let mut job = self.local_job(command, monitor)?;
        job.keep_all_by_default();
        Ok(job)
    }

    /// The job of a verb that needs all rows on this machine.
    pub(super) fn local_job(&self, command: &str, monitor: &Monitor) -> Result<Job> {
        let emit = self.emit.filter(|emit| *emit == Emit::Matches && ["review", "audit"].contains(&command));
        let job = Job::for_run(&Self { emit, ..self.unstored() }.completed(monitor)?)?;
        if job.place.is_remote() {
            return Err(unsupported(&format!("`{command}` with --in-database"), "Drop the flag"));
        }
        Ok(job)
    }
}
