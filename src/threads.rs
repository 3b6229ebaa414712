//! Says on which threads some work runs.

use crate::error::{Error, Result};

/// Does the `work` on this many threads, or else on those of the caller.
pub(crate) fn on_threads<T: Send>(threads: Option<usize>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let Some(threads) = threads else { return work() };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| Error::failed(format!("cannot start {threads} threads: {error}. Lower --jobs")))?.install(work)
}

/// Does the driver's `work` while this thread waits for the database. The work stays in the caller's pool of threads,
/// since a forked process has none of the threads of the global one.
pub(crate) fn alongside<T: Send, U>(work: impl FnOnce() -> T + Send, wait: impl FnOnce() -> Result<U>) -> Result<T> {
    let mut done = None;
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| done = Some(work()));
        wait()
    })?;
    done.ok_or_else(|| Error::failed("the driver's part of the join was not done"))
}
