//! The records as the scorer compares them, with the rarity of each word and value.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::columns::{Layout, Role, Value};
use super::names::{content_hash, names, rewritten};
use super::text::{Kind, LegalForms, Text, Word};
use crate::groups::Groups;
use crate::ids::{Id, RecordId};
use crate::meaning::Vector;
use crate::memory;
use crate::score::{Input, JobSize};
use crate::text::{fingerprint, normalise};
use crate::value::is_dummy;

/// Rarity is computed as if the table had this many further records, since a few rows show little of what is common.
pub(super) const PRIOR_RECORDS: f32 = 200.0;
/// Two records have whatever a pair shares, so a lower count would say nothing more. Only higher counts are stored.
pub(super) const LEAST_COUNT: u32 = 2;
/// A record keeps this many of the words of its attributes, the rarest ones, so that a pair takes bounded time.
const MOST_ATTRIBUTE_WORDS: usize = 160;
/// Records are read in chunks of this many, so that their cells are never all in memory twice.
const CHUNK: usize = 1 << 14;
/// Where memory is short, only the values of this many first records are shared with later chunks. Any other is rare, and is
/// kept once for each chunk, so that scoring a range of records reads only a range of the values.
const SHARING_RECORDS: usize = 8 * CHUNK;

/// What is counted, each by the number of records that have it.
#[derive(Clone, Copy)]
pub(super) enum Counted {
    NameWord(u32),
    AttributeWord(u32),
    Gram(u16),
    Name(u64),
    Value(usize, u64),
}

impl Counted {
    pub(super) fn key(self) -> u64 {
        match self {
            Self::NameWord(hash) => 1 << 32 | u64::from(hash),
            Self::AttributeWord(hash) => 2 << 32 | u64::from(hash),
            Self::Gram(gram) => 3 << 32 | u64::from(gram),
            Self::Name(key) => key,
            Self::Value(column, key) => (key.rotate_left(17) ^ (column as u64 + 1)).wrapping_mul(0x9E37_79B9_7F4A_7C15),
        }
    }
}

pub(crate) type Counts = FxHashMap<u64, u32>;

/// A column, and the place of its value in [`Table::values`].
pub(super) type Cell = (u32, u32);

/// A record's text or one of its aliases.
pub(super) struct Name {
    pub text: Text,
    /// The distinct 3-grams of its words, in order.
    pub grams: Box<[u16]>,
    /// The sum of the squares of their weights.
    pub gram_norm: f32,
    /// The number of records that have this name.
    pub count: u32,
    /// How far its commonest letter is from the share that any language gives a letter, from 0 to 1.
    pub monotony: f32,
    /// The place of the word that is the given name, or else of the first word.
    pub head: u32,
    /// Its `--on` columns, if there are several.
    pub cells: Box<[Cell]>,
}

#[derive(Clone, Copy)]
pub(super) struct AttributeWord {
    pub hash: u32,
    /// In 255ths.
    pub rarity: u8,
    pub is_code: bool,
    /// Whether it stands in prose, or under a key that is no column. No comparison level says much of such a word.
    pub is_loose: bool,
}

pub(super) struct Entry {
    /// The text comes first, and then the aliases.
    pub names: Box<[Name]>,
    /// Its attributes, in the order of the columns.
    pub cells: Box<[Cell]>,
    /// The distinct words of all its attributes, in the order of their hashes.
    pub words: Box<[AttributeWord]>,
    /// The hash of the text without case, accents, spacing and punctuation.
    pub text_key: u64,
    /// The hash of the attributes that are no columns.
    pub loose_key: u64,
    pub sample_hash: u64,
    pub is_query: bool,
}

pub(crate) struct Table {
    pub(super) layout: Layout,
    pub(super) entries: Vec<Entry>,
    /// Records of one thing, such as the rows of a stored cluster, have the same identity and are no rivals.
    pub(super) identities: Vec<u64>,
    /// The values of the columns, each with the number of records that have it.
    pub(super) values: Vec<(Value, u32)>,
    /// Under `--meaning`, the embeddings of each record.
    pub(super) meanings: Vec<Box<[Vector]>>,
    pub gram_weights: Vec<f32>,
    /// The number of records that rarities refer to.
    pub size: f32,
    /// It is set if the records are only a sample.
    pub(super) job_size: Option<JobSize>,
    pub exclusive: Groups<RecordId, u32>,
    pub is_lookup: bool,
    pub within_sources: bool,
    pub(super) is_narrowed: bool,
}

/// Three letters or digits as one number. A word is padded at both ends.
fn grams(text: &Text) -> Box<[u16]> {
    let code = |byte: u8| match byte {
        b'a'..=b'z' => u16::from(byte - b'a') + 1,
        b'0'..=b'9' => u16::from(byte - b'0') + 27,
        _ => 37,
    };
    let of_word = |word| {
        let codes = text.spelling(word).bytes().map(code).chain([0]);
        let grams = codes.scan(0, |gram, code| {
            *gram = *gram % (38 * 38) * 38 + code;
            Some(*gram)
        });
        grams.skip(1)
    };
    let mut grams: Vec<u16> = text.content().flat_map(of_word).collect();
    grams.sort_unstable();
    grams.dedup();
    grams.into()
}

impl Name {
    fn new(parts: &[impl AsRef<str>], layout: &Layout) -> Self {
        let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
        let given = if parts.len() == layout.in_text() { layout.given_name } else { 0 };
        let text = Text::new(&[&parts[given..], &parts[..given]].concat().join(" "), &layout.legal_forms);
        let is_name = |word: &Word| word.is_content() && word.choice_bit() == 0 || word.kind == Kind::Mark;
        let first = text.words.iter().position(Word::is_content).unwrap_or(0);
        // "Okafor, Ines" has the surname first.
        let after_comma = text.words.iter().enumerate().skip(first + 1).find(|(_, word)| word.starts_phrase);
        let after_comma =
            after_comma.filter(|(_, word)| layout.person > 0.5 && parts.len() == 1 && is_name(word) && !word.is_aside);
        let head = after_comma.map_or(first, |(place, _)| place) as u32;
        let mut letters = [0_u32; 26];
        text.spelled.bytes().filter(u8::is_ascii_lowercase).for_each(|letter| letters[usize::from(letter - b'a')] += 1);
        let commonest = letters.into_iter().max().unwrap_or(0) as f32 / (letters.iter().sum::<u32>() + 3) as f32;
        Self {
            monotony: (3.0 * commonest - 1.0).clamp(0.0, 1.0),
            grams: grams(&text),
            text,
            gram_norm: 0.0,
            count: 0,
            head,
            cells: Box::default(),
        }
    }
}

impl Table {
    /// Reads the records. They have no rarities until [`Self::weigh`].
    pub(super) fn new(input: &Input, layout: Layout) -> Self {
        let (mut entries, mut values) = (Vec::with_capacity(input.records.len()), Vec::new());
        let mut identities = Vec::with_capacity(input.records.len());
        let mut places: FxHashMap<u64, Option<u32>> = FxHashMap::default();
        let cell_key = |column: u32, cell: &str| Counted::Value(column as usize, fingerprint(cell)).key();
        for start in (0..input.records.len()).step_by(CHUNK) {
            let records = (start..input.records.len().min(start + CHUNK)).into_par_iter().map(RecordId::at);
            let mut read: Vec<_> = records.map(|it| Entry::read(input, &layout, it)).collect();
            let cells = read.iter().flat_map(|(_, cells, _)| cells.iter().flatten());
            let is_new = |(column, cell): &&(u32, String)| {
                let known = places.len();
                places.entry(cell_key(*column, cell)).or_default();
                places.len() > known
            };
            let new: Vec<&(u32, String)> = cells.filter(is_new).collect();
            let parse = |(column, cell): &&(u32, String)| Value::parse(cell, layout.columns[*column as usize].kind);
            for ((column, cell), value) in new.iter().zip(new.par_iter().map(parse).collect::<Vec<_>>()) {
                places.insert(cell_key(*column, cell), value.is_some().then_some(values.len() as u32));
                values.extend(value.map(|value| (value, 0)));
            }
            let is_private = start >= SHARING_RECORDS && memory::is_short();
            let private =
                Vec::from_iter(new.iter().filter(|_| is_private).map(|(column, cell)| cell_key(*column, cell)));
            read.par_iter_mut().for_each(|(entry, cells, _)| {
                let placed = |(column, cell): &(u32, String)| Some((*column, places[&cell_key(*column, cell)]?));
                let mut placed = cells.iter().map(|cells| cells.iter().filter_map(placed).collect());
                entry.cells = placed.next().unwrap_or_default();
                entry.names.iter_mut().zip(placed).for_each(|(name, cells)| name.cells = cells);
                entry.add_words_of_cells(&layout, &values);
            });
            private.iter().for_each(|key| _ = places.remove(key));
            identities.extend(read.iter().map(|(.., identity)| identity));
            entries.extend(read.into_iter().map(|(entry, ..)| entry));
        }
        let (exclusive, is_lookup, within_sources) =
            (input.exclusive.clone(), input.is_lookup, input.schema.within_sources);
        let has_meanings = input.origins.iter().any(|origin| !origin.meanings.is_empty());
        let meanings = input.origins.iter().filter(|_| has_meanings).map(|origin| origin.meanings.into()).collect();
        Self {
            layout,
            entries,
            identities,
            values,
            meanings,
            gram_weights: Vec::new(),
            size: 0.0,
            job_size: input.job_sizes.first().copied(),
            exclusive,
            is_lookup,
            within_sources,
            is_narrowed: input.schema.is_narrowed,
        }
    }

    /// The keys of all that a record has, each once.
    pub(super) fn counted(&self, entry: &Entry) -> Vec<u64> {
        let of_cell = |&(column, place): &Cell| Counted::Value(column as usize, self.values[place as usize].0.key());
        let mut all: Vec<Counted> = entry.words.iter().map(|word| Counted::AttributeWord(word.hash)).collect();
        all.extend(entry.cells.iter().map(of_cell));
        for name in &entry.names {
            all.extend(name.text.content().map(|word| Counted::NameWord(word.hash)));
            all.extend(name.grams.iter().map(|gram| Counted::Gram(*gram)).chain([Counted::Name(name.text.key)]));
            all.extend(name.cells.iter().map(of_cell));
        }
        let mut keys: Vec<u64> = all.into_iter().map(Counted::key).collect();
        if entry.names.len() > 1 {
            keys.sort_unstable();
            keys.dedup();
        }
        keys
    }

    /// The number of records that have each word, gram, name and value.
    pub(super) fn count(&self) -> Counts {
        let mut counts = Counts::default();
        for entries in self.entries.chunks(CHUNK) {
            let keys: Vec<Vec<u64>> = entries.par_iter().map(|entry| self.counted(entry)).collect();
            keys.into_iter().flatten().for_each(|key| *counts.entry(key).or_default() += 1);
        }
        counts
    }

    /// Gives everything its rarity, by the `counts` of a table of this many `records`.
    pub(super) fn weigh(&mut self, counts: &Counts, records: f32) {
        self.size = records + PRIOR_RECORDS;
        let count = |counted: Counted| counts.get(&counted.key()).map_or(LEAST_COUNT, |count| LEAST_COUNT.max(*count));
        let (size, most) = (self.size, (self.size / LEAST_COUNT as f32).ln());
        let rarity = |counted| ((size / count(counted) as f32).ln() / most).max(0.01);
        let weigh_words = |text: &mut Text, counted: fn(u32) -> Counted| {
            text.words
                .iter_mut()
                .filter(|word| word.is_content())
                .for_each(|word| word.rarity = rarity(counted(word.hash)));
        };
        self.gram_weights = vec![0.0; 38 * 38 * 38];
        let mut column_of = vec![0; self.values.len()];
        for entry in &self.entries {
            let cells = entry.names.iter().flat_map(|name| &name.cells).chain(&entry.cells);
            cells.for_each(|(column, place)| column_of[*place as usize] = *column as usize);
            for &gram in entry.names.iter().flat_map(|name| &name.grams) {
                if self.gram_weights[usize::from(gram)] == 0.0 {
                    self.gram_weights[usize::from(gram)] = rarity(Counted::Gram(gram)).powi(2);
                }
            }
        }
        self.values.par_iter_mut().zip(column_of).for_each(|((value, records), column)| {
            *records = count(Counted::Value(column, value.key()));
            if let Value::Words(text) = value {
                let is_name = self.layout.columns[column].role == Role::Name;
                weigh_words(text, if is_name { Counted::NameWord } else { Counted::AttributeWord });
            }
        });
        self.entries.par_iter_mut().for_each(|entry| {
            for name in &mut entry.names {
                weigh_words(&mut name.text, Counted::NameWord);
                name.gram_norm = name.grams.iter().map(|gram| self.gram_weights[usize::from(*gram)]).sum();
                name.count = count(Counted::Name(name.text.key));
            }
            entry
                .words
                .iter_mut()
                .for_each(|word| word.rarity = (255.0 * rarity(Counted::AttributeWord(word.hash))) as u8);
            if entry.words.len() > MOST_ATTRIBUTE_WORDS {
                entry.words.sort_unstable_by_key(|word| (u8::MAX - word.rarity, word.hash));
                entry.words = entry.words[..MOST_ATTRIBUTE_WORDS].into();
                entry.words.sort_unstable_by_key(|word| word.hash);
            }
        });
    }

    /// How far the rarities are a guess because the table has few records, from 0 to 1.
    pub(super) fn smallness(&self) -> f32 {
        (2.0 * PRIOR_RECORDS / self.size).min(1.0)
    }

    /// Whether a record is looked up in a list.
    pub(super) fn is_query(&self, record: RecordId) -> bool {
        self.is_lookup && self.entries[record].is_query
    }

    /// Whether a uniqueness rule keeps two records out of one cluster, so that a third can match only one of them.
    pub(super) fn are_rivals(&self, a: RecordId, b: RecordId) -> bool {
        let are_listed = self.is_lookup && !self.is_query(a) && !self.is_query(b);
        (are_listed || self.exclusive.get(a).iter().any(|key| self.exclusive.get(b).contains(key)))
            && self.identities[a] != self.identities[b]
    }

    /// Whether a record can have rivals.
    pub(super) fn is_unique(&self, record: RecordId) -> bool {
        if self.is_lookup { !self.is_query(record) } else { !self.exclusive.get(record).is_empty() }
    }
}

impl Entry {
    /// Returns a record without its cells, the texts of those (first of the attributes, and then of each name), and its identity.
    fn read(input: &Input, layout: &Layout, record: RecordId) -> (Self, Vec<Vec<(u32, String)>>, u64) {
        let (own, origin) = (&input.records[record], &input.origins[record]);
        let all_names = names(own, origin, input.synonyms);
        let attributes = (0..).zip(&layout.columns).filter_map(|(place, column)| {
            Some((place, rewritten(&column.cell(input, record)?, input.synonyms).into_owned()))
        });
        let mut cells: Vec<Vec<(u32, String)>> = vec![attributes.collect()];
        for parts in all_names.iter().filter(|parts| parts.len() == layout.in_text()) {
            cells.push((0..).zip(parts.iter().map(|part| part.to_string())).collect());
        }
        let columns = || layout.columns.iter().chain(layout.unused.iter().map(|(column, _)| column));
        let loose = own
            .attributes
            .iter()
            .filter(|(key, value)| !columns().any(|column| column.has_key(origin.source, key)) && !is_dummy(value));
        let (mut words, mut loose_key) = (Vec::new(), 0_u64);
        for (_, value) in loose {
            let text = Text::new(&rewritten(value, input.synonyms), &LegalForms::default());
            words.extend(text.content().map(|word| AttributeWord::new((word.hash, word.kind), true)));
            loose_key = loose_key.wrapping_add(text.key);
        }
        let names: Box<[Name]> = all_names.iter().map(|parts| Name::new(parts, layout)).collect();
        let values =
            cells[0].iter().fold(0, |hash: u64, (_, cell)| hash.rotate_left(5) ^ fingerprint(&normalise(cell)));
        let signs: String = own.text.matches(['+', '#']).collect();
        let identity = origin.cluster.map_or(names[0].text.key ^ values, |cluster| cluster.0.into());
        let entry = Self {
            text_key: names[0].text.key ^ fingerprint(&(normalise(own.text).replace(' ', "") + &signs)),
            names,
            loose_key,
            cells: Box::default(),
            words: words.into(),
            sample_hash: content_hash(own),
            is_query: origin.is_query,
        };
        (entry, cells, identity)
    }

    fn add_words_of_cells(&mut self, layout: &Layout, values: &[(Value, u32)]) {
        let mut words = std::mem::take(&mut self.words).into_vec();
        for (column, place) in &self.cells {
            let is_loose = layout.columns[*column as usize].role == Role::Prose;
            match &values[*place as usize].0 {
                Value::Words(text) => {
                    words.extend(text.content().map(|it| AttributeWord::new((it.hash, it.kind), is_loose)))
                }
                value => words.extend(value.as_word().map(|word| AttributeWord::new(word, false))),
            }
        }
        words.sort_unstable_by_key(|word| (word.hash, !word.is_loose, word.is_code));
        words.dedup_by_key(|word| word.hash);
        self.words = words.into();
    }

    pub(super) fn attribute_word(&self, hash: u32) -> Option<&AttributeWord> {
        self.words.binary_search_by_key(&hash, |word| word.hash).ok().map(|place| &self.words[place])
    }
}

impl AttributeWord {
    fn new((hash, kind): (u32, Kind), is_loose: bool) -> Self {
        Self { hash, rarity: 0, is_code: kind == Kind::Code, is_loose }
    }
}

/// The items that two sorted lists share.
pub(super) fn shared<'a, T, Key: Ord>(
    mut a: &'a [T],
    mut b: &'a [T],
    key: impl Fn(&T) -> Key,
) -> impl Iterator<Item = (&'a T, &'a T)> {
    std::iter::from_fn(move || {
        loop {
            let (x, y) = (a.first()?, b.first()?);
            let (own, other) = (key(x), key(y));
            (a, b) = (&a[usize::from(own <= other)..], &b[usize::from(other <= own)..]);
            if own == other {
                return Some((x, y));
            }
        }
    })
}
