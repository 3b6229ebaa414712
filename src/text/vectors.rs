//! The tf-idf vectors of the texts, for the exact check of the candidates that SQL finds.

use rustc_hash::FxHashMap;

use super::{Tokens, fingerprint};
use crate::groups::Groups;
use crate::ids::TextId;

#[derive(Debug)]
pub(crate) struct Vectors {
    /// Each text's tokens in ascending order. A token is repeated as often as it occurs.
    tokens: Groups<TextId, u32>,
    /// Each token's fingerprint, and the number of texts that have it.
    pub vocabulary: Vec<(u64, u32)>,
    /// The number of texts from which the weights were computed.
    texts: u64,
    idf_squared: Vec<f64>,
    inverse_length: Vec<f64>,
}

/// One token of a text.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry {
    pub token: u32,
    pub fingerprint: u64,
    pub df: u32,
    /// The token's weight in the text's vector, which has length 1.
    pub weight: f64,
    /// The share of the squared length that lies in this token and the commoner ones, as in `queries/prefix.sql`.
    pub rest: f64,
}

/// One text's weights as a dense vector, so that a cosine takes one pass over the other text.
pub(crate) struct Probe<'a> {
    vectors: &'a Vectors,
    weights: Vec<f64>,
    text: Option<TextId>,
}

impl Vectors {
    pub(crate) fn new(texts: &[Box<str>], cut: Tokens) -> Self {
        let [before, after] = cut.padding();
        let mut ids: FxHashMap<Box<str>, u32> = FxHashMap::default();
        let mut vocabulary: Vec<(u64, u32)> = Vec::new();
        let mut tokens = Groups::default();
        let (mut padded, mut own) = (String::new(), Vec::new());
        for text in texts {
            padded.clear();
            padded.extend([&*before, text, &*after]);
            cut.cut(&padded, |token| {
                own.push(ids.get(token).copied().unwrap_or_else(|| {
                    ids.insert(token.into(), vocabulary.len() as u32);
                    vocabulary.push((fingerprint(token), 0));
                    vocabulary.len() as u32 - 1
                }));
            });
            own.sort_unstable();
            own.chunk_by(u32::eq).for_each(|run| vocabulary[run[0] as usize].1 += 1);
            tokens.push(own.drain(..));
        }
        Self::weighed(tokens, vocabulary, texts.len() as u64)
    }

    /// Replaces the weights by those of an earlier collection, given its number of texts and its document frequencies.
    /// A token that the collection lacked is weighted as if one text had it, and ranks as the rarest.
    pub(crate) fn reweigh(mut self, texts: u64, known: &FxHashMap<u64, u32>) -> Self {
        self.vocabulary.iter_mut().for_each(|(token, df)| *df = known.get(token).copied().unwrap_or(0));
        Self::weighed(self.tokens, self.vocabulary, texts.max(1))
    }

    /// Replaces the weights by those that `other` has.
    pub(crate) fn weigh_as(self, other: &Self) -> Self {
        self.reweigh(other.texts, &other.vocabulary.iter().copied().collect())
    }

    fn weighed(tokens: Groups<TextId, u32>, vocabulary: Vec<(u64, u32)>, texts: u64) -> Self {
        let idf = |df: u32| (1.0 + texts as f64 / f64::from(df.max(1))).ln();
        let idf_squared: Vec<f64> = vocabulary.iter().map(|(_, df)| idf(*df).powi(2)).collect();
        let mass = |run: &[u32]| (run.len() * run.len()) as f64 * idf_squared[run[0] as usize];
        let inverse_length =
            tokens.iter().map(|own| own.chunk_by(u32::eq).map(mass).sum::<f64>().sqrt().recip()).collect();
        Self { tokens, vocabulary, texts, idf_squared, inverse_length }
    }

    /// A text's tokens, the rarest first.
    pub(crate) fn entries(&self, text: TextId) -> Vec<Entry> {
        let entry = |run: &[u32]| {
            let (token, (fingerprint, df)) = (run[0], self.vocabulary[run[0] as usize]);
            let weight = run.len() as f64 * self.idf_squared[token as usize].sqrt() * self.inverse_length[text];
            Entry { token, fingerprint, df, weight, rest: 0.0 }
        };
        let mut entries: Vec<Entry> = self.tokens.get(text).chunk_by(u32::eq).map(entry).collect();
        entries.sort_unstable_by_key(|entry| (entry.df, entry.fingerprint));
        let mut rest = 0.0;
        for entry in entries.iter_mut().rev() {
            rest += entry.weight.powi(2);
            entry.rest = rest;
        }
        entries
    }

    /// The cosine of a single pair. A [`Probe`] is quicker for comparing one text with many.
    pub(crate) fn cosine(&self, a: TextId, b: TextId) -> f64 {
        let other = self.tokens.get(b);
        let repeats =
            |token: &u32| other[other.partition_point(|t| t < token)..].iter().take_while(|t| *t == token).count();
        let dot: f64 =
            self.tokens.get(a).iter().map(|token| repeats(token) as f64 * self.idf_squared[*token as usize]).sum();
        dot * (self.inverse_length[a] * self.inverse_length[b])
    }

    pub(crate) fn probe(&self) -> Probe<'_> {
        Probe { vectors: self, weights: vec![0.0; self.idf_squared.len()], text: None }
    }
}

impl Probe<'_> {
    /// The cosine of two texts. It is quickest when `a` stays the same from call to call.
    pub(crate) fn cosine(&mut self, a: TextId, b: TextId) -> f64 {
        let vectors = self.vectors;
        if self.text != Some(a) {
            for token in self.text.replace(a).map_or(&[][..], |last| vectors.tokens.get(last)) {
                self.weights[*token as usize] = 0.0;
            }
            for token in vectors.tokens.get(a) {
                self.weights[*token as usize] += vectors.idf_squared[*token as usize];
            }
        }
        let dot: f64 = vectors.tokens.get(b).iter().map(|token| self.weights[*token as usize]).sum();
        dot * (vectors.inverse_length[a] * vectors.inverse_length[b])
    }
}

/// Rounds to nine decimals. Figures are rounded before they are ranked or printed, so that the order of floating-point
/// additions cannot change a result.
pub(crate) fn round9(figure: f64) -> f64 {
    (figure * 1e9).round() / 1e9
}
