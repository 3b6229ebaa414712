//! The pairs of rows that an audit can see, in strata. A large stratum is stood for by a weighted sample of it.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::groups::{Groups, clusters_by, least};
use crate::ids::{ClusterId, Id, MemberId, RecordId, RowId};
use crate::pipeline::{Dataset, Scored};
use crate::rules::Pairing;
use crate::score::plus::log_odds;

/// About this many linked pairs are scored, and this many of the others.
const SCORED_PAIRS: (f64, f64) = (15_000.0, 30_000.0);
/// The wider search computes at most this many cosines, for at most this many texts, and keeps this many partners of each.
const SEARCH: (usize, usize, usize) = (20_000_000, 1_000, 10);
/// A rule may deal the rows of one record out to many clusters. This many of them are followed.
const DEALT_ROWS: usize = 4;

/// What the run has made of a pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fate {
    Linked,
    /// It was a candidate, and is not linked.
    Refused,
    /// It was never scored.
    Unseen,
}

impl Fate {
    pub(super) const ALL: [Self; 3] = [Self::Linked, Self::Refused, Self::Unseen];

    /// The log-odds of a true pair, before any answer, in a stratum of this mean score. They lie below the score's own by what
    /// is usual on the labelled sets, and far below for a pair that the search for candidates has passed over.
    pub(super) fn expected(self, score: f64) -> f64 {
        log_odds(score.clamp(1e-5, 0.999))
            - match self {
                Self::Linked => 0.7,
                Self::Refused => 1.0,
                Self::Unseen => 3.2,
            }
    }

    /// The scores at which its strata start, besides 0.
    fn edges(self) -> &'static [f64] {
        match self {
            Self::Linked => &[0.5, 0.7, 0.85, 0.95, 0.995],
            Self::Refused => &[0.003, 0.02, 0.08, 0.2, 0.35, 0.5],
            Self::Unseen => &[0.003, 0.02, 0.15],
        }
    }
}

pub(super) struct Stratum {
    pub fate: Fate,
    /// The number of its pairs, and their mean score.
    pub pairs: f64,
    pub score: f64,
    /// Some pairs, each with the number that it stands for.
    pub members: Vec<([RowId; 2], f64)>,
}

/// It depends only on the result, so the answers to a sample need not say how they were drawn.
pub(crate) struct Population {
    pub(super) strata: Vec<Stratum>,
    pub(super) stratum_of: FxHashMap<[RowId; 2], usize>,
}

/// A pair with its weight, and with the best score between its two clusters.
type Drawn = ([RowId; 2], f64, f64);

/// Draws each pair of a row of `a` and one of `b` with this `chance`, in time that follows the number that are drawn.
fn draw(a: &[RowId], b: &[RowId], (chance, best): (f64, f64), rng: &mut fastrand::Rng, drawn: &mut Vec<Drawn>) {
    let mut gap = || if chance >= 1.0 { 0 } else { ((1.0 - rng.f64()).ln() / (-chance).ln_1p()) as usize };
    let places = std::iter::successors(Some(gap()), |place| place.checked_add(gap().checked_add(1)?));
    let pairs =
        places.take_while(|place| *place < a.len() * b.len()).map(|place| [a[place / b.len()], b[place % b.len()]]);
    drawn.extend(
        pairs
            .filter(|[x, y]| a[0] != b[0] || x < y)
            .map(|[x, y]| ([x.min(y), x.max(y)], chance.min(1.0).recip(), best)),
    );
}

/// Each two clusters between which there is a candidate, with the best score between them.
fn neighbours(scored: &Scored, clusters: &[ClusterId]) -> Vec<([ClusterId; 2], f64)> {
    let of_record =
        |record: RecordId| scored.dataset.records.nodes[record].rows.iter().take(DEALT_ROWS).map(|row| clusters[*row]);
    let ends = scored.dataset.candidates.iter().zip(&scored.scores).flat_map(|(pair, score)| {
        of_record(pair.left).flat_map(move |a| {
            of_record(pair.right).filter(move |b| a != *b).map(move |b| ([a.min(b), a.max(b)], *score))
        })
    });
    let mut all: Vec<([ClusterId; 2], f64)> = ends.collect();
    all.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    all.dedup_by_key(|(ends, _)| *ends);
    all
}

/// For some texts, the rows of the nearest others whose clusters are not `is_known`.
fn wider_search(dataset: &Dataset, is_known: impl Fn([RowId; 2]) -> bool + Sync) -> Vec<Drawn> {
    let Dataset { corpus, vectors, job, .. } = dataset;
    let (pairing, count) = (Pairing::new(corpus, &job.join, None), corpus.members.len());
    let step = count.div_ceil((SEARCH.0 / count.max(1)).clamp(1, SEARCH.1)).max(1);
    let search = |own: MemberId| {
        let (mut probe, rows) = (vectors.probe(), |member| corpus.rows_of_member.get(member));
        let others = MemberId::below(count).filter(|other| *other != own && pairing.allows(own, *other));
        let ranked = others.map(|other| (!probe.cosine(corpus.text_of(own), corpus.text_of(other)).to_bits(), other));
        let nearest = least(ranked, 8 * SEARCH.2, |ranked| *ranked).into_iter().filter(|(cosine, _)| !cosine != 0);
        let pairs = nearest.map(|(_, other)| [rows(own)[0], rows(other)[0]]).filter(|pair| !is_known(*pair));
        // A pair may be found from either end.
        Vec::from_iter(pairs.take(SEARCH.2).map(|[a, b]| ([a.min(b), a.max(b)], (step as f64 / 2.0).max(1.0), 0.0)))
    };
    (0..count).into_par_iter().step_by(step).map(MemberId::at).flat_map_iter(search).collect()
}

impl Population {
    /// Where sources are matched only with each other, only the pairs across them count, and of those the ones that `are_judged`.
    pub(crate) fn new(scored: &Scored, clusters: &[ClusterId], are_judged: impl Fn([RowId; 2]) -> bool) -> Self {
        let (dataset, clusters, rng) =
            (&scored.dataset, &clusters_by(clusters.iter()), &mut fastrand::Rng::with_seed(0));
        let members = Groups::<ClusterId, RowId>::from_pairs(
            clusters.len() + 1,
            RowId::enumerate(clusters).map(|(row, id)| (*id, row)),
        );
        let mut drawn = Vec::new();
        let linked: f64 = members.iter().map(|rows| (rows.len() * rows.len().saturating_sub(1) / 2) as f64).sum();
        members
            .iter()
            .filter(|rows| rows.len() > 1)
            .for_each(|rows| draw(rows, rows, (SCORED_PAIRS.0 / linked, 0.0), rng, &mut drawn));

        // Likely pairs are drawn more often, and weigh less for it.
        let (neighbours, interest) = (neighbours(scored, clusters), |best: f64| best.sqrt() + 0.01);
        let expected = |factor: f64| -> f64 {
            let size = |[a, b]: &[ClusterId; 2]| (members.get(*a).len() * members.get(*b).len()) as f64;
            neighbours.iter().map(|(ends, best)| size(ends) * (factor * interest(*best)).min(1.0)).sum()
        };
        let factor = (0..6).fold(1e-3, |factor, _| factor * SCORED_PAIRS.1 / expected(factor).max(1e-3));
        for &([a, b], best) in &neighbours {
            draw(members.get(a), members.get(b), (factor * interest(best), best), rng, &mut drawn);
        }
        drawn.extend(wider_search(dataset, |rows| {
            let [a, b] = rows.map(|row| clusters[row]);
            a == b || neighbours.binary_search_by_key(&[a.min(b), a.max(b)], |(ends, _)| *ends).is_ok()
        }));
        let mut seen = FxHashSet::default();
        drawn.retain(|([a, b], ..)| {
            (dataset.job.join.within_sources || dataset.rows.rows[*a].source != dataset.rows.rows[*b].source)
                && are_judged([*a, *b])
                && seen.insert([*a, *b])
        });

        let place = |&(rows, weight, best): &Drawn| {
            let ([a, b], score) = (rows.map(|row| dataset.records.of_row[row]), scored.score_of_rows(rows));
            Some(match dataset.place_of(a, b) {
                _ if clusters[rows[0]] == clusters[rows[1]] => (Fate::Linked, score, rows, weight),
                _ if dataset.records.refusal(a, b).is_some() => return None,
                Some(_) => (Fate::Refused, score, rows, weight),
                None => (Fate::Unseen, (score + best) / 2.0, rows, weight),
            })
        };
        let placed: Vec<_> = drawn.par_iter().filter_map(place).collect();
        let stratum = |(fate, bin): (Fate, usize)| {
            let own =
                placed.iter().filter(|it| it.0 == fate && fate.edges().partition_point(|edge| *edge <= it.1) == bin);
            let (pairs, scores) = own.clone().fold((0.0, 0.0), |sums, it| (sums.0 + it.3, sums.1 + it.3 * it.1));
            (pairs > 0.0).then(|| Stratum {
                fate,
                pairs,
                score: scores / pairs,
                members: own.map(|it| (it.2, it.3)).collect(),
            })
        };
        let bins = Fate::ALL.into_iter().flat_map(|fate| (0..=fate.edges().len()).map(move |bin| (fate, bin)));
        let strata: Vec<Stratum> = bins.filter_map(stratum).collect();
        let stratum_of = strata
            .iter()
            .enumerate()
            .flat_map(|(place, own)| own.members.iter().map(move |it| (it.0, place)))
            .collect();
        Self { strata, stratum_of }
    }
}
