//! Tells the type of a column from a sample of its values. Its header decides only where the values leave it open.

use super::types::date::Date;
use super::types::{email, name, number};
use crate::score::ColumnType;
use crate::score::plus::legal_forms;
use crate::text::normalise;
use crate::value::{DayOrder, Reading};

/// A type is taken when this share of the values fits it, so that typos and placeholders do not prevent it.
const MOSTLY: f64 = 0.7;
/// A column holds names when this share of its values has a well-known given name. The list is mostly English.
const KNOWN_GIVEN_NAMES: f64 = 0.3;

/// A column holds companies and not people when this share of its values has a legal form.
const LEGAL_FORMS: f64 = 0.1;

const GIVEN_HEADERS: [&str; 8] = ["first", "given", "forename", "fname", "middle", "vorname", "prenom", "nombre"];
const FAMILY_HEADERS: [&str; 7] = ["last", "surname", "family", "lname", "maiden", "nachname", "apellido"];
const PHONE_HEADERS: [&str; 5] = ["phone", "tel", "mobile", "cell", "fax"];

/// A header and some of its column's values, none of them empty.
pub(crate) struct Sample<'a> {
    pub header: &'a str,
    pub values: Vec<&'a str>,
}

impl Sample<'_> {
    pub(crate) fn share(&self, fits: impl Fn(&str) -> bool) -> f64 {
        self.values.iter().filter(|value| fits(value)).count() as f64 / self.values.len().max(1) as f64
    }

    fn mostly(&self, fits: impl Fn(&str) -> bool) -> bool {
        self.share(fits) >= MOSTLY
    }

    /// Whether a word of the header starts with one of `hints`.
    pub(crate) fn is_called(&self, hints: &[&str]) -> bool {
        normalise(self.header).split(' ').any(|word| hints.iter().any(|hint| word.starts_with(hint)))
    }

    /// Whether the header names a part of a name, as `first` and `first_name` do and `first_visit` does not.
    fn is_called_name(&self, hints: &[&str]) -> bool {
        let header = normalise(self.header);
        let is_plain = !header.contains(' ') && hints.iter().any(|hint| header.len() <= hint.len() + 1);
        self.is_called(hints) && (is_plain || header.contains("name"))
    }

    /// How strongly the column looks like given names, from 0 up.
    pub(crate) fn given_name_evidence(&self) -> f64 {
        let known = self.share(|value| name::words(value).iter().take(2).any(|word| name::is_given_name(word)));
        known + f64::from(self.is_called_name(&GIVEN_HEADERS)) - f64::from(self.is_called_name(&FAMILY_HEADERS))
    }

    /// Whether the values could be names or parts of them, which have no digits and at most `most` words.
    pub(crate) fn could_be_names(&self, most: usize) -> bool {
        self.mostly(|value| {
            !value.contains(|c: char| c.is_ascii_digit() || c == ';') && value.split_whitespace().count() <= most
        })
    }

    pub(crate) fn has_several_words(&self) -> bool {
        self.mostly(|value| name::words(value).len() > 1)
    }

    /// Whether dates such as 1/2/2020 have the day first, to judge by the dates that leave no doubt.
    pub(crate) fn has_day_first(&self) -> bool {
        Reading::infer(self.values.iter().copied()).order == DayOrder::DayFirst
    }

    /// Whether the values are moments. Those mostly say when a row was written, and not what it is about.
    pub(crate) fn has_times(&self) -> bool {
        self.mostly(|value| Date::parse(value, true).is_some_and(|date| date.has_time))
    }

    /// Whether the values have a number beside a word, as street addresses do.
    pub(crate) fn has_addresses(&self) -> bool {
        let has_word =
            |value: &str, first: fn(char) -> bool| value.split_whitespace().any(|word| word.starts_with(first));
        let is_address = |value: &str| {
            has_word(value, char::is_numeric) && has_word(value, char::is_alphabetic) && !value.contains(':')
        };
        self.mostly(is_address) && self.detect() == ColumnType::Text
    }

    /// Whether the values could be degrees up to `limit`, with the decimals that a place needs.
    pub(crate) fn could_be_degrees(&self, limit: f64) -> bool {
        let decimals = |value: &str| value.rsplit_once(['.', ',']).map_or(0, |(_, decimals)| decimals.len());
        self.share(|value| decimals(value) > 3) >= 0.5 && self.is_within(limit)
    }

    fn is_within(&self, limit: f64) -> bool {
        self.mostly(|value| number::parse(value).is_some_and(|number| number.abs() <= limit))
    }

    pub(crate) fn detect(&self) -> ColumnType {
        let digits = |value: &str| value.bytes().filter(u8::is_ascii_digit).count();
        let is_date = |value: &str| {
            let letters = value.chars().filter(|c| c.is_alphabetic()).count();
            letters <= 20 && Date::parse(value, true).is_some_and(Date::is_valid)
        };
        let is_dialled = |value: &str| {
            (7..=15).contains(&digits(value)) && value.chars().all(|c| c.is_ascii_digit() || "+-()./ x".contains(c))
        };
        let is_decimal = |value: &str| value.parse::<f64>().is_ok();
        // Digits of one length with no arithmetic meaning, as in a postcode or an account number.
        let is_serial = |value: &str| {
            value.len() > 3 && digits(value) == value.len() && !number::parse(value).is_some_and(number::is_year)
        };
        let is_code = |value: &str| {
            let is_part = |part: &str| digits(part) > 0 || part.len() <= 3;
            digits(value) > 0 && value.split_whitespace().count() <= 3 && value.split_whitespace().all(is_part)
        };
        if self.mostly(email::is_address) {
            ColumnType::Email
        } else if self.mostly(is_date) {
            ColumnType::Date
        } else if self.is_called(&["lat"]) && self.is_within(90.0) {
            ColumnType::Latitude
        } else if self.is_called(&["lon", "lng"]) && self.is_within(360.0) {
            ColumnType::Longitude
        } else if self.mostly(is_dialled)
            && (self.is_called(&PHONE_HEADERS)
                || self.share(|value| !is_decimal(value) || value.starts_with('+')) >= 0.3)
        {
            ColumnType::Phone
        } else if self.mostly(|value| number::parse(value).is_some()) && !self.mostly(is_serial) {
            ColumnType::Number
        } else if self.mostly(is_code) && self.share(|value| value.contains([';', '|'])) < 0.2 {
            ColumnType::Code
        } else if self.share(|value| value.contains([';', '|'])) >= 0.3 && self.mostly(is_short_items) {
            ColumnType::List
        } else if self.could_be_names(4)
            && self.share(legal_forms::is_in) < LEGAL_FORMS
            && (self.is_called_name(&FAMILY_HEADERS)
                || self.is_called_name(&["full"]) && self.given_name_evidence() > 0.0
                || self.given_name_evidence() >= KNOWN_GIVEN_NAMES)
        {
            ColumnType::Name
        } else {
            ColumnType::Text
        }
    }
}

/// Whether the parts between the separators are items, and not sentences.
fn is_short_items(value: &str) -> bool {
    value.split_whitespace().count() <= 8 * value.split([';', '|']).count()
}

/// The types of some columns. `is_text` says of each whether it is part of the text, and `given` has the user's choices.
pub(crate) fn detect_all(samples: &[Sample], is_text: &[bool], given: &[Option<ColumnType>]) -> Vec<ColumnType> {
    let mut types: Vec<ColumnType> =
        samples.iter().zip(given).map(|(sample, given)| given.unwrap_or_else(|| sample.detect())).collect();
    // No list knows all surnames, so a column of single words in the text is one if it stands beside another name.
    let has_name = types
        .iter()
        .zip(is_text)
        .zip(samples)
        .any(|((kind, is_text), sample)| *is_text && *kind == ColumnType::Name && !sample.has_several_words());
    let is_surname = |place: usize| is_text[place] && given[place].is_none() && samples[place].could_be_names(1);
    let names = types.iter().zip(is_text).filter(|(kind, is_text)| **is_text && **kind == ColumnType::Name).count();
    if let Some(place) =
        (0..types.len()).find(|place| has_name && names == 1 && types[*place] == ColumnType::Text && is_surname(*place))
    {
        types[place] = ColumnType::Name;
    }
    // Two neighbouring columns of precise degrees are a place, whatever they are called.
    for place in 1..types.len() {
        let are_open =
            [place - 1, place].iter().all(|place| types[*place] == ColumnType::Number && given[*place].is_none());
        if are_open && samples[place - 1].could_be_degrees(90.0) && samples[place].could_be_degrees(180.0) {
            (types[place - 1], types[place]) = (ColumnType::Latitude, ColumnType::Longitude);
        }
    }
    types
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_are_told_from_the_values() {
        let columns = [
            ("Ines|William|Nora", ColumnType::Name),
            ("Okafor|Reyle|Corvane", ColumnType::Name),
            ("ines@example.org|w.reyle@example.com", ColumnType::Email),
            ("+44 20 7946 0321|020 7946 0999", ColumnType::Phone),
            ("1984-03-17|17 March 1984|3/17/84", ColumnType::Date),
            ("1843|1850", ColumnType::Number),
            ("EH3 9QA|95018|5611 CT|M2 8WQ", ColumnType::Code),
            ("55.9481|55.9477", ColumnType::Latitude),
            ("-3.2137|-3.2138", ColumnType::Longitude),
            ("C12R; C12P|F02M", ColumnType::List),
            ("12 Mill Lane|4 Quay Road", ColumnType::Text),
            ("Tarn Foods|Orla Tools", ColumnType::Text),
        ];
        let samples: Vec<_> =
            columns.iter().map(|(values, _)| Sample { header: "c", values: values.split('|').collect() }).collect();
        let is_text: Vec<bool> = (0..samples.len()).map(|place| place < 2).collect();
        assert_eq!(detect_all(&samples, &is_text, &vec![None; samples.len()]), columns.map(|(_, kind)| kind));
    }
}
