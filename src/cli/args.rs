//! The commands and their flags. The comments here are the help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

use super::stored::{ExplainArgs, LookupArgs, StoreArgs};
use crate::db::Dialect;
use crate::job::{JoinOptions, RowLimits, ScoreOptions, seconds};
use crate::output::Format;

/// Finds the rows that name the same thing, with plain SQL on Postgres, MySQL, SQLite and Spark.
#[derive(Parser)]
#[command(
    name = "textjoin",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  textjoin run vendors --url postgres://app@db/shop --on name
  textjoin join ours.csv theirs.csv --on name --phi 0.7
  textjoin init vendors.csv && textjoin run

Data goes to standard output, all else to standard error.
Exit status: 0 done, 1 failed, 2 wrong usage, 3 a limit refused the job, 130 interrupted."
)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Join, score and cluster the rows
    #[command(after_help = "\
Examples:
  textjoin run --phi 0.8 --sample 128
  textjoin run vendors --url postgres://app@db/shop --on name
  textjoin run offers.jsonl --on title --attributes specs --unique-within shop
  textjoin run amazon.csv google.csv --on title --on name --attributes manufacturer,price --unique amazon
  textjoin run ours=customers theirs=customers --url postgres://db/crm --url mysql://old/crm --on name")]
    Run(RunArgs),
    /// List the pairs of rows whose cosine reaches phi
    #[command(after_help = "\
Examples:
  textjoin join vendors --url sqlite://shop.db --on name --phi 0.9
  textjoin join ours.csv theirs.csv --on name --block country --output pairs.csv")]
    Join(JoinArgs),
    /// Run the exact and the sampled joins side by side
    #[command(after_help = "\
Examples:
  textjoin compare vendors --url postgres://app@db/shop --on name
  textjoin compare vendors.csv --on name --sample 8,32 --method sampled --emit diff")]
    Compare(CompareArgs),
    /// Print the join as an SQL script, without connecting
    #[command(after_help = "\
Example:
  textjoin sql vendors --on name --dialect postgres | psql shop")]
    Sql(SqlArgs),
    /// Look at a database or a file and write textjoin.yaml
    #[command(after_help = "\
Examples:
  textjoin init --url postgres://app@db/shop
  textjoin init vendors.csv")]
    Init(InitArgs),
    /// Score a result against labels, and list its worst mistakes
    #[command(after_help = "\
Examples:
  textjoin eval ours.csv theirs.csv --on name --one-to-one --truth truth.csv
  textjoin eval --result clusters.csv --truth truth.csv --emit mistakes")]
    Eval(EvalArgs),
    /// Search for the settings that fit labels best, and write them as a config
    #[command(after_help = "\
Example:
  textjoin tune vendors.csv --on name --truth truth.csv && textjoin run")]
    Tune(TuneArgs),
    /// Show why two rows did or did not end up together
    #[command(after_help = "\
Examples:
  textjoin explain vendors.csv --on name --left 3 --right 17
  textjoin explain --into vendor_clusters --url postgres://app@db/shop --left ours:3 --right theirs:17")]
    Explain(ExplainArgs),
    /// Find the rows of a stored result that a text matches
    #[command(after_help = "\
Examples:
  textjoin lookup vendor_clusters 'Tarn Foods Inc' --url postgres://app@db/shop
  textjoin lookup vendor_clusters < names.txt")]
    Lookup(LookupArgs),
    /// Remove what killed runs left behind, and the records of dropped results
    #[command(after_help = "\
Example:
  textjoin clean --url postgres://app@db/shop --dry-run")]
    Clean(super::clean::CleanArgs),
    /// Print a completion script for a shell
    #[command(after_help = "\
Example:
  source <(textjoin completions bash)")]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// The arguments that name the job, for a command that has one.
    pub(super) fn input(&self) -> Option<&InputArgs> {
        match self {
            Self::Run(args) => Some(&args.input),
            Self::Join(JoinArgs { common: args, .. }) | Self::Compare(CompareArgs { common: args, .. }) => {
                Some(&args.input)
            }
            Self::Sql(args) => Some(&args.input),
            Self::Eval(EvalArgs { labelled, .. }) | Self::Tune(TuneArgs { labelled, .. }) => Some(&labelled.input),
            Self::Explain(args) => Some(&args.input),
            Self::Init(_) | Self::Lookup(_) | Self::Clean(_) | Self::Completions { .. } => None,
        }
    }

    pub(super) fn timeout(&self) -> Option<f64> {
        match self {
            Self::Run(args) => args.join.timeout,
            Self::Explain(args) => args.join.timeout,
            Self::Join(JoinArgs { common: args, .. }) | Self::Compare(CompareArgs { common: args, .. }) => {
                args.join.timeout
            }
            Self::Eval(EvalArgs { labelled, .. }) | Self::Tune(TuneArgs { labelled, .. }) => labelled.join.timeout,
            _ => None,
        }
    }

    pub(super) fn verbosity(&self) -> Verbosity {
        match self {
            Self::Init(args) => args.verbosity,
            Self::Tune(args) => args.verbosity,
            Self::Explain(args) => args.verbosity,
            Self::Clean(args) => args.verbosity,
            _ => self.output().map(|output| output.verbosity).unwrap_or_default(),
        }
    }

    pub(super) fn output(&self) -> Option<&OutputArgs> {
        match self {
            Self::Run(args) => Some(&args.output),
            Self::Eval(args) => Some(&args.output),
            Self::Lookup(args) => Some(&args.output),
            Self::Join(JoinArgs { common: args, .. }) | Self::Compare(CompareArgs { common: args, .. }) => {
                Some(&args.output)
            }
            _ => None,
        }
    }
}

#[derive(Args)]
pub(super) struct RunArgs {
    /// Only read the sources, and estimate the join's work, scratch space and pairs
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub join: JoinOptions,
    #[command(flatten)]
    pub score: ScoreOptions,
    #[command(flatten)]
    pub output: OutputArgs,
    /// What to write [default: clusters; with --into, nothing unless --output or --format is given]
    #[arg(long)]
    pub emit: Option<RunResult>,
    /// Write a page on which to review the clusters and mark mistakes
    #[arg(long, value_name = "FILE.html", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub store: StoreArgs,
    /// Join only the new, changed and deleted rows, under the stored weights
    #[arg(long, conflicts_with = "full")]
    pub incremental: bool,
    /// Join all rows and learn the weights anew, though the config says `incremental`
    #[arg(long)]
    pub full: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum RunResult {
    /// Every row with its cluster
    Clusters,
    /// The pairs whose score reaches the threshold
    Pairs,
    /// For each row of the first of two sources, its best match or a blank
    Matches,
    /// The canonical row of each cluster: the sources without their duplicates
    Canonical,
    /// The rows that found no partner
    Unmatched,
}

#[derive(Args)]
pub(super) struct LabelledArgs {
    /// The labels: left_id,right_id for true pairs, or id,entity [default for `tune`: the overrides]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub truth: Option<PathBuf>,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub join: JoinOptions,
    #[command(flatten)]
    pub score: ScoreOptions,
}

#[derive(Args)]
pub(super) struct EvalArgs {
    /// Score this output of `run`, in place of running the job
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, conflicts_with = "names")]
    pub result: Option<PathBuf>,
    #[command(flatten)]
    pub labelled: LabelledArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    /// What to write
    #[arg(long, default_value = "measures")]
    pub emit: EvalResult,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum EvalResult {
    /// Precision, recall, F1, B-cubed, and where true pairs were lost
    Measures,
    /// The false and the missed matches, the costliest first
    Mistakes,
}

#[derive(Args)]
pub(super) struct TuneArgs {
    #[command(flatten)]
    pub target: ConfigTarget,
    #[command(flatten)]
    pub labelled: LabelledArgs,
    #[command(flatten)]
    pub verbosity: Verbosity,
}

#[derive(Args)]
pub(super) struct JoinArgs {
    #[command(flatten)]
    pub common: PairArgs,
    #[command(flatten)]
    pub store: StoreArgs,
}

#[derive(Args)]
pub(super) struct PairArgs {
    /// Only read the sources, and estimate the join's work, scratch space and pairs
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub join: JoinOptions,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub(super) struct CompareArgs {
    #[command(flatten)]
    pub common: PairArgs,
    /// What to write
    #[arg(long, default_value = "methods")]
    pub emit: CompareResult,
    /// Also run the paper's Figure 1, which is slow beyond some thousand rows
    #[arg(long, help_heading = "The comparison")]
    pub baseline: bool,
    /// If the exact join would take longer, compare against an exact probe of some rows
    #[arg(long, value_name = "TIME", default_value = "60", value_parser = seconds, help_heading = "The comparison")]
    pub budget: f64,
    /// Draw recall against time
    #[arg(long, value_name = "FILE.svg", value_hint = ValueHint::FilePath, help_heading = "The comparison")]
    pub plot: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum CompareResult {
    /// A row for each method and sample size
    Methods,
    /// The pairs that each missed or invented
    Diff,
}

#[derive(Args)]
pub(super) struct SqlArgs {
    /// The database that will run the script [default: that of --url]
    #[arg(long, value_parser = super::values::choice::<Dialect>())]
    pub dialect: Option<Dialect>,
    /// Write the script to this file
    #[arg(long, short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub join: JoinOptions,
}

#[derive(Args)]
pub(super) struct InitArgs {
    #[command(flatten)]
    pub target: ConfigTarget,
    #[command(flatten)]
    pub sources: SourceArgs,
    #[command(flatten)]
    pub verbosity: Verbosity,
}

#[derive(Args)]
pub(super) struct ConfigTarget {
    /// Where to write the config
    #[arg(long, short, value_name = "FILE", default_value = super::config::DEFAULT_PATH, value_hint = ValueHint::FilePath)]
    pub output: PathBuf,
    /// Replace a config that is there
    #[arg(long)]
    pub force: bool,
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
    /// A file with a known extension, - for standard input, or a table or view; NAME=SOURCE renames it
    #[arg(value_name = "SOURCE", value_hint = ValueHint::FilePath, help_heading = "Arguments")]
    pub names: Vec<String>,
    /// postgres://, mysql://, sqlite://, or sc:// for Spark [default: $DATABASE_URL]
    #[arg(long)]
    pub url: Vec<String>,
    /// The columns that make the text [default: the only text column beside the key]
    #[arg(long, value_name = "A,B")]
    pub on: Vec<String>,
    /// The key [default: the primary key, else the column id, else the row number]
    #[arg(long, value_name = "A,B")]
    pub id: Vec<String>,
    /// Columns for the scorer: plain values or JSON objects
    #[arg(long, value_name = "A,B")]
    pub attributes: Vec<String>,
    /// Carry these columns into the output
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
    pub limits: RowLimits,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputArgs {
    /// [default: by the file's extension; a table at a terminal; else csv]
    #[arg(long)]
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
