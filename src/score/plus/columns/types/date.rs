//! A date in any common spelling. Its parts need not be valid, since a mistyped date is still near the right one.

use super::level::levels;
use crate::value::{DateParts, DayOrder};

levels! {
    Equal: "equal", m = 0.88, u = 0.0002, close = true;
    Swapped: "day and month swapped", m = 0.02, u = 0.0001, close = false;
    Typo: "one digit apart", m = 0.05, u = 0.002, close = false;
    SameYear: "the same year, and no more is known", m = 0.025, u = 0.002, close = false;
    OnePart: "one of year, month and day differs", m = 0.02, u = 0.006, close = false;
    Different: "different", m = 0.005, u = 0.9897, close = false;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Date {
    year: u16,
    /// A part is 0 where it is not given.
    month: u16,
    day: u16,
    pub has_time: bool,
}

impl Date {
    /// `day_first` decides how a date such as 1/2/2020 is read.
    pub(crate) fn parse(text: &str, day_first: bool) -> Option<Self> {
        let order = if day_first { DayOrder::DayFirst } else { DayOrder::MonthFirst };
        let DateParts { year, month, day, clock, .. } = DateParts::of(text, order)?;
        let has_time = clock.split(['+', '-']).next().is_some_and(|time| time.contains(|c| ('1'..='9').contains(&c)));
        Some(Self { year, month, day, has_time })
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
