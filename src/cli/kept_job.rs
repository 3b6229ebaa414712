//! Writes the job of a command line as a config, with the settings that `tune` or `review` has found.

use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args, CommandFactory, ValueHint};
use serde_yaml::Mapping;
use textjoin::{Finding, Source, Spec, Url};

use super::args::ConfigTarget;
use super::command::Cli;
use super::config::{Config, options};
use super::config_writer::{list, quoted, types_key};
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
    let mut yaml = String::from("\n");
    let options = ScoreFlags::augment_args(JoinFlags::augment_args(clap::Command::new("")));
    for flag in options.get_arguments().filter(|flag| found.iter().all(|(key, _)| flag.get_id() != key)) {
        let key = flag.get_id().as_str();
        let is_chosen = key == "types" && !spec.types.is_empty() || key == "dedupe" && spec.dedupe;
        if !is_chosen && matches.value_source(key) != Some(clap::parser::ValueSource::CommandLine) {
            continue;
        }
        let spell = |raw: &std::ffi::OsStr| match std::path::absolute(raw) {
            Ok(path) if flag.get_value_hint() == ValueHint::FilePath => path.display().to_string(),
            _ => raw.to_string_lossy().into_owned(),
        };
        let values: Vec<String> = matches.get_raw(key).into_iter().flatten().map(spell).collect();
        yaml += &match (spec.work_url.as_ref().filter(|_| key == "work_url"), &values[..]) {
            (Some(_), _) if config.has("work_url_env") => {
                format!("work_url_env: {}\n", config.options["work_url_env"].as_str().unwrap_or_default())
            }
            _ if key == "also_on" => format!("{key}: {}\n", list(&spec.also_on)),
            _ if key == "must_agree" => format!("{key}: {}\n", list(&spec.must_agree)),
            (Some(url), _) if url.has_password() => {
                "work_url_env: WORK_URL  # set it to the work database's URL\n".to_owned()
            }
            _ if key == "types" => types_key(&spec.types),
            _ if key == "same_if" => format!("{key}: {}\n", list(&values)),
            _ if !flag.get_action().takes_values() => format!("{key}: true\n"),
            (_, [number]) if number.parse::<f64>().is_ok_and(|parsed| parsed.to_string() == *number) => {
                format!("{key}: {number}\n")
            }
            (_, [value]) => format!("{key}: {}\n", quoted(value)),
            _ => format!("{key}: {}\n", list(&values)),
        };
    }
    yaml.extend((!spec.merge.is_empty()).then(|| "merge:\n".to_owned()));
    yaml.extend(
        spec.merge.iter().map(|(column, rule)| format!("  {}: {}\n", quoted(column), quoted(&rule.to_string()))),
    );
    yaml += &format!("\n# {heading}\n");
    yaml.extend(found.iter().map(|(key, value)| format!("{key}: {value}\n")));
    yaml
}
