//! Joins some members against the stored index, as the job's own join would pair them.

use rayon::prelude::*;

use super::index::Index;
use crate::groups::Groups;
use crate::ids::{Id, MemberId, TextNumber};
use crate::job::{Phi, Top};
use crate::join::MemberPair;
use crate::pipeline::Dataset;
use crate::rules::Pairing;
use crate::text::{Hit, Probe, TokenIndex, likeliest, round9};

/// For each nearest text that is wanted, this many exact cosines are computed.
const SHORTLIST: usize = 16;

pub(super) struct Neighbours<'a> {
    dataset: &'a Dataset<'a>,
    index: &'a Index,
    postings: &'a TokenIndex,
    /// For each stored text, the current members that have it.
    members: Groups<TextNumber, MemberId>,
    pairing: Pairing<'a>,
    /// For each member, its exclusive keys.
    exclusive: &'a Groups<MemberId, u32>,
    /// Whether every two members may pair. A text then needs no check until it is shortlisted, which halves the time.
    all_may_pair: bool,
    /// If this is set, every pair whose cosine reaches it is wanted.
    phi: Option<Phi>,
    nearest: Option<Top>,
}

impl<'a> Neighbours<'a> {
    /// `text_numbers` has the number of each row's text.
    pub(super) fn new(
        dataset: &'a Dataset<'a>,
        exclusive: &'a Groups<MemberId, u32>,
        text_numbers: &[TextNumber],
        index: &'a Index,
        postings: &'a TokenIndex,
    ) -> Self {
        let (corpus, settings) = (&dataset.corpus, &dataset.job.join);
        let pairing = Pairing::new(corpus, settings, Some(exclusive));
        let numbered =
            MemberId::enumerate(corpus.rows_of_member.iter()).map(|(member, rows)| (text_numbers[rows[0]], member));
        Self {
            dataset,
            index,
            postings,
            members: Groups::from_pairs(index.last_text_number.index() + 1, numbered),
            pairing,
            exclusive,
            all_may_pair: pairing.allows_all(),
            phi: settings.top.is_none().then_some(settings.phi),
            nearest: settings
                .top
                .or_else(|| Some(settings.added_nearest(corpus.members.len().max(index.texts as usize))?.0)),
        }
    }

    /// Finds the pairs of these members. Each member comes with the number of its text.
    pub(super) fn of(&self, members: &[(MemberId, TextNumber)]) -> Vec<MemberPair> {
        let start = || (self.index.slots(), self.dataset.vectors.probe());
        let of_some = |members: &[(MemberId, TextNumber)]| {
            let (mut slots, mut probe) = start();
            members.iter().flat_map(|member| self.of_one(*member, &mut slots, &mut probe)).collect::<Vec<_>>()
        };
        members.par_chunks(members.len().div_ceil(64).max(64)).flat_map_iter(of_some).collect()
    }

    fn of_one(
        &self,
        (member, number): (MemberId, TextNumber),
        slots: &mut [u32],
        probe: &mut Probe,
    ) -> Vec<MemberPair> {
        let Dataset { corpus, vectors, .. } = self.dataset;
        let text = corpus.text_of(member);
        let partners = |number: TextNumber| {
            self.members.get(number).iter().copied().filter(|other| self.pairing.allows(member, *other))
        };
        let mut pairs: Vec<MemberPair> = partners(number).map(|other| MemberPair::new(member, other, 1.0)).collect();
        let is_partner = |other: TextNumber| other != number && (self.all_may_pair || partners(other).next().is_some());
        // The index still lists texts whose rows are gone, and those have no member.
        let text_of = |number: TextNumber| self.members.get(number).first().map(|other| corpus.text_of(*other));
        let mut cosine = |number| text_of(number).map_or(0.0, |other| probe.cosine(text, other));
        let entries = vectors.entries(text);
        if let Some(phi) = self.phi {
            let (bound, mut reaching) = (phi.bound_squared(), Vec::new());
            self.postings.walk(&entries, bound, |id, tail, rest| {
                let other = Some(TextNumber(id)).filter(|other| *other <= self.index.last_text_number);
                let may_reach = |other| text_of(other).is_some_and(|other| vectors.may_reach(tail, other, rest, bound));
                reaching.extend(other.filter(|other| may_reach(*other) && is_partner(*other)));
                bound
            });
            reaching.sort_unstable();
            reaching.dedup();
            let found = reaching.into_iter().map(|other| (other, cosine(other)));
            for (other, cosine) in found.filter(|(_, cosine)| *cosine >= phi.least_cosine()) {
                pairs.extend(partners(other).map(|other| MemberPair::new(member, other, cosine)));
            }
        }
        if let Some(top) = self.nearest {
            let mut hits = self.index.overlaps(&entries, self.postings, slots);
            let rivals = |number| partners(number).filter(|other| !self.pairing.excludes(member, *other));
            let has_keys = !self.exclusive.get(member).is_empty();
            let number_of = |hit: &Hit| TextNumber(hit.id);
            hits.retain(|hit| is_partner(number_of(hit)) && (!has_keys || rivals(number_of(hit)).next().is_some()));
            let shortlist = likeliest(&mut hits, SHORTLIST.saturating_mul(top.k as usize)).iter().map(number_of);
            let mut ranked: Vec<(f64, TextNumber)> = shortlist.map(|other| (round9(cosine(other)), other)).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            for (cosine, other) in
                ranked.into_iter().take(top.k as usize).filter(|best| best.0 >= top.phi.least_cosine())
            {
                pairs.extend(rivals(other).map(|other| MemberPair::new(member, other, cosine)));
            }
        }
        pairs
    }

    /// Pairs each member of a stored cluster with some of the members before it. A full run finds the nearest texts
    /// from a sample that cannot be drawn again, so without these pairs the cluster could fall apart.
    pub(super) fn within(&self, cluster: &[MemberId]) -> Vec<MemberPair> {
        let Dataset { corpus, vectors, .. } = self.dataset;
        let Some(top) = self.nearest else { return Vec::new() };
        let earlier = |(place, a): (usize, &MemberId)| {
            let a = *a;
            cluster[place.saturating_sub(SHORTLIST)..place].iter().map(move |b| (a, *b))
        };
        let pairs = cluster.iter().enumerate().flat_map(earlier).filter(|(a, b)| self.pairing.allows(*a, *b));
        let pairs = pairs.map(|(a, b)| MemberPair::new(a, b, vectors.cosine(corpus.text_of(a), corpus.text_of(b))));
        pairs.filter(|pair| pair.cosine > 0.0 && pair.cosine >= top.phi.least_cosine()).collect()
    }
}
