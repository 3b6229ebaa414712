//! Turns a column's value into key/value pairs.

use serde::de::IgnoredAny;
use serde_json::Value;

use super::limits::Excess;
use crate::spec::RowLimits;
use crate::text::Attribute;

/// Adds the pairs of a JSON object, sorted by key, or else the value under its column's name.
pub(super) fn add(
    column: &str,
    value: &str,
    limits: &RowLimits,
    attributes: &mut Vec<Attribute>,
) -> Result<(), Excess> {
    let value = value.trim();
    let is_braced = value.starts_with('{');
    if is_braced
        && let levels = depth(value)
        && levels > limits.max_json_depth.into()
        && serde_json::from_str::<IgnoredAny>(value).is_ok()
    {
        return Err(Excess::Depth { levels, of: column.to_owned() });
    }
    limits.check_length(value, column)?;
    let start = attributes.len();
    let mut push = |key: &str, value: &str| {
        attributes.push((key.into(), value.into()));
        if attributes.len() > limits.max_attributes { Err(Excess::Attributes) } else { Ok(()) }
    };
    if is_braced && let Ok(object) = serde_json::from_str::<Value>(value) {
        flatten("", &object, &mut push)?;
        attributes[start..].sort_by(|a, b| a.0.cmp(&b.0));
    } else if !value.is_empty() {
        push(column, value)?;
    }
    Ok(())
}

/// Measures the nesting depth on the text itself, because a parser gives up on very deep values.
fn depth(json: &str) -> usize {
    let (mut level, mut deepest, mut in_string) = (0_usize, 0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => level += 1,
            b'}' | b']' if !in_string => level = level.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(level);
    }
    deepest
}

fn flatten(key: &str, value: &Value, push: &mut impl FnMut(&str, &str) -> Result<(), Excess>) -> Result<(), Excess> {
    match value {
        Value::Null => Ok(()),
        Value::Array(elements) => elements.iter().try_for_each(|element| flatten(key, element, push)),
        Value::Object(fields) => {
            let dot = if key.is_empty() { "" } else { "." };
            fields.iter().try_for_each(|(field, value)| flatten(&format!("{key}{dot}{field}"), value, push))
        }
        Value::String(text) if text.trim().is_empty() => Ok(()),
        Value::String(text) => push(key, text.trim()),
        other => push(key, &other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn objects_flatten_and_other_values_stay_whole() {
        let mut attributes = Vec::new();
        let specs = r#"{"z": [2, 1], "a": {"b": true}, "gone": null}"#;
        for (column, value) in [("specs", specs), ("note", "{not json"), ("blank", " ")] {
            super::add(column, value, &super::RowLimits::default(), &mut attributes).unwrap();
        }
        let pairs: Vec<String> = attributes.iter().map(|(key, value)| format!("{key}={value}")).collect();
        assert_eq!(pairs, ["a.b=true", "z=2", "z=1", "note={not json"]);
    }
}
