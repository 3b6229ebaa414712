//! Names as users type them.

use crate::error::{Error, Result};

/// Splits a list of names at `separator`. Double quotes protect dots and commas.
///
/// A quote is special only at the start of a name, so `Trade "Name"` needs
/// no escaping; inside quotes, `""` is one quote.
pub fn split_names(text: &str, separator: char) -> Result<Vec<String>> {
    let mut names = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let (name, after) = match rest.strip_prefix('"') {
            Some(quoted) => unquote(quoted, separator).ok_or_else(|| {
                Error::usage(format!(
                    "the quotes in {text} do not enclose a whole name. Write a quote inside one as \"\""
                ))
            })?,
            None => {
                let (name, after) = rest.split_once(separator).unwrap_or((rest, ""));
                (name.trim_end().to_owned(), after)
            }
        };
        if name.is_empty() {
            return Err(Error::usage(format!("{text} has an empty name in it")));
        }
        names.push(name);
        rest = after.trim_start();
    }
    Ok(names)
}

/// The name up to its closing quote, and what follows the next separator.
fn unquote(mut rest: &str, separator: char) -> Option<(String, &str)> {
    let mut name = String::new();
    loop {
        let (part, after) = rest.split_once('"')?;
        name.push_str(part);
        match after.strip_prefix('"') {
            Some(after) => rest = after,
            None if after.trim().is_empty() => return Some((name, "")),
            None => return Some((name, after.trim_start().strip_prefix(separator)?)),
        }
        name.push('"');
    }
}

/// The inverse of [`split_names`], for one name.
pub fn quote_name(name: &str) -> String {
    if name.contains(['.', ',', '"', '=']) || name.trim() != name {
        format!("\"{}\"", name.replace('"', "\"\""))
    } else {
        name.to_owned()
    }
}

/// A word as it is typed in a shell.
pub fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:,=".contains(c));
    shlex::try_quote(word).ok().filter(|_| !is_plain).map_or_else(|| word.to_owned(), Into::into)
}

/// A sentence that suggests the closest of `known`, with a space before it. It is empty when none is close.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or_else(String::new, |(_, name)| format!(" Did you mean {name:?}?"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_protect_separators() {
        let names = split_names(r#"a, "b,c" ,Trade "Name","d""e""#, ',').unwrap();
        assert_eq!(names, ["a", "b,c", "Trade \"Name\"", "d\"e"]);
        let quoted: Vec<String> = names.iter().map(|name| quote_name(name)).collect();
        assert_eq!(split_names(&quoted.join(","), ',').unwrap(), names);
        assert!(split_names("\"open", ',').is_err());
    }
}
