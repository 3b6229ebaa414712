//! Runs a plan's steps in a workspace.

use std::collections::HashMap;
use std::time::Instant;

use super::plan::{Over, Plan, Step};
use crate::db::{Cell, Connection, IdRange, Queries, Workspace};
use crate::error::Result;
use crate::job::Method;
use crate::monitor::Monitor;
use crate::source::Corpus;
use crate::text::Tokens;

/// One statement takes about this many characters of text. That is few enough for it to sort in memory and end soon,
/// and enough to outweigh its fixed cost.
const RANGE_CHARACTERS: usize = 200_000;

/// A distributed database divides a statement by itself, but holds a whole result in one machine's memory. So a query
/// there takes this many ranges at once.
const DISTRIBUTED_RANGES: usize = 25;

pub(crate) struct Engine {
    pub plan: Plan,
    pub workspace: Workspace,
    monitor: Monitor,
    /// The seconds that each table took to build.
    built: HashMap<String, f64>,
    texts: usize,
    members: usize,
    characters: usize,
}

impl Engine {
    pub(crate) fn new(plan: Plan, mut workspace: Workspace, monitor: &Monitor) -> Result<Self> {
        plan.queries.settings()?.split(";\n").try_for_each(|setting| workspace.configure(setting))?;
        Ok(Self {
            plan,
            workspace,
            monitor: monitor.clone(),
            built: HashMap::new(),
            texts: 0,
            members: 0,
            characters: 0,
        })
    }

    pub(crate) fn connection(&mut self) -> &mut Connection {
        self.workspace.connection()
    }

    /// Records the size of the corpus, from which the ranges of ids are computed, and the length of its texts.
    pub(crate) fn measure(&mut self, corpus: &Corpus, tokens: Tokens) {
        let longest = corpus.texts.iter().map(|text| text.chars().count()).max().unwrap_or(1);
        self.plan.set_longest(longest + tokens.padding().concat().len());
        self.plan.nearest = self.plan.settings.added_nearest(corpus.members.len());
        self.texts = corpus.texts.len();
        self.members = corpus.members.len();
        self.characters = corpus.texts.iter().map(|text| text.len() + 2).sum();
    }

    /// Tells the queries whether reading the whole vocabulary for each range of texts is cheap.
    pub(super) fn set_vocabulary(&mut self, tokens: usize) {
        self.plan.queries.set(minijinja::context! { has_small_vocabulary => tokens <= RANGE_CHARACTERS });
    }

    /// Sends the texts and members to the database.
    pub(crate) fn load(&mut self, corpus: &Corpus, tokens: Tokens) -> Result<()> {
        self.measure(corpus, tokens);
        let [before, after] = tokens.padding();
        let mut texts = (0..).zip(&corpus.texts).map(|(id, text)| {
            let places = text.chars().count() + before.len();
            vec![Cell::Integer(id), Cell::Integer(places as i64), Cell::Text([&*before, text, &*after].concat())]
        });
        self.build(&self.plan.texts(), Some(&mut texts))?;
        if let Some(step) = self.plan.members() {
            let mut members = (0..).zip(&corpus.members).map(|(id, member)| {
                [id, member.text.0, member.source, member.block].map(|number| Cell::Integer(number.into())).into()
            });
            self.build(&step, Some(&mut members))?;
        }
        Ok(())
    }

    /// Builds the relations that `method` needs and that do not exist yet. Returns the seconds that all its relations
    /// took, including those built earlier.
    pub(crate) fn prepare(&mut self, method: Method) -> Result<f64> {
        self.build_all(&self.plan.relations(method)?)
    }

    pub(crate) fn build_all(&mut self, steps: &[Step]) -> Result<f64> {
        steps.iter().map(|step| self.build(step, None)).sum()
    }

    /// Runs a step that makes a table, unless it has run, and returns the seconds it took.
    pub(crate) fn build(&mut self, step: &Step, mut rows: Option<&mut dyn Iterator<Item = Vec<Cell>>>) -> Result<f64> {
        let table = step.creates.clone().unwrap_or_default();
        if let Some(seconds) = self.built.get(&table) {
            return Ok(*seconds);
        }
        let start = Instant::now();
        let ranges = self.ranges(step.over, 1);
        let is_divided = !self.connection().dialect().is_distributed();
        let (queries, workspace) = (&self.plan.queries, &mut self.workspace);
        let built = self.monitor.step(step.title, || {
            for (index, statement) in Queries::statements(step.file).enumerate() {
                let spell = |ids| queries.spell(statement, &step.variables, ids);
                if index == 0 {
                    workspace.create(&table, &spell(None)?)?;
                } else if statement.is_load() {
                    rows.take().map_or(Ok(()), |rows| workspace.connection().load(&table, rows))?;
                } else if is_divided && statement.is_ranged() {
                    workspace.fill(&table, &ranges, |ids| spell(Some(ids)))?;
                } else if let sql = spell(None)?
                    && !sql.is_empty()
                {
                    workspace.connection().execute(&sql)?;
                }
            }
            Ok(())
        });
        built.map_err(|error| error.within(format!("building the {} in {}", step.file, self.connection().place())))?;
        let seconds = start.elapsed().as_secs_f64();
        self.built.insert(table, seconds);
        Ok(seconds)
    }

    /// Hands a query's SQL for each range to `take`, on all connections, with a state for each.
    /// With a `stride` above 1, candidates are found only for the members whose ids are multiples of it.
    pub(crate) fn query<State: Send>(
        &mut self,
        step: &Step,
        stride: u32,
        start: impl Fn() -> State + Sync,
        take: impl Fn(&mut Connection, &str, &mut State) -> Result<()> + Sync,
    ) -> Result<Vec<State>> {
        let ranges = self.ranges(step.over, stride);
        let (queries, workspace) = (&self.plan.queries, &mut self.workspace);
        let states = self.monitor.step(step.title, || {
            workspace.each_range(&ranges, start, |connection, state, ids| {
                Queries::statements(step.file).try_for_each(|statement| {
                    take(connection, &queries.spell(statement, &step.variables, Some(ids))?, state)
                })
            })
        });
        states.map_err(|error| error.within(format!("joining in {}", self.connection().place())))
    }

    fn ranges(&self, over: Over, stride: u32) -> Vec<IdRange> {
        let jobs = self.workspace.jobs();
        let wanted = self.characters.div_ceil(RANGE_CHARACTERS);
        let (ids, count) = match over {
            _ if self.workspace.dialect().is_distributed() => (self.members, wanted.div_ceil(DISTRIBUTED_RANGES)),
            Over::TextsCoarsely => (self.texts, wanted.div_ceil(8)),
            Over::Texts => (self.texts, wanted),
            // The work of a member varies widely, so more ranges keep all connections busy.
            Over::Members => (self.members, 2 * wanted),
        };
        let length = ids.div_ceil(count.max(1).next_multiple_of(jobs)).max(1);
        let range = |first: usize| IdRange { first: first as u32, last: (first + length - 1) as u32, stride };
        (0..ids).step_by(length).map(range).collect()
    }
}
