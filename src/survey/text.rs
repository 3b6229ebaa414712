//! Chooses the columns that make the text: a person's name, the name or title of a thing, or a street address.

use rustc_hash::FxHashSet;

use super::header::{Header, Part, is_among};
use super::person;
use super::profile::{Profile, Profiles};
use crate::score::ColumnType;
use crate::spec::Source;

/// No single column is rated as highly as the parts of a person's name.
const PERSON: f64 = 4.0;
/// A column reaches this rating only if both its header and its values are those of a name.
const NAMED: f64 = 1.2;
const STREET_WORDS: &str = "street st road rd avenue ave lane ln drive dr boulevard blvd way rue calle";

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

    pub(super) fn is_address(&self) -> bool {
        self.parts.iter().any(|(part, _)| *part == Part::Street)
    }
}

/// The text columns, the one most like a name first.
pub(super) fn ranked_columns(source: &Source, profiles: &Profiles) -> Vec<usize> {
    let mut rated: Vec<_> = profiles.text_columns.iter().map(|at| (rate(source, profiles, *at, &[*at]), *at)).collect();
    rated.sort_by(|a, b| b.0.total_cmp(&a.0));
    rated.into_iter().map(|(_, place)| place).collect()
}

/// The possible texts, the best first. A text that the source names is the only one.
pub(super) fn candidates(source: &Source, profiles: &Profiles) -> Vec<Text> {
    if !source.on.is_empty() {
        return vec![as_given(source, profiles)];
    }
    let taken = profiles.places(&[&source.id[..], &source.attributes, &source.block].concat());
    let mut open = profiles.text_columns.clone();
    open.retain(|place| profiles.can_name(*place));
    if open.iter().any(|place| !taken.contains(place)) {
        open.retain(|place| !taken.contains(place));
    }
    let mut texts: Vec<Text> = open.iter().map(|place| around(source, profiles, *place, &taken)).collect();
    if let Some(person) = person::find(profiles, &open) {
        let mut text = Text { parts: person.parts, rating: PERSON, reason: "the parts of a person's name" };
        let places = text.places();
        // In `company_name, contact_first_name, contact_last_name` the person is a detail of the company.
        let names_record = |(other, place): (&Text, &usize)| {
            other.rating >= NAMED && places.iter().all(|part| place < part) && !profiles.repeats(*place, &places)
        };
        if !person.is_certain && texts.iter().zip(&open).any(names_record) {
            text.rating = 0.0;
        }
        texts.push(text);
    }
    texts.sort_by(|a, b| b.rating.total_cmp(&a.rating));
    texts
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
    if !is_street(column) {
        let reason = match column.header.weight(&Header::new(&source.name)) {
            _ if profiles.text_columns.len() == 1 => "the only text column",
            2.0.. => "a name or title, by its header and its values",
            _ => "the column whose values are most like names",
        };
        return Text::of_columns(&[place], rate(source, profiles, place, &[place]), reason);
    }
    let is_house_number = |other: &usize| {
        let other = &profiles.columns[*other];
        other.header.is_house_number() && other.mostly(|value| value.len() <= 8 && value.contains(char::is_numeric))
    };
    let numbers = (0..profiles.columns.len())
        .filter(|other| profiles.can_name(*other) && !taken.contains(other) && !profiles.default_key.contains(other));
    let number = numbers.filter(is_house_number).min_by_key(|other| other.abs_diff(place));
    let parts = number.map(|number| (Part::HouseNumber, number)).into_iter().chain([(Part::Street, place)]).collect();
    let mut text = Text { parts, rating: 0.0, reason: "the street address" };
    text.rating = rate(source, profiles, place, &text.places());
    text
}

fn is_street(column: &Profile) -> bool {
    let has_street_word = |value: &str| value.to_lowercase().split([' ', '.', ',']).any(|w| is_among(w, STREET_WORDS));
    column.header.is_street() || column.mostly(|value| value.split(' ').count() <= 6 && has_street_word(value))
}

/// Rates a column as the text, with the other columns of `whole`. Names are seldom missing, differ from each other,
/// are made of letters, are a few words long, and tend to come early in a table.
fn rate(source: &Source, profiles: &Profiles, place: usize, whole: &[usize]) -> f64 {
    let column = &profiles.columns[place];
    let rows = (0..column.cells.len()).filter(|row| !column.cells[*row].is_empty());
    let text = |row: usize| whole.iter().map(|part| &profiles.columns[*part].cells[row]).collect::<Vec<_>>();
    let distinct = rows.clone().map(text).collect::<FxHashSet<_>>().len() as f64 / rows.count().max(1) as f64;
    let shape = column.values.iter().map(|value| shape(value)).sum::<f64>() / column.values.len().max(1) as f64;
    let is_wording = matches!(column.kind, ColumnType::Name | ColumnType::Text) && !column.has_objects();
    // The floor lets the headers decide where there are no rows.
    let values = (column.filled() * distinct.sqrt() * shape * if is_wording { 1.0 } else { 0.2 }).max(1e-6);
    let header = match column.header.weight(&Header::new(&source.name)) {
        1.0 if is_street(column) => 0.8,
        weight => weight,
    };
    let earlier = profiles.text_columns.iter().filter(|other| **other < place).count();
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
