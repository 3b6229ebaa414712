//! The arguments of each command. The comments on them are the help.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ValueEnum, ValueHint};

use textjoin::{Dialect, Emit, FileFormat, Quoting, Source, Spec, Url};

use super::flags::{InputArgs, JoinFlags, OutputArgs, ScoreFlags, SourceArgs, StoreFlags, Verbosity};
use super::values::{ColumnRules, UrlParser, choice, column_rules, seconds};

pub(super) const DEFAULT_CONFIG: &str = "textjoin.yaml";

#[derive(Args)]
pub(super) struct RunArgs {
    /// Only read the sources, and estimate the join's work, scratch space and pairs
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub join: JoinFlags,
    #[command(flatten)]
    pub score: ScoreFlags,
    #[command(flatten)]
    pub output: OutputArgs,
    /// What to write [default: clusters; with --into, nothing unless --output or --format is given]
    #[arg(long, value_parser = choice::<Emit>())]
    pub emit: Option<Emit>,
    /// How --emit golden and NAME_golden merge a column, or with * all others: first, most-common, longest, newest:COL, source:A/B, min, max, sum or list [default: first]
    #[arg(long, value_name = "COL=RULE,…", value_parser = column_rules)]
    pub merge: Vec<ColumnRules>,
    /// Say which row gave each merged value: in COL_source and COL_id, and with --into in NAME_lineage
    #[arg(long)]
    pub lineage: bool,
    /// Add each row's confidence to the clusters, and its nearest row to the matches
    #[arg(long)]
    pub scores: bool,
    /// Write all that the run has learned, for --model
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub save_model: Option<PathBuf>,
    /// Write a page on which to review the clusters and mark mistakes
    #[arg(long, value_name = "FILE.html", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub store: StoreFlags,
    /// Join only the new, changed and deleted rows, under the stored weights
    #[arg(long, conflicts_with = "full")]
    pub incremental: bool,
    /// Join all rows and learn the weights anew, though the config says `incremental`
    #[arg(long)]
    pub full: bool,
}

impl RunArgs {
    /// Sets all but the sources, the join and the stored result's place.
    pub(super) fn set(&self, spec: &mut Spec) {
        self.score.set(spec);
        spec.save_model.clone_from(&self.save_model);
        (spec.emit, spec.scores, spec.incremental) = (self.emit, self.scores, self.incremental);
        (spec.merge, spec.lineage) = (self.merge.concat(), self.lineage);
    }
}

#[derive(Args)]
pub(super) struct LabelledArgs {
    /// The labels: left_id,right_id for true pairs, or id,entity [default for `tune`: the overrides]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub truth: Option<PathBuf>,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub join: JoinFlags,
    #[command(flatten)]
    pub score: ScoreFlags,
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
    pub store: StoreFlags,
}

#[derive(Args)]
pub(super) struct PairArgs {
    /// Only read the sources, and estimate the join's work, scratch space and pairs
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub join: JoinFlags,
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
    /// The time for the whole command: the exact join shrinks to a probe, and late methods are skipped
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
    #[arg(long, value_parser = choice::<Dialect>())]
    pub dialect: Option<Dialect>,
    /// Write the script to this file
    #[arg(long, short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub join: JoinFlags,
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
    #[arg(long, short, value_name = "FILE", default_value = DEFAULT_CONFIG, value_hint = ValueHint::FilePath)]
    pub output: PathBuf,
    /// Replace a config that is there
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub(super) struct LookupArgs {
    /// What `run --into` has stored
    #[arg(value_name = "NAME")]
    pub stored: String,
    /// The texts to look up [default: the lines of standard input]
    #[arg(value_name = "TEXT")]
    pub texts: Vec<String>,
    /// Look up whole records, with the columns of the stored job, from this file or from - for standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, conflicts_with = "texts")]
    pub input: Option<PathBuf>,
    /// The format of --input [default: by the file's extension; for -, jsonl if it starts with { and else csv]
    #[arg(long, value_name = "FORMAT", requires = "input", value_parser = choice::<FileFormat>())]
    pub input_format: Option<FileFormat>,
    /// The encoding of --input, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", requires = "input")]
    pub encoding: Option<String>,
    /// The character between the cells of --input, or tab [default: the one in its header]
    #[arg(long, value_name = "CHAR", requires = "input")]
    pub delimiter: Option<String>,
    /// How the cells of --input hold delimiters [default: quotes]
    #[arg(long, value_name = "STYLE", requires = "input", value_parser = choice::<Quoting>())]
    pub quoting: Option<Quoting>,
    /// The line of the header of --input; what is above it is skipped
    #[arg(long, value_name = "N", requires = "input")]
    pub header_line: Option<String>,
    /// The sheet of a workbook [default: the only one with data]
    #[arg(long, value_name = "NAME", requires = "input")]
    pub sheet: Option<String>,
    /// The database that has the result [default: that of the config, else $DATABASE_URL]
    #[arg(long)]
    pub url: Option<String>,
    /// The same, for a result that was stored with --work-url
    #[arg(long, value_name = "URL", value_parser = UrlParser)]
    pub work_url: Option<Url>,
    /// Take the database from this file [default: textjoin.yaml, when no URL is given]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config: Option<PathBuf>,
    /// The most matches of a text
    #[arg(long, value_name = "K", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    pub top: u32,
    /// The least score of a match; 0 shows the nearest rows, however far [default: the stored job's]
    #[arg(long, allow_negative_numbers = true)]
    pub threshold: Option<f64>,
    /// With candidates, list each text's best rows however weak, with their ranks
    #[arg(long, value_parser = ["candidates"], conflicts_with = "scores")]
    pub emit: Option<String>,
    /// Add each text's nearest row, also where that is no match
    #[arg(long)]
    pub scores: bool,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub(super) struct ExplainArgs {
    /// One row; without a name, of the first source
    #[arg(long, value_name = "[NAME:]ID", allow_hyphen_values = true)]
    pub left: String,
    /// The other; without a name, of the last source
    #[arg(long, value_name = "[NAME:]ID", allow_hyphen_values = true)]
    pub right: String,
    /// Explain what `run --into NAME` has stored, in place of running the job
    #[arg(long, value_name = "NAME")]
    pub into: Option<String>,
    /// Write words, or one line of JSON [default: table]
    #[arg(long, conflicts_with = "json")]
    pub format: Option<ExplainFormat>,
    /// Write indented JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub join: JoinFlags,
    #[command(flatten)]
    pub score: ScoreFlags,
    #[command(flatten)]
    pub verbosity: Verbosity,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum ExplainFormat {
    Table,
    Jsonl,
}

#[derive(Args)]
pub(super) struct AuditArgs {
    /// The number of pairs to judge
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub size: u32,
    /// Report on this file of pairs, with same or different filled in, in place of drawing pairs
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub answers: Option<PathBuf>,
    /// Write the findings as one page that shows no row
    #[arg(long, value_name = "FILE.html", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,
    /// Audit what `run --into NAME` has stored, and keep the findings there
    #[arg(long, value_name = "NAME")]
    pub into: Option<String>,
    /// With matches, audit each row's best match in place of the clusters
    #[arg(long, value_parser = choice::<Emit>())]
    pub emit: Option<Emit>,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub join: JoinFlags,
    #[command(flatten)]
    pub score: ScoreFlags,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub(super) struct ReviewArgs {
    /// With matches, review each row's best match in place of the clusters
    #[arg(long, value_parser = choice::<Emit>())]
    pub emit: Option<Emit>,
    /// Review what `run --into NAME` has stored, in place of running the job
    #[arg(long, value_name = "NAME")]
    pub into: Option<String>,
    /// Listen on this port of 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// How the merged table merges a column, or with * all others: first, most-common, longest, newest:COL, source:A/B, min, max, sum or list [default: first]
    #[arg(long, value_name = "COL=RULE,…", value_parser = column_rules)]
    pub merge: Vec<ColumnRules>,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub join: JoinFlags,
    #[command(flatten)]
    pub score: ScoreFlags,
    #[command(flatten)]
    pub verbosity: Verbosity,
}

/// The first thing on the command line of a command that describes a job, and so has no bearing on a stored
/// result.
pub(super) fn typed_part_of_job(command: &str, matches: &ArgMatches) -> Option<String> {
    let (flags, own) = match command {
        "review" => (ReviewArgs::augment_args(clap::Command::new("")), &["port", "overrides"][..]),
        "serve" => (ServeArgs::augment_args(clap::Command::new("")), &["port", "host", "names"][..]),
        "audit" => {
            let own = &["size", "seed", "answers", "report", "output", "format", "raw", "summary"];
            (AuditArgs::augment_args(clap::Command::new("")), &own[..])
        }
        _ => (ExplainArgs::augment_args(clap::Command::new("")), &["left", "right", "json", "format"][..]),
    };
    let others = [own, &["into", "url", "work_url", "config", "timeout", "quiet", "verbose"]].concat();
    let of_job = flags.get_arguments().filter(|flag| !others.contains(&flag.get_id().as_str()));
    let mut typed =
        of_job.filter(|flag| matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine));
    Some(typed.next()?.get_long().map_or_else(|| "a source".to_owned(), |long| format!("--{long}")))
}

#[derive(Args)]
pub(super) struct ServeArgs {
    /// Listen on this port; 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = 8080)]
    pub port: u16,
    /// Listen on this address. Any but loopback needs a token in $TEXTJOIN_TOKEN
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    pub host: std::net::IpAddr,
    /// Serve what `run --into NAME` has stored. The name may also stand in place of a source
    #[arg(long, value_name = "NAME")]
    pub into: Option<String>,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub join: JoinFlags,
    #[command(flatten)]
    pub score: ScoreFlags,
    #[command(flatten)]
    pub verbosity: Verbosity,
}

impl ServeArgs {
    /// Whether the one word that it is given is no file, and so names a stored result.
    pub(super) fn names_stored(&self) -> bool {
        let SourceArgs { names, input_format, .. } = &self.input.sources;
        matches!(&names[..], [name] if Source::file(name).is_err() && input_format.is_empty())
    }
}

#[derive(Args)]
pub(super) struct CleanArgs {
    /// The database to clean [default: those of the config, else $DATABASE_URL]
    #[arg(long)]
    pub url: Vec<String>,
    /// Clean this database too
    #[arg(long, value_name = "URL", value_parser = UrlParser)]
    pub work_url: Option<Url>,
    /// Take the databases from this file [default: textjoin.yaml, when no URL is given]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config: Option<PathBuf>,
    /// Only list what would be removed
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub verbosity: Verbosity,
}
