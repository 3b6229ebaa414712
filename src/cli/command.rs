//! The commands. The comments on them are the help.

use clap::{Parser, Subcommand};

use super::args::{
    AuditArgs, CleanArgs, CompareArgs, EvalArgs, ExplainArgs, InitArgs, JoinArgs, LookupArgs, ReviewArgs, RunArgs,
    ServeArgs, SqlArgs, TuneArgs,
};
use super::flags::{InputArgs, OutputArgs, Verbosity};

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
    /// Search the clusters, correct them and teach the model, on a page in your browser
    #[command(after_help = "\
Examples:
  textjoin review vendors.csv --on name
  textjoin review --into vendor_clusters --url postgres://app@db/shop

Verdicts are saved at once: in the file of --overrides, else in the stored result, else in overrides.csv.")]
    Review(ReviewArgs),
    /// Draw pairs to judge, and estimate precision and recall from the answers
    #[command(after_help = "\
Examples:
  textjoin audit vendors.csv --size 200 --seed 1 --output pairs.xlsx
  textjoin audit vendors.csv --answers pairs.xlsx --report audit.html

--seed chooses the pairs, and leaves the job as it is.")]
    Audit(AuditArgs),
    /// Find the rows of a stored result that a text or a whole record matches
    #[command(after_help = "\
Examples:
  textjoin lookup vendor_clusters 'Tarn Foods Inc' --url postgres://app@db/shop
  textjoin lookup vendor_clusters < names.txt
  textjoin lookup customer_clusters --input new_customers.jsonl")]
    Lookup(LookupArgs),
    /// Answer lookups over HTTP, for programs and for OpenRefine
    #[command(after_help = "\
Examples:
  textjoin serve vendor_clusters --url postgres://app@db/shop
  textjoin serve watchlist.csv --unique watchlist --port 8123")]
    Serve(ServeArgs),
    /// Remove what killed runs left behind, and the records of dropped results
    #[command(after_help = "\
Example:
  textjoin clean --url postgres://app@db/shop --dry-run")]
    Clean(CleanArgs),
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
            Self::Review(args) => Some(&args.input),
            Self::Audit(args) => Some(&args.input),
            Self::Serve(args) => Some(&args.input),
            Self::Init(_) | Self::Lookup(_) | Self::Clean(_) | Self::Completions { .. } => None,
        }
    }

    pub(super) fn timeout(&self) -> Option<f64> {
        match self {
            Self::Run(args) => args.join.timeout,
            Self::Explain(args) => args.join.timeout,
            Self::Review(args) => args.join.timeout,
            Self::Audit(args) => args.join.timeout,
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
            Self::Review(args) => args.verbosity,
            Self::Clean(args) => args.verbosity,
            Self::Serve(args) => args.verbosity,
            _ => self.output().map(|output| output.verbosity).unwrap_or_default(),
        }
    }

    pub(super) fn output(&self) -> Option<&OutputArgs> {
        match self {
            Self::Run(args) => Some(&args.output),
            Self::Eval(args) => Some(&args.output),
            Self::Audit(args) => Some(&args.output),
            Self::Lookup(args) => Some(&args.output),
            Self::Join(JoinArgs { common: args, .. }) | Self::Compare(CompareArgs { common: args, .. }) => {
                Some(&args.output)
            }
            _ => None,
        }
    }
}
