//! `--in-database` on a distributed database. SQL does the whole join, and the driver sees only what it asks for.

use minijinja::{Value, context};
use rustc_hash::FxHashMap;

use super::engine::Engine;
use super::plan::{Over, Plan, Shape};
use super::{Joined, MemberPair, check_pair_count, copy};
use crate::db::{Cell, Queries, RemoteTable, Workspace, number, unsupported};
use crate::error::{Error, Result};
use crate::ids::{Id, MemberId, TextId};
use crate::job::{Job, JoinSettings, Method};
use crate::monitor::Monitor;
use crate::source::{Corpus, Layout, Member, OpenTable, Opened, RowBuilder, Rows, Wanted, in_order};
use crate::summary::Summary;

/// One query reads about this many rows, because the database holds a whole result in one machine's memory.
const SLICE: u64 = 1_000_000;

pub(crate) struct Remote<'a> {
    job: &'a Job,
    pub layouts: Vec<Layout>,
    pub wanted: Wanted,
    /// The variables of `queries/rows.sql`.
    pub sources: Value,
    engine: Engine,
}

impl<'a> Remote<'a> {
    pub(crate) fn open(job: &'a Job, monitor: &Monitor) -> Result<Self> {
        let settings = &JoinSettings { adds_nearest: None, ..job.join.clone() };
        if settings.max_work.is_some() {
            return Err(unsupported("--max-work with --in-database", "Bound the job with --timeout"));
        }
        if job.sources.iter().any(|source| source.attribute_table.is_some()) {
            return Err(unsupported(
                "attribute_table with --in-database",
                "Put the attributes in a map column of a view",
            ));
        }
        if job.schema.is_none() && job.sources.iter().any(|source| !source.or_on.is_empty()) {
            return Err(unsupported("`join --or-on` with --in-database", "Drop one of the two"));
        }
        if settings.top.is_some() && settings.method == Method::Exact {
            monitor.warn(
                "on Spark with --in-database the exact --top is the slow baseline. For a large table add --sample 128",
            );
        }
        let mut wanted = Wanted::of(job);
        let opened = monitor.step("read", || Opened::all(&job.sources, &mut wanted, monitor))?;
        let tables: Vec<_> = opened.into_iter().filter_map(Opened::into_table).collect();
        if let Some(table) = tables.iter().find(|table| table.layout.key.is_empty()) {
            let fault = format!("{}, which has no column id and whose rows have no order,", table.source.name);
            return Err(unsupported(&fault, "Name a key with --id"));
        }
        let workspace =
            job.place.open(&job.sources, monitor)?.ok_or_else(|| Error::usage("--in-database needs a database"))?;
        let (dialect, names) = (workspace.dialect(), workspace.names().clone());
        let sources = copy::describe(dialect, tables.iter().map(|table| (table.source, &table.name, &table.layout)));
        let layouts = tables.into_iter().map(OpenTable::into_layout).collect();
        let mut plan = Plan::new(dialect, names, settings, &[settings.method], Shape::of(&job.sources))?;
        plan.queries.set(context! { run => plan.table("") });
        Ok(Self { job, layouts, wanted, sources, engine: Engine::new(plan, workspace, monitor)? })
    }

    pub(crate) fn workspace(&mut self) -> &mut Workspace {
        &mut self.engine.workspace
    }

    pub(crate) fn into_workspace(self) -> Workspace {
        self.engine.workspace
    }

    /// Makes a relation by a file of `queries/`, in the step of this title. `rows` are for a file that loads some.
    pub(crate) fn build(
        &mut self,
        title: &'static str,
        (relation, file): (&str, &'static str),
        variables: Value,
        rows: Option<&mut dyn Iterator<Item = Vec<Cell>>>,
    ) -> Result<()> {
        self.engine.build(&self.engine.plan.step_into(relation, title, file, Over::Members, variables), rows).map(drop)
    }

    /// The query that a file of `queries/` holds.
    pub(crate) fn spell(&self, file: &str, variables: &Value) -> Result<String> {
        Queries::statements(file).map(|statement| self.engine.plan.queries.spell(statement, variables, None)).collect()
    }

    /// The figure that an aggregate gives for a relation.
    pub(crate) fn count(&mut self, what: &str, relation: &str) -> Result<u64> {
        let query = format!("SELECT COALESCE({what}, 0) FROM {}", self.engine.plan.table(relation));
        number(self.engine.connection().value(&query)?.as_deref())
    }

    /// Builds all relations up to the pairs that do not exist yet, and counts the rows, texts and pairs.
    pub(crate) fn join(&mut self) -> Result<Summary> {
        self.engine.build_all(&self.engine.plan.copy(self.sources.clone()))?;
        let mut summary = Summary::of_settings(&self.job.join, self.engine.connection().place());
        let (census, job) = (self.spell("census", &self.sources)?, self.job);
        self.engine.connection().fetch(&census, |cells| {
            let rows: u64 = number(cells[1])?;
            if rows != number::<u64>(cells[2])? {
                let name = &job.sources[number::<usize>(cells[0])?].name;
                return Err(Error::failed(format!(
                    "{name}: an id is NULL, or belongs to more than one row. Name a unique key with --id"
                )));
            }
            summary.rows += rows;
            summary.rows_without_text += number::<u64>(cells[3])?;
            summary.rows_without_block += number::<u64>(cells[4])?;
            Ok(())
        })?;
        let longest = self.count("MAX(places)", "texts")?.max(1);
        self.engine.plan.set_longest(longest as usize + job.join.tokens.padding()[1].len());
        self.engine.prepare(job.join.method)?;
        self.engine.build(&self.engine.plan.pairs(job.join.method), None)?;
        self.build("join", ("partners", "partners"), context! {}, None)?;
        summary.distinct_texts = self.count("COUNT(*)", "texts")?;
        summary.candidates = self.count("COUNT(*)", "partners")?;
        summary.pairs = self.count("SUM(row_pairs)", "partners")?;
        Ok(summary)
    }

    /// Writes the pairs of rows, with ids of the sources' type.
    pub(crate) fn draft(&mut self, table: &RemoteTable) -> Result<()> {
        let (result, key) = (self.spell("result", &self.sources)?, self.wanted.shared_key());
        let [left, right] = ["left_id", "right_id"].map(|id| self.engine.connection().typed(id, key));
        let (left, right) = (left? + " AS left_id", right? + " AS right_id");
        let columns = format!(
            "left_source, {left}, right_source, {right}, CAST(cosine AS DOUBLE) AS cosine, left_text, right_text"
        );
        table.draft(&mut self.engine.workspace, &format!("SELECT {columns} FROM (\n{result}\n)"))
    }

    /// Streams all columns of a relation, in slices by the one that is named.
    fn fetch(&mut self, relation: &str, column: &str, each: impl FnMut(&[Option<&str>]) -> Result<()>) -> Result<()> {
        let (slices, table) = (self.count("COUNT(*)", relation)?.div_ceil(SLICE), self.engine.plan.table(relation));
        self.engine.connection().fetch_slices(&table, column, slices, each)
    }

    /// Reads the pairs and their rows.
    fn pull(mut self, summary: Summary) -> Result<Joined> {
        self.build("pull", ("partnered", "partnered"), self.sources.clone(), None)?;
        let layouts = std::mem::take(&mut self.layouts);
        let mut of_source = Vec::from_iter((0..).zip(&layouts).map(|(source, layout)| RowBuilder::new(layout, source)));
        // The members are numbered as they come, since only their pairs are wanted.
        let (mut numbers, mut members) = (FxHashMap::<i64, MemberId>::default(), Vec::new());
        self.fetch("partnered", "n", |cells| {
            let source: u32 = number(cells[0])?;
            let member = *numbers.entry(number(cells[2])?).or_insert_with(|| {
                members.push(Member { text: TextId::default(), source, block: 0 });
                MemberId::at(members.len() - 1)
            });
            of_source[source as usize].push_selected(0, &cells[3..])?.member = Some(member);
            Ok(())
        })?;
        let mut pairs = Vec::new();
        self.fetch("partners", "left_id", |cells| {
            let lost = || Error::failed("Spark lost a row of a scratch table");
            let end = |cell| numbers.get(&number(cell)?).copied().ok_or_else(lost);
            pairs.push(MemberPair::new(end(cells[0])?, end(cells[1])?, number(cells[2])?));
            Ok(())
        })?;
        pairs.sort_unstable_by_key(MemberPair::ends);
        let sorted = of_source.into_iter().zip(&self.job.sources).zip(&layouts);
        let sorted = sorted.map(|((rows, source), layout)| in_order(rows.finish(), source, layout));
        let rows = Rows::of(&self.job.sources, sorted, self.wanted)?;
        Ok(Joined { corpus: Corpus::new(Vec::new(), members, &rows.rows), rows, pairs, summary })
    }
}

/// Runs `join`, and brings its pairs here.
pub(super) fn join(job: &Job, monitor: &Monitor) -> Result<Joined> {
    let mut remote = Remote::open(job, monitor)?;
    let summary = remote.join()?;
    check_pair_count(&job.join, summary.pairs)?;
    monitor.step("pull", || remote.pull(summary))
}
