//! `textjoin init`: writes a commented config from what a database or a file holds.

use textjoin::{Choice, ColumnType, Files, Finding, Spec};

use super::args::InitArgs;
use super::config::Config;
use super::config_writer::{list, quoted, refuse_stdin};
use super::sources::{self, Connects, URL_VARIABLE, typed};
use super::terminal::Terminal;
use super::{Result, usage};

const TAIL: &str = "
# phi: 0.8               # the least cosine of a candidate pair; without it, `run` chooses
# sample: 128            # sample the join: samples per token, not rows
# tokens: words          # in place of 3-grams
# unique_within: shop    # rows that agree on this column never share a cluster
# output: clusters.csv
";

const TYPES: &str = "
# How values are compared. Each run detects the types that are not given, and would now find those in the comments.
# The types are name, email, phone, date, number, code, latitude, longitude, list and text.
types:
";

pub(super) fn init(args: &InitArgs, files: &Files, terminal: &Terminal) -> Result<()> {
    let monitor = &terminal.monitor;
    args.target.check()?;
    let no_config = Config::default();
    let (mut named, mut others) = (sources::resolve(&args.sources, &no_config, Connects::Yes)?, Vec::new());
    refuse_stdin(&named)?;
    if named.is_empty() {
        let url = sources::lone_url(&args.sources, &no_config)?;
        let url =
            url.ok_or_else(|| usage("name a file, or a database with --url, as in `textjoin init vendors.csv`"))?;
        others = url.survey(monitor)?;
        if others.is_empty() {
            return Err(usage(format!("{url} has no table with a text column that this user can read")));
        }
        named.push(others.remove(0).source);
    }

    files.clone().reading_sources(&named).check()?;
    let mut spec = Spec::new(named);
    spec.monitor = Some(monitor.clone());
    let (spec, chosen) = spec.choose_columns()?;
    let mut yaml = types(&spec, &chosen);
    yaml.extend(spec.dedupe.then_some("\ndedupe: true  # also match each source with itself\n"));
    if !others.is_empty() {
        yaml.push_str("\n# Other tables with text. Several sources are matched with each other.\n");
        yaml.extend(
            others.iter().map(|other| format!("#   {}: {}\n", quoted(&typed(&other.source)), list(&other.columns))),
        );
    }
    yaml.push_str(TAIL);
    let variable = args.sources.url.is_empty().then(|| URL_VARIABLE.to_owned());
    args.target.write(&chosen, &vec![variable; chosen.len()], &yaml, terminal)?;
    terminal.note(&format!("Wrote {}. Check its columns, then run `textjoin run`.", args.target.output.display()));
    Ok(())
}

/// The types that the job gives, and as comments the others.
fn types(spec: &Spec, findings: &[Finding]) -> String {
    let mut all: Vec<&(String, ColumnType)> = Vec::new();
    for typed in spec.types.iter().chain(findings.iter().flat_map(|finding| &finding.types)) {
        all.extend(all.iter().all(|known| known.0 != typed.0).then_some(typed));
    }
    let line = |(place, (column, kind)): (usize, &(String, ColumnType))| {
        format!("  {}{}: {}\n", if place < spec.types.len() { "" } else { "# " }, quoted(column), kind.name())
    };
    let lines: String = all.into_iter().enumerate().map(line).collect();
    if lines.is_empty() { lines } else { format!("{TYPES}{lines}") }
}
