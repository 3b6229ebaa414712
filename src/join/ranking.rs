//! Keeps each member's K best other texts, whichever search offers them.

use super::search::{Found, MemberPair, Search};
use crate::ids::{MemberId, TextId};
use crate::job::{Phi, Top};
use crate::text::{Probe, round9};

/// Ranks the candidates of one member at a time, and keeps the best pairs of the members that are finished.
pub(super) struct Ranking {
    top: Top,
    member: MemberId,
    /// The current member's candidates, as (cosine, text, member).
    candidates: Vec<(f64, TextId, MemberId)>,
    /// They are cut down to the K best texts when there are this many.
    room: usize,
    /// The K-th best cosine when that was last done, or else φ.
    floor: Phi,
    pub found: Found,
    /// The K-th best cosine of each finished member that has one.
    pub floors: Vec<(MemberId, Phi)>,
}

impl Ranking {
    pub(super) fn new(top: Top) -> Self {
        let (candidates, found, floors) = Default::default();
        Self { top, member: MemberId::default(), candidates, room: top.k as usize, floor: top.phi, found, floors }
    }

    /// What a further candidate of the current member must reach.
    pub(super) fn floor(&self) -> Phi {
        self.floor
    }

    pub(super) fn offer(&mut self, search: &Search, member: MemberId, partner: MemberId, probe: &mut Probe) {
        self.offer_figure(search, member, partner, |a, b| probe.cosine(a, b));
        if self.candidates.len() >= self.room {
            self.prune();
        }
    }

    /// Takes a figure that may differ between the members of one text, as an estimate does. Nothing is dropped before
    /// the member is closed, so that the order of the offers cannot matter.
    pub(super) fn offer_figure(
        &mut self,
        search: &Search,
        member: MemberId,
        partner: MemberId,
        figure: impl FnOnce(TextId, TextId) -> f64,
    ) {
        if self.member != member {
            self.close();
            self.member = member;
        }
        let (text, other) = (search.corpus.text_of(member), search.corpus.text_of(partner));
        if text != other && !search.pairing.excludes(member, partner) {
            self.found.candidates += 1;
            let figure = figure(text, other);
            if figure > 0.0 && figure >= self.floor.least_cosine() {
                self.candidates.push((round9(figure), other, partner));
            }
        }
    }

    /// Keeps the K best texts, and says whether there are K of them. Ties are ordered by the texts' bytes.
    fn prune(&mut self) -> bool {
        self.candidates.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let best = self.candidates.chunk_by(|a, b| a.1 == b.1).take(self.top.k as usize);
        let (texts, kept) = best.fold((0, 0), |(texts, kept), members| (texts + 1, kept + members.len()));
        self.candidates.truncate(kept);
        self.room = kept + kept / 2 + 1;
        let last = self.candidates.last().filter(|_| texts == self.top.k);
        if let Some(floor) = last.and_then(|last| Phi::new(last.0.min(1.0)).ok()).filter(|floor| *floor > self.floor) {
            self.floor = floor;
        }
        last.is_some()
    }

    /// Pairs the member with every member that has one of its K best texts.
    pub(super) fn close(&mut self) {
        if self.prune() {
            self.floors.push((self.member, self.floor));
        }
        let member = self.member;
        let pairs = self.candidates.drain(..).map(|(cosine, _, partner)| MemberPair::new(member, partner, cosine));
        self.found.pairs.extend(pairs);
        (self.room, self.floor) = (self.top.k as usize, self.top.phi);
    }
}
