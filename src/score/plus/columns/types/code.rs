//! A code, such as a postcode or a tax number, compared by its letters and digits.

use super::level::levels;
use crate::score::plus::spelling::within_edits;
use crate::text::normalise;

levels! {
    Equal: "equal", m = 0.8, u = 0.002, close = true;
    Typo: "one character apart", m = 0.05, u = 0.004, close = false;
    Within: "one holds the other", m = 0.03, u = 0.001, close = false;
    SameStart: "the same start", m = 0.03, u = 0.02, close = false;
    Different: "different", m = 0.09, u = 0.973, close = false;
}

/// A spreadsheet drops leading zeros, so they do not count.
pub(super) fn parse(text: &str) -> Option<Box<str>> {
    let code = normalise(text).replace(' ', "");
    Some(code.trim_start_matches('0')).filter(|code| !code.is_empty()).map(Into::into)
}

pub(super) fn compare(a: &str, b: &str) -> Agreement {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let same_start = a.bytes().zip(b.bytes()).take_while(|(x, y)| x == y).count();
    if a == b {
        Agreement::Equal
    } else if long.len() > 3 && within_edits(a, b, 1) {
        Agreement::Typo
    } else if short.len() > 2 && (long.starts_with(short) || long.ends_with(short)) {
        Agreement::Within
    } else if same_start > 2 && 2 * same_start >= short.len() {
        Agreement::SameStart
    } else {
        Agreement::Different
    }
}
