//! Learns which keys mean the same, and the match weight of each level of agreement on them: the log of
//! how much more often likely matches show it than other candidates do (Fellegi and Sunter, 1969).

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::profile::{Profile, keyed};
use super::signals::{Evidence, dot};
use crate::score::plus::counts::Counts;
use crate::score::plus::values::{LEVELS, Value};

/// The prior shares of the levels among matches and among other pairs, and how many pairs that prior counts for.
const PRIORS: [[f64; LEVELS]; 2] = [[0.6, 0.2, 0.08, 0.06, 0.06], [0.12, 0.06, 0.1, 0.17, 0.55]];
const PRIOR_PAIRS: f64 = 10.0;
/// The shares of the non-matches whose values are less alike than each level asks.
const BAG_QUANTILES: [f64; LEVELS - 1] = [0.97, 0.9, 0.75, 0.5];
const MOST_WEIGHT: f64 = 4.0;
/// Two keys are aligned when they hold one uncommon value in this many likely matches, and in this share of
/// the likely matches that have both.
const ALIGNING_MATCHES: u32 = 4;
const ALIGNING_SHARE: f64 = 0.3;
const UNCOMMON: f64 = 0.1;

#[derive(Default, Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Keys {
    /// For a key, the others that hold the same values.
    aliases: FxHashMap<u64, Vec<u64>>,
    /// For a key, and a second that is no smaller: the match weight of each level.
    #[serde(rename = "worth")]
    match_weights: FxHashMap<u64, FxHashMap<u64, [f32; LEVELS]>>,
    /// The cosines of all values that bound each level, and the match weights of those levels.
    bag_bounds: [f64; LEVELS - 1],
    #[serde(rename = "bag_worth")]
    bag_weights: [f32; LEVELS],
}

/// Two values under keys that mean the same.
struct Compared<'a> {
    keys: (u64, u64),
    values: [(u64, &'a Value); 2],
    level: usize,
}

fn value(profile: &Profile, key: u64) -> Option<&Value> {
    profile.attributes.binary_search_by_key(&key, |(key, _)| *key).ok().map(|place| &profile.attributes[place].1)
}

impl Keys {
    pub(super) fn learn(likely_matches: &[[&Profile; 2]], others: &[[&Profile; 2]], counts: &Counts) -> Self {
        let mut keys = Self { aliases: aliases(likely_matches, counts), ..Self::default() };
        let mut tallies: FxHashMap<(u64, u64), [[f64; LEVELS]; 2]> = FxHashMap::default();
        for (class, pairs) in [likely_matches, others].into_iter().enumerate() {
            let levels =
                |pair: &[&Profile; 2]| keys.compare(*pair).map(|found| (found.keys, found.level)).collect::<Vec<_>>();
            for (keys, level) in pairs.par_iter().flat_map_iter(levels).collect::<Vec<_>>() {
                tallies.entry(keys).or_default()[class][level] += 1.0;
            }
        }
        for ((first, second), tally) in tallies {
            keys.match_weights.entry(first).or_default().insert(second, match_weights(tally));
        }
        let cosines = [likely_matches, others].map(|pairs| {
            pairs.iter().filter(|pair| have_bags(**pair)).map(|[a, b]| a.bag_cosine(b)).collect::<Vec<_>>()
        });
        let mut sorted = cosines[1].clone();
        sorted.sort_by(f64::total_cmp);
        keys.bag_bounds =
            BAG_QUANTILES.map(|share| sorted.get((share * sorted.len() as f64) as usize).copied().unwrap_or(share));
        let mut tally = [[0.0; LEVELS]; 2];
        for (class, cosines) in cosines.iter().enumerate() {
            cosines.iter().for_each(|cosine| tally[class][keys.bag_level(*cosine)] += 1.0);
        }
        keys.bag_weights = match_weights(tally);
        keys
    }

    fn bag_level(&self, cosine: f64) -> usize {
        self.bag_bounds.iter().take_while(|bound| cosine <= **bound).count()
    }

    /// Compares each attribute of the record that has fewer with the other record's value under that key or an alias.
    fn compare<'a>(&self, [a, b]: [&'a Profile; 2]) -> impl Iterator<Item = Compared<'a>> {
        let (a, b) = if a.attributes.len() <= b.attributes.len() { (a, b) } else { (b, a) };
        a.attributes.iter().filter_map(move |(key, own)| {
            let with = |key: &u64| Some((*key, value(b, *key)?));
            let (other_key, other) = with(key).or_else(|| self.aliases.get(key)?.iter().find_map(with))?;
            let keys = (other_key.min(*key), other_key.max(*key));
            Some(Compared { keys, values: [(*key, own), (other_key, other)], level: own.level(other) })
        })
    }

    /// Adds what the attributes say. Returns whether any could be compared.
    pub(super) fn add_evidence(&self, pair: [&Profile; 2], counts: &Counts, evidence: &mut Evidence) -> bool {
        let (mut agreement, mut disagreement, mut compared) = (0.0, 0.0, 0.0_f64);
        let mut at_level = [0.0; LEVELS];
        for Compared { keys, values, level } in self.compare(pair) {
            let learned = self.match_weights.get(&keys.0).and_then(|seconds| seconds.get(&keys.1));
            let weight = f64::from(learned.copied().unwrap_or_else(|| match_weights(Default::default()))[level]);
            let rarities = values.map(|(key, value)| f64::from(counts.rarity(keyed(key, value))));
            let rarity = rarities[0].min(rarities[1]);
            // A value that many have agrees by chance.
            agreement += weight.max(0.0) * if level == 0 { 0.5 + rarity } else { 1.0 };
            disagreement += (-weight).max(0.0);
            compared += 1.0;
            at_level[level] += rarity * rarity;
        }
        let telling: f64 = at_level.iter().sum();
        let share = |unlike: [f64; LEVELS]| if telling > 0.0 { dot(&at_level, &unlike) / telling } else { 0.0 };
        // Attributes repeat each other, so each further one adds less.
        evidence.agreement = agreement.ln_1p();
        evidence.disagreement = disagreement.ln_1p();
        evidence.net_agreement = ((agreement - disagreement) / compared.max(4.0).sqrt()).clamp(-8.0, 8.0);
        if have_bags(pair) {
            evidence.shared_values = self.bag_weights[self.bag_level(pair[0].bag_cosine(pair[1]))].into();
        }
        evidence.unlike_share = share([0.0, 0.1, 0.7, 1.0, 1.0]);
        let sharing = f64::from(pair[0].variants.max(pair[1].variants).max(2) - 1).ln();
        let is_unknown = telling == 0.0 && pair.iter().any(|profile| !profile.attributes.is_empty());
        evidence.unlike_in_crowd = sharing
            * (1.0 - evidence.rare_code)
            * if is_unknown { 1.0 } else { share([0.0, 0.0, 0.7, 1.0, 1.0]).sqrt() };
        telling > 0.0 || is_unknown && sharing > 0.0
    }
}

fn have_bags(pair: [&Profile; 2]) -> bool {
    pair.iter().all(|profile| !profile.bag.is_empty())
}

fn match_weights(tally: [[f64; LEVELS]; 2]) -> [f32; LEVELS] {
    let share = |class: usize, level: usize| {
        (tally[class][level] + PRIOR_PAIRS * PRIORS[class][level]) / (tally[class].iter().sum::<f64>() + PRIOR_PAIRS)
    };
    std::array::from_fn(|level| (share(0, level) / share(1, level)).ln().clamp(-MOST_WEIGHT, MOST_WEIGHT) as f32)
}

/// Finds the aliases of each key. Those that most likely matches show come first.
fn aliases(likely_matches: &[[&Profile; 2]], counts: &Counts) -> FxHashMap<u64, Vec<u64>> {
    let mut coincidences: BTreeMap<(u64, u64), u32> = BTreeMap::new();
    for [a, b] in likely_matches {
        let unmatched = |own: &'_ Profile, other: &Profile| -> Vec<(u64, u64)> {
            let is_telling =
                |(key, own): &&(u64, Value)| value(other, *key).is_none() && counts.share(keyed(*key, own)) < UNCOMMON;
            own.attributes.iter().filter(is_telling).map(|(key, value)| (*key, value.hash)).collect()
        };
        let others = unmatched(b, a);
        for (key, hash) in unmatched(a, b) {
            for (other, _) in others.iter().filter(|other| other.1 == hash) {
                *coincidences.entry((key.min(*other), key.max(*other))).or_default() += 1;
            }
        }
    }
    let mut attested: Vec<_> =
        coincidences.into_iter().filter(|(_, likely_matches)| *likely_matches >= ALIGNING_MATCHES).collect();
    attested.sort_by_key(|(_, likely_matches)| std::cmp::Reverse(*likely_matches));
    let holds = |((x, y), equal): &((u64, u64), u32)| {
        let has = |own, other| value(own, *x).is_some() && value(other, *y).is_some();
        f64::from(*equal)
            >= ALIGNING_SHARE * likely_matches.iter().filter(|[a, b]| has(a, b) || has(b, a)).count() as f64
    };
    let mut aliases: FxHashMap<u64, Vec<u64>> = FxHashMap::default();
    for ((x, y), _) in attested.into_par_iter().filter(holds).collect::<Vec<_>>() {
        aliases.entry(x).or_default().push(y);
        aliases.entry(y).or_default().push(x);
    }
    aliases
}
