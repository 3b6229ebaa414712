//! Chooses the pairs whose verdicts would teach the model most.

use rustc_hash::FxHashSet;

use super::Session;
use crate::groups::least;
use crate::ids::RowId;
use crate::score::correction::{Certainty, Features};

/// So many of the most doubtful pairs are weighed against each other.
const POOL: usize = 600;
/// A question counts by this power of the pairs of rows that depend on it. Doubtful pairs between large clusters are mostly
/// no matches, so asking only those would teach the model to link too little.
const SIZE_EXPONENT: f64 = 0.15;

struct Question {
    rows: [RowId; 2],
    score: f64,
    stake: f64,
    features: Features,
}

impl Session<'_> {
    /// A good question is one of which the model is unsure, on which many pairs of rows depend, and which is unlike those
    /// that were answered or chosen before it.
    pub(crate) fn questions(&mut self, count: usize) -> Vec<[RowId; 2]> {
        self.graph.scored.start_learning();
        let clusters_of = |rows: [RowId; 2]| {
            let [x, y] = rows.map(|row| self.clusters.of_row[row]);
            [x.min(y), x.max(y)]
        };
        let judged: FxHashSet<[RowId; 2]> = self.judged.iter().map(|one| one.rows).collect();
        let parted: FxHashSet<_> =
            self.judged.iter().filter(|one| !one.is_same).map(|one| clusters_of(one.rows)).collect();
        let stake = |rows: [RowId; 2], score: f64| {
            let [a, b] = rows.map(|row| self.clusters.with(&row).len() as f64);
            let pairs = if self.clusters.are_together(rows) { a - 1.0 } else { a * b };
            score * (1.0 - score) * pairs.powf(SIZE_EXPONENT)
        };
        let open = self
            .compared_rows()
            .filter(|(rows, score)| *score > 1e-3 && !judged.contains(rows) && !parted.contains(&clusters_of(*rows)));
        let staked = open.map(|(rows, score)| (rows, score, stake(rows, score)));
        let mut ranked = least(staked, 50 * POOL, |(rows, _, stake)| (std::cmp::Reverse(stake.to_bits()), *rows));
        let mut seen = FxHashSet::default();
        ranked.retain(|(rows, ..)| seen.insert(clusters_of(*rows)));
        let features = |rows: [RowId; 2]| {
            let [a, b] = rows.map(|row| self.dataset().records.of_row[row]);
            self.graph.scored.features(self.dataset().candidate(a, b))
        };
        let question = |(rows, score, stake)| Question { rows, score, stake, features: features(rows) };
        let mut pool: Vec<Question> = ranked.into_iter().take(POOL).map(question).collect();

        let mut certainty = Certainty::default();
        self.judged.iter().rev().take(POOL).for_each(|one| certainty.add(&features(one.rows), 0.5));
        let mut chosen = Vec::new();
        while chosen.len() < count {
            let worth = |question: &Question| question.stake * certainty.variance(&question.features);
            let Some(best) = (0..pool.len()).rev().max_by(|a, b| worth(&pool[*a]).total_cmp(&worth(&pool[*b]))) else {
                break;
            };
            let best = pool.remove(best);
            certainty.add(&best.features, best.score);
            pool.retain(|other| clusters_of(other.rows).iter().all(|id| !clusters_of(best.rows).contains(id)));
            chosen.push(best.rows);
        }
        chosen
    }
}
