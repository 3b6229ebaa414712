//! Counts over the whole result, of which the page's lists show only a part.

use serde::Serialize;

use crate::groups::Groups;
use crate::ids::RowId;

const SCORE_BINS: usize = 50;
const LEAST_SIZES: [usize; 8] = [1, 2, 3, 4, 5, 10, 100, 1000];

/// Scored pairs in equal bins from 0 to 1.
#[derive(Serialize)]
pub(super) struct Scores {
    linked: Vec<u64>,
    unlinked: Vec<u64>,
}

/// The clusters of at least this many rows that are too small for the next bin.
#[derive(Serialize)]
pub(super) struct SizeBin {
    least: usize,
    clusters: u64,
}

pub(super) fn scores(linked: impl Iterator<Item = f64>, unlinked: impl Iterator<Item = f64>) -> Scores {
    fn bins(scores: impl Iterator<Item = f64>) -> Vec<u64> {
        let mut bins = vec![0; SCORE_BINS];
        // 0.58 × 50 falls just short of 29, which would draw a link below a threshold of 0.58.
        scores.for_each(|score| bins[((score * SCORE_BINS as f64 + 1e-9) as usize).min(SCORE_BINS - 1)] += 1);
        bins
    }
    Scores { linked: bins(linked), unlinked: bins(unlinked) }
}

pub(super) fn sizes(rows_of_canonical: &Groups<RowId, RowId>) -> Vec<SizeBin> {
    let mut bins = LEAST_SIZES.map(|least| SizeBin { least, clusters: 0 });
    for rows in rows_of_canonical.iter() {
        if let Some(bin) = bins.iter_mut().rfind(|bin| bin.least <= rows.len()) {
            bin.clusters += 1;
        }
    }
    bins.into()
}
