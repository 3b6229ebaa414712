//! `textjoin lookup`: the stored rows that a record matches. A text is a record with one column.

mod near;
mod ranking;

use std::sync::Arc;

use serde_json::Value;

use super::embeddings::Embeddings;
use super::manifest::Manifest;
use super::rows::StoredRow;
use super::{Reader, indexed, rows};
use crate::cluster::Merging;
use crate::db::StoredTables;
use crate::error::{Error, Result};
use crate::job::{Job, share};
use crate::monitor::Monitor;
use crate::rules::Rules;
use crate::source::{Details, Fields, RecordShape, Row, Rows, Wanted, row_of_record};
use crate::spec::RowLimits;

/// This many rows of each text are read at first.
const FIRST_ROWS: u32 = 8;
/// After this many records, more are likely to follow, and the index is taken into memory.
const WARM_AFTER: u64 = 20;

/// Which matches are wanted.
#[derive(Clone, Copy)]
pub(crate) struct LookupOptions {
    pub top: u32,
    /// The least score of a match. The default is the stored job's threshold.
    pub threshold: Option<f64>,
    pub explains: bool,
}

impl LookupOptions {
    pub(crate) fn check(self) -> Result<()> {
        share("threshold", self.threshold, 0.0)?;
        if self.top == 0 { Err(Error::usage("--top must be at least 1")) } else { Ok(()) }
    }
}

impl Default for LookupOptions {
    fn default() -> Self {
        Self { top: 5, threshold: None, explains: false }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Query<'a> {
    Text(&'a str),
    Record(&'a Fields),
    /// A whole text, and some other columns.
    Described(&'a str, &'a Fields),
}

/// A stored row that a text or a record matches.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Match {
    /// The name of the row's source.
    pub source: String,
    /// Its key as text.
    pub id: String,
    /// Its text as it was stored.
    pub text: String,
    /// The score that the stored job's scorer gives. Against a bare text, the row's attributes count only by their words.
    pub score: f64,
    /// The cosine of the two texts under the stored weights.
    pub cosine: f64,
    /// The row's cluster.
    pub cluster_id: u64,
    /// The score of the next best row.
    pub(crate) next_score: Option<f64>,
    /// Whether the score reaches the stored job's threshold.
    pub(crate) is_link: bool,
    /// The parts of the score, if they were asked for.
    pub(crate) why: Option<Value>,
}

/// A record that was looked up, and what it matches.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// The record's own key, if it has one.
    pub id: Option<String>,
    /// Its text.
    pub text: String,
    /// The stored rows that it matches, the best first.
    pub matches: Vec<Match>,
    /// The best stored row, however low its score.
    pub nearest: Option<Match>,
}

/// Looks up records, and keeps what is the same from one to the next until a run changes the result.
#[derive(Default)]
pub(crate) struct Lookup(Option<(Arc<Manifest>, Prepared)>);

struct Prepared {
    job: Job,
    rules: Rules,
    wanted: Wanted,
    shapes: Vec<RecordShape>,
    embeddings: Embeddings,
    slots: Vec<u32>,
    records: u64,
}

impl Lookup {
    /// All queries see the result in one state.
    pub(crate) fn answers(&mut self, reader: &mut Reader, queries: &[(Query, LookupOptions)]) -> Result<Vec<Answer>> {
        queries.iter().try_for_each(|(_, options)| options.check())?;
        reader.read(|tables, manifest, monitor| {
            let prepared = self.prepared(tables, manifest, monitor)?;
            let answer = |(place, (query, options)): (usize, &(Query, LookupOptions))| {
                prepared.records += 1;
                if prepared.records == WARM_AFTER {
                    manifest.index.hold(tables)?;
                }
                let answer = prepared.answer(tables, manifest, *query, *options, monitor);
                answer.map_err(|error| if queries.len() > 1 { error.within(format!("record {place}")) } else { error })
            };
            (1..).zip(queries).map(answer).collect()
        })
    }

    fn prepared(
        &mut self,
        tables: &mut StoredTables,
        manifest: &Arc<Manifest>,
        monitor: &Monitor,
    ) -> Result<&mut Prepared> {
        let kept = self.0.take().filter(|(known, _)| Arc::ptr_eq(known, manifest));
        let new = || Prepared::new(tables, manifest, monitor).map(|prepared| (manifest.clone(), prepared));
        Ok(&mut self.0.insert(kept.map_or_else(new, Ok)?).1)
    }

    /// The names of the sources, the columns of a text, and the other columns that a record may have.
    pub(crate) fn columns(&mut self, reader: &mut Reader) -> Result<[Vec<String>; 3]> {
        reader.read(|tables, manifest, monitor| {
            let sources =
                Vec::from_iter(self.prepared(tables, manifest, monitor)?.shapes.iter().map(|shape| &shape.source));
            let mut seen = rustc_hash::FxHashSet::default();
            let others = sources
                .iter()
                .flat_map(|it| [&it.attributes, &it.block, &it.aliases])
                .flatten()
                .filter(|name| seen.insert(*name));
            let on = sources.iter().take(1).flat_map(|it| it.on.iter().chain(&it.or_on));
            Ok([sources.iter().map(|it| it.name.clone()).collect(), on.cloned().collect(), others.cloned().collect()])
        })
    }

    /// The stored rows of any source that have one of these ids, each with its source and its cluster.
    pub(crate) fn rows(&mut self, reader: &mut Reader, ids: &[&str]) -> Result<Vec<(String, Row, u64)>> {
        reader.read(|tables, manifest, monitor| {
            let prepared = self.prepared(tables, manifest, monitor)?;
            let (rows, stored) = rows::read_ids(tables, &prepared.job, ids)?;
            let named = |(row, stored): (Row, StoredRow)| {
                (rows.sources[row.source as usize].clone(), row, stored.cluster.0.into())
            };
            Ok(rows.rows.into_iter().zip(stored).map(named).collect())
        })
    }
}

impl Prepared {
    fn new(tables: &mut StoredTables, manifest: &Manifest, monitor: &Monitor) -> Result<Self> {
        let mut job = manifest.settings.job(&manifest.remembered)?;
        indexed::check_scorer(&job)?;
        // A record may match the rows of its own source, where its stored twin is.
        job.join.within_sources = true;
        let (rules, wanted) = (Rules::read(&job, monitor)?.without_overrides(), manifest.wanted(&job));
        let mut shapes = manifest.settings.shapes();
        shapes.iter_mut().zip(&manifest.text_columns).for_each(|(shape, on)| shape.source.on.clone_from(on));
        let embeddings = Embeddings::read(tables, manifest.embeddings, &job, monitor)?;
        Ok(Self { job, rules, wanted, shapes, embeddings, slots: manifest.index.slots(), records: 0 })
    }

    fn answer(
        &mut self,
        tables: &mut StoredTables,
        manifest: &Manifest,
        query: Query,
        options: LookupOptions,
        monitor: &Monitor,
    ) -> Result<Answer> {
        let longest = RowLimits::default().max_text_length;
        let row = match query {
            Query::Text(text) | Query::Described(text, _) if text.chars().count() > longest => {
                return Err(Error::refused(format!("a text has more than {longest} characters. Shorten it")));
            }
            Query::Text(text) => {
                let values = vec![Box::default(); self.wanted.kept.len() + self.wanted.rules.len()].into();
                let details = Details { values, ..Details::default() }.boxed();
                Row { text: text.into(), details, block: Some(Box::default()), ..Row::default() }
            }
            Query::Record(fields) => self.row_of(fields, monitor)?,
            Query::Described(text, fields) => {
                let source = &self.shapes[0].source;
                let lacking =
                    source.on.iter().chain(&source.block).filter(|name| fields.iter().all(|field| field.0 != **name));
                let mut row = self.row_of(
                    &lacking.map(|name| (name.clone(), String::new())).chain(fields.iter().cloned()).collect(),
                    monitor,
                )?;
                row.ends = Box::default();
                Row { text: text.into(), block: Some(row.block.clone().unwrap_or_default()), ..row }
            }
        };
        let mut asked = Rows { rows: vec![row], ..Rows::none(&self.job.sources, self.wanted.clone()) };
        self.rules.apply_to(&mut asked, monitor)?;
        let near = self.rows_near(tables, manifest, &asked, options.top as usize, monitor)?;
        let (id, text) = (asked.rows[0].id.to_string(), asked.rows[0].text.to_string());
        let mut matches = self.score(tables, manifest, asked, near, options, monitor)?;
        (1..matches.len()).for_each(|next| matches[next - 1].next_score = Some(matches[next].score));
        let (merging, nearest) = (self.job.scoring.merging, matches.first().cloned());
        let merging = Merging { threshold: options.threshold.unwrap_or(merging.threshold), ..merging };
        matches.retain(|found| merging.links(found.score));
        matches.truncate(options.top as usize);
        Ok(Answer { id: Some(id).filter(|id| !id.is_empty()), text, matches, nearest })
    }

    fn row_of(&self, fields: &Fields, monitor: &Monitor) -> Result<Row> {
        let mut row = row_of_record(&self.shapes, &self.wanted, fields, monitor)?;
        self.wanted.readings.key_block(&mut row);
        Ok(row)
    }
}
