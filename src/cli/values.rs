//! Parsers for the values of flags.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use textjoin::spelling::{did_you_mean, split_names};
use textjoin::{Choice, ColumnType, Error, MergeRule, Tolerance, Url};

/// Takes the names of a [`Choice`], and lists them in the help.
pub(super) fn choice<T: Choice>() -> impl TypedValueParser<Value = T> {
    let describe = |value: &T| {
        let described = PossibleValue::new(value.name()).aliases(value.aliases());
        if value.help().is_empty() { described } else { described.help(value.help()) }
    };
    PossibleValuesParser::new(T::ALL.iter().map(describe)).try_map(|name| T::named(&name).ok_or("no such value"))
}

/// Parses a URL without repeating it in the error, as clap's own parsers would.
#[derive(Clone)]
pub(super) struct UrlParser;

impl TypedValueParser for UrlParser {
    type Value = Url;

    fn parse_ref(
        &self,
        _: &clap::Command,
        flag: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<Self::Value, clap::Error> {
        Url::parse(&value.to_string_lossy()).map_err(|error| {
            let flag = flag.and_then(clap::Arg::get_long).unwrap_or_default();
            clap::Error::raw(clap::error::ErrorKind::InvalidValue, format!("--{flag}: {error}\n"))
        })
    }
}

/// A number of seconds, or of minutes or hours with `m` or `h`.
pub(super) fn seconds(text: &str) -> Result<f64, &'static str> {
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    let parse = |(unit, factor): (&str, f64)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * factor);
    let seconds = units.into_iter().find_map(parse);
    seconds.filter(|seconds| (0.0..1e9).contains(seconds)).ok_or("write a time such as 90, 90s, 5m or 2h")
}

pub(super) fn size(text: &str) -> Result<u64, &'static str> {
    text.trim().parse().map(|bytesize::ByteSize(bytes)| bytes).or(Err("write a size such as 500MB or 4GB"))
}

pub(super) fn share(text: &str) -> Result<f64, &'static str> {
    let share = match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().map(|percent| percent / 100.0),
        None => text.parse(),
    };
    share.ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("write a share from 0 to 1, or such as 25%")
}

/// The value of one flag. Without these aliases, clap would take a list of lists for groups of values.
pub(super) type ColumnList = Vec<String>;
pub(super) type ColumnRules = Vec<(String, MergeRule)>;
pub(super) type ColumnTolerances = Vec<(String, Tolerance)>;
pub(super) type ColumnTypes = Vec<(String, ColumnType)>;

pub(super) fn column_list(text: &str) -> Result<ColumnList, Error> {
    split_names(text, ',')
}

/// `COL=VALUE,…`, where a column whose name has a comma is in double quotes.
fn assignments<T>(
    text: &str,
    example: &str,
    value: impl Fn(&str) -> Result<T, String>,
) -> Result<Vec<(String, T)>, String> {
    let mut is_quoted = false;
    let is_separator = |c: char| {
        is_quoted ^= c == '"';
        c == ',' && !is_quoted
    };
    let parse = |item: &str| {
        let mut signs =
            item.match_indices('=').map(|(at, _)| at).filter(|at| item[..*at].matches('"').count().is_multiple_of(2));
        let (column, name) = signs.next_back().map(|at| (&item[..at], &item[at + 1..])).ok_or(example)?;
        Ok((split_names(column, ',').map_err(|error| error.to_string())?.concat(), value(name.trim())?))
    };
    text.split(is_separator).filter(|item| !item.trim().is_empty()).map(parse).collect()
}

pub(super) fn column_types(text: &str) -> Result<ColumnTypes, String> {
    assignments(text, "write COL=TYPE, as in born=date", |name| {
        ColumnType::named(&name.to_lowercase()).ok_or_else(|| {
            let names = Vec::from_iter(ColumnType::ALL.iter().map(|kind| kind.name()));
            format!(
                "{name:?} is no type.{} The types are: {}",
                did_you_mean(name, names.iter().copied()),
                names.join(", ")
            )
        })
    })
}

pub(super) fn column_rules(text: &str) -> Result<ColumnRules, String> {
    assignments(text, "write COL=RULE, as in city=most-common", |rule| {
        rule.parse().map_err(|error: Error| error.to_string())
    })
}

pub(super) fn column_tolerances(text: &str) -> Result<ColumnTolerances, String> {
    assignments(text, "write COL=TOLERANCE, as in paid=3d", |typed| {
        typed.parse().map_err(|error: Error| error.to_string())
    })
}

pub(super) fn renames(text: &str) -> Result<Vec<(String, String)>, String> {
    const EXAMPLE: &str = "write OLD=NEW, as in dob=birth_date";
    assignments(text, EXAMPLE, |new| {
        split_names(new, ',').map_err(|error| error.to_string())?.pop().ok_or(EXAMPLE.to_owned())
    })
}
