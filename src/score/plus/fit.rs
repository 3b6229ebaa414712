//! The fitted part of the model: what a table says of itself. It is learned from counts and from a bounded sample of pairs.
//!
//! The first network gives likely matches. From those come each column's m and each word's chance of being lost, and the
//! pair network then gives better likely matches, as in expectation maximisation.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::columns::{ColumnWeights, Compared, DIFFERENT, LEVELS, Role};
use super::compare_texts::NamePair;
use super::network::Network;
use super::table::Table;
use super::text::{Agreement, Kind};
use crate::groups::components;
use crate::ids::{Id, RecordId};
use crate::memory;
use crate::score::{Candidate, ColumnType, JobSize};

/// The model learns from about this many records, which are drawn by their hashes.
pub(crate) const DRAWN_RECORDS: usize = 65_536;
/// Some of those are seeds. The sample has all candidates of the seeds, and about this many in all.
const SAMPLED_PAIRS: usize = 120_000;

/// The most further rounds. There is one only if the last has cut a share to less than this much of what it was.
const FURTHER_ROUNDS: usize = 2;
const SETTLED: f32 = 0.9;
/// A pair below these log-odds teaches nothing, and is not scored again in a later round.
const HOPELESS: f32 = -6.0;
/// The number of random pairs from which u is taken, and of pairs for each column that show which others repeat it.
const RANDOM_PAIRS: usize = 4_000;
const AGREEING_PAIRS: usize = 300;

/// The priors of m and u, and the numbers of pairs for which they count. They decide only in a table of a few rows.
const PRIOR_M: ([f32; LEVELS], f32) = ([0.7, 0.08, 0.05, 0.03, 0.02, 0.02, 0.1], 4.0);
/// The prior of m for names and birth dates, which seldom differ between the records of one thing.
const STABLE_M: ([f32; LEVELS], f32) = ([0.8, 0.09, 0.06, 0.03, 0.005, 0.005, 0.01], 12.0);
const PRIOR_U: ([f32; LEVELS], f32) = ([0.004, 0.002, 0.004, 0.01, 0.02, 0.04, 0.92], 50.0);
/// The prior of m counts for this share of the likely matches too, since those are chosen partly for agreeing.
const SELECTION: f32 = 0.05;
/// The prior chance that a match lacks a word, and the number of matches for which a prior counts against a word's own.
const PRIOR_LOSS: (f32, f32) = (0.2, 2.0);
/// The prior share of records that have a match, and the number of records for which it counts.
const PRIOR_MATCHED: (f32, f32) = (0.4, 20.0);
/// This many likely matches must have a column before it can be found to be noise.
pub(super) const LEAST_MATCHES: f32 = 10.0;

/// It is part of a stored model. The words' own losses grow with the table, and are stored in the index.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Learned {
    pub(super) is_fitted: bool,
    /// How much it would count if all attributes differed, from 0 to 1.
    pub(super) has_attributes: f32,
    pub(super) columns: Vec<ColumnWeights>,
    #[serde(skip)]
    pub(super) losses: FxHashMap<u32, f32>,
    /// The share of the things that have more than one record. In a lookup, it is that of the queries that have a match.
    pub(super) matched_share: f32,
    /// The mean log of the number of a matched record's likely partners.
    pub(crate) partners: f32,
    /// The number of things that the fit has learned from.
    pub(super) matches: f32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) meaning: Option<Scale>,
}

/// What similarities of embeddings are usual in a table.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Scale {
    /// The mean similarity of random pairs.
    pub unlike: f32,
    /// Quantiles of the similarity of a record to its nearest.
    pub nearest: Vec<f32>,
    /// How often the likely matches by spelling are also the nearest by meaning.
    pub agreement: f32,
}

/// A pair of the sample as one of its records sees it.
#[derive(Clone, Default)]
struct Sampled {
    own: RecordId,
    other: RecordId,
    log_odds: f32,
    beyond_chance: f32,
    similar_grams: f32,
    compared: Vec<Compared>,
    /// The words of both names, each with whether the other record lacks it. They are kept for likely matches only.
    words: Vec<(u32, Kind, bool)>,
}

impl Sampled {
    fn compare(&mut self, table: &Table, learned: &Learned, network: &Network) {
        let found = table.compare([self.own, self.other], learned, network);
        let words = (0..2).filter(|_| found.log_odds > HOPELESS).flat_map(|side| {
            let other = found.names.entries[1 - side];
            found.names.content(side).map(move |(word, link)| {
                (word.hash, word.kind, link.agreement == Agreement::None && other.attribute_word(word.hash).is_none())
            })
        });
        (self.words, self.beyond_chance) = (words.collect(), found.beyond_chance);
        (self.log_odds, self.similar_grams, self.compared) = (found.log_odds, found.similar_grams, found.compared);
    }
}

/// Counts of levels, to which a prior is added.
#[derive(Clone, Default)]
struct Tally([f32; LEVELS]);

impl Tally {
    fn total(&self) -> f32 {
        self.0.iter().sum()
    }

    fn shares(&self, (prior, weight): ([f32; LEVELS], f32)) -> [f32; LEVELS] {
        std::array::from_fn(|level| (self.0[level] + weight * prior[level]) / (self.total() + weight))
    }
}

fn prior_m(role: Role) -> ([f32; LEVELS], f32) {
    if matches!(role, Role::Name | Role::Birth) { STABLE_M } else { PRIOR_M }
}

fn smoothed(sum: f32, count: f32, (prior, weight): (f32, f32)) -> f32 {
    (sum + prior * weight) / (count + weight)
}

impl JobSize {
    /// The greatest hash of a record that is drawn, and of a seed.
    pub(crate) fn sample_bounds(self) -> [u64; 2] {
        let bound = |wanted: usize, all: usize| (u64::MAX as f64 * (wanted as f64 / all.max(1) as f64)) as u64;
        let drawn = bound(DRAWN_RECORDS, self.records);
        [drawn, drawn.min(bound(SAMPLED_PAIRS, self.pair_ends))]
    }
}

impl Learned {
    /// What the table shows without any likely match. The `partners` of the seeds add rare values that two records share.
    pub(crate) fn from_counts(table: &mut Table, partners: impl Iterator<Item = RecordId>) -> Self {
        let (count, records) = (table.layout.columns.len(), table.entries.len());
        let [bound, _] = table.job_size.unwrap_or(JobSize { records, pair_ends: 0 }).sample_bounds();
        let hash = |record: &RecordId| table.entries[*record].sample_hash;
        let drawn = RecordId::below(records).filter(|record| hash(record) <= bound);
        let mut order: Vec<RecordId> = drawn.chain(partners).take_while(|_| count > 0).collect();
        order.par_sort_unstable_by_key(|record| (hash(record), *record));
        order.dedup();
        let drawn = &order[..order.partition_point(|record| hash(record) <= bound)];
        let columns = |pair: [RecordId; 2]| {
            let entries = pair.map(|record| &table.entries[record]);
            table.compare_columns(entries, entries.map(|entry| &entry.names[0]))
        };
        // The order is random, so the records that are far apart in it are random pairs.
        let (low, high) = drawn.split_at(drawn.len() / 2);
        let steps =
            (0..high.len()).flat_map(|step| low.iter().zip(high.iter().cycle().skip(step)).map(|(a, b)| [*a, *b]));
        let random: Vec<[RecordId; 2]> = steps.take(RANDOM_PAIRS).collect();
        let mut tallies = vec![Tally::default(); count];
        let compared: Vec<Vec<Compared>> = random.into_par_iter().map(columns).collect();
        compared.iter().flatten().for_each(|own| tallies[own.column].0[usize::from(own.level)] += 1.0);

        let agreeing: Vec<Vec<f32>> =
            (0..count).into_par_iter().map(|column| repeats_of(table, &order, column)).collect();
        let weights = |(column, tally): (usize, &Tally)| ColumnWeights {
            m: prior_m(table.layout.columns[column].role).0,
            u: tally.shares(PRIOR_U),
            near: tally.shares(PRIOR_U),
            agrees_with: agreeing.iter().map(|shares| shares[column]).collect(),
        };
        let learned = Self {
            is_fitted: false,
            has_attributes: 0.0,
            columns: tallies.iter().enumerate().map(weights).collect(),
            losses: FxHashMap::default(),
            matched_share: PRIOR_MATCHED.0,
            partners: 0.0,
            matches: 0.0,
            meaning: None,
        };
        learned.give_losses(table);
        learned
    }

    /// For each column, the share of the likely matches that wholly differ in it.
    fn differing(&self) -> Vec<f32> {
        self.columns.iter().map(|column| column.m[usize::from(DIFFERENT)]).collect()
    }

    /// Learns from the candidates, in one round for each of the `networks`. The second may get further rounds.
    pub(crate) fn fit(table: &mut Table, candidates: &[Candidate], networks: &[&Network]) -> Self {
        let ends = || {
            candidates.iter().filter(|it| it.left != it.right).flat_map(|it| [(it.left, it.right), (it.right, it.left)])
        };
        let is_seed = |record: RecordId| !table.is_lookup || table.is_query(record);
        let own_size =
            || JobSize { records: table.entries.len(), pair_ends: ends().filter(|(own, _)| is_seed(*own)).count() };
        let [_, bound] = table.job_size.unwrap_or_else(own_size).sample_bounds();
        let is_drawn = |record: &RecordId| is_seed(*record) && table.entries[*record].sample_hash <= bound;
        let seeds: Vec<RecordId> = RecordId::below(table.entries.len()).filter(is_drawn).collect();
        let start = |(own, other)| Sampled { own, other, ..Sampled::default() };
        let mut sample: Vec<Sampled> = ends().filter(|(own, _)| is_drawn(own)).map(start).collect();
        sample.par_sort_unstable_by_key(|pair| (pair.own, pair.other));
        // A pair of two drawn records is in the sample twice, and is compared once.
        let twin = |pair: &Sampled| {
            let place = || sample.binary_search_by_key(&(pair.other, pair.own), |it| (it.own, it.other)).ok();
            (pair.own > pair.other).then(place).flatten()
        };
        let twins: Vec<Option<usize>> = sample.par_iter().map(twin).collect();
        let mut learned = Self::from_counts(table, sample.iter().map(|pair| pair.other));
        let further = networks.iter().skip(1).cycle().take(FURTHER_ROUNDS);
        for (round, network) in (1..).zip(networks.iter().chain(further)) {
            let before = learned.differing();
            for others in memory::ranges(table.entries.len()) {
                let open = sample
                    .par_iter_mut()
                    .zip(&twins)
                    .filter(|(pair, twin)| twin.is_none() && others.contains(&pair.other.index()));
                open.filter(|(pair, _)| pair.log_odds > HOPELESS)
                    .for_each(|(pair, _)| pair.compare(table, &learned, network));
            }
            for (place, twin) in twins.iter().enumerate().filter_map(|(place, twin)| Some((place, (*twin)?))) {
                sample[place] = Sampled { own: sample[twin].other, other: sample[twin].own, ..sample[twin].clone() };
            }
            let (chances, votes) = learned.learn_rates(table, &sample, &seeds);
            learned.learn_columns(table, &sample, &chances, &votes);
            learned.learn_losses(&sample, &votes);
            learned.give_losses(table);
            // Where likely matches differ more often than the prior expects, and less often with each round, namesakes are
            // still among them.
            let is_weeded =
                |(now, before): (&f32, f32)| *now > PRIOR_M.0[usize::from(DIFFERENT)] && *now < SETTLED * before;
            if round >= networks.len() && !learned.differing().iter().zip(before).any(is_weeded) {
                break;
            }
        }
        learned
    }

    /// Returns each pair's chance among its rivals, and its vote. The votes of one thing's pairs add up to at most 1, so that
    /// a thing with thousands of records teaches no more than one with two.
    fn learn_rates(&mut self, table: &Table, sample: &[Sampled], seeds: &[RecordId]) -> (Vec<f32>, Vec<f32>) {
        let mut chances = Vec::with_capacity(sample.len());
        for pairs in sample.chunk_by(|a, b| a.own == b.own) {
            let mut odds: FxHashMap<u32, f32> = FxHashMap::default();
            let key = |pair: &Sampled| table.exclusive.get(pair.other).first().copied();
            // Namesakes look like matches until the columns have been learned, and would teach that no column matters.
            let own_odds = |pair: &Sampled| pair.log_odds.min(pair.beyond_chance).min(20.0).exp();
            pairs
                .iter()
                .filter_map(|it| Some((key(it)?, own_odds(it))))
                .for_each(|(key, own)| *odds.entry(key).or_default() += own);
            chances.extend(
                pairs.iter().map(|pair| own_odds(pair) / (1.0 + key(pair).map_or(own_odds(pair), |key| odds[&key]))),
            );
        }
        let sure =
            sample.iter().zip(&chances).filter(|(_, chance)| **chance > 0.8).map(|(pair, _)| (pair.own, pair.other));
        let thing_of = components(table.entries.len(), sure);
        let mut seeds_of: FxHashMap<RecordId, f32> = FxHashMap::default();
        seeds.iter().for_each(|seed| *seeds_of.entry(thing_of[*seed]).or_default() += 1.0);
        let (mut votes, mut matched, mut partners) = (Vec::with_capacity(sample.len()), 0.0, 0.0);
        for pairs in sample.chunk_by(|a, b| a.own == b.own) {
            let (own, share) = (&chances[votes.len()..][..pairs.len()], seeds_of[&thing_of[pairs[0].own]].recip());
            let best = own.iter().copied().fold(0.0, f32::max);
            // Squares keep the many unlikely pairs from outweighing the few likely ones.
            let sum = own.iter().map(|chance| chance * chance).sum::<f32>().max(1.0);
            votes.extend(own.iter().map(|chance| share * chance * chance / sum));
            matched += share * best;
            partners += share
                * best
                * pairs.iter().map(|pair| (1.0 + (-pair.log_odds).exp()).recip()).sum::<f32>().max(1.0).ln();
        }
        self.matched_share = smoothed(matched, seeds_of.len() as f32, PRIOR_MATCHED);
        (self.partners, self.matches) = (partners / (matched + PRIOR_M.1), votes.iter().sum());
        (chances, votes)
    }

    fn learn_columns(&mut self, table: &Table, sample: &[Sampled], chances: &[f32], votes: &[f32]) {
        let count = self.columns.len();
        let [mut matches, mut near] = [(); 2].map(|()| vec![Tally::default(); count]);

        for ((pair, chance), &vote) in sample.iter().zip(chances).zip(votes) {
            for own in &pair.compared {
                matches[own.column].0[usize::from(own.level)] += vote;
                near[own.column].0[usize::from(own.level)] += (1.0 - chance) * pair.similar_grams.powi(2);
            }
        }

        for (place, (own, column)) in self.columns.iter_mut().zip(&table.layout.columns).enumerate() {
            let ((prior, weight), total) = (prior_m(column.role), matches[place].total());
            // One vote is taken off, since it may be that of the very pair that is scored.
            matches[place].0.iter_mut().for_each(|votes| *votes *= (1.0 - total.recip()).max(0.0));
            (own.m, own.near) =
                (matches[place].shares((prior, weight + SELECTION * total)), near[place].shares((own.u, PRIOR_U.1)));

            if column.kind == ColumnType::List {
                // Two lists of one thing may each have other items, which the likeliest matches do not show.
                own.m = std::array::from_fn(|level| (own.m[level] + own.u[level]) / 2.0);
                own.near[usize::from(DIFFERENT)] = own.m[usize::from(DIFFERENT)];
            }
            if matches!(column.role, Role::Other | Role::Prose | Role::Position) && is_noise(&matches[place], &own.u) {
                (own.m, own.near) = (own.u, own.u);
            }
        }
        let attributes = self.columns[table.layout.in_text()..].iter();
        (self.is_fitted, self.has_attributes) =
            (true, (attributes.map(|own| -own.range()[1]).sum::<f32>() / 4.0).min(1.0));
    }

    fn learn_losses(&mut self, sample: &[Sampled], votes: &[f32]) {
        let (mut of_word, mut of_kind) = (FxHashMap::<u32, (Kind, f32, f32)>::default(), [(0.0, 0.0); 4]);
        for (pair, vote) in sample.iter().zip(votes) {
            for &(hash, kind, is_lost) in &pair.words {
                // A word that is found is counted from both sides.
                let (weight, lost) = if is_lost { (*vote, *vote) } else { (vote / 2.0, 0.0) };
                let (own, all) = (of_word.entry(hash).or_insert((kind, 0.0, 0.0)), &mut of_kind[kind as usize]);
                (own.1, own.2, all.0, all.1) = (own.1 + lost, own.2 + weight, all.0 + lost, all.1 + weight);
            }
        }
        let shares = of_kind.map(|(lost, all)| smoothed(lost, all, (PRIOR_LOSS.0, PRIOR_MATCHED.1)));
        let odds = |share: f32| share / (1.0 - share);
        // As for the columns, one vote is taken off.
        let loss = |(hash, (kind, lost, all)): (u32, (Kind, f32, f32))| {
            let usual = shares[kind as usize];
            let own = (all > 1.0).then(|| smoothed(lost * (all - 1.0) / all, all - 1.0, (usual, PRIOR_LOSS.1)))?;
            // Only the difference from other words counts. Otherwise loose matches would make the next round looser still.
            Some((hash, 1.0 - 1.0 / (1.0 + odds(PRIOR_LOSS.0) * odds(own) / odds(usual))))
        };
        self.losses = of_word.into_iter().filter_map(loss).collect();
    }

    /// The log of the number of matches that a record has on average. Across sources, half of the records are no rivals.
    pub(super) fn prior(&self, table: &Table) -> f32 {
        (self.matched_share * if table.within_sources { 1.0 } else { 2.0 }).ln() + self.partners
    }

    /// Makes a model serve a lookup, of whose queries the table that it was fitted to says nothing.
    pub(super) fn forget_rates(&mut self) {
        (self.matched_share, self.partners) = (PRIOR_MATCHED.0, 0.0);
    }

    pub(super) fn give_losses(&self, table: &mut Table) {
        table.entries.par_iter_mut().flat_map_iter(|entry| &mut entry.names).for_each(|name| {
            for word in name.text.words.iter_mut().filter(|word| word.is_content()) {
                word.loss = self.losses.get(&word.hash).copied().unwrap_or(PRIOR_LOSS.0);
            }
        });
    }
}

/// Whether likely matches reach no level more often than random pairs do, beyond two standard deviations and a few percent.
fn is_noise(matches: &Tally, u: &[f32; LEVELS]) -> bool {
    let total = matches.total();
    total >= LEAST_MATCHES
        && (1..=usize::from(DIFFERENT)).all(|levels| {
            let (share, chance) = (matches.0[..levels].iter().sum::<f32>() / total, u[..levels].iter().sum::<f32>());
            share <= chance + 2.0 * (chance * (1.0 - chance) / total).sqrt() + 0.03 * (1.0 - chance)
        })
}

/// For each column, the share of the pairs that agree on the column `given` in which the names clearly differ and that
/// column agrees too. It is high for the postcode given the street, and for the surname given the phone of a household.
fn repeats_of(table: &Table, order: &[RecordId], given: usize) -> Vec<f32> {
    let (mut last, mut pairs) = (FxHashMap::default(), Vec::new());
    for &record in order {
        let entry = &table.entries[record];
        let Some((_, place)) = entry.names[0].cells.iter().chain(&entry.cells).find(|cell| cell.0 as usize == given)
        else {
            continue;
        };
        // The value of a large thing, or a dummy, would fill the sample with pairs of its own.
        let (before, seen) = last.entry(table.values[*place as usize].0.key()).or_insert((record, 0));
        pairs.extend((1..=PRIOR_MATCHED.1 as u32).contains(seen).then_some([*before, record]));
        (*before, *seen) = (record, *seen + 1);
        if pairs.len() == AGREEING_PAIRS {
            break;
        }
    }
    let mut counts = vec![(0.0, 0.0); table.layout.columns.len()];
    for entries in pairs.into_iter().map(|pair| pair.map(|record| &table.entries[record])) {
        let names = NamePair::new(entries, entries.map(|entry| &entry.names[0]));
        let differ = (0..2).all(|side| names.lacking(side).share > 0.3);
        for own in table.compare_columns(entries, names.names) {
            counts[own.column] = (counts[own.column].0 + f32::from(differ && own.agrees()), counts[own.column].1 + 1.0);
        }
    }
    counts.into_iter().map(|(agreeing, all)| agreeing / (all + PRIOR_M.1)).collect()
}
