//! Runs work on a thread of its own, while Python's thread shows the progress and waits for Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;
use textjoin::{Error, ErrorKind, Event, Monitor};

pyo3::import_exception!(textjoin._errors, FailedError);
pyo3::import_exception!(textjoin._errors, RefusedError);
pyo3::import_exception!(textjoin._errors, UsageError);

const TICK: Duration = Duration::from_millis(100);

pub(crate) fn raise(error: Error) -> PyErr {
    match error.kind() {
        ErrorKind::Usage => UsageError::new_err(error.to_string()),
        ErrorKind::Refused => RefusedError::new_err(error.to_string()),
        _ => FailedError::new_err(error.to_string()),
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default, Clone)]
struct Progress {
    step: String,
    share: Option<f64>,
}

pub(crate) struct Watch {
    pub monitor: Monitor,
    progress: Arc<Mutex<Progress>>,
    /// A forked process has none of the threads of a pool that its parent started, so the global pool is never used.
    pool: rayon::ThreadPool,
}

impl Watch {
    pub(crate) fn new() -> PyResult<Self> {
        let progress = Arc::<Mutex<Progress>>::default();
        let told = progress.clone();
        let monitor = Monitor::new(move |event| match event {
            Event::Step(step) => *lock(&told) = Progress { step: step.to_owned(), share: None },
            Event::Advanced { done, total, .. } => lock(&told).share = Some(done as f64 / total as f64),
            _ => {}
        });
        let pool = rayon::ThreadPoolBuilder::new().build();
        let pool = pool.map_err(|error| FailedError::new_err(format!("cannot start the job's threads: {error}")))?;
        Ok(Self { monitor, progress, pool })
    }

    /// Calls `show` with the step and its share ten times a second. If a signal or `show` raises, the work is cancelled,
    /// and has cleaned up by the time that this returns.
    pub(crate) fn run<T: Send>(
        &self,
        py: Python,
        show: Option<&Py<PyAny>>,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        py.detach(|| {
            std::thread::scope(|scope| {
                let (sender, results) = mpsc::channel();
                scope.spawn(move || sender.send(self.pool.install(work)));
                loop {
                    match results.recv_timeout(TICK) {
                        Ok(result) => return result.map_err(raise),
                        Err(RecvTimeoutError::Disconnected) => return Err(FailedError::new_err("the job panicked")),
                        Err(RecvTimeoutError::Timeout) => {}
                    }
                    let Progress { step, share } = lock(&self.progress).clone();
                    Python::attach(|py| {
                        py.check_signals()?;
                        show.map_or(Ok(()), |show| show.call1(py, (step, share)).map(drop))
                    })
                    .inspect_err(|_| self.monitor.cancel())?;
                }
            })
        })
    }
}
