//! Finds each term of one title in the other, however it is spaced or spelt.

use super::profile::Profile;
use crate::score::plus::places::Places;
use crate::score::plus::spelling::{abbreviates, is_typo, roman_value, within_edits};
use crate::score::plus::terms::{Kind, Term};

const SPELLINGS_TRIED: usize = 400;
const SHORTENED_RARITY: f32 = 0.7;
/// A name of fewer letters is one typo away from too many other names for that to count.
const LEAST_MISSPELT: usize = 7;
/// A word that so many titles have is a word of its own and no typo, unless it is long and its other spelling is so many
/// times as common. A word that is typed often is often mistyped in the same way.
const ESTABLISHED: u32 = 4;
const OUTNUMBERED: u32 = 4;

/// How the other record has a term, from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Found {
    No,
    /// A code of the same family, which differs within.
    Sibling,
    InAttributes,
    Abbreviated,
    Misspelt,
    /// A code with more or less at one end.
    Variant,
    Yes,
}

/// For each of two records, how the other has each term of its title.
pub(super) type Alignment = [Vec<Found>; 2];

pub(super) fn align(pair: [&Profile; 2]) -> Alignment {
    let mut found = [0, 1].map(|side| {
        let others = Places::new(pair[1 - side].title.terms.iter().map(|term| term.hash));
        let has = |term: &Term| term.kind == Kind::StopWord || others.first(term.hash).is_some();
        pair[side].title.terms.iter().map(|term| if has(term) { Found::Yes } else { Found::No }).collect::<Vec<_>>()
    });
    let missing = |found: &[Found]| found.iter().filter(|found| **found == Found::No).count();
    if may_respell([missing(&found[0]), missing(&found[1])]) {
        across_spacing(pair, &mut found);
        across_spelling(pair, &mut found);
        as_acronyms(pair, &mut found);
    }
    for side in [0, 1] {
        for (term, found) in pair[side].title.terms.iter().zip(&mut found[side]) {
            let is_telling = matches!(term.kind, Kind::Word | Kind::Code) || term.span.len() > 2;
            if *found < Found::InAttributes
                && is_telling
                && pair[1 - side].attribute_terms.binary_search(&term.hash).is_ok()
            {
                *found = Found::InAttributes;
            }
        }
    }
    found
}

/// Whether two titles that have these numbers of unmatched terms are alike enough to look for other spellings. The
/// bound keeps the time linear in their lengths.
pub(super) fn may_respell(missing: [usize; 2]) -> bool {
    missing[0].max(1) * missing[1].max(1) <= SPELLINGS_TRIED
}

fn raise(found: &mut Found, to: Found) {
    *found = to.max(*found);
}

/// Finds "256GB" in "256 GB", "Walmart" in "Wal-Mart", and "50" or "PN50C" in "PN50C7000".
fn across_spacing(pair: [&Profile; 2], found: &mut Alignment) {
    let before = found.clone();
    for (side, other) in [(0, 1), (1, 0)] {
        let (own, others) = (&pair[side].title, &pair[other].title);
        for (place, term) in own.terms.iter().enumerate() {
            if before[side][place] == Found::Yes || term.span.len() < 2 {
                continue;
            }
            let Some(span) = others.find(own.text(term)) else { continue };
            let touched = others.terms.partition_point(|t| t.span.end <= span.start)
                ..others.terms.partition_point(|t| t.span.start < span.end);
            let is_whole =
                others.terms[touched.clone()].iter().all(|t| span.start <= t.span.start && t.span.end <= span.end);
            let (own_found, others_found) = match (term.kind, is_whole) {
                // "12" is not "1 2".
                (Kind::Number, _) if touched.len() > 1 => continue,
                (_, true) => (Found::Yes, Found::Yes),
                (Kind::Code, false) => (Found::Variant, Found::Variant),
                (_, false) => (Found::Yes, Found::No),
            };
            raise(&mut found[side][place], own_found);
            found[other][touched].iter_mut().for_each(|found| raise(found, others_found));
        }
    }
}

fn across_spelling(pair: [&Profile; 2], found: &mut Alignment) {
    let missing = |side: usize| -> Vec<(usize, &Term)> {
        pair[side].title.terms.iter().enumerate().filter(|(place, _)| found[side][*place] == Found::No).collect()
    };
    let (left, right) = (missing(0), missing(1));
    let neighbours = |side: usize, place: usize| {
        let terms = &pair[side].title.terms;
        [terms[..place].last(), terms.get(place + 1)].map(|term| term.map(|term| term.hash))
    };
    for (i, a) in &left {
        for (j, b) in &right {
            // An initial fits too many words to be believed in another place.
            let is_in_place = || {
                left.len() + right.len() == 2 || neighbours(0, *i).iter().zip(neighbours(1, *j)).any(|(x, y)| *x == y)
            };
            let how = respelling((a.kind, pair[0].title.text(a)), (b.kind, pair[1].title.text(b)));
            if how != Found::No && ((a.kind == Kind::Mark) == (b.kind == Kind::Mark) || is_in_place()) {
                let how = believable(pair, [*i, *j], how);
                raise(&mut found[0][*i], how);
                raise(&mut found[1][*j], how);
            }
        }
    }
    // A typo and a lost space may come together.
    let rest = [(0, &left), (1, &right)].map(|(side, terms)| {
        let words =
            terms.iter().filter(|(place, term)| found[side][*place] != Found::Misspelt && term.kind == Kind::Word);
        words.copied().collect::<Vec<_>>()
    });
    if rest[0].len() * rest[1].len() == 2 {
        let [a, b] =
            [0, 1].map(|side| rest[side].iter().map(|(_, term)| pair[side].title.text(term)).collect::<String>());
        if is_typo(&a, &b) && within_edits(&a, &b, 1) {
            (0..2).for_each(|side| {
                rest[side].iter().for_each(|(place, _)| raise(&mut found[side][*place], Found::Misspelt))
            });
        }
    }
}

/// Rejects a typo or an abbreviation that the table's other titles make unlikely.
fn believable(pair: [&Profile; 2], places: [usize; 2], how: Found) -> Found {
    let mut sides =
        [0, 1].map(|side| (pair[side].title.text(&pair[side].title.terms[places[side]]), pair[side], places[side]));
    sides.sort_by_key(|(text, ..)| text.len());
    let [(short, ..), (long, of_long, place)] = sides;
    let letters = |profile: &Profile| -> usize {
        profile.title.terms.iter().filter(|term| term.kind != Kind::StopWord).map(|term| term.span.len()).sum()
    };
    let [own, other] = sides.map(|(_, profile, place)| profile.holders[place]);
    let is_outnumbered = short.len() >= LEAST_MISSPELT && own.max(other) >= OUTNUMBERED * own.min(other);
    let are_both_established = own.min(other) >= ESTABLISHED && !is_outnumbered;
    let is_doubtful = match how {
        // "Baker" and "Bauer" are both names. A plural only adds to its word.
        Found::Misspelt => {
            are_both_established && !long.starts_with(short)
                || sides.iter().all(|(_, profile, _)| letters(profile) < LEAST_MISSPELT)
        }
        // People shorten common words, and not the name that a title starts with.
        Found::Abbreviated => {
            place == 0 && (short.len() == 2 || short.len() > 2 && of_long.rarity[place] > SHORTENED_RARITY)
        }
        _ => false,
    };
    if is_doubtful { Found::No } else { how }
}

fn respelling(a: (Kind, &str), b: (Kind, &str)) -> Found {
    let ((short_kind, short), (long_kind, long)) = if (a.1.len(), a.1) < (b.1.len(), b.1) { (a, b) } else { (b, a) };
    match (short_kind, long_kind) {
        (Kind::Code, Kind::Code) => {
            let only_letters = |rest: &str| !rest.contains(char::is_numeric);
            let same_start = short.bytes().zip(long.bytes()).take_while(|(x, y)| x == y).count();
            let ends_differ =
                short.get(same_start..).is_some_and(only_letters) && long.get(same_start..).is_some_and(only_letters);
            let adds_suffix = long.starts_with(short) && (ends_differ || !short.ends_with(char::is_numeric));
            let is_within =
                long.split_once(short).is_some_and(|(before, after)| only_letters(before) && only_letters(after));
            if adds_suffix || is_within {
                Found::Variant
            } else if ends_differ || within_edits(short, long, 2) {
                Found::Sibling
            } else {
                Found::No
            }
        }
        // Higher numerals are cut as words, but "XLII" is no typo of "XLIII".
        (Kind::Word, Kind::Word) if short.chars().chain(long.chars()).all(|c| "ivxlc".contains(c)) => Found::No,
        (Kind::Word, Kind::Word) if is_typo(short, long) => Found::Misspelt,
        (Kind::Word | Kind::Mark, Kind::Word) if abbreviates(short, long) && roman_value(short).is_none() => {
            Found::Abbreviated
        }
        (Kind::Mark, Kind::Number) if roman_value(short).is_some_and(|value| long.parse() == Ok(value)) => Found::Yes,
        (Kind::Number, Kind::Mark) if roman_value(long).is_some_and(|value| short.parse() == Ok(value)) => Found::Yes,
        _ => Found::No,
    }
}

/// Finds "KVT" in "Kestrel Valley Transit".
fn as_acronyms(pair: [&Profile; 2], found: &mut Alignment) {
    for (side, other) in [(0, 1), (1, 0)] {
        let (own, others) = (&pair[side].title, &pair[other].title);
        for (place, term) in own.terms.iter().enumerate() {
            if found[side][place] != Found::No || term.kind != Kind::Word || !(2..=6).contains(&term.span.len()) {
                continue;
            }
            let spelled_from = |start: usize| {
                let mut words = (start..others.terms.len()).filter(|word| others.terms[*word].kind != Kind::StopWord);
                let word_for =
                    |letter| words.next().filter(|word| others.text(&others.terms[*word]).starts_with(letter));
                own.text(term).chars().map(word_for).collect::<Option<Vec<usize>>>()
            };
            let is_unmatched =
                |words: &Vec<usize>| words.len() > 1 && words.iter().all(|word| found[other][*word] != Found::Yes);
            let may_start = |start: &usize| {
                let first = &others.terms[*start];
                first.kind != Kind::StopWord && others.text(first).bytes().next() == own.text(term).bytes().next()
            };
            if let Some(words) = (0..others.terms.len()).filter(may_start).filter_map(spelled_from).find(is_unmatched) {
                found[side][place] = Found::Abbreviated;
                words.into_iter().for_each(|word| raise(&mut found[other][word], Found::Abbreviated));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::score::Record;

    #[test]
    fn terms_are_found_across_spacing_and_spelling() {
        for (a, b, expected) in [
            ("PS-LX350H", "pslx 350h", Found::Yes),
            ("Walmart", "Wal Mart", Found::Yes),
            ("FS105", "FS105NA", Found::Variant),
            ("KD55X80", "KD55X90", Found::Sibling),
            ("Kestrel", "Kestrle", Found::Misspelt),
            ("KVT", "Kestrel Valley Transit", Found::Abbreviated),
            ("12", "1 2", Found::No),
        ] {
            let records = [a, b].map(|text| Record { text, attributes: &[] });
            let (profiles, ..) = super::super::profile::profiles(&records);
            assert_eq!(align([&profiles[0], &profiles[1]])[0][0], expected, "{a}, {b}");
        }
    }
}
