//! `textjoin clean`.

use textjoin::{Leftovers, Url};

use super::args::CleanArgs;
use super::config::Config;
use super::terminal::Terminal;
use super::{Result, sources};

pub(super) fn clean(args: &CleanArgs, config: &Config, terminal: &Terminal) -> Result<()> {
    let monitor = &terminal.monitor;
    let mut urls: Vec<Url> = args.url.iter().map(|url| Url::parse(url)).collect::<Result<_>>()?;
    if urls.is_empty() && args.work_url.is_none() {
        let tables: Vec<_> = config.sources.iter().filter(|source| source.table.is_some()).collect();
        let described = if config.sources.is_empty() { vec![&config.defaults] } else { tables };
        for source in described {
            urls.extend(sources::url(None, source, config)?.filter(|url| !urls.contains(url)));
        }
    }
    urls.extend(args.work_url.clone());

    let report = |place: &dyn std::fmt::Display, Leftovers { dead, live_runs, .. }| {
        let verb = if args.dry_run { "would remove" } else { "removed" };
        let spared = if live_runs > 0 { format!(", and spared {live_runs} live run(s)") } else { String::new() };
        terminal.note(&format!("{place}: {verb} {}{spared}", dead.len()));
        dead.iter().for_each(|name| terminal.note(&format!("  {name}")));
    };
    report(&"temporary folders", textjoin::clean_temporary_folders(args.dry_run)?);
    for url in &urls {
        report(url, url.clean(args.dry_run, monitor)?);
    }
    Ok(())
}
