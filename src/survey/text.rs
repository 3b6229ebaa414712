//! Chooses the columns that make the text: a person's name, the name or title of a thing, or a street address.

use rustc_hash::FxHashSet;

use super::person;
use super::profile::{Profile, Profiles};
use crate::score::plus::LegalForms;
use crate::spec::Source;
use crate::value::{Header, Part, is_street};

/// No single column is rated as highly as the parts of a person's name.
pub(super) const PERSON: f64 = 4.0;
/// A column reaches this rating only if both its header and its values are those of a name.
const NAMED: f64 = 1.2;
/// The rating of two columns of single words, which together name a thing better than either does.
const TWO_WORDS: f64 = 0.62;

/// Columns that could make the text.
#[derive(Debug, Clone, Default)]
pub(super) struct Text {
    pub parts: Vec<(Part, usize)>,
    pub rating: f64,
    pub reason: &'static str,
}

impl Text {
    pub(super) fn of_columns(places: &[usize], rating: f64, reason: &'static str) -> Self {
        Self { parts: places.iter().map(|place| (Part::Whole, *place)).collect(), rating, reason }
    }

    pub(super) fn places(&self) -> Vec<usize> {
        self.parts.iter().map(|(_, place)| *place).collect()
    }

    pub(super) fn is_person(&self) -> bool {
        self.parts.iter().any(|(part, _)| *part == Part::FamilyName)
    }
}

/// The text columns, the one most like a name first.
pub(super) fn ranked_columns(source: &Source, profiles: &Profiles) -> Vec<usize> {
    let mut rated: Vec<_> = profiles.text_columns().map(|at| (rate(source, profiles, at, &[at]), at)).collect();
    rated.sort_by(|a, b| b.0.total_cmp(&a.0));
    rated.into_iter().map(|(_, place)| place).collect()
}

/// The possible texts, the best first. A text that the source names is the only one.
pub(super) fn candidates(source: &Source, profiles: &Profiles, key: &[usize]) -> Vec<Text> {
    if !source.on.is_empty() {
        return vec![as_given(source, profiles)];
    }
    let named = [&source.attributes[..], &source.aliases, &source.or_on, &source.block].concat();
    let taken = [key, &profiles.places(&named)].concat();
    let mut open: Vec<usize> = profiles.text_columns().filter(|place| profiles.can_name(*place)).collect();
    if open.iter().any(|place| !taken.contains(place)) {
        open.retain(|place| !taken.contains(place));
    }
    let mut texts: Vec<Text> = open.iter().map(|place| around(source, profiles, *place, &taken)).collect();
    if let Some(person) = person::find(profiles, &open) {
        let rating = if person.is_evident { PERSON } else { TWO_WORDS };
        let mut text = Text { parts: person.parts, rating, reason: "the parts of a person's name" };
        let places = text.places();
        // In `company_name, contact_first_name, contact_last_name` the person is a detail of the company.
        let names_record = |(other, place): (&Text, &usize)| {
            let is_everywhere = profiles.columns[*place].filled() > 0.9;
            other.rating >= NAMED
                && is_everywhere
                && places.iter().all(|part| place < part)
                && !profiles.repeats(*place, &places)
        };
        if !person.is_certain && texts.iter().zip(&open).any(names_record) {
            text.rating = 0.0;
        }
        texts.push(text);
    }
    texts.sort_by(|a, b| b.rating.total_cmp(&a.rating));
    texts
}

/// The column that names the things of a second kind: the best one that the rows without the text have, if its header
/// or its absence from the other rows shows what it is.
pub(super) fn other_text(source: &Source, profiles: &Profiles, text: &Text, key: &[usize]) -> Option<usize> {
    let on = text.places();
    let rows = 0..profiles.columns[*on.first()?].cells.len();
    let (lacking, having): (Vec<usize>, Vec<usize>) =
        rows.partition(|row| on.iter().all(|it| profiles.columns[*it].cells[*row].is_empty()));
    let filled = |place: usize, rows: &[usize]| {
        rows.iter().filter(|row| !profiles.columns[place].cells[**row].is_empty()).count() as f64
            / rows.len().max(1) as f64
    };
    let is_name = |place: &usize| {
        let column = &profiles.columns[*place];
        let is_called_so = column.header.weight(&Header::new(&source.name)) >= 2.0 || has_legal_forms(column);
        column.is_wording()
            && !has_streets(column)
            && !(on.len() > 1 && profiles.repeats(*place, &on))
            && filled(*place, &lacking) > 0.5
            && (is_called_so || filled(*place, &having) < 0.1 && !column.header.is_detail())
    };
    let open = profiles.text_columns().filter(|place| profiles.can_name(*place) && !key.contains(place));
    let rating = |place: &usize| rate(source, profiles, *place, &[*place]) / profiles.columns[*place].filled();
    open.filter(is_name).max_by(|a, b| rating(a).total_cmp(&rating(b)))
}

/// Whether a column has other names of its row, by its header or as JSON arrays that share words with the text.
pub(super) fn has_aliases(profiles: &Profiles, text: &Text, place: usize) -> bool {
    let (column, on) = (&profiles.columns[place], text.places());
    let rows = column.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
    let shares_word = |(row, cell): &(usize, &String)| {
        on.iter()
            .flat_map(|part| profiles.columns[*part].cells[*row].split(' '))
            .any(|word| word.len() > 3 && cell.contains(word))
    };
    let has_arrays = column.mostly(|value| value.starts_with("[\""));
    column.header.is_alias() && (has_arrays || column.is_wording())
        || has_arrays && 2 * rows.clone().filter(shares_word).count() > rows.count()
}

fn has_legal_forms(column: &Profile) -> bool {
    column.sample().share(|value| LegalForms::of_name(value).is_some()) > 0.2
}

fn as_given(source: &Source, profiles: &Profiles) -> Text {
    let places = profiles.places(&source.on);
    let mut text = Text::of_columns(&places, f64::MAX, "as given");
    if let Some(person) = person::find(profiles, &places).filter(|person| person.parts.len() == places.len()) {
        text.parts = person.parts;
        text.parts.sort_by_key(|(_, part)| places.iter().position(|place| place == part));
    }
    text
}

/// The text of one column, which for a street includes the house number.
fn around(source: &Source, profiles: &Profiles, place: usize, taken: &[usize]) -> Text {
    let column = &profiles.columns[place];
    if !has_streets(column) {
        let reason = match column.header.weight(&Header::new(&source.name)) {
            _ if profiles.text_columns().count() == 1 => "the only text column",
            2.0.. => "a name or title, by its header and its values",
            _ => "the column whose values are most like names",
        };
        return Text::of_columns(&[place], rate(source, profiles, place, &[place]), reason);
    }
    let is_house_number = |other: &usize| {
        let other = &profiles.columns[*other];
        let is_short = |most| other.mostly(|value| value.len() <= most && value.starts_with(char::is_numeric));
        other.header.is_house_number() && is_short(8)
            || other.header.is_blank() && is_short(3) && !column.sample().has_addresses()
    };
    let numbers = (0..profiles.columns.len()).filter(|other| profiles.can_name(*other) && !taken.contains(other));
    let number = numbers.filter(is_house_number).min_by_key(|other| other.abs_diff(place));
    let parts = number.map(|number| (Part::HouseNumber, number)).into_iter().chain([(Part::Street, place)]).collect();
    let mut text = Text { parts, rating: 0.0, reason: "the street address" };
    text.rating = rate(source, profiles, place, &text.places());
    text
}

fn has_streets(column: &Profile) -> bool {
    column.header.is_street() || column.sample().share(is_street) > 0.3
}

/// Rates a column as the text, with the other columns of `whole`. Names are seldom missing, differ from each other,
/// have words of their own, are made of letters, are a few words long, and tend to come early in a table.
fn rate(source: &Source, profiles: &Profiles, place: usize, whole: &[usize]) -> f64 {
    let column = &profiles.columns[place];
    let rows = (0..column.cells.len()).filter(|row| !column.cells[*row].is_empty());
    let text = |row: usize| whole.iter().map(|part| &profiles.columns[*part].cells[row]).collect::<Vec<_>>();
    let distinct = rows.clone().map(text).collect::<FxHashSet<_>>().len() as f64 / rows.count().max(1) as f64;
    let shape = column.values.iter().map(|value| shape(value)).sum::<f64>() / column.values.len().max(1) as f64;

    // Many values that are made of few words describe things, and do not name them.
    let words = FxHashSet::from_iter(column.cells.iter().flat_map(|cell| cell.split(' '))).len();
    let novelty = (words as f64 / FxHashSet::from_iter(&column.cells).len().max(1) as f64).min(1.0);

    // The floor lets the headers decide where there are no rows.
    let values =
        (column.filled() * distinct.sqrt() * novelty * shape * if column.is_wording() { 1.0 } else { 0.2 }).max(1e-6);
    let header = match column.header.weight(&Header::new(&source.name)) {
        1.0 if has_streets(column) => 0.8,
        1.0 if has_legal_forms(column) => 1.5,
        weight => weight,
    };
    let earlier = profiles.text_columns().filter(|other| *other < place).count();
    values * header * 0.95_f64.powi(earlier.min(6) as i32)
}

/// How much a value looks like a name, from 0 to 1.
fn shape(value: &str) -> f64 {
    let length = match value.split_whitespace().count() {
        _ if value.contains("://") => 0.1,
        0 | 1 if value.is_ascii() => 0.6,
        words => (16.0 / words as f64).min(1.0),
    };
    let letters = value.chars().filter(|c| !c.is_numeric() && !c.is_ascii_punctuation()).count();
    length * letters as f64 / value.chars().count().max(1) as f64
}
