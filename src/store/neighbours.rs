//! Joins some members against the stored index, as the job's own join would pair them.

use rayon::prelude::*;

use super::index::{Hit, Index, Postings, likeliest};
use crate::groups::Groups;
use crate::ids::{Id, MemberId, TextNumber};
use crate::job::{Phi, Top};
use crate::join::{MemberPair, affordable};
use crate::pipeline::Dataset;
use crate::rules::Pairing;
use crate::text::{Probe, round9};

/// For each nearest text that is wanted, this many exact cosines are computed.
const SHORTLIST: usize = 16;

pub(super) struct Neighbours<'a> {
    dataset: &'a Dataset<'a>,
    index: &'a Index,
    postings: &'a Postings,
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
        postings: &'a Postings,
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
            nearest: settings.top.or_else(|| Some(affordable(corpus, settings.adds_nearest?).0)),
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
        let mut hits = self.index.search(&vectors.entries(text), self.postings, slots);
        hits.retain(|other| other.number != number && (self.all_may_pair || partners(other.number).next().is_some()));
        // The index still lists texts whose rows are gone, and those have no member.
        let mut cosine = |hit: &Hit| {
            self.members.get(hit.number).first().map_or(0.0, |other| probe.cosine(text, corpus.text_of(*other)))
        };
        if let Some(phi) = self.phi {
            let found = hits.iter().filter(|hit| hit.may_reach_phi).map(|hit| (hit.number, cosine(hit)));
            for (other, cosine) in found.filter(|(_, cosine)| *cosine >= phi.least_cosine()) {
                pairs.extend(partners(other).map(|other| MemberPair::new(member, other, cosine)));
            }
        }
        if let Some(top) = self.nearest {
            let rivals = |number| partners(number).filter(|other| !self.pairing.excludes(member, *other));
            if !self.exclusive.get(member).is_empty() {
                hits.retain(|hit| rivals(hit.number).next().is_some());
            }
            let shortlist = likeliest(&mut hits, SHORTLIST.saturating_mul(top.k as usize)).iter();
            let mut ranked: Vec<(f64, TextNumber)> = shortlist.map(|hit| (round9(cosine(hit)), hit.number)).collect();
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
