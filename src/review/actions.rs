//! What a reviewer does to the clusters: marks a pair, splits a cluster, or merges two. Each comes down to verdicts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Session;
use crate::error::{Error, Result};
use crate::ids::{ClusterId, RowId};
use crate::rules::{Judged, Overrides};
use crate::spec::Edit;

/// A split saves a verdict for every pair that it parts if there are at most this many, and else only those that it needs.
const LISTED_PAIRS: usize = 12;

/// What an action has changed.
pub(crate) struct Effect {
    /// The first row of each cluster that is new.
    pub new_clusters: Vec<RowId>,
    pub undo: Vec<Undo>,
}

/// An edit that takes a verdict back, for as long as the pair has the verdict that the action left it with.
pub(crate) struct Undo {
    pub edit: Edit,
    pub left_with: Option<bool>,
}

impl Session<'_> {
    /// The verdicts on the pairs of some edits.
    pub(crate) fn verdicts_on(&self, edits: &[Edit]) -> Vec<Option<bool>> {
        let known: FxHashMap<_, bool> = self.overrides().verdicts.iter().map(|it| (it.pair(), it.is_same)).collect();
        edits.iter().map(|edit| known.get(&edit.verdict.pair()).copied()).collect()
    }

    /// Saves some edits and applies them, unless a run would refuse the outcome.
    pub(crate) fn edit(&mut self, mut edits: Vec<Edit>) -> Result<Effect> {
        let located = Overrides::of(edits.iter().map(|edit| edit.verdict.clone()).collect(), self.rows())?;
        for (Edit { verdict, is_undone }, checked) in edits.iter_mut().zip(located.verdicts) {
            if verdict.left == verdict.right {
                return Err(Error::usage("a verdict is on two rows, not one"));
            }
            if !*is_undone && verdict.pair().iter().any(|row| !self.rows().sources.contains(&row.source)) {
                return Err(Error::usage(format!("the verdict that {verdict} names a source that the job lacks")));
            }
            *verdict = checked;
        }
        if edits.iter().any(|edit| !edit.is_undone) {
            self.with_edits(&edits, |_, _| Ok(()))?;
        }
        let undo = |(edit, before): (&Edit, Option<bool>)| {
            let mut verdict = edit.verdict.clone();
            verdict.is_same = before.unwrap_or_default();
            Undo {
                edit: Edit { verdict, is_undone: before.is_none() },
                left_with: (!edit.is_undone).then_some(edit.verdict.is_same),
            }
        };
        let undo = edits.iter().zip(self.verdicts_on(&edits)).map(undo).collect();
        let dataset = &self.scored.dataset;
        self.store
            .save(&edits, &dataset.rows.sources, dataset.monitor)
            .map_err(|error| error.within("nothing was saved"))?;
        Ok(Effect { new_clusters: self.catch_up()?, undo })
    }

    /// Lends `work` the session with some edits made and the verdicts as they were, unless a run would refuse the edits.
    fn with_edits<T>(&mut self, edits: &[Edit], work: impl FnOnce(&Self, &Overrides) -> Result<T>) -> Result<T> {
        let earlier = self.set_verdicts(Edit::apply(edits, &self.overrides().verdicts))?;
        let objection = self.objection().map(|objection| Error::refused(format!("{objection}. Nothing was saved")));
        let outcome = objection.map_or_else(|| work(self, &earlier), Err);
        self.scored.dataset.rules.overrides = earlier;
        outcome
    }

    pub(super) fn edits(&self, dropped: &[Judged], added: &[Judged]) -> Vec<Edit> {
        let again = FxHashSet::from_iter(added.iter().map(|verdict| verdict.rows));
        let dropped = dropped.iter().filter(|verdict| !again.contains(&verdict.rows)).map(|verdict| (verdict, true));
        let all = dropped.chain(added.iter().map(|verdict| (verdict, false)));
        all.map(|(judged, is_undone)| Edit { verdict: judged.named(self.rows()), is_undone }).collect()
    }

    /// Takes back the `dropped` verdicts and gives the `added` ones, and then those that `further` asks for, given the
    /// clusters, until it asks for none.
    fn arrange(
        &mut self,
        dropped: &[Judged],
        mut added: Vec<Judged>,
        further: impl Fn(&[ClusterId]) -> Vec<Judged>,
    ) -> Result<Effect> {
        let mut known = FxHashSet::from_iter(added.iter().copied());
        loop {
            let (edits, count) = (self.edits(dropped, &added), added.len());
            let clusters = self.with_edits(&edits, |session, earlier| session.clusters_since(&earlier.verdicts))?;
            added.extend(further(&clusters).into_iter().filter(|verdict| known.insert(*verdict)));
            if added.len() == count {
                return self.edit(edits);
            }
        }
    }

    /// Parts some rows of one cluster from the others, by verdicts of "different" alone.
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
        let crosses = |it: &Judged| is_leaving.contains(&it.rows[0]) != is_leaving.contains(&it.rows[1]);
        let (same, different): (Vec<Judged>, Vec<Judged>) =
            self.overrides().judged().into_iter().partition(|it| it.is_same);
        // What an earlier verdict has parted from this cluster must stay apart from both of its parts.
        let is_inside = |row: &RowId| cluster.binary_search(row).is_ok();
        let outside = different
            .iter()
            .filter(|it| it.rows.iter().any(is_inside))
            .flat_map(|it| it.rows)
            .filter(|row| !is_inside(row));
        let mut parted: Vec<RowId> = outside.flat_map(|row| self.clusters.with(&row).to_vec()).collect();
        parted.sort_unstable();
        parted.dedup();
        let pairs = leaving.iter().flat_map(|a| staying.iter().map(|b| Judged::new([*a, *b], false)));
        let added = pairs.take(if leaving.len() * staying.len() <= LISTED_PAIRS { LISTED_PAIRS } else { 1 }).collect();
        let whole = cluster.to_vec();
        self.arrange(&Vec::from_iter(same.into_iter().filter(crosses)), added, |clusters| {
            let sides = [(&leaving, &staying), (&staying, &leaving), (&whole, &parted), (&parted, &whole)];
            let part = |(own, others): (&Vec<RowId>, &Vec<RowId>)| {
                let firsts = FxHashMap::from_iter(others.iter().rev().map(|row| (clusters[*row], *row)));
                Vec::from_iter(
                    own.iter().filter_map(|row| Some(Judged::new([*row, *firsts.get(&clusters[*row])?], false))),
                )
            };
            sides.into_iter().flat_map(part).collect()
        })
    }

    /// Makes one cluster of the clusters of two rows, and takes back the verdicts that have parted them.
    pub(crate) fn merge(&mut self, [a, b]: [RowId; 2]) -> Result<Effect> {
        if self.clusters.are_together([a, b]) {
            return Err(Error::refused("these rows are in one cluster already"));
        }
        let rows = [self.clusters.with(&a), self.clusters.with(&b)].concat();
        let is_inside = |row: &RowId| self.clusters.are_together([a, *row]) || self.clusters.are_together([b, *row]);
        let dropped = Vec::from_iter(
            self.overrides().judged().into_iter().filter(|it| !it.is_same && it.rows.iter().all(is_inside)),
        );
        self.arrange(&dropped, vec![Judged::new([a, b], true)], |clusters| {
            rows.iter().filter(|row| clusters[**row] != clusters[a]).map(|row| Judged::new([a, *row], true)).collect()
        })
    }
}
