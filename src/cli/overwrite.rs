//! Lists the files that a command reads and writes, so that no output replaces one of them.

use std::path::Path;

use textjoin::{Files, Spec};

use super::args::{CompareArgs, EvalArgs, JoinArgs, TuneArgs};
use super::command::Command;

/// The sources are left out, since only the command resolves them.
pub(super) fn files_of(command: &Command, config: Option<&Path>) -> Files {
    let (join, score, truth) = match command {
        Command::Run(args) => (Some(&args.join), Some(&args.score), None),
        Command::Join(JoinArgs { common: args, .. }) | Command::Compare(CompareArgs { common: args, .. }) => {
            (Some(&args.join), None, None)
        }
        Command::Audit(args) => (Some(&args.join), Some(&args.score), None),
        Command::Sql(args) => (Some(&args.join), None, None),
        Command::Eval(EvalArgs { labelled, .. }) | Command::Tune(TuneArgs { labelled, .. }) => {
            (Some(&labelled.join), Some(&labelled.score), labelled.truth.as_ref())
        }
        _ => (None, None, None),
    };
    let mut spec = Spec::new([]);
    join.inspect(|join| join.set(&mut spec));
    score.inspect(|score| score.set(&mut spec));
    // `tune --force` is meant to replace the config that it has read.
    let config = config.filter(|_| !matches!(command, Command::Tune(_)));
    let output = command.output();
    let files = Files::of(&spec)
        .reading("--truth", truth)
        .reading("the config", config)
        .writing("--output", output.map(|output| output.output.as_deref().unwrap_or(Path::new("-"))))
        .writing("--summary", output.and_then(|output| output.summary.as_ref()));
    match command {
        Command::Run(args) => {
            files.writing("--report", args.report.as_ref()).writing("--save-model", args.save_model.as_ref())
        }
        Command::Audit(args) => files.reading("--answers", &args.answers).writing("--report", args.report.as_ref()),
        Command::Compare(args) => files.writing("--plot", args.plot.as_ref()),
        Command::Eval(args) => files.reading("--result", &args.result),
        Command::Lookup(args) => files.reading("--input", &args.input).reading("standard input", ["-"]),
        Command::Sql(args) => files.writing("--output", args.output.as_ref()),
        Command::Tune(args) => files.writing("--output", Some(&args.target.output)),
        Command::Init(args) => files.writing("--output", Some(&args.target.output)),
        _ => files,
    }
}
