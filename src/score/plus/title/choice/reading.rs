//! Reads a query as a listed name: which of the name's terms it has, in what spelling, and where.
//!
//! It accepts looser spellings than deduplication can, because a wrong reading must still beat the query's other candidates.

use crate::score::plus::spelling::{abbreviates, is_typo, within_edits};
use crate::score::plus::terms::{Kind, LONGEST_ACRONYM, Terms};
use crate::score::plus::title::alignment::{Alignment, Found, may_respell};

/// An acronym stands for a name of at most so many terms.
const LONGEST_SPELLED: usize = 20;

/// How a term is found on the other side, from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Read {
    No,
    InAttributes,
    /// As a letter of an acronym, or as the acronym.
    Initial,
    /// With the same stem, as "Milano" and "Milan" have, or one edit away in a short word.
    Similar,
    Shortened,
    Misspelt,
    Yes,
}

pub(super) struct Reading {
    /// For each term of the query, and then of the name.
    pub terms: [Vec<Read>; 2],
    /// The number of letters of an acronym, and how many liberties it takes with the words.
    pub acronym: Option<(usize, u32)>,
}

impl Read {
    /// The share of a term's weight that counts as found.
    pub(super) fn credit(self) -> f64 {
        match self {
            Self::No => 0.0,
            Self::InAttributes | Self::Initial | Self::Similar => 0.7,
            Self::Shortened => 0.8,
            Self::Misspelt => 0.85,
            Self::Yes => 1.0,
        }
    }
}

impl Reading {
    /// `titles` are the query and the name, and `alignment` has them in that order.
    pub(super) fn new(titles: [&Terms; 2], alignment: &Alignment) -> Self {
        let read = |found: &Found| match found {
            // Abbreviations and acronyms are found again below, where they are told apart.
            Found::No | Found::Sibling | Found::Abbreviated => Read::No,
            Found::InAttributes => Read::InAttributes,
            Found::Misspelt | Found::Variant => Read::Misspelt,
            Found::Yes => Read::Yes,
        };
        let mut reading = Self { terms: [0, 1].map(|side| alignment[side].iter().map(read).collect()), acronym: None };
        if may_respell([0, 1].map(|side| reading.missing(side).count())) {
            reading.find_spellings(titles);
            (0..2).for_each(|side| reading.find_acronym(titles, side));
        }
        reading
    }

    fn missing(&self, side: usize) -> impl Iterator<Item = usize> {
        (0..self.terms[side].len()).filter(move |place| self.terms[side][*place] <= Read::InAttributes)
    }

    fn find_spellings(&mut self, [query, name]: [&Terms; 2]) {
        for place in self.missing(0).collect::<Vec<_>>() {
            let term = &query.terms[place];
            let follows_match = |other: usize| {
                place > 0
                    && other > 0
                    && self.terms[0][place - 1] > Read::Initial
                    && self.terms[1][other - 1] > Read::Initial
            };
            let read = |other: usize| {
                let (own, listed) = (query.text(term), name.text(&name.terms[other]));
                match (term.kind, name.terms[other].kind) {
                    (Kind::Word, Kind::Word) if is_typo(own, listed) => Read::Misspelt,
                    // A field of fixed width cuts a name anywhere.
                    (Kind::Word | Kind::Mark, Kind::Word) if follows_match(other) && listed.starts_with(own) => {
                        Read::Shortened
                    }
                    (Kind::Word, Kind::Word) => respelling(own, listed),
                    (Kind::Mark, Kind::Word) | (Kind::Word, Kind::Mark)
                        if (place + other == 0 || follows_match(other))
                            && own.chars().next() == listed.chars().next() =>
                    {
                        Read::Similar
                    }
                    _ => Read::No,
                }
            };
            let best = self.missing(1).map(|other| (read(other), std::cmp::Reverse(other))).max();
            if let Some((read, other)) = best.filter(|(read, _)| *read > Read::No) {
                (self.terms[0][place], self.terms[1][other.0]) = (read, read);
            }
        }
    }

    /// Looks among the unmatched words of one side for an acronym of the unmatched words of the other.
    fn find_acronym(&mut self, titles: [&Terms; 2], side: usize) {
        let (own, other) = (titles[side], titles[1 - side]);
        let is_spare = |place: &usize| {
            let term = &other.terms[*place];
            self.terms[1 - side][*place] < Read::Misspelt || term.kind == Kind::StopWord
        };
        let spare: Vec<usize> = (0..other.terms.len()).filter(is_spare).collect();
        if self.acronym.is_some() || !(2..=LONGEST_SPELLED).contains(&spare.len()) {
            return;
        }
        let words: Vec<(&str, u32)> = (spare.iter().map(|place| &other.terms[*place]))
            .map(|term| (other.text(term), u32::from(!term.is_minor())))
            .collect();
        let is_short = |place: &usize| {
            let term = &own.terms[*place];
            matches!(term.kind, Kind::Word | Kind::Code) && (2..=LONGEST_ACRONYM).contains(&term.span.len())
        };
        let letters = (0..own.terms.len()).filter(|place| self.terms[side][*place] < Read::Misspelt).filter(is_short);
        let spelled = letters.filter_map(|place| Some((spell(own.text(&own.terms[place]), &words)?, place)));
        if let Some(((liberties, used), place)) = spelled.min() {
            self.acronym = Some((own.terms[place].span.len(), liberties));
            self.terms[side][place] = Read::Initial;
            for (word, place) in spare.into_iter().enumerate() {
                if used >> word & 1 == 1 || words[word].1 == 0 && !other.terms[place].is_aside {
                    self.terms[1 - side][place] = Read::Initial;
                }
            }
        }
    }
}

fn respelling(a: &str, b: &str) -> Read {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let stem = a.chars().zip(b.chars()).take_while(|(x, y)| x == y).count();
    let has_same_letters =
        a.len() == b.len() && a.chars().all(|letter| b.contains(letter)) && b.chars().all(|letter| a.contains(letter));
    match short.len() {
        4.. if has_same_letters && within_edits(a, b, 1) => Read::Misspelt,
        // Nobody shortens a word by two letters, so "India" is only similar to "Indiana".
        3.. if abbreviates(short, long) && long.len() >= short.len() + 3 => Read::Shortened,
        3.. if abbreviates(short, long) => Read::Similar,
        2 if long.starts_with(short) && long.len() > 3
            || abbreviates(short, long) && long.chars().last() == short.chars().last() =>
        {
            Read::Similar
        }
        // Three letters are as likely initials, which one edit makes those of another name.
        3.. if long.len() > 3 && within_edits(a, b, 1) => Read::Similar,
        5.. if stem >= 5 || long.len() >= 7 && within_edits(a, b, 2) => Read::Similar,
        _ => Read::No,
    }
}

/// Spells letters by the starts of words in their order. Each word comes with the liberty of leaving it out, and to
/// take more than its first letter is one too. Returns the fewest liberties, and the words used as bits.
fn spell(letters: &str, words: &[(&str, u32)]) -> Option<(u32, u32)> {
    // For each number of letters, the best way to spell them with the words so far.
    let mut best: [Option<(u32, u32)>; LONGEST_ACRONYM + 1] = [None; LONGEST_ACRONYM + 1];
    best[0] = Some((0, 0));
    for (place, (word, liberty)) in words.iter().enumerate() {
        let mut next = best.map(|way| way.map(|(liberties, used)| (liberties + liberty, used)));
        for (done, (liberties, used)) in best.iter().enumerate().filter_map(|(done, way)| Some((done, (*way)?))) {
            let shared = letters.bytes().skip(done).zip(word.bytes()).take_while(|(x, y)| x == y).count();
            for taken in 1..=shared.min(4) {
                let way = (liberties + u32::from(taken > 1), used | 1 << place);
                next[done + taken] = Some(next[done + taken].map_or(way, |other| other.min(way)));
            }
        }
        best = next;
    }
    best[letters.len()].filter(|(liberties, used)| used.count_ones() >= 2 && *liberties + 2 <= letters.len() as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_acronym_counts_its_liberties() {
        let words = [("institut", 1), ("de", 0), ("thermique", 1), ("mecanique", 1), ("materiaux", 1)];
        let liberties = ["itmm", "idtmm", "ithemm", "itm", "it", "mti"].map(|letters| Some(spell(letters, &words)?.0));
        assert_eq!(liberties, [Some(0), Some(0), Some(1), Some(1), None, None]);
    }
}
