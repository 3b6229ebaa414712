//! The heads of a text and the sample of them, exactly as `queries/vocabulary.sql`, `vectors.sql`, `prefix.sql` and
//! `drawn.sql` define them, for the search for nearest texts in memory.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::plan::{HASHED_CHARACTERS, LEAST_HEADS, PRIME, spread};
use super::ranking::Ranking;
use super::search::{MemberPair, Repeats, Search};
use crate::ids::{Id, MemberId};
use crate::job::{Sample, Top};
use crate::text::{Entry, Probe, TokenIndex, Tokens};

/// The heads of this many members are held at a time.
const CHUNK: usize = 1 << 14;

pub(crate) struct Heads<'a> {
    search: &'a Search<'a>,
    sample: Sample,
    /// The hash of each token.
    hashes: Vec<u64>,
    /// Says by a token's fingerprint whether its heads are searched here.
    is_taken: &'a (dyn Fn(u64) -> bool + Sync),
}

fn scramble(x: u64) -> u64 {
    (x * x + 1_013_904_223) % PRIME
}

fn hash(token: &str, cut: Tokens) -> u64 {
    // In SQL a word has a space on either side.
    let space = (cut == Tokens::Words).then_some(' ');
    let characters = space.into_iter().chain(token.chars()).chain(space);
    let placed = (1..=HASHED_CHARACTERS).zip(characters);
    placed.map(|(place, c)| scramble((u64::from(c) * 48_271 + place * 950_706_376) % PRIME)).sum::<u64>() % PRIME
}

impl<'a> Heads<'a> {
    pub(crate) fn new(search: &'a Search<'a>, sample: Sample, is_taken: &'a (dyn Fn(u64) -> bool + Sync)) -> Self {
        let hashes = search.vectors.vocabulary.iter().map(|token| hash(&token.spelling, search.settings.tokens));
        Self { search, sample, hashes: hashes.collect(), is_taken }
    }

    /// The tokens by which a member searches.
    pub(crate) fn of(&self, member: MemberId) -> Vec<Entry> {
        self.among(self.search.vectors.entries(self.search.corpus.text_of(member)))
    }

    fn among(&self, mut entries: Vec<Entry>) -> Vec<Entry> {
        entries.retain(|entry| entry.df > 1);
        let rare = entries.partition_point(|entry| u64::from(entry.df) <= 2 * u64::from(self.sample.0));
        let count = rare.max(LEAST_HEADS as usize);
        if let Some(df) = entries.get(count).map(|entry| entry.df) {
            // Of equally rare tokens, SQL takes those first whose bytes come last.
            let tied = entries.partition_point(|entry| entry.df < df)..entries.partition_point(|entry| entry.df <= df);
            let vocabulary = &self.search.vectors.vocabulary;
            entries[tied].sort_unstable_by_key(|entry| Reverse(&vocabulary[entry.token as usize].spelling));
            entries.truncate(count);
        }
        entries.retain(|entry| (self.is_taken)(entry.fingerprint));
        entries
    }

    /// Offers a member the partners that its heads lead to.
    pub(super) fn offer(
        &self,
        member: MemberId,
        drawn: &TokenIndex,
        (ranking, probe, repeats): (&mut Ranking, &mut Probe, &mut Repeats),
    ) {
        for partner in self.of(member).iter().flat_map(|head| drawn.holders(head)).map(MemberId) {
            if repeats.is_new(member, partner) && self.search.pairing.allows(member, partner) {
                ranking.offer(self.search, member, partner, probe);
            }
        }
    }

    /// Each member with each of its nearest texts. Unlike the pairs of a join, these can be ranked with those of other heads.
    pub(crate) fn nearest(&self, top: Top) -> Vec<(MemberId, MemberPair)> {
        let Search { corpus, vectors, .. } = self.search;
        let block_of = |member: &MemberId| corpus.members[*member].block;
        let (mut members, mut found) = (Vec::from_iter(MemberId::below(corpus.members.len())), Vec::new());
        members.sort_by_key(block_of);
        let (mut ranking, mut probe, mut repeats) = (Ranking::new(top), vectors.probe(), Repeats::new(corpus));
        for block in members.chunk_by(|a, b| block_of(a) == block_of(b)) {
            let drawn = self.draw(block);
            for &member in block.iter().filter(|member| self.search.probes(top, **member)) {
                self.offer(member, &drawn, (&mut ranking, &mut probe, &mut repeats));
                ranking.close();
                found.extend(ranking.found.pairs.drain(..).map(|pair| (member, pair)));
            }
        }
        found
    }

    /// The index of the heads that are drawn from the members of one block.
    pub(super) fn draw(&self, block: &[MemberId]) -> TokenIndex {
        let Search { corpus, vectors, .. } = self.search;
        let mut totals: FxHashMap<(u32, u32), f64> = FxHashMap::default();
        for members in block.chunks(CHUNK) {
            let heads: Vec<Vec<Entry>> = members.par_iter().map(|member| self.of(*member)).collect();
            for (member, heads) in members.iter().zip(heads) {
                let source = corpus.members[*member].source;
                heads.iter().for_each(|head| *totals.entry((source, head.token)).or_default() += head.weight);
            }
        }
        TokenIndex::new(block, |member| {
            let (source, entries) = (corpus.members[*member].source, vectors.entries(corpus.text_of(*member)));
            let of_text = entries.iter().map(|entry| self.hashes[entry.token as usize]).sum::<u64>() % PRIME;
            let mut heads = self.among(entries);
            heads.retain(|head| {
                let hash = (of_text * 69_621
                    + self.hashes[head.token as usize] * 48_271
                    + spread(self.search.settings.method.seed()))
                    % PRIME;
                let chance = f64::from(self.sample.0) * head.weight / totals[&(source, head.token)];
                scramble(scramble(hash)) as f64 / PRIME as f64 * 1e9 < (chance * 1e9 + 0.5).floor()
            });
            (member.0, heads)
        })
    }
}
