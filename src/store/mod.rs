//! Results that stay in the user's database: `--into`, `--incremental`, `lookup`, and `explain` on them.
//!
//! `docs/stored-format.md` describes what is kept.

mod changes;
mod embeddings;
mod erasure;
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
mod nearby;
mod neighbours;
mod overview;
mod pairs;
mod reader;
mod rebuild;
mod region;
mod reviewed;
mod rows;
mod save;
mod section;
mod settings;
mod target;
mod verdict_log;

pub(crate) use forget::forget_dropped;
pub(crate) use identity::keep_canonical_rows;
pub use lookup::{Answer, Match};
pub(crate) use lookup::{Lookup, LookupOptions, Query};
pub(crate) use pairs::{join, join_remotely};
pub(crate) use reader::Reader;

pub(crate) use reviewed::LastRun;
pub(crate) use save::listed_rows;
pub(crate) use settings::Settings;

use self::manifest::Manifest;
use self::target::Target;
use crate::db::{Role, StoredTables};
use crate::error::{Error, Result};
use crate::job::{Job, Placement};
use crate::monitor::Monitor;
use crate::pipeline::Outcome;
use crate::spec::Spec;

/// `run --into`. The job is that of the spec, whose options are stored with the result.
pub(crate) fn run(spec: &Spec, job: &Job, into: &Placement, monitor: &Monitor) -> Result<Outcome> {
    let mut roles = vec![Role::Clusters, Role::ScoredPairs, Role::Retired];
    roles.extend(job.rules.merges.then_some(Role::Golden));
    roles.extend(job.rules.has_lineage.then_some(Role::Lineage));
    roles.extend(job.sources.iter().any(|source| !source.keep.is_empty()).then_some(Role::Kept));
    let mut target = monitor.step("check", || Target::open(job, into, &roles, monitor))?;
    for (role, suffix, flag) in
        [(Role::Golden, "golden", "--merge or --emit golden"), (Role::Lineage, "lineage", "--lineage")]
    {
        if !target.writes(role) && target.manifest().is_some() && target.tables.has_own(role)? {
            monitor.warn(not_kept_current(&format!("{}_{suffix}", into.name), flag));
        }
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

/// Gives a spec that names no text what its stored result was made with: the keys, on which the cluster ids rest, and for an
/// incremental run all that was chosen. Returns whether that leaves nothing to choose.
pub(crate) fn recall_columns(spec: &mut Spec, monitor: &Monitor) -> Result<bool> {
    // A result on Spark keeps no settings.
    let Some(into) = Placement::check(spec)?.filter(|_| !spec.stays_on_spark()) else { return Ok(false) };
    let mut tables = StoredTables::open(&into.url, &into.name, monitor)?;
    let manifest = Manifest::read(&mut tables)?.filter(|manifest| !manifest.is_join);
    let is_there = manifest.is_some() && tables.has_own(Role::Clusters)?;
    tables.connection.close();
    Ok(manifest.filter(|_| is_there).is_some_and(|manifest| manifest.settings.recall_columns(spec)))
}

/// The warning about a table of a result that this run does not write.
pub(crate) fn not_kept_current(table: &str, flag: &str) -> String {
    format!("{table} is not kept current without {flag}. Give the flag again, or drop the table")
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!(
        "the record of the stored result is damaged ({cause}). Restore the tables textjoin_* from a backup, \
         or store the result under another name"
    ))
}
