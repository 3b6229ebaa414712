//! The join of rows that are only in memory, by a token index for each block. It finds the pairs that the SQL finds.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::heads::Heads;
use super::ranking::Ranking;
use super::search::{Found, MemberPair, Repeats, Search};
use crate::error::Result;
use crate::ids::{Id, MemberId};
use crate::job::{Phi, Probes, Sample, Top};
use crate::monitor::{Event, Monitor, lock};
use crate::text::{Probe, Sieve, TokenIndex};

/// The job can be stopped after this many members.
const BATCH: usize = 64;
/// Progress is reported in this many parts.
const PARTS: u64 = 100;

/// The buffers of one thread.
struct Worker<'a> {
    probe: Probe<'a>,
    repeats: Repeats,
    ranking: Ranking,
}

/// One pass over all members.
struct Pass<'a> {
    search: &'a Search<'a>,
    monitor: &'a Monitor,
    top: Top,
    /// The buffers are as large as the corpus, so they are shared by all blocks.
    idle: Mutex<Vec<Worker<'a>>>,
    members: AtomicU64,
    pairs: AtomicU64,
}

impl<'a> Pass<'a> {
    /// Calls `join` with the members of each block, and gathers what the workers have found.
    fn run(
        search: &'a Search<'a>,
        top: Top,
        monitor: &'a Monitor,
        join: impl Fn(&Self, &[MemberId]) -> Result<()> + Sync,
    ) -> Result<Found> {
        let (idle, members, pairs) = Default::default();
        let pass = Self { search, monitor, top, idle, members, pairs };
        let block_of = |member: &MemberId| search.corpus.members[*member].block;
        let mut members: Vec<MemberId> = MemberId::below(search.corpus.members.len()).collect();
        members.sort_by_key(block_of);
        let blocks = members.par_chunk_by(|a, b| block_of(a) == block_of(b));
        monitor.step("join", || blocks.try_for_each(|block| join(&pass, block)))?;
        let workers = std::mem::take(&mut *lock(&pass.idle));
        Ok(Found::merge(workers.into_iter().map(|worker| worker.ranking.found)))
    }

    fn each(&self, members: &[MemberId], work: impl Fn(MemberId, &mut Worker) + Sync) -> Result<()> {
        let Search { corpus, vectors, .. } = self.search;
        members.par_chunks(BATCH).try_for_each(|members| {
            self.monitor.check()?;
            let idle = lock(&self.idle).pop();
            let mut worker = idle.unwrap_or_else(|| Worker {
                probe: vectors.probe(),
                repeats: Repeats::new(corpus),
                ranking: Ranking::new(self.top),
            });
            for member in members {
                let before = worker.ranking.found.pairs.len();
                work(*member, &mut worker);
                worker.ranking.close();
                // The nearest texts that a run adds have no φ, and do not count towards the limit.
                if self.top.phi == self.search.settings.phi {
                    self.search.admit(&self.pairs, worker.ranking.found.pairs.len() - before)?;
                }
            }
            lock(&self.idle).push(worker);
            let part = |members: u64| members * PARTS / corpus.members.len() as u64;
            let before = self.members.fetch_add(members.len() as u64, Ordering::Relaxed);
            let done = part(before + members.len() as u64);
            if done > part(before) {
                self.monitor.tell(Event::Advanced { done, total: PARTS });
            }
            Ok(())
        })
    }
}

impl Search<'_> {
    /// The exact join. With a stride, only the members whose ids are multiples of it search for their partners.
    pub(super) fn in_memory(&self, stride: u32, monitor: &Monitor) -> Result<Found> {
        let found = match self.settings.top {
            Some(top) => self.nearest_in_memory(top, monitor),
            None => self.reaching_phi(stride, monitor),
        };
        Ok(Found::merge([found?, self.equal_texts(stride)]))
    }

    /// Indexes the prefixes of those members that are `is_posted`.
    fn prefixes(&self, block: &[MemberId], phi: Phi, is_posted: impl Fn(MemberId) -> bool) -> TokenIndex {
        let posted: Vec<MemberId> = block.iter().copied().filter(|member| is_posted(*member)).collect();
        let mut index = TokenIndex::new(&posted, |member| {
            let mut entries = self.vectors.entries(self.corpus.text_of(*member));
            entries.retain(|entry| entry.df > 1 && entry.rest >= phi.bound_squared());
            (member.0, entries)
        });
        index.sort();
        index
    }

    fn reaching_phi(&self, stride: u32, monitor: &Monitor) -> Result<Found> {
        let Self { corpus, vectors, settings, .. } = self;
        let (phi, bound, is_self_join) = (settings.phi, settings.phi.bound_squared(), settings.within_sources);
        // Between sources, a smaller one searches in the larger ones, so that the largest never meets itself.
        let mut sizes = vec![0; corpus.members.iter().map(|member| member.source as usize + 1).max().unwrap_or(0)];
        corpus.members.iter().for_each(|member| sizes[member.source as usize] += 1);
        let rank = |member: MemberId| (sizes[corpus.members[member].source as usize], corpus.members[member].source);
        Pass::run(self, Top { k: u32::MAX, phi, probes: Probes::EverySource }, monitor, |pass, block| {
            let ranks = block.iter().map(|member| rank(*member));
            let (smallest, largest) = (ranks.clone().min(), ranks.max());
            let index = self.prefixes(block, phi, |member| is_self_join || Some(rank(member)) != smallest);
            let index = Sieve::new(index, |member| vectors.sketch(corpus.text_of(MemberId(member))));
            pass.each(block, |member, Worker { probe, repeats, ranking }| {
                if member.0 % stride != 0 || !is_self_join && Some(rank(member)) == largest {
                    return;
                }
                let (text, found) = (corpus.text_of(member), &mut ranking.found);
                index.walk(&vectors.entries(text), bound, is_self_join.then_some(member.0), |partner, tail, rest| {
                    let (partner, other) = (MemberId(partner), corpus.text_of(MemberId(partner)));
                    if repeats.is_new(member, partner)
                        && vectors.may_reach(tail, other, rest, bound)
                        && other != text
                        && (is_self_join || rank(partner) > rank(member))
                    {
                        found.candidates += 1;
                        let cosine = probe.cosine(text, other);
                        // The partner may meet this member at a commoner token too, and the pair counts only once.
                        if cosine >= phi.least_cosine() && vectors.rarest_shared(text, other) == Some(tail[0].token) {
                            found.pairs.push(MemberPair::new(member, partner, cosine));
                        }
                    }
                });
            })
        })
    }

    /// Each member's K-th best cosine so far takes the place of φ, so its search narrows as it goes.
    fn nearest_in_memory(&self, top: Top, monitor: &Monitor) -> Result<Found> {
        let Self { corpus, vectors, settings, .. } = self;
        let source_of = |member: MemberId| corpus.members[member].source;
        Pass::run(self, top, monitor, |pass, block| {
            let is_partner =
                |member| settings.within_sources || top.probes == Probes::EverySource || source_of(member) > 0;
            let index = self.prefixes(block, top.phi, is_partner);
            pass.each(block, |member, Worker { probe, repeats, ranking }| {
                if !self.probes(top, member) {
                    return;
                }
                let mut bound = top.phi.bound_squared();
                index.walk(&vectors.entries(corpus.text_of(member)), bound, |partner, tail, rest| {
                    let partner = MemberId(partner);
                    if repeats.is_new(member, partner)
                        && vectors.may_reach(tail, corpus.text_of(partner), rest, bound)
                        && self.pairing.allows(member, partner)
                    {
                        ranking.offer(self, member, partner, probe);
                        bound = ranking.floor().bound_squared();
                    }
                    bound
                });
            })
        })
    }

    /// The nearest texts among those that a sample of the heads leads to, as `queries/nearest.sql` finds them.
    pub(super) fn sampled_in_memory(&self, top: Top, sample: Sample, monitor: &Monitor) -> Result<Found> {
        let heads = Heads::new(self, sample, &|_| true);
        Pass::run(self, top, monitor, |pass, block| {
            let drawn = heads.draw(block);
            pass.each(block, |member, Worker { probe, repeats, ranking }| {
                if self.probes(top, member) {
                    heads.offer(member, &drawn, (ranking, probe, repeats));
                }
            })
        })
    }
}
