//! A value of a result.

use std::borrow::Cow;

/// A value in a [`Table`](crate::Table). It displays as CSV spells it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// A text or an id.
    Text(&'a str),
    /// A whole number.
    Count(u64),
    /// A score or another figure, which is written to six decimals.
    Figure(f64),
    /// No value.
    Blank,
}

impl Cell<'_> {
    pub(super) fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => (*text).into(),
            Self::Count(count) => count.to_string().into(),
            Self::Figure(figure) => {
                // Round half up from nine decimals, in integers, as the printed SQL does.
                let millionths = ((figure * 1e9).round() as u64 + 500) / 1_000;
                format!("{}.{:06}", millionths / 1_000_000, millionths % 1_000_000).into()
            }
            Self::Blank => "".into(),
        }
    }
}

impl std::fmt::Display for Cell<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.text())
    }
}
