//! The index that a stored result keeps in order to join new texts: the token weights, posting lists for the rarer
//! tokens, the scorer's statistics, and the posting lists of its blocking keys.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::section::{Section, Values};
use crate::db::StoredTables;
use crate::error::Result;
use crate::ids::{Id, TextId, TextNumber};
use crate::job::{JoinSettings, Phi};
use crate::text::{Entry, Hit, TokenIndex, Vectors, likeliest};

/// Besides its prefix, a text is posted under this many of its rarest shared tokens, and under every token that at most
/// `RARE` texts have.
const HEADS: usize = 6;
const RARE: u32 = 256;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Index {
    /// The number of texts from which the weights were computed.
    pub texts: u64,
    /// Texts are numbered from 1, and keep their numbers until the next full run.
    pub last_text_number: TextNumber,
    /// The least `rest` of a token of the prefix.
    least_rest: f64,
    pub weights: Section,
    pub postings: Section,
    #[serde(rename = "tallies")]
    pub statistics: Section,
    #[serde(default)]
    pub keys: Section,
}

/// Rows for `textjoin_index`.
#[derive(Default)]
pub(super) struct Additions(Vec<(Section, Values)>);

impl Index {
    /// The index of all texts, which are numbered in their order.
    pub(super) fn new(vectors: &Vectors, texts: u32, settings: &JoinSettings) -> (Self, Additions) {
        // With `--top` and no φ, every token would be in the prefix, so the default φ is used instead.
        let least_rest = if settings.phi == Phi::NONE { Phi::DEFAULT } else { settings.phi }.bound_squared();
        let index = Self { texts: texts.into(), last_text_number: TextNumber(texts), least_rest, ..Self::default() };
        let numbered: Vec<_> = (0..texts).map(TextId).map(|text| (text, TextNumber::of_full_run(text))).collect();
        let weights: Values =
            vectors.vocabulary.iter().map(|token| (token.fingerprint, token.df.to_le_bytes().into())).collect();
        let postings = index.post(vectors, &numbered).into_lists();
        let index =
            Self { weights: Section::sized_for(0, &weights), postings: Section::sized_for(1, &postings), ..index };
        (index, Additions(vec![(index.weights, weights), (index.postings, postings)]))
    }

    /// Starts the two sections that depend on the scorer.
    pub(super) fn add_model(&mut self, additions: &mut Additions, statistics: FxHashMap<u64, u32>, keys: Values) {
        let statistics: Values =
            statistics.into_iter().map(|(key, figure)| (key, figure.to_le_bytes().into())).collect();
        (self.statistics, self.keys) = (Section::sized_for(2, &statistics), Section::sized_for(3, &keys));
        additions.0.extend([(self.statistics, statistics), (self.keys, keys)]);
    }

    /// The postings of some texts, each with its number.
    pub(super) fn post(&self, vectors: &Vectors, texts: &[(TextId, TextNumber)]) -> TokenIndex {
        TokenIndex::new(texts, |(text, number)| {
            let entries = vectors.entries(*text);
            let heads = entries.partition_point(|entry| entry.df <= 1) + HEADS;
            let is_posted =
                |(place, entry): &(usize, Entry)| *place < heads || entry.df <= RARE || entry.rest >= self.least_rest;
            (number.0, entries.into_iter().enumerate().filter(is_posted).map(|(_, entry)| entry).collect())
        })
    }

    pub(super) fn additions(&self, postings: TokenIndex) -> Additions {
        Additions(vec![(self.postings, postings.into_lists())])
    }

    /// Takes the whole index into memory.
    pub(super) fn hold(&self, tables: &mut StoredTables) -> Result<()> {
        [self.weights, self.postings, self.statistics, self.keys]
            .into_iter()
            .try_for_each(|section| section.hold(tables))
    }

    /// Gives the vectors of any texts the stored weights.
    pub(super) fn weigh(&self, tables: &mut StoredTables, vectors: Vectors) -> Result<Vectors> {
        let mut known = FxHashMap::default();
        self.weights.read(tables, vectors.vocabulary.iter().map(|token| token.fingerprint), |token, bytes| {
            known.extend(bytes.first_chunk().map(|df| (token, u32::from_le_bytes(*df))));
        })?;
        Ok(vectors.reweigh(self.texts, &known))
    }

    pub(super) fn postings(&self, tables: &mut StoredTables, tokens: impl Iterator<Item = u64>) -> Result<TokenIndex> {
        let mut postings = TokenIndex::default();
        self.postings.read(tables, tokens, |token, bytes| postings.add(token, bytes))?;
        Ok(postings)
    }

    pub(super) fn all_postings(&self, tables: &mut StoredTables) -> Result<TokenIndex> {
        let mut postings = TokenIndex::default();
        self.postings.read_all(tables, |token, bytes| postings.add(token, bytes))?;
        Ok(postings)
    }

    pub(super) fn statistics(&self, tables: &mut StoredTables, hashes: Vec<u64>) -> Result<Vec<(u64, u32)>> {
        let mut statistics = Vec::new();
        self.statistics.read(tables, hashes, |hash, bytes| {
            statistics.extend(bytes.first_chunk().map(|figure| (hash, u32::from_le_bytes(*figure))));
        })?;
        Ok(statistics)
    }

    /// For each of some texts, its own number if it is stored, and those of the `count` that share most of its rare tokens.
    pub(super) fn near(
        &self,
        tables: &mut StoredTables,
        mut texts: Vec<Vec<Entry>>,
        count: usize,
    ) -> Result<Vec<TextNumber>> {
        // Rounding may have kept the last token of the prefix from being posted.
        let prefix = |entries: &[Entry]| entries.partition_point(|entry| entry.rest > self.least_rest + 1e-9);
        for entries in &mut texts {
            entries.truncate(prefix(entries).max(entries.partition_point(|entry| entry.df <= RARE) + HEADS));
        }
        let postings = self.postings(tables, texts.iter().flatten().map(|entry| entry.fingerprint))?;
        let near = |slots: &mut Vec<u32>, entries: &Vec<Entry>| {
            let mut found = postings.twins(&entries[..prefix(entries)]);
            found.extend(likeliest(&mut self.overlaps(entries, &postings, slots), count).iter().map(|hit| hit.id));
            found
        };
        Ok(texts.par_iter().with_min_len(256).map_init(|| self.slots(), near).flatten_iter().map(TextNumber).collect())
    }

    /// Those of some tokens that no stored text has but the `gone` ones. The index cannot tell that of a common
    /// token.
    pub(super) fn only_in(
        &self,
        tables: &mut StoredTables,
        gone: &[TextNumber],
        mut tokens: Vec<Entry>,
    ) -> Result<Vec<Entry>> {
        tokens.retain(|token| token.df <= RARE);
        let postings = self.postings(tables, tokens.iter().map(|token| token.fingerprint))?;
        let gone = FxHashSet::from_iter(gone);
        tokens.retain(|token| postings.holders(token).all(|holder| gone.contains(&TextNumber(holder))));
        Ok(tokens)
    }

    /// The buffer that [`Self::overlaps`] needs.
    pub(super) fn slots(&self) -> Vec<u32> {
        vec![0; self.last_text_number.index() + 1]
    }

    /// The stored texts that share a token of the prefix of `entries`, and some more.
    pub(super) fn overlaps(&self, entries: &[Entry], postings: &TokenIndex, slots: &mut [u32]) -> Vec<Hit> {
        postings.overlaps(entries, self.least_rest, slots)
    }
}

impl Additions {
    pub(super) fn add(&mut self, section: Section, values: Values) {
        self.0.push((section, values));
    }

    /// Keeps them in memory, in place of the stored sections.
    pub(super) fn hold(self, tables: &mut StoredTables) {
        self.0.into_iter().for_each(|(section, values)| section.hold_values(tables, values));
    }

    pub(super) fn write(self, tables: &mut StoredTables, generation: u32) -> Result<()> {
        self.0.into_iter().try_for_each(|(section, values)| section.add(tables, generation, values))
    }
}
