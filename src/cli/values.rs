//! Parsers for the values of flags.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::Choice;

/// Takes the names of a [`Choice`], and lists them in the help.
pub(super) fn choice<T: Choice>() -> impl TypedValueParser<Value = T> {
    let describe = |value: &T| {
        let described = PossibleValue::new(value.name()).aliases(value.aliases());
        if value.help().is_empty() { described } else { described.help(value.help()) }
    };
    PossibleValuesParser::new(T::ALL.iter().map(describe)).try_map(|name| T::named(&name).ok_or("no such value"))
}
