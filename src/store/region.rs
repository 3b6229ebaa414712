//! The rows around a change: the new and changed rows, and the stored rows of some texts and clusters.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::changes::Compared;
use super::rows::{self, Before, StoredRow};
use crate::db::{Role, StoredTables};
use crate::error::Result;
use crate::ids::{ClusterId, TextNumber};
use crate::job::Job;
use crate::source::{Row, Rows};
use crate::text::normalise;

/// It has all current rows of each of its texts.
pub(super) struct Region<'a> {
    job: &'a Job,
    /// The new and changed rows, and what is stored of them and of the deleted ones.
    pub changes: Compared,
    /// The changed and deleted rows as they were stored.
    pub gone: Vec<Row>,
    outdated_ids: FxHashSet<(u32, Box<str>)>,
    unchanged: Vec<(Row, StoredRow)>,
    texts: BTreeSet<TextNumber>,
    /// The clusters that are here with all those that they have links to.
    surrounded: BTreeSet<ClusterId>,
    reads_kept: bool,
}

fn is_among(column: &str, clusters: &[ClusterId]) -> String {
    format!("{column} IN ({})", Vec::from_iter(clusters.iter().map(ToString::to_string)).join(","))
}

impl<'a> Region<'a> {
    /// Starts with the changes among some rows, and the texts and clusters that those have left.
    pub(super) fn new(tables: &mut StoredTables, job: &'a Job, all: &Compared, reads_kept: bool) -> Result<Self> {
        let fresh = all.rows.rows.iter().zip(&all.before.of_row).zip(&all.fresh).filter(|(_, is_fresh)| **is_fresh);
        let (rows, of_row): (Vec<Row>, Vec<_>) = fresh.map(|((row, stored), _)| (row.clone(), *stored)).unzip();
        let outdated_ids =
            rows.iter().map(|row| (row.source, row.id.clone())).chain(all.before.deleted_ids.iter().cloned()).collect();
        let before = Before { of_row, deleted: all.before.deleted.clone(), ..Before::default() };
        let (mut texts, clusters): (Vec<_>, Vec<_>) = before.all().map(|row| (row.text_number, row.cluster)).unzip();
        // The rows that take no part in the join share a number, and are stored together as those of a text are.
        let is_unjoined = |row: &Row| row.block.is_none() || normalise(row.matched_text()).is_empty();
        texts.extend(rows.iter().any(is_unjoined).then_some(TextNumber::NONE));
        let changes = Compared { fresh: vec![true; rows.len()], rows: all.rows.with(rows), before };
        let (gone, unchanged, surrounded) = Default::default();
        let mut region =
            Self { job, changes, gone, outdated_ids, unchanged, texts: BTreeSet::new(), surrounded, reads_kept };
        region.add_texts(tables, texts)?;
        region.surround(tables, clusters)?;
        Ok(region)
    }

    /// Returns whether any of the texts was new.
    pub(super) fn add_texts(
        &mut self,
        tables: &mut StoredTables,
        texts: impl IntoIterator<Item = TextNumber>,
    ) -> Result<bool> {
        let mut new = Vec::from_iter(texts.into_iter().filter(|text| self.texts.insert(*text)));
        new.sort_unstable();
        let wanted = self.changes.rows.wanted.clone();
        let (mut rows, stored) = rows::read(tables, self.job, wanted, Some((&new, 0..i32::MAX.cast_unsigned())))?;
        if self.reads_kept {
            rows::read_kept(tables, &mut rows, Some(&new))?;
        }
        for (row, stored) in rows.rows.into_iter().zip(stored) {
            match self.outdated_ids.contains(&(row.source, row.id.clone())) {
                true => self.gone.push(row),
                false => self.unchanged.push((row, stored)),
            }
        }
        Ok(!new.is_empty())
    }

    /// Adds the texts of all rows of some clusters. No index has those, so the database goes through the stored rows.
    pub(super) fn add_clusters(&mut self, tables: &mut StoredTables, clusters: &[ClusterId]) -> Result<bool> {
        if clusters.is_empty() {
            return Ok(false);
        }
        let texts = tables.numbers(Role::Rows, "text_number", &is_among("cluster_id", clusters))?;
        self.add_texts(tables, texts)
    }

    /// Adds some clusters, and those to which they have stored links. Returns whether any text was new.
    pub(super) fn surround(
        &mut self,
        tables: &mut StoredTables,
        clusters: impl IntoIterator<Item = ClusterId>,
    ) -> Result<bool> {
        let new = Vec::from_iter(clusters.into_iter().filter(|cluster| self.surrounded.insert(*cluster)));
        let mut all = new.clone();
        for [own, other] in [["left_cluster_id", "right_cluster_id"], ["right_cluster_id", "left_cluster_id"]] {
            for some in new.chunks(2_000) {
                let condition = format!("{} AND {own} <> {other}", is_among(own, some));
                all.extend(tables.numbers::<ClusterId>(Role::ScoredPairs, other, &condition)?);
            }
        }
        self.add_clusters(tables, &all)
    }

    /// A copy of the rows, in the order of a job's.
    pub(super) fn compared(&self) -> Compared {
        let Compared { rows, before, .. } = &self.changes;
        let fresh = rows.rows.iter().zip(&before.of_row).map(|(row, stored)| (row, *stored, true));
        let mut all =
            Vec::from_iter(fresh.chain(self.unchanged.iter().map(|(row, stored)| (row, Some(*stored), false))));
        all.par_sort_by(|a, b| a.0.order(b.0));
        let (of_row, fresh) = all.iter().map(|(_, stored, is_fresh)| (*stored, *is_fresh)).unzip();
        let rows: Rows = rows.with(all.into_par_iter().map(|(row, ..)| Row { member: None, ..row.clone() }).collect());
        Compared { rows, before: Before { of_row, deleted: before.deleted.clone(), ..Before::default() }, fresh }
    }
}
