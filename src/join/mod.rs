//! The tf-idf cosine join, in SQL or by the token index in memory.

mod compare;
mod copy;
mod cost;
mod engine;
mod forecast;
mod heads;
mod joined;
mod joiner;
mod memory;
mod nearest;
mod plan;
mod ranking;
mod remote;
pub(crate) mod row_pairs;
mod script;
mod search;
mod small_blocks;

pub use compare::CompareOptions;
pub(crate) use compare::{Compared, Trial, compare};
pub(crate) use forecast::forecast;
pub(crate) use heads::Heads;
pub(crate) use joined::Joined;
pub(crate) use joiner::Joiner;
pub(crate) use remote::Remote;
pub(crate) use script::script;
pub(crate) use search::{MemberPair, Search, check_pair_count};
pub(crate) use small_blocks::SMALL_BLOCK;

use crate::error::Result;
use crate::job::Job;
use crate::monitor::Monitor;
use crate::summary::Summary;

/// The join for its own sake, when every pair of rows will be listed.
pub(crate) fn join(job: &Job, monitor: &Monitor) -> Result<Joined> {
    if job.place.is_remote() {
        return remote::join(job, monitor);
    }
    let (mut join, rows, corpus) = Joiner::load(job, &[job.join.method], monitor)?;
    let vectors = join.weigh(&rows, &corpus, &job.join, monitor)?;
    let mut summary = Summary::of(&rows, &corpus, &job.join, join.place());
    let pairs = join.pairs(&Search::new(&corpus, &vectors, &job.join, None), &mut summary, monitor)?;
    check_pair_count(&job.join, summary.pairs)?;
    Ok(Joined { rows, corpus, pairs, summary })
}
