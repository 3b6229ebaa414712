//! How far two values of an attribute agree, in five levels.

use super::counts::{Counts, shared_weights};
use super::spelling::{abbreviates, is_typo};
use super::terms::{Kind, Terms};
use crate::text::fingerprint;

/// From 0, equal, to 4, unlike.
pub(super) const LEVELS: usize = 5;
/// A value of more terms is prose, in which spelling and numbers are not compared.
const SHORT: usize = 10;

pub(super) struct Value {
    pub hash: u64,
    /// If the value is one number, with at most its unit.
    number: Option<f64>,
    /// Sorted, with their rarities.
    terms: Vec<(u64, f32)>,
    weight: f32,
    /// Of a short value.
    spelling: Option<Box<Terms>>,
}

impl Value {
    /// None for a value that says nothing. Zero is taken for one, since exports write it for "unknown".
    pub(super) fn new(cut: Terms) -> Option<Self> {
        let mut numbers = cut.terms.iter().filter(|term| matches!(term.kind, Kind::Number | Kind::Code));
        let only =
            numbers.next().filter(|term| term.kind == Kind::Number && cut.terms.len() <= 2 && numbers.next().is_none());
        let number = only.and_then(|term| cut.text(term).parse().ok());
        let mut terms: Vec<_> =
            cut.terms.iter().filter(|term| term.kind != Kind::Filler).map(|term| (term.hash, 0.0)).collect();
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
        self.terms.iter_mut().for_each(|(hash, rarity)| *rarity = counts.rarity(*hash));
        self.weight = self.terms.iter().map(|(_, rarity)| rarity).sum();
    }

    pub(super) fn level(&self, other: &Self) -> usize {
        if self.hash == other.hash {
            return 0;
        }
        if let (Some(a), Some(b)) = (self.number, other.number) {
            let gap = (a - b).abs() / a.max(b);
            return [0.0, 0.03, 0.15, 0.45].iter().take_while(|bound| gap > **bound).count();
        }
        let shared: f32 = shared_weights(&self.terms, &other.terms).map(|(rarity, _)| rarity).sum();
        let mut covered = [shared / self.weight, shared / other.weight];
        let mut best_level = 1;
        if let (Some(a), Some(b)) = (&self.spelling, &other.spelling) {
            let (own, others) = (self.respelt(a, b, other), other.respelt(b, a, self));
            covered = [covered[0] + own.0 / self.weight, covered[1] + others.0 / other.weight];
            // Each has a number, or else a word, that the other lacks.
            let has_rival_words = covered.iter().all(|share| *share < 0.999);
            best_level = if own.1 && others.1 { 3 } else { 1 + usize::from(has_rival_words) };
        }
        // What the shorter value lacks may only have been left out.
        let overlap = 0.65 * covered[0].max(covered[1]) + 0.35 * covered[0].min(covered[1]);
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
                Kind::Filler => continue,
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
