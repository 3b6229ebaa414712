//! A run whose rows stay on Spark.

use std::io::{self, Write};

use crate::distributed::{self, Finished};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::monitor::Monitor;
use crate::output::Style;
use crate::spec::Spec;
use crate::summary::Summary;
use crate::threads::on_threads;

/// The result of [`Spec::run_on_spark`]. It is in scratch tables, which are dropped with it.
pub struct SparkClusters {
    finished: Option<Finished>,
    query: String,
    summary: Summary,
    monitor: Monitor,
}

impl Spec {
    /// Does a run on the executors of Spark, which must have textjoin installed. Every source is a table of that Spark. This
    /// machine reads only the samples that the model is fitted to.
    ///
    /// ```no_run
    /// use textjoin::{Format, Source, Spec};
    ///
    /// let spec = Spec::new([Source::table("sc://spark:15002", "vendors")?.on(["name"])]);
    /// spec.run_on_spark()?.write(&mut std::io::stdout(), Format::Csv)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn run_on_spark(&self) -> Result<SparkClusters> {
        let given = Self { in_database: true, ..self.clone() };
        if !given.stays_on_spark() {
            return Err(Error::usage(
                "a run on Spark needs every source to be a table of the same Spark, and no --work-url",
            ));
        }
        if self.incremental {
            return Err(crate::db::unsupported(
                "--incremental",
                "Drop it, or store the result in another database with --work-url",
            ));
        }
        self.watched(|monitor| {
            let spec = given.completed(&monitor)?;
            let finished = distributed::run(&spec, &Job::for_run(&spec)?, &monitor)?;
            let summary = Summary { chosen_flags: self.chosen_flags(&spec), ..finished.summary.clone() };
            Ok(SparkClusters { query: finished.query.clone(), finished: Some(finished), summary, monitor })
        })
    }
}

impl SparkClusters {
    /// The SQL for the result that the spec's `emit` asked for, with the types of its sources.
    pub fn query(&self) -> &str {
        &self.query
    }

    /// Writes that result as [`Table::write`](crate::Table::write) does, and drops the scratch tables. CSV, TSV and JSON Lines
    /// are streamed, and any other format is first read whole. In async code, call it on a thread that may block.
    pub fn write(&mut self, out: &mut dyn Write, style: impl Into<Style>) -> io::Result<()> {
        let (style, finished) =
            (style.into(), self.finished.take().ok_or_else(|| io::Error::other("it has been written"))?);
        finished.write(out, style, &self.monitor)
    }

    /// The counts, the warnings, and the times of the steps so far.
    pub fn summary(&self) -> Summary {
        self.summary.closed(&self.monitor)
    }
}

impl Drop for SparkClusters {
    fn drop(&mut self) {
        let finished = self.finished.take();
        super::outside_runtime(|| drop(finished));
    }
}

impl std::fmt::Debug for SparkClusters {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("SparkClusters").field("summary", &self.summary).finish_non_exhaustive()
    }
}

/// Does one task of [`Spec::run_on_spark`] on the lines of standard input. An executor starts this as `textjoin spark-task NAME`.
pub fn spark_task(name: &str) -> Result<()> {
    // Spark gives each task one core.
    on_threads(Some(1), || distributed::work(name, io::stdin().lock(), io::stdout().lock()))
}
