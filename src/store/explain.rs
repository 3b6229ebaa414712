//! `explain` on a stored result.

use super::indexed::{self, IndexCandidates};
use super::{Reader, rows};
use crate::error::Result;
use crate::pipeline::{Explanation, Question, Scope};
use crate::rules::Rules;

impl Reader {
    /// Explains a pair by the rows as they were stored, and by the stored clusters.
    pub(crate) fn explain(&mut self, question: &Question) -> Result<Explanation> {
        self.read(|tables, manifest, monitor| {
            let job = manifest.settings.job(&manifest.remembered)?;
            let mut rules = Rules::read(&job, monitor)?;
            let (mut rows, stored) = monitor.step("read", || rows::read(tables, &job, manifest.wanted(&job), None))?;
            let pair = question.find(&rows)?;
            rules.apply_to(&mut rows, monitor)?;
            let known = stored.iter().map(|row| Some(row.text_number)).collect();
            let (dataset, mut candidates) =
                IndexCandidates::open(tables, manifest.index, (&job, rules, rows), known, monitor)?;
            let scope = Scope::TwoClusters { cluster_of_row: stored.iter().map(|row| row.cluster).collect(), pair };
            Explanation::new(&indexed::score(tables, manifest, dataset, scope, &mut candidates)?, pair)
        })
    }
}
