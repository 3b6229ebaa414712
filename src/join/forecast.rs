//! `--dry-run`: reads the sources and says what their join would cost. No database is written to.

use super::cost::Cost;
use super::row_pairs;
use super::search::{Search, check_pair_count};
use crate::error::Result;
use crate::job::Job;
use crate::monitor::Monitor;
use crate::rules::{Records, Rules};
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
        let settings = &cost.affordable(monitor);
        let search = Search { settings, ..search };
        let cost = cost.under(&search);
        // A run scores equal rows once, so its limit is on the pairs of records.
        let records = job.schema.as_ref().map(|_| {
            let rules = Rules::read(job, monitor)?;
            Ok::<_, crate::error::Error>(Records::new(&rows, &corpus, &rules))
        });
        let (records, is_blocked) = (records.transpose()?, job.scoring.scorer.scorer().reads_records());
        let size = |ends| match &records {
            Some(records) => records.least_pairs(ends, is_blocked),
            None => row_pairs::count(&corpus.rows_of_member, [ends].into_iter()),
        };
        let pairs = cost.pairs(size) + search.equal_texts(1).pairs.iter().map(|pair| size(pair.ends())).sum::<u64>();
        if let Some(refusal) = cost.refusal(&rows).or_else(|| check_pair_count(settings, pairs).err()) {
            monitor.warn(format!("this job would be refused: {refusal}"));
        }
        let work = cost.work();
        Ok(vec![
            ("rows", rows.rows.len() as u64),
            ("distinct_texts", corpus.texts.len() as u64),
            ("joined_rows", work),
            ("joined_rows_in_costliest_block", cost.costliest_block().map_or(work, |(_, work)| work)),
            ("scratch_bytes", if job.place.is_in_memory() { 0 } else { cost.scratch_bytes() }),
            ("pairs", pairs),
        ])
    })
}
