//! How far apart two values may lie under `--within`.

use std::fmt;

use crate::error::{Error, Result};

/// A tolerance of `--within`. Parse it from a text such as `3d`, `1%`, `5` or `200m`.
#[derive(Debug, Clone, PartialEq)]
pub struct Tolerance {
    pub(crate) measure: Measure,
    /// In seconds, as a share, in the unit of the numbers, or in metres.
    pub(crate) size: f64,
    typed: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Measure {
    Time,
    /// The difference of two numbers as a share of the larger.
    Share,
    Difference,
    Distance,
}

const UNITS: [(&str, Measure, f64); 11] = [
    ("", Measure::Difference, 1.0),
    ("%", Measure::Share, 0.01),
    ("s", Measure::Time, 1.0),
    ("min", Measure::Time, 60.0),
    ("h", Measure::Time, 3_600.0),
    ("d", Measure::Time, 86_400.0),
    ("w", Measure::Time, 7.0 * 86_400.0),
    ("y", Measure::Time, 365.25 * 86_400.0),
    ("m", Measure::Distance, 1.0),
    ("km", Measure::Distance, 1_000.0),
    ("mi", Measure::Distance, 1_609.344),
];

impl std::str::FromStr for Tolerance {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |(unit, measure, factor): (&str, Measure, f64)| {
            let size = text.trim().strip_suffix(unit)?.trim().parse::<f64>().ok()? * factor;
            let limit = if measure == Measure::Share { 1.0 } else { f64::INFINITY };
            (0.0..limit).contains(&size).then(|| Self { measure, size, typed: text.trim().to_owned() })
        };
        UNITS.into_iter().find_map(parse).ok_or_else(|| {
            Error::usage(format!(
                "{text:?} is no tolerance. Write a time in s, min, h, d, w or y, a share below 100%, a plain number, \
                 or a distance in m, km or mi, as in paid=3d,amount=1%"
            ))
        })
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.typed)
    }
}
