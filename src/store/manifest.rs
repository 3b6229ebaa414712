//! A stored result's row in `textjoin_jobs`.
//!
//! These types and those of `settings` are the stored format, and nothing else is serialized into it.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::damaged;
use super::embeddings::Shelf;
use super::index::Index;
use super::overview::Overview;
use super::settings::{Remembered, Settings};
use crate::db::{Cell, FORMAT, Role, StoredTables};
use crate::error::Result;
use crate::ids::ClusterId;
use crate::job::Job;
use crate::source::{Readings, Wanted};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    /// Counts the runs that wrote the result.
    pub generation: u32,
    /// Whether `join` made the result, which then has only pairs.
    pub is_join: bool,
    pub settings: Settings,
    pub remembered: Remembered,
    /// The highest id that a cluster has ever had.
    pub last_cluster_id: ClusterId,
    pub index: Index,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub embeddings: Option<Shelf>,
    /// It is there if the next incremental run can do without reading all rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overview: Option<Overview>,
    /// The scorer's own JSON.
    pub model: Option<Box<RawValue>>,
    /// The format in which the model and the keys were derived from the rows. Results of format 1 name none.
    #[serde(default)]
    pub format: usize,
    /// The kept columns of the stored rows, where `--keep '*'` chose them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept: Option<Vec<String>>,
    /// For each source, the columns that made its text, also where the job has named none.
    #[serde(default)]
    pub text_columns: Vec<Vec<String>>,
    /// The sources whose ids are row numbers.
    #[serde(default)]
    pub numbered: Vec<u32>,
    /// What the values of the stored rows mean.
    #[serde(default)]
    pub readings: Readings,
    /// Whether the kept values are in a table of their own, and not in the stored rows.
    #[serde(default)]
    pub has_kept_table: bool,
    /// Whether the last run wrote the merged rows.
    #[serde(default)]
    pub has_golden: bool,
    #[serde(default)]
    pub has_lineage: bool,
    /// The users whom default privileges let read the result, because they can read its sources.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub default_readers: Vec<String>,
    pub rows_at_full_run: u64,
    /// The new, changed and deleted rows of all incremental runs since the last full run.
    pub changes_since: u64,
}

impl Manifest {
    pub(super) fn read(tables: &mut StoredTables) -> Result<Option<Self>> {
        Self::checked_json(tables)?.as_deref().map(Self::parse).transpose()
    }

    /// Whether this release can use the stored model and keys as they are.
    pub(super) fn is_current(&self) -> bool {
        self.format == FORMAT
    }

    pub(super) fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(damaged)
    }

    /// Checks the format and the table first.
    pub(super) fn checked_json(tables: &mut StoredTables) -> Result<Option<String>> {
        let is_there = tables.format()? > 0 && (tables.found(Role::Jobs).is_some() || tables.look_for(Role::Jobs)?);
        if is_there { Self::json(tables) } else { Ok(None) }
    }

    pub(super) fn json(tables: &mut StoredTables) -> Result<Option<String>> {
        let mut json = None;
        tables.fetch(Role::Jobs, ["record", "1 = 1"], None, |cells| {
            json = Some(cells[0].unwrap_or_default().to_owned());
            Ok(())
        })?;
        Ok(json)
    }

    pub(super) fn write(&self, tables: &mut StoredTables) -> Result<()> {
        let (job, name) = (Cell::Integer(tables.job()), Cell::Text(tables.name().to_owned()));
        let manifest = Cell::Text(serde_json::to_string(self).map_err(damaged)?);
        tables.clear(Role::Jobs)?;
        tables.load(Role::Jobs, [vec![job, name, Cell::Integer(self.generation.into()), manifest]].into_iter())
    }

    /// The columns whose values the stored rows have.
    pub(super) fn wanted(&self, job: &Job) -> Wanted {
        let wanted = Wanted::of(job);
        Wanted {
            kept: self.kept.clone().unwrap_or(wanted.kept),
            readings: self.readings.clone(),
            keeps_all: self.kept.is_some(),
            text_columns: self.text_columns.clone(),
            ..wanted
        }
    }

    /// The result's main table. If the user drops it, the result counts as deleted.
    pub(super) fn main_role(&self) -> Role {
        if self.is_join { Role::Pairs } else { Role::Clusters }
    }
}
