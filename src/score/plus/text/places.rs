//! Finds where a term stands in a text, in a time that does not grow with a long text.

use rustc_hash::FxHashMap;

/// Going through this many terms is quicker than building a table of them.
const SCANNED_TERMS: usize = 48;

pub(super) enum Places<Hashes> {
    Few(Hashes),
    Many(FxHashMap<u32, usize>),
}

impl<Hashes: ExactSizeIterator<Item = u32> + DoubleEndedIterator + Clone> Places<Hashes> {
    pub(super) fn new(hashes: Hashes) -> Self {
        if hashes.len() <= SCANNED_TERMS {
            return Self::Few(hashes);
        }
        Self::Many(hashes.enumerate().rev().map(|(place, hash)| (hash, place)).collect())
    }

    /// The first place of the term that has this hash.
    #[inline]
    pub(super) fn first(&self, hash: u32) -> Option<usize> {
        match self {
            Self::Few(hashes) => hashes.clone().position(|other| other == hash),
            Self::Many(places) => places.get(&hash).copied(),
        }
    }
}
