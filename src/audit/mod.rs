//! `textjoin audit`: draws pairs to judge, and estimates from the answers how good a result is. `docs/audit.md` has the method.

mod estimate;
mod population;
mod sample;

pub(crate) use estimate::{Estimate, Interval};
pub(crate) use population::{Fate, Population};
