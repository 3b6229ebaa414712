//! What the commands share: making a spec from their arguments, and writing a result.

use textjoin::{Destination, Files, Spec, Style, Summary, Table, Url};

use super::config::Config;
use super::flags::{InputArgs, JoinFlags, OutputArgs};
use super::no_job::no_job;
use super::sources::{self, Connects};
use super::terminal::Terminal;
use super::{Result, usage};

/// The config, the terminal and the files of one invocation.
pub(super) struct Session<'a> {
    pub command: &'a str,
    pub words: &'a [std::ffi::OsString],
    pub config: &'a Config,
    pub terminal: &'a Terminal,
    pub files: &'a Files,
}

/// Where and how a result will be written.
pub(super) struct Output {
    /// This is `None` for a result that is only stored.
    pub destination: Option<Destination>,
    pub style: Style,
    pub summary: Option<Destination>,
}

impl Session<'_> {
    pub(super) fn spec(&self, input: &InputArgs, join: &JoinFlags, connects: Connects) -> Result<Spec> {
        let sources = sources::resolve(&input.sources, self.config, connects)?;
        if sources.is_empty() {
            let url = sources::lone_url(&input.sources, self.config)?.filter(|_| connects != Connects::No);
            return Err(no_job(self.command, url.as_ref(), !input.sources.url.is_empty(), &self.terminal.monitor));
        }
        self.files.clone().reading_sources(&sources).check()?;
        super::ignored::warn_of_sources(&input.sources, &sources, &self.terminal.monitor);
        let mut spec = Spec::new(sources);
        join.set(&mut spec);
        let is_read_by_executors = self.command == "run" && spec.stays_on_spark();
        if (join.in_database && !is_read_by_executors || connects == Connects::No)
            && spec.sources.iter().any(|source| source.limits.skip_oversized || !source.null_values.is_empty())
        {
            return Err(usage(
                "--null-values and --skip-oversized need textjoin to read the rows, which with --in-database \
                 or `sql` it does not. Drop them, and leave such rows out with --where",
            ));
        }
        if join.sample.len() > 1 && self.command != "compare" {
            return Err(usage("--sample takes one number; only `compare` takes several"));
        }
        spec.monitor = Some(self.terminal.monitor.clone());
        Ok(spec)
    }

    /// The database of a stored result. When the spec names none, it is given the typed URL or that of the config.
    pub(super) fn result_url(&self, spec: &mut Spec, typed: Option<&String>) -> Result<Url> {
        if spec.result_url().is_err() {
            let Config { sources, defaults, .. } = self.config;
            let first = sources.iter().find(|source| source.table.is_some()).unwrap_or(defaults);
            spec.url = sources::url(typed.map(String::as_str), first, self.config)?;
        }
        let url = spec.result_url()?;
        self.files.clone().reading_database("the stored result", Some(url)).check().map(|()| url.clone())
    }

    /// Writes the table, and then shows the summary. That is taken last, so that it has the time for writing.
    pub(super) fn finish(&self, output: Output, table: Table, summary: impl FnOnce() -> Option<Summary>) -> Result<()> {
        let monitor = &self.terminal.monitor;
        self.terminal.clear();
        if let Some(destination) = output.destination {
            destination.write(|out| table.write(out, output.style, monitor))?;
        }
        self.conclude(output.summary, summary())
    }

    /// Shows the summary or else the warnings, and writes them to the `file` of `--summary`.
    pub(super) fn conclude(&self, file: Option<Destination>, summary: Option<Summary>) -> Result<()> {
        let json = if let Some(summary) = summary {
            self.terminal.note(&summary.to_string());
            serde_json::json!(summary)
        } else {
            self.terminal.warn();
            serde_json::json!({ "warnings": self.terminal.monitor.warnings() })
        };
        file.map_or(Ok(()), |file| file.write_text(&format!("{json:#}\n")))
    }
}

impl Output {
    pub(super) fn open(args: &OutputArgs) -> Result<Self> {
        let destination = Destination::open(args.output.as_deref())?;
        let mut style = destination.style(args.format)?;
        style.is_raw = args.raw;
        let summary = args.summary.as_deref().map(|path| Destination::open(Some(path))).transpose()?;
        Ok(Self { destination: Some(destination), style, summary })
    }

    /// A stored result is written out as well only if the user asks.
    pub(super) fn silent_if(self, is_stored: bool, args: &OutputArgs) -> Self {
        let is_asked_for = args.output.is_some() || args.format.is_some();
        Self { destination: self.destination.filter(|_| !is_stored || is_asked_for), ..self }
    }
}
