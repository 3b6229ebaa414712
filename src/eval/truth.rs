//! Reads labels: pairs as `left_id,right_id`, or entities as `id,entity`.

use std::path::Path;

use indicatif::HumanCount;
use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::groups::numbered;
use crate::ids::{Id, RowId};
use crate::monitor::Monitor;
use crate::source::{Rows, Sheet};

/// A row of a result.
pub(crate) struct NamedRow<'a> {
    pub source: &'a str,
    pub id: &'a str,
    pub text: &'a str,
}

pub(crate) fn named(rows: &Rows) -> Vec<NamedRow<'_>> {
    rows.rows.iter().map(|row| NamedRow { source: rows.source_name(row), id: &row.id, text: &row.text }).collect()
}

pub(crate) struct Truth {
    /// The entity of each row, or `None` for a row that is not judged.
    pub entity: Vec<Option<u32>>,
    /// The sorted true pairs, if the labels are pairs across two sources. Pairs within a source are then not judged.
    pub(super) across: Option<Vec<(RowId, RowId)>>,
    pub(super) source: Vec<u32>,
}

impl Truth {
    /// Reads a file of labels, and refuses it before any work if it has neither set of columns.
    pub(crate) fn read(path: &Path, monitor: &Monitor) -> Result<Sheet> {
        let labels = Sheet::of_path(path, monitor).map_err(|error| error.within("--truth"))?;
        Self::check(&labels).map(|()| labels)
    }

    fn check(labels: &Sheet) -> Result<()> {
        if labels.places(["left_id", "right_id"]).or(labels.places(["id", "entity"])).is_none() {
            return Err(Error::usage(
                "--truth needs the columns left_id,right_id for pairs, or id,entity for one source",
            ));
        }
        Ok(())
    }

    pub(crate) fn new(labels: &Sheet, rows: &[NamedRow], monitor: &Monitor) -> Result<Self> {
        Self::check(labels)?;
        let source = numbered(rows.iter().map(|row| row.source));
        let sources = source.iter().max().map_or(1, |last| last + 1);
        let places: FxHashMap<(u32, &str), RowId> =
            RowId::enumerate(rows).map(|(place, row)| ((source[place], row.id), place)).collect();
        let row = |line: usize, source: u32, column: usize| places.get(&(source, labels.cell(line, column)?)).copied();
        let lines = 0..labels.len();

        let (truth, known): (Self, Vec<bool>) = match (
            labels.places(["left_id", "right_id"]),
            labels.places(["id", "entity"]),
        ) {
            (Some([left, right]), _) if sources <= 2 => {
                let pairs: Vec<_> = lines.map(|line| row(line, 0, left).zip(row(line, sources - 1, right))).collect();
                (
                    Self::of_pairs(pairs.iter().flatten().copied().collect(), source, sources == 2),
                    pairs.iter().map(Option::is_some).collect(),
                )
            }
            (_, Some([id, entity])) if sources == 1 => {
                let mut entities = vec![None; rows.len()];
                let numbers = numbered(lines.clone().map(|line| labels.cell(line, entity).unwrap_or_default()));
                for line in lines.clone().filter(|line| labels.cell(*line, entity).is_some()) {
                    row(line, 0, id).into_iter().for_each(|row| entities[row] = Some(numbers[line]));
                }
                (
                    Self { entity: entities, across: None, source },
                    lines.map(|line| row(line, 0, id).is_some()).collect(),
                )
            }
            _ => {
                return Err(Error::usage(format!(
                    "the result has {sources} sources. Labels of id,entity are for one, and of left_id,right_id for one or two"
                )));
            }
        };
        let unknown = known.iter().filter(|known| !**known).count();
        match known.iter().position(|known| !known) {
            _ if unknown == known.len() => {
                return Err(Error::usage(
                    "no label names a row of the result. Check --truth, --id and the order of the sources",
                ));
            }
            Some(first) => monitor.warn(format!(
                "{} labels name a row that the result lacks, and are left out; the first is in {}",
                HumanCount(unknown as u64),
                labels.place(first)
            )),
            None => {}
        }
        Ok(truth)
    }

    /// The entities are the connected components of the pairs. A row that is in no pair is an entity of its own.
    fn of_pairs(mut pairs: Vec<(RowId, RowId)>, source: Vec<u32>, is_across: bool) -> Self {
        let parent = crate::groups::components(source.len(), pairs.iter().copied());
        pairs.iter_mut().for_each(|(a, b)| (*a, *b) = ((*a).min(*b), (*a).max(*b)));
        pairs.sort_unstable();
        pairs.dedup();
        Self {
            entity: parent.into_iter().map(|root| Some(root.0)).collect(),
            across: is_across.then_some(pairs),
            source,
        }
    }

    /// Whether two rows are a true pair, or none if that is not judged.
    pub(crate) fn judge(&self, a: RowId, b: RowId) -> Option<bool> {
        match &self.across {
            Some(_) if self.source[a] == self.source[b] => None,
            Some(pairs) => Some(pairs.binary_search(&(a.min(b), a.max(b))).is_ok()),
            None => Some(self.entity[a]? == self.entity[b]?),
        }
    }
}
