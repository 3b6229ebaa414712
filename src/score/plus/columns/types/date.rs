//! A date in any common spelling. Its parts need not be valid, since a mistyped date is still near the right one.

use jiff::fmt::strtime;

use super::level::levels;

levels! {
    Equal: "equal", m = 0.88, u = 0.0002, close = true;
    Swapped: "day and month swapped", m = 0.02, u = 0.0001, close = false;
    Typo: "one digit apart", m = 0.05, u = 0.002, close = false;
    SameYear: "the same year, and no more is known", m = 0.025, u = 0.002, close = false;
    OnePart: "one of year, month and day differs", m = 0.02, u = 0.006, close = false;
    Different: "different", m = 0.005, u = 0.9897, close = false;
}

/// A year of two digits below this is of the 21st century.
const CENTURY_PIVOT: u16 = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Date {
    year: u16,
    /// The month and the day are 0 where they are not given.
    month: u16,
    day: u16,
    pub has_time: bool,
    /// Whether the day came before the month, where the numbers themselves show it.
    pub shows_day_first: Option<bool>,
}

fn month_of(word: &str) -> Option<u16> {
    Some(strtime::parse("%b", word.get(..3)?).ok()?.month()?.cast_unsigned().into())
}

impl Date {
    /// `day_first` decides how a date such as 1/2/2020 is read.
    pub(crate) fn parse(text: &str, day_first: bool) -> Option<Self> {
        let (date, time) = match text.find(':') {
            Some(colon) => text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len()),
            None => (text, ""),
        };
        let has_time = time.split(['+', '-']).next().is_some_and(|time| time.contains(|c| ('1'..='9').contains(&c)));
        let named = date.split(|c: char| !c.is_alphabetic()).find_map(month_of);
        let groups: Vec<&str> = date.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty()).collect();
        let mut shows_day_first = None;
        let number = |digits: &str| digits.parse::<u16>().ok();
        let (year, month, day) = match (named, &groups[..]) {
            (Some(month), [year]) => (*year, month, 0),
            (Some(month), [year, day]) if year.len() == 4 => (*year, month, number(day)?),
            (Some(month), [day, year]) => (*year, month, number(day)?),
            (None, [all]) if all.len() == 8 => (&all[..4], number(&all[4..6])?, number(&all[6..])?),
            (None, [year]) if year.len() == 4 => (*year, 0, 0),
            (None, [year, month] | [month, year]) if year.len() == 4 => (*year, number(month)?, 0),
            (None, [year, month, day]) if year.len() == 4 => (*year, number(month)?, number(day)?),
            (None, [first, second, year]) => {
                let (first, second) = (number(first)?, number(second)?);
                shows_day_first = ((first > 12) != (second > 12)).then_some(first > 12);
                if shows_day_first.unwrap_or(day_first) { (*year, second, first) } else { (*year, first, second) }
            }
            _ => return None,
        };
        let year = match (year.len(), number(year)?) {
            (2, year) => year + if year < CENTURY_PIVOT { 2000 } else { 1900 },
            (4, year) if year > 0 => year,
            _ => return None,
        };
        (month < 100 && day < 100).then_some(Self { year, month, day, has_time, shows_day_first })
    }

    /// Whether it is a whole day of the calendar.
    pub(crate) fn is_valid(self) -> bool {
        (1000..2200).contains(&self.year)
            && jiff::civil::Date::new(self.year as i16, self.month as i8, self.day as i8).is_ok()
    }

    /// Its eight digits, as in 19840317.
    pub(super) fn digits(self) -> u64 {
        u64::from(self.year) * 10_000 + u64::from(self.month) * 100 + u64::from(self.day)
    }

    pub(super) fn compare(self, other: Self) -> Agreement {
        let same = [self.year == other.year, self.month == other.month, self.day == other.day];
        // The first of January often stands for a day that is not known.
        let is_vague =
            |date: Self, other: Self| date.month <= 1 && date.day <= 1 || date.day == 0 && date.month == other.month;
        match same.iter().filter(|is_same| **is_same).count() {
            3 => Agreement::Equal,
            _ if same[0] && (self.month, self.day) == (other.day, other.month) => Agreement::Swapped,
            2 if super::number::is_typo(self.digits(), other.digits()) => Agreement::Typo,
            _ if same[0] && (is_vague(self, other) || is_vague(other, self)) => Agreement::SameYear,
            2 if self.day > 0 => Agreement::OnePart,
            _ => Agreement::Different,
        }
    }
}
