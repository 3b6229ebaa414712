//! What a join returns.

use super::{MemberPair, row_pairs};
use crate::ids::RowId;
use crate::source::{Corpus, Rows};
use crate::summary::Summary;

/// The rows, and the pairs of their members.
#[derive(Debug)]
pub(crate) struct Joined {
    pub rows: Rows,
    pub corpus: Corpus,
    pub pairs: Vec<MemberPair>,
    pub summary: Summary,
}

impl Joined {
    /// The result of a join whose pairs have stayed in the database.
    pub(crate) fn without_pairs(summary: Summary) -> Self {
        Self { rows: Rows::default(), corpus: Corpus::number(&mut []), pairs: Vec::new(), summary }
    }

    /// The pairs of rows, in order.
    pub(crate) fn row_pairs(&self) -> impl Iterator<Item = (RowId, RowId, &MemberPair)> {
        row_pairs::list(&self.corpus.rows_of_member, &self.pairs, MemberPair::ends)
    }
}
