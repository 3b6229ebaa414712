//! Finds the columns that hold the parts of a person's name.

use super::header::Part;
use super::profile::Profiles;
use crate::score::ColumnType;

pub(super) struct Person {
    /// The parts and their columns, from the given name to the family name.
    pub parts: Vec<(Part, usize)>,
    /// Whether the headers say that this is the name of the record itself, as `first_name` does and
    /// `contact_first_name` does not.
    pub is_certain: bool,
}

/// Looks among the `open` columns.
pub(super) fn find(profiles: &Profiles, open: &[usize]) -> Option<Person> {
    let could_be_part = |place: &usize| {
        let column = &profiles.columns[*place];
        column.sample().could_be_names(4) && column.kind != ColumnType::Email
            || column.count == 0 && (profiles.rows == 0 || !profiles.is_complete)
    };
    let open: Vec<usize> = open.iter().copied().filter(could_be_part).collect();
    let mut person = by_headers(profiles, &open).or_else(|| by_neighbours(profiles, &open))?;
    person.parts.sort();
    Some(person)
}

/// A given name and a family name whose headers are otherwise alike, with any further parts of that kind.
fn by_headers(profiles: &Profiles, open: &[usize]) -> Option<Person> {
    let named: Vec<(usize, (Part, String))> =
        open.iter().filter_map(|place| Some((*place, profiles.columns[*place].header.name_part()?))).collect();
    let person_of = |whose: &String| Person {
        parts: named.iter().filter(|(_, (_, own))| own == whose).map(|(place, (part, _))| (*part, *place)).collect(),
        is_certain: whose.is_empty(),
    };
    let is_whole = |person: &Person| {
        [Part::GivenName, Part::FamilyName].iter().all(|needed| person.parts.iter().any(|(part, _)| part == needed))
    };
    named.iter().map(|(_, (_, whose))| person_of(whose)).filter(is_whole).min_by_key(|person| !person.is_certain)
}

/// Two neighbouring columns of which one is known to be a part, as in `name, surname`, or holds well-known given names.
fn by_neighbours(profiles: &Profiles, open: &[usize]) -> Option<Person> {
    let part = |place: usize| profiles.columns[place].header.name_part().map(|(part, _)| part);
    let is_single = |place: usize| {
        let column = &profiles.columns[place];
        column.mostly(|value| !value.contains(' ')) && !column.header.is_detail() && !column.header.is_street()
    };
    let is_plain = |place: usize| profiles.columns[place].header.is_plain_name();
    let has_given_names = |place: usize| part(place).is_none() && profiles.columns[place].kind == ColumnType::Name;
    let judge = |(given, family): (usize, usize)| {
        let is_named = match (part(given), part(family)) {
            (None, Some(Part::FamilyName)) => is_plain(given) && profiles.columns[family].header.is_surname(),
            (Some(Part::GivenName), None) => is_plain(family),
            (Some(Part::GivenName), Some(Part::FamilyName)) => true,
            _ => false,
        };
        let is_seen = has_given_names(given) && is_single(given) && is_single(family);
        let are_apart = !profiles.repeats(given, &[family]) && !profiles.repeats(family, &[given]);
        let parts = vec![(Part::GivenName, given), (Part::FamilyName, family)];
        ((is_named || is_seen) && are_apart).then_some(Person { parts, is_certain: is_named })
    };
    let neighbours = || open.windows(2).filter(|pair| pair[1] == pair[0] + 1).map(|pair| (pair[0], pair[1]));
    let both_ways = neighbours().chain(neighbours().map(|(left, right)| (right, left)));
    both_ways.filter_map(judge).min_by_key(|person| !person.is_certain)
}
