//! `--report`: one page on which to review a result.

mod data;
mod histograms;
mod selection;

use crate::pipeline::Outcome;

const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("elements.js"),
    include_str!("overview.js"),
    include_str!("marks.js"),
    include_str!("cards.js"),
    include_str!("page.js"),
);

pub(crate) fn review_page(outcome: &Outcome) -> String {
    // Without `<` nothing in the data can end the script block or open a comment in it.
    let data = serde_json::to_string(&data::Page::of(outcome)).unwrap_or_default().replace('<', "\\u003c");
    // The data goes in last, so that a placeholder in it stays text.
    include_str!("page.html")
        .replace("{{style}}", include_str!("page.css"))
        .replace("{{script}}", SCRIPT)
        .replace("{{data}}", &data)
}
