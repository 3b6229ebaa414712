//! Warns of flags that were typed and can have no effect.

use clap::ArgMatches;
use clap::parser::ValueSource;
use textjoin::{FileFormat, Location, Monitor, Source};

use super::flags::SourceArgs;

/// Some flags, and those of which they need one to do anything.
const NEEDS: [(&[&str], &[&str]); 2] =
    [(&["max_change", "full"], &["into"]), (&["batch_size"], &["in_database", "into"])];
/// A dry run writes only its estimates, to standard output.
const NOT_IN_DRY_RUN: [&str; 7] = ["output", "save_model", "summary", "report", "plot", "scores", "raw"];

fn flag(id: &str) -> String {
    format!("--{}", id.replace('_', "-"))
}

/// `typed` has the command line alone, and `resolved` also the keys of the config.
pub(super) fn warn_of_options(typed: &ArgMatches, resolved: &ArgMatches, monitor: &Monitor) {
    let is_given = |matches: &ArgMatches, id: &str| {
        matches.ids().any(|known| known == id)
            && matches.value_source(id) == Some(ValueSource::CommandLine)
            && matches.get_raw(id).is_some_and(|mut values| values.any(|value| !value.is_empty()))
    };
    for (ids, needed) in NEEDS.into_iter().filter(|(_, needed)| !needed.iter().any(|id| is_given(resolved, id))) {
        for id in ids.iter().filter(|id| is_given(typed, id)) {
            monitor.warn(format!("{} is ignored without {}", flag(id), flag(needed[0])));
        }
    }
    for id in NOT_IN_DRY_RUN.iter().filter(|id| is_given(resolved, "dry_run") && is_given(typed, id)) {
        monitor.warn(format!("{} is ignored with --dry-run, which only prints estimates", flag(id)));
    }
}

/// Warns of a flag for files that suits none of the sources that it is given for.
pub(super) fn warn_of_sources(args: &SourceArgs, sources: &[Source], monitor: &Monitor) {
    use FileFormat::{Csv, Json, JsonLines, Tsv, Xlsx};
    for (id, values, formats, kinds) in [
        ("sheet", &args.sheet, &[Xlsx][..], "workbooks"),
        ("delimiter", &args.delimiter, &[Csv, Tsv], "CSV and TSV"),
        ("quoting", &args.quoting, &[Csv, Tsv], "CSV and TSV"),
        ("header_line", &args.header_line, &[Csv, Tsv, Xlsx], "CSV, TSV and workbooks"),
        ("encoding", &args.encoding, &[Csv, Tsv, Json, JsonLines], "CSV, TSV and JSON"),
    ] {
        let suits =
            |source: &Source| matches!(&source.location, Location::File(file) if formats.contains(&file.format));
        let given = sources.iter().zip(values).filter(|(_, value)| !value.is_empty());
        for (source, _) in
            given.filter(|(source, _)| !suits(source) && (values.len() > 1 || !sources.iter().any(suits)))
        {
            monitor.warn(format!("{} is ignored for {}, since it is only for {kinds}", flag(id), source.name));
        }
    }
}
