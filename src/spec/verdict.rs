//! What a reviewer has said of two rows.

use std::fmt;

use rustc_hash::FxHashMap;

/// A row, by the name of its source and its id.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

    /// Its two rows, in an order that does not depend on how they were given.
    pub(crate) fn pair(&self) -> [&RowName; 2] {
        [(&self.left).min(&self.right), (&self.left).max(&self.right)]
    }
}

/// A verdict that replaces any other on its pair, or that takes those back.
#[derive(Debug, Clone)]
pub(crate) struct Edit {
    pub verdict: Verdict,
    pub is_undone: bool,
}

impl Edit {
    /// The verdicts after some edits. The newest come last.
    pub(crate) fn apply(edits: &[Self], verdicts: &[Verdict]) -> Vec<Verdict> {
        let last: FxHashMap<_, usize> = edits.iter().map(|edit| edit.verdict.pair()).zip(0..).collect();
        let made = (0..).zip(edits).filter(|(place, edit)| !edit.is_undone && last[&edit.verdict.pair()] == *place);
        let kept = verdicts.iter().filter(|verdict| !last.contains_key(&verdict.pair()));
        kept.chain(made.map(|(_, edit)| &edit.verdict)).cloned().collect()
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
