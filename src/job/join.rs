//! The join's options once they are checked, with the defaults filled in.

use crate::error::{Error, Result};
use crate::spec::{MethodName, Source, Spec, TokenName};
use crate::text::Tokens;

const DEFAULT_MAX_PAIRS: u64 = 100_000_000;
const DEFAULT_BATCH_SIZE: u32 = 50_000;
/// Two connections take some minutes for this many joined rows.
const DEFAULT_MAX_WORK: u64 = 5_000_000_000;
/// When `run` chooses its own candidates, it joins about this many rows and keeps about this many pairs.
const JOINED_ROWS: usize = 24_000_000;
const KEPT_PAIRS: usize = 1_000_000;

/// φ, the least cosine of a pair.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Phi(f64);

impl Phi {
    pub(crate) const DEFAULT: Self = Self(0.8);
    /// Any two texts that share a token reach it.
    pub(crate) const NONE: Self = Self(0.0);

    pub(crate) fn new(phi: f64) -> Result<Self> {
        if phi > 0.0 && phi <= 1.0 {
            return Ok(Self(phi));
        }
        Err(Error::usage(format!("--phi must be above 0 and at most 1, such as 0.8; it is {phi}")))
    }

    pub(crate) fn get(self) -> f64 {
        self.0
    }

    /// What a computed cosine must reach, so that rounding loses no pair that lies on φ.
    pub(crate) fn least_cosine(self) -> f64 {
        self.0 - 1e-9
    }

    /// The square of what a pruning bound must reach, which leaves more slack still.
    pub(crate) fn bound_squared(self) -> f64 {
        (self.0 - 1e-6).max(0.0).powi(2)
    }
}

/// S, the number of samples for each token.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sample(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    Baseline,
    Exact,
    /// Without a seed it rounds, as the paper's Figure 3.
    Estimate {
        sample: Sample,
        seed: Option<u64>,
    },
    Sampled {
        sample: Sample,
        seed: u64,
    },
}

impl Method {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Exact => "exact",
            Self::Estimate { .. } => "estimate",
            Self::Sampled { .. } => "sampled",
        }
    }

    pub(crate) fn sample(self) -> Option<Sample> {
        match self {
            Self::Baseline | Self::Exact => None,
            Self::Estimate { sample, .. } | Self::Sampled { sample, .. } => Some(sample),
        }
    }

    /// The seed of the sampled search for the nearest texts.
    pub(crate) fn seed(self) -> u64 {
        if let Self::Sampled { seed, .. } = self { seed } else { 0 }
    }

    fn of(options: &Spec) -> Result<Self> {
        let (seed, sample) = (options.seed, options.sample.map(Sample));
        match (options.method, sample) {
            (None | Some(MethodName::Exact), None) => Ok(Self::Exact),
            (Some(MethodName::Baseline), None) => Ok(Self::Baseline),
            (None | Some(MethodName::Sampled), Some(sample)) => Ok(Self::Sampled { sample, seed: seed.unwrap_or(0) }),
            (Some(MethodName::Estimate), Some(sample)) => Ok(Self::Estimate { sample, seed }),
            (Some(MethodName::Sampled | MethodName::Estimate), None) => {
                Err(Error::usage("this --method needs a sample size, such as --sample 128"))
            }
            (Some(MethodName::Exact | MethodName::Baseline), Some(_)) => {
                Err(Error::usage("--sample goes with --method sampled or estimate. Drop one of the two flags"))
            }
        }
    }
}

impl std::fmt::Display for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name())?;
        self.sample().map_or(Ok(()), |sample| write!(f, " at S = {}", sample.0))
    }
}

/// A search for each member's K best other texts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Top {
    pub k: u32,
    pub phi: Phi,
    pub probes: Probes,
}

/// Whose nearest texts are sought.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Probes {
    EverySource,
    FirstSource,
}

#[derive(Debug, Clone)]
pub(crate) struct JoinSettings {
    pub phi: Phi,
    /// When it is set, the join keeps only the nearest of the pairs that reach φ.
    pub top: Option<Top>,
    /// When it is set, a sample of the nearest texts is added to the pairs that reach φ.
    pub adds_nearest: Option<Probes>,
    /// The fewest of those for each text.
    pub least_nearest: u32,
    /// Whether a few rows are searched without φ, to tell the user how many matches their φ loses.
    pub probes_below_phi: bool,
    pub method: Method,
    pub tokens: Tokens,
    /// Whether rows of one source may pair.
    pub within_sources: bool,
    pub in_database: bool,
    pub max_pairs: u64,
    /// The user's limit, if there is one.
    pub max_work: Option<u64>,
    /// About how many rows a piece has when they stay on a cluster.
    pub batch_size: usize,
}

impl JoinSettings {
    pub(crate) fn check(options: &Spec) -> Result<Self> {
        check_sources(&options.sources)?;
        let counts = [
            ("top", options.top),
            ("sample", options.sample),
            ("jobs", options.jobs.map(u32::from)),
            ("batch-size", options.batch_size),
            ("max-cluster-size", options.max_cluster_size),
        ];
        if let Some((flag, _)) = counts.iter().find(|(_, count)| *count == Some(0)) {
            return Err(Error::usage(format!("--{flag} must be at least 1")));
        }
        if let Some(q) = options.q.filter(|q| !(1..=16).contains(q)) {
            return Err(Error::usage(format!("--q must be from 1 to 16; it is {q}")));
        }
        let phi = options.phi.map_or(Ok(if options.top.is_some() { Phi::NONE } else { Phi::DEFAULT }), Phi::new)?;
        let probes =
            if options.sources.len() == 2 && !options.dedupe { Probes::FirstSource } else { Probes::EverySource };
        Ok(Self {
            phi,
            top: options.top.map(|k| Top { k, phi, probes }),
            adds_nearest: None,
            least_nearest: 3,
            probes_below_phi: false,
            method: Method::of(options)?,
            tokens: match (options.tokens, options.q) {
                (Some(TokenName::Words), None) => Tokens::Words,
                (Some(TokenName::Words), Some(_)) => {
                    return Err(Error::usage("--q has no meaning with --tokens words"));
                }
                (_, q) => Tokens::Qgrams(q.unwrap_or(3).into()),
            },
            within_sources: options.dedupe || options.sources.len() == 1,
            in_database: options.in_database,
            max_pairs: options.max_pairs.unwrap_or(DEFAULT_MAX_PAIRS),
            max_work: options.max_work,
            batch_size: options.batch_size.unwrap_or(DEFAULT_BATCH_SIZE) as usize,
        })
    }

    /// The search for nearest texts that `run` adds when it is given no φ. It is as wide as the table's size allows.
    pub(crate) fn added_nearest(&self, members: usize) -> Option<(Top, Sample)> {
        let members = members.max(1);
        let top = Top {
            k: ((KEPT_PAIRS / members).clamp(3, 20) as u32).max(self.least_nearest),
            phi: Phi::NONE,
            probes: self.adds_nearest?,
        };
        Some(match self.method {
            Method::Sampled { sample, .. } => (top, sample),
            // A member has about eight heads (the tokens by which it searches), and each is joined to about S others.
            _ => (top, Sample((JOINED_ROWS / 8 / members).clamp(8, 128) as u32)),
        })
    }

    /// The same settings, with a limit on the pairs that is at least the default one.
    pub(crate) fn with_default_pair_limit(&self) -> Self {
        Self { max_pairs: self.max_pairs.max(DEFAULT_MAX_PAIRS), ..self.clone() }
    }

    /// The most rows that the join may go through.
    pub(crate) fn work_limit(&self) -> u64 {
        self.max_work.unwrap_or(DEFAULT_MAX_WORK)
    }
}

fn check_sources(sources: &[Source]) -> Result<()> {
    let Some(first) = sources.first() else {
        return Err(Error::usage("the job has no source. Name a file or a table"));
    };
    for (index, source) in sources.iter().enumerate() {
        let name = &source.name;
        let fault = if sources[..index].iter().any(|other| other.name == *name) {
            format!("two sources are called {name:?}. Rename one, as in NAME=SOURCE")
        } else if !source.is_table() && source.filter.is_some() {
            format!("--where works on tables, and {name} is a file. Give --where once per source, as '' for a file")
        } else if !source.is_table() && source.attribute_table.is_some() {
            format!("attribute_table works on tables, and {name} is a file")
        } else if source.block.len() != first.block.len() {
            format!("--block needs as many columns for {name} as for {}", first.name)
        } else {
            continue;
        };
        return Err(Error::usage(fault));
    }
    Ok(())
}
