//! A join as a list of named steps, which the engine runs and `textjoin sql` prints.

use std::collections::BTreeMap;

use minijinja::{Value, context};

use crate::db::{Dialect, Queries, ScratchNames};
use crate::error::Result;
use crate::job::{JoinSettings, Method, Phi, Probes, Sample, Top};
use crate::spec::Source;

/// The scale of `rest` in the prefix. The product of two such values fits in 32 bits.
const REST_SCALE: u32 = 30_000;
/// The modulus of the hash in `queries/shared.sql`.
const PRIME: u64 = 2_147_483_647;
const SHARED_TABLES: [&str; 11] =
    ["rows", "texts", "row_map", "members", "positions", "counts", "vocabulary", "weights", "sums", "pairs", "batches"];
/// A text's heads include this many of its rarest shared tokens, however common those are.
const LEAST_HEADS: u32 = 6;
/// The sampled search that gives the exact `--top` its floors.
pub(super) const PILOT: Sample = Sample(32);

/// One file of `queries/`, with its variables.
#[derive(Debug, Clone)]
pub(crate) struct Step {
    /// The name under which the step's time is reported.
    pub title: &'static str,
    pub file: &'static str,
    /// The relation that its first statement creates.
    pub creates: Option<String>,
    pub over: Over,
    pub variables: Value,
}

/// Which ids a step's ranges divide.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Over {
    Texts,
    /// The texts, in few ranges, because the statement for each range reads the whole vocabulary.
    TextsCoarsely,
    Members,
}

/// What is known of the job and its data when the SQL is spelled.
#[derive(Debug, Clone, Default)]
pub(crate) struct Shape {
    pub sources: u32,
    pub blocked: bool,
    /// The length of the longest text in characters, including its padding, if the driver has read the texts.
    pub longest: Option<usize>,
    /// The number of connections. It is `None` where SQL does the whole join: in a printed script, and on Spark with
    /// `--in-database`.
    pub jobs: Option<usize>,
}

pub(crate) struct Plan {
    pub queries: Queries,
    names: ScratchNames,
    shape: Shape,
    within_sources: bool,
    phi: Phi,
    top: Option<Top>,
    methods: Vec<Method>,
}

impl Plan {
    /// A plan whose shared relations serve all of `methods`.
    pub(crate) fn new(
        dialect: Dialect,
        names: ScratchNames,
        settings: &JoinSettings,
        methods: &[Method],
        shape: Shape,
    ) -> Result<Self> {
        let tables: BTreeMap<_, _> = SHARED_TABLES.iter().map(|name| (*name, names.table(name))).collect();
        let job = context! {
                    t => tables,
                    q => settings.tokens.q(),
                    padding => settings.tokens.padding(),
                    placed => shape.is_placed(),
        source_count => shape.sources,
                    longest => shape.longest,
                    jobs => shape.jobs,
                    script => shape.jobs.is_none(),
                    in_database => settings.in_database,
                    within => settings.within_sources,
                    rest_scale => REST_SCALE,
                    hashes => settings.top.is_some() || settings.adds_nearest.is_some() || methods.iter().any(is_seeded),
                };
        Ok(Self {
            queries: Queries::new(dialect, job)?,
            names,
            shape,
            within_sources: settings.within_sources,
            phi: settings.phi,
            top: settings.top,
            methods: methods.to_vec(),
        })
    }

    pub(crate) fn table(&self, relation: &str) -> String {
        self.names.table(relation)
    }

    pub(super) fn step(&self, title: &'static str, file: &'static str, over: Over, variables: Value) -> Step {
        self.step_into(file, title, file, over, variables)
    }

    fn step_into(&self, relation: &str, title: &'static str, file: &'static str, over: Over, variables: Value) -> Step {
        let this = self.table(relation);
        let variables = context! { this, ..variables };
        Step { title, file, creates: Some(this), over, variables }
    }

    /// The steps that copy the sources inside the database. `sources` is from [`super::copy`].
    pub(crate) fn copy(&self, sources: Value) -> Vec<Step> {
        let [rows, row_map] = ["rows", "row_map"].map(|file| self.step("load", file, Over::Texts, sources.clone()));
        [rows, self.texts(), row_map].into_iter().chain(self.members()).collect()
    }

    pub(crate) fn texts(&self) -> Step {
        self.step("load", "texts", Over::Texts, context! {})
    }

    pub(crate) fn members(&self) -> Option<Step> {
        self.shape.is_placed().then(|| self.step("load", "members", Over::Members, context! {}))
    }

    /// The steps that `method` needs after the texts and members. Steps with the same name are shared between methods.
    pub(crate) fn relations(&self, method: Method) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        if self.queries.needs_positions()? {
            let trials = self.methods.iter().map(|method| match method {
                Method::Estimate { sample, seed: Some(_) } => sample.0,
                _ => 1,
            });
            steps.push(self.step("tokens", "positions", Over::Texts, context! { trials => trials.max() }));
        }
        steps.push(self.step("tokens", "counts", Over::TextsCoarsely, context! {}));
        steps.push(self.step("tokens", "vocabulary", Over::Texts, context! {}));
        let method = self.in_effect(method);
        let is_used = |wanted: Method| self.methods.iter().any(|method| self.in_effect(*method) == wanted);
        let hashed = self.methods.iter().any(is_seeded);
        let weights = context! { hashed, probed => is_used(Method::Baseline) };
        let weights = self.step("weights", "weights", Over::Texts, weights);
        let prefix = context! { hashed, probed => is_used(Method::Exact), ..bounds(self.phi) };
        let prefix = self.step("weights", "prefix", Over::Texts, prefix);
        match (method, self.top) {
            (Method::Baseline, _) => steps.push(weights.clone()),
            (Method::Exact, None) => steps.push(prefix),
            (Method::Exact, Some(top)) => steps.extend(self.heads(top.phi, PILOT, 0).into_iter().chain([prefix])),
            (Method::Estimate { sample, seed }, _) => {
                steps.push(weights.clone());
                steps.extend(self.sample("weights", "sums", "sample", &entries_of(method), sample, seed));
            }
            (Method::Sampled { sample, seed }, None) => {
                steps.push(prefix);
                steps.extend(self.sample("prefix", "prefix_sums", "drawn", &entries_of(method), sample, Some(seed)));
            }
            (Method::Sampled { sample, seed }, Some(top)) => steps.extend(self.heads(top.phi, sample, seed)),
        }
        if self.shape.jobs.is_none() && lists_candidates(method) {
            steps.push(weights);
        }
        Ok(steps)
    }

    /// A script has no driver to find the floors, so there the exact `--top` is the baseline.
    fn in_effect(&self, method: Method) -> Method {
        let lacks_floors = method == Method::Exact && self.top.is_some() && self.shape.jobs.is_none();
        if lacks_floors { Method::Baseline } else { method }
    }

    /// The totals of the relation `entries`, and the sample that `file` draws from it.
    fn sample(
        &self,
        entries: &str,
        sums: &str,
        file: &'static str,
        relation: &str,
        Sample(size): Sample,
        seed: Option<u64>,
    ) -> [Step; 2] {
        let variables =
            context! { entries => self.table(entries), sums => self.table(sums), S => size, seed => seed.map(spread) };
        [
            self.step_into(sums, "sample", "sums", Over::Members, variables.clone()),
            self.step_into(relation, "sample", file, Over::Members, variables),
        ]
    }

    /// The steps that a sampled search for the nearest texts needs after the vocabulary.
    pub(crate) fn heads(&self, phi: Phi, sample: Sample, seed: u64) -> [Step; 3] {
        let heads = format!("heads_{}", sample.0);
        let rare = context! { df => 2 * u64::from(sample.0), tokens => LEAST_HEADS };
        let variables = context! { rare, hashed => true, ..bounds(phi) };
        let [sums, drawn] =
            self.sample(&heads, &format!("{heads}_sums"), "drawn", &drawn_heads(sample, seed), sample, Some(seed));
        [self.step_into(&heads, "weights", "prefix", Over::Texts, variables), sums, drawn]
    }

    pub(crate) fn floors(&self) -> Step {
        self.step("join", "floors", Over::Members, context! {})
    }

    /// The query that finds the pairs of members, or the candidates for them. For the exact
    /// `--top` it needs the floors.
    pub(crate) fn search(&self, method: Method) -> Step {
        let method = self.in_effect(method);
        let drawn = matches!(method, Method::Sampled { .. }).then_some(&[(0, 1), (1, 0), (1, 1)][..]);
        let file = match (method, self.top) {
            (Method::Sampled { sample, seed }, Some(top)) => return self.search_heads(top, sample, seed),
            (Method::Exact, Some(_)) => "nearest",
            (Method::Exact | Method::Sampled { .. }, None) => "candidates",
            (Method::Baseline | Method::Estimate { .. }, _) => "products",
        };
        let floors = (file == "nearest").then(|| self.table("floors"));
        let step = self.query(file, &entries_of(method), self.top, drawn);
        Step { variables: context! { floors, ..step.variables }, ..step }
    }

    /// The query that joins every head to the heads that were drawn into the sample.
    pub(crate) fn search_heads(&self, top: Top, sample: Sample, seed: u64) -> Step {
        self.query("nearest", &drawn_heads(sample, seed), Some(top), Some(&[(0, 1), (1, 1)]))
    }

    /// The part of the exact join that a sampled join leaves out, in which neither entry was drawn.
    pub(crate) fn search_unsampled(&self, method: Method) -> Step {
        self.query("candidates", &entries_of(method), None, Some(&[(0, 0)]))
    }

    /// `drawn` lists which kinds of entry are joined, by whether each side was drawn into a sample.
    fn query(&self, file: &'static str, entries: &str, top: Option<Top>, drawn: Option<&[(u32, u32)]>) -> Step {
        let sources = self.shape.sources;
        let probing = if top.is_some_and(|top| top.probes == Probes::FirstSource) { 1 } else { sources };
        let all = (0..probing).flat_map(|a| (0..sources).map(move |b| (a, b)));
        let allowed = all.filter(|(a, b)| a != b || self.within_sources);
        let sides: Vec<(u32, u32)> = match drawn {
            Some(drawn) => allowed.flat_map(|(a, b)| drawn.iter().map(move |(x, y)| (2 * a + x, 2 * b + y))).collect(),
            None => allowed.filter(|_| self.shape.is_placed()).collect(),
        };
        let bounds = bounds(top.map_or(self.phi, |top| top.phi));
        let variables = context! { sides, entries => self.table(entries), top => top.map(|top| top.k), ..bounds };
        Step { title: "join", file, creates: None, over: Over::Members, variables }
    }

    /// Stores the pairs of members, with the exact check in SQL.
    pub(crate) fn pairs(&self, method: Method) -> Step {
        let search = self.search(method);
        let join = if search.file == "products" { "products" } else { "check" };
        self.step("join", "pairs", Over::Members, context! { join, candidates => search.file, ..search.variables })
    }
}

/// Figures are written with an exponent, which makes them floating point in every dialect.
fn bounds(phi: Phi) -> Value {
    context! {
        least_cosine => format!("{:e}", phi.least_cosine()),
        bound2 => format!("{:e}", phi.bound_squared()),
        least_rests => least_rests(phi),
    }
}

/// The least product of two entries' `rest` at which their texts can reach φ.
pub(super) fn least_rests(phi: Phi) -> u32 {
    (phi.bound_squared() * f64::from(REST_SCALE * REST_SCALE)) as u32
}

fn is_seeded(method: &Method) -> bool {
    matches!(method, Method::Sampled { .. } | Method::Estimate { seed: Some(_), .. })
}

fn drawn_heads(Sample(size): Sample, seed: u64) -> String {
    format!("near_{size}_{}", spread(seed))
}

impl Shape {
    pub(super) fn of(sources: &[Source]) -> Self {
        let blocked = sources.iter().any(|source| !source.block.is_empty());
        Self { sources: sources.len() as u32, blocked, ..Self::default() }
    }

    /// Whether members differ from texts.
    fn is_placed(&self) -> bool {
        self.sources > 1 || self.blocked
    }
}

/// Whether the search yields candidates to check, and not pairs with their figures.
pub(crate) fn lists_candidates(method: Method) -> bool {
    matches!(method, Method::Exact | Method::Sampled { .. })
}

/// The relation that the method's search probes.
fn entries_of(method: Method) -> String {
    match method {
        Method::Baseline => "weights".to_owned(),
        Method::Exact => "prefix".to_owned(),
        Method::Estimate { sample, .. } => format!("sample_{}", sample.0),
        Method::Sampled { sample, .. } => format!("drawn_{}", sample.0),
    }
}

/// Maps a seed into the hash's range, so that neighbouring seeds end up far apart.
fn spread(seed: u64) -> u64 {
    (seed.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) % PRIME
}
