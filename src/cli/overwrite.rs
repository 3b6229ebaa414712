//! Keeps what a command writes from replacing what it reads, or what else it writes.

use std::path::{Path, PathBuf};

use textjoin::{Location, Source, Url};

use super::args::{CompareArgs, EvalArgs, JoinArgs, TuneArgs};
use super::command::Command;
use super::destination::final_path;
use super::{Result, usage};

/// Paths, each with the name by which messages refer to it.
type Named = Vec<(String, PathBuf)>;

/// The files that one command reads and writes.
pub(super) struct Files {
    read: Named,
    written: Named,
}

impl Files {
    /// Lists the files of a command, except for its sources.
    pub(super) fn of(command: &Command, config: Option<&Path>) -> Self {
        let (mut read, mut written) = (Named::new(), Named::new());
        let add = |files: &mut Named, name: &str, path: Option<&Path>| {
            files.extend(path.map(|path| (name.to_owned(), path.to_owned())));
        };
        let (join, score) = match command {
            Command::Run(args) => (Some(&args.join), Some(&args.score)),
            Command::Join(JoinArgs { common: args, .. }) | Command::Compare(CompareArgs { common: args, .. }) => {
                (Some(&args.join), None)
            }
            Command::Sql(args) => (Some(&args.join), None),
            Command::Eval(EvalArgs { labelled, .. }) | Command::Tune(TuneArgs { labelled, .. }) => {
                add(&mut read, "--truth", labelled.truth.as_deref());
                (Some(&labelled.join), Some(&labelled.score))
            }
            _ => (None, None),
        };
        add(&mut read, "--synonyms", score.and_then(|score| score.synonyms.as_deref()));
        add(&mut read, "--brands", score.and_then(|score| score.brands.as_deref()));
        add(&mut read, "--overrides", score.and_then(|score| score.overrides.as_deref()));
        add(&mut read, "--work-url", join.and_then(|join| join.work_url.as_ref()?.file()).as_deref());
        // `tune --force` is meant to replace the config that it has read.
        add(&mut read, "the config", config.filter(|_| !matches!(command, Command::Tune(_))));
        if let Some(output) = command.output() {
            add(&mut written, "--output", output.output.as_deref().or(Some(Path::new("-"))));
            add(&mut written, "--summary", output.summary.as_deref());
        }
        match command {
            Command::Run(args) => add(&mut written, "--report", args.report.as_deref()),
            Command::Compare(args) => add(&mut written, "--plot", args.plot.as_deref()),
            Command::Eval(args) => add(&mut read, "--result", args.result.as_deref()),
            Command::Lookup(args) => {
                add(&mut read, "--input", args.input.as_deref().filter(|path| *path != Path::new("-")))
            }
            Command::Sql(args) => add(&mut written, "--output", args.output.as_deref()),
            Command::Tune(args) => add(&mut written, "--output", Some(&args.target.output)),
            Command::Init(args) => add(&mut written, "--output", Some(&args.target.output)),
            _ => {}
        }
        Self { read, written }
    }

    pub(super) fn check<'a>(&self, sources: impl IntoIterator<Item = &'a Source>) -> Result<()> {
        let of_source = |source: &Source| match &source.location {
            Location::File(file) if file.is_stdin() => Some((file.to_string(), "/dev/stdin".into())),
            Location::File(file) => Some((format!("the source {}", source.name), file.path.clone())),
            _ => Some((format!("the database of {}", source.name), source.url()?.file()?)),
        };
        self.check_against(&sources.into_iter().filter_map(of_source).collect())
    }

    /// Checks that no output would replace the database of a stored result.
    pub(super) fn check_database(&self, url: &Url) -> Result<()> {
        self.check_against(&url.file().map(|path| ("the stored result".to_owned(), path)).into_iter().collect())
    }

    fn check_against(&self, sources: &Named) -> Result<()> {
        for (place, (flag, path)) in self.written.iter().enumerate() {
            let mut others = sources.iter().chain(&self.read).chain(&self.written[..place]);
            if let Some((other, _)) = others.find(|(_, other)| is_same(path, other)) {
                return Err(usage(format!(
                    "{flag} {} would replace {other}. Give {flag} another file",
                    path.display()
                )));
            }
        }
        Ok(())
    }
}

/// A device such as `/dev/null` may be named twice, since nothing replaces it.
fn is_same(a: &Path, b: &Path) -> bool {
    let stdout = Path::new("-");
    match (a.exists(), b.exists()) {
        _ if a == stdout || b == stdout => a == b,
        // A new file in a folder of parts would be read as one of them.
        _ if b.is_dir() => final_path(a).is_ok_and(|a| b.canonicalize().is_ok_and(|b| a.starts_with(b))),
        (true, true) => a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false),
        (false, false) => final_path(a).is_ok_and(|a| final_path(b).is_ok_and(|b| a == b)),
        _ => false,
    }
}
