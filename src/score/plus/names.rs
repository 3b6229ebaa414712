//! The names under which a record is compared: its text and its aliases, after the synonyms.

use std::borrow::Cow;

use crate::score::{Origin, Record};
use crate::text::{Synonyms, fingerprint};
use crate::value::is_dummy;

/// A text cut into its `--on` columns.
pub(super) fn parts<'a>(text: &'a str, ends: &[u32]) -> Vec<&'a str> {
    if ends.is_empty() {
        return vec![text];
    }
    let part = |(start, end): (&u32, &u32)| text.get(*start as usize..*end as usize).unwrap_or_default().trim();
    [&0].into_iter().chain(ends).zip(ends).map(part).map(|part| if is_dummy(part) { "" } else { part }).collect()
}

pub(super) fn rewritten<'a>(text: &'a str, synonyms: Option<&Synonyms>) -> Cow<'a, str> {
    synonyms.and_then(|synonyms| synonyms.apply(text, &mut Vec::new())).map_or(text.into(), Cow::Owned)
}

/// The record's text and then its aliases, each cut into the `--on` columns. The last word of an alias counts as the last
/// column, and the rest as the first.
pub(super) fn names<'a>(
    record: &Record<'a>,
    origin: &Origin<'a>,
    synonyms: Option<&Synonyms>,
) -> Vec<Vec<Cow<'a, str>>> {
    let of_alias = |alias: &'a str| match origin.ends.len() {
        0 | 1 => vec![alias],
        columns => {
            let (first, last) = alias.split_at(alias.rfind(' ').unwrap_or(0));
            [first].into_iter().chain(vec![""; columns - 2]).chain([last]).collect()
        }
    };
    let aliases = origin.aliases.iter().filter(|_| !record.text.is_empty()).map(|alias| of_alias(alias));
    let all = [parts(record.text, origin.ends)].into_iter().chain(aliases);
    all.map(|parts| parts.into_iter().map(|part| rewritten(part, synonyms)).collect()).collect()
}

/// An evenly spread hash of a record. Samples are drawn by it, so that a further row hardly changes them.
pub(crate) fn content_hash(record: &Record) -> u64 {
    let mixed = |text| {
        let hash = fingerprint(text).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (hash ^ hash >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    };
    // A sum does not depend on the order of the columns.
    record.attributes.values().map(mixed).fold(mixed(record.text), u64::wrapping_add)
}
