//! Where a review keeps its verdicts.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::override_file;
use crate::error::Result;
use crate::monitor::Monitor;
use crate::spec::{Edit, Verdict};
use crate::store::Reader;

/// A file, a stored result, or both. With both, new verdicts go into the file, and outrank the stored ones.
#[derive(Default)]
pub(crate) struct VerdictStore<'a> {
    pub file: Option<PathBuf>,
    pub reader: Option<&'a mut Reader>,
}

impl VerdictStore<'_> {
    /// The verdicts as they are now, with those of any other review.
    pub(super) fn read(&mut self, sources: &[String], monitor: &Monitor) -> Result<Vec<Verdict>> {
        let of_file = self.file.as_ref().map(|path| override_file::read(path, sources, monitor)).transpose()?;
        let stored = self.reader.as_mut().map(|reader| reader.verdicts(of_file.is_some())).transpose()?;
        let (mut verdicts, mut stored) = (of_file.unwrap_or_default().0, stored.unwrap_or_default());
        let named: FxHashSet<_> = verdicts.iter().map(Verdict::pair).collect();
        stored.retain(|verdict| !named.contains(&verdict.pair()));
        verdicts.extend(stored);
        Ok(verdicts)
    }

    /// Once this returns, the edits survive a kill. Saving them twice does no harm.
    pub(super) fn save(&mut self, edits: &[Edit], sources: &[String], monitor: &Monitor) -> Result<()> {
        let mut logged = edits.to_vec();
        if let Some(path) = &self.file {
            override_file::save(path, edits, sources, monitor)?;
            let stored = self.reader.as_mut().map(|reader| reader.verdicts(true)).transpose()?.unwrap_or_default();
            logged.retain(|edit| edit.is_undone && stored.iter().any(|verdict| verdict.pair() == edit.verdict.pair()));
        }
        self.reader.as_mut().filter(|_| !logged.is_empty()).map_or(Ok(()), |reader| reader.save(&logged))
    }

    /// Refuses, before the work, a file that could not be written.
    pub(crate) fn check(&self) -> Result<()> {
        self.file.as_deref().map_or(Ok(()), override_file::check)
    }
}
