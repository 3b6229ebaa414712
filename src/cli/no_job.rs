//! Tells a user who has named no source what there is to match.

use textjoin::spelling::{quote_name, shell_word};
use textjoin::{Error, Monitor, Url};

use super::sources::{URL_VARIABLE, typed};
use super::usage;

/// The error for a command that names no source. It lists what could be matched, and a command that would do it.
pub(super) fn no_job(command: &str, url: Option<&Url>, url_is_typed: bool, monitor: &Monitor) -> Error {
    // These commands choose no columns.
    let on = if ["join", "compare", "sql"].contains(&command) { " --on name" } else { "" };
    let Some(url) = url else {
        return usage(format!(
            "there is nothing to match: no source is named, and no textjoin.yaml names one. Try\n  \
             textjoin {command} vendors.csv{on}\n  \
             textjoin {command} vendors --url postgres://user@host/database{on}"
        ));
    };
    let findings = match url.survey(monitor) {
        Ok(findings) => findings,
        Err(error) => return error,
    };
    let Some(best) = findings.first() else {
        return usage(format!("no source is named, and {url} has no table with a text column that this user can read"));
    };
    let list: String = findings
        .iter()
        .map(|finding| format!("\n  {}: {}", typed(&finding.source), finding.columns.join(", ")))
        .collect();
    let url_flag = match (url_is_typed, url.has_password()) {
        (false, _) => String::new(),
        (true, true) => format!(" --url \"${URL_VARIABLE}\""),
        (true, false) => format!(" --url {}", shell_word(&url.to_string())),
    };
    let columns = Vec::from_iter(best.on.iter().map(|column| quote_name(column))).join(",");
    let url_flag = url_flag + &on.replace("name", &shell_word(&columns));
    let table = shell_word(&typed(&best.source));
    usage(format!(
        "name a table to match. These tables of {url} have text columns:{list}\nTry\n  \
         textjoin {command} {table}{url_flag}\nor let `textjoin init` write the job down."
    ))
}
