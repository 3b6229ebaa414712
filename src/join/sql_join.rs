//! One join in a work database, from loading the texts to reading the pairs.

use super::cost::Cost;
use super::engine::Engine;
use super::plan::{Plan, Shape};
use super::search::{Found, MemberPair, Search};
use super::{copy, nearest};
use crate::db::{Workspace, unsupported};
use crate::error::Result;
use crate::job::{Job, JoinSettings, Method};
use crate::monitor::Monitor;
use crate::source::{Corpus, Opened, Rows, Wanted};
use crate::summary::{AddedNearest, Summary};
use crate::text::Vectors;

/// Below this, the summary warns that a sampled join missed many pairs.
const LOW_RECALL: f64 = 0.9;

/// Does the driver's `work` while this thread waits for the database.
pub(super) fn alongside<T: Send, U>(work: impl FnOnce() -> T + Send, wait: impl FnOnce() -> Result<U>) -> Result<T> {
    std::thread::scope(|scope| {
        let worker = scope.spawn(work);
        wait()?;
        Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// A work database that holds a job's texts. Dropping it drops the scratch tables.
pub(crate) struct SqlJoin {
    pub(super) engine: Engine,
}

impl SqlJoin {
    /// Reads the sources, and loads their texts for a join by any of `methods`.
    pub(crate) fn load(job: &Job, methods: &[Method], monitor: &Monitor) -> Result<(Self, Rows, Corpus)> {
        let settings = &job.join;
        if job.place.is_remote() {
            return Err(unsupported(
                "--in-database for `compare` or `explain`, which need every row,",
                "Drop the flag",
            ));
        }
        let wanted = Wanted::of(job);
        let opened = monitor.step("read", || Opened::all(&job.sources, &wanted, monitor))?;
        let mut workspace = job.place.open(monitor)?;
        let dialect = workspace.connection().dialect();
        let start = |workspace: Workspace, longest| {
            let shape = Shape { longest, jobs: Some(workspace.jobs()), ..Shape::of(&job.sources) };
            Engine::new(Plan::new(dialect, workspace.names().clone(), settings, methods, shape)?, workspace, monitor)
        };
        if settings.in_database {
            let mut engine = start(workspace, None)?;
            let tables = opened.into_iter().filter_map(Opened::into_table).collect();
            let (rows, corpus) = copy::copy(&mut engine, &job.sources, tables, wanted, settings.tokens)?;
            return Ok((Self { engine }, rows, corpus));
        }
        let (rows, corpus) = monitor.step("read", || {
            let mut rows = Rows::read(&job.sources, opened, wanted)?;
            let corpus = Corpus::number(&mut rows.rows);
            Ok((rows, corpus))
        })?;
        let longest = corpus.texts.iter().map(|text| text.chars().count()).max().unwrap_or(1);
        let mut engine = start(workspace, Some(longest + settings.tokens.padding().concat().len()))?;
        engine.load(&corpus, settings.tokens)?;
        Ok((Self { engine }, rows, corpus))
    }

    /// The work database, for messages.
    pub(crate) fn place(&mut self) -> &str {
        self.engine.connection().place()
    }

    /// Has the database build its weights while the driver computes its own, for the exact check.
    pub(crate) fn weigh(
        &mut self,
        rows: &Rows,
        corpus: &Corpus,
        settings: &JoinSettings,
        monitor: &Monitor,
    ) -> Result<Vectors> {
        // The driver has counted the tokens long before the database has, and stops it if the join is too large.
        let weigh = || {
            let vectors = Vectors::new(&corpus.texts, settings.tokens);
            if let Some(refusal) = Cost::new(&Search::new(corpus, &vectors, settings, None)).refusal(rows) {
                monitor.stop(refusal);
            }
            vectors
        };
        let prepared = alongside(weigh, || self.engine.prepare(settings.method));
        monitor.check().and(prepared)
    }

    /// Finds the pairs of members, and counts them in the summary.
    pub(crate) fn pairs(self, search: &Search, summary: &mut Summary, monitor: &Monitor) -> Result<Vec<MemberPair>> {
        let (mut engine, settings, method) = (self.engine, search.settings, search.settings.method);
        let mut found = search.pairs(&mut engine, method, 1)?;
        if let Method::Sampled { sample, .. } = method {
            let recall = search.estimate_recall(&mut engine, method, &found)?;
            if recall < LOW_RECALL {
                let (share, larger) = (100.0 * recall, sample.0.saturating_mul(4));
                monitor.warn(format!("the sample found only about {share:.0}% of the pairs. Try --sample {larger}, or no --sample for the exact join"));
            }
            summary.estimated_recall = Some(recall);
        }
        if let Some(probes) = settings.adds_nearest {
            let (top, affordable) = nearest::affordable(search.corpus, probes);
            let (sample, seed) = match method {
                Method::Sampled { sample, seed } => (sample, seed),
                _ => (affordable, 0),
            };
            for step in engine.plan.heads(top.phi, sample, seed) {
                engine.build(&step, None)?;
            }
            let step = engine.plan.search_heads(top, sample, seed);
            found = Found::merge([found, search.best(&mut engine, &step, top)?]);
            summary.added_nearest = Some(AddedNearest { top: top.k, sample: sample.0 });
        }
        summary.candidates = found.candidates;
        summary.pairs = search.row_pairs(&found.pairs);
        Ok(found.pairs)
    }
}
