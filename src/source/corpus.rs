//! The distinct texts of a job, and the map from rows to them.

use rayon::prelude::*;

use super::Row;
use crate::groups::Groups;
use crate::text::normalise;

/// What the join pairs: a text in one source and one block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Member {
    pub text: u32,
    pub source: u32,
    pub block: u32,
}

/// Texts are numbered in the order of their bytes, and members by text, source and block, so the
/// numbers do not depend on the order of the rows.
#[derive(Debug)]
pub(crate) struct Corpus {
    pub texts: Vec<Box<str>>,
    pub members: Vec<Member>,
    pub rows_of_member: Groups,
}

impl Corpus {
    /// Numbers the texts and gives each row its member. A row with an empty block has none, but its
    /// text still counts in the weights, so that blocking changes no cosine.
    pub(crate) fn number(rows: &mut [Row]) -> Self {
        let mut blocks: Vec<&str> = rows.iter().filter_map(|row| row.block.as_deref()).collect();
        blocks.par_sort_unstable();
        blocks.dedup();
        let block_of = |row: &Row| Some(blocks.binary_search(&row.block.as_deref()?).ok()? as u32);
        let mut keyed: Vec<(Box<str>, u32, Option<u32>, u32)> = (rows.par_iter().enumerate())
            .map(|(index, row)| (normalise(row.matched_text()).into(), row.source, block_of(row), index as u32))
            .collect();
        keyed.par_sort_unstable();

        let (mut texts, mut members) = (Vec::<Box<str>>::new(), Vec::new());
        for (text, source, block, row) in keyed.into_iter().filter(|(text, ..)| !text.is_empty()) {
            if texts.last() != Some(&text) {
                texts.push(text);
            }
            let Some(block) = block else { continue };
            let member = Member { text: texts.len() as u32 - 1, source, block };
            if members.last() != Some(&member) {
                members.push(member);
            }
            rows[row as usize].member = Some(members.len() as u32 - 1);
        }
        Self::new(texts, members, rows)
    }

    /// For rows that know their members.
    pub(crate) fn new(texts: Vec<Box<str>>, members: Vec<Member>, rows: &[Row]) -> Self {
        let placed = (0..).zip(rows).filter_map(|(index, row)| Some((row.member?, index)));
        let rows_of_member = Groups::collect(members.len(), placed);
        Self { texts, members, rows_of_member }
    }

    pub(crate) fn text_of(&self, member: u32) -> u32 {
        self.members[member as usize].text
    }

    /// The members of each text, with the number of the first.
    pub(crate) fn members_by_text(&self) -> impl Iterator<Item = (u32, &[Member])> {
        self.members.chunk_by(|a, b| a.text == b.text).scan(0, |next, members| {
            let first = *next;
            *next += members.len() as u32;
            Some((first, members))
        })
    }
}
