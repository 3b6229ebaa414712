//! Writes the job of a command line as a config, with the settings that `tune` or `review` has found.

use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args, CommandFactory, ValueHint};
use serde_yaml::Mapping;
use textjoin::{Choice, Finding, Source, Spec, Url};

use super::args::ConfigTarget;
use super::command::Cli;
use super::config::{Config, options};
use super::config_writer::{list, quoted};
use super::flags::{JoinFlags, ScoreFlags, SourceArgs};
use super::session::Session;
use super::sources::URL_VARIABLE;
use super::{Result, failed};

/// A comment, and the keys below it with their values in YAML.
type Found<'a> = (&'a str, &'a [(&'a str, String)]);

impl Session<'_> {
    pub(super) fn write_job(
        &self,
        spec: &Spec,
        typed: &SourceArgs,
        matches: &ArgMatches,
        target: &ConfigTarget,
        found: Found,
    ) -> Result<()> {
        let names_text = spec.sources.iter().any(|source| !source.on.is_empty());
        let spec = &if names_text { spec.clone() } else { spec.choose_columns()?.0 };
        let sources = spec.sources.iter().map(|source| source.survey(&self.terminal.monitor).map(as_given));
        let variable = |place: usize| {
            let own = self.config.sources.get(place).filter(|_| typed.names.is_empty());
            let named = own
                .into_iter()
                .chain([&self.config.defaults])
                .find(|keys| keys.url.is_some() || keys.url_env.is_some());
            named.map_or(Some(URL_VARIABLE.to_owned()), |keys| keys.url_env.clone().filter(|_| keys.url.is_none()))
        };
        let variables: Vec<_> =
            (0..spec.sources.len()).map(|place| variable(place).filter(|_| typed.url.is_empty())).collect();
        let keys = other_keys(self.config, &target.output)? + &keys(spec, self.config, matches, found);
        target.write(&sources.collect::<Result<Vec<_>>>()?, &variables, &keys, self.terminal)
    }
}

/// Takes back the survey's suggestions, since the settings are for the job as it was given.
fn as_given(mut finding: Finding) -> Finding {
    if finding.source.on.is_empty() {
        finding.on = finding.columns.iter().take(1).cloned().collect();
    }
    let Source { rename, id, on, or_on, aliases, attributes, .. } = finding.source.clone();
    (finding.rename, finding.or_on, finding.aliases, finding.attributes) = (rename, or_on, aliases, attributes);
    finding.on = if on.is_empty() { finding.on } else { on };
    finding.key = id;
    finding.reason.clear();
    finding.left_out.clear();
    finding
}

/// The keys of the config that `tune` has no flag for, such as `into`, for a config that is written to `target`.
fn other_keys(config: &Config, target: &Path) -> Result<String> {
    let (cli, mut kept) = (Cli::command(), Mapping::new());
    let has_moved = target.parent() != Some(config.folder());
    let absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path).display().to_string();
    for (key, value) in config.options.iter().filter_map(|(key, value)| Some((key.as_str()?, value))) {
        let takers: Vec<_> = options(&cli).filter(|(_, flag)| flag.get_id() == key).collect();
        let is_path = takers.iter().any(|(_, flag)| flag.get_value_hint() == ValueHint::FilePath);
        if ["output", "truth", "quiet", "verbose"].contains(&key)
            || !takers.is_empty() && takers.iter().all(|(command, _)| *command != "tune")
        {
            let path = value.as_str().filter(|_| is_path && has_moved);
            kept.insert(
                key.into(),
                path.map_or_else(|| value.clone(), |path| absolute(config.folder().join(path)).into()),
            );
        }
    }
    let moved = |url: &String| match Url::parse(&config.anchor(url)).ok().and_then(|url| url.file()) {
        Some(file) if has_moved => format!("sqlite://{}", absolute(file)),
        _ => url.clone(),
    };
    // A job on files may name the database of its stored result so.
    let url = config.defaults.url.as_ref().filter(|url| Url::parse(url).is_ok_and(|url| !url.has_password()));
    kept.extend(url.map(|url| ("url".into(), moved(url).into())));
    let variable = config.defaults.url_env.as_deref().or(config.defaults.url.as_ref().and(Some(URL_VARIABLE)));
    kept.extend(variable.filter(|_| url.is_none()).map(|variable| ("url_env".into(), variable.into())));
    if kept.is_empty() {
        return Ok(String::new());
    }
    serde_yaml::to_string(&kept).map_err(|error| failed(format!("cannot write the config: {error}")))
}

/// The options that flags or the config gave, and then those that were found in their place.
fn keys(spec: &Spec, config: &Config, matches: &ArgMatches, (heading, found): Found) -> String {
    let given = option_keys(spec, config, matches).into_iter().filter(|(key, _)| found.iter().all(|own| own.0 != key));
    let given: String = given.map(|(key, value)| format!("{key}: {value}\n")).collect();
    format!(
        "\n{given}\n# {heading}\n{}",
        String::from_iter(found.iter().map(|(key, value)| format!("{key}: {value}\n")))
    )
}

/// The options of the join, the scorer and the merge that are in `matches` or were chosen, each with its value on one line.
pub(super) fn option_keys(spec: &Spec, config: &Config, matches: &ArgMatches) -> Vec<(String, String)> {
    let map = |pairs: &mut dyn Iterator<Item = (&String, String)>| {
        format!(
            "{{ {} }}",
            Vec::from_iter(pairs.map(|(column, value)| format!("{}: {}", quoted(column), quoted(&value)))).join(", ")
        )
    };
    let (options, mut keys) = (ScoreFlags::augment_args(JoinFlags::augment_args(clap::Command::new(""))), Vec::new());
    for flag in options.get_arguments() {
        let key = flag.get_id().as_str();
        let is_chosen = key == "types" && !spec.types.is_empty() && !config.has(key) || key == "dedupe" && spec.dedupe;
        if !is_chosen && matches.value_source(key) != Some(clap::parser::ValueSource::CommandLine) {
            continue;
        }
        let spell = |raw: &std::ffi::OsStr| match std::path::absolute(raw) {
            Ok(path) if flag.get_value_hint() == ValueHint::FilePath => path.display().to_string(),
            _ => raw.to_string_lossy().into_owned(),
        };
        let values: Vec<String> = matches.get_raw(key).into_iter().flatten().map(spell).collect();
        let variable = config.options.get("work_url_env").and_then(|name| name.as_str());
        keys.push(match (key, &values[..]) {
            ("work_url", _) if variable.is_some() || spec.work_url.as_ref().is_some_and(Url::has_password) => {
                ("work_url_env", variable.unwrap_or("WORK_URL  # set it to the work database's URL").to_owned())
            }
            ("also_on", _) => (key, list(&spec.also_on)),
            ("must_agree", _) => (key, list(&spec.must_agree)),
            ("types", _) => (key, map(&mut spec.types.iter().map(|(column, kind)| (column, kind.name().to_owned())))),
            ("same_if", _) => (key, list(&values)),
            _ if !flag.get_action().takes_values() => (key, "true".to_owned()),
            (_, [number]) if number.parse::<f64>().is_ok_and(|parsed| parsed.to_string() == *number) => {
                (key, number.clone())
            }
            (_, [value]) => (key, quoted(value)),
            _ => (key, list(&values)),
        });
    }
    let is_given = |key: &str| matches.ids().any(|id| id == key) && !config.has(key);
    keys.extend(
        is_given("merge")
            .then(|| ("merge", map(&mut spec.merge.iter().map(|(column, rule)| (column, rule.to_string()))))),
    );
    keys.extend(spec.emit.filter(|_| is_given("emit")).map(|emit| ("emit", emit.name().to_owned())));
    keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
