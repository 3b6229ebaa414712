//! `lookup` and `explain`.

use std::io::IsTerminal;

use textjoin::{Destination, Spec, Stored, Url};

use super::args::{ExplainArgs, ExplainFormat, LookupArgs};
use super::session::{Output, Session};
use super::sources::Connects;
use super::{Result, usage};

impl Session<'_> {
    pub(super) fn lookup(&self, args: &LookupArgs) -> Result<()> {
        let (monitor, url) = (&self.terminal.monitor, self.stored_url(args.work_url.as_ref(), args.url.as_ref())?);
        let output = Output::open(&args.output)?;
        let open = || {
            let stored = Stored::at(&url, &args.stored, monitor)?.top(args.top);
            Ok::<_, textjoin::Error>(
                args.threshold.or(args.emit.as_ref().map(|_| 0.0)).into_iter().fold(stored, Stored::threshold),
            )
        };
        if let Some(input) = &args.input {
            // Each record goes through the steps of a run, which are not worth showing.
            self.terminal.clear();
            // A wrong option is reported once, and not as the fault of each record.
            let mut stored = open()?;
            stored.lookup_all(&[])?;
            return self.lookup_records(stored, input, args, output);
        }
        if args.texts.is_empty() && std::io::stdin().is_terminal() {
            return Err(usage("give the text to look up, or pipe in one text a line"));
        }
        let typed = if args.texts == ["-"] { &[] } else { &args.texts[..] };
        let lines = if typed.is_empty() { textjoin::read_text(None, monitor)? } else { String::new() };
        let texts: Vec<&str> = typed.iter().map(String::as_str).chain(lines.lines()).collect();
        let mut stored = open()?;
        let answers = stored.answer_all(&texts)?;
        if args.emit.is_some() {
            return self.finish(output, Stored::candidates(&answers), || None);
        }
        let (found, nearest): (Vec<_>, Vec<_>) =
            answers.into_iter().map(|answer| (answer.matches, answer.nearest)).unzip();
        match args.scores.then_some(nearest) {
            Some(nearest) => self.finish(output, Stored::table_with_nearest(&texts, &found, &nearest), || None),
            None => self.finish(output, Stored::table(&texts, &found), || None),
        }?;
        let unmatched = found.iter().filter(|matches| matches.is_empty()).count();
        if unmatched > 0 && args.threshold.is_none() && !args.scores {
            self.terminal.note(&format!("{unmatched} text(s) matched nothing. --threshold 0 shows the nearest rows"));
        }
        Ok(())
    }

    pub(super) fn explain(&self, args: &ExplainArgs) -> Result<()> {
        let explanation = if let Some(name) = args.into.as_ref().filter(|name| !name.is_empty()) {
            let url = self.stored_url(args.join.work_url.as_ref(), args.input.sources.url.first())?;
            Stored::at(&url, name, &self.terminal.monitor)?.explain(&args.left, &args.right)?
        } else {
            let mut spec = self.spec(&args.input, &args.join, Connects::Yes)?;
            args.score.set(&mut spec);
            spec.explain(&args.left, &args.right)?
        };
        self.terminal.clear();
        self.terminal.warn();
        let is_json = args.json || args.format == Some(ExplainFormat::Jsonl);
        Destination::stdout().write_text(&if is_json {
            explanation.to_json(args.json)
        } else {
            explanation.to_string()
        })
    }

    pub(super) fn stored_url(&self, work_url: Option<&Url>, typed: Option<&String>) -> Result<Url> {
        let mut spec = Spec::new([]);
        spec.work_url = work_url.cloned();
        self.result_url(&mut spec, typed)
    }
}
