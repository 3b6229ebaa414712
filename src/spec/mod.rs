//! What was asked, as plain data. Flags, the config and library calls all make a [`Spec`].

mod file;
mod merge;
mod names;
mod source;
mod tolerance;
mod verdict;

use std::path::PathBuf;

pub use file::{FileFormat, Quoting, SourceFile};
pub use merge::MergeRule;
pub use names::{Emit, LegalForms, MethodName, TokenName};
pub(crate) use source::parse_table_name;
pub use source::{AttributeTable, Location, RowLimits, Source};
pub(crate) use tolerance::Measure;
pub use tolerance::Tolerance;
pub use verdict::Verdict;
pub(crate) use verdict::{Edit, RowName};

use crate::cluster::Linkage;
use crate::db::Url;
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::score::{ColumnType, ScorerName};

/// The sources to match, and how.
///
/// The fields are the command's flags under the same names, and the commonest also have a method that sets them.
/// Their values are checked when a verb such as [`run`](Spec::run) is called. Every verb blocks until it is done.
#[derive(Debug, Clone, Default)]
#[must_use]
#[non_exhaustive]
pub struct Spec {
    /// The sources. One is matched with itself, and several with each other.
    pub sources: Vec<Source>,
    /// The least cosine of a pair, above 0 and at most 1. Default: 0.8, and a run adds each row's nearest texts.
    pub phi: Option<f64>,
    /// The number of nearest other texts that each row keeps. It turns the default φ off.
    pub top: Option<u32>,
    /// Samples the join, with about this many samples for each token.
    pub sample: Option<u32>,
    /// Seeds the sampling.
    pub seed: Option<u64>,
    /// How to find the pairs. Default: exact, or sampled when `sample` is given.
    pub method: Option<MethodName>,
    /// What to cut a text into. Default: q-grams.
    pub tokens: Option<TokenName>,
    /// The length of a q-gram, from 1 to 16. Default: 3.
    pub q: Option<u8>,
    /// With several sources, also joins each with itself.
    pub dedupe: bool,
    /// The database that runs the SQL. Default: the one that has the tables. Other rows are joined in memory.
    pub work_url: Option<Url>,
    /// The schema for the scratch tables.
    pub work_schema: Option<String>,
    /// Normalises the texts in SQL too.
    pub in_database: bool,
    /// How many connections or threads join at once. Default: 2 on a server, and else one for each core.
    pub jobs: Option<u16>,
    /// Refuses a job with more pairs. Default: 100 million.
    pub max_pairs: Option<u64>,
    /// Refuses a job whose join would go through more rows. Default: 5 billion.
    pub max_work: Option<u64>,
    /// The most bytes of memory to take, on Linux and with [`Allocator`](crate::Allocator). The rest is spilled to a file.
    /// It holds for the whole process, until the next job. Default: half of what the machine or its container has.
    pub memory: Option<u64>,
    /// On Spark with `in_database` or `into`, about how many rows an executor takes at a time. Default: 50,000.
    pub batch_size: Option<u32>,
    /// How to score a candidate pair. Default: `msm-plus`.
    pub scorer: Option<ScorerName>,
    /// The types of columns. That of any other column is detected from its values.
    pub types: Vec<(String, ColumnType)>,
    /// The least score that links two rows. The default is the scorer's.
    pub threshold: Option<f64>,
    /// Which of the scores between two clusters must reach the threshold. The default is the scorer's.
    pub linkage: Option<Linkage>,
    /// Refuses a link that would make a cluster of more rows.
    pub max_cluster_size: Option<u32>,
    /// Rows that share a value of one of these columns are candidates too.
    pub also_on: Vec<String>,
    /// Rows that agree on all columns of one of these lists are linked, whatever their score.
    pub same_if: Vec<Vec<String>>,
    /// A cluster never holds two different values of any of these columns.
    pub must_agree: Vec<String>,
    /// Two rows share a cluster only if their dates, numbers or places in these columns lie this close.
    pub within: Vec<(String, Tolerance)>,
    /// Rows that agree on any of these columns never share a cluster.
    pub unique_within: Vec<String>,
    /// The names of the sources that have no duplicates of their own.
    pub unique: Vec<String>,
    /// Says that no source has duplicates of its own.
    pub one_to_one: bool,
    /// A file of brands, one to a line. Rows of different brands never share a cluster.
    pub brands: Option<PathBuf>,
    /// A CSV file of `term,replacement`, which is applied before rows are compared. An empty replacement marks noise.
    pub synonyms: Option<PathBuf>,
    /// Also compares what the texts mean, by this model: [`Spec::DEFAULT_MEANING`], a name on Hugging Face, or a folder.
    pub meaning: Option<String>,
    /// Whether two different legal forms keep two rows apart. Default: loose.
    pub legal_forms: Option<LegalForms>,
    /// A file of pairs that are the same or different whatever their score.
    pub overrides: Option<PathBuf>,
    /// Further overrides, from memory.
    pub verdicts: Vec<Verdict>,
    /// Also takes the overrides as labels, from which the model learns.
    pub learn: bool,
    /// A file that [`save_model`](Spec#structfield.save_model) has written. The job scores with it, and fits nothing.
    pub model: Option<PathBuf>,
    /// The file in which a run saves all that it has learned.
    pub save_model: Option<PathBuf>,
    /// The columns by which a cluster's canonical row is chosen, each as `COL`, `COL:asc` or `COL:desc`.
    pub prefer: Vec<String>,
    /// The paper's α: titles whose cosine is above it are the same.
    pub alpha: Option<f64>,
    /// The paper's β: a title similarity below it is not used.
    pub beta: Option<f64>,
    /// The paper's γ: keys whose similarity is above it match.
    pub gamma: Option<f64>,
    /// The paper's μ: the weight of the title.
    pub mu: Option<f64>,
    /// Which result is wanted. Default: the clusters.
    pub emit: Option<Emit>,
    /// How [`Emit::Golden`] merges kept columns. If there are any, a stored result also gets a table of merged rows.
    /// The column `*` stands for all that have no rule of their own.
    pub merge: Vec<(String, MergeRule)>,
    /// Says which row gave each merged value.
    pub lineage: bool,
    /// Refuses a run before its join if the result is sure to have more rows. See [`Format::most_rows`](crate::Format::most_rows).
    pub max_output_rows: Option<u64>,
    /// Adds each row's confidence to the clusters, and its nearest row to the matches.
    pub scores: bool,
    /// Saves the work that only [`Clusters::report`](crate::Clusters::report) needs. A report then gives no reasons for scores.
    pub skips_report: bool,
    /// Says that only the stored result and the summary are wanted. An incremental run may then read, and return, only the rows
    /// around the changes.
    pub skips_rows: bool,
    /// Stores the result under this name, in the database of [`Spec::result_url`].
    pub into: Option<String>,
    /// The database for a stored result, when neither `work_url` nor a table names one.
    pub url: Option<Url>,
    /// Refuses to store a result in which a larger share of the stored rows vanish or move. Default: 0.1.
    pub max_change: Option<f64>,
    /// Updates the stored result from the new, changed and deleted rows alone.
    pub incremental: bool,
    /// Reports the progress, and can cancel the job.
    pub monitor: Option<Monitor>,
}

impl Spec {
    /// The model that `--meaning` takes if it is given none.
    pub const DEFAULT_MEANING: &str = crate::meaning::DEFAULT_MODEL;

    /// A spec with the command's defaults.
    pub fn new(sources: impl IntoIterator<Item = Source>) -> Self {
        Self { sources: sources.into_iter().collect(), ..Self::default() }
    }

    /// The least cosine of a pair, above 0 and at most 1.
    pub fn phi(mut self, phi: f64) -> Self {
        self.phi = Some(phi);
        self
    }

    /// Keeps each row's `k` nearest other texts, and turns the default φ off.
    pub fn top(mut self, k: u32) -> Self {
        self.top = Some(k);
        self
    }

    /// Samples the join, with about this many samples for each token.
    pub fn sample(mut self, samples_per_token: u32) -> Self {
        self.sample = Some(samples_per_token);
        self
    }

    /// Takes words as the tokens, in place of 3-grams.
    pub fn words(mut self) -> Self {
        self.tokens = Some(TokenName::Words);
        self
    }

    /// The least score that links two rows.
    pub fn threshold(mut self, threshold: f64) -> Self {
        self.threshold = Some(threshold);
        self
    }

    /// Keeps rows that agree on this column out of each other's clusters.
    pub fn unique_within(mut self, column: impl Into<String>) -> Self {
        self.unique_within.push(column.into());
        self
    }

    /// Says that no source has duplicates of its own.
    pub fn one_to_one(mut self) -> Self {
        self.one_to_one = true;
        self
    }

    /// Whether the executors of Spark can do the whole of a run, and it asks for that by `in_database` or `into`.
    /// See [`run_on_spark`](Spec::run_on_spark).
    pub fn stays_on_spark(&self) -> bool {
        let is_stored = self.into.as_ref().is_some_and(|name| !name.is_empty());
        let is_there =
            |url: &Url| url.dialect().is_distributed() && self.sources.iter().all(|source| source.url() == Some(url));
        (self.in_database || is_stored) && self.result_url().is_ok_and(is_there)
    }

    /// Whether the rows of each cluster are merged, for the output or for a stored result.
    pub(crate) fn merges(&self) -> bool {
        self.emit == Some(Emit::Golden) || !self.merge.is_empty() || self.lineage
    }

    /// The database that holds a stored result: `work_url`, else that of the first table, else `url`.
    pub fn result_url(&self) -> Result<&Url> {
        let of_table = self.sources.iter().find_map(Source::url);
        let url = self.work_url.as_ref().filter(|url| !url.is_embedded()).or(of_table).or(self.url.as_ref());
        url.filter(|url| !url.is_embedded()).ok_or_else(|| {
            Error::usage("a stored result needs a database. Name one with --url, as in --url postgres://app@db/shop")
        })
    }
}
