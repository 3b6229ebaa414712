//! A phone number, with or without its country code.

use phonenumber::metadata::DATABASE;

use super::level::levels;
use crate::score::plus::spelling::within_edits;
use crate::text::fingerprint;

levels! {
    Equal: "equal", m = 0.78, u = 0.0001, close = true;
    Typo: "one digit apart", m = 0.04, u = 0.0003, close = false;
    Different: "different", m = 0.18, u = 0.9996, close = false;
}

/// A number of fewer digits is an extension or a placeholder.
const LEAST_DIGITS: usize = 6;
/// A number may lack its area code, so only this many last digits make its key.
const KEY_DIGITS: usize = 8;

pub(crate) struct Phone {
    country: Option<u16>,
    /// The digits after the country code and the leading zeros.
    national: Box<str>,
}

impl Phone {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let before_extension =
            text.trim_start_matches(|c: char| !c.is_ascii_digit() && c != '+').split(char::is_alphabetic).next()?;
        let digits: String = before_extension.chars().filter(char::is_ascii_digit).collect();
        let international = digits.strip_prefix("00").or(before_extension.starts_with('+').then_some(&digits));
        // No country code is the start of another.
        let split = international.and_then(|digits| {
            (1..=3).find_map(|length| {
                let code: u16 = digits.get(..length)?.parse().ok()?;
                DATABASE.region(&code).map(|_| (code, &digits[length..]))
            })
        });
        let national = split.map_or(&*digits, |(_, rest)| rest).trim_start_matches('0');
        (national.len() >= LEAST_DIGITS)
            .then(|| Self { country: split.map(|(code, _)| code), national: national.into() })
    }

    pub(super) fn key(&self) -> u64 {
        fingerprint(&self.national[self.national.len().saturating_sub(KEY_DIGITS)..])
    }

    pub(super) fn compare(&self, other: &Self) -> Agreement {
        let (a, b) = (&*self.national, &*other.national);
        if self.country.zip(other.country).is_some_and(|(a, b)| a != b) {
            Agreement::Different
        } else if a.ends_with(b) || b.ends_with(a) {
            Agreement::Equal
        } else if within_edits(a, b, 1) {
            Agreement::Typo
        } else {
            Agreement::Different
        }
    }
}
