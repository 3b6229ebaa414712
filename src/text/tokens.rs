//! The tokens that a normalised text is cut into. `queries/tokens.sql` does the same in SQL.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tokens {
    Qgrams(usize),
    Words,
}

impl Tokens {
    /// The padding that goes before and after a text.
    pub(crate) fn padding(self) -> [String; 2] {
        match self {
            Self::Qgrams(q) => ["$".repeat(q - 1), "#".repeat(q - 1)],
            Self::Words => [" ".to_owned(), " ".to_owned()],
        }
    }

    /// Calls `each` with the tokens of a padded text.
    pub(crate) fn cut(self, padded: &str, each: impl FnMut(&str)) {
        match self {
            Self::Words => padded.split_ascii_whitespace().for_each(each),
            Self::Qgrams(q) => {
                let starts = padded.char_indices().map(|(start, _)| start);
                let ends = starts.clone().chain([padded.len()]).skip(q);
                starts.zip(ends).map(|(start, end)| &padded[start..end]).for_each(each);
            }
        }
    }

    pub(crate) fn q(self) -> Option<usize> {
        match self {
            Self::Qgrams(q) => Some(q),
            Self::Words => None,
        }
    }
}

impl std::fmt::Display for Tokens {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Qgrams(q) => write!(f, "{q}-grams"),
            Self::Words => f.write_str("words"),
        }
    }
}
