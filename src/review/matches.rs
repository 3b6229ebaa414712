//! The review of `--emit matches`: each row of the first source has one match in the second, or none.

use std::collections::BTreeSet;

use super::{Effect, Session};
use crate::error::Result;
use crate::groups::{clusters_by, least};
use crate::ids::{Id, RowId};
use crate::pipeline::matches::{BestMatch, best};
use crate::rules::Judged;

/// A row is shown with this many rows of the list.
const CHOICES: usize = 4;

impl Session<'_> {
    pub(crate) fn matches(&self) -> Vec<Option<BestMatch>> {
        let (divided, clusters) = (self.dataset().divided(), clusters_by(self.clusters.of_row.iter()));
        best((self.dataset(), &divided), &self.scored.pairs_of_nodes(&divided), &clusters, self.merging)
    }

    /// The best rows of the list for a row, which include its match.
    pub(crate) fn choices(&self, row: RowId, matched: Option<RowId>) -> Vec<RowId> {
        let mut rows = self.nearest(row, CHOICES, |other| self.rows().rows[other].source == 1);
        rows.extend(matched.filter(|matched| !rows.contains(matched)));
        rows
    }

    /// The first `count` of the rows that are looked up. Those come first whose best score is nearest the threshold.
    pub(crate) fn doubtful_queries(&self, queries: usize, count: usize) -> Vec<RowId> {
        let doubt = |row: RowId| {
            let scores =
                self.index.partners(&self.scored, self.dataset().records.of_row[row]).filter_map(|(_, score)| score);
            ((scores.fold(0.0, f64::max) - self.merging.threshold).abs().to_bits(), row)
        };
        least(RowId::below(queries).map(doubt), count, |doubt| *doubt).into_iter().map(|(_, row)| row).collect()
    }

    /// Gives a row this match, or none, in place of its earlier verdicts.
    pub(crate) fn choose(&mut self, row: RowId, matched: Option<RowId>) -> Result<Effect> {
        let dropped =
            Vec::from_iter(self.overrides().judged().into_iter().filter(|verdict| verdict.rows.contains(&row)));
        let records = &self.dataset().records;
        let partners = self.index.partners(&self.scored, records.of_row[row]);
        let linked = partners.filter(|(_, score)| score.is_some_and(|score| self.merging.links(score)));
        let linked = linked.flat_map(|(other, _)| &records.nodes[other].rows).copied();
        let refused = BTreeSet::from_iter(linked.chain(self.choices(row, None).into_iter().take(1)));
        let added: Vec<Judged> = match matched {
            Some(matched) => vec![Judged::new([row, matched], true)],
            None => refused.into_iter().map(|other| Judged::new([row, other], false)).collect(),
        };
        self.edit(self.edits(&dropped, &added))
    }
}
