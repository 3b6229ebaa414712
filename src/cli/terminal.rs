//! Writes the progress bar and messages to standard error, with control characters escaped.

use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use textjoin::spelling::printable;
use textjoin::{Event, Monitor};

use super::flags::Verbosity;

pub(super) fn say(message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    // A failure is ignored, because it could only be reported on standard error.
    let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}

/// Shows a job's progress, at a terminal only, and stops the job on a signal.
pub(super) struct Terminal {
    pub monitor: Monitor,
    bar: ProgressBar,
    is_quiet: bool,
}

impl Terminal {
    pub(super) fn new(Verbosity { quiet: is_quiet, verbose }: Verbosity) -> Self {
        let bar = if verbose || is_quiet { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        let style = |template| ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let (spinning, counting) =
            (style("{spinner} {msg:<12} {elapsed}"), style("{spinner} {msg:<12} {elapsed} {bar:40} {percent}%"));
        let shown = bar.clone();
        let monitor = Monitor::new(move |event| match event {
            Event::Step(name) if !shown.is_finished() => {
                shown.set_style(spinning.clone());
                shown.set_message(name.to_owned());
                shown.enable_steady_tick(Duration::from_millis(100));
            }
            Event::Advanced { done, total, .. } => {
                shown.set_length(total);
                shown.set_position(done);
                shown.set_style(counting.clone());
            }
            Event::Statement(sql) if verbose => say(&format!("{sql};")),
            _ => {}
        });
        stop_on_signal(monitor.clone());
        Self { monitor, bar, is_quiet }
    }

    /// Prints a message that is not an error, unless `--quiet` is given.
    pub(super) fn note(&self, message: &str) {
        if !self.is_quiet {
            say(message);
        }
    }

    /// Shows the warnings, for commands that print no summary.
    pub(super) fn warn(&self) {
        self.monitor.warnings().iter().for_each(|warning| self.note(&format!("warning: {warning}")));
    }

    /// Takes the bar away, before the result or an error is shown.
    pub(super) fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

/// The first signal stops the job, which then cleans up. A second one does not wait for that.
fn stop_on_signal(monitor: Monitor) {
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else { return };
    std::thread::spawn(move || -> io::Result<()> {
        runtime.block_on(async {
            signal().await?;
            monitor.cancel();
            signal().await?;
            std::process::exit(130)
        })
    });
}

#[cfg(unix)]
async fn signal() -> io::Result<()> {
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    tokio::select! {
        interrupt = tokio::signal::ctrl_c() => interrupt,
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn signal() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}
