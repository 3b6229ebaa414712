//! Writes a job as a commented config, without its passwords.

use std::path::Path;

use textjoin::{Choice, Destination, FileFormat, Finding, Location, RowLimits, Source, SourceFile};

use super::args::ConfigTarget;
use super::sources::{URL_VARIABLE, typed};
use super::terminal::Terminal;
use super::{Result, usage};

const HEAD: &str = "\
# The job that `textjoin run`, `join`, `compare` and `sql` do when no source is named.
# Keys are the long flags with _ for -, and flags win. Paths start from this file's folder.
sources:
";

impl ConfigTarget {
    /// Checks before the work that the config can be written, so that no time is lost if a file is in the way.
    pub(super) fn check(&self) -> Result<()> {
        if self.output.exists() && !self.force {
            return Err(usage(format!(
                "{} exists. Use --force to replace it, or --output for another file",
                self.output.display()
            )));
        }
        Ok(())
    }

    /// Writes the sources, and then `keys`. `url_variables` has, for each source, the variable that its URL came from.
    pub(super) fn write(
        &self,
        sources: &[Finding],
        url_variables: &[Option<String>],
        keys: &str,
        terminal: &Terminal,
    ) -> Result<()> {
        let mut yaml = String::from(HEAD);
        let mut variables = Variables { urls: Vec::new() };
        for (finding, known) in sources.iter().zip(url_variables) {
            let lines = describe(finding, &self.output, known.as_deref(), &mut variables)?;
            yaml.extend(lines.iter().map(|line| format!("  {line}\n")));
        }
        let expansions = sources.iter().filter_map(|finding| match &finding.source.location {
            Location::File(file) => Some(file.max_expansion).filter(|limit| *limit != SourceFile::MAX_EXPANSION),
            _ => None,
        });
        yaml.extend(expansions.take(1).map(|limit| format!("max_expansion: {limit}\n")));
        yaml.extend(sources.first().map(|finding| limit_keys(finding.source.limits)));
        yaml.push_str(keys);
        Destination::open(Some(&self.output))?.write_text(&yaml)?;
        for (variable, url) in variables.to_set() {
            terminal.note(&format!("No password was written: set {variable} to {url}, with its password."));
        }
        Ok(())
    }
}

/// The environment variables that stand in for URLs, since a password is never written.
struct Variables {
    urls: Vec<String>,
}

impl Variables {
    fn name(place: usize) -> String {
        if place == 0 { URL_VARIABLE.to_owned() } else { format!("{URL_VARIABLE}_{}", place + 1) }
    }

    fn for_url(&mut self, url: String) -> String {
        Self::name(self.urls.iter().position(|known| *known == url).unwrap_or_else(|| {
            self.urls.push(url);
            self.urls.len() - 1
        }))
    }

    fn to_set(&self) -> impl Iterator<Item = (String, &String)> {
        self.urls.iter().enumerate().map(|(place, url)| (Self::name(place), url))
    }
}

/// Paths in a config are relative to its folder, whereas the user's paths are relative to the working directory.
pub(super) fn anchored(path: &str, config: &Path) -> String {
    match std::path::absolute(path) {
        Ok(absolute) if config.parent() != Some(Path::new("")) => absolute.display().to_string(),
        _ => path.to_owned(),
    }
}

fn describe(finding: &Finding, config: &Path, known: Option<&str>, variables: &mut Variables) -> Result<Vec<String>> {
    let source = &finding.source;
    let mut lines = vec![match &source.location {
        Location::File(_) => format!("- file: {}", quoted(&anchored(&typed(source), config))),
        _ => format!("- table: {}", quoted(&typed(source))),
    }];
    lines.push(format!("  name: {}", quoted(&source.name)));
    lines.extend(source.url().map(|url| match url.to_string() {
        _ if known.is_some() => format!("  url_env: {}", known.unwrap_or_default()),
        shown if url.has_password() => format!("  url_env: {}", variables.for_url(shown)),
        shown if url.file().is_some() => {
            let path = shown.trim_start_matches("sqlite:");
            format!(
                "  url: {}",
                quoted(&format!("sqlite://{}", anchored(path.strip_prefix("//").unwrap_or(path), config)))
            )
        }
        shown => format!("  url: {}", quoted(&shown)),
    }));

    let on = &finding.on;
    if on.is_empty() {
        return Err(usage(format!("{} has no text column. Name the columns to match with --on", source.name)));
    }
    let mut renames: Vec<(&String, Vec<String>)> = Vec::new();
    for (old, new) in &finding.rename {
        match renames.iter_mut().find(|(known, _)| *known == old) {
            Some((_, all)) => all.push(new.clone()),
            None => renames.push((old, vec![new.clone()])),
        }
    }
    lines.extend(
        renames.first().map(|_| "  rename:  # columns of one name are paired, or within a source joined".to_owned()),
    );
    lines.extend(renames.iter().map(|(old, new)| {
        format!("    {}: {}", quoted(old), if let [only] = &new[..] { quoted(only) } else { list(new) })
    }));
    let rest: Vec<String> = finding.columns.iter().filter(|column| !on.contains(column)).cloned().collect();
    let mut key = |key: &str, given: &[String], example: &[String], meaning: &str| {
        let (mark, columns) = if given.is_empty() { ("# ", example) } else { ("", given) };
        lines.push(format!("  {mark}{key}: {}  # {meaning}", list(columns)));
    };
    let colon = if finding.reason.is_empty() { "" } else { ": " };
    key("on", on, &[], &format!("the text to match{colon}{}", finding.reason));
    if !finding.or_on.is_empty() {
        key("or_on", &finding.or_on, &[], "the text of the rows that lack that");
    }
    key("id", &finding.key, &[], "the key");
    key("keep", &source.keep, &rest, "carried into the output");
    key("block", &source.block, &[], "pair only rows that agree on these");
    let unused = if finding.left_out.is_empty() { &rest[..] } else { &[] };
    key("attributes", &finding.attributes, unused, "more evidence; the scorer learns what each column is worth");
    lines.extend(finding.left_out.iter().map(|(column, reason)| format!("  # left out {}: {reason}", quoted(column))));
    if let Location::File(file) = &source.location {
        lines.extend(file_keys(file));
    }
    if !finding.aliases.is_empty() {
        lines.push(format!("  aliases: {}", list(&finding.aliases)));
    }
    if !source.null_values.is_empty() {
        lines.push(format!("  null_values: {}", list(&source.null_values)));
    }
    lines.extend(source.filter.as_deref().map(|filter| format!("  where: {}", quoted(filter))));
    lines.extend(source.attribute_table.as_ref().map(|facts| {
        let [table, id, key, value] = [&facts.table, &facts.id, &facts.key, &facts.value].map(|name| quoted(name));
        format!("  attribute_table: {{ table: {table}, id: {id}, key: {key}, value: {value} }}")
    }));
    Ok(lines)
}

fn file_keys(file: &SourceFile) -> impl Iterator<Item = String> {
    let format = Some(file.format).filter(|_| FileFormat::of(&file.path).is_none());
    let keys = [
        ("input_format", format.map(|format| format.name().to_owned())),
        ("delimiter", file.delimiter.map(|delimiter| quoted(&char::from(delimiter).to_string()))),
        ("quoting", file.quoting.map(|quoting| quoting.name().to_owned())),
        ("encoding", file.encoding.clone()),
        ("header_line", file.header_line.map(|line| line.to_string())),
        ("sheet", file.sheet.as_deref().map(quoted)),
    ];
    keys.into_iter().filter_map(|(key, value)| Some(format!("  {key}: {}", value?)))
}

/// The limits that are not the defaults.
fn limit_keys(limits: RowLimits) -> String {
    let spell = |limits: RowLimits| {
        [
            format!("max_text_length: {}\n", limits.max_text_length),
            format!("max_attributes: {}\n", limits.max_attributes),
            format!("max_json_depth: {}\n", limits.max_json_depth),
            format!("skip_oversized: {}\n", limits.skip_oversized),
        ]
    };
    let defaults = spell(RowLimits::default());
    spell(limits).into_iter().filter(|key| !defaults.contains(key)).collect()
}

pub(super) fn refuse_stdin(sources: &[Source]) -> Result<()> {
    if sources.iter().any(|source| matches!(&source.location, Location::File(file) if file.is_stdin())) {
        return Err(usage("a config cannot be written for standard input. Save the rows as a file, and name that"));
    }
    Ok(())
}

/// Writes a text plainly if YAML reads it back unchanged, and otherwise as a JSON string, which is valid YAML.
pub(super) fn quoted(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "_./".contains(c))
        && serde_yaml::from_str::<serde_yaml::Value>(text).is_ok_and(|value| value.as_str() == Some(text));
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}

pub(super) fn list(names: &[String]) -> String {
    format!("[{}]", names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", "))
}
