//! What textjoin does when an executor starts it: one task, for each piece that it is sent.

use std::io::{BufRead, Write};

use super::brief::{Brief, Briefed};
use super::line::{Inbox, Outbox, parse};
use super::{clustering, keys, pairing, reading, scoring};
use crate::db::number;
use crate::error::{Error, Result};
use crate::memory;
use crate::monitor::Monitor;

type Task = fn(&Briefed, &mut Inbox, &mut Outbox) -> Result<()>;

/// Each has a file of its name in `queries/spark/run`, which says what it is sent.
const TASKS: [(&str, Task); 12] = [
    ("read", reading::read),
    ("records", reading::records),
    ("count", reading::count),
    ("lists", keys::lists),
    ("weigh", reading::weigh),
    ("nearest", pairing::nearest),
    ("expand", pairing::expand),
    ("allow", pairing::allow),
    ("compare", scoring::compare),
    ("score", scoring::score),
    ("components", clustering::components),
    ("cluster", clustering::cluster),
];

/// A fault of the job goes to the driver in a note. If the process failed, Spark would try it again and hide the message.
pub(crate) fn work(task: &str, input: impl BufRead, mut output: impl Write) -> Result<()> {
    let Some((_, task)) = TASKS.iter().find(|(name, _)| *name == task) else {
        return Err(Error::usage(format!("there is no task {task:?}. Install the same textjoin on all machines")));
    };
    memory::bound(None, &Monitor::default())?;
    let broken = |error| Error::failed(format!("cannot exchange lines with Spark: {error}"));
    let mut finish = |mut inbox: Inbox| {
        let (monitor, mut out) = (Monitor::default(), Outbox::default());
        let brief = parse::<Brief>(&inbox.take("brief").pop().unwrap_or_default().data);
        let done = brief.and_then(|brief| task(&brief.open(&monitor)?, &mut inbox, &mut out));
        out.note.warnings = monitor.warnings();
        output.write_all(out.close(done).as_bytes()).and_then(|()| output.flush()).map_err(broken)
    };
    let mut open: Option<Inbox> = None;
    for line in input.lines() {
        let line = line.map_err(broken)?;
        let cells = Vec::from_iter(line.splitn(7, '\t').map(Some));
        let piece = number(cells[0])?;
        open.take_if(|inbox| inbox.piece != piece).map_or(Ok(()), &mut finish)?;
        let inbox = open.get_or_insert_default();
        inbox.piece = piece;
        inbox.add(&cells[1..])?;
    }
    open.map_or(Ok(()), finish)
}
