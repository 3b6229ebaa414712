//! Writes the clusters of a run, all of them or those that an incremental run has touched.

use std::collections::BTreeSet;

use indicatif::HumanCount;
use rustc_hash::FxHashMap;

use super::erasure::Erasure;
use super::golden::Golden;
use super::identity::{self, Succession};
use super::index::Additions;
use super::manifest::Manifest;
use super::overview::{self, Overview};
use super::pairs::pair_cells;
use super::rows::{self, Before};
use super::target::Target;
use super::{embeddings, verdict_log};
use crate::db::{Cell, IdType, Role, StoredTables, number};
use crate::error::Result;
use crate::groups::Groups;
use crate::ids::{ClusterId, Id, RecordId, RowId, TextNumber};
use crate::job::Job;
use crate::join::{check_pair_count, row_pairs};
use crate::monitor::Monitor;
use crate::pipeline::Outcome;
use crate::score::ScoredPair;
use crate::spec::Emit;

/// A record with more rows than this lists only its first row in the table of pairs, which would otherwise be too large
/// to be useful.
const MOST_EQUAL_ROWS: usize = 100;

/// A run that is about to be stored.
pub(super) struct Draft {
    /// The result, whose clusters still count from 1.
    pub outcome: Outcome,
    pub before: Before,
    /// The number of each row's text in the index.
    pub text_numbers: Vec<TextNumber>,
    pub manifest: Manifest,
    pub additions: Additions,
    pub erasure: Erasure,
    /// For an incremental run, whether each row was clustered again. These rows make up whole clusters, both as stored
    /// and as they are now.
    pub redone: Option<Vec<bool>>,
    /// For an incremental run, whether each row is new or has changed.
    pub fresh: Vec<bool>,
}

impl Draft {
    pub(super) fn save(self, mut target: Target, job: &Job, monitor: &Monitor) -> Result<Outcome> {
        let Self { mut outcome, before, text_numbers, mut manifest, mut additions, erasure, redone, fresh } = self;
        // A full run follows `--prefer`, since the user has said which row is best.
        let prefer = &manifest.settings.score.prefer;
        let keeps_canonical = (redone.is_some() || prefer.is_empty())
            && target.manifest().is_none_or(|old| old.settings.score.prefer == *prefer);
        let last_id = target.last_cluster_id().max(before.last_cluster_id);
        let earlier = target.manifest().map(|old| old.remembered.verdicts()).unwrap_or_default();
        let overruled = outcome.overrides.overruled(&earlier, &outcome.rows);
        let numbered = (&mut outcome.cluster_of_row[..], &mut outcome.canonical_of_row[..]);
        let Succession { retired, last_cluster_id, mut summary, moved_by_verdicts } =
            identity::inherit(numbered, &before, last_id, keeps_canonical, &overruled)?;

        // A new model moves rows and deletes none.
        let has_new_model =
            target.manifest().is_some_and(|old| !old.is_current()) && summary.moved_rows > summary.deleted_rows;
        target.into.limit_change(
            summary.deleted_rows + summary.moved_rows - moved_by_verdicts,
            before.all().count() as u64 + before.unread_rows,
            "rows",
            has_new_model,
        )?;
        let listed = listed_rows(&outcome, monitor);
        // If there are too many pairs to write out afterwards, the run must stop before it stores anything.
        let counted = if job.emit == Emit::Pairs { &outcome.rows_of_record } else { &listed };
        check_pair_count(&job.join, row_pairs::count(counted, outcome.links.iter().map(ScoredPair::ends)))?;

        let golden = target.writes(Role::Golden).then(|| Golden::design(&mut target, &outcome, job)).transpose()?;
        // Stored rows that have their kept values in them, or have lost those, are all written again.
        let has_kept = target.tables.has_own(Role::Kept)?;
        let rewrites_rows =
            target.writes(Role::Kept) && !(has_kept && target.manifest().is_some_and(|old| old.has_kept_table));
        (manifest.has_golden, manifest.has_kept_table) = (golden.is_some(), target.writes(Role::Kept));
        manifest.has_lineage = target.writes(Role::Lineage);
        let (generation, writes_kept) = (manifest.generation, manifest.has_kept_table);
        let row_tables = if has_kept { &[Role::Rows, Role::Kept][..] } else { &[Role::Rows] };
        manifest.kept = outcome.rows.wanted.keeps_all.then(|| outcome.rows.wanted.kept.clone());
        manifest.text_columns.clone_from(&outcome.rows.wanted.text_columns);
        manifest.numbered.clone_from(&outcome.rows.numbered);
        manifest.readings.clone_from(&outcome.rows.wanted.readings);
        manifest.last_cluster_id = last_cluster_id;
        manifest.overview = Overview::new(&mut outcome, &text_numbers, &mut additions);
        manifest.remembered.set_verdicts(&outcome.overrides.verdicts);
        manifest.remembered.logged = target.logged;
        target.tables.name().clone_into(&mut summary.name);
        let is_afresh = target.tables.found(Role::Clusters).is_none();
        let is_redone = |row: RowId| redone.as_ref().is_none_or(|redone| redone[row]);
        summary.readers = monitor.step("store", || {
            target.write(manifest, monitor, |tables, ids| {
                let (clusters, texts) = make_room(tables, &before, &text_numbers, redone.as_deref())?.unzip();
                let texts = texts.filter(|_| !rewrites_rows);
                row_tables.iter().try_for_each(|role| match &texts {
                    Some(texts) => tables.delete(*role, "text_number", texts),
                    None => tables.clear(*role),
                })?;
                if let Some(golden) = &golden {
                    golden.write((tables, ids), &outcome.rows, clusters.as_deref(), is_redone)?;
                }
                let clusters = || cluster_rows(ids, &outcome, is_redone);
                let pairs = || pair_rows(ids, &outcome, &listed, is_redone);
                if redone.is_some() {
                    tables.load(Role::Clusters, clusters())?;
                    tables.load(Role::ScoredPairs, pairs())?;
                } else {
                    tables.replace(Role::Clusters, Some("cluster_id"), ids, clusters)?;
                    tables.replace(Role::ScoredPairs, Some("left_cluster_id"), ids, pairs)?;
                }
                if is_afresh {
                    tables.clear(Role::Retired)?;
                    tables.clear(Role::Index)?;
                }
                write_retired(tables, &retired)?;
                let is_written = |text| texts.as_ref().is_none_or(|texts| texts.binary_search(&text).is_ok());
                // The run may have seen only a part of a cluster that it has left alone.
                let unchanged = |row: RowId| {
                    let stored = before.of_row[row].filter(|_| fresh.get(row.index()) == Some(&false));
                    (stored.map(|it| it.fingerprint), stored.filter(|_| !is_redone(row)).map(|it| it.is_canonical))
                };
                rows::write(tables, &outcome, &text_numbers, writes_kept, is_written, unchanged)?;
                tables.clear_where(Role::Index, &format!("shelf = {}", overview::SECTION))?;
                additions.write(tables, generation)?;
                erasure.apply(tables, generation)?;
                if redone.is_none() {
                    tables.analyze(&[Role::Clusters, Role::ScoredPairs, Role::Rows, Role::Index])?;
                }
                Ok(())
            })
        })?;
        outcome.summary.stored = Some(summary);
        Ok(outcome)
    }
}

/// Deletes the clusters, pairs and index that will be written again. For an incremental run, returns the stored
/// clusters that it has redone and the texts of their rows, both sorted.
fn make_room(
    tables: &mut StoredTables,
    before: &Before,
    text_numbers: &[TextNumber],
    redone: Option<&[bool]>,
) -> Result<Option<(Vec<ClusterId>, Vec<TextNumber>)>> {
    let Some(redone) = redone else {
        return tables
            .clear_where(Role::Index, &format!("(shelf < {} OR shelf = {})", verdict_log::SECTION, embeddings::SECTION))
            .map(|()| None);
    };
    let rows = (0..redone.len()).filter(|row| redone[*row]);
    let stored = rows.clone().filter_map(|row| before.of_row[row]).chain(before.deleted.iter().copied());
    let clusters = Vec::from_iter(BTreeSet::from_iter(stored.clone().map(|row| row.cluster)));
    let texts = stored.map(|row| row.text_number).chain(rows.map(|row| text_numbers[row]));
    let texts = Vec::from_iter(BTreeSet::from_iter(texts));
    tables.delete(Role::Clusters, "cluster_id", &clusters)?;
    tables.delete(Role::ScoredPairs, "left_cluster_id", &clusters)?;
    tables.delete(Role::ScoredPairs, "right_cluster_id", &clusters)?;
    Ok(Some((clusters, texts)))
}

fn cluster_rows(ids: &IdType, outcome: &Outcome, is_wanted: impl Fn(RowId) -> bool) -> impl Iterator<Item = Vec<Cell>> {
    let name = |row: RowId| {
        let row = &outcome.rows.rows[row];
        [Cell::Text(outcome.rows.source_name(row).to_owned()), ids.cell(row.source, &row.id)]
    };
    RowId::below(outcome.rows.rows.len()).filter(move |row| is_wanted(*row)).map(move |row| {
        let cluster = Cell::Integer(outcome.cluster_of_row[row].0.into());
        name(row).into_iter().chain([cluster]).chain(name(outcome.canonical_of_row[row])).collect()
    })
}

/// The rows of each record that are listed in pairs.
pub(crate) fn listed_rows(outcome: &Outcome, monitor: &Monitor) -> Groups<RecordId, RowId> {
    let mut listed = Groups::default();
    for rows in outcome.rows_of_record.iter() {
        listed.push(rows.iter().copied().take(if rows.len() > MOST_EQUAL_ROWS { 1 } else { rows.len() }));
    }
    let linked =
        outcome.links.iter().flat_map(|pair| [pair.left, pair.right]).map(|record| outcome.rows_of_record.get(record));
    if let Some(rows) = linked.max_by_key(|rows| rows.len()).filter(|rows| rows.len() > MOST_EQUAL_ROWS) {
        monitor.warn(format!(
            "where more than {MOST_EQUAL_ROWS} rows are equal, such as the {} of {:?}, the first stands for all \
             in the table of pairs. The table of clusters has every row",
            HumanCount(rows.len() as u64),
            outcome.rows.rows[rows[0]].text
        ));
    }
    listed
}

fn pair_rows<'a>(
    ids: &'a IdType,
    outcome: &'a Outcome,
    listed: &'a Groups<RecordId, RowId>,
    is_wanted: impl Fn(RowId) -> bool,
) -> impl Iterator<Item = Vec<Cell>> {
    let pairs = row_pairs::list(listed, &outcome.links, ScoredPair::ends);
    pairs.filter(move |(left, right, _)| is_wanted(*left) || is_wanted(*right)).map(|(left, right, pair)| {
        let mut cells = pair_cells(&outcome.rows, ids, [left, right], pair.cosine);
        cells.push(Cell::Real(pair.score));
        cells.extend([left, right].map(|row| Cell::Integer(outcome.cluster_of_row[row].0.into())));
        cells
    })
}

/// Records the retired ids. Each points directly at a live id, so those whose successor has just been retired are
/// pointed at its successor.
fn write_retired(tables: &mut StoredTables, retired: &FxHashMap<ClusterId, Option<ClusterId>>) -> Result<()> {
    let mut rows: Vec<(ClusterId, Option<ClusterId>)> = Vec::new();
    tables.fetch(Role::Retired, ["retired_id, successor_id", "successor_id IS NOT NULL"], None, |cells| {
        if let Some(successor) = retired.get(&number(cells[1])?) {
            rows.push((number(cells[0])?, *successor));
        }
        Ok(())
    })?;
    tables.delete(Role::Retired, "retired_id", &rows.iter().map(|(id, _)| *id).collect::<Vec<_>>())?;
    rows.extend(retired.iter().map(|(id, successor)| (*id, *successor)));
    rows.sort_unstable();
    let cell = |id: ClusterId| Cell::Integer(id.0.into());
    tables
        .load(Role::Retired, rows.into_iter().map(|(id, successor)| vec![cell(id), successor.map_or(Cell::Null, cell)]))
}
