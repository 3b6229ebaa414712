//! The blocking keys by which a name finds those that its q-grams may not: by whole words in the scorer's spelling, by an
//! acronym, or one edit away. They are part of the stored format.

use rustc_hash::FxHashMap;

use super::terms::{Kind, LONGEST_ACRONYM, Term, Terms};
use crate::score::Record;
use crate::text::{fingerprint, normalise};

/// A key that more names have is not used.
pub(crate) const MOST_HOLDERS: usize = 100;
/// So many of a name's first terms make keys.
const MOST_TERMS: usize = 32;
/// A name of at most so many letters is found one edit away, and so is a single word of at most so many. Any other keeps
/// a word or enough of its q-grams.
const SHORT_NAME: (usize, usize) = (8, 20);
/// An acronym is a key with each of so many attributes too, since it is often too common on its own.
const ACRONYM_ATTRIBUTES: usize = 3;

/// Keeps the kinds of key apart.
#[derive(Clone, Copy)]
enum Space {
    Letters = 1,
    Initials,
    Shortened,
}

/// A key, and how much of a name it stands for, in 255ths.
pub(crate) type Key = (u64, u8);

fn key(space: Space, letters: &str) -> u64 {
    fingerprint(letters).wrapping_add(space as u64)
}

struct Keys<'a> {
    name: &'a Terms,
    record: Record<'a>,
    found: Vec<Key>,
}

impl<'a> Keys<'a> {
    /// The keys that a listed name and a query have alike: each word, each two in a row, and the whole.
    fn new(name: &'a Terms, record: Record<'a>) -> Self {
        let words: Vec<&str> = name.content().take(MOST_TERMS).map(|term| name.text(term)).collect();
        let runs = words.chunks(1).chain(words.windows(2));
        let mut found: Vec<Key> =
            runs.map(|run| (key(Space::Letters, &run.concat()), (255 * run.len() / words.len()) as u8)).collect();
        let whole: String = name.core().take(MOST_TERMS).map(|term| name.text(term)).collect();
        found.extend((!whole.is_empty()).then(|| (key(Space::Letters, &whole), u8::MAX)));
        if (3..=if words.len() > 1 { SHORT_NAME.0 } else { SHORT_NAME.1 }).contains(&whole.chars().count()) {
            let shortened = whole.char_indices().map(|(at, c)| [&whole[..at], &whole[at + c.len_utf8()..]].concat());
            found.extend(shortened.chain([whole.clone()]).map(|letters| (key(Space::Shortened, &letters), u8::MAX)));
        }
        Self { name, record, found }
    }

    /// The name's initials, with all of its small words, with some and with none.
    fn acronyms(&self) -> impl Iterator<Item = String> + use<'a> {
        let name = self.name;
        let choices: [fn(&Term) -> bool; 4] = [
            |term| !term.is_aside,
            |term| !term.is_aside && term.kind != Kind::StopWord,
            |term| term.span.len() >= 3 && !term.is_aside && term.kind != Kind::StopWord,
            |term| !term.is_minor(),
        ];
        let initials = move |is_used: fn(&Term) -> bool| {
            name.terms.iter().filter(|term| is_used(term)).filter_map(|term| name.text(term).chars().next()).collect()
        };
        choices.into_iter().map(initials).filter(|initials: &String| (2..=LONGEST_ACRONYM).contains(&initials.len()))
    }

    fn add_initials(&mut self, letters: &str) {
        let values =
            self.record.attributes.iter().take(ACRONYM_ATTRIBUTES).map(|(_, value)| fingerprint(&normalise(value)));
        self.found
            .extend(values.chain([0]).map(|value| (key(Space::Initials, letters) ^ value.rotate_left(21), u8::MAX)));
    }

    fn finish(mut self) -> Vec<Key> {
        self.found.sort_unstable_by_key(|(key, share)| (*key, std::cmp::Reverse(*share)));
        self.found.dedup_by_key(|(key, _)| *key);
        self.found
    }
}

/// The keys under which a name is found.
pub(crate) fn of_listed(record: Record) -> Vec<Key> {
    let name = Terms::new(record.text);
    let mut keys = Keys::new(&name, record);
    keys.acronyms().for_each(|acronym| keys.add_initials(&acronym));
    keys.finish()
}

/// The keys by which a text searches.
pub(crate) fn of_query(record: Record) -> Vec<u64> {
    let name = Terms::new(record.text);
    let mut keys = Keys::new(&name, record);
    keys.found
        .extend(keys.acronyms().filter(|acronym| acronym.len() > 2).map(|acronym| (key(Space::Letters, &acronym), 0)));
    if name.core().count() <= 2 {
        let short = name.core().filter(|term| term.span.len() <= LONGEST_ACRONYM);
        short.for_each(|term| keys.add_initials(name.text(term)));
    }
    keys.finish().into_iter().map(|(key, _)| key).collect()
}

/// The `count` names that share most with a query. `postings` has, for each of its keys, the names that have the key.
pub(crate) fn likeliest<'a, Name: Copy + Ord + std::hash::Hash + 'a>(
    postings: impl Iterator<Item = &'a [(Name, u8)]>,
    count: usize,
) -> Vec<Name> {
    let mut shared: FxHashMap<Name, u32> = FxHashMap::default();
    for holders in postings.filter(|holders| (1..=MOST_HOLDERS).contains(&holders.len())) {
        let rarity = (16 * MOST_HOLDERS / holders.len()).ilog2();
        holders.iter().for_each(|(name, share)| *shared.entry(*name).or_default() += rarity * (64 + u32::from(*share)));
    }
    let ranked = crate::groups::least(shared.into_iter(), count, |(name, shared)| (std::cmp::Reverse(*shared), *name));
    ranked.into_iter().map(|(name, _)| name).collect()
}
