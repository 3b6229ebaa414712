//! Learns from a table which words its queries add, such as "POS DEBIT", and which words of the list they leave out.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::reading::{Read, Reading};
use crate::error::Result;
use crate::ids::RecordId;
use crate::score::plus::places::Places;
use crate::score::plus::terms::{Kind, Term};
use crate::score::plus::title::alignment::align;
use crate::score::plus::title::profile::Profile;
use crate::score::{Candidate, ReadStatistics, TermStatistics};

/// A query's likeliest name is learned from if the query has this share of the name's weight.
const LEAST_COVERED: f64 = 0.5;
/// A word's counts are kept from so many on. Fewer would mostly be those of the very query in question.
const LEAST_COUNT: u32 = 3;
/// Every word starts as if it had been found so many times, and never been left over.
const PRIOR_COUNT: f64 = 3.0;
/// Keeps the hashes of these counts apart from those of the other term statistics.
const SALT: u64 = 0x6e6f_6973_6521_0001;

/// For each term, in queries and then in listed names: how often it was left over, and how often it occurred.
#[derive(Default)]
pub(crate) struct Noise(FxHashMap<u64, [[u32; 2]; 2]>);

/// Numbers and codes hardly repeat, so they are counted by their kind and length.
fn key(term: &Term) -> u64 {
    SALT ^ if matches!(term.kind, Kind::Number | Kind::Code) {
        (term.span.len().min(8) * 8 + term.kind as usize) as u64
    } else {
        term.hash
    }
}

/// How well a query has a name by its equal terms alone, or None if it has too little of it.
fn plain_fit([query, name]: [&Profile; 2]) -> Option<f64> {
    let (mut found, mut all, of_query) = (0.0, 0.0, Places::new(query.title.terms.iter().map(|term| term.hash)));
    for (term, rarity) in name.title.terms.iter().zip(&name.rarity).filter(|(term, _)| term.kind != Kind::StopWord) {
        let is_found = of_query.first(term.hash).is_some();
        found += f64::from(is_found) * f64::from(*rarity);
        all += f64::from(is_found || !term.is_aside) * f64::from(*rarity);
    }
    (found > 0.0 && found >= LEAST_COVERED * all).then(|| found * (found / all).powi(2))
}

impl Noise {
    /// `pairs` are the candidates with the query on the left, in order.
    pub(super) fn learn(profiles: &[Profile], pairs: &[Candidate]) -> Self {
        let likeliest = |pairs: &[Candidate]| {
            let fit = |pair: &Candidate| Some((plain_fit([&profiles[pair.left], &profiles[pair.right]])?, *pair));
            let best =
                pairs.iter().filter_map(fit).max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cosine.total_cmp(&b.1.cosine)));
            let both = [best?.1.left, best?.1.right].map(|record| &profiles[record]);
            Some((best?.1, Reading::new(both.map(|profile| &profile.title), &align(both))))
        };
        let read: Vec<_> = pairs.par_chunk_by(|a, b| a.left == b.left).filter_map(likeliest).collect();
        let mut counts: FxHashMap<u64, [[u32; 2]; 2]> = FxHashMap::default();
        // A name counts once, however many queries have it, or one popular name would teach what holds for all.
        let mut seen: rustc_hash::FxHashSet<RecordId> = Default::default();
        for (pair, reading) in read {
            for (side, record) in
                [pair.left, pair.right].into_iter().enumerate().filter(|(_, record)| seen.insert(*record))
            {
                for (term, read) in profiles[record].title.terms.iter().zip(&reading.terms[side]) {
                    let [left_over, all] = &mut counts.entry(key(term)).or_default()[side];
                    *left_over += u32::from(*read <= Read::InAttributes);
                    *all += 1;
                }
            }
        }
        counts.retain(|_, sides| sides.iter().any(|[left_over, _]| *left_over >= LEAST_COUNT));
        Self(counts)
    }

    /// The chance that a term of a query (side 0) or of a listed name (side 1) is left over though the two match.
    pub(super) fn of(&self, side: usize, term: &Term) -> f64 {
        let counts = self.0.get(&key(term)).map(|sides| sides[side]).filter(|[left_over, _]| *left_over >= LEAST_COUNT);
        counts.map_or(0.0, |[left_over, all]| f64::from(left_over) / (f64::from(all) + PRIOR_COUNT))
    }

    pub(crate) fn statistics(&self) -> impl Iterator<Item = (u64, TermStatistics)> {
        self.0.iter().map(|(key, [[a, b], [c, d]])| (*key, [*a, *b, *c, *d, 0, 0]))
    }

    /// Reads the stored counts of the records' terms.
    pub(super) fn load(profiles: &[Profile], read: ReadStatistics) -> Result<Self> {
        let keys = profiles.iter().flat_map(|profile| &profile.title.terms).map(key).collect();
        Ok(Self(read(keys)?.into_iter().map(|(key, [a, b, c, d, ..])| (key, [[a, b], [c, d]])).collect()))
    }
}
