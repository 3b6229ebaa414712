//! The flags that several commands share, and how they go into a [`Spec`]. The comments on them are the help.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use textjoin::{Format, LegalForms, Linkage, MethodName, RowLimits, ScorerName, SourceFile, Spec, TokenName, Url};

use super::values::{
    ColumnList, ColumnTolerances, ColumnTypes, UrlParser, choice, column_list, column_tolerances, column_types,
    seconds, share, size,
};

#[derive(Args)]
#[command(next_help_heading = "The join")]
pub(super) struct JoinFlags {
    /// The least cosine of a pair, above 0 and at most 1 [default: 0.8; `run` chooses its candidates]
    #[arg(long, allow_negative_numbers = true)]
    pub phi: Option<f64>,
    /// Keep each row's K nearest other texts; with two sources, for the first. Turns the default phi off. With --emit candidates, the rows to list [default there: 5]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..))]
    pub top: Option<u32>,
    /// Sample the join. S counts samples per token, not rows. `compare` takes a list
    #[arg(long, value_name = "S", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    pub sample: Vec<u32>,
    /// Seeds the sampling [default: 0; without it `estimate` rounds in place of drawing]
    #[arg(long)]
    pub seed: Option<u64>,
    /// How to find the pairs [default: exact, or sampled with --sample]
    #[arg(long, value_parser = choice::<MethodName>())]
    pub method: Option<MethodName>,
    /// What to cut a text into [default: qgrams]
    #[arg(long, value_parser = choice::<TokenName>())]
    pub tokens: Option<TokenName>,
    /// The length of a q-gram [default: 3]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=16))]
    pub q: Option<u8>,
    /// With several sources, also join each with itself
    #[arg(long)]
    pub dedupe: bool,
    /// Run the SQL in this database, or with `sqlite:` in the embedded one; --url is then only read
    #[arg(long, value_name = "URL", value_parser = UrlParser, help_heading = "The database")]
    pub work_url: Option<Url>,
    /// Make the scratch tables in this schema; on MySQL, in this database
    #[arg(long, value_name = "NAME", help_heading = "The database")]
    pub work_schema: Option<String>,
    /// Normalise the texts in SQL too; the same result on ASCII text
    #[arg(long, help_heading = "The database")]
    pub in_database: bool,
    /// Connections or threads that join at once [default: 2 on a server, else one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256), help_heading = "The database")]
    pub jobs: Option<u16>,
    /// Refuse a job with more pairs than this [default: 100000000]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub max_pairs: Option<u64>,
    /// Refuse a job whose join would go through more rows than this [default: 5000000000]
    #[arg(long, value_name = "ROWS", help_heading = "Limits")]
    pub max_work: Option<u64>,
    /// Take at most this much memory, such as 500MB or 4GB, and spill the rest to TMPDIR [default: half of what there is]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Limits")]
    pub memory: Option<u64>,
    /// On Spark, `run` cuts the rows into pieces of about this many, each for one executor [default: 50000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Limits")]
    pub batch_size: Option<u32>,
    /// Stop the job, and clean up, when it has taken this long, such as 90s or 2h
    #[arg(long, value_name = "TIME", value_parser = seconds, help_heading = "Limits")]
    pub timeout: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Scoring and clustering")]
pub(super) struct ScoreFlags {
    /// How to score a candidate pair [default: msm-plus]
    #[arg(long, value_parser = choice::<ScorerName>())]
    pub scorer: Option<ScorerName>,
    /// The types of columns: name, email, phone, date, number, code, latitude, longitude, list or text; or dmy,
    /// mdy, decimal-point or decimal-comma for an ambiguous one [default: detected]
    #[arg(long, value_name = "COL=TYPE,…", value_parser = column_types)]
    pub types: Vec<ColumnTypes>,
    /// The least score that links two rows [default: 0.5 for msm-plus, phi for cosine, else the paper's]
    #[arg(long, allow_negative_numbers = true)]
    pub threshold: Option<f64>,
    /// Which of the scores between two clusters must reach the threshold [default: average for msm-plus, else single]
    #[arg(long, value_parser = choice::<Linkage>())]
    pub linkage: Option<Linkage>,
    /// Refuse a link that would make a cluster of more rows
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_cluster_size: Option<u32>,
    /// Also score the rows that share a value of one of these columns, such as a phone number
    #[arg(long, value_name = "A,B", value_parser = column_list)]
    pub also_on: Vec<ColumnList>,
    /// Link the rows that agree on all these columns, whatever their score. May be repeated
    #[arg(long, value_name = "A,B", value_parser = column_list)]
    pub same_if: Vec<ColumnList>,
    /// A cluster never holds two different values of any of these columns
    #[arg(long, value_name = "A,B", value_parser = column_list)]
    pub must_agree: Vec<ColumnList>,
    /// Two rows share a cluster only if their dates, numbers or places lie this close, as in paid=3d,amount=1%,lat=200m
    #[arg(long, value_name = "COL=TOLERANCE,…", value_parser = column_tolerances)]
    pub within: Vec<ColumnTolerances>,
    /// Rows that agree on this column never share a cluster
    #[arg(long, value_name = "COL")]
    pub unique_within: Vec<String>,
    /// This source has no duplicates of its own
    #[arg(long, value_name = "NAME")]
    pub unique: Vec<String>,
    /// No source has duplicates of its own
    #[arg(long)]
    pub one_to_one: bool,
    /// Brands, one a line; rows of different brands never share a cluster
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub brands: Option<PathBuf>,
    /// CSV of term,replacement, applied before rows are compared; an empty replacement marks noise
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub synonyms: Option<PathBuf>,
    /// Whether two different legal forms, such as LP and Ltd, keep rows apart [default: loose]
    #[arg(long, value_parser = choice::<LegalForms>())]
    pub legal_forms: Option<LegalForms>,
    /// Pairs that are the same or different whatever their score, as `review` and the report write them
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub overrides: Option<PathBuf>,
    /// Also take the overrides as labels, from which the model learns
    #[arg(long)]
    pub learn: bool,
    /// Also compare what the texts mean, by a model on Hugging Face or in a folder [default: a multilingual MiniLM, downloaded once]
    #[arg(long, value_name = "MODEL", num_args = 0..=1, require_equals = true, default_missing_value = Spec::DEFAULT_MEANING)]
    pub meaning: Option<String>,
    /// Score with what --save-model has written, and fit nothing
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub model: Option<PathBuf>,
    /// A cluster's canonical row is the first by these columns [default: the most central row]
    #[arg(long, value_name = "COL[:asc|desc],…", value_delimiter = ',')]
    pub prefer: Vec<String>,
    /// MSM: titles whose cosine is above this are the same [default: 0.602]
    #[arg(long, allow_negative_numbers = true)]
    pub alpha: Option<f64>,
    /// MSM: a title similarity below this is not used [default: 0]. HSM: the most that duplicates' titles differ
    #[arg(long, allow_negative_numbers = true)]
    pub beta: Option<f64>,
    /// MSM: keys whose similarity is above this match [default: 0.756]
    #[arg(long, allow_negative_numbers = true)]
    pub gamma: Option<f64>,
    /// MSM: the weight of the title [default: 0.65]
    #[arg(long, allow_negative_numbers = true)]
    pub mu: Option<f64>,
}

#[derive(Args)]
#[command(about = None, long_about = None, next_help_heading = "Limits on a row")]
pub(super) struct LimitFlags {
    /// The most characters in a row's text, and in each of its --attributes columns
    #[arg(long, value_name = "N", default_value_t = RowLimits::default().max_text_length)]
    pub max_text_length: usize,
    /// The most key/value pairs in a row, and the most aliases
    #[arg(long, value_name = "N", default_value_t = RowLimits::default().max_attributes)]
    pub max_attributes: usize,
    /// The deepest nesting of a JSON object in --attributes, up to 127
    #[arg(long, value_name = "N", default_value_t = RowLimits::default().max_json_depth, value_parser = clap::value_parser!(u8).range(1..=127))]
    pub max_json_depth: u8,
    /// Count a row beyond a limit and match it with nothing, in place of refusing the job
    #[arg(long)]
    pub skip_oversized: bool,
    /// Refuse a compressed file that holds more than this many times its size, beyond 64 MB
    #[arg(long, value_name = "N", default_value_t = SourceFile::MAX_EXPANSION)]
    pub max_expansion: u32,
}

#[derive(Args)]
#[command(next_help_heading = "The stored result")]
pub(super) struct StoreFlags {
    /// Store the result in the work database: NAME, NAME_pairs and NAME_retired, or for `join` the second. '' stores nothing
    #[arg(long, value_name = "NAME")]
    pub into: Option<String>,
    /// Refuse to store a result in which more of the stored rows vanish or move
    #[arg(long, value_name = "SHARE", default_value = "10%", value_parser = share)]
    pub max_change: f64,
}

#[derive(Args)]
pub(super) struct InputArgs {
    /// Read the job from this file [default: textjoin.yaml, when no SOURCE is named]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub sources: SourceArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Sources (each flag once for all, or once per source in order)")]
pub(super) struct SourceArgs {
    /// A file with a known extension, a folder of such parts, - for standard input, or a table or view; NAME=SOURCE renames it
    #[arg(value_name = "SOURCE", value_hint = ValueHint::FilePath, help_heading = "Arguments")]
    pub names: Vec<String>,
    /// postgres://, mysql://, sqlite://, or sc:// for Spark [default: $DATABASE_URL]
    #[arg(long)]
    pub url: Vec<String>,
    /// Give columns other names, by which they pair with another source's. Columns that get one name are joined
    #[arg(long, value_name = "OLD=NEW,…")]
    pub rename: Vec<String>,
    /// The columns that make the text [default: chosen, with the key and the attributes; for `join`, the only text column]
    #[arg(long, value_name = "A,B")]
    pub on: Vec<String>,
    /// The columns that make the text of a row whose --on columns are empty, such as a company among people
    #[arg(long, value_name = "A,B")]
    pub or_on: Vec<String>,
    /// The key [default: the primary key, else the column id, else the row number]
    #[arg(long, value_name = "A,B")]
    pub id: Vec<String>,
    /// Columns for the scorer: plain values or JSON objects
    #[arg(long, value_name = "A,B")]
    pub attributes: Vec<String>,
    /// Columns with other names of the row: each one name, or a JSON array of several
    #[arg(long, value_name = "A,B")]
    pub aliases: Vec<String>,
    /// Carry these columns into the output, or with '*' all
    #[arg(long, value_name = "A,B")]
    pub keep: Vec<String>,
    /// Only these rows of a table
    #[arg(long, value_name = "SQL")]
    pub r#where: Vec<String>,
    /// Pair only rows that agree on these columns
    #[arg(long, value_name = "A,B")]
    pub block: Vec<String>,
    /// Read these values as empty, as in N/A,unknown
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    pub null_values: Vec<String>,
    /// The character between a file's cells, or tab [default: the one in its header]
    #[arg(long, value_name = "CHAR")]
    pub delimiter: Vec<String>,
    /// How a file's cells hold delimiters: quotes, none, backslash (COPY, mysql --batch) or spark [default: quotes]
    #[arg(long, value_name = "STYLE")]
    pub quoting: Vec<String>,
    /// A file's encoding, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    pub encoding: Vec<String>,
    /// The line of a file's header; what is above it is skipped
    #[arg(long, value_name = "N")]
    pub header_line: Vec<String>,
    /// The sheet of a workbook [default: the only one with data]
    #[arg(long, value_name = "NAME")]
    pub sheet: Vec<String>,
    /// For - or a file with no known extension: csv, tsv, jsonl, json, parquet or xlsx [default for -: csv]
    #[arg(long, value_name = "FORMAT")]
    pub input_format: Vec<String>,
    #[command(flatten)]
    pub limits: LimitFlags,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputArgs {
    /// [default: by the file's extension; a table at a terminal; else csv]
    #[arg(long, value_parser = choice::<Format>())]
    pub format: Option<Format>,
    /// Write to this file
    #[arg(long, short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// In CSV and TSV, put no ' before a cell that a spreadsheet would run as a formula
    #[arg(long)]
    pub raw: bool,
    /// Write the counts and warnings to this file as JSON
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub summary: Option<PathBuf>,
    #[command(flatten)]
    pub verbosity: Verbosity,
}

#[derive(Args, Default, Clone, Copy)]
#[command(next_help_heading = "Output")]
pub(super) struct Verbosity {
    /// Show nothing but errors on standard error
    #[arg(long, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Show every SQL statement
    #[arg(long, short)]
    pub verbose: bool,
}

impl JoinFlags {
    /// Of several sample sizes, which only `compare` takes, the first is set.
    pub(super) fn set(&self, spec: &mut Spec) {
        spec.sample = self.sample.first().copied();
        spec.phi = self.phi;
        spec.top = self.top;
        spec.seed = self.seed;
        spec.method = self.method;
        spec.tokens = self.tokens;
        spec.q = self.q;
        spec.dedupe = self.dedupe;
        spec.in_database = self.in_database;
        spec.jobs = self.jobs;
        spec.max_pairs = self.max_pairs;
        spec.max_work = self.max_work;
        spec.memory = self.memory;
        spec.batch_size = self.batch_size;
        spec.work_url.clone_from(&self.work_url);
        spec.work_schema.clone_from(&self.work_schema);
    }
}

impl ScoreFlags {
    pub(super) fn set(&self, spec: &mut Spec) {
        spec.types = self.types.concat();
        spec.same_if.clone_from(&self.same_if);
        spec.scorer = self.scorer;
        spec.threshold = self.threshold;
        spec.linkage = self.linkage;
        spec.max_cluster_size = self.max_cluster_size;
        spec.one_to_one = self.one_to_one;
        spec.alpha = self.alpha;
        spec.beta = self.beta;
        spec.gamma = self.gamma;
        spec.mu = self.mu;
        spec.also_on = self.also_on.concat();
        spec.within = self.within.concat();
        spec.must_agree = self.must_agree.concat();
        spec.unique_within.clone_from(&self.unique_within);
        spec.unique.clone_from(&self.unique);
        spec.brands.clone_from(&self.brands);
        spec.synonyms.clone_from(&self.synonyms);
        spec.legal_forms = self.legal_forms;
        spec.overrides.clone_from(&self.overrides);
        spec.learn = self.learn;
        spec.meaning.clone_from(&self.meaning);
        spec.model.clone_from(&self.model);
        spec.prefer.clone_from(&self.prefer);
    }
}

impl LimitFlags {
    pub(super) fn set(&self, limits: &mut RowLimits) {
        limits.max_text_length = self.max_text_length;
        limits.max_attributes = self.max_attributes;
        limits.max_json_depth = self.max_json_depth;
        limits.skip_oversized = self.skip_oversized;
    }
}
