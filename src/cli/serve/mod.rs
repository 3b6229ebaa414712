//! `textjoin serve`: opens the stored result, or stores a file for the time being, and answers until it is stopped.

mod gate;
mod http;
mod metrics;

use clap::ArgMatches;
use textjoin::{Destination, Stored};

use self::http::Listener;
use super::args::{ServeArgs, typed_part_of_job};
use super::session::Session;
use super::sources::Connects;
use super::{Result, usage};

/// Each worker has a connection and a copy of the index, so their number is limited.
const MOST_WORKERS: usize = 4;

impl Session<'_> {
    pub(super) fn serve(&self, args: &ServeArgs, typed: &ArgMatches) -> Result<()> {
        let listener = Listener::bind((args.host, args.port).into())?;
        let name = match &args.input.sources.names[..] {
            [] => args.into.as_ref().filter(|name| !name.is_empty()),
            names => names.first().filter(|_| args.names_stored()),
        };
        let mut stored = if let Some(name) = name {
            if let Some(flag) = typed_part_of_job("serve", typed) {
                return Err(usage(format!(
                    "{name} is taken for a stored result, which has its own settings. Drop {flag}, or store the table with `run --into`"
                )));
            }
            let url = self.stored_url(args.join.work_url.as_ref(), args.input.sources.url.first())?;
            Stored::at(&url, name, &self.terminal.monitor)?
        } else {
            let mut spec = self.spec(&args.input, &args.join, Connects::Yes)?;
            args.score.set(&mut spec);
            spec.store_temporarily()?
        };
        stored.lookup("")?;
        // A signal stops the terminal's monitor, and the requests that are under way must outlast it.
        let count = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS);
        let workers = (0..count).map(|_| stored.reopen()).collect::<Result<_>>()?;
        drop(stored);
        self.terminal.clear();
        self.terminal.warn();
        Destination::stdout().write_text(&format!("http://{}/\n", listener.address))?;
        listener.serve(workers, &self.terminal.monitor)
    }
}
