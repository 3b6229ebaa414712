//! Makes a spec from the keys of a config, for a client that has no command line.

use clap::{CommandFactory, FromArgMatches};
use textjoin::{Source, Spec};

use super::command::{Cli, Command};
use super::config::Config;
use super::sources::{self, Connects};
use super::{Result, usage};

/// The spec that the text of a config describes, in YAML or JSON. The keys for output are checked and have no effect.
///
/// `rows` has, for each of the config's sources in turn, the rows in memory that it stands for, if it names neither a
/// file nor a table.
///
/// ```
/// let rows = textjoin::Source::rows("", ["name"], [["Tarn Foods"], ["TARN FOODS"]]);
/// let spec = textjoin::spec_of_keys("sources: [{name: vendors}]\nphi: 0.9", vec![Some(rows)])?;
/// assert_eq!(spec.join()?.iter().count(), 1);
/// # Ok::<(), textjoin::Error>(())
/// ```
pub fn spec_of_keys(config: &str, rows: Vec<Option<Source>>) -> Result<Spec> {
    let mut config = Config::parse("keywords".as_ref(), config)?;
    config.sources.iter_mut().zip(rows).for_each(|(source, rows)| source.rows = rows);
    let wrong = |error: clap::Error| usage(error.to_string().lines().next().unwrap_or_default());
    let parse =
        |flags: Vec<_>| Cli::command().try_get_matches_from(["textjoin".into(), "run".into()].into_iter().chain(flags));
    let bare = parse(Vec::new()).map_err(wrong)?;
    let flags = config.as_flags("run", bare.subcommand_matches("run").unwrap_or(&bare))?;
    let Command::Run(args) = Cli::from_arg_matches(&parse(flags).map_err(wrong)?).map_err(wrong)?.command else {
        return Err(usage("these are no keys of `run`"));
    };
    let mut spec = Spec::new(sources::resolve(&args.input.sources, &config, Connects::Yes)?);
    args.join.set(&mut spec);
    args.set(&mut spec);
    (spec.into, spec.max_change) = (args.store.into, Some(args.store.max_change));
    if spec.into.is_some() && spec.result_url().is_err() {
        spec.url = sources::lone_url(&args.input.sources, &config)?;
    }
    Ok(spec)
}
