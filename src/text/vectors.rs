//! The tf-idf vectors of the texts, from which the token index is built and the candidates are checked.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Tokens, fingerprint};
use crate::groups::Groups;
use crate::ids::TextId;

/// A thread cuts at least this many texts, since merging its vocabulary has a cost.
const LEAST_PART: usize = 4096;
/// A sketch is asked about this many tokens. One that has them all is probably too full to tell anything.
pub(super) const SKETCHED_TOKENS: usize = 24;

#[derive(Debug)]
pub(crate) struct Vectors {
    /// Each text's tokens in ascending order. A token is repeated as often as it occurs.
    tokens: Groups<TextId, u32>,
    /// The rarest come first, and equally rare ones are ordered by their fingerprints. Stored results rely on that.
    pub vocabulary: Vec<Token>,
    idf_squared: Vec<f64>,
    inverse_length: Vec<f64>,
    /// For each text, the bits of its tokens.
    sketches: Vec<u128>,
}

#[derive(Debug)]
pub(crate) struct Token {
    pub spelling: Box<str>,
    pub fingerprint: u64,
    /// The number of texts that have it.
    pub df: u32,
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

/// Numbers tokens in the order in which they first appear.
#[derive(Default)]
struct Numbering {
    ids: FxHashMap<Box<str>, u32>,
    vocabulary: Vec<Token>,
}

impl Numbering {
    fn id(&mut self, token: &str) -> u32 {
        self.ids.get(token).copied().unwrap_or_else(|| {
            self.ids.insert(token.into(), self.vocabulary.len() as u32);
            self.vocabulary.push(Token { spelling: token.into(), fingerprint: fingerprint(token), df: 0 });
            self.vocabulary.len() as u32 - 1
        })
    }
}

/// The tokens of some texts, and the vocabulary of those texts alone.
fn cut_part(texts: &[Box<str>], cut: Tokens) -> (Groups<TextId, u32>, Vec<Token>) {
    let [before, after] = cut.padding();
    let (mut numbering, mut tokens) = (Numbering::default(), Groups::default());
    let (mut padded, mut own, mut last_holder) = (String::new(), Vec::new(), Vec::new());
    for (holder, text) in (1_u32..).zip(texts) {
        padded.clear();
        padded.extend([&*before, text, &*after]);
        cut.cut(&padded, |token| own.push(numbering.id(token)));
        last_holder.resize(numbering.vocabulary.len(), 0);
        for token in own.iter().map(|token| *token as usize) {
            numbering.vocabulary[token].df += u32::from(std::mem::replace(&mut last_holder[token], holder) != holder);
        }
        tokens.push(own.drain(..));
    }
    (tokens, numbering.vocabulary)
}

/// A token's place in a sketch.
pub(super) fn bit(token: u32) -> u32 {
    token % u128::BITS
}

impl Vectors {
    pub(crate) fn new(texts: &[Box<str>], cut: Tokens) -> Self {
        let size = texts.len().div_ceil(rayon::current_num_threads()).max(LEAST_PART);
        let parts: Vec<_> = texts.par_chunks(size).map(|texts| cut_part(texts, cut)).collect();
        let (mut numbering, mut tokens) = (Numbering::default(), Groups::default());
        for (of_texts, vocabulary) in parts {
            let ids: Vec<u32> = vocabulary.iter().map(|token| numbering.id(&token.spelling)).collect();
            ids.iter().zip(vocabulary).for_each(|(id, token)| numbering.vocabulary[*id as usize].df += token.df);
            of_texts.iter().for_each(|own| tokens.push(own.iter().map(|token| ids[*token as usize])));
        }
        Self::weighed(tokens, numbering.vocabulary, texts.len() as u64)
    }

    /// Replaces the weights by those of an earlier collection, given its number of texts and its document frequencies.
    /// A token that the collection lacked is weighted as if one text had it, and ranks as the rarest.
    pub(crate) fn reweigh(mut self, texts: u64, known: &FxHashMap<u64, u32>) -> Self {
        self.vocabulary.iter_mut().for_each(|token| token.df = known.get(&token.fingerprint).copied().unwrap_or(0));
        Self::weighed(self.tokens, self.vocabulary, texts.max(1))
    }

    /// Numbers the tokens by their rank, so that a text's sorted tokens are its entries in order.
    fn weighed(mut tokens: Groups<TextId, u32>, vocabulary: Vec<Token>, texts: u64) -> Self {
        let mut ranked: Vec<(usize, Token)> = vocabulary.into_iter().enumerate().collect();
        ranked.par_sort_unstable_by_key(|(id, token)| (token.df, token.fingerprint, *id));
        let mut ranks = vec![0; ranked.len()];
        (0..).zip(&ranked).for_each(|(rank, (id, _))| ranks[*id] = rank);
        let vocabulary: Vec<Token> = ranked.into_iter().map(|(_, token)| token).collect();

        let idf = |df: u32| (1.0 + texts as f64 / f64::from(df.max(1))).ln();
        let idf_squared: Vec<f64> = vocabulary.iter().map(|token| idf(token.df).powi(2)).collect();
        let mass = |run: &[u32]| (run.len() * run.len()) as f64 * idf_squared[run[0] as usize];
        let weigh = |own: &mut [u32]| {
            own.iter_mut().for_each(|token| *token = ranks[*token as usize]);
            own.sort_unstable();
            let sketch = own.iter().fold(0_u128, |sketch, token| sketch | 1 << bit(*token));
            (own.chunk_by(u32::eq).map(mass).sum::<f64>().sqrt().recip(), sketch)
        };
        let (inverse_length, sketches) = tokens.iter_mut().collect::<Vec<_>>().into_par_iter().map(weigh).unzip();
        Self { tokens, vocabulary, idf_squared, inverse_length, sketches }
    }

    /// A bit for each of a text's tokens.
    pub(crate) fn sketch(&self, text: TextId) -> u128 {
        self.sketches[text]
    }

    /// The number of tokens in all texts.
    pub(crate) fn occurrences(&self) -> usize {
        self.tokens.iter().map(<[u32]>::len).sum()
    }

    /// A text's tokens, the rarest first.
    pub(crate) fn entries(&self, text: TextId) -> Vec<Entry> {
        let (tokens, inverse_length) = (self.tokens.get(text), self.inverse_length[text]);
        let mut entries = Vec::with_capacity(tokens.len());
        entries.extend(tokens.chunk_by(u32::eq).map(|run| {
            let (token, Token { fingerprint, df, .. }) = (run[0], &self.vocabulary[run[0] as usize]);
            let weight = run.len() as f64 * self.idf_squared[token as usize].sqrt() * inverse_length;
            Entry { token, fingerprint: *fingerprint, df: *df, weight, rest: 0.0 }
        }));
        let mut rest = 0.0;
        for entry in entries.iter_mut().rev() {
            rest += entry.weight.powi(2);
            entry.rest = rest;
        }
        entries
    }

    /// Whether `other` may have enough of `tail`, which is the end of a text's entries, for the squared cosine to reach
    /// `bound`. At most `other_rest` of the other's own squared length lies in those tokens.
    ///
    /// A token whose bit the other's sketch lacks is surely not shared. This spares most candidates the exact check.
    pub(crate) fn may_reach(&self, tail: &[Entry], other: TextId, other_rest: f64, bound: f64) -> bool {
        let (sketch, mut share) = (self.sketches[other], tail.first().map_or(0.0, |entry| entry.rest));
        let mut sketched = tail[..tail.len().min(SKETCHED_TOKENS)].chunks(4);
        sketched.all(|entries| {
            for entry in entries {
                share -= f64::from((!sketch >> bit(entry.token)) as u8 & 1) * entry.weight * entry.weight;
            }
            // The share may fall a rounding error below 0, which a bound of 0 must still admit.
            share.max(0.0) * other_rest >= bound
        })
    }

    /// The rarest token that two texts share.
    pub(crate) fn rarest_shared(&self, a: TextId, b: TextId) -> Option<u32> {
        self.tokens.get(a).iter().copied().find(|token| self.tokens.get(b).binary_search(token).is_ok())
    }

    /// The cosine of a single pair. A [`Probe`] is quicker for comparing one text with many.
    pub(crate) fn cosine(&self, a: TextId, b: TextId) -> f64 {
        let other = self.tokens.get(b);
        let product = |run: &[u32]| {
            let repeats = other.partition_point(|t| *t <= run[0]) - other.partition_point(|t| *t < run[0]);
            (run.len() * repeats) as f64 * self.idf_squared[run[0] as usize]
        };
        let dot: f64 = self.tokens.get(a).chunk_by(u32::eq).map(product).sum();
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
        // With four sums, an addition need not wait for the one before it.
        let (fours, others) = vectors.tokens.get(b).as_chunks::<4>();
        let weight = |token: &u32| self.weights[*token as usize];
        let mut sums = [others.iter().map(weight).sum(), 0.0, 0.0, 0.0];
        for four in fours {
            sums.iter_mut().zip(four).for_each(|(sum, token)| *sum += weight(token));
        }
        sums.iter().sum::<f64>() * (vectors.inverse_length[a] * vectors.inverse_length[b])
    }
}

/// Rounds to nine decimals. Figures are rounded before they are ranked or printed, so that the order of floating-point
/// additions cannot change a result.
pub(crate) fn round9(figure: f64) -> f64 {
    (figure * 1e9).round() / 1e9
}
