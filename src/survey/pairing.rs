//! Makes the roles of several sources correspond, and finds the columns that are to be one.

use super::finding::Finding;
use super::key;
use super::profile::Profile;
use super::roles::Roles;
use super::text::{self, Text};
use crate::score::plus::columns::likely_pairs::{LikelyPairs, Tokens, Vocabulary};
use crate::score::plus::columns::pairing::{Described, Group, LEADING_SOURCES, Naming, pair_columns};
use crate::text::agreement_key;

/// Changes the roles, and returns the groups of all columns. Those of the text come first, in order.
pub(super) fn align(findings: &mut [Finding]) -> Vec<Group> {
    align_texts(findings);
    align_parts(findings);
    let texts: Vec<Vec<usize>> = findings.iter().map(|finding| finding.roles.text.places()).collect();
    let mut groups: Vec<Group> = match texts.iter().all(|text| text.len() == texts[0].len()) {
        true => (0..texts[0].len()).map(|part| texts.iter().map(|text| vec![text[part]]).collect()).collect(),
        false => vec![texts],
    };
    let others = findings.iter().map(|finding| finding.roles.or_on.clone());
    groups.extend(findings.iter().all(|finding| finding.roles.or_on.len() == 1).then(|| others.collect()));
    let taken = |source: usize| Vec::from_iter(groups.iter().flat_map(|group| group[source].clone()));
    let described: Vec<_> =
        findings.iter().enumerate().map(|(source, finding)| describe(finding, &taken(source))).collect();
    groups.extend(pair_columns(&described));

    let noisy = |source: usize| {
        let others = findings.iter().enumerate().filter(|(other, _)| *other != source).take(LEADING_SOURCES);
        let others: Vec<_> = others.map(|(_, other)| other.profiles.tokens(&other.roles.compared())).collect();
        let Finding { source, profiles, roles, .. } = &findings[source];
        roles.noise(source, profiles, &others)
    };
    for (source, noisy) in Vec::from_iter((0..findings.len()).map(noisy)).into_iter().enumerate() {
        findings[source].roles.leave_out(&noisy);
    }
    groups
}

fn describe<'a>(Finding { source, profiles, roles, .. }: &'a Finding, taken: &[usize]) -> Vec<Described<'a>> {
    let column = |(place, column): (usize, &'a Profile)| {
        // Row numbers and the like agree by chance, and would make any two rows a likely pair.
        let is_serial = profiles.default_key.contains(&place) || key::is_serial(column, profiles.rows);
        let is_renamed = source.rename.iter().any(|(_, new)| agreement_key(new) == agreement_key(&column.name));
        let naming = match () {
            () if taken.contains(&place) || !profiles.can_name(place) => Naming::Aside,
            () if is_renamed || is_serial || roles.key.contains(&place) && column.header.is_blank() => Naming::Closed,
            () => Naming::Hint,
        };
        Described {
            sample: column.sample(),
            tokens: if is_serial { Tokens::NONE } else { &column.tokens },
            naming,
            position: None,
        }
    };
    profiles.columns.iter().enumerate().map(column).collect()
}

fn set_text(finding: &mut Finding, text: Text) {
    finding.roles = Roles::new(&finding.source, &finding.profiles, Some(text));
}

/// The source whose text is the most certain leads. Each other one takes the text that is most like it.
fn align_texts(findings: &mut [Finding]) {
    let Some(leader) =
        findings.iter().rev().max_by(|a, b| a.roles.text.rating.total_cmp(&b.roles.text.rating)).cloned()
    else {
        return;
    };
    let (lead, all) =
        (leader.profiles.tokens(&leader.roles.text.places()), leader.profiles.tokens(&leader.roles.compared()));
    let vocabulary = Vocabulary::new(&lead);
    for finding in findings.iter_mut().filter(|it| it.source.on.is_empty() && it.source.name != leader.source.name) {
        let Finding { source, profiles, roles, .. } = &*finding;
        let likely = LikelyPairs::new(&all, Some(&profiles.tokens(&roles.compared()))).all_counting();
        let likeness = |lead: &[_], vocabulary: &Vocabulary, places: &[usize]| {
            let own = profiles.tokens(places);
            f64::from(likely.agreement([lead, &own], usize::MAX).excess + vocabulary.overlap(&Vocabulary::new(&own)))
        };
        let mut texts = text::candidates(source, profiles, &roles.key);
        // The counterparts of the leader's parts may stand anywhere, and have any headers.
        let counterpart = |(part, place): &(_, usize)| {
            let lead = leader.profiles.tokens(&[*place]);
            let vocabulary = Vocabulary::new(&lead);
            let rated = roles.compared().into_iter().map(|own| (likeness(&lead, &vocabulary, &[own]), own));
            rated
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .filter(|(likeness, _)| *likeness > 0.3)
                .map(|(_, own)| (*part, own))
        };
        let parts: Vec<_> = leader.roles.text.parts.iter().filter_map(counterpart).collect();
        let are_distinct = parts.iter().enumerate().all(|(at, part)| parts[..at].iter().all(|other| other.1 != part.1));
        if parts.len() > 1 && parts.len() == leader.roles.text.parts.len() && are_distinct {
            texts.push(Text {
                parts,
                rating: leader.roles.text.rating.min(text::PERSON),
                reason: "the same as in the other sources",
            });
        }
        let rating = |text: &Text| {
            let has_same_names =
                profiles.names(&text.places()) == leader.on && !profiles.columns[text.parts[0].1].header.is_blank();
            likeness(&lead, &vocabulary, &text.places()) + 0.1 * text.rating + 0.2 * f64::from(has_same_names)
        };
        let rated = texts.into_iter().map(|text| (rating(&text), text));
        if let Some((_, text)) = rated.collect::<Vec<_>>().into_iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
            set_text(finding, text);
        }
    }
}

/// The parts of names are compared by position, so a part that some source lacks is taken out of the text. Where one
/// source has only whole names, another's whole names serve better than its parts.
fn align_parts(findings: &mut [Finding]) {
    let texts: Vec<Text> = findings.iter().map(|finding| finding.roles.text.clone()).collect();
    for finding in findings.iter_mut().filter(|it| it.source.on.is_empty() && it.roles.text.is_person()) {
        let (own, profiles) = (finding.roles.text.clone(), &finding.profiles);
        if !texts.iter().all(Text::is_person) {
            let whole = profiles
                .text_columns()
                .find(|place| !own.places().contains(place) && profiles.repeats(*place, &own.places()));
            whole
                .into_iter()
                .for_each(|whole| set_text(finding, Text::of_columns(&[whole], own.rating, "a person's name")));
            continue;
        }
        let mut parts = Vec::new();
        for (part, place) in &own.parts {
            let count = |parts: &[_]| parts.iter().filter(|(other, _)| other == part).count();
            if texts.iter().all(|text| count(&text.parts) > count(&parts)) {
                parts.push((*part, *place));
            }
        }
        // A text that the user has named sets the order.
        if let Some(lead) = texts.iter().find(|text| text.rating > own.rating) {
            parts.sort_by_key(|(part, _)| lead.parts.iter().position(|(other, _)| other == part));
        }
        set_text(finding, Text { parts, ..own });
    }
}
