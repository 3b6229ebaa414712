//! Which pairs of a result's rows are judged, and which of those are true.

use std::collections::BTreeMap;

use crate::groups::components;
use crate::ids::RowId;

pub(crate) struct Truth {
    /// The entity of each row, or `None` for a row that is not judged.
    pub(super) entity: Vec<Option<u32>>,
    pub(super) pairs: JudgedPairs,
    pub(super) source: Vec<u32>,
}

/// The lesser row of a pair comes first.
pub(super) enum JudgedPairs {
    /// Every pair of judged rows. It is true if they are of one entity.
    All,
    /// Every pair across two sources. These, which are sorted, are the true ones.
    Across(Vec<(RowId, RowId)>),
    /// Only these, each with whether it is true.
    Listed(BTreeMap<(RowId, RowId), bool>),
}

fn ordered((a, b): (RowId, RowId)) -> (RowId, RowId) {
    (a.min(b), a.max(b))
}

impl Truth {
    pub(super) fn of_entities(entity: Vec<Option<u32>>, source: Vec<u32>) -> Self {
        Self { entity, pairs: JudgedPairs::All, source }
    }

    /// The entities are the connected components of all true pairs. A row that is in no pair is an entity of its own.
    pub(super) fn of_pairs(pairs: Vec<(RowId, RowId)>, source: Vec<u32>) -> Self {
        let entity = components(source.len(), pairs.iter().copied()).into_iter().map(|root| Some(root.0)).collect();
        if source.iter().all(|source| *source == 0) {
            return Self::of_entities(entity, source);
        }
        let mut across: Vec<_> = pairs.into_iter().filter(|(a, b)| source[*a] != source[*b]).map(ordered).collect();
        across.sort_unstable();
        across.dedup();
        Self { entity, pairs: JudgedPairs::Across(across), source }
    }

    /// Verdicts say nothing of the pairs that they leave out. The last one on a pair counts.
    pub(super) fn of_verdicts(verdicts: impl Iterator<Item = ((RowId, RowId), bool)>, source: Vec<u32>) -> Self {
        let mut listed = BTreeMap::new();
        listed.extend(verdicts.filter(|((a, b), _)| a != b).map(|(pair, is_true)| (ordered(pair), is_true)));
        let roots = components(source.len(), listed.iter().filter(|(_, is_true)| **is_true).map(|(pair, _)| *pair));
        let mut entity = vec![None; source.len()];
        listed.keys().flat_map(|(a, b)| [*a, *b]).for_each(|row| entity[row] = Some(roots[row].0));
        Self { entity, pairs: JudgedPairs::Listed(listed), source }
    }

    /// Whether two rows are a true pair, or none if that is not judged.
    pub(crate) fn judge(&self, a: RowId, b: RowId) -> Option<bool> {
        match &self.pairs {
            JudgedPairs::All => Some(self.entity[a]? == self.entity[b]?),
            JudgedPairs::Across(_) if self.source[a] == self.source[b] => None,
            JudgedPairs::Across(pairs) => Some(pairs.binary_search(&ordered((a, b))).is_ok()),
            JudgedPairs::Listed(pairs) => pairs.get(&ordered((a, b))).copied(),
        }
    }
}
