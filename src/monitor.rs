//! What a running job tells its caller, and how the caller stops it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use crate::error::{Error, ErrorKind, Result};

/// What a running job reports.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The step of this name begins.
    Step(&'a str),
    /// The current step has finished another of its parts.
    #[non_exhaustive]
    Advanced {
        /// The parts that are finished.
        done: u64,
        /// All of its parts.
        total: u64,
    },
    /// This SQL is about to run.
    Statement(&'a str),
}

/// Reports a job's progress, collects its warnings, and cancels it from any thread.
///
/// Clones share their state. A monitor that has stopped a job stays stopped, so give each job its own.
///
/// ```
/// use textjoin::{ErrorKind, Event, Monitor, Source, Spec};
///
/// let monitor = Monitor::new(|event| {
///     if let Event::Step(name) = event {
///         eprintln!("{name}");
///     }
/// });
/// let mut spec = Spec::new([Source::file("examples/vendors.csv")?.on(["name"])]);
/// spec.monitor = Some(monitor.clone());
/// monitor.cancel();
/// assert_eq!(spec.run().unwrap_err().kind(), ErrorKind::Interrupted);
/// # Ok::<(), textjoin::Error>(())
/// ```
#[derive(Clone)]
pub struct Monitor {
    stop: watch::Sender<Option<Error>>,
    observer: Arc<dyn Fn(Event) + Send + Sync>,
    log: Arc<Mutex<Log>>,
}

/// The times and warnings that the steps of a job have recorded for its summary.
#[derive(Debug, Default, Clone)]
pub(crate) struct Log {
    pub seconds: Vec<(String, f64)>,
    pub warnings: Vec<String>,
}

impl Default for Monitor {
    fn default() -> Self {
        Self::new(|_| ())
    }
}

impl std::fmt::Debug for Monitor {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Monitor").finish_non_exhaustive()
    }
}

// A panic cannot leave the log or the stop signal half changed.
impl std::panic::UnwindSafe for Monitor {}
impl std::panic::RefUnwindSafe for Monitor {}

impl Monitor {
    /// A monitor that calls `observer` with each event, from whichever thread does the work.
    pub fn new(observer: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { stop: watch::Sender::new(None), observer: Arc::new(observer), log: Arc::default() }
    }

    /// Stops the job, which drops its scratch tables and fails with [`ErrorKind::Interrupted`].
    pub fn cancel(&self) {
        self.stop(Error::new(ErrorKind::Interrupted, "interrupted"));
    }

    /// Stops the job with [`ErrorKind::Refused`] when this much time has passed.
    pub fn stop_after(&self, timeout: Duration) {
        let monitor = self.clone();
        std::thread::spawn(move || {
            std::thread::sleep(timeout);
            monitor.stop(Error::refused(format!(
                "the job took longer than its --timeout of {} s. Allow more, or see with --dry-run what it costs",
                timeout.as_secs_f64()
            )));
        });
    }

    /// The warnings so far, which are also there after the job has failed.
    pub fn warnings(&self) -> Vec<String> {
        self.log().warnings
    }

    /// Ends the job with `reason`, unless it is ending already.
    pub(crate) fn stop(&self, reason: Error) {
        self.stop.send_modify(|current| {
            current.get_or_insert(reason);
        });
    }

    /// Runs `work` under a monitor that stops with this one, and also after some seconds. Returns whether it finished.
    pub(crate) fn within(&self, seconds: f64, work: impl FnOnce(&Self) -> Result<()>) -> Result<bool> {
        let (inner, start) = (&Self { stop: watch::Sender::new(None), ..self.clone() }, Instant::now());
        let (working, ended) = mpsc::channel::<()>();
        let result = std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_millis(20)) == Err(mpsc::RecvTimeoutError::Timeout) {
                    if self.check().is_err() || start.elapsed().as_secs_f64() >= seconds {
                        return inner.cancel();
                    }
                }
            });
            let _working = working;
            work(inner)
        });
        match self.check().and(result) {
            Err(error) if error.kind() == ErrorKind::Interrupted => self.check().map(|()| false),
            result => result.map(|()| true),
        }
    }

    /// Fails with the reason if the job has been stopped.
    pub fn check(&self) -> Result<()> {
        self.stop.borrow().clone().map_or(Ok(()), Err)
    }

    /// Resolves, with the reason, when the job is stopped.
    pub(crate) async fn stopped(&self) -> Error {
        let mut changes = self.stop.subscribe();
        loop {
            if let Err(reason) = self.check() {
                return reason;
            }
            // The sender is in `self`, so the channel cannot close.
            let _ = changes.changed().await;
        }
    }

    /// Runs and times one named step. The times of steps that have the same name are added up.
    pub(crate) fn step<T>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check()?;
        self.tell(Event::Step(name));
        let start = Instant::now();
        let result = work();
        let seconds = start.elapsed().as_secs_f64();
        let mut log = lock(&self.log);
        match log.seconds.iter_mut().find(|(step, _)| step == name) {
            Some((_, total)) => *total += seconds,
            None => log.seconds.push((name.to_owned(), seconds)),
        }
        result
    }

    pub(crate) fn tell(&self, event: Event) {
        (self.observer)(event);
    }

    /// Adds a warning to those of the job, unless it has that one already.
    pub fn warn(&self, warning: impl Into<String>) {
        let (warning, mut log) = (warning.into(), lock(&self.log));
        if !log.warnings.contains(&warning) {
            log.warnings.push(warning);
        }
    }

    pub(crate) fn log(&self) -> Log {
        lock(&self.log).clone()
    }
}

/// Locks a mutex even if it is poisoned, because a panic on another thread reaches the caller anyway.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
