//! Gives the current clusters the ids and the canonical rows of the stored ones.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::rows::{Before, StoredRow};
use crate::error::{Error, Result};
use crate::ids::{ClusterId, Id, RowId, TextNumber};
use crate::pipeline::Outcome;
use crate::summary::StoredSummary;

/// What became of the stored clusters.
pub(super) struct Succession {
    /// The ids that are no longer in use. Each maps to the cluster that now has most of its rows, if any are left.
    pub retired: FxHashMap<ClusterId, Option<ClusterId>>,
    pub last_cluster_id: ClusterId,
    pub summary: StoredSummary,
    /// The moved rows whose old or new cluster has a row with a new verdict.
    pub moved_by_verdicts: u64,
}

/// The rows that a stored cluster and a current one share.
struct Overlap {
    old: ClusterId,
    new: usize,
    rows: u32,
    canonical: Option<RowId>,
}

/// The counts of a stored or a current cluster.
#[derive(Clone, Copy, Default)]
struct ClusterCounts {
    rows: u32,
    /// How many clusters of the other run it shares rows with.
    overlaps: u32,
    /// The cluster of the other run that has its id.
    partner: Option<ClusterId>,
}

/// Replaces cluster numbers, which count from 1, by stable ids. `overruled` are the rows that have new verdicts.
///
/// The largest overlaps go first, so on a merge or a split the larger part keeps the id. A tie goes to the older id,
/// and then to the part with the canonical row.
pub(super) fn inherit(
    (clusters, canonical_of_row): (&mut [ClusterId], &mut [RowId]),
    before: &Before,
    last_id: ClusterId,
    keeps_canonical: bool,
    overruled: &[RowId],
) -> Result<Succession> {
    let overlaps = overlaps(clusters, before);
    let judged_old = FxHashSet::from_iter(overruled.iter().filter_map(|row| Some(before.of_row[*row]?.cluster)));
    let (judged_new, mut moved_by_verdicts) =
        (FxHashSet::from_iter(overruled.iter().map(|row| clusters[*row].index() - 1)), 0);
    let mut old: FxHashMap<ClusterId, ClusterCounts> = FxHashMap::default();
    before.all().for_each(|row| old.entry(row.cluster).or_default().rows += 1);
    let mut new = vec![ClusterCounts::default(); clusters.iter().max().map_or(0, |last| last.index())];
    clusters.iter().for_each(|cluster| new[cluster.index() - 1].rows += 1);

    let (mut summary, mut canonical) = (StoredSummary::default(), vec![None; new.len()]);
    let mut heirs: FxHashMap<ClusterId, usize> = FxHashMap::default();
    for overlap in &overlaps {
        let (stored, current) = (old.entry(overlap.old).or_default(), &mut new[overlap.new]);
        (stored.overlaps, current.overlaps) = (stored.overlaps + 1, current.overlaps + 1);
        if stored.partner.is_none() && current.partner.is_none() {
            (stored.partner, current.partner) = (Some(ClusterId::at(overlap.new + 1)), Some(overlap.old));
            summary.changed_clusters += u64::from(stored.rows.max(current.rows) > overlap.rows);
            canonical[overlap.new] = overlap.canonical.or(canonical[overlap.new]);
        } else {
            summary.moved_rows += u64::from(overlap.rows);
            let is_judged = judged_old.contains(&overlap.old) || judged_new.contains(&overlap.new);
            moved_by_verdicts += u64::from(overlap.rows) * u64::from(is_judged);
            canonical[overlap.new] = canonical[overlap.new].or(overlap.canonical);
            heirs.entry(overlap.old).or_insert(overlap.new);
        }
    }

    let mut last_cluster_id = last_id;
    let mut next_id = || {
        let used_up = || Error::refused("the cluster ids are used up. Store the result under another name");
        last_cluster_id.0 = last_cluster_id.0.checked_add(1).ok_or_else(used_up)?;
        Ok(last_cluster_id)
    };
    let ids: Vec<ClusterId> =
        new.iter().map(|current| current.partner.map_or_else(&mut next_id, Ok)).collect::<Result<_>>()?;
    for (cluster, chosen) in clusters.iter_mut().zip(canonical_of_row) {
        *chosen = canonical[cluster.index() - 1].filter(|_| keeps_canonical).unwrap_or(*chosen);
        *cluster = ids[cluster.index() - 1];
    }

    let gone = old.iter().filter(|(_, stored)| stored.partner.is_none());
    let retired: FxHashMap<_, _> = gone.map(|(id, _)| (*id, heirs.get(id).map(|heir| ids[*heir]))).collect();
    summary.new_clusters = (last_cluster_id.0 - last_id.0).into();
    summary.merged_clusters = new.iter().filter(|current| current.overlaps > 1).count() as u64;
    summary.split_clusters = old.values().filter(|stored| stored.overlaps > 1).count() as u64;
    summary.retired_clusters = retired.len() as u64;
    summary.new_rows = before.of_row.iter().filter(|stored| stored.is_none()).count() as u64;
    summary.deleted_rows = before.deleted.len() as u64;
    Ok(Succession { retired, last_cluster_id, summary, moved_by_verdicts })
}

/// Gives the clusters only the canonical rows of the stored ones. `stored` has each row's cluster, and whether it was canonical.
pub(crate) fn keep_canonical_rows(outcome: &mut Outcome, stored: &[Option<(ClusterId, bool)>]) -> Result<()> {
    let row =
        |(cluster, is_canonical)| StoredRow { text_number: TextNumber::NONE, cluster, is_canonical, fingerprint: 0 };
    let before = Before { of_row: stored.iter().map(|it| it.map(row)).collect(), ..Before::nothing(&outcome.rows) };
    inherit((&mut outcome.cluster_of_row.clone(), &mut outcome.canonical_of_row), &before, ClusterId(0), true, &[])
        .map(drop)
}

/// Lists the overlaps in the order in which they claim ids.
fn overlaps(clusters: &[ClusterId], before: &Before) -> Vec<Overlap> {
    let rows = RowId::enumerate(clusters).zip(&before.of_row);
    let mut kept: Vec<(ClusterId, ClusterId, Option<RowId>)> = rows
        .filter_map(|((row, new), stored)| stored.map(|old| (old.cluster, *new, old.is_canonical.then_some(row))))
        .collect();
    kept.par_sort_unstable();
    let overlap = |rows: &[(ClusterId, ClusterId, Option<RowId>)]| {
        let (old, new, canonical) = rows[rows.len() - 1];
        Overlap { old, new: new.index() - 1, rows: rows.len() as u32, canonical }
    };
    let mut overlaps: Vec<Overlap> = kept.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(overlap).collect();
    overlaps.sort_by_key(|overlap| (Reverse(overlap.rows), overlap.old, overlap.canonical.is_none()));
    overlaps
}
