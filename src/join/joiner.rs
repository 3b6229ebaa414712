//! One join, from reading the texts to finding the pairs, in a work database or in memory.

use super::copy;
use super::cost::Cost;
use super::engine::Engine;
use super::plan::{Plan, Shape};
use super::search::{Found, MemberPair, Search};
use crate::db::{Workspace, unsupported};
use crate::error::Result;
use crate::job::{Job, JoinSettings, Method, Phi};
use crate::monitor::Monitor;
use crate::source::{Corpus, Opened, Rows, Wanted};
use crate::summary::{AddedNearest, Summary};
use crate::text::Vectors;
use crate::threads::{alongside, on_threads};

/// Below this, the summary warns that a sampled join missed many pairs.
const LOW_RECALL: f64 = 0.9;

/// What will join a job's texts. Dropping it drops any scratch tables.
pub(crate) struct Joiner {
    /// The work database, which holds the texts. Without one, the token index does the join in memory.
    pub(super) engine: Option<Engine>,
    /// How many threads search that index, if the user has said.
    threads: Option<usize>,
    /// The source whose few texts are sought in the other by `queries/scan.sql`.
    few: Option<u32>,
    /// The job's φ, unless that would be too much work.
    phi: Phi,
}

impl Joiner {
    /// Reads the sources, and loads their texts into any work database for a join by any of `methods`.
    pub(crate) fn load(job: &Job, methods: &[Method], monitor: &Monitor) -> Result<(Self, Rows, Corpus)> {
        let settings = &job.join;
        if job.place.is_remote() {
            return Err(unsupported(
                "--in-database for `compare` or `explain`, which need every row,",
                "Drop the flag",
            ));
        }
        let mut wanted = Wanted::of(job);
        let opened = monitor.step("read", || Opened::all(&job.sources, &mut wanted, monitor))?;
        let start = |workspace: Workspace, settings: &JoinSettings| {
            let shape = Shape { jobs: Some(workspace.jobs()), ..Shape::of(&job.sources) };
            let plan = Plan::new(workspace.dialect(), workspace.names().clone(), settings, methods, shape)?;
            Engine::new(plan, workspace, monitor)
        };
        let engine = job.place.open(&job.sources, monitor)?.map(|workspace| start(workspace, settings)).transpose()?;
        let mut joiner = Self { engine, threads: job.place.jobs, few: None, phi: settings.phi };
        let by_driver = JoinSettings { in_database: false, ..settings.clone() };
        let mut rows = match joiner.engine.as_mut().filter(|_| settings.in_database) {
            Some(engine) => {
                let tables = opened.into_iter().filter_map(Opened::into_table).collect();
                let (mut rows, corpus) = copy::copy(engine, &job.sources, tables, wanted, settings.tokens)?;
                if copy::has_same_blocks(&rows, &corpus) {
                    rows.warn_of_guesses(monitor);
                    return Ok((joiner, rows, corpus));
                }
                // The database still does the join, on the texts and blocks that the driver sends it.
                joiner.engine = None;
                joiner.engine =
                    job.place.open(&job.sources, monitor)?.map(|workspace| start(workspace, &by_driver)).transpose()?;
                rows.rows.iter_mut().for_each(|row| row.member = None);
                rows
            }
            None => monitor.step("read", || Rows::read(&job.sources, opened, wanted))?,
        };
        rows.warn_of_guesses(monitor);
        let corpus = monitor.step("read", || Ok(Corpus::number(&mut rows.rows)))?;
        if let Some(engine) = joiner.engine.as_mut().filter(|_| !corpus.texts.iter().all(|text| text.is_ascii()))
            && let Some(encoding) = engine.workspace.narrow_encoding()?
        {
            monitor.warn(format!(
                "{} has the encoding {encoding}, in which SQL would misread some of the texts, so the join runs {}. \
                 --work-url can name a database in UTF8",
                engine.connection().place(),
                job.place.fallback_name()
            ));
            joiner.engine =
                job.place.open_fallback(monitor)?.map(|workspace| start(workspace, &by_driver)).transpose()?;
        }
        joiner.engine.iter_mut().try_for_each(|engine| engine.load(&corpus, settings.tokens))?;
        Ok((joiner, rows, corpus))
    }

    /// Where the join runs, for messages.
    pub(crate) fn place(&mut self) -> &str {
        self.engine.as_mut().map_or("memory", |engine| engine.connection().place())
    }

    /// Computes the texts' vectors, and refuses a join that is too large. A work database builds its own weights.
    pub(crate) fn weigh(
        &mut self,
        rows: &Rows,
        corpus: &Corpus,
        settings: &JoinSettings,
        monitor: &Monitor,
    ) -> Result<Vectors> {
        // The driver has counted the tokens long before the database has, and stops it if the join is too large.
        let mut weigh = || {
            let vectors = Vectors::new(&corpus.texts, settings.tokens);
            let search = Search::new(corpus, &vectors, settings, None);
            let cost = Cost::new(&search);
            let affordable = cost.affordable(monitor);
            if let Some(refusal) = cost.under(&Search { settings: &affordable, ..search }).refusal(rows) {
                monitor.stop(refusal);
            }
            self.phi = affordable.phi;
            vectors
        };
        let Some(engine) = &mut self.engine else {
            let vectors = monitor.step("weights", || Ok(weigh()));
            return monitor.check().and(vectors);
        };
        let counted = alongside(weigh, || engine.build_all(&engine.plan.vocabulary()?));
        let vectors = monitor.check().and(counted)?;
        engine.plan.settings.phi = self.phi;
        engine.set_vocabulary(vectors.vocabulary.len());
        // A distributed database would send all rows of a common token to one task.
        let can_scan = engine.plan.can_scan() && !engine.workspace.dialect().is_distributed();
        self.few = can_scan.then(|| Search::new(corpus, &vectors, settings, None).few()).flatten();
        match self.few {
            Some(few) => engine.build_all(&engine.plan.probes(few)),
            None => engine.prepare(settings.method),
        }?;
        Ok(vectors)
    }

    /// Finds the pairs of members, and counts them in the summary.
    pub(crate) fn pairs(self, search: &Search, summary: &mut Summary, monitor: &Monitor) -> Result<Vec<MemberPair>> {
        let settings = &JoinSettings { phi: self.phi, ..search.settings.clone() };
        let search = &Search { settings, ..*search };
        summary.phi = self.phi.get();
        let nearest = settings.added_nearest(search.corpus.members.len());
        let found = match self.engine {
            Some(mut engine) => {
                let found = match self.few {
                    Some(few) => {
                        let step = engine.plan.scan(few);
                        Found::merge([search.check(&mut engine, &step, 1)?, search.equal_texts(1)])
                    }
                    None => search.pairs(&mut engine, settings.method, 1)?,
                };
                summary.estimated_recall = estimate_recall(search, &mut engine, &found, monitor)?;
                let near = |(top, sample)| {
                    let step = engine.plan.search_heads(settings.method, top, sample);
                    search.best(&mut engine, &step, top)
                };
                Found::merge(nearest.map(near).transpose()?.into_iter().chain([found]))
            }
            None => on_threads(self.threads, || {
                let found = search.in_memory(1, monitor)?;
                let near = nearest.map(|(top, sample)| search.sampled_in_memory(top, sample, monitor));
                Ok(Found::merge(near.transpose()?.into_iter().chain([found])))
            })?,
        };
        let found = Found::merge([found, search.in_small_blocks(|_| true)]);
        summary.added_nearest = nearest.map(|(top, sample)| AddedNearest { top: top.k, sample: sample.0 });
        summary.candidates = found.candidates;
        summary.pairs = search.row_pairs(&found.pairs);
        Ok(found.pairs)
    }
}

/// The share of the pairs that a sampled join has found. It warns if that is low.
fn estimate_recall(search: &Search, engine: &mut Engine, found: &Found, monitor: &Monitor) -> Result<Option<f64>> {
    let method @ Method::Sampled { sample, .. } = search.settings.method else { return Ok(None) };
    let recall = search.estimate_recall(engine, method, found)?;
    if recall < LOW_RECALL {
        let (share, larger) = (100.0 * recall, sample.0.saturating_mul(4));
        monitor.warn(format!(
            "the sample found only about {share:.0}% of the pairs. Try --sample {larger}, or no --sample for the exact join"
        ));
    }
    Ok(Some(recall))
}
