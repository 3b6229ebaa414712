//! Reads the records of some pairs ahead of their comparison. It changes no score.

use super::columns::Value;
use super::table::{Entry, Table};
use super::text::{Text, Word};
use crate::score::Candidate;

impl Table {
    /// Brings what these pairs will compare into the processor's cache. A comparison waits for one read after the other, and
    /// here those of many records wait together.
    pub(super) fn fetch(&self, pairs: &[Candidate]) {
        fn touch<T>(items: &[T], read: impl Fn(&T) -> usize) -> usize {
            items.first().map_or(0, &read) ^ items.last().map_or(0, &read)
        }
        let each = |read: &dyn Fn(&Entry) -> usize| {
            std::hint::black_box(pairs.iter().fold(0, |all, pair| all ^ read(&self.entries[pair.right])));
        };
        let of_text = |text: &Text| touch(&text.words, Word::len) ^ touch(text.spelled.as_bytes(), |it| (*it).into());
        let values = |entry: &Entry, read: &dyn Fn(&Value) -> usize| {
            entry.cells.iter().fold(0, |all, (_, place)| all ^ read(&self.values[*place as usize].0))
        };
        each(&|entry| entry.names.len() ^ entry.cells.len() ^ entry.words.len());
        each(&|entry| {
            touch(&entry.names, |name| name.grams.len() ^ name.cells.len() ^ name.text.words.len())
                ^ touch(&entry.cells, |cell| cell.0 as usize)
                ^ touch(&entry.words, |word| word.rarity.into())
        });
        each(&|entry| {
            let name = &entry.names[0];
            of_text(&name.text)
                ^ touch(&name.grams, |gram| (*gram).into())
                ^ touch(&name.cells, |cell| cell.0 as usize)
                ^ values(entry, &|value| matches!(value, Value::Words(_)).into())
        });
        each(&|entry| {
            values(entry, &|value| match value {
                Value::Words(text) => text.words.len(),
                Value::Code(text) | Value::Email(text) | Value::Phone(text) => {
                    touch(text.as_bytes(), |it| (*it).into())
                }
                _ => 0,
            })
        });
        each(&|entry| values(entry, &|value| if let Value::Words(text) = value { of_text(text) } else { 0 }));
    }
}
