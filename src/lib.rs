//! Finds the rows that name the same thing, with plain SQL on Postgres, MySQL, SQLite and Spark.
//!
//! Describe the [`Source`]s, make a [`Spec`] of them, and call a verb: [`run`](Spec::run) for clusters or matches,
//! [`join`](Spec::join) for the pairs of similar rows, [`explain`](Spec::explain) or [`evaluate`](Spec::evaluate).
//! [`Stored`] reads a result that a run has stored, and a [`Monitor`] reports progress and cancels. The `textjoin`
//! command is a client of this API, and can do nothing that the API cannot.
//!
//! ```
//! use textjoin::{Source, Spec};
//!
//! let vendors = Source::file("examples/vendors.csv")?.on(["name"]);
//! for row in Spec::new([vendors]).run()?.iter() {
//!     println!("{}  {}", row.cluster_id, row.row.text);
//! }
//! # Ok::<(), textjoin::Error>(())
//! ```

// The snapshot of the API relies on `pub` meaning public.
#![warn(unreachable_pub)]

// The command line names the library as any other client does.
extern crate self as textjoin;

mod api;
mod audit;
mod choice;
mod cli;
mod cluster;
mod db;
mod distributed;
mod draft;
mod error;
mod eval;
#[cfg(any(test, feature = "experiments"))]
mod experiments;
mod files;
mod groups;
mod ids;
mod job;
mod join;
mod meaning;
mod memory;
mod monitor;
mod output;
mod pipeline;
mod review;
mod rules;
mod score;
mod service;
mod source;
mod spec;
pub mod spelling;
mod store;
mod summary;
mod survey;
mod text;
mod threads;
mod typed;
mod value;

pub use api::{
    Audit, AuditOptions, ClusteredRow, Clusters, Comparison, Evaluation, Link, MatchedRow, Pair, Pairs, Review, Row,
    SparkClusters, Stored, Tuning, clean_temporary_folders, own_process, read_text, spark_task,
};
pub use choice::Choice;
pub use cli::keys::spec_of_keys;
#[doc(hidden)]
pub use cli::{command_line_of, main as command_line};
pub use cluster::Linkage;
pub use db::{Dialect, Leftovers, SparkSession, Url};
pub use error::{Error, ErrorKind};
#[cfg(any(test, feature = "experiments"))]
#[doc(hidden)]
pub use experiments::main as experiments;
pub use files::Files;
pub use join::CompareOptions;
pub use memory::Allocator;
pub use monitor::{Event, Monitor};
pub use output::{Cell, Destination, Format, Origin, Style, Table};
pub use pipeline::Explanation;
pub use score::{ColumnType, ScorerName};
pub use spec::{
    AttributeTable, Emit, FileFormat, LegalForms, Location, MergeRule, MethodName, Quoting, RowLimits, Source,
    SourceFile, Spec, TokenName, Tolerance, Verdict,
};
pub use store::{Answer, Match};
pub use summary::Summary;
pub use survey::Finding;
pub use {arrow_array, arrow_schema};
