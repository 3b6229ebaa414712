//! The public verbs, and what they return. Each verb checks a spec into a job, and hands that to the pipeline.

mod audit;
mod measures;
mod results;
mod review;
mod spark;
mod stored;
mod tools;
mod verbs;

pub use audit::{Audit, AuditOptions};
pub use measures::{Comparison, Evaluation, Tuning};
pub use results::{ClusteredRow, Clusters, Link, MatchedRow, Pair, Pairs, Row};
pub use review::Review;
pub use spark::{SparkClusters, spark_task};
pub use stored::Stored;
pub use tools::{clean_temporary_folders, own_process, read_text};

/// Connections drive runtimes of their own, which tokio forbids on a thread that is inside the caller's runtime.
fn outside_runtime<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if tokio::runtime::Handle::try_current().is_err() {
        return work();
    }
    std::thread::scope(|scope| scope.spawn(work).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
