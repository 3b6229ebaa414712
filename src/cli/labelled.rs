//! The commands that take labels: `eval` and `tune`.

use std::path::Path;

use clap::ArgMatches;
use textjoin::{Evaluation, Spec};

use super::args::{EvalArgs, EvalResult, LabelledArgs, TuneArgs};
use super::config_writer::refuse_stdin;
use super::flags::OutputArgs;
use super::session::{Output, Session};
use super::sources::{self, Connects};
use super::{Result, usage};

impl Session<'_> {
    pub(super) fn eval(&self, args: &EvalArgs) -> Result<()> {
        let (truth, output) = (truth(&args.labelled)?, Output::open(&args.output)?);
        let evaluation = if let Some(result) = &args.result {
            // The config's sources are not read here, but the output must not replace them either.
            let sources = sources::resolve(&args.labelled.input.sources, self.config, Connects::No)?;
            self.files.clone().reading_sources(&sources).check()?;
            Evaluation::of_file(result, truth, &self.terminal.monitor)?
        } else {
            self.labelled_spec(&args.labelled)?.evaluate(truth)?
        };
        let table = match args.emit {
            EvalResult::Measures => evaluation.measures(),
            EvalResult::Mistakes => evaluation.mistakes(),
        };
        self.finish(output, table, || evaluation.summary())?;
        if let Some(mistakes) = evaluation.worst_mistakes().filter(|_| args.emit == EvalResult::Measures) {
            self.terminal.note(&mistakes);
        }
        Ok(())
    }

    pub(super) fn tune(&self, args: &TuneArgs, matches: &ArgMatches) -> Result<()> {
        args.target.check()?;
        let has_only_overrides = args.labelled.truth.is_none() && args.labelled.score.overrides.is_some();
        let truth = if has_only_overrides { None } else { Some(truth(&args.labelled)?) };
        let spec = self.labelled_spec(&args.labelled)?;
        refuse_stdin(&spec.sources)?;
        let tuning = spec.tune(truth)?;
        self.finish(Output::open(&OutputArgs::default())?, tuning.table(), || None)?;

        let heading = format!("Tuned. F1 on the rows that were held out: {:.3}", tuning.held_out_f1().1);
        self.write_job(&spec, &args.labelled.input.sources, matches, &args.target, (&heading, &tuning.settings()))?;
        let (path, (before, after)) = (args.target.output.display(), tuning.held_out_f1());
        self.terminal.note(&format!(
            "Tried {} settings and wrote {path}. On the held-out rows F1 goes from {before:.3} to {after:.3}.",
            tuning.tried()
        ));

        Ok(())
    }

    fn labelled_spec(&self, args: &LabelledArgs) -> Result<Spec> {
        let mut spec = self.spec(&args.input, &args.join, Connects::Yes)?;
        args.score.set(&mut spec);
        Ok(spec)
    }
}

fn truth(args: &LabelledArgs) -> Result<&Path> {
    args.truth.as_deref().ok_or_else(|| usage("name the labels with --truth FILE"))
}
