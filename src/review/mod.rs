//! `textjoin review`: a scored job that stays in memory, while a reviewer searches it and gives verdicts.
//!
//! Verdicts change no score, so the job is scored once. After each verdict the pipeline clusters the rows around it again.

mod actions;
mod clusters;
mod matches;
pub(crate) mod override_file;
mod questions;
mod search;
mod session;
mod verdicts;
mod views;

pub(crate) use actions::{Effect, Undo};
pub(crate) use clusters::Clusters;
pub(crate) use session::Session;
pub(crate) use verdicts::VerdictStore;
pub(crate) use views::Preview;
