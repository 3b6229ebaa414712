//! Dates and times as they are written, and as points on the calendar.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use serde::{Deserialize, Serialize};

use super::months::month_of;

/// A year of two digits below this is of the 21st century.
const CENTURY_PIVOT: u16 = 40;
/// Eight digits are a date only in these centuries, since they may as well be a code or an amount.
const COMPACT_CENTURIES: std::ops::RangeInclusive<u16> = 18..=21;
/// The words that may stand in a date besides its month.
const FILLERS: &str = "t st nd rd th er of at de del um r г 年 月 日 mon tue wed thu fri sat sun monday tuesday wednesday \
                       thursday friday saturday sunday";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DayOrder {
    #[default]
    DayFirst,
    MonthFirst,
}

impl DayOrder {
    pub(super) fn other(self) -> Self {
        if self == Self::DayFirst { Self::MonthFirst } else { Self::DayFirst }
    }
}

/// The numbers of a date, which need not be valid, since a mistyped date is still near the right one. A part that is
/// not given is 0.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct DateParts<'a> {
    pub year: u16,
    pub month: u16,
    pub day: u16,
    /// The order of day and month, where the numbers themselves show it.
    pub(super) shown_order: Option<DayOrder>,
    /// Whether the other order would give another date.
    pub(super) is_ambiguous: bool,
    /// The time of day and its zone, as they are written.
    pub clock: &'a str,
    /// Whether the cell has more than a date, or a form that is as likely to be something else.
    is_doubtful: bool,
}

/// A point on the calendar. One that was written with a zone is in UTC, and any other is taken to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Time {
    /// Its start, which is in the year 0 if it has no year.
    pub start: DateTime,
    pub(super) precision: Precision,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Precision {
    Year,
    Month,
    DayOfAnyYear,
    Full,
}

impl<'a> DateParts<'a> {
    /// `order` decides how a date such as 1/2/2020 is read.
    pub(crate) fn of(cell: &'a str, order: DayOrder) -> Option<Self> {
        let (date, clock) = match cell.find(':') {
            Some(colon) => cell.split_at(cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len()),
            None => (cell, ""),
        };
        let mut groups = date.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty());
        let groups = [Some(groups.next()?), groups.next(), groups.next(), groups.next()];
        let (mut named, mut has_other_words) = (None, false);
        for word in date.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
            match month_of(word) {
                Some(month) => has_other_words |= *named.get_or_insert(month) != month,
                None => {
                    has_other_words = has_other_words || !FILLERS.split(' ').any(|it| it.eq_ignore_ascii_case(word))
                }
            }
        }
        let is_between = |c: char| c.is_alphanumeric() || c.is_whitespace() || "-/.,".contains(c);
        let is_doubtful = has_other_words || !date.starts_with(char::is_alphanumeric) || !date.chars().all(is_between);
        let mut parts = Self { clock, is_doubtful, ..Self::default() };
        let short = |digits: &str| digits.parse::<u16>().ok().filter(|_| digits.len() <= 2);
        let mut in_order = |first: u16, second: u16| {
            let shown = if first > 12 { DayOrder::DayFirst } else { DayOrder::MonthFirst };
            parts.shown_order = ((first > 12) != (second > 12)).then_some(shown);
            parts.is_ambiguous = parts.shown_order.is_none() && first != second;
            if parts.shown_order.unwrap_or(order) == DayOrder::DayFirst { (second, first) } else { (first, second) }
        };
        let (year, (month, day)) = match (named, groups) {
            (Some(month), [Some(day), None, ..]) if short(day).is_some_and(|day| day <= 31) => {
                ("", (month, short(day)?))
            }
            (Some(month), [Some(year), None, ..]) => (year, (month, 0)),
            (Some(month), [Some(year), Some(day), None, _]) if year.len() == 4 => (year, (month, short(day)?)),
            (Some(month), [Some(day), Some(year), None, _]) => (year, (month, short(day)?)),
            (None, [Some(all), None, ..]) if all.len() == 8 => {
                let [a, b, c, d] = [0, 2, 4, 6].map(|start| short(&all[start..start + 2]).unwrap_or(0));
                // No month has the number of a century, so the year is never in doubt.
                if COMPACT_CENTURIES.contains(&c) && a.min(b) <= 12 && a.max(b) <= 31 {
                    (&all[4..], in_order(a, b))
                } else {
                    parts.is_doubtful |= !COMPACT_CENTURIES.contains(&a) || c == 0 || d == 0;
                    (&all[..4], (c, d))
                }
            }
            (None, [Some(year), None, ..]) if year.len() == 4 => (year, (0, 0)),
            // An unknown word between two numbers is probably a month, and then the first number is a day.
            (None, [Some(year), Some(month), None, _] | [Some(month), Some(year), None, _])
                if year.len() == 4 && !has_other_words =>
            {
                parts.is_doubtful |= month.len() != 2 || month == "00" || !date.contains(['-', '/']);
                (year, (short(month)?, 0))
            }
            (None, [Some(year), Some(month), Some(day), None]) if year.len() == 4 => {
                (year, (short(month)?, short(day)?))
            }
            (None, [Some(first), Some(second), Some(year), None]) => (year, in_order(short(first)?, short(second)?)),
            _ => return None,
        };
        parts.year = match (year.len(), year.parse::<u16>()) {
            (0, _) => 0,
            (2, Ok(year)) => year + if year < CENTURY_PIVOT { 2000 } else { 1900 },
            (4, Ok(year)) if year > 0 => year,
            _ => return None,
        };
        Some(Self { month, day, ..parts })
    }

    /// The point on the calendar, if the cell is a valid date and nothing else.
    pub(super) fn time(&self) -> Option<Time> {
        let precision = match (self.year, self.month, self.day) {
            _ if self.is_doubtful => return None,
            (1.., 0, 0) => Precision::Year,
            (1.., 1.., 0) => Precision::Month,
            (0, 1.., 1..) => Precision::DayOfAnyYear,
            (1.., 1.., 1..) => Precision::Full,
            _ => return None,
        };
        let date = civil::Date::new(self.year as i16, self.month.max(1) as i8, self.day.max(1) as i8).ok()?;
        let start = match self.clock {
            "" => date.into(),
            _ if precision != Precision::Full => return None,
            clock => DateTime::from(date).checked_add(since_midnight_in_utc(clock)?).ok()?,
        };
        Some(Time { start, precision })
    }
}

/// Reads a time of day such as `9:30 pm` or `21:30:00.5+01:00`.
fn since_midnight_in_utc(clock: &str) -> Option<SignedDuration> {
    let (time, rest) = clock.split_at(clock.find(|c| !matches!(c, '0'..='9' | ':' | '.' | ',')).unwrap_or(clock.len()));
    let time: civil::Time = if time.find(':')? == 1 { format!("0{time}").parse() } else { time.parse() }.ok()?;
    // Java and JavaScript name the zone in brackets after its offset.
    let rest = rest.split_once('[').filter(|(offset, _)| !offset.is_empty()).map_or(rest, |(offset, _)| offset);
    let rest = rest.trim().to_ascii_lowercase();
    let (hours, zone) = match rest.split_at_checked(2) {
        Some(("am" | "pm", _)) if time.hour() > 12 => return None,
        Some(("am", zone)) => (if time.hour() == 12 { -12 } else { 0 }, zone.trim()),
        Some(("pm", zone)) => (if time.hour() == 12 { 0 } else { 12 }, zone.trim()),
        _ => (0, &*rest),
    };
    let offset = ["utc", "gmt", "z"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone).replace(':', "");
    let mut east = 0;
    if let Some((sign, digits)) = offset.split_at_checked(1).or((!offset.is_empty()).then_some(("", ""))) {
        let sign = [("+", 1), ("-", -1)].into_iter().find(|(written, _)| *written == sign)?.1;
        let number = i64::from(digits.parse::<u32>().ok()?);
        east = sign
            * match digits.len() {
                1 | 2 => number * 3600,
                3 | 4 => number / 100 * 3600 + number % 100 * 60,
                6 => number / 10_000 * 3600 + number / 100 % 100 * 60 + number % 100,
                _ => return None,
            };
    }
    Some(time.duration_since(civil::Time::midnight()) + SignedDuration::from_secs(hours * 3600 - east))
}

/// Writes it as ISO 8601 does, with a space before a time of day, and without one at midnight.
impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (date, time) = (self.start.date(), self.start.time());
        match self.precision {
            Precision::Year => write!(out, "{:04}", date.year()),
            Precision::Month => write!(out, "{:04}-{:02}", date.year(), date.month()),
            Precision::DayOfAnyYear => write!(out, "{}", date.strftime("%-d %b")),
            Precision::Full if time == civil::Time::midnight() => write!(out, "{date}"),
            Precision::Full => write!(out, "{date} {time}"),
        }
    }
}
