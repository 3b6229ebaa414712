//! Free text and lists, compared by their words, of which the rare ones count most.

use super::Level;
use super::level::levels;
use crate::score::plus::spelling::within_edits;
use crate::score::plus::values::{Overlap, Value};

levels! {
    Equal: "equal", m = 0.6, u = 0.01, close = true;
    Respelt: "the same words", m = 0.12, u = 0.001, close = true;
    Within: "one holds the other", m = 0.09, u = 0.003, close = true;
    Most: "most words shared", m = 0.04, u = 0.003, close = false;
    OtherNumber: "alike, with another number", m = 0.015, u = 0.005, close = false;
    Half: "half of the words shared", m = 0.03, u = 0.01, close = false;
    Few: "a few words shared", m = 0.025, u = 0.05, close = false;
    Different: "different", m = 0.08, u = 0.918, close = false;
}

/// The same levels with the priors of a list. Two rows of one thing often list quite different items.
pub(super) const LIST_LEVELS: &[Level] = &[
    Level { m: 0.25, label: "the same items", ..LEVELS[0] },
    Level { m: 0.05, ..LEVELS[1] },
    Level { m: 0.1, ..LEVELS[2] },
    Level { m: 0.08, ..LEVELS[3] },
    Level { m: 0.02, ..LEVELS[4] },
    Level { m: 0.08, ..LEVELS[5] },
    Level { m: 0.1, ..LEVELS[6] },
    Level { m: 0.32, ..LEVELS[7] },
];

/// The least overlap of the levels `Most`, `Half` and `Few`.
const OVERLAPS: [f32; 3] = [0.65, 0.4, 0.15];
/// Two texts of at least so many letters are alike if they are two edits apart, whatever their words.
const LONG: usize = 6;

pub(super) fn compare(a: &Value, b: &Value) -> Agreement {
    if a.hash == b.hash {
        return Agreement::Equal;
    }
    let Overlap { least, most, has_rival_numbers } = a.overlap(b);
    let overlap = (least + most) / 2.0;
    let is_near = |edits| {
        a.letters().zip(b.letters()).is_some_and(|(a, b)| a.len().min(b.len()) >= LONG && within_edits(a, b, edits))
    };
    match OVERLAPS.iter().take_while(|bound| overlap < **bound).count() {
        0 | 1 if has_rival_numbers => Agreement::OtherNumber,
        _ if least > 0.999 => Agreement::Respelt,
        _ if most > 0.999 && least >= OVERLAPS[2] => Agreement::Within,
        0 => Agreement::Most,
        _ if !has_rival_numbers && is_near(2) => Agreement::Most,
        1 => Agreement::Half,
        2 => Agreement::Few,
        _ => Agreement::Different,
    }
}
