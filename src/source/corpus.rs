//! The distinct texts of a job, and the map from rows to them.

use rayon::prelude::*;

use super::Row;
use crate::groups::Groups;
use crate::ids::{Id, MemberId, RowId, TextId};
use crate::text::normalise;

/// What the join pairs: a text in one source and one block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Member {
    pub text: TextId,
    pub source: u32,
    pub block: u32,
}

/// Texts are numbered in the order of their bytes, and members by text, source and block, so the
/// numbers do not depend on the order of the rows.
#[derive(Debug)]
pub(crate) struct Corpus {
    pub texts: Vec<Box<str>>,
    pub members: Vec<Member>,
    pub rows_of_member: Groups<MemberId, RowId>,
}

impl Corpus {
    /// Numbers the texts and gives each row its member. A row with an empty block has none, but its
    /// text still counts in the weights, so that blocking changes no cosine.
    pub(crate) fn number(rows: &mut [Row]) -> Self {
        let mut blocks: Vec<&str> = rows.iter().filter_map(|row| row.block.as_deref()).collect();
        blocks.par_sort_unstable();
        blocks.dedup();
        let block_of = |row: &Row| Some(blocks.binary_search(&row.block.as_deref()?).ok()? as u32);
        let mut keyed: Vec<(Box<str>, u32, Option<u32>, RowId)> = (rows.par_iter().enumerate())
            .map(|(index, row)| (normalise(row.matched_text()).into(), row.source, block_of(row), RowId::at(index)))
            .collect();
        keyed.par_sort_unstable();

        let (mut texts, mut members) = (Vec::<Box<str>>::new(), Vec::new());
        for (text, source, block, row) in keyed.into_iter().filter(|(text, ..)| !text.is_empty()) {
            if texts.last() != Some(&text) {
                texts.push(text);
            }
            let Some(block) = block else { continue };
            let member = Member { text: TextId::at(texts.len() - 1), source, block };
            if members.last() != Some(&member) {
                members.push(member);
            }
            rows[row].member = Some(MemberId::at(members.len() - 1));
        }
        Self::new(texts, members, rows)
    }

    /// Builds a corpus from rows whose members are already numbered.
    pub(crate) fn new(texts: Vec<Box<str>>, members: Vec<Member>, rows: &[Row]) -> Self {
        let placed = RowId::enumerate(rows).filter_map(|(index, row)| Some((row.member?, index)));
        let rows_of_member = Groups::from_pairs(members.len(), placed);
        Self { texts, members, rows_of_member }
    }

    pub(crate) fn text_of(&self, member: MemberId) -> TextId {
        self.members[member].text
    }

    /// The members of each text that has any.
    pub(crate) fn members_by_text(&self) -> impl Iterator<Item = impl Iterator<Item = MemberId> + Clone> {
        self.members.chunk_by(|a, b| a.text == b.text).scan(0, |end, members| {
            *end += members.len();
            Some((*end - members.len()..*end).map(MemberId::at))
        })
    }
}
