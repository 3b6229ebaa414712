//! What to do: the sources and the options, from flags, a config or the library's builder.

mod names;
mod options;
mod reading;
mod settings;
mod source;
mod verdict;
mod work_place;

pub(crate) use crate::spelling::{quote_name, split_names};
pub(crate) use names::parse_table_name;
pub(crate) use options::{JoinOptions, MethodName, ScoreOptions, ScorerName, TokenName, UrlParser, seconds};
pub(crate) use reading::{
    FileOptions, RowLimits, parse_delimiter, parse_encoding, parse_header_line, parse_input_format,
};
pub(crate) use settings::{JoinSettings, Method, Phi, Probes, Sample, Top};
pub use source::Source;
pub(crate) use source::{AttributeTable, FileFormat, Location, SourceFile};
pub(crate) use verdict::{RowName, Verdict};

/// The sources to match, and how.
///
/// One source is matched with itself, several with each other. The methods mirror the command's
/// flags, and their values are checked when the job runs.
#[derive(Debug, Clone)]
#[must_use]
pub struct Job {
    pub(crate) sources: Vec<Source>,
    pub(crate) join: JoinOptions,
    pub(crate) score: ScoreOptions,
    pub(crate) remembered: Remembered,
}

/// What the files of a stored job held. It stands in for those that the options do not name.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Remembered {
    pub brands: Option<String>,
    pub verdicts: Vec<Verdict>,
}

impl Job {
    /// A job with the command's defaults.
    pub fn new(sources: impl IntoIterator<Item = Source>) -> Self {
        let (join, score, remembered) = Default::default();
        Self { sources: sources.into_iter().collect(), join, score, remembered }
    }

    /// The least cosine of a pair, above 0 and at most 1.
    pub fn phi(mut self, phi: f64) -> Self {
        self.join.phi = Some(phi);
        self
    }

    /// Keeps each row's `k` nearest other texts, and turns the default φ off.
    pub fn top(mut self, k: u32) -> Self {
        self.join.top = Some(k);
        self
    }

    /// Samples the join, with about this many samples for each token.
    pub fn sample(mut self, samples_per_token: u32) -> Self {
        self.join.sample = vec![samples_per_token];
        self
    }

    /// Takes words as the tokens, in place of 3-grams.
    pub fn words(mut self) -> Self {
        self.join.tokens = Some(TokenName::Words);
        self
    }

    /// The least score that links two rows.
    pub fn threshold(mut self, threshold: f64) -> Self {
        self.score.threshold = Some(threshold);
        self
    }

    /// Keeps rows that agree on this column out of each other's clusters.
    pub fn unique_within(mut self, column: impl Into<String>) -> Self {
        self.score.unique_within.push(column.into());
        self
    }

    /// Says that no source has duplicates of its own.
    pub fn one_to_one(mut self) -> Self {
        self.score.one_to_one = true;
        self
    }
}
