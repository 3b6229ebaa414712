//! `--scores`: how sure it is that each row is in the right cluster.

use crate::ids::{ClusterId, Id};
use crate::rules::Divided;
use crate::score::ScoredPair;

/// For each row, the lesser of its best score within its cluster and 1 less its best score outside it. A row that is
/// alone has only the second, and one that an override has linked counts as sure of its cluster.
pub(super) fn of_rows(records: &Divided, pairs: &[ScoredPair], clusters: &[ClusterId]) -> Vec<f64> {
    let mut sizes = vec![0_u32; clusters.len() + 1];
    clusters.iter().for_each(|cluster| sizes[*cluster] += 1);
    // The rows of a record are in one cluster, unless a uniqueness rule has dealt them out to several.
    let of_record = |node: &crate::cluster::Node| {
        let mut own: Vec<ClusterId> = node.rows.iter().map(|row| clusters[*row]).collect();
        own.sort_unstable();
        own.dedup();
        own
    };
    let own: Vec<Vec<ClusterId>> = records.nodes.iter().map(of_record).collect();
    let forced = records.forced.iter().map(|(a, b)| (*a, *b, 1.0));
    let mut best = vec![[0.0_f64; 2]; own.len()];
    for (a, b, score) in pairs.iter().map(|pair| (pair.left, pair.right, pair.score)).chain(forced) {
        let (few, many) = if own[a].len() <= own[b].len() { (&own[a], &own[b]) } else { (&own[b], &own[a]) };
        let is_outside = !few.iter().any(|cluster| many.binary_search(cluster).is_ok());
        for record in [a, b] {
            let best = &mut best[record.index()][usize::from(is_outside)];
            *best = best.max(score);
        }
    }
    let of_row = |(record, cluster): (&crate::ids::RecordId, &ClusterId)| match best[*record] {
        [within, outside] if sizes[*cluster] > 1 => within.min(1.0 - outside),
        [within, outside] => 1.0 - within.max(outside),
    };
    records.of_row.iter().zip(clusters).map(of_row).collect()
}
