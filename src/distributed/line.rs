//! The lines in which Spark and a task exchange rows.

use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::db::number;
use crate::error::{Error, ErrorKind, Result};
use crate::output::Holds;

/// A note keeps this many warnings and largest things, since every piece may have its own.
const KEPT_OF_EACH: usize = 3;

/// What the numbers mean depends on the line's kind.
#[derive(Default)]
pub(super) struct Line {
    pub a: i64,
    pub b: i64,
    pub c: i64,
    pub figure: f64,
    pub data: String,
}

/// The lines of one piece, by their kinds.
#[derive(Default)]
pub(super) struct Inbox {
    pub piece: i64,
    lines: FxHashMap<String, Vec<Line>>,
}

/// What a task writes for one piece.
#[derive(Default)]
pub(super) struct Outbox {
    pub text: String,
    pub note: Note,
}

/// What a task tells the driver. The notes of all pieces are added up.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Note {
    /// The exit status and the message of a failure.
    error: Option<(u8, String)>,
    pub warnings: Vec<String>,
    /// The number of lines of each kind, and other figures by their names.
    pub counts: BTreeMap<String, f64>,
    /// The commonest texts or the largest clusters, with their rows.
    pub largest: Vec<(String, u64)>,
    /// The columns of the lines of each kind that make a table.
    pub headers: BTreeMap<String, Vec<(String, Holds)>>,
}

pub(super) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub(super) fn parse<T: DeserializeOwned>(data: &str) -> Result<T> {
    serde_json::from_str(data).map_err(|error| {
        Error::failed(format!(
            "a line between Spark and textjoin is unreadable ({error}). Install the same textjoin on all machines"
        ))
    })
}

impl Inbox {
    /// Adds a line from its kind, its numbers and its data.
    pub(super) fn add(&mut self, cells: &[Option<&str>]) -> Result<()> {
        let &[Some(kind), a, b, c, figure, data] = cells else {
            return Err(Error::failed("Spark has sent a broken line"));
        };
        let data = data.unwrap_or_default().to_owned();
        let line = Line { a: number(a)?, b: number(b)?, c: number(c)?, figure: number(figure)?, data };
        match self.lines.get_mut(kind) {
            Some(lines) => lines.push(line),
            None => drop(self.lines.insert(kind.to_owned(), vec![line])),
        }
        Ok(())
    }

    /// The lines of one kind, in the order of their numbers.
    pub(super) fn take(&mut self, kind: &str) -> Vec<Line> {
        let mut lines = self.lines.remove(kind).unwrap_or_default();
        lines.sort_unstable_by_key(|line| (line.a, line.b));
        lines
    }
}

impl Outbox {
    /// The data must have no tab and no line break, which JSON never has.
    pub(super) fn send(&mut self, kind: &str, [a, b, c]: [i64; 3], figure: f64, data: &str) {
        let _ = writeln!(self.text, "{kind}\t{a}\t{b}\t{c}\t{figure}\t{data}");
        self.note.count(kind, 1.0);
    }

    /// The lines of a piece, and last its note.
    pub(super) fn close(mut self, done: Result<()>) -> String {
        if let Err(error) = done {
            self = Self::default();
            self.note.error = Some((error.kind().status(), error.to_string()));
        }
        self.send("note", [0; 3], 0.0, &json(&self.note));
        self.text
    }
}

impl Note {
    pub(super) fn count(&mut self, name: &str, more: f64) {
        match self.counts.get_mut(name) {
            Some(count) => *count += more,
            None => drop(self.counts.insert(name.to_owned(), more)),
        }
    }

    pub(super) fn of(&self, name: &str) -> u64 {
        self.counts.get(name).map_or(0, |count| count.round() as u64)
    }

    /// The counts whose names start with `prefix`, by the rest of their names.
    pub(super) fn all_of(&self, prefix: &str) -> impl Iterator<Item = (String, u64)> {
        self.counts.iter().filter_map(move |(name, count)| Some((name.strip_prefix(prefix)?.to_owned(), *count as u64)))
    }

    /// Fails as the other piece has.
    pub(super) fn add(&mut self, other: Self) -> Result<()> {
        if let Some((status, message)) = other.error {
            let kind = [ErrorKind::Usage, ErrorKind::Refused].into_iter().find(|kind| kind.status() == status);
            return Err(Error::new(kind.unwrap_or(ErrorKind::Failed), message));
        }
        other.counts.iter().for_each(|(name, count)| self.count(name, *count));
        self.headers.extend(other.headers);
        self.warnings.extend(other.warnings);
        self.warnings.sort();
        self.warnings.dedup();
        self.warnings.truncate(KEPT_OF_EACH);
        self.largest.extend(other.largest);
        self.largest.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
        self.largest.truncate(KEPT_OF_EACH);
        Ok(())
    }
}
