//! Picks the candidates that are likely matches by a fixed rule, to learn from in place of labels.

use rayon::prelude::*;

use super::alignment::align;
use super::evidence;
use super::genre::Genre;
use super::margins::FEW_RECORDS;
use super::profile::Profile;
use super::retention::Retention;
use crate::score::Candidate;

const LEAST_COSINE: f64 = 0.55;
/// Up to this mean of ln(1 + partners), duplicates are the exception, and from the next the rule.
const SPARSE: f64 = 0.55;
const DENSE: f64 = 0.8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It shares a rare code, or each is the other's nearest and one only lacks words; and no
    /// number, mark or code tells the two apart.
    LikelyMatch,
    /// Close titles with rival codes.
    NearMiss,
    Other,
}

/// How far duplicates are the rule and not the exception, from 0 to 1.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(super) struct Density {
    /// By titles of which one only lacks words, where there are no codes to go by.
    pub by_words: f64,
    pub by_codes: f64,
}

pub(super) fn roles(profiles: &[Profile], candidates: &[Candidate], share_given: f64) -> (Vec<Role>, Density) {
    let ends = |pair: &Candidate| [pair.left, pair.right];
    let nearness: Vec<f64> = (candidates.par_iter())
        .map(|pair| pair.cosine + profiles[pair.left].bag_cosine(&profiles[pair.right]))
        .collect();
    let mut nearest = vec![0.0_f64; profiles.len()];
    for (pair, nearness) in candidates.iter().zip(&nearness).filter(|(pair, _)| pair.left != pair.right) {
        ends(pair).into_iter().for_each(|end| nearest[end] = nearest[end].max(*nearness));
    }
    let unlearned = Retention::default();
    let judge = |(pair, nearness): (&Candidate, &f64)| {
        let both = ends(pair).map(|end| &profiles[end]);
        let is_close = pair.cosine >= LEAST_COSINE;
        if pair.left == pair.right || !is_close && !both.iter().any(|profile| profile.has_code()) {
            return (Role::Other, [false; 2]);
        }
        let evidence = evidence::of_titles(both, &align(both), pair.cosine, &unlearned, Genre::default());
        let shares_code = evidence::identifying(evidence.shared_code) + evidence.code_in_attributes >= 1.0
            && evidence.rivals_beside_shared + evidence.sibling_codes == 0.0;
        let differences =
            [evidence.replaced_weight, evidence.rival_codes, evidence.sibling_codes, evidence.only_marks_differ];
        // A title that many different records share says nothing about which belong together.
        let is_nested = is_close && differences == [0.0; 4] && both.iter().all(|profile| profile.variants <= 2);
        let role = if shares_code || is_nested && ends(pair).iter().all(|end| *nearness >= nearest[*end]) {
            Role::LikelyMatch
        } else if evidence.rival_codes >= 1.0 && is_close {
            Role::NearMiss
        } else {
            Role::Other
        };
        (role, [is_nested && evidence.lone_number + evidence.lone_mark == 0.0, shares_code])
    };
    let (roles, alike): (Vec<Role>, Vec<[bool; 2]>) = candidates.par_iter().zip(&nearness).map(judge).unzip();

    let records = profiles.len() as f64 + FEW_RECORDS;
    let [by_words, by_codes] = [0, 1].map(|way| {
        let mut partners = vec![0.0_f64; profiles.len()];
        let pairs = candidates.iter().zip(&alike).filter(|(_, alike)| alike[way]);
        pairs.flat_map(|(pair, _)| ends(pair)).for_each(|end| partners[end] += 1.0);
        let mean = partners.iter().map(|count| count.ln_1p()).sum::<f64>() * share_given / records;
        ((mean - SPARSE) / (DENSE - SPARSE)).clamp(0.0, 1.0)
    });
    let coded = profiles.iter().filter(|profile| profile.has_code()).count() as f64 / records;
    (roles, Density { by_words: by_words * (1.0 - coded), by_codes })
}
