//! A number with its sign. Years are near by their difference, and other numbers by their ratio.

use super::level::levels;
use crate::value::{Reading, month_of};

levels! {
    Equal: "equal", m = 0.7, u = 0.03, close = true;
    Nearest: "very near", m = 0.1, u = 0.03, close = false;
    Near: "near", m = 0.05, u = 0.04, close = false;
    Typo: "one digit apart", m = 0.04, u = 0.08, close = false;
    Loose: "fairly near", m = 0.04, u = 0.1, close = false;
    Far: "far apart", m = 0.03, u = 0.2, close = false;
    Different: "different", m = 0.04, u = 0.52, close = false;
}

/// The greatest gaps of the levels from `Nearest` to `Far`: in years, and as a share of the larger number.
const YEAR_GAPS: [f64; 4] = [1.0, 2.0, 5.0, 10.0];
const RELATIVE_GAPS: [f64; 4] = [0.01, 0.05, 0.15, 0.45];

/// Reads a number that may have a short unit after it.
pub(crate) fn parse(text: &str) -> Option<f64> {
    let without_unit = || {
        let bare = text.trim_end_matches(|c: char| !c.is_ascii_digit());
        let unit = text[bare.len()..].trim();
        Reading::default().number(bare).filter(|_| unit.chars().count() <= 3 && month_of(unit).is_none())
    };
    Reading::default().number(text).or_else(without_unit)?.to_f64()
}

pub(crate) fn is_year(number: f64) -> bool {
    number.fract() == 0.0 && (1000.0..2200.0).contains(&number)
}

/// Whether one digit differs, or two neighbours are exchanged.
pub(super) fn is_typo(mut a: u64, mut b: u64) -> bool {
    while a != b && a % 10 == b % 10 {
        (a, b) = (a / 10, b / 10);
    }
    a / 10 == b / 10 || a / 100 == b / 100 && (a % 10, a / 10 % 10) == (b / 10 % 10, b % 10)
}

pub(super) fn compare(a: f64, b: f64) -> Agreement {
    let are_years = is_year(a) && is_year(b);
    let (gap, bounds) =
        if are_years { ((a - b).abs(), YEAR_GAPS) } else { ((a - b).abs() / a.abs().max(b.abs()), RELATIVE_GAPS) };
    let are_whole = [a, b].iter().all(|number| number.fract() == 0.0 && (0.0..1e15).contains(number));
    match bounds.iter().take_while(|bound| gap > **bound).count() {
        _ if a == b => Agreement::Equal,
        0 => Agreement::Nearest,
        1 => Agreement::Near,
        2 if are_years => Agreement::Loose,
        _ if are_whole && a.min(b) >= 10.0 && is_typo(a as u64, b as u64) => Agreement::Typo,
        2 => Agreement::Loose,
        3 => Agreement::Far,
        _ => Agreement::Different,
    }
}
