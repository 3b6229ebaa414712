//! Results that stay in the user's database: `--into`, `--incremental`, `lookup`, and `explain` on them.
//!
//! `docs/stored-format.md` describes what is kept.

mod explain;
mod forget;
mod full;
mod golden;
mod identity;
mod incremental;
mod index;
mod indexed;
mod key_index;
mod lookup;
mod manifest;
mod neighbours;
mod pairs;
mod reader;
mod rebuild;
mod reviewed;
mod rows;
mod save;
mod section;
mod settings;
mod target;
mod verdict_log;

pub(crate) use forget::forget_dropped;
pub use lookup::{Answer, Match};
pub(crate) use lookup::{Lookup, LookupOptions, Query};
pub(crate) use pairs::{join, join_remotely};
pub(crate) use reader::Reader;

pub(crate) use reviewed::Reviewed;

use self::settings::Settings;
use self::target::Target;
use crate::db::Role;
use crate::error::{Error, Result};
use crate::job::{Job, Placement};
use crate::monitor::Monitor;
use crate::pipeline::Outcome;
use crate::spec::{Emit, Spec};

/// `run --into`. The job is that of the spec, whose options are stored with the result.
pub(crate) fn run(spec: &Spec, job: &Job, into: &Placement, monitor: &Monitor) -> Result<Outcome> {
    let mut roles = vec![Role::Clusters, Role::ScoredPairs, Role::Retired];
    let has_golden = job.emit == Emit::Golden || !job.rules.merge.is_empty();
    roles.extend(has_golden.then_some(Role::Golden));
    roles.extend(job.sources.iter().any(|source| !source.keep.is_empty()).then_some(Role::Kept));
    let mut target = monitor.step("check", || Target::open(job, into, &roles, monitor))?;
    if !has_golden && target.manifest().is_some() && target.tables.has_own(Role::Golden)? {
        monitor.warn(format!(
            "{}_golden is not kept current without --merge or --emit golden. Give the flag again, or drop the table",
            into.name
        ));
    }
    let (settings, mut job) = (Settings::of(spec, job), job.clone());
    let has_log = target.manifest().is_some() && target.tables.found(Role::Index).is_some();
    let log = if has_log { verdict_log::read(&mut target.tables)? } else { Vec::new() };
    target.logged = log.len();
    target.manifest().into_iter().for_each(|manifest| manifest.remembered.complete(&mut job, &log));
    match target.manifest().cloned() {
        Some(manifest) if into.is_incremental && target.is_whole()? => {
            let rules = incremental::check(&job, &settings, &manifest, monitor)?;
            match manifest.is_current() {
                true => incremental::run(&job, rules, target, manifest, monitor),
                false => full::run(&job, settings, target, Some(&manifest), monitor),
            }
        }
        _ => {
            if into.is_incremental {
                let state =
                    if target.manifest().is_some() { "lacks a table or some rows" } else { "is not stored yet" };
                monitor.warn(format!("{} {state}, so this is a full run", into.name));
            }
            full::run(&job, settings, target, None, monitor)
        }
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!(
        "the record of the stored result is damaged ({cause}). Restore the tables textjoin_* from a backup, \
         or store the result under another name"
    ))
}
