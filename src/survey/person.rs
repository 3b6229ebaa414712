//! Finds the columns that hold the parts of a person's name.

use super::profile::Profiles;
use crate::score::ColumnType;
use crate::value::Part;

pub(super) struct Person {
    /// The parts and their columns, from the given name to the family name.
    pub parts: Vec<(Part, usize)>,
    /// Whether the headers say that this is the name of the record itself, as `first_name` does and
    /// `contact_first_name` does not.
    pub is_certain: bool,
    /// Whether headers or well-known given names show that it is a name, and not just two columns of single words.
    pub is_evident: bool,
}

/// Looks among the `open` columns.
pub(super) fn find(profiles: &Profiles, open: &[usize]) -> Option<Person> {
    let could_be_part = |place: &usize| {
        let column = &profiles.columns[*place];
        column.sample().could_be_names(4) && column.kind != ColumnType::Email
            || column.count == 0 && (profiles.rows == 0 || !profiles.is_complete)
    };
    let open: Vec<usize> = open.iter().copied().filter(could_be_part).collect();
    let mut person = by_headers(profiles, &open)
        .or_else(|| by_neighbours(profiles, &open))
        .or_else(|| by_values(profiles, &open))?;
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
        is_evident: true,
    };
    let is_whole = |person: &Person| {
        [Part::GivenName, Part::FamilyName].iter().all(|needed| person.parts.iter().any(|(part, _)| part == needed))
    };
    named.iter().map(|(_, (_, whose))| person_of(whose)).filter(is_whole).min_by_key(|person| !person.is_certain)
}

/// Two neighbouring columns of which one is known to be a part, as in `name, surname`.
fn by_neighbours(profiles: &Profiles, open: &[usize]) -> Option<Person> {
    let part = |place: usize| profiles.columns[place].header.name_part().map(|(part, _)| part);
    let is_plain = |place: usize| profiles.columns[place].header.is_plain_name();
    let judge = |(given, family): (usize, usize)| {
        let is_named = match (part(given), part(family)) {
            (None, Some(Part::FamilyName)) => is_plain(given) && profiles.columns[family].header.is_surname(),
            (Some(Part::GivenName), None) => is_plain(family),
            (Some(Part::GivenName), Some(Part::FamilyName)) => true,
            _ => false,
        };
        let are_apart = !profiles.repeats(given, &[family]) && !profiles.repeats(family, &[given]);
        let parts = vec![(Part::GivenName, given), (Part::FamilyName, family)];
        (is_named && are_apart).then_some(Person { parts, is_certain: true, is_evident: true })
    };
    let neighbours = || open.windows(2).filter(|pair| pair[1] == pair[0] + 1).map(|pair| (pair[0], pair[1]));
    let both_ways = neighbours().chain(neighbours().map(|(left, right)| (right, left)));
    both_ways.filter_map(judge).next()
}

/// Two columns of single words that the same rows have. Given names are well known, and family names differ more than
/// the words of other columns do. Further parts stand between the two, or follow them and are mostly empty.
fn by_values(profiles: &Profiles, open: &[usize]) -> Option<Person> {
    let is_word = |place: &usize| {
        let column = &profiles.columns[*place];
        column.sample().could_be_names(1)
            && column.is_wording()
            && !column.header.is_detail()
            && !column.header.is_street()
    };
    let words: Vec<usize> = open.iter().copied().filter(is_word).collect();
    let known = |place: usize| profiles.columns[place].sample().given_names();
    let known: Vec<f64> =
        (0..profiles.columns.len()).map(|at| if words.contains(&at) { known(at) } else { 0.0 }).collect();
    let between = |given: usize, family: usize| given.min(family) + 1..given.max(family);
    let rating = |&(given, family): &(usize, usize)| {
        let [a, b] = [given, family].map(|place| &profiles.columns[place]);
        let both = a.cells.iter().zip(&b.cells).filter(|(a, b)| !a.is_empty() && !b.is_empty()).count() as f64;
        let nearness = if between(given, family).all(|place| words.contains(&place)) { 1.0 } else { 0.6 };
        let order = if given < family { 1.0 } else { 0.9 };
        let variety = a.variety().min(0.1) * b.variety().sqrt() * (1.0 - known[family] / 2.0);
        (known[given] + 0.1) * variety * both * nearness * order
    };
    let pairs = words.iter().flat_map(|given| words.iter().map(move |family| (*given, *family)));
    let pairs = pairs.filter(|(a, b)| a != b && !profiles.repeats(*a, &[*b]) && profiles.columns[*b].variety() > 0.1);
    let (given, family) = pairs.filter(|pair| rating(pair) > 0.0).max_by(|a, b| rating(a).total_cmp(&rating(b)))?;
    let is_sparse = |place: usize| profiles.columns[place].filled() < 0.8 * profiles.columns[family].filled();
    let further = words.iter().copied().filter(|place| ![given, family].contains(place) && is_sparse(*place));
    let further = further.filter_map(|place| match place {
        _ if between(given, family).contains(&place) || known[place] > 0.3 => Some((Part::MiddleName, place)),
        _ => (place == family + 1 && profiles.columns[place].filled() < 0.2).then_some((Part::FamilyName, place)),
    });
    let parts = [(Part::GivenName, given), (Part::FamilyName, family)].into_iter().chain(further).collect();
    Some(Person { parts, is_certain: false, is_evident: known[given] > 0.2 })
}
