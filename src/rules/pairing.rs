//! Decides which members may be a candidate pair. The SQL join applies the same conditions on blocks and sources, in
//! `queries/candidates.sql`, `queries/nearest.sql` and `queries/products.sql`.

use crate::groups::Groups;
use crate::ids::MemberId;
use crate::job::JoinSettings;
use crate::source::Corpus;

/// Why two members are never compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obstacle {
    Block,
    SameSource,
}

#[derive(Clone, Copy)]
pub(crate) struct Pairing<'a> {
    corpus: &'a Corpus,
    within_sources: bool,
    /// For each member, the exclusive keys that all of its rows have.
    exclusive: Option<&'a Groups<MemberId, u32>>,
}

impl<'a> Pairing<'a> {
    pub(crate) fn new(
        corpus: &'a Corpus,
        settings: &JoinSettings,
        exclusive: Option<&'a Groups<MemberId, u32>>,
    ) -> Self {
        Self { corpus, within_sources: settings.within_sources, exclusive }
    }

    pub(crate) fn obstacle(&self, a: MemberId, b: MemberId) -> Option<Obstacle> {
        let [a, b] = [a, b].map(|member| self.corpus.members[member]);
        if a.block != b.block {
            return Some(Obstacle::Block);
        }
        (a.source == b.source && !self.within_sources).then_some(Obstacle::SameSource)
    }

    pub(crate) fn allows(&self, a: MemberId, b: MemberId) -> bool {
        self.obstacle(a, b).is_none()
    }

    /// Whether every two members may be a pair.
    pub(crate) fn allows_all(&self) -> bool {
        self.within_sources && self.corpus.members.iter().all(|member| member.block == 0)
    }

    /// Whether a uniqueness rule keeps the two out of one cluster, so that neither is among the other's nearest texts.
    pub(crate) fn excludes(&self, a: MemberId, b: MemberId) -> bool {
        self.exclusive.is_some_and(|keys| keys.get(a).iter().any(|key| keys.get(b).contains(key)))
    }
}
