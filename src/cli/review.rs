//! `textjoin review`: runs the job or opens the stored result, and answers the page until it is stopped.

use std::path::Path;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args};
use textjoin::{Destination, Error, ErrorKind, Format, Review, Spec, Stored};

use super::args::{ConfigTarget, DEFAULT_CONFIG, ReviewArgs};
use super::config_writer::{anchored, quoted, refuse_stdin};
use super::flags::SourceArgs;
use super::kept_job::option_keys;
use super::record_stream::next;
use super::server::{Server, Task};
use super::session::Session;
use super::sources::Connects;
use super::{Result, failed, usage};

impl Session<'_> {
    pub(super) fn review(&self, args: &ReviewArgs, [typed, matches]: [&ArgMatches; 2]) -> Result<()> {
        let server = Server::bind(args.port)?;
        if let Some(name) = args.into.as_ref().filter(|name| !name.is_empty()) {
            let url = self.stored_url(args.join.work_url.as_ref(), args.input.sources.url.first())?;
            let is_of_config = self.config.options.get("into").and_then(|into| into.as_str()) == Some(name);
            let keep = |review: &Review| match self.config.path.as_deref().filter(|_| is_of_config) {
                Some(path) => self.keep_in_config(review, path, &[]),
                None => Err(without_config(review, &format!("no config here has `into: {name}`"))),
            };
            let mut stored = Stored::at(&url, name, &self.terminal.monitor)?;
            return stored.review(args.score.overrides.as_deref(), |review| self.serve_page(review, server, keep));
        }
        let mut spec = self.spec(&args.input, &args.join, Connects::Yes)?;
        args.score.set(&mut spec);
        (spec.merge, spec.emit) = (args.merge.concat(), args.emit);
        let mut has_written = false;
        let keep = |review: &Review| match &self.config.path {
            Some(path) => self.keep_in_config(review, path, &self.typed_keys(review, &spec, typed)?),
            None if has_written => self.keep_in_config(review, Path::new(DEFAULT_CONFIG), &[]),
            None => self.write_config(review, &spec, args, matches).inspect(|_| has_written = true),
        };
        spec.review(|review| self.serve_page(review, server, keep))
    }

    fn serve_page(
        &self,
        review: &mut Review,
        server: Server,
        mut keep: impl FnMut(&Review) -> Result<String>,
    ) -> Result<()> {
        let (url, calls) = (server.url(), server.start()?);
        self.terminal.clear();
        self.terminal.warn();
        let saved = |path: &Path| format!("in {0}; give later runs --overrides {0}", path.display());
        let place = review.overrides().map_or_else(|| "in the stored result, for its next run".to_owned(), saved);
        self.terminal
            .note(&format!("Each verdict is saved at once {place}.\nOpen this address. Ctrl-C ends the review."));
        Destination::stdout().write_text(&format!("{url}\n"))?;
        loop {
            let (task, browser) = match next(&calls, &self.terminal.monitor) {
                // Stopping is how a review ends, and loses nothing.
                Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
                call => call?.ok_or_else(|| failed("the server has stopped"))?,
            };
            let answer = match task {
                Task::Ask(request) => review.answer(&request).map(String::into_bytes),
                Task::AuditReport => review.audit_report().map(String::into_bytes),
                Task::KeepInConfig => {
                    keep(review).map(|words| serde_json::json!({ "answer": words }).to_string().into_bytes())
                }
                Task::Download(emit) => {
                    let mut file = Vec::new();
                    let written = review.write(emit, Format::Csv, &mut file);
                    written
                        .map(|()| file)
                        .map_err(|error| error.downcast::<Error>().unwrap_or_else(|error| failed(error.to_string())))
                }
            };
            // The browser may have gone meanwhile.
            let _ = browser.send(answer);
        }
    }

    /// The flags that were typed beside a config, as its keys.
    fn typed_keys(&self, review: &Review, spec: &Spec, typed: &ArgMatches) -> Result<Vec<(String, String)>> {
        let of_sources = SourceArgs::augment_args(clap::Command::new(""));
        let is_typed = |flag: &&clap::Arg| typed.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
        if let Some(flag) = of_sources.get_arguments().filter(is_typed).find(|flag| flag.get_id() != "url") {
            let flag = flag.get_long().map_or_else(|| "a source".to_owned(), |long| format!("--{long}"));
            return Err(without_config(review, &format!("{flag} was typed, and the config's sources would lack it")));
        }
        Ok(option_keys(spec, self.config, typed))
    }

    /// Sets the `typed` keys and the review's own in a config, and leaves its other lines as they are.
    fn keep_in_config(&self, review: &Review, path: &Path, typed: &[(String, String)]) -> Result<String> {
        let mut text = textjoin::read_text(Some(path), &self.terminal.monitor)?;
        let mut keys: Vec<(&str, String)> = keys_of(review, path);
        keys.retain(|(key, _)| *key != "overrides" || !self.config.has(key));
        let typed = Vec::from_iter(typed.iter().filter(|(key, _)| keys.iter().all(|own| own.0 != key)));
        keys.extend(typed.into_iter().map(|(key, value)| (&**key, value.clone())));
        for (key, value) in &keys {
            text = with_key(&text, key, value)
                .ok_or_else(|| without_config(review, "the config is written in a way that cannot be edited"))?;
        }
        Destination::open(Some(path))?.write_text(&text)?;
        let advice =
            if self.config.has("incremental") { " The next run needs --full to take up new settings." } else { "" };
        Ok(kept(&keys, path) + advice)
    }

    fn write_config(&self, review: &Review, spec: &Spec, args: &ReviewArgs, matches: &ArgMatches) -> Result<String> {
        let target = ConfigTarget { output: DEFAULT_CONFIG.into(), force: false };
        if target.output.exists() {
            return Err(without_config(
                review,
                &format!("this job did not come from the {DEFAULT_CONFIG} that is there"),
            ));
        }
        refuse_stdin(&spec.sources)?;
        let keys = keys_of(review, &target.output);
        self.write_job(spec, &args.input.sources, matches, &target, ("Kept from a review", &keys))?;
        Ok(kept(&keys, &target.output) + " `textjoin run` now runs this job.")
    }
}

/// The keys under which a run gives what the page shows.
fn keys_of(review: &Review, config: &Path) -> Vec<(&'static str, String)> {
    let file = review.overrides().filter(|path| path.exists());
    let file = file.map(|path| quoted(&anchored(&path.to_string_lossy(), config)));
    let learn = review.has_learned().then(|| "true".to_owned());
    let keys = [("threshold", Some(review.threshold().to_string())), ("overrides", file), ("learn", learn)];
    keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

fn kept(keys: &[(&str, String)], config: &Path) -> String {
    let lines: Vec<String> = keys.iter().map(|(key, value)| format!("{key}: {value}")).collect();
    format!("{} now has {}.", config.display(), lines.join(", "))
}

fn without_config(review: &Review, cause: &str) -> Error {
    let flag =
        |(key, value): (&str, String)| if key == "learn" { "--learn".to_owned() } else { format!("--{key} {value}") };
    let flags: Vec<String> = keys_of(review, Path::new(DEFAULT_CONFIG)).into_iter().map(flag).collect();
    usage(format!("{cause}, so nothing was written. Give the next run {}", flags.join(" ")))
}

/// The YAML with a top-level key set. Returns None if editing its line would change anything else.
fn with_key(yaml: &str, key: &str, value: &str) -> Option<String> {
    let mut lines: Vec<String> = yaml.lines().map(str::to_owned).collect();
    let is_own = |line: &&mut String| line.strip_prefix(key).is_some_and(|rest| rest.trim_start().starts_with(':'));
    match lines.iter_mut().find(is_own) {
        Some(line) => *line = format!("{key}: {value}{}", line.find(" #").map_or("", |start| &line[start..])),
        None => lines.push(format!("{key}: {value}")),
    }
    let end = if yaml.contains("\r\n") { "\r\n" } else { "\n" };
    let edited = lines.join(end) + end;
    let parse =
        |yaml: &str| serde_yaml::from_str::<Option<serde_yaml::Mapping>>(yaml).ok().map(Option::unwrap_or_default);
    let mut expected = parse(yaml)?;
    expected.insert(key.into(), serde_yaml::from_str(value).ok()?);
    (parse(&edited)? == expected).then_some(edited)
}
