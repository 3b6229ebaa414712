//! `--top`: each member's K best other texts, ranked as the database lists their candidates.

use std::sync::atomic::AtomicU64;

use rayon::prelude::*;

use super::engine::Engine;
use super::plan::{PILOT, Step, least_rests};
use super::search::{Found, MemberPair, Repeats, Search};
use crate::db::{Cell, number};
use crate::error::Result;
use crate::ids::{Id, MemberId, TextId};
use crate::job::{Method, Phi, Probes, Sample, Top};
use crate::source::Corpus;
use crate::text::round9;

/// When `run` chooses its own candidates, it joins about this many rows and keeps about this many pairs.
const JOINED_ROWS: usize = 24_000_000;
const KEPT_PAIRS: usize = 1_000_000;
/// A probe of the nearest texts computes about this many cosines.
const PROBE_COSINES: usize = 10_000_000;

/// The search for nearest texts that `run` adds when it is given no φ. It is as wide as the table's size allows.
pub(crate) fn affordable(corpus: &Corpus, probes: Probes) -> (Top, Sample) {
    let members = corpus.members.len().max(1);
    // A member has about eight heads (the tokens by which it searches), and each is joined to about S others.
    let sample = (JOINED_ROWS / 8 / members).clamp(8, 128) as u32;
    (Top { k: (KEPT_PAIRS / members).clamp(3, 20) as u32, phi: Phi::NONE, probes }, Sample(sample))
}

/// Ranks the candidates of one member at a time, and keeps the best pairs of the members that are finished.
#[derive(Default)]
struct Ranking {
    member: MemberId,
    /// The current member's candidates, as (cosine, text, member).
    candidates: Vec<(f64, TextId, MemberId)>,
    found: Found,
    /// The K-th best cosine of each member that has one.
    floors: Vec<(MemberId, f64)>,
}

impl Ranking {
    fn offer(
        &mut self,
        search: &Search,
        top: Top,
        member: MemberId,
        partner: MemberId,
        cosine: impl FnOnce(TextId, TextId) -> f64,
    ) {
        if self.member != member {
            self.close(top);
            self.member = member;
        }
        let (text, other) = (search.corpus.text_of(member), search.corpus.text_of(partner));
        if text != other && !search.pairing.excludes(member, partner) {
            self.found.candidates += 1;
            let cosine = cosine(text, other);
            if cosine > 0.0 && cosine >= top.phi.least_cosine() {
                self.candidates.push((round9(cosine), other, partner));
            }
        }
    }

    /// Keeps the member's K best texts, and pairs it with every member that has one of them. Ties are ordered by the
    /// texts' bytes.
    fn close(&mut self, top: Top) {
        self.candidates.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for (place, text) in (1..=top.k).zip(self.candidates.chunk_by(|a, b| a.1 == b.1)) {
            self.found
                .pairs
                .extend(text.iter().map(|(cosine, _, partner)| MemberPair::new(self.member, *partner, *cosine)));
            if place == top.k {
                self.floors.push((self.member, text[0].0));
            }
        }
        self.candidates.clear();
    }
}

impl Search<'_> {
    /// Finds the nearest texts by `method`, whose relations must have been built.
    pub(super) fn nearest(&self, engine: &mut Engine, method: Method, top: Top) -> Result<Found> {
        if method == Method::Exact {
            let mut floors = vec![least_rests(top.phi); self.corpus.members.len()];
            let pilot = self.rank(engine, &engine.plan.search_heads(top, PILOT, 0), top)?;
            for (member, cosine) in pilot.into_iter().flat_map(|ranking| ranking.floors) {
                floors[member] = Phi::new(cosine.min(1.0)).map_or(0, least_rests);
            }
            let mut rows = (0..).zip(floors).map(|(id, floor)| vec![Cell::Integer(id), Cell::Integer(floor.into())]);
            engine.build(&engine.plan.floors(), Some(&mut rows))?;
        }
        self.best(engine, &engine.plan.search(method), top)
    }

    /// The best pairs of a query of `queries/nearest.sql` or `queries/products.sql`.
    pub(super) fn best(&self, engine: &mut Engine, step: &Step, top: Top) -> Result<Found> {
        Ok(Found::merge(self.rank(engine, step, top)?.into_iter().map(|ranking| ranking.found)))
    }

    fn rank(&self, engine: &mut Engine, step: &Step, top: Top) -> Result<Vec<Ranking>> {
        let passed = AtomicU64::new(0);
        let start = || (Ranking::default(), self.vectors.probe(), Repeats::new(self.corpus));
        let states = engine.query(step, 1, start, |connection, sql, (ranking, probe, repeats)| {
            let before = ranking.found.pairs.len();
            if step.file == "products" {
                connection.fetch(sql, |cells| {
                    let figure = number(cells[2])?;
                    ranking.offer(self, top, number(cells[0])?, number(cells[1])?, |_, _| figure);
                    Ok(())
                })?;
            } else {
                connection.lists(sql, |member, partners| {
                    let member = MemberId(member);
                    for partner in repeats.skip(member, partners) {
                        ranking.offer(self, top, member, partner, |a, b| probe.cosine(a, b));
                    }
                    Ok(())
                })?;
            }
            ranking.close(top);
            self.admit(&passed, ranking.found.pairs.len() - before)
        })?;
        Ok(states.into_iter().map(|(ranking, ..)| ranking).collect())
    }

    /// Finds the true nearest texts of some members by comparing each with all others, to show what a search missed.
    pub(crate) fn probe_nearest(&self, top: Top) -> Vec<MemberPair> {
        let members = &self.corpus.members;
        let may_probe = |member: &MemberId| top.probes == Probes::EverySource || members[*member].source == 0;
        let probing: Vec<MemberId> = MemberId::below(members.len()).filter(may_probe).collect();
        let wanted = (PROBE_COSINES / members.len().max(1)).clamp(20, 300);
        let probes = probing.par_iter().step_by(probing.len().div_ceil(wanted).max(1));
        let rank = |probe: &mut crate::text::Probe, member: &MemberId| {
            let mut ranking = Ranking::default();
            for partner in MemberId::below(members.len()).filter(|partner| self.pairing.allows(*member, *partner)) {
                ranking.offer(self, top, *member, partner, |a, b| probe.cosine(a, b));
            }
            ranking.close(top);
            ranking.found
        };
        Found::merge(probes.map_init(|| self.vectors.probe(), rank).collect::<Vec<_>>()).pairs
    }
}
