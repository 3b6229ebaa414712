//! Chooses the pairs whose verdicts would teach the model most.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Session;
use crate::groups::least;
use crate::ids::{ClusterId, RowId};
use crate::score::correction::{Certainty, Features};

/// This many of the most doubtful pairs within clusters are weighed against each other, and as many between clusters.
const POOL: usize = 300;
/// A question counts by this power of the pairs of rows that depend on it, and the first of a list by the second. Doubtful
/// pairs between large clusters are mostly no matches, so asking only those would teach the model to link too little.
const SIZE_EXPONENTS: (f64, f64) = (0.15, 0.6);
/// Questions take turns between pairs that are together and pairs that are apart. One that is out of turn counts for this
/// share.
const OUT_OF_TURN: f64 = 0.1;
/// A row is as typical of its cluster as this power of its mean score there.
const TYPICALITY_EXPONENT: i32 = 4;

#[derive(Clone, Copy)]
struct Question {
    rows: [RowId; 2],
    score: f64,
    is_together: bool,
    /// The pairs of rows that another answer would change.
    pairs: f64,
    /// For rows that are apart, how typical the less typical one is of its cluster, from 0 to 1. An answer of "same" merges both
    /// clusters, which is wrong if the row is in its own by mistake.
    typicality: f64,
}

impl Question {
    fn stake(&self, size_exponent: f64) -> f64 {
        self.score * (1.0 - self.score) * self.pairs.powf(size_exponent) * self.typicality
    }
}

impl Session<'_> {
    /// A good question is one of which the model is unsure, on which many pairs of rows depend, and which is unlike those
    /// that were answered or chosen before it.
    pub(crate) fn questions(&mut self, count: usize, skipped: &[[RowId; 2]]) -> Vec<[RowId; 2]> {
        self.scored.start_learning();
        let features = |rows: [RowId; 2]| {
            let [a, b] = rows.map(|row| self.dataset().records.of_row[row]);
            self.scored.features(self.dataset().candidate(a, b))
        };
        let mut pool: Vec<(Question, Features)> = self.doubtful(skipped).map(|one| (one, features(one.rows))).collect();
        let mut certainty = Certainty::default();
        self.overrides().judged().iter().rev().take(POOL).for_each(|one| certainty.add(&features(one.rows), 0.5));
        let mut chosen = Vec::new();
        while chosen.len() < count {
            let worth = |(question, features): &(Question, Features)| match chosen.len() {
                0 => question.stake(SIZE_EXPONENTS.1),
                place => {
                    let turn = if question.is_together == (place % 2 == 1) { 1.0 } else { OUT_OF_TURN };
                    turn * question.stake(SIZE_EXPONENTS.0) * certainty.variance(features).sqrt()
                }
            };
            let Some((best, _)) = pool.iter().map(worth).enumerate().min_by(|a, b| b.1.total_cmp(&a.1)) else { break };
            let (best, features) = pool.remove(best);
            certainty.add(&features, best.score);
            let asked = self.clusters_of(best.rows);
            pool.retain(|(other, _)| self.clusters_of(other.rows).iter().all(|id| !asked.contains(id)));
            chosen.push(best.rows);
        }
        chosen
    }

    fn clusters_of(&self, rows: [RowId; 2]) -> [ClusterId; 2] {
        let [x, y] = rows.map(|row| self.clusters.of_row[row]);
        [x.min(y), x.max(y)]
    }

    /// The pairs with most at stake that no verdict has settled and that were not skipped: one for each cluster, and one for any two.
    fn doubtful(&self, skipped: &[[RowId; 2]]) -> impl Iterator<Item = Question> {
        let verdicts = self.overrides().judged();
        let judged: FxHashSet<[RowId; 2]> =
            verdicts.iter().map(|one| one.rows).chain(skipped.iter().copied()).collect();
        let parted: FxHashSet<_> =
            verdicts.iter().filter(|one| !one.is_same).map(|one| self.clusters_of(one.rows)).collect();
        let mut inner: FxHashMap<RowId, (f64, f64)> = FxHashMap::default();
        for (rows, score) in self.compared_rows().filter(|(rows, _)| self.clusters.are_together(*rows)) {
            for row in rows {
                let (sum, count) = inner.entry(row).or_default();
                (*sum, *count) = (*sum + score, *count + 1.0);
            }
        }

        let typicality = |row: RowId| inner.get(&row).map_or(1.0, |(sum, count)| sum / count).powi(TYPICALITY_EXPONENT);
        let question = |(rows, score): ([RowId; 2], f64)| {
            let ([a, b], is_together) =
                (rows.map(|row| self.clusters.with(&row).len() as f64), self.clusters.are_together(rows));
            let (pairs, typicality) =
                if is_together { (a - 1.0, 1.0) } else { (a * b, typicality(rows[0]).min(typicality(rows[1]))) };
            Question { rows, score, is_together, pairs, typicality }
        };
        let is_open = |rows: [RowId; 2]| !judged.contains(&rows) && !parted.contains(&self.clusters_of(rows));
        let open = self.compared_rows().filter(|(rows, score)| *score > 1e-3 && is_open(*rows)).map(question);
        let staked = open.map(|one| (Reverse(one.stake(SIZE_EXPONENTS.0).to_bits()), one));
        let (ranked, mut seen) = (least(staked, 100 * POOL, |(stake, one)| (*stake, one.rows)), FxHashSet::default());
        let distinct = ranked.into_iter().map(|(_, one)| one).filter(|one| seen.insert(self.clusters_of(one.rows)));
        let (together, apart): (Vec<_>, Vec<_>) = distinct.partition(|one| one.is_together);
        together.into_iter().take(POOL).chain(apart.into_iter().take(POOL))
    }
}
