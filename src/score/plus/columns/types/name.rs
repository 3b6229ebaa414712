//! A person's name, or a part of it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::level::levels;
use crate::score::plus::spelling::within_edits;
use crate::text::fingerprint;

levels! {
    Equal: "equal", m = 0.76, u = 0.005, close = true;
    MoreWords: "equal but for a further word", m = 0.03, u = 0.0005, close = true;
    Typo: "one letter apart", m = 0.07, u = 0.002, close = true;
    Sound: "another spelling", m = 0.025, u = 0.002, close = true;
    Nickname: "a nickname or short form", m = 0.03, u = 0.002, close = true;
    Swapped: "in another name column", m = 0.015, u = 0.001, close = true;
    Initial: "the same initial", m = 0.03, u = 0.01, close = false;
    Similar: "similar", m = 0.015, u = 0.01, close = false;
    Different: "different", m = 0.025, u = 0.9675, close = false;
}

const TITLES: [&str; 9] = ["dr", "dame", "miss", "mr", "mrs", "ms", "prof", "rev", "sir"];
/// The least Jaro-Winkler similarity of two names that are called similar.
const SIMILAR: f64 = 0.84;

/// For each given name or nickname, the lines of the list that have it.
static NICKNAMES: LazyLock<FxHashMap<&str, Vec<u16>>> = LazyLock::new(|| {
    let mut lines_of: FxHashMap<&str, Vec<u16>> = FxHashMap::default();
    for (number, line) in (0..).zip(include_str!("nicknames.txt").lines().filter(|line| !line.starts_with('#'))) {
        line.split(' ').for_each(|name| lines_of.entry(name).or_default().push(number));
    }
    lines_of
});

struct Word {
    letters: Box<str>,
    sound: u64,
    nickname_lines: &'static [u16],
}

pub(crate) struct Name {
    /// The hash of its letters, without spaces.
    pub key: u64,
    words: Box<[Word]>,
}

/// The words of a name in lower-case ASCII, without titles.
pub(crate) fn words(text: &str) -> Vec<String> {
    let ascii = any_ascii::any_ascii(text).to_ascii_lowercase().replace(['\'', '`'], "");
    let words = ascii.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty() && !TITLES.contains(word)).map(str::to_owned).collect()
}

pub(crate) fn is_given_name(word: &str) -> bool {
    word.len() > 2 && NICKNAMES.contains_key(word)
}

/// The consonants of a name, with those made equal that transliterations exchange, as in Mohammed and Muhammad.
fn sound(word: &str) -> u64 {
    let mut consonants = String::new();
    for (place, letter) in word.replace("ph", "f").replace("kh", "h").replace("dj", "j").chars().enumerate() {
        let class = match letter {
            'a' | 'e' | 'i' | 'o' | 'u' | 'y' | 'j' if place == 0 => 'a',
            'a' | 'e' | 'i' | 'o' | 'u' | 'y' | 'j' => continue,
            'h' if place > 0 => continue,
            'c' | 'q' => 'k',
            'z' => 's',
            'w' | 'f' => 'v',
            'd' if place > 0 => 't',
            other => other,
        };
        if !consonants.ends_with(class) {
            consonants.push(class);
        }
    }
    fingerprint(&consonants)
}

impl Word {
    fn compare(&self, other: &Self) -> Agreement {
        let (short, long) = if self.letters.len() <= other.letters.len() { (self, other) } else { (other, self) };
        let (a, b) = (&*short.letters, &*long.letters);
        if a == b {
            Agreement::Equal
        } else if a.len() == 1 {
            if b.starts_with(a) { Agreement::Initial } else { Agreement::Different }
        } else if b.len() > 2 && within_edits(a, b, 1) {
            Agreement::Typo
        } else if self.nickname_lines.iter().any(|line| other.nickname_lines.contains(line)) || b.starts_with(a) {
            Agreement::Nickname
        } else if a.len() > 3 && self.sound == other.sound && within_edits(a, b, 1 + b.len() / 3) {
            Agreement::Sound
        } else if a.len() > 2
            && (a.len() > 4 && within_edits(a, b, 2) || a[..1] == b[..1] && strsim::jaro_winkler(a, b) >= SIMILAR)
        {
            Agreement::Similar
        } else {
            Agreement::Different
        }
    }
}

impl Name {
    /// A name of more words, or a word of more letters, is cut there, so that a comparison takes bounded time.
    const MOST: (usize, usize) = (8, 24);

    pub(super) fn parse(text: &str) -> Option<Self> {
        let words = words(text);
        let word = |letters: &String| Word {
            sound: sound(letters),
            nickname_lines: NICKNAMES.get(letters.as_str()).map_or(&[], Vec::as_slice),
            letters: letters[..letters.len().min(Self::MOST.1)].into(),
        };
        let key = fingerprint(&words.concat());
        (!words.is_empty()).then(|| Self { key, words: words.iter().take(Self::MOST.0).map(word).collect() })
    }

    /// Each word of the shorter name takes its best partner, and the worst of those decides.
    pub(super) fn compare(&self, other: &Self) -> Agreement {
        if self.key == other.key {
            return Agreement::Equal;
        }
        let covered = |own: &Self, other: &Self| {
            let best = |word: &Word| other.words.iter().map(|partner| word.compare(partner)).min();
            own.words.iter().filter_map(best).max().unwrap_or(Agreement::Different)
        };
        let level = match (self.words.len(), other.words.len()) {
            (1, 1) => covered(self, other),
            (own, others) if own == others => covered(self, other).max(covered(other, self)),
            (own, others) if own < others => covered(self, other),
            _ => covered(other, self),
        };
        level.max(Agreement::MoreWords)
    }

    pub(crate) fn is_initial(&self) -> bool {
        self.words.iter().all(|word| word.letters.len() == 1)
    }
}
