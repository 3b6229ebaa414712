//! The result of a run, while it is still in Spark's scratch tables.

use std::io::{self, Write};

use minijinja::context;

use super::driver::Driver;
use super::line::{Note, parse};
use crate::db::{Workspace, number};
use crate::error::Result;
use crate::monitor::Monitor;
use crate::output::{Format, Holds, Page, Style};
use crate::summary::Summary;

/// The driver reads about this many lines with one query, and writes them before it reads on.
const PAGE_LINES: u64 = 100_000;

/// Dropping it drops the scratch tables.
pub(crate) struct Finished {
    pub summary: Summary,
    /// The query for the result with its types, in order.
    pub query: String,
    workspace: Workspace,
    header: Vec<(String, Holds)>,
    /// The name of the table from which the driver reads the lines, and the statement that makes it.
    ordered: [String; 2],
}

impl Finished {
    pub(super) fn new(mut driver: Driver, mut clusters: Note, summary: Summary) -> Result<Self> {
        let header = clusters.headers.remove("result").unwrap_or_default();
        let numbered = Vec::from_iter((header[0].0 == "cluster_id").then_some("a"));
        let place = if numbered.is_empty() { "a" } else { "a_id" };
        let query = format!("{}\nORDER BY {place}, b", driver.typed_lines("result", &header)?);
        let columns = [&format!("{place} AS place"), "b AS line", "data"];
        let lines = driver.spell("output", context! { kind => "result", columns, numbered })?;
        let this = driver.remote.workspace().names().table("ordered");
        let create = driver.spell("ordered", context! { this => &this, lines })?;
        Ok(Self { summary, query, workspace: driver.remote.into_workspace(), header, ordered: [this, create] })
    }

    /// Writes the result a page at a time. A format that is not made of lines takes it as one page.
    pub(crate) fn write(mut self, out: &mut dyn Write, mut style: Style, monitor: &Monitor) -> io::Result<()> {
        let has_pages = matches!(style.format, Format::Csv | Format::Tsv | Format::Jsonl);
        let (mut lines, dialect) = (Vec::new(), self.workspace.dialect());
        let mut ranges = monitor.step("pull", || self.ranges()).map_err(io::Error::other)?.into_iter().peekable();
        while let Some(range) = ranges.next() {
            monitor.step("pull", || self.read(range, &mut lines)).map_err(io::Error::other)?;
            if has_pages || ranges.peek().is_none() {
                Page::new(&self.header, std::mem::take(&mut lines), dialect)
                    .table(dialect)
                    .write(out, style, monitor)?;
                style.is_continued = true;
            }
        }
        Ok(())
    }

    /// The first and the last place of each page. There is at least one.
    fn ranges(&mut self) -> Result<Vec<[u64; 2]>> {
        let ([table, create], mut ranges, mut filled) = (&self.ordered, vec![[0, 0]], 0);
        self.workspace.create(table, create)?;
        let query = format!("SELECT MIN(place), MAX(place), COUNT(*) FROM {table} GROUP BY place DIV 16384 ORDER BY 1");
        self.workspace.connection().fetch(&query, |cells| {
            match ranges.last_mut().filter(|_| filled < PAGE_LINES) {
                Some(range) => range[1] = number(cells[1])?,
                None => (_, filled) = (ranges.push_mut([number(cells[0])?, number(cells[1])?]), 0),
            }
            number(cells[2]).map(|lines: u64| filled += lines)
        })?;
        Ok(ranges)
    }

    fn read(&mut self, [first, last]: [u64; 2], lines: &mut Vec<Vec<Option<String>>>) -> Result<()> {
        let query = format!(
            "SELECT place, data FROM {} WHERE place BETWEEN {first} AND {last} ORDER BY place, line",
            self.ordered[0]
        );
        self.workspace.connection().fetch(&query, |cells| {
            let line = lines.push_mut(parse(cells[1].unwrap_or_default())?);
            if self.header[0].0 == "cluster_id" {
                line[0] = cells[0].map(str::to_owned);
            }
            Ok(())
        })
    }
}
