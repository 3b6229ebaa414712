//! Turns the value of an `--aliases` column into names.

use serde_json::Value;

use super::limits::Excess;
use crate::spec::RowLimits;
use crate::text::is_word_part;

/// Adds the elements of a JSON array, or else the value itself. One without a letter or digit is no name.
pub(super) fn add(column: &str, value: &str, limits: &RowLimits, aliases: &mut Vec<Box<str>>) -> Result<(), Excess> {
    limits.check_length(value, column)?;
    let text = |element: Value| match element {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    };
    let names = serde_json::from_str(value)
        .map_or_else(|_| vec![value.to_owned()], |array: Vec<Value>| array.into_iter().map(text).collect());
    aliases.extend(names.iter().filter(|name| name.contains(is_word_part)).map(|name| name.trim().into()));
    aliases.sort_unstable();
    aliases.dedup();
    if aliases.len() > limits.max_attributes { Err(Excess::Aliases) } else { Ok(()) }
}
