//! The two pages on which a result is reviewed: the file of `--report`, and the live page of `review`.

mod data;
mod histograms;
pub(crate) mod live;
mod reasons;
mod selection;
mod shown;

use crate::pipeline::Outcome;

const SHARED_SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("shared/elements.js"),
    include_str!("shared/rows.js"),
    include_str!("shared/pairs.js"),
    include_str!("shared/list.js"),
    include_str!("shared/scores.js"),
);
const REPORT_SCRIPT: &str = concat!(
    include_str!("report/overview.js"),
    include_str!("report/marks.js"),
    include_str!("report/cards.js"),
    include_str!("report/page.js"),
);
const LIVE_SCRIPT: &str = concat!(
    include_str!("live/server.js"),
    include_str!("live/history.js"),
    include_str!("live/row.js"),
    include_str!("live/views.js"),
    include_str!("live/matches.js"),
    include_str!("live/audit.js"),
    include_str!("live/page.js"),
);

fn page(html: &str, script: &str) -> String {
    html.replace("{{style}}", include_str!("shared/page.css"))
        .replace("{{terms}}", include_str!("shared/terms.html"))
        .replace("{{script}}", &[SHARED_SCRIPT, script].concat())
}

pub(crate) fn review_page(outcome: &Outcome) -> String {
    // Without `<` nothing in the data can end the script block or open a comment in it.
    let data = serde_json::to_string(&data::Page::of(outcome)).unwrap_or_default().replace('<', "\\u003c");
    // The data goes in last, so that a placeholder in it stays text.
    page(include_str!("report/page.html"), REPORT_SCRIPT).replace("{{data}}", &data)
}

/// It holds no data, and asks for all that it shows.
pub(crate) fn live_page() -> String {
    page(include_str!("live/page.html"), LIVE_SCRIPT)
}
