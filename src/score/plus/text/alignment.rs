//! Finds, for each word of two texts, how well the other text has it.

use smallvec::SmallVec;

use super::places::Places;
use super::spelling::{abbreviates, common_subsequence, roman_value, within_edits};
use super::{Kind, Script, Text, Word, lexicon};

/// Only this many words that have no equal are compared loosely, so that a pair takes bounded time.
const MOST_COMPARED: usize = 40;

/// The better agreement is the greater.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::score::plus) enum Agreement {
    #[default]
    None,
    /// One is the first letter of the other.
    Initial,
    /// They have a stem in common, or one stands within the other.
    Part,
    /// They sound alike, or are a few letters apart.
    Similar,
    /// An abbreviation, an acronym or a nickname.
    ShortForm,
    Typo,
    Equal,
}

impl Agreement {
    /// The share of a word's weight that counts as found. The network sees the loose agreements on their own too, and so
    /// corrects these rough figures.
    pub(in crate::score::plus) fn strength(self) -> f32 {
        [0.0, 0.5, 0.55, 0.65, 0.8, 0.85, 1.0][self as usize]
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(in crate::score::plus) struct Link {
    pub agreement: Agreement,
    /// The place of the word of the other text.
    pub partner: u32,
}

pub(in crate::score::plus) type Links = SmallVec<[Link; 8]>;

/// For each of the two texts, a link for each of its words.
pub(in crate::score::plus) struct Alignment(pub [Links; 2]);

impl Alignment {
    pub(in crate::score::plus) fn new(texts: [&Text; 2]) -> Self {
        let mut own = Self([0, 1].map(|side| {
            let places = Places::new(texts[1 - side].words.iter().map(|word| word.hash));
            let link = |place: usize| Link { agreement: Agreement::Equal, partner: place as u32 };
            texts[side].words.iter().map(|word| places.first(word.hash).map(link).unwrap_or_default()).collect()
        }));
        let mut open = [SmallVec::new(), SmallVec::new()];
        for side in 0..2 {
            own.find_open(texts, side, &mut open[side]);
            for &place in &open[side] {
                own.link_run(side, place, joined(texts[side], place, texts[1 - side]), Agreement::Equal);
            }
        }
        (0..2).for_each(|side| own.find_open(texts, side, &mut open[side]));
        for (&a, &b) in open[0].iter().flat_map(|a| open[1].iter().map(move |b| (a, b))) {
            let agreement = compare(texts, [&texts[0].words[a], &texts[1].words[b]]);
            own.link_run(0, a, (agreement > Agreement::None).then_some(b..b + 1), agreement);
        }
        for side in 0..2 {
            for &place in &open[side] {
                if own.0[side][place].agreement < Agreement::ShortForm {
                    let run = spelled_out(texts[side], place, texts[1 - side], &own.0[1 - side]);
                    own.link_run(side, place, run, Agreement::ShortForm);
                }
            }
        }
        own
    }

    /// Finds the places of the words that have no partner yet. Of the stop words, only titles such as "Mrs" are among them.
    fn find_open(&self, texts: [&Text; 2], side: usize, open: &mut SmallVec<[usize; 16]>) {
        open.clear();
        for (place, (word, link)) in texts[side].words.iter().zip(&self.0[side]).enumerate() {
            let is_compared = word.len() > 0 && (word.is_content() || word.choice_bit() != 0);
            if link.agreement == Agreement::None && is_compared && open.len() < MOST_COMPARED {
                open.push(place);
            }
        }
    }

    /// Links a word with a run of words of the other text, unless they have better partners.
    fn link_run(&mut self, side: usize, place: usize, run: Option<std::ops::Range<usize>>, agreement: Agreement) {
        for other in run.into_iter().flatten() {
            for (link, partner) in [((side, place), other), ((1 - side, other), place)] {
                if self.0[link.0][link.1].agreement < agreement {
                    self.0[link.0][link.1] = Link { agreement, partner: partner as u32 };
                }
            }
        }
    }
}

/// The words of `other` that spell a word when they are written without spaces, as "KD 55X" spells "KD55X".
fn joined(text: &Text, place: usize, other: &Text) -> Option<std::ops::Range<usize>> {
    let (word, spelling) = (&text.words[place], text.spelling(&text.words[place]).as_bytes());
    other.words.iter().enumerate().find_map(|(first, start)| {
        let rest = &other.spelled.as_bytes()[start.start as usize..];
        let are_characters = word.script == Script::Character && start.script == Script::Character;
        (rest.first() == spelling.first() && rest.starts_with(spelling) && !are_characters).then_some(())?;
        let end = start.start as usize + spelling.len();
        let run = other.words[first..].iter().take_while(|word| (word.start as usize) < end).count();
        let last = &other.words[first + run - 1];
        (last.start as usize + last.len() == end && (word.kind != Kind::Number || run == 1))
            .then_some(first..first + run)
    })
}

/// The words of `other` of which a word is the acronym. It may leave out stop words and words of up to three letters.
fn spelled_out(text: &Text, place: usize, other: &Text, links: &[Link]) -> Option<std::ops::Range<usize>> {
    let (word, letters) = (&text.words[place], text.spelling(&text.words[place]).as_bytes());
    (word.kind == Kind::Word && (2..=10).contains(&letters.len())).then_some(())?;
    let initial = |word: &Word| other.spelled.as_bytes().get(word.start as usize).copied();
    let starts = (0..other.words.len()).filter(|first| initial(&other.words[*first]) == Some(letters[0]));
    starts.take(MOST_COMPARED).find_map(|first| {
        let (mut spelled, mut open) = (0, 0);
        for (place, word) in other.words.iter().enumerate().skip(first) {
            if initial(word) == Some(letters[spelled]) {
                spelled += 1;
                open += usize::from(links[place].agreement < Agreement::Equal);
            } else if word.is_content() && word.len() > 3 {
                return None;
            }
            if spelled == letters.len() {
                return (2 * open > spelled).then_some(first..place + 1);
            }
        }
        None
    })
}

/// How two words agree that are not equal.
fn compare(texts: [&Text; 2], words: [&Word; 2]) -> Agreement {
    let order = if words[0].len() <= words[1].len() { [0, 1] } else { [1, 0] };
    let ([short, long], [a, b]) = (order.map(|side| words[side]), order.map(|side| texts[side].spelling(words[side])));
    if short.choice_bit() & long.choice_bit() != 0 {
        return if short.meaning == long.meaning { Agreement::Typo } else { Agreement::None };
    }
    let is_within = || short.letters & !long.letters == 0 && b.contains(a);
    match (short.kind, long.kind) {
        _ if short.script == Script::Character && long.script == Script::Character => Agreement::None,
        (Kind::Word, Kind::Word) => compare_words((short, a), (long, b)),
        (Kind::Mark, Kind::Word) if b.starts_with(a) => Agreement::Initial,
        (Kind::Mark, Kind::Number) | (Kind::Number, Kind::Mark)
            if [(a, b), (b, a)]
                .iter()
                .any(|(roman, digits)| roman_value(roman).is_some_and(|n| digits.parse() == Ok(n))) =>
        {
            Agreement::Typo
        }
        (Kind::Code, Kind::Code) if is_within() => Agreement::ShortForm,
        (Kind::Number | Kind::Word, Kind::Code) if a.len() > 2 && is_within() => Agreement::Part,
        _ => Agreement::None,
    }
}

fn compare_words((short, a): (&Word, &str), (long, b): (&Word, &str)) -> Agreement {
    let (other_letters, is_subset) = ((short.letters ^ long.letters).count_ones(), short.letters & !long.letters == 0);
    let likeness = || 2.0 * common_subsequence(a.as_bytes(), b.as_bytes()) as f32 / (a.len() + b.len()) as f32;
    let same_start = a.bytes().zip(b.bytes()).take_while(|(x, y)| x == y).count();
    let is_transliterated = short.script != long.script;
    if b.len() > 3 && other_letters <= 4 && within_edits(a, b, 1 + usize::from(a.len() > 8)) {
        Agreement::Typo
    } else if is_subset && abbreviates(a, b)
        || short.is_given_name && long.is_given_name && lexicon::are_nicknames(a, b)
    {
        Agreement::ShortForm
    } else if is_transliterated && short.sound == long.sound {
        if short.sound.len() > 1 { Agreement::Typo } else { Agreement::Similar }
    } else if a.len() > 3
        && (short.sound == long.sound && likeness() >= 0.6 || other_letters <= 5 && likeness() >= 0.75)
    {
        Agreement::Similar
    } else if same_start > 3 && 2 * same_start > a.len()
        || is_subset && a.len() > 3 && b.contains(a)
        || b.len() == 3 && within_edits(a, b, 1)
        || is_transliterated && short.sound.is_near(long.sound)
    {
        Agreement::Part
    } else {
        Agreement::None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::score::plus::text::LegalForms;

    #[test]
    fn each_agreement_has_its_example() {
        for (a, b, expected) in [
            ("KD55X", "KD 55 X", Agreement::Equal),
            ("Ohoi", "Ohio", Agreement::Typo),
            ("N", "North", Agreement::Typo),
            ("NSW", "New South Wales", Agreement::ShortForm),
            ("Intl", "International", Agreement::ShortForm),
            ("Peggy", "Margaret", Agreement::ShortForm),
            ("Mohammed", "Muhamad", Agreement::Similar),
            ("Seun", "Oluwaseun", Agreement::Part),
            ("R", "Rosalind", Agreement::Initial),
            ("Northeastern", "Northwestern", Agreement::None),
            ("12", "1 2", Agreement::None),
        ] {
            let [a, b] = [a, b].map(|text| Text::new(text, &LegalForms::default()));
            let Alignment(links) = Alignment::new([&a, &b]);
            assert!(links.iter().flatten().all(|link| link.agreement == expected), "{}: {links:?}", a.spelled);
        }
    }
}
