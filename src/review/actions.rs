//! What a reviewer does to the clusters: marks a pair, splits a cluster, or merges two. Each comes down to verdicts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Session;
use super::verdicts::{Judged, verdict_of};
use crate::error::{Error, Result};
use crate::ids::RowId;
use crate::spec::{Edit, Verdict};

/// After this many rounds of tying down the rows that stray, all rows are tied down.
const ROUNDS: usize = 4;

/// What an action has changed.
pub(crate) struct Effect {
    pub new_clusters: Vec<Vec<RowId>>,
    /// The edits that take it back.
    pub undo: Vec<Edit>,
}

impl Session<'_> {
    /// Saves some edits and applies them, unless a run would refuse the outcome.
    pub(crate) fn edit(&mut self, mut edits: Vec<Edit>) -> Result<Effect> {
        for Edit { verdict, is_undone } in &mut edits {
            match self.directory.locate(self.rows(), std::slice::from_ref(verdict))[..] {
                [Judged { rows: [a, b], .. }] if a == b => {
                    return Err(Error::usage("a verdict is on two rows, not one"));
                }
                [judged] => *verdict = verdict_of(self.rows(), judged),
                _ if *is_undone
                    || [&verdict.left, &verdict.right].iter().all(|row| self.rows().sources.contains(&row.source)) => {}
                _ => return Err(Error::usage(format!("the verdict that {verdict} names a source that the job lacks"))),
            }
        }
        let after = self.directory.locate(self.rows(), &Edit::apply(&edits, &self.verdicts));
        if edits.iter().any(|edit| !edit.is_undone) {
            self.allow(&after)?;
        }
        let before: FxHashMap<_, &Verdict> = self.verdicts.iter().map(|verdict| (verdict.pair(), verdict)).collect();
        let undo = |Edit { verdict, .. }: &Edit| match before.get(&verdict.pair()) {
            Some(old) => Edit { verdict: (*old).clone(), is_undone: false },
            None => Edit { verdict: verdict.clone(), is_undone: true },
        };
        let undo = edits.iter().map(undo).collect();
        let dataset = &self.graph.scored.dataset;
        self.store.save(&edits, &dataset.rows, dataset.monitor).map_err(|error| error.within("nothing was saved"))?;
        Ok(Effect { new_clusters: self.catch_up()?, undo })
    }

    fn allow(&self, verdicts: &[Judged]) -> Result<()> {
        self.graph.objection(verdicts, self.merging).map_or(Ok(()), |objection| Err(Error::refused(objection)))
    }

    /// Makes a cluster of their own of some rows of one cluster.
    pub(crate) fn split(&mut self, leaving: &[RowId]) -> Result<Effect> {
        let is_leaving: FxHashSet<RowId> = leaving.iter().copied().collect();
        let cluster = leaving.first().map_or(&[][..], |row| self.clusters.with(row));
        let (leaving, staying): (Vec<RowId>, Vec<RowId>) = cluster.iter().partition(|row| is_leaving.contains(row));
        if leaving.len() != is_leaving.len() {
            return Err(Error::refused("these rows are no longer in one cluster. Open it again"));
        }
        if staying.is_empty() {
            return Err(Error::usage("choose some of the cluster's rows, but not all"));
        }
        let crosses =
            |one: &&Judged| one.is_same && is_leaving.contains(&one.rows[0]) != is_leaving.contains(&one.rows[1]);
        let dropped = self.judged.iter().filter(crosses).copied().collect();
        self.arrange(&[&leaving, &staying], Judged::new(leaving[0], staying[0], false), dropped)
    }

    /// Makes one cluster of the clusters of two rows.
    pub(crate) fn merge(&mut self, [a, b]: [RowId; 2]) -> Result<Effect> {
        if self.clusters.are_together([a, b]) {
            return Err(Error::refused("these rows are in one cluster already"));
        }
        let rows: Vec<RowId> =
            [a].iter().chain(self.clusters.with(&a)).chain(self.clusters.with(&b)).copied().collect();
        let first = Judged::new(a, b, true);
        let dropped: Vec<Judged> = self.judged.iter().filter(|one| one.rows == first.rows).copied().collect();
        let all = rows.iter().filter(|row| **row != a).map(|row| Judged::new(a, *row, true));
        self.allow(
            &self
                .judged
                .iter()
                .filter(|one| one.rows != first.rows)
                .copied()
                .chain([first])
                .chain(all)
                .collect::<Vec<_>>(),
        )?;
        self.arrange(&[&rows], first, dropped)
    }

    /// Gives the verdict `first`, takes back the `dropped` ones, and adds as few verdicts of "same" as it takes for each
    /// of the `wanted` groups to stay with its first row.
    fn arrange(&mut self, wanted: &[&[RowId]], first: Judged, dropped: Vec<Judged>) -> Result<Effect> {
        let is_dropped: FxHashSet<&Judged> = dropped.iter().collect();
        let mut verdicts: Vec<Judged> = self.judged.iter().filter(|one| !is_dropped.contains(one)).copied().collect();
        let (old, mut tied) = (verdicts.len(), FxHashSet::default());
        verdicts.push(first);
        for round in 0..=ROUNDS {
            let groups = self.regroup_around(wanted.concat(), &verdicts);
            let placed = groups.iter().enumerate().flat_map(|(place, rows)| rows.iter().map(move |row| (*row, place)));
            let group_of: FxHashMap<RowId, usize> = placed.collect();
            let known = verdicts.len();
            for rows in wanted {
                let strays = rows[1..]
                    .iter()
                    .filter(|row| **row != rows[0] && (round == ROUNDS || group_of[row] != group_of[&rows[0]]));
                verdicts.extend(strays.filter(|row| tied.insert(**row)).map(|row| Judged::new(rows[0], *row, true)));
            }
            if verdicts.len() == known {
                break;
            }
        }
        let edit = |judged: &Judged, is_undone| Edit { verdict: verdict_of(self.rows(), *judged), is_undone };
        let edits = dropped.iter().map(|one| edit(one, true)).chain(verdicts[old..].iter().map(|one| edit(one, false)));
        self.edit(edits.collect())
    }
}
