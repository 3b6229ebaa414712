//! Resolves the job's sources from the flags, the config and the environment, in that order of precedence.

use std::path::Path;

use textjoin::spelling::split_names;
use textjoin::{Choice, FileFormat, Location, Quoting, Source, SourceFile, Url};

use super::config::{Columns, Config, Renames, SourceConfig, environment};
use super::flags::SourceArgs;
use super::{Result, usage};

pub(super) const URL_VARIABLE: &str = "DATABASE_URL";

/// Whether tables must have a URL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Connects {
    Yes,
    /// The command also stores its result, so it can use a URL even if all sources are files.
    AndStores,
    No,
}

pub(super) fn resolve(args: &SourceArgs, config: &Config, connects: Connects) -> Result<Vec<Source>> {
    let described: Vec<SourceConfig> = if args.names.is_empty() {
        config.sources.clone()
    } else {
        let has_database = connects == Connects::No || !matches!(lone_url(args, config), Ok(None));
        args.names
            .iter()
            .map(|name| parse_source(name, !args.input_format.is_empty(), has_database))
            .collect::<Result<_>>()?
    };
    let count = described.len();
    if described.iter().filter(|source| source.file.as_deref() == Some(Path::new(SourceFile::STDIN))).count() > 1 {
        return Err(usage("standard input can be only one of the sources. Save the other as a file"));
    }
    let tables = described.iter().filter(|source| source.table.is_some()).count();
    if tables == 0 && count > 0 && connects != Connects::AndStores && args.url.iter().any(|url| !url.is_empty()) {
        let origin = config
            .path
            .as_ref()
            .filter(|_| args.names.is_empty())
            .map_or_else(String::new, |path| format!(" of {}", path.display()));
        return Err(usage(format!(
            "--url is for tables, and every source{origin} is a file. Name a table, drop --url, or use --work-url to run the SQL there"
        )));
    }

    let mut table_place = 0;
    let resolve_one = |(place, own): (usize, SourceConfig)| {
        let columns = |flag, typed, own: &Option<Columns>, default: &Option<Columns>| match (
            pick(flag, typed, place, count)?,
            own.as_ref().or(default.as_ref()),
        ) {
            (Some(typed), _) => split_names(typed, ','),
            (None, Some(Columns::Typed(typed))) => split_names(typed, ','),
            (None, Some(Columns::List(names))) => Ok(names.clone()),
            (None, None) => Ok(Vec::new()),
        };
        let mut source = match (&own.file, &own.table) {
            (Some(path), None) => file(path, args, [&own, &config.defaults], place, count)?,
            (None, Some(name)) => {
                // A file needs no URL, so the list of URLs may skip it.
                let typed = if args.url.len() == tables {
                    pick("url", &args.url, table_place, tables)
                } else {
                    pick("url", &args.url, place, count)
                };
                table_place += 1;
                let url = url(typed?, &own, config);
                Source::table_at(table_url(url, name, connects)?, name)?
            }
            _ => {
                own.rows.clone().ok_or_else(|| usage("each of the config's sources needs either a file or a table"))?
            }
        };
        let defaults = &config.defaults;
        source.on = columns("on", &args.on, &own.on, &defaults.on)?;
        source.or_on = columns("or-on", &args.or_on, &own.or_on, &defaults.or_on)?;
        let typed = pick("rename", &args.rename, place, count)?.map(|typed| Renames::Typed(typed.to_owned()));
        let renames = typed.as_ref().or(own.rename.as_ref()).or(defaults.rename.as_ref());
        source.rename = renames.map(Renames::pairs).transpose()?.unwrap_or_default();
        source.id = columns("id", &args.id, &own.id, &defaults.id)?;
        source.attributes = columns("attributes", &args.attributes, &own.attributes, &defaults.attributes)?;
        source.has_no_attributes = source.attributes.is_empty()
            && (!args.attributes.is_empty() || own.attributes.is_some() || defaults.attributes.is_some());
        source.aliases = columns("aliases", &args.aliases, &own.aliases, &defaults.aliases)?;
        source.keep = columns("keep", &args.keep, &own.keep, &defaults.keep)?;
        source.block = columns("block", &args.block, &own.block, &defaults.block)?;
        source.null_values = columns("null-values", &args.null_values, &own.null_values, &defaults.null_values)?;
        args.limits.set(&mut source.limits);
        let filter =
            pick("where", &args.r#where, place, count)?.or(own.r#where.as_deref()).or(defaults.r#where.as_deref());
        source.filter = filter.filter(|filter| !filter.trim().is_empty()).map(str::to_owned);
        source.attribute_table = own.attribute_table;
        source.name = own.name.unwrap_or(source.name);
        Ok(source)
    };
    described.into_iter().enumerate().map(resolve_one).collect()
}

/// `keys` are the source's own, and then those for all sources.
fn file(path: &Path, args: &SourceArgs, keys: [&SourceConfig; 2], place: usize, count: usize) -> Result<Source> {
    let setting = |flag, typed, key: fn(&SourceConfig) -> Option<String>| -> Result<Option<String>> {
        let typed = pick(flag, typed, place, count)?.map(str::to_owned);
        Ok(typed.or_else(|| keys.into_iter().find_map(key)).filter(|value| !value.is_empty()))
    };
    let delimiter = setting("delimiter", &args.delimiter, |keys| keys.delimiter.clone())?;
    let encoding = setting("encoding", &args.encoding, |keys| keys.encoding.clone())?;
    let header_line = setting("header-line", &args.header_line, |keys| Some(keys.header_line?.to_string()))?;
    let format = setting("input-format", &args.input_format, |keys| keys.input_format.clone())?;
    let mut source = Source::file_as(path, format.as_deref().map(parse_input_format).transpose()?)?;
    if let Location::File(file) = &mut source.location {
        file.delimiter = delimiter.as_deref().map(parse_delimiter).transpose()?;
        file.encoding = encoding.as_deref().map(SourceFile::encoding_name).transpose()?.map(str::to_owned);
        file.header_line = header_line.as_deref().map(parse_header_line).transpose()?;
        file.quoting = setting("quoting", &args.quoting, |keys| keys.quoting.clone())?
            .as_deref()
            .map(parse_quoting)
            .transpose()?;
        file.max_expansion = args.limits.max_expansion;
        file.sheet = setting("sheet", &args.sheet, |keys| keys.sheet.clone())?;
    }
    Ok(source)
}

pub(super) fn parse_delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [byte] if !b"\"\r\n".contains(byte) => Ok(*byte),
        _ => Err(usage(format!("--delimiter takes one ASCII character, such as ';', or tab; not {text:?}"))),
    }
}

fn parse_quoting(name: &str) -> Result<Quoting> {
    Quoting::named(name).ok_or_else(|| usage(format!("--quoting takes quotes, none, backslash or spark; not {name:?}")))
}

pub(super) fn parse_header_line(text: &str) -> Result<u64> {
    (text.parse().ok().filter(|line| *line > 0))
        .ok_or_else(|| usage(format!("--header-line takes a line's number, counted from 1; not {text:?}")))
}

fn parse_input_format(name: &str) -> Result<FileFormat> {
    FileFormat::named(&name.to_lowercase())
        .ok_or_else(|| usage(format!("--input-format takes csv, tsv, jsonl, json, parquet or xlsx; not {name:?}")))
}

/// A source as it is typed on the command line.
pub(super) fn typed(source: &Source) -> String {
    match &source.location {
        Location::File(file) => file.path.display().to_string(),
        Location::Table { name, .. } => name.clone(),
        _ => source.name.clone(),
    }
}

/// The URL that a job with no sources points at, if any.
pub(super) fn lone_url(args: &SourceArgs, config: &Config) -> Result<Option<Url>> {
    url(args.url.first().map(String::as_str), &config.defaults, config)
}

pub(super) fn url(typed: Option<&str>, own: &SourceConfig, config: &Config) -> Result<Option<Url>> {
    let configured = |source: &SourceConfig| match (&source.url, &source.url_env) {
        (Some(url), _) => Some(Ok(config.anchor(url))),
        (None, variable) => {
            variable.as_deref().map(|variable| environment(variable).map_err(|error| error.within("url_env")))
        }
    };
    if let Some(typed) = typed.filter(|typed| !typed.is_empty()) {
        return Url::parse(typed).map(Some).map_err(|error| error.within("--url"));
    }
    match configured(own).or_else(|| configured(&config.defaults)) {
        Some(url) => Url::parse(&url?).map(Some),
        None => environment(URL_VARIABLE)
            .ok()
            .map(|url| Url::parse(&url).map_err(|error| error.within(URL_VARIABLE)))
            .transpose(),
    }
}

fn table_url(url: Result<Option<Url>>, table: &str, connects: Connects) -> Result<Option<Url>> {
    match url {
        _ if connects == Connects::No => Ok(url.ok().flatten()),
        Ok(None) => Err(usage(format!(
            "{table} is taken for a table, and no database is named. Give --url or set {URL_VARIABLE}. \
             A file's name ends in one of {}, with or without .gz; any other needs --input-format",
            FileFormat::known_extensions()
        ))),
        url => url,
    }
}

/// The value of a flag that is given once for all sources, or once for each.
fn pick<'a>(flag: &str, values: &'a [String], place: usize, count: usize) -> Result<Option<&'a str>> {
    match values {
        [] => Ok(None),
        [one] => Ok(Some(one)),
        _ if values.len() == count => Ok(Some(&values[place])),
        _ => Err(usage(format!(
            "--{flag} is given {} times for {count} source(s). Give it once for all or once for each; commas separate columns",
            values.len()
        ))),
    }
}

/// Parses `SOURCE` or `NAME=SOURCE`. If a format is given, any existing file counts as a source file. Where a database is
/// named, a folder needs a `/` in its path, since a table may have the same name.
fn parse_source(text: &str, has_format: bool, has_database: bool) -> Result<SourceConfig> {
    if text.contains("://") {
        return Err(usage("a URL is not a source. Name the table, and give the URL with --url"));
    }
    let is_name = |name: &str| !name.is_empty() && !name.contains(['"', '/', '\\']) && !Path::new(text).is_file();
    let (name, source) = match text.split_once('=') {
        Some((name, source)) if is_name(name) => (Some(name.to_owned()), source),
        _ => (None, text),
    };
    let path = Path::new(source);
    let is_folder = path.is_dir() && (!has_database || source.contains(std::path::is_separator));
    Ok(if is_folder || source == SourceFile::STDIN || FileFormat::of(path).is_some() || has_format && path.exists() {
        SourceConfig { name, file: Some(source.into()), ..SourceConfig::default() }
    } else {
        SourceConfig { name, table: Some(source.to_owned()), ..SourceConfig::default() }
    })
}
