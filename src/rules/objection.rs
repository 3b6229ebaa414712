//! Says why some verdicts cannot all hold.

use super::divided::{Divided, FIRST_VERDICT};
use super::{Records, Rules};
use crate::cluster::{Merging, Refusal, first_impossible};
use crate::groups::components;
use crate::ids::{Id, RecordId, RowId};
use crate::source::Rows;

impl Rules {
    /// Names the flag that caused a refusal, or spells out the override if one caused it.
    pub(crate) fn describe(&self, refusal: Refusal, records: &Records, rows: &Rows) -> String {
        match refusal {
            Refusal::Agree(rule @ FIRST_VERDICT..)
                if let Some((verdict, _)) = self.overrides.applied().nth((rule - FIRST_VERDICT) as usize) =>
            {
                format!("the override that {verdict}")
            }
            _ => self.flag(refusal, &records.values, rows.sources.len()),
        }
    }

    /// The first verdict of "same" that a rule or another verdict refuses, with the rows that are in its way.
    pub(crate) fn objection(&self, records: &Records, rows: &Rows, merging: Merging) -> Option<String> {
        let verdicts = self.overrides.judged();
        let mut judged: Vec<RowId> = verdicts.iter().flat_map(|verdict| verdict.rows).collect();
        judged.sort_unstable();
        judged.dedup();
        let Divided { nodes, forced, .. } = Divided::new(records, Some(&judged), &verdicts);
        let (place, refusal) = first_impossible(&nodes, &forced, merging)?;
        let (same, _) = self.overrides.applied().filter(|(verdict, _)| verdict.is_same).nth(place)?;
        let roots = &components(nodes.len(), forced[..place].iter().copied());
        let tied = |end: RecordId| RecordId::below(nodes.len()).filter(move |node| roots[*node] == roots[end]);
        let mut pairs = tied(forced[place].0).flat_map(|a| tied(forced[place].1).map(move |b| [a, b]));
        let clash = pairs.find(|[a, b]| nodes[a.index()].refusal(&nodes[b.index()]) == Some(refusal));
        let clash =
            clash.filter(|_| !matches!(refusal, Refusal::Agree(FIRST_VERDICT..))).map_or_else(String::new, |pair| {
                let [a, b] = pair
                    .map(|node| &rows.rows[judged[node.index()]])
                    .map(|row| format!("{}:{}", rows.source_name(row), row.id));
                format!(", since {a} and {b} would share a cluster")
            });
        Some(format!("the override that {same} contradicts {}{clash}", self.describe(refusal, records, rows)))
    }
}
