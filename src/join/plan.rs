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
pub(super) const PRIME: u64 = 2_147_483_647;
const SHARED_TABLES: [&str; 10] =
    ["rows", "texts", "row_map", "members", "positions", "counts", "vocabulary", "weights", "sums", "pairs"];
/// A text's heads include this many of its rarest shared tokens, however common those are.
pub(super) const LEAST_HEADS: u32 = 6;
/// A token's hash is of this many of its first characters, since reading each takes as long as the token is.
pub(super) const HASHED_CHARACTERS: u64 = 64;
/// Long texts are cut into pieces of this many places, and those again. See `queries/pieces.sql`.
const PIECES: [usize; 2] = [8192, 128];
/// With more sources than this, they share one lane. The pairs of lanes would grow with the square of their number.
pub(super) const MOST_LANES: u32 = 2;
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
    /// The number of connections. It is `None` where SQL does the whole join: in a printed script, and on Spark with
    /// `--in-database`.
    pub jobs: Option<usize>,
}

pub(crate) struct Plan {
    pub queries: Queries,
    names: ScratchNames,
    shape: Shape,
    pub(super) settings: JoinSettings,
    /// The length of the longest text in characters, including its padding, once it is known.
    longest: Option<usize>,
    /// The search for the nearest texts that is added to the join.
    pub(super) nearest: Option<(Top, Sample)>,
    methods: Vec<Method>,
    is_distributed: bool,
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
            crowded => shape.sources > MOST_LANES,
            pieces => names.table(&pieces_of(PIECES[1])),
            jobs => shape.jobs,
            script => shape.jobs.is_none(),
            in_database => settings.in_database,
            within => settings.within_sources,
            rest_scale => REST_SCALE,
            hashes => settings.top.is_some() || settings.adds_nearest.is_some() || methods.iter().any(is_seeded),
            hashed_characters => HASHED_CHARACTERS,
        };
        let (queries, settings, methods) = (Queries::new(dialect, job)?, settings.clone(), methods.to_vec());
        let is_distributed = dialect.is_distributed();
        Ok(Self { queries, names, shape, settings, longest: None, nearest: None, methods, is_distributed })
    }

    /// Until this is known, the texts are taken to be long.
    pub(super) fn set_longest(&mut self, longest: usize) {
        self.longest = Some(longest);
        let pieces = if longest > PIECES[1] { self.table(&pieces_of(PIECES[1])) } else { String::new() };
        self.queries.set(context! { longest, pieces });
    }

    pub(crate) fn table(&self, relation: &str) -> String {
        self.names.table(relation)
    }

    pub(super) fn step(&self, title: &'static str, file: &'static str, over: Over, variables: Value) -> Step {
        self.step_into(file, title, file, over, variables)
    }

    pub(super) fn step_into(
        &self,
        relation: &str,
        title: &'static str,
        file: &'static str,
        over: Over,
        variables: Value,
    ) -> Step {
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

    /// The steps from the texts to the vocabulary, which all methods need.
    pub(super) fn vocabulary(&self) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        if self.queries.needs_positions()? {
            let trials = self.methods.iter().map(|method| match method {
                Method::Estimate { sample, seed: Some(_) } => sample.0,
                _ => 1,
            });
            steps.push(self.step("tokens", "positions", Over::Texts, context! { trials => trials.max() }));
        }
        let mut longer = None;
        for length in PIECES.into_iter().filter(|length| self.longest.is_none_or(|longest| longest > *length)) {
            let step = self.step_into(&pieces_of(length), "tokens", "pieces", Over::Texts, context! { length, longer });
            longer = step.creates.clone();
            steps.push(step);
        }
        steps.push(self.step("tokens", "counts", Over::TextsCoarsely, context! {}));
        steps.push(self.step("tokens", "vocabulary", Over::Texts, context! {}));
        Ok(steps)
    }

    /// The steps that `method` needs after the texts and members. Steps with the same name are shared between methods.
    pub(crate) fn relations(&self, method: Method) -> Result<Vec<Step>> {
        let (mut steps, method, JoinSettings { phi, top, .. }) =
            (self.vocabulary()?, self.in_effect(method), &self.settings);
        let is_used = |wanted: Method| self.methods.iter().any(|method| self.in_effect(*method) == wanted);
        let hashed = self.methods.iter().any(is_seeded);
        let weights = context! { hashed, probed => is_used(Method::Baseline) };
        let weights = self.step("weights", "weights", Over::Texts, weights);
        // The heads of a search for the nearest texts, and the prefix beside them, come from one pass over the tokens.
        let near = match method {
            Method::Sampled { sample, .. } if top.is_some() => top.map(|top| (top, sample)),
            Method::Exact if top.is_some() => top.map(|top| (top, PILOT)),
            _ => self.nearest,
        };
        let rare = near.map(|(top, Sample(size))| {
            context! { df => 2 * u64::from(size), tokens => LEAST_HEADS, ..bounds(top.phi) }
        });
        let has_prefix = self.has_prefix(method);
        let probed = has_prefix && is_used(Method::Exact);
        let entries = context! { has_prefix, probed, ranked => top.is_some(), hashed => hashed || rare.is_some(), rare, ..bounds(*phi) };
        let (relation, only) = near.map_or(("prefix".to_owned(), None), |(_, sample)| self.heads(method, sample));
        if has_prefix || near.is_some() {
            steps.push(self.step_into(&relation, "weights", "prefix", Over::Texts, entries));
        }
        match method {
            Method::Baseline => steps.push(weights.clone()),
            Method::Estimate { sample, seed } => {
                steps.push(weights.clone());
                steps.extend(self.sample(["weights", "sums", &entries_of(method)], "sample", None, sample, seed));
            }
            Method::Sampled { sample, seed } if has_prefix => {
                let only = near.map(|_| "size <= 2e9");
                steps.extend(self.sample(
                    ["prefix", "prefix_sums", &entries_of(method)],
                    "drawn",
                    only,
                    sample,
                    Some(seed),
                ));
            }
            Method::Sampled { .. } | Method::Exact => {}
        }
        if let Some((top, sample)) = near {
            let (sums, drawn) = (format!("heads_{}_sums", sample.0), drawn_heads(sample, method.seed()));
            let file = if self.lists_heads(top) { "drawn_lists" } else { "drawn" };
            steps.extend(self.sample([&relation, &sums, &drawn], file, only, sample, Some(method.seed())));
        }
        if self.shape.jobs.is_none() && lists_candidates(method) {
            steps.push(weights);
        }
        Ok(steps)
    }

    fn has_prefix(&self, method: Method) -> bool {
        method == Method::Exact || lists_candidates(method) && self.settings.top.is_none()
    }

    /// The relation that has the heads, and the condition that tells them from its other entries.
    fn heads(&self, method: Method, Sample(size): Sample) -> (String, Option<&'static str>) {
        if self.has_prefix(method) {
            ("prefix".to_owned(), Some("is_head = 1"))
        } else {
            (format!("heads_{size}"), None)
        }
    }

    /// Whether the sample of the heads is kept as lists. Only a driver can read those, and no bound can prune them.
    fn lists_heads(&self, top: Top) -> bool {
        self.shape.jobs.is_some() && !self.is_distributed && top.phi == Phi::NONE
    }

    /// Whether [`Self::scan`] could do this join.
    pub(super) fn can_scan(&self) -> bool {
        let JoinSettings { method, top, within_sources, .. } = self.settings;
        method == Method::Exact && top.is_none() && self.nearest.is_none() && self.shape.sources == 2 && !within_sources
    }

    /// The steps that [`Self::scan`] needs after the vocabulary.
    pub(super) fn probes(&self, few: u32) -> [Step; 2] {
        let prefix = context! { few, has_prefix => true, ..bounds(self.settings.phi) };
        let probes = context! { entries => self.table("prefix") };
        [
            self.step("weights", "prefix", Over::TextsCoarsely, prefix),
            self.step("weights", "probes", Over::Texts, probes),
        ]
    }

    /// The query that finds the candidates for the texts of the source `few`.
    pub(super) fn scan(&self, few: u32) -> Step {
        let variables = context! { many => 1 - few, probes => self.table("probes") };
        Step { title: "join", file: "scan", creates: None, over: Over::TextsCoarsely, variables }
    }

    /// A script has no driver to find the floors, so there the exact `--top` is the baseline.
    fn in_effect(&self, method: Method) -> Method {
        let lacks_floors = method == Method::Exact && self.settings.top.is_some() && self.shape.jobs.is_none();
        if lacks_floors { Method::Baseline } else { method }
    }

    /// The totals of the relation `entries`, and the sample that `file` draws from it. With `only`, both take only the
    /// entries that meet that condition.
    fn sample(
        &self,
        [entries, sums, drawn]: [&str; 3],
        file: &'static str,
        only: Option<&str>,
        Sample(size): Sample,
        seed: Option<u64>,
    ) -> [Step; 2] {
        let tables = context! { entries => self.table(entries), sums => self.table(sums) };
        let variables = context! { only, S => size, seed => seed.map(spread), ..tables };
        [
            self.step_into(sums, "sample", "sums", Over::Members, variables.clone()),
            self.step_into(drawn, "sample", file, Over::Members, variables),
        ]
    }

    pub(crate) fn floors(&self) -> Step {
        self.step("join", "floors", Over::Members, context! {})
    }

    /// The query that finds the pairs of members, or the candidates for them. For the exact
    /// `--top` it needs the floors.
    pub(crate) fn search(&self, method: Method) -> Step {
        let method = self.in_effect(method);
        let drawn = matches!(method, Method::Sampled { .. }).then_some(&[(0, 1), (1, 0), (1, 1)][..]);
        let file = match (method, self.settings.top) {
            (Method::Sampled { sample, .. }, Some(top)) => return self.search_heads(method, top, sample),
            (Method::Exact, Some(_)) => "nearest",
            (Method::Exact | Method::Sampled { .. }, None) => "candidates",
            (Method::Baseline | Method::Estimate { .. }, _) => "products",
        };
        let floors = (file == "nearest").then(|| self.table("floors"));
        let step = self.query(file, &entries_of(method), self.settings.top, drawn);
        Step { variables: context! { floors, ..step.variables }, ..step }
    }

    /// The query that joins every head to the heads that were drawn into the sample.
    pub(crate) fn search_heads(&self, method: Method, top: Top, sample: Sample) -> Step {
        let drawn = drawn_heads(sample, method.seed());
        if !self.lists_heads(top) {
            return self.query("nearest", &drawn, Some(top), Some(&[(0, 1), (1, 1)]));
        }
        let (heads, only) = self.heads(method, sample);
        let step = self.query("nearest_lists", &heads, Some(top), None);
        Step { variables: context! { only, lists => self.table(&drawn), ..step.variables }, ..step }
    }

    /// The part of the exact join that a sampled join leaves out, in which neither entry was drawn.
    pub(crate) fn search_unsampled(&self, method: Method) -> Step {
        self.query("candidates", &entries_of(method), None, Some(&[(0, 0)]))
    }

    /// `drawn` lists which kinds of entry are joined, by whether each side was drawn into a sample.
    fn query(&self, file: &'static str, entries: &str, top: Option<Top>, drawn: Option<&[(u32, u32)]>) -> Step {
        let lanes = if self.shape.sources > MOST_LANES { 1 } else { self.shape.sources };
        let first_probes = top.is_some_and(|top| top.probes == Probes::FirstSource);
        let all = (0..if first_probes { 1 } else { lanes }).flat_map(|a| (0..lanes).map(move |b| (a, b)));
        let allowed = all.filter(|(a, b)| a != b || lanes == 1 || self.settings.within_sources);
        let sides: Vec<(u32, u32)> = match drawn {
            Some(drawn) => allowed.flat_map(|(a, b)| drawn.iter().map(move |(x, y)| (2 * a + x, 2 * b + y))).collect(),
            None => allowed.filter(|_| self.shape.is_placed()).collect(),
        };
        let bounds = bounds(top.map_or(self.settings.phi, |top| top.phi));
        let variables =
            context! { sides, first_probes, entries => self.table(entries), top => top.map(|top| top.k), ..bounds };
        Step { title: "join", file, creates: None, over: Over::Members, variables }
    }

    /// Stores the pairs of members, with the exact check in SQL.
    pub(crate) fn pairs(&self, method: Method) -> Step {
        let search = self.search(method);
        let join = if search.file == "products" { "products" } else { "check" };
        let variables = context! { join, candidates => search.file, ..search.variables };
        self.step("join", "pairs", Over::Members, variables)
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

fn pieces_of(length: usize) -> String {
    format!("pieces_{length}")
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
pub(super) fn spread(seed: u64) -> u64 {
    (seed.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) % PRIME
}
