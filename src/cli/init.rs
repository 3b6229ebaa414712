//! `textjoin init`: writes a commented config from what a database or a file holds.

use textjoin::{Files, Finding};

use super::args::InitArgs;
use super::config::Config;
use super::config_writer::{list, quoted, refuse_stdin, types_key};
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
# How values are compared, to judge by a sample of them and their headers. Other columns are detected in each run.
# The types are name, email, phone, date, number, code, latitude, longitude, list and text.
";

pub(super) fn init(args: &InitArgs, files: &Files, terminal: &Terminal) -> Result<()> {
    let monitor = &terminal.monitor;
    args.target.check()?;
    let no_config = Config::default();
    let named = sources::resolve(&args.sources, &no_config, Connects::Yes)?;
    refuse_stdin(&named)?;
    let mut chosen: Vec<Finding> = named.into_iter().map(|source| source.survey(monitor)).collect::<Result<_>>()?;
    let mut others = Vec::new();
    if chosen.is_empty() {
        let url = sources::lone_url(&args.sources, &no_config)?;
        let url =
            url.ok_or_else(|| usage("name a file, or a database with --url, as in `textjoin init vendors.csv`"))?;
        others = url.survey(monitor)?;
        if others.is_empty() {
            return Err(usage(format!("{url} has no table with a text column that this user can read")));
        }
        chosen.push(others.remove(0));
    }

    files.clone().reading_sources(chosen.iter().map(|finding| &finding.source)).check()?;

    Finding::align(&mut chosen);
    if !args.sources.attributes.is_empty() {
        chosen.iter_mut().filter(|finding| finding.source.attributes.is_empty()).for_each(drop_attributes);
    }
    let types: Vec<_> = chosen.iter().flat_map(|finding| finding.types.clone()).collect();
    let mut yaml = types_key(&types, TYPES);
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

/// Follows `--attributes ''`, which asks for none.
fn drop_attributes(finding: &mut Finding) {
    let attributes = std::mem::take(&mut finding.attributes);
    finding.types.retain(|(column, _)| !attributes.contains(column));
    finding.left_out.clear();
}
