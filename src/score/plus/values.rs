//! How far two values of an attribute agree, in five levels.

use super::counts::{Counts, shared_weights};
use super::spelling::{abbreviates, is_typo};
use super::terms::{Kind, Terms};
use crate::text::fingerprint;

/// The levels go from 0, which is equal, to 4, which is unlike.
pub(super) const LEVELS: usize = 5;
/// A value of more terms is prose, in which spelling and numbers are not compared.
const SHORT: usize = 10;

/// How much of two values the other has, by the weight of their terms.
pub(super) struct Overlap {
    /// The shares for the worse and the better covered of the two.
    pub least: f32,
    pub most: f32,
    /// Whether each has a number or a code that the other lacks.
    pub has_rival_numbers: bool,
}

pub(crate) struct Value {
    pub hash: u64,
    /// If the value is one number, with at most its unit.
    number: Option<f64>,
    /// Sorted, with their rarities.
    terms: Vec<(u64, f32)>,
    weight: f32,
    /// The spelling of the terms, which is kept only for a short value.
    spelling: Option<Box<Terms>>,
}

impl Value {
    /// Returns None for a value that says nothing. Zero is such a value, since exports write it for "unknown".
    pub(super) fn new(cut: Terms) -> Option<Self> {
        let mut numbers = cut.terms.iter().filter(|term| matches!(term.kind, Kind::Number | Kind::Code));
        let only =
            numbers.next().filter(|term| term.kind == Kind::Number && cut.terms.len() <= 2 && numbers.next().is_none());
        let number = only.and_then(|term| cut.text(term).parse().ok());
        let mut terms: Vec<_> =
            cut.terms.iter().filter(|term| term.kind != Kind::StopWord).map(|term| (term.hash, 0.0)).collect();
        terms.sort_unstable_by_key(|(hash, _)| *hash);
        terms.dedup();
        (!terms.is_empty() && cut.squashed != "0").then(|| Self {
            hash: fingerprint(&cut.squashed),
            number,
            terms,
            weight: 0.0,
            spelling: (cut.terms.len() <= SHORT).then(|| Box::new(cut)),
        })
    }

    pub(super) fn weigh(&mut self, counts: &Counts) {
        self.weigh_by(|hash| counts.rarity(hash));
    }

    pub(super) fn weigh_by(&mut self, rarity_of: impl Fn(u64) -> f32) {
        self.terms.iter_mut().for_each(|(hash, rarity)| *rarity = rarity_of(*hash));
        self.weight = self.terms.iter().map(|(_, rarity)| rarity).sum();
    }

    pub(super) fn term_hashes(&self) -> impl Iterator<Item = u64> {
        self.terms.iter().map(|(hash, _)| *hash)
    }

    /// The letters and digits of a short value.
    pub(super) fn letters(&self) -> Option<&str> {
        Some(&self.spelling.as_ref()?.squashed)
    }

    pub(super) fn overlap(&self, other: &Self) -> Overlap {
        let shared: f32 = shared_weights(&self.terms, &other.terms).map(|(rarity, _)| rarity).sum();
        let (mut covered, mut has_rival_numbers) = ([shared / self.weight, shared / other.weight], false);
        if let (Some(a), Some(b)) = (&self.spelling, &other.spelling) {
            let (own, others) = (self.respelt(a, b, other), other.respelt(b, a, self));
            covered = [covered[0] + own.0 / self.weight, covered[1] + others.0 / other.weight];
            has_rival_numbers = own.1 && others.1;
        }
        Overlap { least: covered[0].min(covered[1]), most: covered[0].max(covered[1]), has_rival_numbers }
    }

    pub(super) fn level(&self, other: &Self) -> usize {
        if self.hash == other.hash {
            return 0;
        }
        if let (Some(a), Some(b)) = (self.number, other.number) {
            let gap = (a - b).abs() / a.max(b);
            return [0.0, 0.03, 0.15, 0.45].iter().take_while(|bound| gap > **bound).count();
        }
        let Overlap { least, most, has_rival_numbers } = self.overlap(other);
        let has_rival_words = self.spelling.is_some() && other.spelling.is_some() && most < 0.999;
        let best_level = if has_rival_numbers { 3 } else { 1 + usize::from(has_rival_words) };
        // What the shorter value lacks may only have been left out.
        let overlap = 0.65 * most + 0.35 * least;
        let level = 1 + [0.78, 0.5, 0.2].iter().take_while(|bound| overlap < **bound).count();
        level.max(best_level)
    }

    /// The weight of the terms that the other value has only in another spelling, and whether it
    /// lacks a number or a code.
    fn respelt(&self, own: &Terms, others: &Terms, other: &Self) -> (f32, bool) {
        let rarity = |value: &Self, hash| value.terms.iter().find(|term| term.0 == hash).map(|term| term.1);
        let (mut weight, mut lacks_number) = (0.0, false);
        for term in own.terms.iter().filter(|term| rarity(other, term.hash).is_none()) {
            let text = own.text(term);
            let mut spare =
                others.terms.iter().filter(|spare| rarity(self, spare.hash).is_none()).map(|spare| others.text(spare));
            let is_found = match term.kind {
                Kind::StopWord => continue,
                Kind::Number => false,
                Kind::Code => {
                    others.find(text).is_some() || spare.any(|spare| spare.len() > 3 && own.find(spare).is_some())
                }
                Kind::Word | Kind::Mark => {
                    spare.any(|spare| is_typo(text, spare) || abbreviates(text, spare) || abbreviates(spare, text))
                        || text.len() > 3 && others.squashed.contains(text)
                }
            };
            lacks_number |= !is_found && matches!(term.kind, Kind::Number | Kind::Code);
            weight += rarity(self, term.hash).filter(|_| is_found).unwrap_or(0.0);
        }
        (weight, lacks_number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_fall_with_agreement() {
        let value = |text| {
            let mut value = Value::new(Terms::new(text)).unwrap();
            value.weigh(&Counts::default());
            value
        };
        for (a, b, level) in [
            ("555-0142", "(555) 0142", 0),
            ("$399.00", "399", 0),
            ("399", "389.99", 1),
            ("399", "99", 4),
            ("12 Mill Lane", "12 Mill Ln", 1),
            ("12 Mill Lane", "12 Mill Road", 2),
            ("12 Mill Lane", "14 Mill Lane", 3),
            ("black", "ivory", 4),
        ] {
            assert_eq!([value(a).level(&value(b)), value(b).level(&value(a))], [level; 2], "{a}, {b}");
        }
    }
}
