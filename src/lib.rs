//! Finds the rows that name the same thing, with plain SQL on Postgres, MySQL, SQLite and Spark.
//!
//! Describe the [`Source`]s, make a [`Job`] of them, and either [`join`](Job::join) for the pairs
//! of similar rows or [`run`](Job::run) for clusters.
//!
//! ```
//! use textjoin::{Job, Source};
//!
//! let vendors = Source::file("examples/vendors.csv")?.on(["name"]);
//! let pairs = Job::new([vendors]).phi(0.8).join()?;
//! assert!(pairs.iter().count() > 0);
//! for pair in pairs.iter() {
//!     println!("{:.2}  {}  {}", pair.cosine, pair.left.text, pair.right.text);
//! }
//! # Ok::<(), textjoin::Error>(())
//! ```

// So that `pub` means public, on which the snapshot of the API relies.
#![warn(unreachable_pub)]

mod choice;
mod cli;
mod cluster;
mod db;
mod error;
mod eval;
#[cfg(feature = "experiments")]
mod experiments;
mod groups;
mod job;
mod join;
mod monitor;
mod output;
mod results;
mod run;
mod score;
mod source;
pub mod spelling;
mod store;
mod stored;
mod summary;
mod text;

pub use choice::Choice;
#[doc(hidden)]
pub use cli::main as command_line;
pub use db::{Dialect, Leftovers, Url};
pub use error::{Error, ErrorKind};
#[cfg(feature = "experiments")]
#[doc(hidden)]
pub use experiments::main as experiments;
pub use job::{Job, Source};
pub use results::{ClusteredRow, Clusters, Pair, Pairs, Row};
pub use store::Match;
pub use stored::Stored;
