//! The title model as a stored result keeps it.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::attributes::Keys;
use super::genre::Genre;
use super::learned::Learned;
use super::margins::Margins;
use super::profile::{Frequencies, Profile};
use super::pseudo_labels::Density;
use super::retention::Retention;
use super::signals::{Fit, Weights};
use crate::error::Result;
use crate::score::plus::{LegalForms, unreadable};
use crate::score::{ReadStatistics, Record, TermStatistics};

/// A smaller share of matched records adds next to nothing to a score.
const LEAST_SHARE: f64 = 0.1;

/// The part that does not grow with the rows. It is the whole of a model of version 1.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredTitles {
    /// How many records each of the four counts is over.
    records: [u32; 4],
    keys: Keys,
    density: Density,
    /// Each share with the hashes of its two exclusive keys.
    matched_shares: Vec<(Option<u64>, Option<u64>, f64)>,
    weights: BTreeMap<String, f64>,
    #[serde(default)]
    legal_forms: LegalForms,
    #[serde(default)]
    genre: Genre,
    /// What the rate of duplicates adds to the log-odds of bare texts.
    #[serde(default)]
    pub(super) prior_shift: f64,
    /// The log-odds that a query has a match, which are 0 unless the job is a lookup. A model of version 1 has none, and
    /// makes no choice.
    #[serde(default)]
    pub(super) choice_prior: Option<f64>,
}

impl StoredTitles {
    pub(super) fn new(learned: &Learned, weights: &Weights) -> Self {
        Self {
            records: learned.frequencies.all().map(|counts| counts.records),
            keys: learned.keys.clone(),
            density: learned.density,
            matched_shares: Vec::new(),
            weights: weights.listed().map(|(name, weight)| (name.to_owned(), weight)).collect(),
            legal_forms: learned.legal_forms.clone(),
            genre: learned.genre,
            prior_shift: 0.0,
            choice_prior: Some(0.0),
        }
    }

    pub(super) fn keep_shares(&mut self, margins: &Margins, key_hashes: &[u64]) {
        let hash = |kind: Option<u32>| Some(key_hashes[kind? as usize]);
        let shares = margins.matched_shares.iter().filter(|(_, share)| **share >= LEAST_SHARE);
        self.matched_shares = shares.map(|((own, other), share)| (hash(*own), hash(*other), *share)).collect();
    }

    /// Gives a model of version 1 a weight of 0 for the signals that it did not have.
    pub(crate) fn upgraded(mut self) -> Self {
        let names = Fit::LIST.iter().map(|signal| signal.name).chain(["rivals"]);
        self.weights.extend(names.map(|name| (name.to_owned(), 0.0)));
        self
    }

    pub(super) fn weights(&self) -> Result<Weights> {
        Weights::named(&self.weights).map_err(unreadable)
    }

    /// Prepares the records with the counts of the stored job, and not with their own.
    pub(super) fn apply(&self, records: &[Record], read: ReadStatistics) -> Result<Learned> {
        let mut profiles: Vec<Profile> = records.par_iter().map(Profile::new).collect();
        profiles.par_iter_mut().for_each(|profile| self.legal_forms.mark(&mut profile.title));
        let (mut frequencies, mut retention) = (Frequencies::default(), Retention::default());
        for (counts, records) in frequencies.all_mut().into_iter().zip(self.records) {
            counts.records = records;
        }
        for (hash, statistics) in read(profiles.iter().flat_map(Profile::hashes).collect())? {
            let known = frequencies.all_mut().into_iter().zip(statistics).filter(|(_, count)| *count > 0);
            known.for_each(|(counts, count)| counts.counts.extend([(hash, count)]));
            retention.0.insert(hash, (f32::from_bits(statistics[4]), f32::from_bits(statistics[5])));
        }
        profiles.par_iter_mut().for_each(|profile| profile.weigh(&frequencies));
        Ok(Learned {
            profiles,
            frequencies,
            retention,
            keys: self.keys.clone(),
            density: self.density,
            legal_forms: self.legal_forms.clone(),
            genre: self.genre,
            is_alike_equal: self.choice_prior.is_none(),
        })
    }

    /// Restores the shares of matched records, which the few records of an incremental run cannot show.
    pub(super) fn restore_shares(&self, margins: &mut Margins, key_hashes: &[u64]) {
        let keys: FxHashMap<u64, u32> = key_hashes.iter().copied().zip(0..).collect();
        let kind = |hash: Option<u64>| hash.map_or(Some(None), |hash| keys.get(&hash).copied().map(Some));
        let shares = self.matched_shares.iter();
        margins.matched_shares =
            shares.filter_map(|(own, other, share)| Some(((kind(*own)?, kind(*other)?), *share))).collect();
    }
}

/// For each term, value and title: its four counts, and how many likely matches kept it and lost it. A count is left
/// out when it is 1.
pub(super) fn statistics(learned: &Learned) -> FxHashMap<u64, TermStatistics> {
    let mut all: FxHashMap<u64, TermStatistics> = FxHashMap::default();
    for (place, counts) in learned.frequencies.all().into_iter().enumerate() {
        counts.repeated().for_each(|(hash, count)| all.entry(hash).or_default()[place] = count);
    }
    for (hash, (kept, lost)) in &learned.retention.0 {
        all.entry(*hash).or_default()[4..].copy_from_slice(&[kept.to_bits(), lost.to_bits()]);
    }
    all
}
