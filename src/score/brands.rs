//! Finds a record's brand in the user's list, for the paper's `diffBrand`.

use rustc_hash::FxHashMap;

use super::Record;
use super::vocabulary::Vocabulary;
use crate::text::normalise;

/// A list of brand names. Names that normalise alike are one brand.
#[derive(Clone)]
pub(crate) struct Brands {
    ids: FxHashMap<String, u32>,
    most_words: usize,
}

impl Brands {
    pub(crate) fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Brands {
        let names: Vec<String> = names.into_iter().map(normalise).filter(|name| !name.is_empty()).collect();
        let vocabulary = Vocabulary::new(names.iter().map(String::as_str));
        Brands {
            ids: names.iter().map(|name| (name.clone(), vocabulary.id(name))).collect(),
            most_words: names.iter().map(|name| name.split(' ').count()).max().unwrap_or(0),
        }
    }

    /// The first brand in the title, else the one brand that attributes have as their whole value.
    ///
    /// A wrong brand forbids true matches, so "works with Norvik" in a value does not count, and
    /// attributes that name two brands name none.
    pub(crate) fn of(&self, record: &Record) -> Option<u32> {
        self.first_in(record.text).or_else(|| {
            let values = record.attributes.values().map(normalise);
            let mut named = values.filter_map(|value| self.ids.get(&value).copied());
            let first = named.next()?;
            named.all(|brand| brand == first).then_some(first)
        })
    }

    /// The leftmost brand, and of those that start at one word the longest.
    fn first_in(&self, text: &str) -> Option<u32> {
        let text = normalise(text);
        let words: Vec<&str> = text.split(' ').collect();
        (0..words.len()).find_map(|start| {
            let last_end = words.len().min(start + self.most_words);
            (start + 1..=last_end).rev().find_map(|end| self.ids.get(&words[start..end].join(" ")).copied())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn brand(text: &str, values: &[&str]) -> Option<u32> {
        let attributes = values.iter().map(|value| ("key", value)).collect();
        // Numbered in byte order: norvik 0, orla 1, orla tools 2.
        Brands::new(["Orla Tools", "Orla", "", "Norvik", "NORVIK"]).of(&Record { text, attributes: &attributes })
    }

    #[test]
    fn the_first_and_longest_whole_name_in_the_title_wins() {
        assert_eq!(brand("New ORLA-Tools case for Norvik", &["Norvik"]), Some(2));
        assert_eq!(brand("Saw by Órla", &[]), Some(1));
        assert_eq!(brand("Orlando saw", &[]), None);
        assert_eq!(brand("", &[""]), None);
    }

    #[test]
    fn attributes_count_when_they_name_one_brand() {
        assert_eq!(brand("Saw", &["norvik", "Norvik", "fits Orla"]), Some(0));
        assert_eq!(brand("Saw", &["Norvik", "Orla"]), None);
    }
}
