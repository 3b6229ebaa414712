//! The value of a cell, and the comparison levels of two values.

use super::detect::number;
use crate::score::ColumnType;
use crate::score::plus::text::{Agreement, Alignment, Kind, LegalForms, Text, within_edits, word_hash};
use crate::text::{fingerprint, normalise};
use crate::value::{DateParts, DayOrder, Place};

/// Every type has the same number of comparison levels. Level 0 is "equal", and each further one is a weaker agreement.
pub(in crate::score::plus) type Level = u8;
pub(in crate::score::plus) const LEVELS: usize = 7;
pub(in crate::score::plus) const DIFFERENT: Level = LEVELS as Level - 1;

/// The greatest gaps of the levels from 1 to 5: between years, between other numbers as a share of the larger, and from
/// level 0 between places in metres. The table decides what each level is worth.
const YEAR_GAPS: [f64; 5] = [1.0, 2.0, 2.0, 5.0, 10.0];
const RELATIVE_GAPS: [f64; 5] = [0.01, 0.05, 0.05, 0.15, 0.45];
const DISTANCES: [f64; 6] = [15.0, 50.0, 150.0, 500.0, 3e3, 3e4];

pub(in crate::score::plus) enum Value {
    Words(Box<Text>),
    Code(Box<str>),
    Email(Box<str>),
    /// The digits without leading zeros.
    Phone(Box<str>),
    /// The year, the month and the day, of which any may be 0.
    Date([u16; 3]),
    Number(f64),
    /// A point in space, in metres from the centre of the earth.
    Place(Box<[f64; 3]>),
}

impl Value {
    /// A cell that is not of its column's type counts as missing. A place is written as `LATITUDE;LONGITUDE`.
    pub(in crate::score::plus) fn parse(cell: &str, kind: ColumnType) -> Option<Self> {
        let filled = |text: &str| (!text.is_empty()).then(|| text.into());
        match kind {
            ColumnType::Email => {
                let cell = cell.to_lowercase();
                let (user, domain) = cell.trim_start_matches("mailto:").split_once('@')?;
                Some(Self::Email(format!("{}@{}", user.split('+').next()?.trim(), domain.trim()).into()))
            }
            ColumnType::Phone => {
                // An extension follows a letter, and "(0)" is dialled only within the country.
                let cell = cell.trim_start_matches(|c: char| !c.is_ascii_digit()).replace("(0)", "");
                let digits: String = cell.split(char::is_alphabetic).next()?.matches(char::is_numeric).collect();
                let digits = digits.trim_start_matches('0');
                (digits.len() > 5 && digits.is_ascii()).then(|| Self::Phone(digits.into()))
            }
            // A spreadsheet drops leading zeros, so they do not count.
            ColumnType::Code => filled(normalise(cell).replace(' ', "").trim_start_matches('0')).map(Self::Code),
            ColumnType::Date => {
                DateParts::of(cell, DayOrder::DayFirst).map(|date| Self::Date([date.year, date.month, date.day]))
            }
            ColumnType::Number => {
                number(cell).or_else(|| number(cell.trim_end_matches(|c: char| !c.is_ascii_digit()))).map(Self::Number)
            }
            ColumnType::Latitude => {
                Place::of(cell).filter(|_| !Place::is_unknown(cell)).map(|it| Self::Place(it.point().into()))
            }
            _ => Some(Text::new(cell, &LegalForms::default()))
                .filter(|text| !text.words.is_empty())
                .map(|text| Self::Words(text.into())),
        }
    }

    /// A hash that equal values share, by which they are counted.
    pub(in crate::score::plus) fn key(&self) -> u64 {
        match self {
            Self::Words(text) => text.key,
            Self::Code(text) | Self::Email(text) => fingerprint(text),
            // A number may lack its country code or its area code.
            Self::Phone(digits) => fingerprint(&digits[digits.len().saturating_sub(8)..]),
            Self::Date(parts) => parts.iter().fold(0, |key, part| key << 16 | u64::from(*part)),
            Self::Number(number) => (number + 0.0).to_bits(),
            Self::Place(point) => fingerprint(&format!("{:?}", point.map(|axis| (axis / DISTANCES[0]).floor()))),
        }
    }

    /// The hash of the word as which a text would have the value, if it is no text itself.
    pub(in crate::score::plus) fn as_word(&self) -> Option<(u32, Kind)> {
        match self {
            Self::Code(code) => Some((word_hash(code), Kind::Code)),
            Self::Number(number) => Some((word_hash(&number.to_string()), Kind::Number)),
            Self::Date([year, ..]) => Some((word_hash(&year.to_string()), Kind::Number)),
            _ => None,
        }
    }

    pub(in crate::score::plus) fn compare<'a>(&'a self, other: &'a Self) -> Level {
        let first = |tests: &[(Level, bool)]| tests.iter().find(|test| test.1).map_or(DIFFERENT, |test| test.0);
        match (self, other) {
            (Self::Words(a), Self::Words(b)) => compare_texts([a, b]),
            (Self::Code(a), Self::Code(b)) => {
                let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
                let same_start = a.bytes().zip(b.bytes()).take_while(|(x, y)| x == y).count();
                first(&[
                    (0, a == b),
                    (1, short.len() > 2 && long.contains(&**short)),
                    (3, long.len() > 3 && within_edits(a, b, 1)),
                    (5, same_start > 2 && 2 * same_start >= short.len()),
                ])
            }
            (Self::Email(a), Self::Email(b)) => {
                // Digits tell namesakes apart, as in ines1@ and ines2@, so another digit is no typo.
                let is_typo = within_edits(a, b, 1) && a.matches(char::is_numeric).eq(b.matches(char::is_numeric));
                let user = |address: &'a str| address.bytes().take_while(|byte| *byte != b'@');
                first(&[(0, a == b), (1, is_typo), (2, user(a).eq(user(b)))])
            }
            (Self::Phone(a), Self::Phone(b)) => {
                first(&[(0, a.ends_with(&**b) || b.ends_with(&**a)), (3, within_edits(a, b, 1))])
            }
            (Self::Date(a), Self::Date(b)) => {
                let digits = |date: &[u16; 3]| date.iter().fold(0, |digits, part| digits * 100 + u64::from(*part));
                // The first of January often stands for a day that is not known.
                let is_vague = |a: &[u16; 3], b: &[u16; 3]| a[1] <= 1 && a[2] <= 1 || a[2] == 0 && a[1] == b[1];
                let same_parts = a.iter().zip(b).filter(|(x, y)| x == y).count();
                first(&[
                    (0, a == b),
                    (1, *a == [b[0], b[2], b[1]]),
                    (2, same_parts == 2 && is_typo(digits(a), digits(b))),
                    (3, a[0] == b[0] && (is_vague(a, b) || is_vague(b, a))),
                    (4, same_parts == 2 && a[2] > 0),
                    (5, a[0].abs_diff(b[0]) <= 1),
                ])
            }
            (&Self::Number(a), &Self::Number(b)) => {
                let are_whole = [a, b].iter().all(|number| number.fract() == 0.0 && (10.0..1e15).contains(number));
                let (gap, bounds) = match are_whole && [a, b].iter().all(|year| (1000.0..2200.0).contains(year)) {
                    true => ((a - b).abs(), YEAR_GAPS),
                    false => ((a - b).abs() / a.abs().max(b.abs()), RELATIVE_GAPS),
                };
                let level = 1 + bounds.iter().take_while(|bound| gap > **bound).count() as Level;
                first(&[(0, a == b), (3, level > 3 && are_whole && is_typo(a as u64, b as u64)), (level, true)])
            }
            (Self::Place(a), Self::Place(b)) => {
                // At these distances the straight line is as long as the way over the surface.
                let metres = a.iter().zip(&**b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
                DISTANCES.iter().take_while(|bound| metres > **bound).count() as Level
            }
            _ => DIFFERENT,
        }
    }

    /// What a level means for values of this type.
    pub(in crate::score::plus) fn describe(&self, level: Level) -> &'static str {
        let levels = match self {
            Self::Words(_) => {
                "equal|spelled otherwise|one has more words|most words agree|some words agree|few words agree|different"
            }
            Self::Code(_) => "equal|one holds the other||one character apart||the same start|different",
            Self::Email(_) => "equal|one character apart|equal before the @||||different",
            Self::Phone(_) => "equal|||one digit apart|||different",
            Self::Date(_) => {
                "equal|day and month swapped|one digit apart|the same year, and no more is known|\
                 one of year, month and day differs|about a year apart|different"
            }
            Self::Number(_) => "equal|very near|near|one digit apart|fairly near|far apart|different",
            Self::Place(_) => "within 15 m|within 50 m|within 150 m|within 500 m|within 3 km|within 30 km|far apart",
        };
        levels.split('|').nth(level.into()).unwrap_or_default()
    }
}

/// Whether one digit differs, or two neighbours are exchanged.
fn is_typo(mut a: u64, mut b: u64) -> bool {
    while a != b && a % 10 == b % 10 {
        (a, b) = (a / 10, b / 10);
    }
    a / 10 == b / 10 || a / 100 == b / 100 && (a % 10, a / 10 % 10) == (b / 10 % 10, b % 10)
}

fn compare_texts(texts: [&Text; 2]) -> Level {
    if texts[0].key == texts[1].key {
        return 0;
    }
    let Alignment(links) = Alignment::new(texts);
    let [(a, a_lacks, a_differs), (b, b_lacks, b_differs)] = [0, 1].map(|side| {
        let (mut found, mut total, mut lacks_word, mut lacks_number) = (0.0, f32::MIN_POSITIVE, false, false);
        for (word, link) in texts[side].words.iter().zip(&links[side]).filter(|(word, _)| word.is_content()) {
            (found, total) = (found + word.rarity * link.agreement.strength(), total + word.rarity);
            lacks_word |= link.agreement == Agreement::None;
            lacks_number |= link.agreement == Agreement::None && (word.kind != Kind::Word || word.choice_bit() != 0);
        }
        (found / total, lacks_word, lacks_number)
    });
    match (a + b) / 2.0 {
        _ if !a_lacks && !b_lacks && a.min(b) >= Agreement::ShortForm.strength() - 0.01 => 1,
        _ if !a_lacks && a > 0.7 || !b_lacks && b > 0.7 => 2,
        // Another house number or another size outweighs the words that agree.
        0.6.. if !(a_differs && b_differs) => 3,
        0.35.. => 4,
        0.12.. => 5,
        _ => DIFFERENT,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_type_has_its_levels() {
        for (kind, a, b, expected) in [
            (ColumnType::Phone, "+44 (0)20 7946 0321", "020-7946-0321 ext. 4", "equal"),
            (ColumnType::Phone, "020 7946 0321", "020 7946 0331", "one digit apart"),
            (ColumnType::Email, "Ines+shop@Example.org", "ines@example.org", "equal"),
            (ColumnType::Email, "ines1@example.org", "ines2@example.org", "different"),
            (ColumnType::Code, "02134", "2134", "equal"),
            (ColumnType::Code, "80202", "80202-1234", "one holds the other"),
            (ColumnType::Date, "1958-08-04", "4 août 1958", "equal"),
            (ColumnType::Date, "1958-08-04", "1958-04-08", "day and month swapped"),
            (ColumnType::Number, "-84.50", "84.50", "different"),
            (ColumnType::Number, "1843", "1844", "very near"),
            (ColumnType::Latitude, "55.9533;-3.1883", "55.9534;-3.1887", "within 50 m"),
            (ColumnType::Latitude, "40.7;-73.9", "40.7;73.9", "far apart"),
        ] {
            let [a, b] = [a, b].map(|cell| Value::parse(cell, kind).unwrap());
            assert_eq!([a.describe(a.compare(&b)), b.describe(b.compare(&a))], [expected; 2], "{kind:?}");
        }
    }
}
