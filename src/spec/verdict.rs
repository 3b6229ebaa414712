//! What a reviewer has said of two rows.

use std::fmt;

/// A row, by the name of its source and its id.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct RowName {
    pub source: String,
    pub id: String,
}

/// An override: two rows that are the same, or different, whatever their score.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Verdict {
    pub(crate) left: RowName,
    pub(crate) right: RowName,
    pub(crate) is_same: bool,
    /// For a row whose id is its number, the hash of the text that it had when it was judged.
    pub(crate) fingerprints: [Option<String>; 2],
}

impl Verdict {
    /// Each row is given as the name of its source and its id.
    pub fn new(left: (&str, &str), right: (&str, &str), is_same: bool) -> Self {
        let [left, right] = [left, right].map(|(source, id)| RowName { source: source.into(), id: id.into() });
        Self { left, right, is_same, fingerprints: [None, None] }
    }
}

impl fmt::Display for RowName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.source, self.id)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} and {} are {}", self.left, self.right, if self.is_same { "the same" } else { "different" })
    }
}
