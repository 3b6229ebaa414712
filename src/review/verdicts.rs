//! Where a review keeps its verdicts, and the rows that they name.

use std::path::PathBuf;

use rayon::prelude::*;

use super::override_file;
use crate::error::Result;
use crate::ids::{Id, RowId};
use crate::monitor::Monitor;
use crate::source::Rows;
use crate::spec::{Edit, RowName, Verdict};
use crate::store::Reader;

pub(crate) enum VerdictStore<'a> {
    File(PathBuf),
    Stored(&'a mut Reader),
}

impl VerdictStore<'_> {
    /// The verdicts as they are now, with those of any other review.
    pub(super) fn read(&mut self, sources: &[String], monitor: &Monitor) -> Result<Vec<Verdict>> {
        match self {
            Self::File(path) => Ok(override_file::read(path, sources, monitor)?.0),
            Self::Stored(reader) => reader.verdicts(),
        }
    }

    /// Once this returns, the edits survive a kill. Saving them twice does no harm.
    pub(super) fn save(&mut self, edits: &[Edit], rows: &Rows, monitor: &Monitor) -> Result<()> {
        match self {
            Self::File(path) => override_file::save(path, edits, &rows.sources, monitor),
            Self::Stored(reader) => reader.persistently(|reader| reader.save(edits)),
        }
    }

    /// Refuses, before the work, a file that could not be written.
    pub(crate) fn check(&self) -> Result<()> {
        if let Self::File(path) = self { override_file::check(path) } else { Ok(()) }
    }
}

/// A verdict whose rows both exist.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Judged {
    /// The smaller comes first.
    pub rows: [RowId; 2],
    pub is_same: bool,
}

impl Judged {
    pub(super) fn new(a: RowId, b: RowId, is_same: bool) -> Self {
        Self { rows: [a.min(b), a.max(b)], is_same }
    }
}

/// The rows in the order of their names.
pub(super) struct Directory(Vec<RowId>);

fn name_of(rows: &Rows, row: RowId) -> (&str, &str) {
    (rows.source_name(&rows.rows[row]), &rows.rows[row].id)
}

impl Directory {
    pub(super) fn new(rows: &Rows) -> Self {
        let mut order: Vec<RowId> = RowId::below(rows.rows.len()).collect();
        order.par_sort_unstable_by_key(|row| name_of(rows, *row));
        Self(order)
    }

    pub(super) fn find(&self, rows: &Rows, name: &RowName) -> Option<RowId> {
        Some(self.0[self.0.binary_search_by_key(&(&*name.source, &*name.id), |row| name_of(rows, *row)).ok()?])
    }

    pub(super) fn locate(&self, rows: &Rows, verdicts: &[Verdict]) -> Vec<Judged> {
        let locate =
            |one: &Verdict| Some(Judged::new(self.find(rows, &one.left)?, self.find(rows, &one.right)?, one.is_same));
        verdicts.iter().filter_map(locate).collect()
    }
}

/// The verdict that names these rows.
pub(super) fn verdict_of(rows: &Rows, Judged { rows: [a, b], is_same }: Judged) -> Verdict {
    let fingerprints = [a, b].map(|row| rows.fingerprint(&rows.rows[row]));
    Verdict { fingerprints, ..Verdict::new(name_of(rows, a), name_of(rows, b), is_same) }
}
