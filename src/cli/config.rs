//! `textjoin.yaml`. Its keys are the long flags, and are checked by the flags' own parsers, so the
//! two cannot drift apart.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory, ValueHint};
use serde::Deserialize;
use serde_yaml::{Mapping, Value};

use textjoin::spelling::{did_you_mean, quote_name};
use textjoin::{AttributeTable, Error, Monitor, Source, SourceFile};

use super::args::{DEFAULT_CONFIG, typed_part_of_job};
use super::command::Cli;
use super::flags::InputArgs;
use super::values::renames;
use super::{Result, usage};

/// At the top level of a config, these keys apply to every source that does not set them itself.
const SOURCE_KEYS: [&str; 18] = [
    "url",
    "url_env",
    "rename",
    "on",
    "or_on",
    "id",
    "attributes",
    "aliases",
    "keep",
    "where",
    "block",
    "null_values",
    "delimiter",
    "quoting",
    "encoding",
    "header_line",
    "sheet",
    "input_format",
];
const OWN_KEYS: [&str; 2] = ["sources", "work_url_env"];
/// These flags describe one invocation, not a job.
const NOT_KEYS: [&str; 10] = ["answers", "size", "config", "force", "full", "help", "input", "json", "left", "right"];

#[derive(Default)]
pub(super) struct Config {
    pub path: Option<PathBuf>,
    pub sources: Vec<SourceConfig>,
    pub defaults: SourceConfig,
    pub options: Mapping,
}

#[derive(Default, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SourceConfig {
    pub file: Option<PathBuf>,
    pub table: Option<String>,
    /// Rows in memory, which a client gives in place of a file or a table.
    #[serde(skip)]
    pub rows: Option<Source>,
    pub name: Option<String>,
    pub url: Option<String>,
    pub url_env: Option<String>,
    pub rename: Option<Renames>,
    pub on: Option<Columns>,
    pub or_on: Option<Columns>,
    pub id: Option<Columns>,
    pub attributes: Option<Columns>,
    pub aliases: Option<Columns>,
    pub attribute_table: Option<AttributeTable>,
    pub keep: Option<Columns>,
    pub r#where: Option<String>,
    pub block: Option<Columns>,
    pub null_values: Option<Columns>,
    pub delimiter: Option<String>,
    pub quoting: Option<String>,
    pub encoding: Option<String>,
    pub header_line: Option<u64>,
    pub sheet: Option<String>,
    pub input_format: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected a name or a list of names, with quotes around one that is a number or NULL")]
pub(super) enum Columns {
    /// A value as it would be typed after the flag.
    Typed(String),
    List(Vec<String>),
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected old names with their new ones, as in {dob: birth_date}")]
pub(super) enum Renames {
    Typed(String),
    /// Each old name has one new name, or a list of them.
    Map(Mapping),
}

impl Renames {
    pub(super) fn pairs(&self) -> Result<Vec<(String, String)>> {
        let map = match self {
            Self::Typed(typed) => return renames(typed).map_err(|cause| usage(format!("--rename: {cause}"))),
            Self::Map(map) => map,
        };
        let each = map.iter().flat_map(|(old, new)| {
            new.as_sequence().map_or(std::slice::from_ref(new), |all| &all[..]).iter().map(move |new| (old, new))
        });
        each.map(|(old, new)| Ok((scalar(old)?, scalar(new)?))).collect()
    }
}

impl Config {
    /// The config that a command's arguments call for, which may be none.
    pub(super) fn for_input(input: &InputArgs) -> Result<Self> {
        Self::choose(input.config.as_deref(), input.sources.names.is_empty())
    }

    /// Reads the `named` config, or else the default one if it is wanted and exists.
    pub(super) fn choose(named: Option<&Path>, wants_default: bool) -> Result<Self> {
        let default = Some(Path::new(DEFAULT_CONFIG)).filter(|path| wants_default && path.exists());
        named.or(default).map_or_else(|| Ok(Self::default()), Self::read)
    }

    fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &textjoin::read_text(Some(path), &Monitor::default())?)
    }

    pub(super) fn parse(path: &Path, text: &str) -> Result<Self> {
        let wrong = |error: serde_yaml::Error| usage(format!("{}: {error}", path.display()));
        let keys: Option<Mapping> =
            serde_yaml::from_str(text).map_err(|error| usage(format!("{}{}", wrong(error), unseen_cause(text))))?;
        let keys = keys
            .unwrap_or_default()
            .into_iter()
            .map(|(key, value)| (scalar(&key).unwrap_or_default().replace('-', "_"), value));
        let (mut defaults, mut options) = (Mapping::new(), Mapping::new());
        for (key, value) in keys {
            if SOURCE_KEYS.contains(&key.as_str()) { &mut defaults } else { &mut options }.insert(key.into(), value);
        }
        let sources =
            options.remove("sources").filter(|sources| !sources.is_null()).map(serde_yaml::from_value).transpose();
        let mut config = Self {
            path: Some(path.to_owned()),
            sources: sources
                .map_err(|error| usage(format!("{}: sources: {error}", path.display())))?
                .unwrap_or_default(),
            defaults: serde_yaml::from_value(defaults.into()).map_err(wrong)?,
            options,
        };
        let folder = config.folder().to_owned();
        for file in config.sources.iter_mut().filter_map(|source| source.file.as_mut()) {
            if file != Path::new(SourceFile::STDIN) {
                *file = folder.join(&*file);
            }
        }
        Ok(config)
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.options.get(key).is_some_and(|value| !value.is_null())
    }

    pub(super) fn folder(&self) -> &Path {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    /// The options that the command takes and that no flag has set, spelled as flags.
    pub(super) fn as_flags(&self, command: &str, matches: &ArgMatches) -> Result<Vec<OsString>> {
        let Some(path) = &self.path else { return Ok(Vec::new()) };
        let cli = Cli::command();
        let is_typed = |id: &str| {
            matches.ids().any(|known| known == id) && matches.value_source(id) == Some(ValueSource::CommandLine)
        };
        let mut flags = Vec::new();
        for (key, value) in &self.options {
            let key = key.as_str().unwrap_or_default();
            let in_key = |error: Error| error.within(format!("{}: {key}", path.display()));
            let id = key.strip_suffix("_env").filter(|_| OWN_KEYS.contains(&key)).unwrap_or(key);
            let takers: Vec<(&str, &Arg)> = options(&cli).filter(|(_, arg)| arg.get_id() == id).collect();
            let Some(first) = takers.first() else {
                let known = options(&cli).map(|(_, arg)| arg.get_id().as_str()).chain(SOURCE_KEYS).chain(OWN_KEYS);
                let hint = did_you_mean(key, known);
                return Err(usage(format!(
                    "{}: unknown key {key:?}.{hint} Keys are the long flags, with _ for -",
                    path.display()
                )));
            };
            let own = takers.iter().find(|(taker, _)| *taker == command);
            let from_env;
            let value = match (id == key, own.is_some() && !is_typed(id)) {
                (true, _) => value,
                (false, false) => continue,
                (false, true) => {
                    from_env = environment(&scalar(value).map_err(in_key)?).map_err(in_key)?.into();
                    &from_env
                }
            };
            let (taker, arg) = own.unwrap_or(first);
            let spelled = self.spell(arg, value).map_err(in_key)?;
            match check(taker, &spelled) {
                // `emit: pairs` is for `run`, and should not stop `compare`.
                Err(_) if takers.iter().any(|(other, _)| check(other, &spelled).is_ok()) => {}
                Err(error) => return Err(in_key(error)),
                Ok(()) if own.is_none() || is_typed(id) || self.is_overruled(id, command, matches) => {}
                Ok(()) => flags.extend(spelled),
            }
        }
        Ok(flags)
    }

    /// Whether a config key must be ignored, because it conflicts with a typed flag or is not meant for this command.
    fn is_overruled(&self, id: &str, command: &str, matches: &ArgMatches) -> bool {
        let typed = |id: &str| matches.get_raw(id).into_iter().flatten().next().and_then(|value| value.to_str());
        let is_exact = |method: Option<&str>| matches!(method, Some("exact" | "baseline"));
        match id {
            // The config's `top`, `threshold` and output describe the job, and mean something else to `lookup`.
            _ if command == "lookup" => id != "work_url",
            "output" | "summary" | "report" | "format" | "seed" if command == "audit" => true,
            "emit" if matches!(command, "review" | "audit") => self.has("into"),
            "into" if matches!(command, "explain" | "review" | "audit") => {
                typed_part_of_job(command, matches).is_some()
            }
            // The time limit of a nightly run is not meant for a person at a page.
            "timeout" => command == "review",
            // The config's format is for the job's result, and not for an explanation.
            "format" => command == "explain",
            // The config's types are of its own columns, which these flags replace.
            "types" => typed("on").or(typed("attributes")).is_some(),
            "incremental" => matches.get_flag("full") || typed("into") == Some(""),
            "sample" => is_exact(typed("method")),
            "method" => typed("sample").is_some() && is_exact(self.options[id].as_str()),
            "learn" | "meaning" => typed("scorer").is_some_and(|scorer| scorer != "msm-plus"),
            "alpha" | "beta" | "gamma" | "mu" => matches!(typed("scorer"), Some("msm-plus" | "cosine")),
            // The messages of `clean` are its only result, so the `quiet` of a nightly job must not hide them.
            "quiet" => command == "clean" || matches.get_flag("verbose"),
            "verbose" => matches.get_flag("quiet"),
            "q" => typed("tokens") == Some("words"),
            "tokens" => typed("q").is_some(),
            // The job's output file is for its result, not for a script or a comparison.
            "output" | "summary" => matches!(command, "sql" | "compare" | "eval" | "tune"),
            _ => false,
        }
    }

    fn spell(&self, arg: &Arg, value: &Value) -> Result<Vec<OsString>> {
        let flag = format!("--{}", arg.get_long().unwrap_or_default());
        let pairs: Vec<Value>;
        let values = match value {
            Value::Mapping(types) if ["types", "merge", "within"].contains(&arg.get_id().as_str()) => {
                let pair = |(column, kind)| Ok(format!("{}={}", quote_name(&scalar(column)?), scalar(kind)?).into());
                pairs = types.iter().map(pair).collect::<Result<_>>()?;
                &pairs
            }
            // Each element of these lists is one column, even if its name has a comma.
            Value::Sequence(columns) if ["also_on", "must_agree"].contains(&arg.get_id().as_str()) => {
                pairs = columns.iter().map(|column| Ok(quote_name(&scalar(column)?).into())).collect::<Result<_>>()?;
                &pairs
            }
            Value::Null => return Ok(Vec::new()),
            Value::Bool(set) if !arg.get_action().takes_values() || arg.get_id() == "meaning" => {
                return Ok(set.then(|| flag.into()).into_iter().collect());
            }
            _ if !arg.get_action().takes_values() => return Err(usage("write true or false")),
            Value::Sequence(values) => &values[..],
            value => std::slice::from_ref(value),
        };
        let spell_one = |value| {
            let mut spelled = OsString::from(format!("{flag}="));
            match (scalar(value)?, arg.get_value_hint()) {
                (path, ValueHint::FilePath) => spelled.push(self.folder().join(path)),
                (url, _) if arg.get_id() == "work_url" => spelled.push(self.anchor(&url)),
                (path, _) if arg.get_id() == "meaning" && self.folder().join(&path).is_dir() => {
                    spelled.push(self.folder().join(path))
                }
                (text, _) => spelled.push(text),
            }
            Ok(spelled)
        };
        values.iter().map(spell_one).collect()
    }

    /// Makes a relative SQLite path start from the config's folder, as other paths do.
    pub(super) fn anchor(&self, url: &str) -> String {
        match url.strip_prefix("sqlite://").or_else(|| url.strip_prefix("sqlite:")) {
            Some(path) => format!("sqlite://{}", self.folder().join(path).display()),
            None => url.to_owned(),
        }
    }
}

/// Describes a cause of a YAML error that cannot be seen in an editor, if the text has one.
fn unseen_cause(yaml: &str) -> String {
    let cause = |(number, line): (u32, &str)| match line {
        _ if line.trim_start_matches(' ').starts_with('\t') => Some((number, "a tab")),
        _ => line.contains('\u{a0}').then_some((number, "a no-break space")),
    };
    let found = (1..).zip(yaml.lines()).find_map(cause);
    found.map_or_else(String::new, |(line, cause)| format!(". Line {line} has {cause}; write plain spaces"))
}

/// Each command with each of its flags that can be a key.
pub(super) fn options(cli: &clap::Command) -> impl Iterator<Item = (&str, &Arg)> {
    let flags =
        cli.get_subcommands().flat_map(|command| command.get_arguments().map(move |arg| (command.get_name(), arg)));
    flags.filter(|(_, arg)| arg.get_long().is_some_and(|long| !NOT_KEYS.contains(&long)))
}

fn check(command: &str, flags: &[OsString]) -> Result<()> {
    let words = ["textjoin".into(), command.into()].into_iter().chain(flags.iter().cloned());
    let error = Cli::command().try_get_matches_from(words).err();
    error.filter(|error| error.kind() != clap::error::ErrorKind::MissingRequiredArgument).map_or(Ok(()), |error| {
        let message = error.to_string();
        let paragraph = message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        Err(usage(paragraph.split_whitespace().collect::<Vec<_>>().join(" ")))
    })
}

fn scalar(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        Value::Bool(truth) => Ok(truth.to_string()),
        _ => Err(usage("write one value, or a plain list of values")),
    }
}

pub(super) fn environment(variable: &str) -> Result<String> {
    // A value that is not a variable's name may be a URL under the wrong key.
    if !variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Err(usage("this takes the name of an environment variable, such as DATABASE_URL"));
    }
    let value = std::env::var(variable).ok().filter(|value| !value.is_empty());
    value.ok_or_else(|| usage(format!("the environment variable {variable} is not set. Set it to the database's URL")))
}
