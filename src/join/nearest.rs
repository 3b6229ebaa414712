//! `--top`: each member's K best other texts, ranked as the database lists their candidates.

use std::sync::atomic::AtomicU64;

use rayon::prelude::*;

use super::engine::Engine;
use super::plan::{PILOT, Step, least_rests};
use super::ranking::Ranking;
use super::search::{Found, MemberPair, Repeats, Search};
use crate::db::{Cell, number};
use crate::error::Result;
use crate::ids::{Id, MemberId};
use crate::job::{Method, Probes, Top};

/// A probe of the nearest texts computes about this many cosines.
const PROBE_COSINES: usize = 10_000_000;

impl Search<'_> {
    /// Whether the nearest texts of a member are sought.
    pub(super) fn probes(&self, top: Top, member: MemberId) -> bool {
        top.probes == Probes::EverySource || self.corpus.members[member].source == 0
    }

    /// Finds the nearest texts by `method`, whose relations must have been built.
    pub(super) fn nearest(&self, engine: &mut Engine, method: Method, top: Top) -> Result<Found> {
        if method == Method::Exact {
            let mut floors = vec![least_rests(top.phi); self.corpus.members.len()];
            let pilot = self.rank(engine, &engine.plan.search_heads(method, top, PILOT), top)?;
            for (member, floor) in pilot.into_iter().flat_map(|ranking| ranking.floors) {
                floors[member] = least_rests(floor);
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
        let start = || (Ranking::new(top), self.vectors.probe(), Repeats::new(self.corpus));
        let states = engine.query(step, 1, start, |connection, sql, (ranking, probe, repeats)| {
            let before = ranking.found.pairs.len();
            if step.file == "products" {
                connection.fetch(sql, |cells| {
                    let figure = number(cells[2])?;
                    ranking.offer_figure(self, number(cells[0])?, number(cells[1])?, |_, _| figure);
                    Ok(())
                })?;
            } else {
                connection.lists(sql, |member, partners| {
                    let member = MemberId(member);
                    for partner in repeats.skip(member, partners) {
                        ranking.offer(self, member, partner, probe);
                    }
                    Ok(())
                })?;
            }
            ranking.close();
            self.admit(&passed, if self.settings.top.is_some() { ranking.found.pairs.len() - before } else { 0 })
        })?;
        Ok(states.into_iter().map(|(ranking, ..)| ranking).collect())
    }

    /// Finds the true nearest texts of some members by comparing each with all others, to show what a search missed.
    pub(crate) fn probe_nearest(&self, top: Top) -> Vec<MemberPair> {
        let members = &self.corpus.members;
        let probing: Vec<MemberId> =
            MemberId::below(members.len()).filter(|member| self.probes(top, *member)).collect();
        let wanted = (PROBE_COSINES / members.len().max(1)).clamp(20, 300);
        let probes = probing.par_iter().step_by(probing.len().div_ceil(wanted).max(1));
        let rank = |probe: &mut crate::text::Probe, member: &MemberId| {
            let mut ranking = Ranking::new(top);
            for partner in MemberId::below(members.len()).filter(|partner| self.pairing.allows(*member, *partner)) {
                ranking.offer(self, *member, partner, probe);
            }
            ranking.close();
            ranking.found
        };
        Found::merge(probes.map_init(|| self.vectors.probe(), rank).collect::<Vec<_>>()).pairs
    }
}
