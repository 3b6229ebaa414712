//! How the values of a cluster's rows become the one value of its merged row.

use std::fmt;

use crate::error::{Error, Result};
use crate::spelling::{did_you_mean, quote_name, split_names};

/// A rule of `--merge`. Empty values are passed over, and a tie goes to the row that is better as the canonical one.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum MergeRule {
    /// The canonical row's value, else that of the next row that has one.
    First,
    /// The value that most rows have.
    MostCommon,
    /// The value with the most characters.
    Longest,
    /// The value of the row with the latest date or the greatest number in this other column.
    Newest(String),
    /// The value of the first of these sources that has one, and else that of any other.
    Source(Vec<String>),
    /// The least number or the earliest date.
    Min,
    /// The greatest number or the latest date.
    Max,
    /// The sum of the numbers.
    Sum,
    /// The distinct values, as a JSON array.
    List,
}

const PLAIN: [(&str, MergeRule); 7] = [
    ("first", MergeRule::First),
    ("most-common", MergeRule::MostCommon),
    ("longest", MergeRule::Longest),
    ("min", MergeRule::Min),
    ("max", MergeRule::Max),
    ("sum", MergeRule::Sum),
    ("list", MergeRule::List),
];

impl std::str::FromStr for MergeRule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(column) = text.strip_prefix("newest:").filter(|column| !column.trim().is_empty()) {
            return Ok(Self::Newest(split_names(column, ',')?.concat()));
        }
        if let Some(sources) = text.strip_prefix("source:").filter(|sources| !sources.trim().is_empty()) {
            return split_names(sources, '/').map(Self::Source);
        }
        let names = PLAIN.map(|(name, _)| name);
        PLAIN.into_iter().find(|(name, _)| *name == text).map(|(_, rule)| rule).ok_or_else(|| {
            let (hint, all) = (did_you_mean(text, names), names.join(", "));
            Error::usage(format!(
                "{text:?} is no rule.{hint} The rules are {all}, source:A/B and newest:COL, as in phone=newest:updated"
            ))
        })
    }
}

impl fmt::Display for MergeRule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Newest(column) => write!(out, "newest:{}", quote_name(column)),
            Self::Source(names) => {
                let quoted = |name: &String| if name.contains('/') { format!("\"{name}\"") } else { quote_name(name) };
                write!(out, "source:{}", names.iter().map(quoted).collect::<Vec<_>>().join("/"))
            }
            _ => PLAIN.iter().filter(|(_, rule)| rule == self).try_for_each(|(name, _)| out.write_str(name)),
        }
    }
}
