//! `--dry-run`: reads the sources and says what their join would cost. No database is written to.

use super::cost::Cost;
use super::search::Search;
use crate::error::Result;
use crate::job::Job;
use crate::monitor::Monitor;
use crate::source::{Corpus, Rows};
use crate::text::Vectors;

/// Returns the name and value of each measure. All but the first two are estimates.
pub(crate) fn forecast(job: &Job, monitor: &Monitor) -> Result<Vec<(&'static str, u64)>> {
    let (settings, mut rows) = (&job.join, Rows::of_job(job, monitor)?);
    monitor.step("estimate", || {
        let corpus = Corpus::number(&mut rows.rows);
        let vectors = Vectors::new(&corpus.texts, settings.tokens);
        let search = Search::new(&corpus, &vectors, settings, None);
        let cost = Cost::new(&search);
        if let Some(refusal) = cost.refusal(&rows) {
            monitor.warn(format!("this job would be refused: {refusal}"));
        }
        let nearest = settings.added_nearest(corpus.members.len());
        let work = cost.work() + nearest.map_or(0, |(_, sample)| cost.work_of_heads(sample));
        Ok(vec![
            ("rows", rows.rows.len() as u64),
            ("distinct_texts", corpus.texts.len() as u64),
            ("joined_rows", work),
            ("joined_rows_in_costliest_block", cost.costliest_block().map_or(work, |(_, work)| work)),
            ("scratch_bytes", if job.place.is_in_memory() { 0 } else { cost.scratch_bytes() }),
            ("pairs", cost.pairs() + search.row_pairs(&search.equal_texts(1).pairs)),
        ])
    })
}
