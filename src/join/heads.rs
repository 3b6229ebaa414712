//! The heads of a text and the sample of them, exactly as `queries/vocabulary.sql`, `vectors.sql`, `prefix.sql` and
//! `drawn.sql` define them, for the search for nearest texts in memory.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::plan::{HASHED_CHARACTERS, LEAST_HEADS, PRIME, spread};
use super::search::Search;
use crate::ids::MemberId;
use crate::job::Sample;
use crate::text::{Entry, TokenIndex, Tokens};

/// The heads of this many members are held at a time.
const CHUNK: usize = 1 << 14;

pub(super) struct Heads<'a> {
    search: &'a Search<'a>,
    sample: Sample,
    /// The hash of each token.
    hashes: Vec<u64>,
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
    pub(super) fn new(search: &'a Search<'a>, sample: Sample) -> Self {
        let hashes = search.vectors.vocabulary.iter().map(|token| hash(&token.spelling, search.settings.tokens));
        Self { search, sample, hashes: hashes.collect() }
    }

    /// The tokens by which a member searches.
    pub(super) fn of(&self, member: MemberId) -> Vec<Entry> {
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
        entries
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
                let hash = (of_text * 69_621 + self.hashes[head.token as usize] * 48_271 + spread(0)) % PRIME;
                let chance = f64::from(self.sample.0) * head.weight / totals[&(source, head.token)];
                scramble(scramble(hash)) as f64 / PRIME as f64 * 1e9 < (chance * 1e9 + 0.5).floor()
            });
            (member.0, heads)
        })
    }
}
