//! Reads a cell as a number or a time, where its text leaves no doubt.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};

/// A decimal number as its digits and the count of those that follow the point.
pub(crate) fn decimal(text: &str) -> Option<(i128, u32)> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = fraction.bytes().all(|byte| byte.is_ascii_digit()).then(|| [whole, fraction].concat())?;
    Some((digits.parse().ok()?, fraction.len() as u32))
}

pub(crate) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// A date or a time that starts as `2020-02-29` does.
#[derive(Clone, Copy)]
pub(crate) enum Time {
    Date(Date),
    Local(DateTime),
    Zoned(Timestamp),
}

impl Time {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        text.get(4..5).filter(|dash| *dash == "-")?;
        if text.len() == "2020-02-29".len() {
            return text.parse().ok().map(Self::Date);
        }
        // Parquet's times have a space before their zone.
        let zoned = text.replace(" +", "+").parse().ok().map(Self::Zoned);
        zoned.or_else(|| text.parse().ok().map(Self::Local))
    }

    /// The nanoseconds since 1970. A time without a zone is taken to be in UTC.
    pub(crate) fn nanoseconds(self) -> i128 {
        let since = |time: DateTime| time.duration_since(jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0)).as_nanos();
        match self {
            Self::Date(date) => since(date.into()),
            Self::Local(time) => since(time),
            Self::Zoned(time) => time.as_nanosecond(),
        }
    }
}
