//! Counts and times of the requests, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt;

const ROUTES: [&str; 3] = ["/match", "/reconcile", "/health"];
/// The upper bounds of the buckets, in seconds.
const BOUNDS: [f64; 9] = [0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.5, 2.5, 10.0];

#[derive(Default)]
pub(super) struct Metrics {
    requests: BTreeMap<(&'static str, u16), u64>,
    within_bounds: [u64; BOUNDS.len()],
    seconds: f64,
}

impl Metrics {
    pub(super) fn add(&mut self, path: &str, status: u16, seconds: f64) {
        let route = ROUTES.into_iter().find(|route| path.starts_with(route)).unwrap_or("other");
        *self.requests.entry((route, status)).or_default() += 1;
        self.within_bounds.iter_mut().zip(BOUNDS).for_each(|(count, bound)| *count += u64::from(seconds <= bound));
        self.seconds += seconds;
    }
}

impl fmt::Display for Metrics {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "# TYPE textjoin_requests_total counter")?;
        for ((route, status), count) in &self.requests {
            writeln!(out, "textjoin_requests_total{{route=\"{route}\",status=\"{status}\"}} {count}")?;
        }
        let (name, total) = ("textjoin_request_seconds", self.requests.values().sum::<u64>());
        writeln!(out, "# TYPE {name} histogram")?;
        for (count, bound) in self.within_bounds.iter().zip(BOUNDS) {
            writeln!(out, "{name}_bucket{{le=\"{bound}\"}} {count}")?;
        }
        writeln!(out, "{name}_bucket{{le=\"+Inf\"}} {total}\n{name}_sum {}\n{name}_count {total}", self.seconds)
    }
}
