//! `join --into`: only the table of pairs.

use std::hash::BuildHasher;

use rustc_hash::FxHashSet;

use super::manifest::Manifest;
use super::settings::Settings;
use super::target::Target;
use crate::db::{Cell, IdType, RemoteTable, Role, Selected, StoredTables};
use crate::error::Result;
use crate::ids::RowId;
use crate::job::{Job, Placement};
use crate::join::{Joined, Remote, check_pair_count};
use crate::monitor::Monitor;
use crate::source::Rows;
use crate::spec::Spec;
use crate::summary::StoredPairs;

pub(crate) fn join(spec: &Spec, job: &Job, into: &Placement, monitor: &Monitor) -> Result<Joined> {
    let mut target = monitor.step("check", || Target::open(job, into, &[Role::Pairs], monitor))?;
    let mut joined = crate::join::join(job, monitor)?;
    let summary = monitor.step("store", || {
        let (stored, vanished) = count_vanished(&mut target.tables, &joined)?;
        into.limit_change(vanished, stored, "pairs", false)?;
        let name = format!("{}_pairs", target.tables.name());
        let generation = target.next_generation();
        let (settings, last_cluster_id) = (Settings::of(spec, job), target.last_cluster_id());
        let readers = target.write(
            Manifest { generation, is_join: true, settings, last_cluster_id, ..Manifest::default() },
            monitor,
            |tables, ids| {
                [Role::Rows, Role::Index].into_iter().try_for_each(|role| tables.clear(role))?;
                tables.replace(Role::Pairs, None, ids, || {
                    joined
                        .row_pairs()
                        .map(|(left, right, pair)| pair_cells(&joined.rows, ids, [left, right], pair.cosine))
                })?;
                tables.analyze(&[Role::Pairs])
            },
        )?;
        let new_pairs = joined.summary.pairs.saturating_sub(stored - vanished);
        Ok(StoredPairs { name, new_pairs, vanished_pairs: vanished, readers })
    })?;
    joined.summary.stored_pairs = Some(summary);
    Ok(joined)
}

/// Stores the pairs of a join on Spark with `--in-database`, where they never reach the driver.
pub(crate) fn join_remotely(job: &Job, into: &Placement, monitor: &Monitor) -> Result<Joined> {
    let mut remote = Remote::open(job, monitor)?;
    let table = monitor.step("check", || RemoteTable::open(remote.workspace(), &into.name, Role::Pairs))?;
    let mut summary = remote.join()?;
    check_pair_count(&job.join, summary.pairs)?;
    monitor.step("store", || remote.draft(&table))?;
    let (stored, vanished_pairs) = monitor.step("compare", || table.count_vanished(remote.workspace()))?;
    into.limit_change(vanished_pairs, stored, "pairs", false)?;
    monitor.step("store", || RemoteTable::publish([&table], remote.workspace()))?;
    let new_pairs = summary.pairs.saturating_sub(stored - vanished_pairs);
    summary.stored_pairs =
        Some(StoredPairs { name: table.name.to_string(), new_pairs, vanished_pairs, readers: Vec::new() });
    Ok(Joined::without_pairs(summary))
}

/// Counts the stored pairs, and those of them that the join no longer finds.
fn count_vanished(tables: &mut StoredTables, joined: &Joined) -> Result<(u64, u64)> {
    let Some(table) = tables.found(Role::Pairs).cloned() else { return Ok((0, 0)) };
    let hasher = std::hash::RandomState::new();
    let name = |row: RowId| &joined.rows.rows[row];
    let name = |row| hasher.hash_one((joined.rows.source_name(name(row)), &*name(row).id));
    let found: FxHashSet<u64> = joined.row_pairs().map(|(left, right, _)| name(left) ^ name(right)).collect();
    let ends = table.columns.iter().filter(|column| column.name.ends_with("_source") || column.name.ends_with("_id"));
    let select = tables.connection.dialect().select(&table.name, &ends.map(Selected::Column).collect::<Vec<_>>(), None);
    let (mut stored, mut vanished) = (0, 0);
    tables.connection.read(&select, &[], |cells| {
        let names = cells.as_chunks().0.iter().take(2);
        let names = names.map(|[source, id]| hasher.hash_one((source.unwrap_or_default(), id.unwrap_or_default())));
        stored += 1;
        vanished += u64::from(!found.contains(&names.fold(0, |pair, name| pair ^ name)));
        Ok(())
    })?;
    Ok((stored, vanished))
}

pub(super) fn pair_cells(rows: &Rows, ids: &IdType, pair: [RowId; 2], cosine: f64) -> Vec<Cell> {
    let pair = pair.map(|row| &rows.rows[row]);
    let names =
        pair.iter().flat_map(|row| [Cell::Text(rows.source_name(row).to_owned()), ids.cell(row.source, &row.id)]);
    // Postgres cannot store NUL.
    let texts = pair.iter().map(|row| Cell::Text(row.text.replace('\0', "␀")));
    names.chain([Cell::Real(cosine)]).chain(texts).collect()
}
