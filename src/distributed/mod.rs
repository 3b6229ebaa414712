//! A run whose rows stay on Spark. `docs/spark.md` lists its steps.
//!
//! The [`driver`] sends the statements of `queries/spark/run`. Those move rows between pieces, and pipe each piece through
//! textjoin on an executor, which does one [task](worker) with the code of a run on one machine.

mod brief;
mod clustering;
mod driver;
mod fitting;
mod keys;
mod line;
mod pairing;
mod piece;
mod reading;
mod result;
mod scoring;
mod steps;
mod storing;
mod worker;

pub(crate) use result::Finished;
pub(crate) use steps::run;
pub(crate) use worker::work;
