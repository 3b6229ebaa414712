//! Gives the columns that are to be one a common name, and all others different ones.

use super::finding::Finding;
use crate::score::plus::columns::pairing::Group;
use crate::source::find;
use crate::text::agreement_key;

/// For each source, its columns under their new names, each with the columns that it is made of. `mentioned` are the names
/// in the user's flags, which must go on meaning what they did.
pub(super) fn name(
    findings: &[Finding],
    mut groups: Vec<Group>,
    mentioned: &[String],
) -> Vec<Vec<(String, Vec<usize>)>> {
    let name_of = |source: usize, place: usize| &findings[source].profiles.columns[place].name;
    let is_mentioned = |name: &String| find(mentioned.iter(), name).is_some() || mentioned.contains(name);
    for (source, place) in
        findings.iter().enumerate().flat_map(|(it, own)| (0..own.profiles.columns.len()).map(move |at| (it, at)))
    {
        if is_mentioned(name_of(source, place)) && groups.iter().all(|group| group[source] != [place]) {
            groups.push((0..findings.len()).map(|own| Vec::from_iter((own == source).then_some(place))).collect());
        }
    }
    let own_names = |group: &Group| {
        let whole = group
            .iter()
            .enumerate()
            .filter(|(_, own)| own.len() == 1)
            .map(|(source, own)| (source, name_of(source, own[0])));
        let mut names: Vec<(usize, &String)> = whole.collect();
        let is_given =
            |(source, name): &(usize, &String)| findings[*source].source.rename.iter().any(|(_, new)| new == *name);
        names.sort_by_key(|it| (!is_given(it), !is_mentioned(it.1)));
        names
    };
    // A group that has only one name to choose from claims it first.
    let mut order: Vec<usize> = (0..groups.len()).collect();
    order.sort_by_key(|at| own_names(&groups[*at]).windows(2).any(|two| two[0].1 != two[1].1));
    let mut names: Vec<String> = vec![String::new(); groups.len()];
    for at in order {
        let own = own_names(&groups[at]);
        let (source, first) = own.first().map_or((0, "name"), |(source, name)| (*source, name));
        let made_up = (0..).map(|more| format!("{first}_{}{}", findings[source].source.name, "_".repeat(more)));
        let mut choices = own.iter().map(|(_, name)| name.to_string()).chain([first.to_owned()]).chain(made_up);
        names[at] = choices
            .find(|name| names.iter().all(|other| agreement_key(other) != agreement_key(name)))
            .unwrap_or_default();
    }
    let of_source = |source: usize| {
        let own = names.iter().cloned().zip(groups.iter().map(|group| group[source].clone()));
        own.filter(|(_, parts)| !parts.is_empty()).collect()
    };
    (0..findings.len()).map(of_source).collect()
}
