//! The index that a stored result keeps in order to join new texts: the token weights, posting lists for the rarer
//! tokens, and the scorer's term statistics.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::section::{Section, Values};
use crate::db::StoredTables;
use crate::error::Result;
use crate::ids::{Id, TextId, TextNumber};
use crate::job::{JoinSettings, Phi};
use crate::score::TermStatistics;
use crate::text::{Entry, Vectors};

/// Besides its prefix, a text is posted under this many of its rarest shared tokens, and under every token that at most
/// `RARE` texts have.
const HEADS: usize = 6;
const RARE: u32 = 256;
/// A search for the nearest texts takes no further token once it has read this many postings.
const BUDGET: usize = 4_000;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Index {
    /// The number of texts from which the weights were computed.
    texts: u64,
    /// Texts are numbered from 1, and keep their numbers until the next full run.
    pub last_text_number: TextNumber,
    /// The least `rest` of a token of the prefix.
    least_rest: f64,
    weights: Section,
    postings: Section,
    #[serde(rename = "tallies")]
    statistics: Section,
    /// The keys of names. A result has none if its scorer has none, or the first release stored it.
    #[serde(default)]
    pub names: Option<Section>,
}

/// The posting list of each token. A posting has six bytes: four for the text's number, and one each for the token's
/// `rest` and its weight, in 255ths.
#[derive(Default)]
pub(super) struct Postings(FxHashMap<u64, Vec<u8>>);

/// Rows for `textjoin_index`.
pub(super) struct Additions(Vec<(Section, Values)>);

/// A stored text that shares an indexed token with the one in question.
#[derive(Clone, Copy, Default)]
pub(super) struct Hit {
    pub number: TextNumber,
    /// The part of the cosine that the postings show.
    pub overlap: f32,
    /// This is set for every text whose cosine reaches φ.
    pub may_reach_phi: bool,
}

impl Index {
    /// The index of all texts, which are numbered in their order.
    pub(super) fn new(
        vectors: &Vectors,
        texts: u32,
        settings: &JoinSettings,
        statistics: FxHashMap<u64, TermStatistics>,
    ) -> (Self, Additions) {
        // With `--top` and no φ, every token would be in the prefix, so the default φ is used instead.
        let least_rest = if settings.phi == Phi::NONE { Phi::DEFAULT } else { settings.phi }.bound_squared();
        let index = Self { texts: texts.into(), last_text_number: TextNumber(texts), least_rest, ..Self::default() };
        let numbered: Vec<_> = (0..texts).map(TextId).map(|text| (text, TextNumber::of_full_run(text))).collect();
        let values: [Values; 3] = [
            vectors.vocabulary.iter().map(|(token, df)| (*token, df.to_le_bytes().into())).collect(),
            index.post(vectors, &numbered).0.into_iter().collect(),
            statistics.into_iter().map(|(hash, counts)| (hash, counts.map(u32::to_le_bytes).concat())).collect(),
        ];
        let sections = [0, 1, 2].map(|number| Section::sized_for(number, &values[usize::from(number)]));
        let [weights, postings, statistics] = sections;
        (Self { weights, postings, statistics, ..index }, Additions(sections.into_iter().zip(values).collect()))
    }

    /// Adds the keys of names to a new index.
    pub(super) fn start_names(&mut self, additions: &mut Additions, keys: Values) {
        additions.add(*self.names.insert(Section::sized_for(3, &keys)), keys);
    }

    /// The postings of some texts, each with its number.
    pub(super) fn post(&self, vectors: &Vectors, texts: &[(TextId, TextNumber)]) -> Postings {
        let of_text = |&(text, number): &(TextId, TextNumber)| {
            let (entries, [a, b, c, d]) = (vectors.entries(text), number.0.to_le_bytes());
            let heads = entries.partition_point(|entry| entry.df <= 1) + HEADS;
            let is_posted = move |(place, entry): &(usize, Entry)| {
                *place < heads || entry.df <= RARE || entry.rest >= self.least_rest
            };
            // Shares are rounded up, so that the bound loses no pair.
            let byte = |share: f64| (255.0 * share).ceil() as u8;
            let posted = entries.into_iter().enumerate().filter(is_posted);
            posted.map(move |(_, entry)| (entry.fingerprint, [a, b, c, d, byte(entry.rest), byte(entry.weight)]))
        };
        let mut postings = Postings::default();
        for texts in texts.chunks(1 << 16) {
            for (token, posting) in texts.par_iter().flat_map_iter(of_text).collect::<Vec<_>>() {
                postings.0.entry(token).or_default().extend(posting);
            }
        }
        postings
    }

    pub(super) fn additions(&self, postings: Postings) -> Additions {
        Additions(vec![(self.postings, postings.0.into_iter().collect())])
    }

    /// Gives the vectors of any texts the stored weights.
    pub(super) fn weigh(&self, tables: &mut StoredTables, vectors: Vectors) -> Result<Vectors> {
        let mut known = FxHashMap::default();
        self.weights.read(tables, vectors.vocabulary.iter().map(|(token, _)| *token), |token, bytes| {
            known.extend(bytes.first_chunk().map(|df| (token, u32::from_le_bytes(*df))));
        })?;
        Ok(vectors.reweigh(self.texts, &known))
    }

    pub(super) fn postings(&self, tables: &mut StoredTables, tokens: impl Iterator<Item = u64>) -> Result<Postings> {
        let mut postings = Postings::default();
        self.postings.read(tables, tokens, |token, bytes| postings.0.entry(token).or_default().extend(bytes))?;
        Ok(postings)
    }

    pub(super) fn all_postings(&self, tables: &mut StoredTables) -> Result<Postings> {
        let mut postings = Postings::default();
        self.postings.read_all(tables, |token, bytes| postings.0.entry(token).or_default().extend(bytes))?;
        Ok(postings)
    }

    pub(super) fn statistics(&self, tables: &mut StoredTables, hashes: Vec<u64>) -> Result<Vec<(u64, TermStatistics)>> {
        let mut statistics = Vec::new();
        self.statistics.read(tables, hashes, |hash, bytes| {
            let counts: Vec<u32> = bytes.as_chunks().0.iter().map(|count| u32::from_le_bytes(*count)).collect();
            statistics.extend(counts.try_into().ok().map(|counts| (hash, counts)));
        })?;
        Ok(statistics)
    }

    /// A buffer in which [`Self::search`] notes the position of each text in its result.
    pub(super) fn slots(&self) -> Vec<u32> {
        vec![0; self.last_text_number.index() + 1]
    }

    /// Finds the texts that share a token with the prefix of `entries`, and then more texts as far as the budget
    /// allows.
    ///
    /// If t is the rarest token that two texts share, their squared cosine is at most the product of their rests at t.
    /// All texts rank the tokens in the same order, because the weights stay as they were stored.
    pub(super) fn search(&self, entries: &[Entry], postings: &Postings, slots: &mut [u32]) -> Vec<Hit> {
        let (mut hits, mut spent) = (Vec::<Hit>::new(), 0);
        for entry in entries {
            if spent >= BUDGET && entry.rest < self.least_rest {
                break;
            }
            let list = postings.0.get(&entry.fingerprint).map_or(&[][..], |bytes| bytes.as_chunks().0);
            for &[a, b, c, d, rest, weight] in list {
                let number = TextNumber(u32::from_le_bytes([a, b, c, d]));
                let Some(slot) = slots.get_mut(number.index()) else { continue };
                if hits.get(*slot as usize).is_none_or(|other| other.number != number) {
                    *slot = hits.len() as u32;
                    hits.push(Hit { number, ..Hit::default() });
                }
                let other = &mut hits[*slot as usize];
                other.overlap += entry.weight as f32 * f32::from(weight) / 255.0;
                other.may_reach_phi |= entry.rest * f64::from(rest) >= 255.0 * self.least_rest;
            }
            spent += list.len();
        }
        hits
    }
}

impl Postings {
    pub(super) fn extend(&mut self, more: &Self) {
        more.0.iter().for_each(|(token, bytes)| self.0.entry(*token).or_default().extend(bytes));
    }
}

impl Additions {
    pub(super) fn add(&mut self, section: Section, values: Values) {
        self.0.push((section, values));
    }

    pub(super) fn write(self, tables: &mut StoredTables, generation: u32) -> Result<()> {
        self.0.into_iter().try_for_each(|(section, values)| section.add(tables, generation, values))
    }
}

/// Moves the `count` hits with the largest overlap to the front, in no particular order, and returns them.
pub(super) fn likeliest(hits: &mut [Hit], count: usize) -> &[Hit] {
    if hits.len() > count {
        hits.select_nth_unstable_by(count, |a, b| b.overlap.total_cmp(&a.overlap).then(a.number.cmp(&b.number)));
    }
    &hits[..count.min(hits.len())]
}
