//! The tables of a result. They are checked and locked before the work, and written after it.

use std::collections::BTreeMap;

use indicatif::HumanCount;

use super::manifest::Manifest;
use super::verdict_log;
use crate::db::{IdType, Role, StoredTables};
use crate::error::{Error, Result};
use crate::ids::ClusterId;
use crate::job::{Job, Placement, origins};
use crate::monitor::Monitor;
use crate::source::key_column;

impl Placement {
    /// Refuses a change that exceeds `--max-change`. `what` names the stored items in the plural. `has_new_model` says that
    /// the result was stored with an earlier version of the model.
    pub(crate) fn limit_change(&self, changed: u64, stored: u64, what: &str, has_new_model: bool) -> Result<()> {
        let share = changed as f64 / stored.max(1) as f64;
        if share <= self.max_change + 1e-12 {
            return Ok(());
        }
        let remedy = if has_new_model {
            "It was stored by an earlier textjoin, and this one fits a new model, which clusters differently. \
             To accept that, run once with"
        } else {
            "Check the sources, or allow it with"
        };
        Err(Error::refused(format!(
            "{} of the {} stored {what} of {} would vanish or move, which is more than --max-change {}%. The stored \
             result stays. {remedy} --max-change {}%",
            HumanCount(changed),
            HumanCount(stored),
            self.name,
            crate::text::round9(100.0 * self.max_change),
            (100.0 * share).ceil()
        )))
    }
}

pub(super) struct Target {
    pub tables: StoredTables,
    pub ids: IdType,
    roles: Vec<Role>,
    /// This is also set for a result whose table has been dropped.
    last_manifest: Option<Manifest>,
    pub into: Placement,
    /// How many entries of the log of reviews the run has read.
    pub logged: usize,
}

impl Target {
    /// The first of the `roles` is that of the result's main table.
    pub(super) fn open(job: &Job, into: &Placement, roles: &[Role], monitor: &Monitor) -> Result<Self> {
        let mut tables = StoredTables::open(&into.url, &into.name, monitor)?;
        tables.lock()?;
        let last_manifest = Manifest::read(&mut tables)?;
        if let Some(manifest) = last_manifest.as_ref().filter(|manifest| manifest.main_role() != roles[0])
            && tables.look_for(manifest.main_role())?
        {
            let command = if manifest.is_join { "join" } else { "run" };
            return Err(Error::usage(format!(
                "{} was stored by `{command}`, whose tables have other columns. Give --into another name, or '' for none",
                into.name
            )));
        }
        for role in roles.iter().chain(&Role::SHARED) {
            tables.look_for(*role)?;
        }
        tables.check_rights(roles)?;
        let keys: Vec<_> = job.sources.iter().map(|source| key_column(source, monitor)).collect::<Result<_>>()?;
        let (origins, all) = (origins(&job.sources)?, [roles, &Role::SHARED].concat());
        let has_stored_rows = last_manifest.as_ref().is_some_and(|manifest| !manifest.is_join);
        tables.check_readers(&all, roles[0] == Role::Clusters && !has_stored_rows, &origins, monitor)?;
        let granted = last_manifest.as_ref().map_or(&[][..], |manifest| &manifest.default_readers);
        tables.plan_grants(&all, granted, &origins, monitor)?;
        let mut ids = fitting_type(&tables, roles, IdType::shared(&into.url, &keys))?;
        for (source, key) in (0..).zip(&keys) {
            if let Some(key) = key.as_ref().filter(|key| *key.url == into.url) {
                ids.note_exceptions(source, key, &mut tables.connection)?;
            }
        }
        Ok(Self { tables, ids, roles: roles.to_vec(), last_manifest, into: into.clone(), logged: 0 })
    }

    /// The stored manifest. A result whose main table the user has dropped starts afresh, and so has none.
    pub(super) fn manifest(&self) -> Option<&Manifest> {
        self.last_manifest.as_ref().filter(|_| self.tables.found(self.roles[0]).is_some())
    }

    pub(super) fn has_rows(&self) -> bool {
        self.tables.found(Role::Rows).is_some()
    }

    pub(super) fn writes(&self, role: Role) -> bool {
        self.roles.contains(&role)
    }

    /// Whether all tables that an incremental run builds on are there, and nobody has emptied one.
    pub(super) fn is_whole(&mut self) -> Result<bool> {
        let mut needed = self
            .roles
            .iter()
            .chain(&Role::SHARED)
            .filter(|role| ![Role::Golden, Role::Lineage, Role::Kept].contains(role));
        if needed.any(|role| self.tables.found(*role).is_none()) {
            return Ok(false);
        }
        let has_index = self.tables.count(Role::Index, &format!("shelf < {}", verdict_log::SECTION))? > 0;
        Ok(has_index && self.tables.count(Role::Clusters, "1 = 1")? == self.tables.count(Role::Rows, "1 = 1")?)
    }

    /// The highest id so far. It outlives a dropped result, because the user's other tables may still hold its ids.
    pub(super) fn last_cluster_id(&self) -> ClusterId {
        self.last_manifest.as_ref().map_or(ClusterId(0), |manifest| manifest.last_cluster_id)
    }

    pub(super) fn next_generation(&self) -> u32 {
        self.last_manifest.as_ref().map_or(0, |manifest| manifest.generation) + 1
    }

    /// Stores the manifest and whatever `work` writes, in one transaction. Returns the other users who may read the
    /// copies of the texts.
    pub(super) fn write(
        mut self,
        mut manifest: Manifest,
        monitor: &Monitor,
        work: impl FnOnce(&mut StoredTables, &IdType) -> Result<()>,
    ) -> Result<Vec<String>> {
        let creates = self.roles.iter().any(|role| self.tables.found(*role).is_none());
        let grants = self.tables.grants.clone();
        manifest.default_readers = grants.granted;
        let (name, generation) = (self.tables.name().to_owned(), self.next_generation() - 1);
        let (all, mut readers) = ([&self.roles[..], &Role::SHARED].concat(), Vec::new());
        let written = self.tables.change(&self.roles, &self.ids, |tables| {
            if Manifest::read(tables)?.map_or(0, |manifest| manifest.generation) != generation {
                return Err(Error::refused("another run has written it meanwhile, and its result stays. Run again"));
            }
            work(tables, &self.ids)?;
            readers = tables.readers(&all)?;
            manifest.write(tables)
        });
        if written.is_ok() && !creates && manifest.changes_since == 0 {
            // The result is stored, so the run has succeeded whatever becomes of this.
            let _ = self.tables.reclaim(&all);
        }
        self.tables.connection.close();
        written.map_err(|error| error.within(format!("storing {name}")))?;
        for (users, outcome) in [(grants.withheld, "do not apply"), (grants.revoked, "no longer apply")] {
            if !users.is_empty() {
                monitor.warn(format!(
                    "{} cannot read all of the sources, so their default privileges {outcome} to the tables of {name}. \
                     Grant SELECT on those that they are meant to read",
                    users.join(", ")
                ));
            }
        }
        if creates && !readers.is_empty() {
            monitor.warn(format!(
                "the tables of {name} and the tables textjoin_* hold copies of the sources' text, and {} can read some \
                 of them. If that is not meant, revoke it, or store the result in a schema of its own",
                readers.join(", ")
            ));
        }
        Ok(readers)
    }
}

/// The type for the id columns. Existing columns keep their type, because views may depend on it, so this fails if that
/// type cannot hold the `wanted` one.
fn fitting_type(tables: &StoredTables, roles: &[Role], wanted: IdType) -> Result<IdType> {
    let (mut fitting, mut too_narrow) = (None, BTreeMap::new());
    for (role, table) in roles.iter().filter_map(|role| Some((role, tables.found(*role)?))) {
        for column in table.columns.iter().filter(|column| role.id_columns().contains(&column.name.as_str())) {
            let existing = IdType::of(tables.connection.dialect(), column);
            if !existing.holds(&wanted) {
                let example = format!("{}.{} is {:?}", table.name, column.name, existing.declared());
                too_narrow.entry(*role).or_insert(example);
            }
            fitting.get_or_insert(existing);
        }
    }
    let Some(example) = too_narrow.values().next() else { return Ok(fitting.unwrap_or(wanted)) };
    let statements = too_narrow.keys().map(|role| Some(format!("\n  {};", tables.retype(*role, &wanted)?)));
    let remedy = match statements.collect::<Option<String>>() {
        Some(statements) => {
            format!("Alter all id columns as follows, which keeps the cluster ids, and run again:{statements}")
        }
        None => "Alter the id columns of the result's tables, or choose another name".to_owned(),
    };
    Err(Error::failed(format!("the ids are now of the type {:?}, and {example}. {remedy}", wanted.declared())))
}
