//! Pulls the pairs of members out of the database, checking the candidates as they arrive.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::engine::Engine;
use super::plan::{Step, lists_candidates};
use crate::db::number;
use crate::error::{Error, Result};
use crate::groups::Groups;
use crate::ids::MemberId;
use crate::job::{JoinSettings, Method};
use crate::rules::Pairing;
use crate::source::Corpus;
use crate::text::{Vectors, round9};

/// A source has few members only if the other has this many times as many.
const FEW: usize = 10;

/// Two members with `left <= right`. A member pairs with itself when its own rows may pair.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct MemberPair {
    pub left: MemberId,
    pub right: MemberId,
    pub cosine: f64,
}

impl MemberPair {
    pub(crate) fn new(a: MemberId, b: MemberId, cosine: f64) -> Self {
        Self { left: a.min(b), right: a.max(b), cosine: round9(cosine) }
    }

    pub(crate) fn ends(&self) -> (MemberId, MemberId) {
        (self.left, self.right)
    }
}

/// The pairs that a search found, sorted by their left and then their right member.
#[derive(Debug, Default)]
pub(crate) struct Found {
    pub pairs: Vec<MemberPair>,
    /// The pairs of different texts that the search has checked.
    pub candidates: u64,
}

impl Found {
    pub(crate) fn contains(&self, pair: &MemberPair) -> bool {
        self.pairs.binary_search_by_key(&pair.ends(), MemberPair::ends).is_ok()
    }

    /// Merges the parts. A pair that was found from both directions is kept once, with the larger cosine.
    pub(super) fn merge(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        for mut part in parts {
            all.pairs.append(&mut part.pairs);
            all.candidates += part.candidates;
        }
        all.pairs.par_sort_unstable_by(|a, b| a.ends().cmp(&b.ends()).then(b.cosine.total_cmp(&a.cosine)));
        all.pairs.dedup_by_key(|pair| pair.ends());
        all
    }
}

/// A search lists a partner once for each token that admits it. This remembers whose partner each member last was.
pub(super) struct Repeats(Vec<MemberId>);

impl Repeats {
    pub(super) fn new(corpus: &Corpus) -> Self {
        Self(vec![MemberId(u32::MAX); corpus.members.len()])
    }

    /// Returns the partners that have not yet been listed for `member`.
    pub(super) fn skip(&mut self, member: MemberId, partners: &[u32]) -> impl Iterator<Item = MemberId> {
        partners.iter().copied().map(MemberId).filter(move |partner| self.is_new(member, *partner))
    }

    /// Whether this is the first time that `partner` is listed for `member`.
    pub(super) fn is_new(&mut self, member: MemberId, partner: MemberId) -> bool {
        std::mem::replace(&mut self.0[partner], member) != member
    }
}

pub(crate) struct Search<'a> {
    pub corpus: &'a Corpus,
    pub vectors: &'a Vectors,
    pub settings: &'a JoinSettings,
    pub pairing: Pairing<'a>,
}

impl<'a> Search<'a> {
    /// `exclusive` has, for each member, the exclusive keys that all of its rows have.
    pub(crate) fn new(
        corpus: &'a Corpus,
        vectors: &'a Vectors,
        settings: &'a JoinSettings,
        exclusive: Option<&'a Groups<MemberId, u32>>,
    ) -> Self {
        Self { corpus, vectors, settings, pairing: Pairing::new(corpus, settings, exclusive) }
    }

    /// Finds the pairs by `method`, whose relations must have been built. A stride finds only 1 / `stride` of them.
    pub(crate) fn pairs(&self, engine: &mut Engine, method: Method, stride: u32) -> Result<Found> {
        let step = engine.plan.search(method);
        let found = if let Some(top) = self.settings.top {
            self.nearest(engine, method, top)?
        } else if lists_candidates(method) {
            self.check(engine, &step, stride)?
        } else {
            self.collect(engine, &step, stride)?
        };
        Ok(Found::merge([found, self.equal_texts(stride)]))
    }

    /// The smaller of two sources, if it has so few members that going once through the tokens of the other is less work
    /// than weighing them.
    pub(super) fn few(&self) -> Option<u32> {
        let Self { corpus, vectors, settings, .. } = self;
        let of_first = corpus.members.iter().filter(|member| member.source == 0).count();
        let of_second = corpus.members.len() - of_first;
        if of_first.min(of_second) * FEW > of_first.max(of_second) {
            return None;
        }
        let few = u32::from(of_second < of_first);
        let entries =
            corpus.members.iter().filter(|member| member.source == few).flat_map(|member| vectors.entries(member.text));
        let met: usize =
            entries.filter(|entry| entry.rest >= settings.phi.bound_squared()).map(|entry| entry.df as usize).sum();
        (met <= vectors.occurrences()).then_some(few)
    }

    /// Estimates the share of the exact join's row pairs that a sampled join found. It runs the exact join for a fixed
    /// number of members only, which keeps the work linear in the rows.
    pub(crate) fn estimate_recall(&self, engine: &mut Engine, method: Method, found: &Found) -> Result<f64> {
        if let Some(top) = self.settings.top {
            let probed = self.probe_nearest(top);
            let missed = probed.iter().filter(|pair| !found.contains(pair)).count();
            return Ok(1.0 - missed as f64 / probed.len().max(1) as f64);
        }
        let members = self.corpus.members.len();
        let stride = (members / 20_000).max((members / 1_000).clamp(1, 5)) as u32;
        let step = Step { title: "recall probe", ..engine.plan.search_unsampled(method) };
        let probed = self.check(engine, &step, stride)?;
        let missed = self.row_pairs(probed.pairs.iter().filter(|pair| !found.contains(pair))) * u64::from(stride);
        let found = self.row_pairs(&found.pairs);
        Ok(if missed == 0 { 1.0 } else { found as f64 / (found + missed) as f64 })
    }

    pub(crate) fn row_pairs<'p>(&self, pairs: impl IntoIterator<Item = &'p MemberPair>) -> u64 {
        super::row_pairs::count(&self.corpus.rows_of_member, pairs.into_iter().map(MemberPair::ends))
    }

    /// Checks the candidates that a query lists.
    pub(super) fn check(&self, engine: &mut Engine, step: &Step, stride: u32) -> Result<Found> {
        let (least, bound) = (self.settings.phi.least_cosine(), self.settings.phi.bound_squared());
        let passed = AtomicU64::new(0);
        let start = || (Found::default(), self.vectors.probe(), Repeats::new(self.corpus));
        let states = engine.query(step, stride, start, |connection, sql, (found, probe, repeats)| {
            let (mut last, mut entries) = (None, Vec::new());
            connection.lists(sql, |member, partners| {
                let member = MemberId(member);
                let (text, before) = (self.corpus.text_of(member), found.pairs.len());
                if !partners.is_empty() && last.replace(member) != Some(member) {
                    entries = self.vectors.entries(text);
                }
                for partner in repeats.skip(member, partners) {
                    let other = self.corpus.text_of(partner);
                    found.candidates += u64::from(other != text);
                    if other != text && self.vectors.may_reach(&entries, other, 1.0, bound) {
                        let cosine = probe.cosine(text, other);
                        if cosine >= least {
                            found.pairs.push(MemberPair::new(member, partner, cosine));
                        }
                    }
                }
                self.admit(&passed, found.pairs.len() - before)
            })
        })?;
        Ok(Found::merge(states.into_iter().map(|(found, ..)| found)))
    }

    /// Reads the pairs of a method whose SQL computes the cosine itself.
    fn collect(&self, engine: &mut Engine, step: &Step, stride: u32) -> Result<Found> {
        let passed = AtomicU64::new(0);
        let states = engine.query(step, stride, Found::default, |connection, sql, found| {
            connection.fetch(sql, |cells| {
                let (a, b) = (number(cells[0])?, number(cells[1])?);
                if self.corpus.text_of(a) != self.corpus.text_of(b) {
                    found.pairs.push(MemberPair::new(a, b, number(cells[2])?));
                }
                self.admit(&passed, 1)
            })
        })?;
        let mut found = Found::merge(states);
        found.candidates = found.pairs.len() as u64;
        Ok(found)
    }

    /// Rows with equal texts pair at cosine 1 under every method.
    pub(super) fn equal_texts(&self, stride: u32) -> Found {
        let mut pairs = Vec::new();
        let block_of = |member: &MemberId| self.corpus.members[*member].block;
        for members in self.corpus.members_by_text() {
            let mut by_block: Vec<_> = members.collect();
            by_block.sort_by_key(block_of);
            for block in by_block.chunk_by(|a, b| block_of(a) == block_of(b)) {
                for (place, a) in block.iter().enumerate().filter(|(_, a)| a.0 % stride == 0) {
                    let with_itself = self.settings.within_sources && self.corpus.rows_of_member.get(*a).len() > 1;
                    let partners = &block[place + usize::from(!with_itself)..];
                    pairs.extend(partners.iter().map(|b| MemberPair::new(*a, *b, 1.0)));
                }
            }
        }
        Found { pairs, candidates: 0 }
    }

    /// Stops a join as soon as its pairs pass the limit, before they fill the memory.
    pub(super) fn admit(&self, passed: &AtomicU64, more: usize) -> Result<()> {
        if more > 0 && passed.fetch_add(more as u64, Ordering::Relaxed) + more as u64 > self.settings.max_pairs {
            return Err(too_many_pairs(self.settings, "more"));
        }
        Ok(())
    }
}

pub(crate) fn check_pair_count(settings: &JoinSettings, pairs: u64) -> Result<()> {
    if pairs > settings.max_pairs {
        return Err(too_many_pairs(settings, pairs));
    }
    Ok(())
}

pub(super) fn too_many_pairs(settings: &JoinSettings, count: impl std::fmt::Display) -> Error {
    Error::refused(format!(
        "the limit is {} pairs, and the join has {count}. Raise --phi, add --block, or lift the limit with --max-pairs. \
         Where many rows have one text, `run` clusters them without building their pairs",
        settings.max_pairs
    ))
}
