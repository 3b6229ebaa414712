//! An e-mail address.

use super::level::levels;
use crate::score::plus::spelling::within_edits;

levels! {
    Equal: "equal", m = 0.78, u = 0.0001, close = true;
    Typo: "one character apart", m = 0.04, u = 0.0001, close = false;
    SameUser: "equal before the @", m = 0.04, u = 0.0003, close = false;
    Different: "different", m = 0.14, u = 0.9995, close = false;
}

pub(crate) fn is_address(text: &str) -> bool {
    text.split_once('@').is_some_and(|(user, domain)| !user.is_empty() && domain.contains('.')) && !text.contains(' ')
}

/// Letter case does not count, and neither does a tag after a plus sign.
pub(super) fn parse(text: &str) -> Option<Box<str>> {
    let text = text.to_lowercase();
    let (user, domain) = text.trim_start_matches("mailto:").split_once('@')?;
    Some(format!("{}@{}", user.split('+').next()?.trim(), domain.trim()).into())
}

/// The part before the @.
pub(super) fn user(address: &str) -> &str {
    address.split_once('@').map_or(address, |(user, _)| user)
}

pub(super) fn compare(a: &str, b: &str) -> Agreement {
    // Digits tell namesakes apart, as in ines1@ and ines2@, so another digit is no typo.
    let digits = |address: &str| address.bytes().filter(u8::is_ascii_digit).collect::<Vec<_>>();
    if a == b {
        Agreement::Equal
    } else if within_edits(a, b, 1) && digits(a) == digits(b) {
        Agreement::Typo
    } else if user(a) == user(b) {
        Agreement::SameUser
    } else {
        Agreement::Different
    }
}
