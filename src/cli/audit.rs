//! `textjoin audit`.

use textjoin::{AuditOptions, Destination, Stored};

use super::Result;
use super::args::AuditArgs;
use super::session::{Output, Session};
use super::sources::Connects;

impl Session<'_> {
    pub(super) fn audit(&self, args: &AuditArgs) -> Result<()> {
        let (output, mut options) = (Output::open(&args.output)?, AuditOptions::default());
        (options.size, options.seed, options.answers) =
            (args.size as usize, args.join.seed.unwrap_or(0), args.answers.clone());
        let page = args.report.as_deref().map(|path| Destination::open(Some(path))).transpose()?;
        let audit = if let Some(name) = args.into.as_ref().filter(|name| !name.is_empty()) {
            let url = self.stored_url(args.join.work_url.as_ref(), args.input.sources.url.first())?;
            Stored::at(&url, name, &self.terminal.monitor)?.audit(&options)?
        } else {
            let mut spec = self.spec(&args.input, &args.join, Connects::Yes)?;
            args.score.set(&mut spec);
            (spec.emit, spec.seed) = (args.emit, self.config.options.get("seed").and_then(serde_yaml::Value::as_u64));
            spec.audit(&options)?
        };
        self.terminal.clear();
        page.map_or(Ok(()), |page| page.write_text(&audit.report()?))?;
        match (audit.pairs(), output.destination) {
            (Some(pairs), Some(destination)) => {
                destination.write(|out| pairs.write(out, output.style, &self.terminal.monitor))?;
                self.terminal.note(&audit.to_string());
            }
            // The file of --output may be the one that the pairs were judged in.
            _ => Destination::stdout().write_text(&format!("{audit}\n"))?,
        }
        self.terminal.warn();
        output.summary.map_or(Ok(()), |file| file.write_text(&audit.to_json()))
    }
}
