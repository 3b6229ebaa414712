//! Finds rows by the words of any of their columns.

use rayon::prelude::*;

use crate::groups::least;
use crate::ids::{ClusterId, Id, RowId};
use crate::source::{Row, Rows};
use crate::text::fold;

/// For each row, all of its values without case and accents. Each stands between two line ends.
pub(crate) struct SearchTexts(Vec<Box<str>>);

impl SearchTexts {
    pub(super) fn new(rows: &Rows) -> Self {
        let of_row = |row: &Row| {
            let attributes = row.attributes.iter().map(|(_, value)| value);
            let mut values: Vec<&str> = [&row.text]
                .into_iter()
                .chain(&row.aliases)
                .chain(&row.values)
                .chain(attributes)
                .map(|value| value.trim())
                .collect();
            let label = format!("{}:{}", rows.source_name(row), row.id);
            values.extend([&*row.id].into_iter().chain((rows.sources.len() > 1).then_some(&*label)));
            values.sort_unstable();
            values.dedup();
            fold(&format!("\n{}\n", values.join("\n"))).into()
        };
        Self(rows.rows.par_iter().map(of_row).collect())
    }

    /// Whether a row has every word of a query.
    pub(crate) fn finder(&self, query: &str) -> impl Fn(RowId) -> bool + Sync {
        let (texts, mut words) = (&self.0, fold(query).split_whitespace().map(str::to_owned).collect::<Vec<_>>());
        // The longest word is the likeliest to rule a row out.
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        move |row| words.iter().all(|word| texts[row].contains(word))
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
