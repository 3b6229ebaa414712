//! `--in-database` on a distributed database. SQL does the whole join, and the driver sees only the rows that are
//! in a candidate pair.

use minijinja::{Value, context};
use rustc_hash::FxHashMap;

use super::components::{Batches, Partners};
use super::engine::Engine;
use super::plan::{Over, Plan, Shape};
use super::{Joined, MemberPair, check_pair_count, copy};
use crate::db::{Cell, Column, Connection, Queries, RemotePairs, Workspace, number, unsupported};
use crate::error::{Error, Result};
use crate::ids::{Id, MemberId, TextId};
use crate::job::{Job, Method};
use crate::monitor::Monitor;
use crate::source::{Corpus, Layout, Member, Opened, Row, RowBuilder, Rows, Wanted, in_order};
use crate::summary::{AddedNearest, Summary};
use crate::text::{Vectors, fingerprint};

/// One query reads about this many pairs or tokens, because the database holds a whole result in one machine's memory.
const SLICE: u64 = 4_000_000;

pub(crate) struct Remote<'a> {
    job: &'a Job,
    layouts: Vec<Layout>,
    wanted: Wanted,
    /// The variables of `queries/rows.sql`.
    sources: Value,
    engine: Engine,
    monitor: Monitor,
}

/// A finished join, whose rows can be read a batch at a time.
pub(crate) struct Partnered {
    batches: Batches,
    texts: u64,
    df: FxHashMap<u64, u32>,
}

impl Partnered {
    pub(crate) fn batches(&self) -> usize {
        self.batches.pairs.len()
    }

    /// The approximate share of all texts that are in a candidate pair.
    pub(crate) fn share_of_texts(&self) -> f64 {
        (self.batches.members.len().max(1) as f64 / self.texts.max(1) as f64).min(1.0)
    }
}

impl<'a> Remote<'a> {
    pub(crate) fn open(job: &'a Job, monitor: &Monitor) -> Result<Self> {
        let settings = &job.join;
        if job.join.max_work.is_some() {
            return Err(unsupported("--max-work with --in-database", "Bound the job with --timeout"));
        }
        if job.sources.iter().any(|source| source.attribute_table.is_some()) {
            return Err(unsupported(
                "attribute_table with --in-database",
                "Put the attributes in a map column of a view",
            ));
        }
        if settings.top.is_some() && settings.method == Method::Exact {
            monitor.warn(
                "on Spark with --in-database the exact --top is the slow baseline. For a large table add --sample 128",
            );
        }
        let mut wanted = Wanted::of(job);
        let opened = monitor.step("read", || Opened::all(&job.sources, &mut wanted, monitor))?;
        let tables: Vec<_> = opened.into_iter().filter_map(Opened::into_table).collect();
        if tables.iter().any(|table| table.layout.key.is_empty()) {
            return Err(unsupported("--in-database on a table with no key", "Name one with --id"));
        }
        let workspace =
            job.place.open(&job.sources, monitor)?.ok_or_else(|| Error::usage("--in-database needs a database"))?;
        let sources =
            copy::describe(workspace.dialect(), tables.iter().map(|table| (table.source, &table.name, &table.layout)));
        let layouts = tables.into_iter().map(crate::source::OpenTable::into_layout).collect();
        let plan = Plan::new(
            workspace.dialect(),
            workspace.names().clone(),
            settings,
            &[settings.method],
            Shape::of(&job.sources),
        )?;
        let engine = Engine::new(plan, workspace, monitor)?;
        Ok(Self { job, layouts, wanted, sources, engine, monitor: monitor.clone() })
    }

    pub(crate) fn workspace(&mut self) -> &mut Workspace {
        &mut self.engine.workspace
    }

    fn connection(&mut self) -> &mut Connection {
        self.engine.connection()
    }

    /// Builds all relations up to the pairs, and counts the rows, texts and pairs.
    pub(crate) fn join(&mut self) -> Result<Summary> {
        for step in self.engine.plan.copy(self.sources.clone()) {
            self.engine.build(&step, None)?;
        }
        let mut summary = Summary::of_settings(&self.job.join, self.engine.connection().place());
        let (census, job) = (self.spell("census")?, self.job);
        self.connection().fetch(&census, |cells| {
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
        let longest = self.count("COALESCE(MAX(places), 1)", "texts")?;
        self.engine.plan.set_longest(longest as usize + job.join.tokens.padding()[1].len());
        let members = self.count("COUNT(DISTINCT member_id)", "row_map")?;
        self.engine.plan.nearest = job.join.added_nearest(members as usize);
        summary.added_nearest =
            self.engine.plan.nearest.map(|(top, sample)| AddedNearest { top: top.k, sample: sample.0 });
        self.engine.prepare(self.job.join.method)?;
        let near = self.engine.plan.near_pairs();
        self.engine.build_all(near.as_slice())?;
        let near = near.and_then(|step| step.creates);
        self.engine.build(&self.engine.plan.pairs(self.job.join.method), None)?;
        self.engine.build(&self.engine.plan.step("join", "partners", Over::Members, context! { near }), None)?;
        summary.distinct_texts = self.count("COUNT(*)", "texts")?;
        summary.candidates = self.count("COUNT(*)", "partners")?;
        summary.pairs = self.count("COALESCE(SUM(row_pairs), 0)", "partners")?;
        Ok(summary)
    }

    fn spell(&self, file: &str) -> Result<String> {
        let statements =
            Queries::statements(file).map(|statement| self.engine.plan.queries.spell(statement, &self.sources, None));
        statements.collect()
    }

    fn count(&mut self, what: &str, relation: &str) -> Result<u64> {
        let query = format!("SELECT {what} FROM {}", self.engine.plan.table(relation));
        number(self.connection().value(&query)?.as_deref())
    }

    /// Writes the pairs of rows, with ids of the sources' type.
    pub(crate) fn draft(&mut self, table: &RemotePairs) -> Result<()> {
        let result = self.spell("result")?;

        let keys: Vec<Option<&Column>> =
            self.layouts.iter().map(|layout| Some(&layout.columns[layout.single_key()?])).collect();
        table.draft(&mut self.engine.workspace, &result, &keys)
    }

    /// Streams some columns of a relation, in slices of about [`SLICE`] rows.
    fn fetch_slices(
        &mut self,
        [columns, relation]: [&str; 2],
        each: impl FnMut(&[Option<&str>]) -> Result<()>,
    ) -> Result<()> {
        let (slices, table) = (self.count("COUNT(*)", relation)?.div_ceil(SLICE), self.engine.plan.table(relation));
        self.connection().fetch_slices(&table, columns, slices, each)
    }

    /// Reads the pairs, and has the database sort the rows into batches of about `size` texts. Both rows of a pair are
    /// always in the same batch.
    pub(crate) fn pull(&mut self, summary: &Summary, size: usize) -> Result<Partnered> {
        let settings = &self.job.join;
        let limited = if settings.adds_nearest.is_some() { &settings.with_default_pair_limit() } else { settings };
        check_pair_count(limited, summary.candidates)?;
        let (mut partners, mut df) = (Partners::default(), FxHashMap::default());
        self.monitor.clone().step("pull", || {
            self.fetch_slices(["left_id, right_id, cosine, text_id", "partners"], |cells| {
                partners.add([number(cells[0])?, number(cells[1])?], number(cells[2])?, number(cells[3])?);
                Ok(())
            })?;
            self.fetch_slices(["token, df", "vocabulary"], |cells| {
                // In SQL a word has a space on either side.
                let token = cells[0].unwrap_or_default();
                df.insert(
                    fingerprint(if self.job.join.tokens.q().is_some() { token } else { token.trim() }),
                    number(cells[1])?,
                );
                Ok(())
            })
        })?;
        let batches = partners.into_batches(size);
        let mut rows = batches
            .members
            .iter()
            .zip(&batches.of_member)
            .map(|(id, batch)| vec![Cell::Integer(*id), Cell::Integer((*batch).into())]);
        self.engine.build(&self.engine.plan.step("pull", "batches", Over::Members, context! {}), Some(&mut rows))?;
        self.engine.build(&self.engine.plan.step("pull", "partnered", Over::Members, self.sources.clone()), None)?;
        Ok(Partnered { batches, texts: summary.distinct_texts, df })
    }

    /// Reads the rows and pairs of one batch. Their token weights are those of all texts, not only of the batch.
    pub(crate) fn batch(&mut self, pulled: &Partnered, batch: usize, summary: Summary) -> Result<Joined> {
        let query = format!("SELECT * FROM {} WHERE batch = {batch}", self.engine.plan.table("partnered"));
        let mut of_source: Vec<_> =
            (0..).zip(&self.layouts).map(|(source, layout)| RowBuilder::new(layout, source)).collect();
        // Until the members are numbered, a row has the place at which its member was first seen.
        let (mut seen, mut members) = (FxHashMap::<i64, MemberId>::default(), Vec::<(Box<str>, u32, i64, i64)>::new());
        let (layouts, connection) = (&self.layouts, self.engine.connection());
        self.monitor.step("pull", || {
            connection.fetch(&query, |cells| {
                let (source, member, block): (u32, i64, i64) =
                    (number(cells[1])?, number(cells[3])?, number(cells[4])?);
                let place = *seen.entry(member).or_insert_with(|| {
                    members.push((cells[5].unwrap_or_default().into(), source, block, member));
                    MemberId::at(members.len() - 1)
                });
                of_source[source as usize].push_selected(0, &cells[6..])?.member = Some(place);
                Ok(())
            })
        })?;
        let sorted = of_source.into_iter().zip(&self.job.sources).zip(layouts);
        let sorted = sorted.map(|((rows, source), layout)| in_order(rows.finish(), source, layout));
        let mut rows = Rows::of(&self.job.sources, sorted, self.wanted.clone())?;

        members.sort_unstable();
        let mut numbers = vec![MemberId::default(); members.len()];
        MemberId::enumerate(&members).for_each(|(number, member)| numbers[seen[&member.3]] = number);
        rows.rows.iter_mut().for_each(|row| row.member = row.member.map(|place| numbers[place]));
        let number = |end: MemberId| seen.get(&pulled.batches.members[end]).map(|place| numbers[*place]);
        let pairs = pulled.batches.pairs[batch].iter();
        let pairs = pairs.map(|pair| Some(MemberPair::new(number(pair.left)?, number(pair.right)?, pair.cosine)));
        let mut pairs: Vec<_> =
            pairs.collect::<Option<_>>().ok_or_else(|| Error::failed("Spark lost a row of a scratch table"))?;
        pairs.sort_unstable_by_key(MemberPair::ends);

        let corpus = corpus_of(members, &rows.rows);
        let vectors = Vectors::new(&corpus.texts, self.job.join.tokens).reweigh(pulled.texts, &pulled.df);
        Ok(Joined { rows, corpus, vectors, pairs, summary })
    }
}

/// Builds a corpus from the sorted (text, source, block, id) of its members.
fn corpus_of(sorted: Vec<(Box<str>, u32, i64, i64)>, rows: &[Row]) -> Corpus {
    let (mut texts, mut blocks, mut members) = (Vec::new(), FxHashMap::default(), Vec::new());
    for (text, source, block, _) in sorted {
        if texts.last() != Some(&text) {
            texts.push(text);
        }
        let next = blocks.len() as u32;
        members.push(Member { text: TextId::at(texts.len() - 1), source, block: *blocks.entry(block).or_insert(next) });
    }
    Corpus::new(texts, members, rows)
}

/// Runs `join`. It lists all pairs, so they are read as one batch.
pub(super) fn join(job: &Job, monitor: &Monitor) -> Result<Joined> {
    let mut remote = Remote::open(job, monitor)?;
    let summary = remote.join()?;
    check_pair_count(&job.join, summary.pairs)?;
    let pulled = remote.pull(&summary, usize::MAX)?;
    remote.batch(&pulled, 0, summary)
}
