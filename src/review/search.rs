//! Finds rows by the words of any of their columns.

use rayon::prelude::*;

use crate::groups::least;
use crate::ids::{ClusterId, Id, RowId};
use crate::source::{Row, Rows};
use crate::text::fold;

/// For each row, all of its values without case and accents. Each stands between two line ends.
pub(crate) struct SearchTexts(Vec<Box<str>>);

/// The last digits of a phone number, which are the same however it is written.
fn dialled(value: &str) -> Option<String> {
    let digits: String = value.matches(|c: char| c.is_ascii_digit()).collect();
    let is_number = value.chars().all(|c| c.is_ascii_digit() || "+-()./ ".contains(c));
    digits.get(digits.len().checked_sub(7)?..).filter(|_| is_number).map(|last| format!("\u{260e}{last}"))
}

impl SearchTexts {
    pub(super) fn new(rows: &Rows) -> Self {
        let of_row = |row: &Row| {
            let mut values: Vec<&str> = [&row.text]
                .into_iter()
                .chain(&row.aliases)
                .chain(&row.values)
                .map(|value| &**value)
                .chain(row.attributes.values())
                .map(str::trim)
                .collect();
            let label = format!("{}:{}", rows.source_name(row), row.id);
            values.extend([&*row.id].into_iter().chain((rows.sources.len() > 1).then_some(&*label)));
            let numbers: Vec<String> = values.iter().filter_map(|value| dialled(value)).collect();
            values.extend(numbers.iter().map(String::as_str));
            values.sort_unstable();
            values.dedup();
            fold(&format!("\n{}\n", values.join("\n"))).into()
        };
        Self(rows.rows.par_iter().map(of_row).collect())
    }

    /// Whether a row has every word of a query.
    pub(crate) fn finder(&self, query: &str) -> impl Fn(RowId) -> bool + Sync {
        let (texts, query, number) = (&self.0, fold(query), dialled(query));
        let bare = |word| {
            Some(str::trim_matches(word, |c: char| c.is_ascii_punctuation()))
                .filter(|it| !it.is_empty())
                .unwrap_or(word)
        };
        let mut words: Vec<String> =
            query.split([' ', ',', '\t']).filter(|word| !word.is_empty()).map(bare).map(str::to_owned).collect();
        // The longest word is the likeliest to rule a row out.
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        move |row| {
            words.iter().all(|word| texts[row].contains(word))
                || number.as_ref().is_some_and(|it| texts[row].contains(it))
        }
    }

    /// How many rows have every word of the query, and the first `count` of them. Those come first in which a whole value
    /// is the query, and then those that have it as a phrase. `cluster 12` finds the rows of that cluster first.
    pub(crate) fn search(&self, query: &str, clusters: &[ClusterId], count: usize) -> (usize, Vec<RowId>) {
        let (phrase, has_words) = (fold(query.trim()), self.finder(query));
        let cluster: Option<ClusterId> = phrase.strip_prefix("cluster ").and_then(|id| id.parse().ok());
        let (whole, texts) = (format!("\n{phrase}\n"), &self.0);
        let rank = |row: RowId| match () {
            () if Some(clusters[row]) == cluster => Some((0, row)),
            () if !has_words(row) => None,
            () => Some((3 - u8::from(texts[row].contains(&whole)) - u8::from(texts[row].contains(&phrase)), row)),
        };
        let found: Vec<(u8, RowId)> = (0..texts.len()).into_par_iter().map(RowId::at).filter_map(rank).collect();
        (found.len(), least(found.into_iter(), count, |found| *found).into_iter().map(|(_, row)| row).collect())
    }
}
