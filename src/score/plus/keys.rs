//! The blocking keys of a record, by which it finds the records that the join of the texts may miss. They are part of the
//! stored format.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::names::{names, rewritten};
use super::text::{Kind, LegalForms, Text, Word};
use crate::groups::least;
use crate::score::{Origin, Record};
use crate::text::{Synonyms, fingerprint, normalise};
use crate::value::is_dummy;

/// A key that more records have is not used.
pub(crate) const MOST_HOLDERS: usize = 64;
/// This many of a name's first words make keys, and this many of a record's values. Of the values, the first few also make
/// keys in pairs, since a birth year and a surname may be rare only together.
const MOST_WORDS: usize = 16;
const MOST_VALUES: usize = 12;
const PAIRED_VALUES: usize = 5;
/// A name of at most this many letters is found one edit away. A longer one keeps a word or most of its 3-grams.
const SHORT_NAME: usize = 9;
/// The sound of a name of at most this many words is cut into runs of one consonant more.
const SOUND_RUN: usize = 4;

pub(crate) type Key = u32;

/// Keeps the kinds of key apart.
#[derive(Clone, Copy)]
enum Space {
    Word,
    Letters,
    Shortened,
    Sound,
    SoundRun,
    Pair,
}

fn key(space: Space, hash: u64) -> Key {
    ((hash.rotate_left(3) ^ space as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as Key
}

fn pair(a: Key, b: Key) -> Key {
    key(Space::Pair, u64::from(a.min(b)) << 32 | u64::from(a.max(b)))
}

/// Adds the keys of a name, and returns those that are paired with values.
fn add_name(name: &Text, with_sounds: bool, keys: &mut Vec<Key>) -> Vec<Key> {
    let words: Vec<&Word> = name.content().take(MOST_WORDS).collect();
    let of_word = |word: &Word| key(Space::Word, word.hash.into());
    let of_sound =
        |word: &Word| if word.kind == Kind::Word { key(Space::Sound, word.sound.0.into()) } else { of_word(word) };
    keys.extend(words.iter().map(|word| of_word(word)));
    keys.extend(words.windows(2).map(|two| pair(of_sound(two[0]), of_sound(two[1]))));

    let core: Vec<&Word> = words.iter().copied().filter(|word| !word.is_aside).collect();
    let whole: String = core.iter().map(|word| name.spelling(word)).collect();
    let mut spellings = vec![whole.clone()];
    // An acronym has the key of a name that is that one word. It may leave out the small words.
    for least in [1, 4].into_iter().filter(|_| core.len() > 1) {
        let long = core.iter().filter(|word| word.len() >= least);
        spellings.push(long.filter_map(|word| name.spelling(word).chars().next()).collect());
    }
    spellings.extend(
        words.iter().filter(|word| words.len() <= 2 && word.len() <= 5).map(|word| name.spelling(word).to_owned()),
    );
    spellings.retain(|letters| letters.len() > 1);
    let mut paired: Vec<Key> = spellings.iter().map(|letters| key(Space::Letters, fingerprint(letters))).collect();
    keys.extend(&paired);
    if (3..=SHORT_NAME).contains(&whole.len()) {
        let shortened = (0..=whole.len()).map(|at| [&whole[..at], whole.get(at + 1..).unwrap_or_default()].concat());
        keys.extend(shortened.map(|letters| key(Space::Shortened, fingerprint(&letters))));
    }
    if with_sounds && (words.len() <= SOUND_RUN || !name.is_latin()) {
        keys.extend(words.iter().map(|word| of_sound(word)));
        let mut sound: Vec<u8> =
            [0].into_iter().chain(words.iter().flat_map(|word| word.sound.classes())).chain([0]).collect();
        sound.dedup();
        let run = |run: &[u8]| key(Space::SoundRun, run.iter().fold(0, |all, class| all << 8 | u64::from(*class)));
        keys.extend(sound.windows(SOUND_RUN + 1).take(MOST_WORDS).map(run));
    }
    paired.truncate(if words.len() > 2 { 3 } else { 1 });
    paired.extend(words.first().into_iter().chain(words.last()).map(|word| of_sound(word)));
    paired
}

/// A value is read without its column, which another source may call otherwise. A long number counts by its last digits,
/// since a phone number may lack its first ones.
fn value_key(value: &str) -> Option<Key> {
    let value = normalise(value).replace(' ', "");
    let is_long_number = value.len() > 8 && value.bytes().all(|byte| byte.is_ascii_digit());
    let kept = if is_long_number { &value[value.len() - 8..] } else { &value };
    (!kept.is_empty()).then(|| key(Space::Word, super::text::word_hash(kept).into()))
}

/// The keys of a record, in order: the words of its names, their sounds, acronyms and single edits, its values, and pairs
/// of those. Names in other scripts are transliterated first, and meet Latin ones by the keys that are added `with_sounds`.
pub(crate) fn keys(record: &Record, origin: &Origin, synonyms: Option<&Synonyms>, with_sounds: bool) -> Vec<Key> {
    let values = record.attributes.values().map(|value| rewritten(value, synonyms)).filter(|value| !is_dummy(value));
    let mut keys: Vec<Key> =
        values.filter(|value| value.len() <= 100).filter_map(|it| value_key(&it)).take(MOST_VALUES).collect();
    let mut paired: Vec<Key> = keys.iter().copied().take(PAIRED_VALUES).collect();
    let values = paired.len();
    for (place, parts) in names(record, origin, synonyms).into_iter().enumerate() {
        let own = add_name(&Text::new(&parts.join(" "), &LegalForms::default()), with_sounds, &mut keys);
        paired.extend(own.into_iter().filter(|_| place == 0));
    }
    keys.extend(
        (0..values)
            .flat_map(|value| paired[value + 1..].iter().map(|other| pair(paired[value], *other)).collect::<Vec<_>>()),
    );
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// The `count` holders that share most with a record. `postings` has, for each of the record's keys, those that have it.
pub(crate) fn likeliest<Holder: Copy + Ord + std::hash::Hash, Holders: ExactSizeIterator<Item = Holder>>(
    postings: impl Iterator<Item = Holders>,
    count: usize,
    is_wanted: impl Fn(Holder) -> bool,
) -> Vec<Holder> {
    let mut shared: FxHashMap<Holder, u32> = FxHashMap::default();
    for holders in postings.filter(|holders| (1..=MOST_HOLDERS).contains(&holders.len())) {
        let rarity = (8 * MOST_HOLDERS / holders.len()).ilog2();
        holders.for_each(|holder| *shared.entry(holder).or_default() += rarity);
    }
    let ranked = least(shared.into_iter().filter(|(it, _)| is_wanted(*it)), count, |(holder, shared)| {
        (Reverse(*shared), *holder)
    });
    ranked.into_iter().map(|(holder, _)| holder).collect()
}
