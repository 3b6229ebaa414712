//! Finds the nearest vectors.

use instant_distance::{Builder, Point, Search};
use rayon::prelude::*;

use super::Vector;
use crate::error::Result;
use crate::groups::least;
use crate::monitor::Monitor;
use crate::threads::on_threads;

/// To put a vector into the index costs about as much as to compare it with this many others.
const INDEX_COST: usize = 40_000;

impl Point for Vector {
    fn distance(&self, other: &Self) -> f32 {
        1.0 - self.similarity(other)
    }
}

/// The places of the `count` vectors that are nearest to one, the nearest first.
pub(crate) fn scan(sought: &Vector, among: &[Vector], count: usize) -> Vec<usize> {
    let ranked = among.iter().map(|other| sought.distance(other).max(0.0).to_bits()).zip(0..);
    least(ranked, count, |ranked| *ranked).into_iter().map(|(_, place)| place).collect()
}

/// The same for each of many vectors. Where an index pays, the result is approximate.
pub(crate) fn nearest(sought: &[Vector], among: &[Vector], count: usize, monitor: &Monitor) -> Result<Vec<Vec<usize>>> {
    if sought.len() < INDEX_COST || among.len() < INDEX_COST / 4 {
        return sought.par_iter().map(|own| monitor.check().map(|()| scan(own, among, count))).collect();
    }
    through_index(sought, among, count, monitor)
}

fn through_index(sought: &[Vector], among: &[Vector], count: usize, monitor: &Monitor) -> Result<Vec<Vec<usize>>> {
    let builder = Builder::default().seed(0).select_heuristic(None).ef_search(count.max(64));
    // On several threads, the graph would depend on their timing.
    let index = on_threads(Some(1), || Ok(builder.build(among.to_vec(), Vec::from_iter(0..among.len()))))?;
    let search = |search: &mut Search, own| {
        monitor.check().map(|()| index.search(own, search).take(count).map(|found| *found.value).collect())
    };
    sought.par_iter().map_init(Search::default, search).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_finds_what_a_scan_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut vectors =
            |count| Vec::from_iter((0..count).map(|key| Vector::rounded(key, &[(); 8].map(|()| rng.f32() - 0.5))));
        let (sought, among) = (vectors(50), vectors(400));
        let found = through_index(&sought, &among, 1, &Monitor::default()).unwrap();
        assert_eq!(found, Vec::from_iter(sought.iter().map(|own| scan(own, &among, 1))));
    }
}
