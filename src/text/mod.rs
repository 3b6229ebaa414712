//! Normalises texts, cuts them into tokens, weighs those by tf-idf, and indexes them.

mod attributes;
mod normalise;
mod sieve;
mod synonyms;
mod token_index;
mod tokens;
mod vectors;

pub(crate) use attributes::{Attribute, Attributes};
pub(crate) use normalise::{agreement_key, fold, is_unspaced, is_word_part, normalise};
pub(crate) use sieve::Sieve;
pub(crate) use synonyms::{Synonym, Synonyms};
pub(crate) use token_index::{Hit, POSTING_BYTES, TokenIndex, likeliest};
pub(crate) use tokens::Tokens;
pub(crate) use vectors::{Entry, Probe, Vectors, round9};

/// FNV-1a, which is the same on every machine and in every release. Stored results rely on that.
pub(crate) fn fingerprint(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}
