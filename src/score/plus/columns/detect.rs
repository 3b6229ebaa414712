//! Tells the type of a column from a sample of its values. Its header decides only where the values leave it open.

use crate::score::ColumnType;
use crate::score::plus::text::{LegalForms, Text};
use crate::text::normalise;
use crate::value::{DateParts, DayOrder, Header, Kind, Reading, is_street};

/// A type is taken when this share of the values fits it, so that typos and placeholders do not prevent it.
const MOSTLY: f64 = 0.7;
/// A column holds names when this share of its values has a well-known given name. The list is mostly English.
const KNOWN_GIVEN_NAMES: f64 = 0.3;

/// The words of headers that break a tie between types.
const GIVEN_HEADERS: &str = "first firstname given givenname forename fname middle vorname prenom nombre nome voornaam";
const FAMILY_HEADERS: &str =
    "last lastname surname family lname maiden nachname nom apellido apellidos cognome achternaam";
const PHONE_HEADERS: &str = "phone tel telephone telefon telefono mobile cell fax";
const BIRTH_HEADERS: &str = "birth birthday birthdate born dob geburtsdatum geburtstag naissance nacimiento nascita";

/// A header and some of its column's values, none of them empty.
pub(crate) struct Sample<'a> {
    pub header: &'a str,
    pub values: Vec<&'a str>,
}

fn date(value: &str) -> Option<DateParts<'_>> {
    DateParts::of(value, DayOrder::DayFirst)
}

fn digits(value: &str) -> usize {
    value.bytes().filter(u8::is_ascii_digit).count()
}

pub(super) fn number(value: &str) -> Option<f64> {
    Reading::default().number(value)?.to_f64()
}

impl Sample<'_> {
    pub(crate) fn share(&self, fits: impl Fn(&str) -> bool) -> f64 {
        self.values.iter().filter(|value| fits(value)).count() as f64 / self.values.len().max(1) as f64
    }

    fn mostly(&self, fits: impl Fn(&str) -> bool) -> bool {
        self.share(fits) >= MOSTLY
    }

    fn is_called(&self, hints: &str) -> bool {
        normalise(self.header).split(' ').any(|word| hints.split(' ').any(|hint| word == hint))
    }

    /// Whether the header names a part of a name, as `first` and `first_name` do and `first_visit` does not.
    fn is_called_name(&self, hints: &str) -> bool {
        let header = normalise(self.header);
        self.is_called(hints) && (!header.contains(' ') || header.contains("name"))
    }

    /// The share of the values that could be a person's name, and have a well-known given name.
    pub(crate) fn given_names(&self) -> f64 {
        self.share(|value| {
            let text = Text::new(value, &LegalForms::default());
            let has_given_name = text.content().take(2).any(|word| word.is_given_name && word.len() > 2);
            has_given_name && text.content().count() <= 4 && text.legal_form.is_none() && digits(value) == 0
        })
    }

    /// How strongly the column looks like given names and not like surnames.
    pub(super) fn given_name_evidence(&self) -> f64 {
        let header = f64::from(self.is_called_name(GIVEN_HEADERS)) - f64::from(self.is_called_name(FAMILY_HEADERS));
        self.given_names() + KNOWN_GIVEN_NAMES * header
    }

    /// Whether the values could be names or parts of them, which have no digits and at most `most` words.
    pub(crate) fn could_be_names(&self, most: usize) -> bool {
        self.mostly(|value| digits(value) == 0 && !value.contains(';') && value.split_whitespace().count() <= most)
    }

    /// Whether the values are moments. Those mostly say when a row was written, and not what it is about.
    pub(crate) fn has_times(&self) -> bool {
        let is_set = |clock: &str| {
            clock.split(['+', '-']).next().is_some_and(|time| time.contains(|c| ('1'..='9').contains(&c)))
        };
        self.mostly(|value| date(value).is_some_and(|date| is_set(date.clock)))
    }

    /// Whether dates are those of births. Few other dates of a table lie before the time of databases.
    pub(crate) fn has_births(&self) -> bool {
        let is_early = |value: &str| date(value).is_some_and(|date| date.year < 1995);
        !self.has_times() && (self.share(is_early) > 1.0 - MOSTLY || self.is_called(BIRTH_HEADERS))
    }

    pub(super) fn has_years(&self) -> bool {
        self.mostly(|value| value.parse().is_ok_and(|year: u16| (1500..2100).contains(&year)))
    }

    /// Whether the values are streets, by their words or their header.
    pub(crate) fn has_streets(&self) -> bool {
        Header::new(self.header).is_street() && self.share(|value| value.contains('@')) < 0.5
            || self.share(is_street) > 0.4 && self.has_addresses()
    }

    /// Whether the values are a few words with a number, as street addresses are.
    pub(crate) fn has_addresses(&self) -> bool {
        self.mostly(|value| {
            let words = || value.split_whitespace();
            let is_word = |word: &str| word.chars().filter(|c| c.is_alphabetic()).count() > 3 && digits(word) == 0;
            words().any(|word| word.starts_with(char::is_numeric)) && words().any(is_word) && words().count() <= 10
        })
    }

    /// Whether the values could be latitudes (0) or longitudes (1), with the decimals that a place needs or a header that says so.
    pub(crate) fn could_be_degrees(&self, axis: usize) -> bool {
        let decimals = |value: &str| value.rsplit_once('.').map_or(0, |(_, decimals)| decimals.len());
        let is_so_called = Header::new(self.header).coordinate().map(|(named, _)| named == axis);
        self.mostly(|value| number(value).is_some_and(|number| number.abs() <= [90.0, 360.0][axis]))
            && is_so_called.unwrap_or_else(|| self.mostly(|value| decimals(value) > 3))
    }

    pub(crate) fn detect(&self) -> ColumnType {
        let kind = Reading::infer(self.values.iter().copied()).kind;
        let is_email =
            |value: &str| !value.contains(' ') && value.split_once('@').is_some_and(|(_, domain)| domain.contains('.'));
        let is_dialled = |value: &str| {
            (7..=15).contains(&digits(value.split('x').next().unwrap_or_default()))
                && value.chars().all(|c| c.is_ascii_digit() || "+-()./ x".contains(c))
        };
        let is_grouped = |value: &str| value.parse::<f64>().is_err() || value.starts_with('+');
        // Long integers of one length have no arithmetic meaning, as in a postcode or an account number.
        let has_length = |length| self.mostly(|value| digits(value) == length && value.len() == length);
        let is_code = |value: &str| {
            let is_part = |part: &str| digits(part) > 0 || part.len() <= 3;
            digits(value) > 0 && value.split_whitespace().count() <= 3 && value.split_whitespace().all(is_part)
        };
        let is_list = self.share(|value| value.contains([';', '|'])) >= 1.0 - MOSTLY;
        let is_name = || self.given_name_evidence() >= KNOWN_GIVEN_NAMES || self.is_called_name(FAMILY_HEADERS);
        match kind {
            Kind::Time => ColumnType::Date,
            _ if self.mostly(is_email) => ColumnType::Email,
            _ if self.mostly(is_dialled)
                && (self.share(is_grouped) >= 1.0 - MOSTLY || self.is_called(PHONE_HEADERS)) =>
            {
                ColumnType::Phone
            }
            Kind::Number if !(5..=20).any(has_length) => ColumnType::Number,
            _ if is_list => ColumnType::List,
            _ if self.mostly(is_code) => ColumnType::Code,
            _ if self.could_be_names(4) && is_name() => ColumnType::Name,
            _ => ColumnType::Text,
        }
    }
}

/// The types of some columns. `is_text` says of each whether it is part of the text, and `given` has the user's choices.
pub(crate) fn detect_all(samples: &[Sample], is_text: &[bool], given: &[Option<ColumnType>]) -> Vec<ColumnType> {
    let mut types: Vec<ColumnType> =
        samples.iter().zip(given).map(|(sample, given)| given.unwrap_or_else(|| sample.detect())).collect();
    // No list knows all names, so a text of several columns of single words is taken for a person's name.
    let is_word = |place: &usize| is_text[*place] && samples[*place].could_be_names(1);
    let words: Vec<usize> = (0..types.len()).filter(is_word).collect();
    for &place in words.iter().filter(|place| words.len() > 1 && given[**place].is_none()) {
        types[place] = ColumnType::Name;
    }
    // Two neighbouring columns of degrees are a place. If they are something else, the fit finds that they say nothing.
    for next in 1..types.len() {
        let could_be = |[latitude, longitude]: &[usize; 2]| {
            [*latitude, *longitude].iter().all(|place| types[*place] == ColumnType::Number && given[*place].is_none())
                && samples[*latitude].could_be_degrees(0)
                && samples[*longitude].could_be_degrees(1)
        };
        if let Some([latitude, longitude]) = [[next - 1, next], [next, next - 1]].into_iter().find(could_be) {
            (types[latitude], types[longitude]) = (ColumnType::Latitude, ColumnType::Longitude);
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
            ("c", "Ines|William|Nora", ColumnType::Name),
            ("c", "Okafor|Reyle|Corvane", ColumnType::Name),
            ("c", "ines@example.org|w.reyle@example.com", ColumnType::Email),
            ("c", "+44 20 7946 0321|020 7946 0999", ColumnType::Phone),
            ("c", "1984-03-17|17 March 1984|3/17/84", ColumnType::Date),
            ("c", "1843|1850", ColumnType::Number),
            ("c", "EH3 9QA|95018|5611 CT|M2 8WQ", ColumnType::Code),
            ("c", "55.9481|55.9477", ColumnType::Latitude),
            ("c", "-3.2137|-3.2138", ColumnType::Longitude),
            ("c", "C12R; C12P|F02M", ColumnType::List),
            ("c", "12 Mill Lane|4 Quay Road", ColumnType::Text),
            ("late_fees", "12.5|3", ColumnType::Number),
            ("latency", "1200|350|18000", ColumnType::Number),
            ("c", "Tarn Foods|Orla Tools", ColumnType::Text),
        ];
        let samples: Vec<_> =
            columns.iter().map(|(header, values, _)| Sample { header, values: values.split('|').collect() }).collect();
        let is_text: Vec<bool> = (0..samples.len()).map(|place| place < 2).collect();
        assert_eq!(detect_all(&samples, &is_text, &vec![None; samples.len()]), columns.map(|(.., kind)| kind));
    }
}
