//! Sends the statements of a run, and reads what its tasks report.

use minijinja::{Value, context};

use super::brief::Brief;
use super::line::{Inbox, Note, json, parse};
use crate::db::{Cell, Queries, Url, number};
use crate::error::Result;
use crate::job::Job;
use crate::join::Remote;
use crate::monitor::Monitor;
use crate::spelling::shell_word;

pub(super) struct Driver<'a> {
    pub job: &'a Job,
    pub monitor: &'a Monitor,
    pub remote: Remote<'a>,
    pub brief: Brief,
    /// How many briefs have been sent.
    briefs: u32,
    commands: Vec<Vec<String>>,
    /// What the statements are told of the steps so far.
    variables: Value,
}

impl<'a> Driver<'a> {
    pub(super) fn new(job: &'a Job, (url, remote): (&Url, Remote<'a>), brief: Brief, monitor: &'a Monitor) -> Self {
        Self {
            job,
            monitor,
            variables: remote.sources.clone(),
            remote,
            brief,
            briefs: 0,
            commands: url.worker_commands(),
        }
    }

    /// Adds variables for all later statements.
    pub(super) fn set(&mut self, variables: Value) {
        self.variables = context! { ..variables, ..self.variables.clone() };
    }

    pub(super) fn spell(&self, file: &str, variables: Value) -> Result<String> {
        self.remote.spell(Queries::of_run(file), &context! { ..variables, ..self.variables.clone() })
    }

    /// Makes the relation of a file, in the step of this title.
    pub(super) fn build(&mut self, title: &'static str, file: &str) -> Result<()> {
        self.build_as(title, file, file)
    }

    pub(super) fn build_as(&mut self, title: &'static str, relation: &str, file: &str) -> Result<()> {
        self.remote.build(title, (relation, Queries::of_run(file)), self.variables.clone(), None)
    }

    /// Sends the brief as it now is, for the tasks that follow.
    pub(super) fn send_brief(&mut self, title: &'static str) -> Result<()> {
        self.briefs += 1;
        let (brief, mut rows) = (format!("brief_{}", self.briefs), [vec![Cell::Text(json(&self.brief))]].into_iter());
        self.remote.build(title, (&brief, Queries::of_run("brief")), context! {}, Some(&mut rows))?;
        self.set(context! { brief });
        Ok(())
    }

    /// Has the executors do a task in this many pieces, and adds up their notes.
    pub(super) fn task(&mut self, title: &'static str, task: &str, pieces: i64) -> Result<Note> {
        let command = self.command(task).replace('\\', "\\\\").replace('\'', "\\'");
        self.set(context! { command, pieces });
        self.build(title, task)?;
        let (mut note, query) = (Note::default(), self.spell("notes", context! { task })?);
        let mut add = |cells: &[Option<&str>]| note.add(parse(cells[0].unwrap_or_default())?);
        self.monitor.step(title, || self.remote.workspace().connection().fetch(&query, &mut add))?;
        note.warnings.iter().for_each(|warning| self.monitor.warn(warning));
        Ok(note)
    }

    /// The script that Spark's shell runs. Where there is no textjoin, it answers with a note that says so.
    fn command(&self, task: &str) -> String {
        let start = |words: &Vec<String>| {
            let words = Vec::from_iter(words.iter().map(|word| shell_word(word)));
            format!("command -v {} >/dev/null && exec {} spark-task {task}; ", words[0], words.join(" "))
        };
        let missing = "an executor cannot start textjoin. Install it on every worker of the cluster, on the PATH";
        let answer = format!(r#"cat >/dev/null; printf 'note\t0\t0\t0\t0\t{{"error":[1,"{missing}"]}}\n'"#);
        self.commands.iter().filter(|words| !words.is_empty()).map(start).chain([answer]).collect()
    }

    /// The lines that the query of a file gives.
    pub(super) fn lines(&mut self, file: &str, variables: Value) -> Result<Inbox> {
        let (query, mut inbox) = (self.spell(file, variables)?, Inbox::default());
        self.remote.workspace().connection().fetch(&query, |cells| inbox.add(cells)).map(|()| inbox)
    }

    /// The counts in the one row that the query of a file gives.
    pub(super) fn counts<const COLUMNS: usize>(&mut self, file: &str) -> Result<[u64; COLUMNS]> {
        let (query, mut counts) = (self.spell(file, context! {})?, [0; COLUMNS]);
        self.remote.workspace().connection().fetch(&query, |cells| {
            counts.iter_mut().zip(cells).try_for_each(|(count, cell)| number(*cell).map(|own| *count = own))
        })?;
        Ok(counts)
    }

    /// How many pieces it takes for so many rows or pairs. There are at least two, so that a small job runs as a large one does.
    pub(super) fn pieces_for(&self, count: u64) -> i64 {
        count.div_ceil(self.job.join.batch_size as u64).max(2).cast_signed()
    }
}
