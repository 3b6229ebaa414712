//! `textjoin review`: a scored job that stays in memory, while a reviewer searches it and gives verdicts.
//!
//! The job is scored once, without its overrides. A verdict then changes only the clusters around its rows.

mod actions;
mod clusters;
mod override_file;
mod questions;
mod regroup;
mod search;
mod session;
mod verdicts;
mod why;

pub(crate) use actions::Effect;
pub(crate) use clusters::Clusters;
pub(crate) use session::{Preview, Session};
pub(crate) use verdicts::VerdictStore;
