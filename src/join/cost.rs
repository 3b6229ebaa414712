//! Estimates the size of a join before it runs, from the token counts and a sample of the texts.

use std::collections::BTreeMap;

use indicatif::HumanCount;
use rayon::prelude::*;

use super::plan::MOST_LANES;
use super::search::Search;
use crate::error::Error;
use crate::ids::{Id, MemberId, RowId};
use crate::job::{JoinSettings, Method, Phi, Sample};
use crate::monitor::Monitor;
use crate::source::{Member, Rows};

/// About this many characters of each source are sampled.
const SAMPLED_CHARACTERS: f64 = 150_000.0;
/// About this many cosines are computed to estimate the number of pairs.
const PROBE_COSINES: usize = 20_000_000;
/// This many members are all compared with each other, to see whether the pairs exceed their limit.
const PAIRED_MEMBERS: usize = 1_500;
/// The floors of an exact `--top` are not known in advance, and are taken to be this.
const TYPICAL_FLOOR: f64 = 0.4;
/// A text has about this many heads, which are the tokens by which it searches for its nearest texts.
const HEADS: f64 = 10.0;

/// A token of a sampled member.
struct Entry {
    block: u32,
    token: u32,
    lane: u32,
    rest: f64,
}

pub(super) struct Cost<'a> {
    search: &'a Search<'a>,
    /// Sorted by all their fields.
    entries: Vec<Entry>,
    /// For each lane, how many members a sampled one stands for.
    scales: BTreeMap<u32, f64>,
    within_lanes: bool,
}

/// The multiples of 0.05 above a φ, up to 1.
fn higher_than(phi: f64) -> impl Iterator<Item = f64> {
    (1..=20).map(|step| f64::from(step) / 20.0).filter(move |higher| *higher > phi)
}

impl<'a> Cost<'a> {
    pub(super) fn new(search: &'a Search<'a>) -> Self {
        let corpus = search.corpus;
        // Many sources share one lane, and the join then goes through the pairs within each of them too.
        let is_crowded = corpus.members.iter().any(|member| member.source >= MOST_LANES);
        let lane = |member: &Member| if is_crowded { 0 } else { member.source };
        let mut scales: BTreeMap<u32, f64> = BTreeMap::new();
        for member in &corpus.members {
            *scales.entry(lane(member)).or_default() += corpus.texts[member.text].len() as f64 / SAMPLED_CHARACTERS;
        }
        scales.values_mut().for_each(|scale| *scale = scale.max(1.0));
        // Sample at random, because neighbouring texts share tokens.
        let mut rng = fastrand::Rng::with_seed(0);
        let mut entries = Vec::new();
        for member in corpus.members.iter().filter(|member| rng.f64() * scales[&lane(member)] < 1.0) {
            let shared = search.vectors.entries(member.text).into_iter().filter(|entry| entry.df > 1);
            entries.extend(shared.map(|entry| Entry {
                block: member.block,
                token: entry.token,
                lane: lane(member),
                rest: entry.rest,
            }));
        }
        entries.sort_unstable_by(|a, b| {
            (a.block, a.token, a.lane).cmp(&(b.block, b.token, b.lane)).then(a.rest.total_cmp(&b.rest))
        });
        Self { search, entries, scales, within_lanes: is_crowded || search.settings.within_sources }
    }

    /// The φ by which the method prunes its entries.
    fn pruning(&self, method: Method, phi: f64) -> f64 {
        match method {
            Method::Baseline | Method::Estimate { .. } => 0.0,
            Method::Exact if self.search.settings.top.is_some() => phi.max(TYPICAL_FLOOR),
            Method::Exact | Method::Sampled { .. } => phi,
        }
    }

    /// An upper bound on the rows that the join goes through in each block.
    fn by_block(&self, method: Method, phi: f64) -> BTreeMap<u32, f64> {
        let bound = self.pruning(method, phi).powi(2);
        let mut blocks = BTreeMap::new();
        for token in self.entries.chunk_by(|a, b| (a.block, a.token) == (b.block, b.token)) {
            let lanes = token
                .chunk_by(|a, b| a.lane == b.lane)
                .map(|lane| &lane[lane.partition_point(|entry| entry.rest < bound)..]);
            let lanes: Vec<&[Entry]> = lanes.filter(|lane| !lane.is_empty()).collect();
            for (place, own) in lanes.iter().enumerate() {
                for other in &lanes[place + usize::from(!self.within_lanes)..] {
                    let meets = |entry: &Entry| {
                        other.len() - other.partition_point(|partner| entry.rest * partner.rest < bound)
                    };
                    let mut met = own.iter().map(meets).sum::<usize>() as f64;
                    if own[0].lane == other[0].lane {
                        met = (met - own.iter().filter(|entry| entry.rest * entry.rest >= bound).count() as f64) / 2.0;
                    }
                    let [own_scale, other_scale] = [own, other].map(|lane| self.scales[&lane[0].lane]);
                    // Two entries are joined if either of them is drawn into the sample.
                    let drawn = |Sample(size)| {
                        f64::from(size) * (1.0 / own_scale / own.len() as f64 + 1.0 / other_scale / other.len() as f64)
                    };
                    let share = method.sample().map_or(1.0, |sample| drawn(sample).min(1.0));
                    *blocks.entry(token[0].block).or_default() += met * own_scale * other_scale * share;
                }
            }
        }
        blocks
    }

    /// The rows that a sampled search for the nearest texts goes through.
    fn work_of_heads(&self, Sample(size): Sample) -> u64 {
        let members = self.search.corpus.members.len() as f64;
        (members * HEADS * members.min(size.into())) as u64
    }

    fn work_of(&self, method: Method, phi: f64) -> u64 {
        match (method, self.search.settings.top) {
            (Method::Sampled { sample, .. }, Some(_)) => self.work_of_heads(sample),
            _ => self.by_block(method, phi).values().sum::<f64>() as u64,
        }
    }

    /// The rows that the join would go through by `method`, with any search for the nearest texts that a run adds.
    fn whole_work(&self, method: Method) -> u64 {
        let settings = JoinSettings { method, ..self.search.settings.clone() };
        let nearest = settings.added_nearest(self.search.corpus.members.len());
        self.work_of(method, settings.phi.get()) + nearest.map_or(0, |(_, sample)| self.work_of_heads(sample))
    }

    /// The figure that `--max-work` limits.
    pub(super) fn work(&self) -> u64 {
        self.whole_work(self.search.settings.method)
    }

    /// The settings of the join. Where `run` chooses its own candidates, it raises φ rather than pass a limit that it has set itself.
    pub(super) fn affordable(&self, monitor: &Monitor) -> JoinSettings {
        let settings @ &JoinSettings { phi, method, .. } = self.search.settings;
        if settings.adds_nearest.is_none() || settings.max_work.is_some() {
            return settings.clone();
        }
        let (work, limit) = (self.work(), settings.work_limit());
        if work <= limit {
            return settings.clone();
        }
        let of_nearest = work - self.work_of(method, phi.get());
        let higher = higher_than(phi.get()).find(|higher| of_nearest + self.work_of(method, *higher) <= limit);
        let Some(Ok(higher)) = higher.map(Phi::new) else { return settings.clone() };
        monitor.warn(format!(
            "the join is at phi = {}, since at {} it would go through about {} rows. More near matches are found with \
             a --block column, or with a higher --max-work",
            higher.get(),
            phi.get(),
            HumanCount(work)
        ));
        JoinSettings { phi: higher, ..settings.clone() }
    }

    /// The cost of the same texts in a search with other settings.
    pub(super) fn under(self, search: &'a Search<'a>) -> Self {
        Self { search, ..self }
    }

    /// If there are several blocks, returns a row of the most expensive one, and that block's cost.
    pub(super) fn costliest_block(&self) -> Option<(RowId, u64)> {
        let (corpus, settings) = (self.search.corpus, self.search.settings);
        let blocks = self.by_block(settings.method, settings.phi.get());
        let (block, work) = blocks.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
        corpus.members.iter().find(|member| member.block != *block)?;
        let member = corpus.members.iter().position(|member| member.block == *block)?;
        Some((corpus.rows_of_member.get(MemberId::at(member))[0], *work as u64))
    }

    /// Estimates the size of the scratch tables and their indexes, from the sizes of rows in Postgres.
    pub(super) fn scratch_bytes(&self) -> u64 {
        let (corpus, settings) = (self.search.corpus, self.search.settings);
        let bound = self.pruning(settings.method, settings.phi.get()).powi(2);
        let kept =
            self.entries.iter().filter(|entry| entry.rest >= bound).map(|entry| self.scales[&entry.lane]).sum::<f64>();
        let heads = if settings.adds_nearest.is_some() { HEADS * corpus.members.len() as f64 } else { 0.0 };
        let copies = if settings.method.sample().is_some() { 2.0 } else { 1.0 };
        corpus.texts.iter().map(|text| text.len() as u64 + 45).sum::<u64>()
            + (85.0 * (copies * kept + 2.0 * heads)) as u64
    }

    /// Estimates the pairs with different texts, by comparing some members with all others. `size` says how many pairs
    /// two members stand for.
    pub(super) fn pairs(&self, size: impl Fn((MemberId, MemberId)) -> u64 + Sync) -> u64 {
        let Search { corpus, vectors, settings, pairing } = self.search;
        let members = corpus.members.len();
        let stride = members.div_ceil((PROBE_COSINES / members.max(1)).max(20)).max(1);
        let count = |probe: &mut crate::text::Probe, member: MemberId| {
            let own = corpus.members[member];
            let partners = MemberId::enumerate(&corpus.members).filter(|(place, other)| {
                pairing.allows(member, *place)
                    && other.text != own.text
                    && probe.cosine(own.text, other.text) >= settings.phi.least_cosine().max(f64::MIN_POSITIVE)
            });
            partners.map(|(other, _)| size((member, other))).sum::<u64>()
        };
        let ends: u64 =
            (0..members).into_par_iter().step_by(stride).map(MemberId::at).map_init(|| vectors.probe(), count).sum();
        (ends * stride as u64 / 2).min(settings.top.map_or(u64::MAX, |top| u64::from(top.k) * members as u64))
    }

    /// Estimates the pairs of members roughly, which is enough to tell when there are far too many.
    fn member_pairs(&self) -> u64 {
        let Search { corpus, vectors, settings, pairing } = self.search;
        let mut rng = fastrand::Rng::with_seed(0);
        let drawn = rng.choose_multiple(MemberId::below(corpus.members.len()), PAIRED_MEMBERS);
        let mut probe = vectors.probe();
        let mut hits = 0.0;
        for (place, own) in drawn.iter().enumerate() {
            let is_partner = |other: &&MemberId| {
                pairing.allows(*own, **other)
                    && probe.cosine(corpus.text_of(*own), corpus.text_of(**other)) >= settings.phi.least_cosine()
            };
            hits += drawn[..place].iter().filter(is_partner).count() as f64;
        }
        // A few hits may be chance, and each stands for very many pairs.
        let sure_hits = (hits - 4.0 * hits.sqrt()).max(0.0);
        (sure_hits * (corpus.members.len() as f64 / drawn.len().max(1) as f64).powi(2)) as u64
    }

    /// The error for a join that exceeds `--max-work` or far exceeds `--max-pairs`. It suggests settings that would
    /// fit.
    pub(super) fn refusal(&self, rows: &Rows) -> Option<Error> {
        let settings = self.search.settings;
        let (work, limit, phi) = (self.work(), settings.work_limit(), settings.phi.get());
        if work <= limit {
            let finds_all = settings.top.is_none() && settings.method.sample().is_none();
            let pairs = if finds_all && work > settings.max_pairs { self.member_pairs() } else { 0 };
            return (pairs > settings.max_pairs)
                .then(|| super::search::too_many_pairs(settings, format_args!("about {} or more", HumanCount(pairs))));
        }
        let mut ways = Vec::new();
        let method = if settings.method == Method::Baseline { Method::Exact } else { settings.method };
        if self.whole_work(method) <= limit {
            ways.push("--method exact".to_owned());
        } else if self.work_of(method, phi) <= limit {
            ways.push(format!("--phi {phi}"));
        } else {
            let higher = higher_than(phi).find(|higher| self.work_of(method, *higher) <= limit);
            ways.extend(higher.map(|phi| format!("--phi {phi}")));
        }
        let fits = |size: &u32| self.whole_work(Method::Sampled { sample: Sample(*size), seed: 0 }) <= limit;
        ways.extend([512, 128, 32, 8, 2].into_iter().find(fits).map(|size| format!("--sample {size}")));
        ways.push(format!(
            "a --block column that splits the rows into {} or more even parts",
            HumanCount(work / limit.max(1) + 1)
        ));
        let block = self.costliest_block().map_or_else(String::new, |(row, work)| {
            format!(", {} of them in the block of {:?}", HumanCount(work), rows.rows[row].text)
        });
        Some(Error::refused(format!(
            "the join would go through about {} rows{block}, and the limit is {}. These would fit: {}. Or lift the limit with --max-work",
            HumanCount(work),
            HumanCount(limit),
            ways.join(", or ")
        )))
    }
}
