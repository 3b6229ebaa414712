//! `textjoin compare`: the methods side by side, over one set of weights.

use std::time::Instant;

use super::engine::Engine;
use super::joiner::Joiner;
use super::search::{Found, MemberPair, Search};
use crate::error::{Error, Result};
use crate::job::{Job, Method, Sample};
use crate::monitor::Monitor;
use crate::source::{Corpus, Rows};
use crate::spec::{MethodName, Spec};
use crate::summary::Summary;
use crate::text::{Vectors, round9};
use crate::threads::alongside;

const DEFAULT_SAMPLES: [u32; 3] = [32, 128, 512];
/// No method is skipped before this many seconds have passed.
const LEAST_SECONDS: f64 = 5.0;

/// Which methods [`Spec::compare`] runs beside the exact join.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CompareOptions {
    /// The sample sizes. Default: 32, 128 and 512.
    pub samples: Vec<u32>,
    /// Whether to run the paper's Figure 1 too, which is slow beyond some thousand rows.
    pub baseline: bool,
    /// The seconds that the whole comparison may take, though it always gets 5. If the exact join would take more than
    /// half of them, it is run on a sample of the rows. The methods that are left at the end are skipped. Default: 60.
    pub budget: f64,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self { samples: Vec::new(), baseline: false, budget: 60.0 }
    }
}

#[derive(Debug)]
pub(crate) struct Compared {
    pub rows: Rows,
    pub corpus: Corpus,
    /// One trial for each method that finished within the budget, starting with the exact join.
    pub trials: Vec<Trial>,
    pub skipped: Vec<Method>,
    /// For rows that no database holds, the time of the exact join in memory.
    pub seconds_in_memory: Option<f64>,
    /// The φ that the user gave.
    pub phi: Option<f64>,
    /// If this is above 1, the exact join probed only one in this many members, and its figures are scaled up.
    pub stride: u32,
    pub summary: Summary,
}

#[derive(Debug)]
pub(crate) struct Trial {
    pub method: Method,
    /// The time that the method would take alone, including the relations that it shares with others.
    pub seconds: f64,
    pub candidates: u64,
    pub pairs: u64,
    pub precision: f64,
    pub recall: f64,
    /// The missed pairs and the false pairs, both with their exact cosines.
    pub missed: Vec<MemberPair>,
    pub invented: Vec<MemberPair>,
}

pub(crate) fn compare(spec: &Spec, options: &CompareOptions, monitor: &Monitor) -> Result<Compared> {
    if options.samples.contains(&0) {
        return Err(Error::usage("--sample must be at least 1"));
    }
    let mut job = Job::for_join(&Spec { method: None, sample: None, into: None, ..spec.clone() })?;
    let is_in_memory = job.place.is_in_memory();
    job.place.needs_sql = true;
    let mut compared = Compared {
        rows: Rows::default(),
        corpus: Corpus::number(&mut []),
        trials: Vec::new(),
        skipped: methods(spec, options),
        seconds_in_memory: None,
        phi: spec.phi,
        stride: 1,
        summary: Summary::of_settings(&job.join, "no database"),
    };
    let run = |monitor: &Monitor| compared.run(&job, options.budget, is_in_memory, monitor);
    if !monitor.within(options.budget.max(LEAST_SECONDS), run)? {
        let skipped: Vec<String> = compared.skipped.iter().map(Method::to_string).collect();
        monitor
            .warn(format!("the --budget ran out, so these were skipped: {}. Raise it to run them", skipped.join(", ")));
    }
    Ok(compared)
}

impl Compared {
    /// Turns one skipped method after the other into a trial.
    fn run(&mut self, job: &Job, budget: f64, is_in_memory: bool, monitor: &Monitor) -> Result<()> {
        let (settings, start) = (&job.join, Instant::now());
        let mut joiner;
        let since = |start: Instant| start.elapsed().as_secs_f64();
        (joiner, self.rows, self.corpus) = Joiner::load(job, &self.skipped, monitor)?;
        let loading = since(start);
        self.summary = Summary::of(&self.rows, &self.corpus, settings, joiner.place());
        let mut engine = joiner.engine.ok_or_else(|| Error::failed("`compare` needs a database"))?;
        let weigh = || (Vectors::new(&self.corpus.texts, settings.tokens), since(start));
        let (vectors, weighed) = alongside(weigh, || engine.prepare(Method::Exact))?;
        let search = Search::new(&self.corpus, &vectors, settings, None);

        // A pair may be among the nearest from either of its ends, so a probe of some members cannot measure `--top`.
        if settings.top.is_none() {
            self.stride = stride_within((budget - since(start)).max(0.0) / 2.0, &search, &mut engine)?;
        }
        let mut exact = None;
        while let Some(&method) = self.skipped.first() {
            let building = engine.prepare(method)?;
            let (scale, start) = (if method == Method::Exact { self.stride } else { 1 }, Instant::now());
            let found = search.pairs(&mut engine, method, scale)?;
            let seconds = loading + building + since(start) * f64::from(scale);
            let mut trial = measure(&search, method, seconds, &found, exact.as_ref().unwrap_or(&found));
            trial.candidates *= u64::from(scale);
            trial.pairs *= u64::from(scale);
            if exact.is_none() {
                (self.summary.candidates, self.summary.pairs, exact) = (trial.candidates, trial.pairs, Some(found));
            }
            self.trials.push(trial);
            self.skipped.remove(0);
            if is_in_memory && method == Method::Exact {
                let start = Instant::now();
                search.in_memory(scale, monitor)?;
                self.seconds_in_memory = Some(weighed + since(start) * f64::from(scale));
            }
        }
        Ok(())
    }

    /// The quickest sample that misses little, if it is clearly quicker than the exact join.
    pub(crate) fn paying_sample(&self) -> Option<&Trial> {
        let exact = self.seconds_in_memory.unwrap_or(self.trials.first()?.seconds);
        let pays = |trial: &&Trial| {
            matches!(trial.method, Method::Sampled { .. }) && trial.recall >= 0.95 && 1.25 * trial.seconds + 1.0 < exact
        };
        self.trials.iter().filter(pays).min_by(|a, b| a.seconds.total_cmp(&b.seconds))
    }
}

/// Lists the exact join, and then the method that `--method` names, or else both sampling methods.
fn methods(spec: &Spec, options: &CompareOptions) -> Vec<Method> {
    let mut sizes = if options.samples.is_empty() { DEFAULT_SAMPLES.to_vec() } else { options.samples.clone() };
    sizes.sort_unstable();
    sizes.dedup();
    let sizes = sizes.into_iter().map(Sample);
    let mut methods = vec![Method::Exact];
    if spec.method != Some(MethodName::Estimate) {
        methods.extend(sizes.clone().map(|sample| Method::Sampled { sample, seed: spec.seed.unwrap_or(0) }));
    }
    if spec.method != Some(MethodName::Sampled) {
        methods.extend(sizes.map(|sample| Method::Estimate { sample, seed: spec.seed }));
    }
    if options.baseline || spec.method == Some(MethodName::Baseline) {
        methods.push(Method::Baseline);
    }
    methods
}

/// Times a small probe, and returns the stride at which the exact join fits the budget. That is 1 if all of it does.
fn stride_within(budget: f64, search: &Search, engine: &mut Engine) -> Result<u32> {
    let members = search.corpus.members.len() as u32;
    let pilot = (members / 5_000).max(8);
    let mut time = |stride| {
        let start = Instant::now();
        search.pairs(engine, Method::Exact, stride).map(|_| start.elapsed().as_secs_f64())
    };
    let probing = time(pilot)?;
    if probing * f64::from(pilot) <= budget {
        return Ok(1);
    }
    // Each statement has a fixed cost, which must not be scaled up. On a distributed database it takes seconds.
    let overhead = time(members.max(pilot))?.min(probing);
    let projected = overhead + (probing - overhead) * f64::from(pilot);
    Ok(((projected / budget).ceil() as u32).clamp(1, pilot))
}

fn measure(search: &Search, method: Method, seconds: f64, found: &Found, exact: &Found) -> Trial {
    let mut probe = search.vectors.probe();
    let invented: Vec<MemberPair> = (found.pairs.iter())
        .filter_map(|pair| {
            let cosine = probe.cosine(search.corpus.text_of(pair.left), search.corpus.text_of(pair.right));
            let is_not_nearest = search.settings.top.is_some() && !exact.contains(pair);
            (is_not_nearest || cosine < search.settings.phi.least_cosine())
                .then(|| MemberPair { cosine: round9(cosine), ..*pair })
        })
        .collect();
    let missed: Vec<MemberPair> = exact.pairs.iter().filter(|pair| !found.contains(pair)).copied().collect();
    let share_left =
        |lost: &[MemberPair], of: u64| if of == 0 { 1.0 } else { 1.0 - search.row_pairs(lost) as f64 / of as f64 };
    let pairs = search.row_pairs(&found.pairs);
    Trial {
        method,
        seconds,
        candidates: found.candidates,
        pairs,
        precision: share_left(&invented, pairs),
        recall: share_left(&missed, search.row_pairs(&exact.pairs)),
        missed,
        invented,
    }
}
