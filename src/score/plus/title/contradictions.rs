//! Finds the small differences that make two look-alike titles mean different things, however much else they share.

use super::alignment::{Alignment, Found};
use super::genre::Genre;
use super::profile::Profile;
use crate::score::plus::terms::{Kind, Term, Terms};

/// What stands before one of these words cannot change places with what stands after it.
const DIRECTIONS: [&str; 8] = ["to", "into", "from", "vs", "versus", "nach", "vers", "naar"];
/// The words for north, south, east and west, in English, French, German, Italian and Spanish.
const COMPASS: [&[&str]; 4] = [
    &["north", "northern", "nord", "norte"],
    &["south", "southern", "sud", "sur"],
    &["east", "eastern", "est", "ost", "este"],
    &["west", "western", "ouest", "ovest", "oeste"],
];
/// A first word of this rarity or more says whose thing a name is.
const RARE_HEAD: f32 = 0.35;
/// Fewer shared words after it cannot outweigh it anyway.
const LONG_TAIL: usize = 3;
pub(super) const OTHER_HEAD: &str = "other_rare_head";

/// Names the contradiction between two titles, if there is one. `names` is the genre of a table of names without attributes.
pub(super) fn find(pair: [&Profile; 2], alignment: &Alignment, names: Option<Genre>) -> Option<&'static str> {
    let titles = pair.map(|profile| &profile.title);
    match () {
        () if is_reversed(titles) => Some("reversed_direction"),
        () if have_swapped_numbers(titles) => Some("swapped_numbers"),
        () if have_other_bearings(titles, alignment) => Some("other_compass_point"),
        () if names.is_some_and(|genre| have_other_heads(pair, alignment, genre)) => Some(OTHER_HEAD),
        () => None,
    }
}

/// "HDMI to VGA" and "VGA to HDMI".
fn is_reversed([a, b]: [&Terms; 2]) -> bool {
    let Some([before, word, after]) = a.terms.array_windows().find(|[_, word, _]| DIRECTIONS.contains(&a.text(word)))
    else {
        return false;
    };
    let has = |terms: &[Term], wanted: &Term| terms.iter().any(|term| term.hash == wanted.hash);
    b.terms.iter().position(|term| term.hash == word.hash).is_some_and(|place| {
        let (first, second) = b.terms.split_at(place);
        has(first, after) && has(second, before) && !(has(first, before) && has(second, after))
    })
}

/// "Fund 2 Series 3" and "Fund 3 Series 2": the same words around the same numbers or letters, in another order.
fn have_swapped_numbers([a, b]: [&Terms; 2]) -> bool {
    let is_number = |term: &Term| matches!(term.kind, Kind::Number | Kind::Mark);
    let sums = [a, b].map(|title| {
        let numbers = title.content().filter(|term| is_number(term));
        numbers.fold((0, 0_u64), |(count, sum), term| (count + 1, sum.wrapping_add(term.hash)))
    });
    if sums[0].0 < 2 || sums[0] != sums[1] {
        return false;
    }
    // Each run of numbers, with the words before and after it.
    let [ours, theirs] = [a, b].map(|title| {
        let (mut runs, mut before, mut run) = (Vec::new(), 0, Vec::new());
        for term in title.content().map(Some).chain([None]) {
            match term {
                Some(term) if is_number(term) => run.push(term.hash),
                _ => {
                    let after = term.map_or(0, |term| term.hash);
                    runs.extend((!run.is_empty()).then(|| ((before, after), std::mem::take(&mut run))));
                    before = after;
                }
            }
        }
        runs.sort_unstable();
        runs
    });
    let is_rivalled = |run: &((u64, u64), Vec<u64>)| {
        theirs.binary_search(run).is_err() && theirs.binary_search_by_key(&run.0, |other| other.0).is_ok()
    };
    ours.iter().any(is_rivalled)
}

/// The points of the compass that a word names, as bits.
fn bearing(word: &str) -> u8 {
    let point = |word: &str| COMPASS.iter().position(|words| words.contains(&word)).map(|point| 1 << point);
    let between = |(first, words): (usize, &&[&str])| Some(1 << first | point(word.strip_prefix(words[0])?)?);
    point(word).or_else(|| COMPASS[..2].iter().enumerate().find_map(between)).unwrap_or(0)
}

/// "12 N Fennel St" and "12 South Fennel Street". Letters count only against words, since they may be initials.
fn have_other_bearings(titles: [&Terms; 2], alignment: &Alignment) -> bool {
    let words =
        |side: usize| titles[side].terms.iter().zip(&alignment[side]).filter(|(_, found)| **found != Found::Yes);
    let of =
        |side: usize, read: fn(&str) -> u8| words(side).fold(0, |bits, (term, _)| bits | read(titles[side].text(term)));
    let spelled = [0, 1].map(|side| of(side, bearing));
    if spelled == [0; 2] {
        return false;
    }
    let of_letters = |word: &str| match word {
        "n" | "s" | "e" | "w" | "ne" | "nw" | "se" | "sw" => {
            word.chars().filter_map(|c| "nsew".find(c)).map(|bit| 1 << bit).sum()
        }
        _ => 0,
    };
    let [a, b] = [0, 1].map(|side| if spelled[side] == 0 { of(side, of_letters) } else { spelled[side] });
    a & !b != 0 && b & !a != 0
}

/// "Arden Mortgage Trust 4" and "Belmor Mortgage Trust 4": each starts with a rare word that the other lacks.
/// Outside a table of companies a title may start with anything, so there the whole tail must be shared.
fn have_other_heads(pair: [&Profile; 2], alignment: &Alignment, genre: Genre) -> bool {
    pair.iter().zip(alignment).all(|(profile, found)| {
        let head = profile.title.terms.iter().position(|term| term.kind != Kind::StopWord);
        head.is_some_and(|head| {
            let tail =
                || profile.title.terms.iter().zip(found).skip(head).skip_while(|(_, found)| **found == Found::No);
            let shared = tail().filter(|(term, found)| term.kind != Kind::StopWord && **found != Found::No).count();
            found[head] == Found::No
                && profile.rarity[head] >= RARE_HEAD
                && shared >= LONG_TAIL
                && (genre.companies >= 0.5 || tail().all(|(_, found)| *found != Found::No))
        })
    })
}
