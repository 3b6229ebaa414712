//! What `msm-plus` has learned, in the form in which a stored result keeps it.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::keys::Keys;
use super::profile::{Frequencies, Profile};
use super::seeds::Density;
use super::signals::Weights;
use super::{Firmness, Learned, Plus};
use crate::error::{Error, Result};
use crate::score::{Record, TermStatistics};

/// A smaller share of matched records adds next to nothing to a score.
const LEAST_SHARE: f64 = 0.1;

/// The part that does not grow with the rows.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Version1 {
    /// The first release wrote none.
    #[serde(default = "first_version")]
    version: u32,
    /// How many records each of the four counts is over.
    records: [u32; 4],
    keys: Keys,
    density: Density,
    /// By the labels of two exclusive keys.
    matched_shares: Vec<(Option<u64>, Option<u64>, f64)>,
    weights: BTreeMap<String, f64>,
}

fn first_version() -> u32 {
    1
}

#[derive(Deserialize)]
struct Versioned {
    #[serde(default = "first_version")]
    version: u32,
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!(
        "this textjoin cannot use the stored model ({cause}). Upgrade textjoin, or fit the model anew with --full"
    ))
}

impl Version1 {
    pub(super) fn parse(json: &RawValue) -> Result<Self> {
        match serde_json::from_str(json.get()).map_err(unreadable)? {
            Versioned { version: 1 } => serde_json::from_str(json.get()).map_err(unreadable),
            Versioned { version } => Err(unreadable(format!("it is of version {version}"))),
        }
    }

    pub(super) fn to_json(&self) -> Result<Box<RawValue>> {
        serde_json::value::to_raw_value(self).map_err(|error| Error::failed(format!("cannot store the model: {error}")))
    }

    pub(super) fn weights(&self) -> Result<Weights> {
        Weights::named(&self.weights).map_err(unreadable)
    }

    /// The records as the stored job would have seen them. `recall` gives the tallies that there are of some hashes.
    pub(super) fn apply(
        &self,
        records: &[Record],
        recall: impl FnOnce(Vec<u64>) -> Result<Vec<(u64, TermStatistics)>>,
    ) -> Result<Learned> {
        let mut profiles: Vec<Profile> = records.par_iter().map(Profile::new).collect();
        let (mut frequencies, mut firmness) = (Frequencies::default(), Firmness::default());
        for (counts, records) in frequencies.all_mut().into_iter().zip(self.records) {
            counts.records = records;
        }
        for (hash, tally) in recall(profiles.iter().flat_map(Profile::hashes).collect())? {
            let known = frequencies.all_mut().into_iter().zip(tally).filter(|(_, count)| *count > 0);
            known.for_each(|(counts, count)| counts.counts.extend([(hash, count)]));
            firmness.0.insert(hash, (f32::from_bits(tally[4]), f32::from_bits(tally[5])));
        }
        profiles.par_iter_mut().for_each(|profile| profile.weigh(&frequencies));
        Ok(Learned { profiles, frequencies, firmness, keys: self.keys.clone(), density: self.density })
    }
}

impl Plus {
    /// `labels` names each exclusive key in a way that holds across runs.
    pub(super) fn stored(&self, labels: &[u64]) -> Version1 {
        let Learned { frequencies, keys, density, .. } = &*self.learned;
        let label = |kind: Option<u32>| Some(labels[kind? as usize]);
        let shares = self.standing.matched_shares.iter().filter(|(_, share)| **share >= LEAST_SHARE);
        Version1 {
            version: 1,
            records: frequencies.all().map(|counts| counts.records),
            keys: keys.clone(),
            density: *density,
            matched_shares: shares.map(|((own, other), share)| (label(*own), label(*other), *share)).collect(),
            weights: self.weights.by_name(),
        }
    }

    /// A count of one goes without saying.
    pub(crate) fn tallies(&self) -> FxHashMap<u64, TermStatistics> {
        let mut tallies: FxHashMap<u64, TermStatistics> = FxHashMap::default();
        for (place, counts) in self.learned.frequencies.all().into_iter().enumerate() {
            let repeated = counts.counts.iter().filter(|(_, count)| **count > 1);
            repeated.for_each(|(hash, count)| tallies.entry(*hash).or_default()[place] = *count);
        }
        for (hash, (kept, lost)) in &self.learned.firmness.0 {
            tallies.entry(*hash).or_default()[4..].copy_from_slice(&[kept.to_bits(), lost.to_bits()]);
        }
        tallies
    }

    /// Takes the shares of matched records from a stored job, since a few records cannot tell them.
    pub(super) fn recall(&mut self, model: &Version1, labels: &[u64]) {
        let keys: FxHashMap<u64, u32> = labels.iter().copied().zip(0..).collect();
        let kind = |label: Option<u64>| label.map_or(Some(None), |label| keys.get(&label).copied().map(Some));
        let shares = model.matched_shares.iter();
        self.standing.matched_shares =
            shares.filter_map(|(own, other, share)| Some(((kind(*own)?, kind(*other)?), *share))).collect();
    }
}
