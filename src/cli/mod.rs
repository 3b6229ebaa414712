//! The command line: flags and config in, a result and an exit status out.

mod args;
mod audit;
mod clean;
mod command;
mod commands;
mod config;
mod config_writer;
mod flags;
mod ignored;
mod init;
mod kept_job;
pub(crate) mod keys;
mod labelled;
mod no_job;
mod overwrite;
mod record_stream;
mod review;
mod serve;
mod server;
mod session;
mod sources;
mod stored;
mod terminal;
mod values;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use textjoin::{Destination, Error, ErrorKind};

use self::args::{AuditArgs, ExplainArgs, ReviewArgs};
use self::command::{Cli, Command};
use self::config::Config;
use self::session::Session;
use self::terminal::{Terminal, say};

type Result<T, E = Error> = std::result::Result<T, E>;

fn usage(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, message)
}

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Failed, message)
}

/// The binary's whole `main`. It is not part of the library's API.
pub fn main() -> ExitCode {
    command_line_of(std::env::args_os().collect()).into()
}

/// The same for these words, of which the first is the program's name. Returns the exit status.
pub fn command_line_of(words: Vec<OsString>) -> u8 {
    textjoin::own_process();
    let Err(error) = dispatch(&words) else { return 0 };
    say(&format!("error: {error}"));
    error.kind().status()
}

fn dispatch(typed_words: &[OsString]) -> Result<()> {
    // Only Spark starts this command, so the help does not list it.
    if let [_, command, task] = typed_words
        && command == "spark-task"
    {
        return textjoin::spark_task(&task.to_string_lossy());
    }
    let mut words = typed_words.to_vec();
    let matches = Cli::command().try_get_matches_from(&words).map_err(wrong_usage)?;
    let typed = Cli::from_arg_matches(&matches).map_err(wrong_usage)?;
    let config = match &typed.command {
        Command::Clean(args) => Config::choose(args.config.as_deref(), args.url.is_empty() && args.work_url.is_none())?,
        Command::Lookup(args) => Config::choose(args.config.as_deref(), args.url.is_none() && args.work_url.is_none())?,
        Command::Serve(args) if args.names_stored() => {
            Config::choose(args.input.config.as_deref(), args.input.sources.url.is_empty())?
        }
        command => command.input().map(Config::for_input).transpose()?.unwrap_or_default(),
    };
    let (name, own_matches) = matches.subcommand().unwrap_or(("", &matches));
    if let Command::Explain(ExplainArgs { into, .. })
    | Command::Review(ReviewArgs { into, .. })
    | Command::Audit(AuditArgs { into, .. }) = &typed.command
        && into.as_ref().is_some_and(|name| !name.is_empty())
        && let Some(flag) = args::typed_part_of_job(name, own_matches)
    {
        return Err(usage(format!("a stored result has its own settings. Drop {flag} or --into")));
    }
    words.splice(2..2, config.as_flags(name, own_matches)?);
    let resolved = Cli::command().try_get_matches_from(words).map_err(wrong_usage)?;
    let command = Cli::from_arg_matches(&resolved).map_err(wrong_usage)?.command;

    let terminal = Terminal::new(command.verbosity());
    command
        .timeout()
        .into_iter()
        .for_each(|seconds| terminal.monitor.stop_after(std::time::Duration::from_secs_f64(seconds)));
    let resolved = resolved.subcommand_matches(name).unwrap_or(&resolved);
    ignored::warn_of_options(own_matches, resolved, &terminal.monitor);
    let files = overwrite::files_of(&command, config.path.as_deref());
    files.check()?;
    let session = Session { command: name, words: typed_words, config: &config, terminal: &terminal, files: &files };
    let result = match &command {
        Command::Run(args) => session.run(args),
        Command::Join(args) => session.join(args),
        Command::Compare(args) => session.compare(args),
        Command::Sql(args) => session.sql(args),
        Command::Eval(args) => session.eval(args),
        Command::Tune(args) => session.tune(args, resolved),
        Command::Explain(args) => session.explain(args),
        Command::Review(args) => session.review(args, [own_matches, resolved]),
        Command::Audit(args) => session.audit(args),
        Command::Serve(args) => session.serve(args, own_matches),
        Command::Lookup(args) => session.lookup(args),
        Command::Init(args) => init::init(args, &files, &terminal),
        Command::Clean(args) => clean::clean(args, &config, &terminal),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "textjoin", &mut script);
            Destination::stdout().write(|out| out.write_all(&script))
        }
    };
    terminal.clear();
    if result.is_err() {
        terminal.warn();
    }
    result
}

/// The spec that these arguments of `run` describe.
#[cfg(any(test, feature = "experiments"))]
pub(crate) fn spec_of(arguments: &str) -> Result<textjoin::Spec> {
    let words = ["textjoin", "run"].map(String::from).into_iter().chain(shlex::split(arguments).unwrap_or_default());
    let Command::Run(args) = <Cli as clap::Parser>::try_parse_from(words).map_err(wrong_usage)?.command else {
        return Err(usage("these are no arguments of `run`"));
    };
    let mut spec =
        textjoin::Spec::new(sources::resolve(&args.input.sources, &Config::default(), sources::Connects::Yes)?);
    args.join.set(&mut spec);
    args.score.set(&mut spec);
    Ok(spec)
}

/// Exits for help and the version. Clap repeats what was typed, which may be a URL with a password.
fn wrong_usage(error: clap::Error) -> Error {
    let message = error.to_string();
    let Some(message) = message.strip_prefix("error: ") else { error.exit() };
    let typed = std::env::args_os().filter_map(|word| word.into_string().ok());
    let secrets =
        typed.filter_map(|word| Some(word.split_once("://")?.1.to_owned())).filter(|rest| rest.contains(['@', '=']));
    usage(secrets.fold(message.trim_end().to_owned(), |message, secret| message.replace(&secret, "…")))
}
