//! The command line: flags and config in, a result and an exit status out.

mod args;
mod clean;
mod commands;
mod config;
mod config_writer;
mod init;
mod labelled;
mod overwrite;
mod report;
mod sources;
mod stored;
mod survey;
mod terminal;
mod values;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use self::args::{Cli, Command};
use self::commands::Session;
use self::config::Config;
use self::overwrite::Files;
use self::terminal::{Terminal, say};
use crate::error::{Error, ErrorKind, Result};
use crate::output::Destination;

/// The binary's whole `main`. It is not part of the library's API.
pub fn main() -> ExitCode {
    crate::db::skip_memory_statistics();
    crate::source::hide_caught_panics();
    let Err(error) = dispatch() else { return ExitCode::SUCCESS };
    say(&format!("error: {error}"));
    ExitCode::from(match error.kind() {
        ErrorKind::Failed => 1,
        ErrorKind::Usage => 2,
        ErrorKind::Refused => 3,
        ErrorKind::Interrupted => 130,
    })
}

fn dispatch() -> Result<()> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let matches = Cli::command().try_get_matches_from(&words).map_err(wrong_usage)?;
    let typed = Cli::from_arg_matches(&matches).map_err(wrong_usage)?;
    let config = match &typed.command {
        Command::Clean(args) => Config::choose(args.config.as_deref(), args.url.is_empty() && args.work_url.is_none())?,
        Command::Lookup(args) => Config::choose(args.config.as_deref(), args.url.is_none() && args.work_url.is_none())?,
        command => command.input().map(Config::for_input).transpose()?.unwrap_or_default(),
    };
    let (name, own_matches) = matches.subcommand().unwrap_or(("", &matches));
    if let Command::Explain(args) = &typed.command
        && args.into.as_ref().is_some_and(|name| !name.is_empty())
        && let Some(flag) = stored::typed_part_of_job(own_matches)
    {
        return Err(Error::usage(format!("a stored result has its own settings. Drop {flag} or --into")));
    }
    words.splice(2..2, config.as_flags(name, own_matches)?);
    let resolved = Cli::command().try_get_matches_from(words).map_err(wrong_usage)?;
    let command = Cli::from_arg_matches(&resolved).map_err(wrong_usage)?.command;

    let terminal = Terminal::new(command.verbosity());
    command.timeout().into_iter().for_each(|seconds| terminal.stop_after(seconds));
    let files = Files::of(&command, config.path.as_deref());
    files.check([])?;
    let session = Session { command: name, config: &config, terminal: &terminal, files: &files };
    let result = match &command {
        Command::Run(args) => session.run(args),
        Command::Join(args) => session.join(args),
        Command::Compare(args) => session.compare(args),
        Command::Sql(args) => session.sql(args),
        Command::Eval(args) => session.eval(args),
        Command::Tune(args) => session.tune(args, resolved.subcommand_matches(name).unwrap_or(&resolved)),
        Command::Explain(args) => session.explain(args),
        Command::Lookup(args) => session.lookup(args),
        Command::Init(args) => init::init(args, &files, &terminal),
        Command::Clean(args) => clean::clean(args, &config, &terminal),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "textjoin", &mut script);
            Destination::Stdout.write(|out| out.write_all(&script))
        }
    };
    terminal.clear();
    if result.is_err() {
        terminal.warn();
    }
    result
}

/// The job that these arguments of `run` describe.
#[cfg(feature = "experiments")]
pub(crate) fn job_of(arguments: &str) -> Result<crate::job::Job> {
    let words = ["textjoin", "run"].into_iter().chain(arguments.split_whitespace());
    let Command::Run(args) = <Cli as clap::Parser>::try_parse_from(words).map_err(wrong_usage)?.command else {
        return Err(Error::usage("these are no arguments of `run`"));
    };
    let sources = sources::resolve(&args.input.sources, &Config::default(), sources::Connects::Yes)?;
    Ok(crate::job::Job { join: args.join, score: args.score, ..crate::job::Job::new(sources) })
}

/// Exits for help and the version. Clap repeats what was typed, which may be a URL with a password.
fn wrong_usage(error: clap::Error) -> Error {
    let message = error.to_string();
    let Some(message) = message.strip_prefix("error: ") else { error.exit() };
    let typed = std::env::args_os().filter_map(|word| word.into_string().ok());
    let secrets =
        typed.filter_map(|word| Some(word.split_once("://")?.1.to_owned())).filter(|rest| rest.contains(['@', '=']));
    Error::usage(secrets.fold(message.trim_end().to_owned(), |message, secret| message.replace(&secret, "…")))
}
