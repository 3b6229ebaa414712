//! The nearest texts within a small block. A sampled search goes by the tokens that are rare in the whole table, and the
//! few rows of a block often share none of those.

use rayon::prelude::*;

use super::ranking::Ranking;
use super::search::{Found, Search};
use crate::ids::{Id, MemberId};
use crate::job::Top;

/// In a block of at most this many members, comparing all of them costs no more than the sampled search.
pub(crate) const SMALL_BLOCK: usize = 64;
/// A member of such a block keeps at least this many texts, however large the table is.
const LEAST_KEPT: u32 = 8;

impl Search<'_> {
    /// The pairs that `run` adds for the members that are `is_wanted`. There are none without `--block`.
    pub(crate) fn in_small_blocks(&self, is_wanted: impl Fn(MemberId) -> bool + Sync) -> Found {
        let members = &self.corpus.members;
        let nearest = self.settings.added_nearest(members.len());
        let Some((top, _)) = nearest.filter(|_| members.iter().any(|member| member.block > 0)) else {
            return Found::default();
        };
        self.nearest_in_small_blocks(top, is_wanted)
    }

    /// The same, in a job that has blocks and adds these nearest texts.
    pub(crate) fn nearest_in_small_blocks(&self, top: Top, is_wanted: impl Fn(MemberId) -> bool + Sync) -> Found {
        let members = &self.corpus.members;
        let top = Top { k: top.k.max(LEAST_KEPT), ..top };
        let mut by_block: Vec<MemberId> = MemberId::below(members.len()).collect();
        by_block.par_sort_by_key(|member| members[*member].block);
        let blocks = by_block.par_chunk_by(|a, b| members[*a].block == members[*b].block);
        let rankings = blocks.filter(|block| block.len() <= SMALL_BLOCK).fold(
            || (Ranking::new(top), self.vectors.probe()),
            |(mut ranking, mut probe), block| {
                for member in block.iter().filter(|member| is_wanted(**member) && self.probes(top, **member)) {
                    let partners = block.iter().filter(|partner| self.pairing.allows(*member, **partner));
                    partners.for_each(|partner| ranking.offer(self, *member, *partner, &mut probe));
                    ranking.close();
                }
                (ranking, probe)
            },
        );
        Found::merge(rankings.map(|(ranking, _)| ranking.found).collect::<Vec<_>>())
    }
}
