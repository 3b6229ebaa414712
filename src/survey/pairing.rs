//! Makes the suggestions for several sources correspond.

use rustc_hash::FxHashSet;

use super::Finding;
use super::profile::Profile;
use super::text::{self, Text};
use crate::score::ColumnType;
use crate::text::agreement_key;

/// Two columns with different headers are taken for the same from this similarity.
const SIMILAR: f64 = 0.15;

pub(super) fn align(findings: &mut [Finding]) {
    align_texts(findings);
    drop_unshared_parts(findings);
    if let [first, others @ ..] = findings {
        others.iter_mut().for_each(|other| pair_attributes(first, other));
    }
    drop_disputed_types(findings);
}

fn set_text(finding: &mut Finding, text: Text) {
    *finding = Finding::with_text(finding.source.clone(), finding.profiles.clone(), text);
}

/// The source whose text is the most certain leads. The others take a text of its kind, or its columns, if they can.
fn align_texts(findings: &mut [Finding]) {
    let Some(leader) = findings.iter().rev().max_by(|a, b| a.text.rating.total_cmp(&b.text.rating)) else { return };
    let (on, lead) = (leader.on.clone(), leader.text.clone());
    for finding in findings.iter_mut().filter(|finding| finding.source.on.is_empty() && finding.on != on) {
        let is_alike = |text: &Text| lead.is_person() && text.is_person() || lead.is_address() && text.is_address();
        let same = finding.profiles.places(&on);
        if let Some(text) = text::candidates(&finding.source, &finding.profiles).into_iter().find(is_alike) {
            set_text(finding, text);
        } else if !same.is_empty() && same.len() == on.len() && !finding.text.is_person() {
            set_text(finding, Text::of_columns(&same, lead.rating, "the same as in the other sources"));
        }
    }
}

/// The parts of names are compared by position, so a part that some source lacks is taken out of the text.
fn drop_unshared_parts(findings: &mut [Finding]) {
    if !findings.iter().all(|finding| finding.text.is_person()) {
        return;
    }
    let texts: Vec<Text> = findings.iter().map(|finding| finding.text.clone()).collect();
    for finding in findings.iter_mut().filter(|finding| finding.source.on.is_empty()) {
        let mut parts = Vec::new();
        for (part, place) in &finding.text.parts {
            let count = |parts: &[_]| parts.iter().filter(|(other, _)| other == part).count();
            if texts.iter().all(|text| count(&text.parts) > count(&parts)) {
                parts.push((*part, *place));
            }
        }
        // A text that the user has named sets the order.
        if let Some(lead) = texts.iter().find(|text| text.rating > finding.text.rating) {
            parts.sort_by_key(|(part, _)| lead.parts.iter().position(|(other, _)| other == part));
        }
        set_text(finding, Text { parts, ..finding.text.clone() });
    }
}

/// The scorer pairs attributes by name, and pairs the rest in order if both sources have as many left. So this puts
/// the rest in the order of their counterparts, and leaves out those that would be paired wrongly.
fn pair_attributes(first: &mut Finding, other: &mut Finding) {
    if !first.source.attributes.is_empty() || !other.source.attributes.is_empty() {
        return;
    }
    let (left, right) = (unpaired(first, other), unpaired(other, first));
    let mut rated = Vec::new();
    for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (*a, *b))) {
        rated.push((similarity(&first.profiles.columns[a], &other.profiles.columns[b]), a, b));
    }
    rated.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for (similarity, a, b) in rated {
        if similarity >= SIMILAR && pairs.iter().all(|pair| pair.0 != a && pair.1 != b) {
            pairs.push((a, b));
        }
    }
    if pairs.is_empty() && left.len() != right.len() {
        return;
    }
    pairs.sort_unstable();
    let (paired_left, paired_right): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let names = (first.source.name.clone(), other.source.name.clone());
    reorder(first, &left, &paired_left, &names.1);
    reorder(other, &right, &paired_right, &names.0);
}

/// The attributes that `other` has under no such name. JSON objects are paired by their keys, and so are not among them.
fn unpaired(finding: &Finding, other: &Finding) -> Vec<usize> {
    let mut places = finding.profiles.places(&finding.attributes);
    places.retain(|place| {
        let column = &finding.profiles.columns[*place];
        !column.has_objects() && other.attributes.iter().all(|name| agreement_key(name) != agreement_key(&column.name))
    });
    places
}

/// Moves the `paired` attributes to the end, and leaves out the rest of `unpaired`.
fn reorder(finding: &mut Finding, unpaired: &[usize], paired: &[usize], other_source: &str) {
    let (unpaired, paired) = (finding.profiles.names(unpaired), finding.profiles.names(paired));
    finding.attributes.retain(|name| !unpaired.contains(name));
    for name in unpaired.into_iter().filter(|name| !paired.contains(name)) {
        finding.types.retain(|(column, _)| *column != name);
        finding.left_out.push((name, format!("{other_source:?} has no such column")));
    }
    finding.attributes.extend(paired);
}

/// Mostly the share of words that the two columns have in common. A telling type and the headers add to it.
fn similarity(a: &Profile, b: &Profile) -> f64 {
    fn words(column: &Profile) -> FxHashSet<&str> {
        column.cells.iter().flat_map(|cell| cell.split_whitespace()).collect()
    }
    let (left, right) = (words(a), words(b));
    let shared = left.intersection(&right).count() as f64 / left.len().max(right.len()).max(1) as f64;
    let by_type = match a.kind {
        kind if kind != b.kind => -SIMILAR,
        ColumnType::Text | ColumnType::Number | ColumnType::Name => 0.0,
        _ => SIMILAR,
    };
    let are_called_alike = a.header.shares_word(&b.header) || a.header.is_street() && b.header.is_street();
    shared + by_type + if are_called_alike { SIMILAR } else { 0.0 }
}

/// A type applies by name to all sources, so one on which they differ is left to the scorer, which sees them all.
fn drop_disputed_types(findings: &mut [Finding]) {
    let mut votes = Vec::new();
    for finding in &*findings {
        for name in finding.on.iter().chain(&finding.attributes).map(|name| agreement_key(name)) {
            let kind = finding.types.iter().find(|(column, _)| agreement_key(column) == name).map(|(_, kind)| *kind);
            votes.push((name, kind));
        }
    }
    for finding in findings {
        finding.types.retain(|(column, kind)| {
            votes.iter().all(|(name, vote)| *name != agreement_key(column) || *vote == Some(*kind))
        });
    }
}
