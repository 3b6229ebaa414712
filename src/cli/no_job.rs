//! Tells a user who has named no source what there is to match.

use textjoin::spelling::quote_name;
use textjoin::{Error, Monitor, Url};

use super::sources::{URL_VARIABLE, typed};
use super::usage;

/// The error for a command that names no source. It lists what could be matched, and a command that would do it.
pub(super) fn no_job(command: &str, url: Option<&Url>, url_is_typed: bool, monitor: &Monitor) -> Error {
    let Some(url) = url else {
        return usage(format!(
            "there is nothing to match: no source is named, and no textjoin.yaml names one. Try\n  \
             textjoin {command} vendors.csv --on name\n  \
             textjoin {command} vendors --url postgres://user@host/database --on name"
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
    let flag = |(flag, columns): (&str, &Vec<String>)| {
        let names: Vec<_> = columns.iter().map(|column| quote_name(column)).collect();
        (!names.is_empty()).then(|| format!(" --{flag} {}", shell_word(&names.join(","))))
    };
    let columns: String = [("on", &best.on), ("attributes", &best.attributes)].into_iter().filter_map(flag).collect();
    let table = shell_word(&typed(&best.source));
    usage(format!(
        "name a table to match. These tables of {url} have text columns:{list}\nTry\n  \
         textjoin {command} {table}{url_flag}{columns}\nor let `textjoin init` write the job down."
    ))
}

pub(super) fn shell_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
}
