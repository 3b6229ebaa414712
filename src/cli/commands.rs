//! `run`, `join`, `compare` and `sql`.

use textjoin::spelling::shell_word;
use textjoin::{CompareOptions, Destination, Emit, Spec, Url};

use super::args::{CompareArgs, CompareResult, JoinArgs, RunArgs, SqlArgs};
use super::flags::{InputArgs, JoinFlags, OutputArgs, StoreFlags};
use super::session::{Output, Session};
use super::sources::Connects;
use super::{Result, usage};

impl Session<'_> {
    pub(super) fn run(&self, args: &RunArgs) -> Result<()> {
        let mut spec = self.storing_spec(&args.input, &args.join, &args.store)?;
        args.set(&mut spec);
        if args.dry_run {
            return self.forecast(&spec, false, &args.output);
        }
        let output = Output::open(&args.output)?.silent_if(spec.into.is_some() && args.emit.is_none(), &args.output);
        let page = args.report.as_deref().map(|path| Destination::open(Some(path))).transpose()?;
        spec.max_output_rows = output.style.format.most_rows();
        spec.skips_report = page.is_none();
        spec.skips_rows = page.is_none() && output.destination.is_none();
        self.point_to_verdicts(&spec);
        if spec.stays_on_spark() && page.is_none() {
            let mut clusters = spec.run_on_spark()?;
            self.terminal.clear();
            let Output { destination, style, summary } = output;
            destination.map_or(Ok(()), |destination| destination.write(|out| clusters.write(out, style)))?;
            let done = clusters.summary();
            drop(clusters);
            return self.conclude(summary, Some(done));
        }
        if spec.batch_size.is_some() && spec.into.is_some() && !spec.stays_on_spark() {
            self.terminal.monitor.warn("--batch-size is ignored, since it is only for a run on Spark");
        }
        if spec.stays_on_spark() && spec.into.is_some() {
            return Err(usage("--report needs every row here, and --into keeps them on Spark. Drop one of the two"));
        }
        let clusters = spec.run()?;
        if let Some(page) = page {
            page.write_text(&clusters.report()?)?;
        }
        self.finish(output, clusters.table(), || Some(clusters.summary()))
    }

    /// Says how to apply the verdicts that a review of these sources has saved, if the job names no overrides.
    fn point_to_verdicts(&self, spec: &Spec) {
        let saved = spec
            .overrides
            .is_none()
            .then(|| std::fs::read_to_string("overrides.csv").ok())
            .flatten()
            .unwrap_or_default();
        let is_of_job =
            |line: &&str| spec.sources.iter().any(|source| line.trim_start_matches('"').starts_with(&source.name));
        if let count @ 1.. = saved.lines().skip(1).filter(is_of_job).count() {
            let warning = format!(
                "overrides.csv has {count} verdict(s) that this run does not apply. Add --overrides overrides.csv"
            );
            self.terminal.monitor.warn(warning);
        }
    }

    pub(super) fn join(&self, JoinArgs { common: args, store }: &JoinArgs) -> Result<()> {
        let mut spec = self.storing_spec(&args.input, &args.join, store)?;
        if args.dry_run {
            return self.forecast(&spec, true, &args.output);
        }
        let output = Output::open(&args.output)?.silent_if(spec.into.is_some(), &args.output);
        spec.emit = output.destination.as_ref().map(|_| Emit::Pairs);
        let pairs = spec.join()?;
        self.finish(output, pairs.table(), || Some(pairs.summary()))
    }

    fn storing_spec(&self, input: &InputArgs, join: &JoinFlags, store: &StoreFlags) -> Result<Spec> {
        let into = store.into.clone().filter(|name| !name.is_empty());
        let mut spec = self.spec(input, join, if into.is_some() { Connects::AndStores } else { Connects::Yes })?;
        if into.is_some() {
            self.result_url(&mut spec, input.sources.url.first())?;
        }
        (spec.into, spec.max_change) = (into, Some(store.max_change));
        Ok(spec)
    }

    pub(super) fn compare(&self, args: &CompareArgs) -> Result<()> {
        let mut spec = self.spec(&args.common.input, &args.common.join, Connects::Yes)?;
        if args.common.dry_run {
            (spec.method, spec.sample) = (None, None);
            return self.forecast(&spec, true, &args.common.output);
        }
        let output = Output::open(&args.common.output)?;
        let plot = args.plot.as_deref().map(|path| Destination::open(Some(path))).transpose()?;
        let mut options = CompareOptions::default();
        (options.samples, options.baseline, options.budget) =
            (args.common.join.sample.clone(), args.baseline, args.budget);
        let comparison = spec.compare(&options)?;
        if let Some(plot) = plot {
            plot.write_text(&comparison.plot()?)?;
        }
        let table = match args.emit {
            CompareResult::Methods => comparison.methods(),
            CompareResult::Diff => comparison.differences(),
        };
        self.finish(output, table, || Some(comparison.summary()))?;
        let typed: Vec<String> = self.words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let (advice, mut flags) = comparison.recommendation();
        if !flags.contains("--sample") && (self.config.has("sample") || self.config.has("method")) {
            flags.push_str(" --method exact");
        }
        // A config's output and stored result are those of its run, which a join must not replace.
        let verb = if self.config.path.is_some() { "run" } else { "join" };
        let command = format!("textjoin {verb} {}{}", job_words(&typed), flags.trim_start());
        self.terminal.note(&format!("{advice}\n  {}", command.trim_end()));
        Ok(())
    }

    /// The forecast goes to standard output, since `--output` is for the job's result.
    fn forecast(&self, spec: &Spec, only_join: bool, args: &OutputArgs) -> Result<()> {
        let output = Output::open(&OutputArgs { format: args.format, ..OutputArgs::default() })?;
        self.finish(output, spec.forecast(only_join)?, || None)
    }

    pub(super) fn sql(&self, args: &SqlArgs) -> Result<()> {
        let spec = self.spec(&args.input, &args.join, Connects::No)?;
        let of_url = spec.sources.iter().find_map(|source| Some(source.url()?.dialect()));
        let dialect = args.dialect.or(of_url);
        let script =
            spec.sql(dialect.ok_or_else(|| usage("say which database the script is for, as in --dialect postgres"))?)?;
        Destination::open(args.output.as_deref())?.write_text(&script)
    }
}

/// The words of a `compare` command that describe its job, without passwords.
fn job_words(typed: &[String]) -> String {
    const OWN: [&str; 10] =
        ["--plot", "--summary", "--sample", "--method", "--phi", "--budget", "--emit", "--format", "--output", "-o"];
    let mut kept = String::new();
    let mut words = typed.iter().skip(2);
    while let Some(word) = words.next() {
        let (flag, value) = word
            .split_once('=')
            .filter(|_| word.starts_with('-'))
            .map_or((word.as_str(), None), |(flag, value)| (flag, Some(value)));
        let mut value = || value.or_else(|| words.next().map(String::as_str)).unwrap_or_default();
        if OWN.contains(&flag) {
            value();
        } else if flag.ends_with("-url") {
            let shown = Url::parse(value()).map_or_else(|_| String::new(), |url| url.to_string());
            kept.push_str(&format!("{flag} {} ", shell_word(&shown)));
        } else if flag != "--baseline" {
            kept.push_str(&format!("{} ", shell_word(word)));
        }
    }
    kept
}
