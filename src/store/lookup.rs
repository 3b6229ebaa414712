//! `textjoin lookup`: the stored rows that a record matches. A text is a record with one column.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::embeddings::Embeddings;
use super::manifest::Manifest;
use super::rows::StoredRow;
use super::{Reader, indexed, key_index, rows};
use crate::cluster::{Merging, Position};
use crate::db::StoredTables;
use crate::error::{Error, Result};
use crate::ids::{Id, MemberId, RecordId, RowId, TextId, TextNumber};
use crate::job::{Job, share};
use crate::join::MemberPair;
use crate::monitor::Monitor;
use crate::pipeline::{Dataset, GivenPairs, Scope};
use crate::rules::Rules;
use crate::source::{Corpus, Fields, Member, RecordShape, Row, Rows, Wanted, row_of_record};
use crate::spec::RowLimits;
use crate::summary::Summary;
use crate::text::{Vectors, likeliest, normalise};

/// This many stored texts are found by their tokens, and as many by their keys. Each match that is wanted adds one.
const FOUND_TEXTS: usize = 12;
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

/// Whether a run would take the two rows for one record.
fn are_equal(a: &Row, b: &Row) -> bool {
    (&a.text, a.compared_attributes(), &a.aliases) == (&b.text, b.compared_attributes(), &b.aliases)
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
                Row { text: text.into(), values, block: Some(Box::default()), ..Row::default() }
            }
            Query::Record(fields) => self.row_of(fields, monitor)?,
            Query::Described(text, fields) => {
                let source = &self.shapes[0].source;
                let lacking =
                    source.on.iter().chain(&source.block).filter(|name| fields.iter().all(|field| field.0 != **name));
                let row = self.row_of(
                    &lacking.map(|name| (name.clone(), String::new())).chain(fields.iter().cloned()).collect(),
                    monitor,
                )?;
                Row {
                    text: text.into(),
                    ends: Box::default(),
                    block: Some(row.block.clone().unwrap_or_default()),
                    ..row
                }
            }
        };
        let sources = self.job.sources.iter().map(|source| source.name.clone()).collect();
        let mut asked = Rows { rows: vec![row], sources, wanted: self.wanted.clone(), numbered: Vec::new() };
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

    /// The stored rows of the record's block that have a similar text or meaning, or share a name or a rare value with it.
    fn rows_near(
        &mut self,
        tables: &mut StoredTables,
        manifest: &Manifest,
        asked: &Rows,
        top: usize,
        monitor: &Monitor,
    ) -> Result<Vec<(Row, StoredRow)>> {
        let (row, index) = (&asked.rows[0], &manifest.index);
        let text: Box<str> = normalise(&row.text).into();
        if text.is_empty() || row.block.is_none() {
            return Ok(Vec::new());
        }
        let entries =
            index.weigh(tables, Vectors::new(std::slice::from_ref(&text), self.job.join.tokens))?.entries(TextId(0));
        let postings = index.postings(tables, entries.iter().map(|entry| entry.fingerprint))?;
        let mut hits = index.overlaps(&entries, &postings, &mut self.slots);
        let mut numbers: Vec<TextNumber> =
            likeliest(&mut hits, FOUND_TEXTS + top).iter().map(|hit| TextNumber(hit.id)).collect();
        let mut by_keys = Vec::new();
        if self.job.scoring.scorer.scorer().reads_other_names() {
            by_keys =
                key_index::search(index.keys, tables, &key_index::keys_of(&self.rules, asked, row), FOUND_TEXTS + top)?;
        }
        numbers.extend(&by_keys);
        if let Some(embedder) = &self.job.meaning {
            let (vectors, _) = embedder.embed(&Vec::from_iter(row.names()), monitor)?;
            numbers.extend(vectors.iter().flat_map(|vector| self.embeddings.nearest(vector, FOUND_TEXTS + top)));
        }
        numbers.sort_unstable();
        numbers.dedup();

        let mut read = |numbers: &[TextNumber], places| {
            let (mut rows, stored) = rows::read(tables, &self.job, self.wanted.clone(), Some((numbers, places)))?;
            rows.respell_attributes(&[]);
            Ok::<Vec<_>, crate::error::Error>(rows.rows.into_iter().zip(stored).collect())
        };
        let mut near = read(&numbers, 0..FIRST_ROWS)?;
        // Among the many rows of a common text, any may be the one with the record's values.
        let mut counts: FxHashMap<TextNumber, u32> = FxHashMap::default();
        let common = near.iter().filter(|(other, stored)| {
            let count = counts.entry(stored.text_number).or_default();
            *count += 1;
            *count == FIRST_ROWS
                && (by_keys.iter().take(2).any(|number| *number == stored.text_number)
                    || *normalise(&other.text) == *text)
        });
        let common: Vec<TextNumber> = common.map(|(_, stored)| stored.text_number).collect();
        near.extend(read(&common, FIRST_ROWS..i32::MAX.cast_unsigned())?);
        // A bare text has the empty block, and is looked for in all.
        near.retain(|(other, _)| other.block == row.block || row.block.as_deref() == Some(""));
        let own = self.rules.positions(asked, row);
        near.retain(|(other, _)| Position::too_far(&own, &self.rules.positions(asked, other)).is_none());
        Ok(near)
    }

    /// Scores the likeliest of the rows by the stored model. The best come first.
    fn score(
        &self,
        tables: &mut StoredTables,
        manifest: &Manifest,
        mut asked: Rows,
        near: Vec<(Row, StoredRow)>,
        options: LookupOptions,
        monitor: &Monitor,
    ) -> Result<Vec<Match>> {
        let Some(record) = asked.rows.pop().filter(|_| !near.is_empty()) else { return Ok(Vec::new()) };
        let mut weigh = |texts: &[Box<str>]| manifest.index.weigh(tables, Vectors::new(texts, self.job.join.tokens));
        let Shortlist { near, texts, vectors } =
            likeliest_rows(&record, near, FIRST_ROWS as usize + options.top as usize, &mut weigh)?;
        // Each row is a member and a record of its own, and rows are in the order of their sources.
        let query = near.partition_point(|(row, ..)| row.source <= record.source);
        let mut stored: Vec<Option<StoredRow>> = near.iter().map(|(_, stored, _)| Some(*stored)).collect();
        stored.insert(query, None);
        let mut listed: Vec<(Row, TextId)> = near.into_iter().map(|(row, _, text)| (row, text)).collect();
        listed.insert(query, (record, TextId(0)));
        let members: Vec<Member> =
            listed.iter().map(|(row, text)| Member { text: *text, source: row.source, block: 0 }).collect();
        asked.rows =
            MemberId::enumerate(listed).map(|(member, (row, _))| Row { member: Some(member), ..row }).collect();
        let others = MemberId::enumerate(&members).filter(|(member, _)| member.index() != query);
        let pair = |(other, member): (MemberId, &Member)| {
            MemberPair::new(MemberId::at(query), other, vectors.cosine(TextId(0), member.text))
        };
        let pairs = others.map(pair).collect();
        let corpus = Corpus::new(texts, members, &asked.rows);
        let input = (self.rules.clone(), asked, corpus);
        let mut dataset = Dataset::new(&self.job, input, monitor, |_, _| Ok((vectors, Summary::default())))?;
        dataset.query = Some(RowId::at(query));
        dataset.stored_clusters = stored.iter().map(|row| Some(row.as_ref()?.cluster)).collect();
        let scored = indexed::score(tables, manifest, dataset, Scope::Query(RowId::at(query)), &mut GivenPairs(pairs))?;

        let (dataset, own) = (&scored.dataset, RecordId::at(query));
        let record = &dataset.rows.rows[query];
        let found = |(other, (row, stored)): (RecordId, (&Row, &Option<StoredRow>))| {
            let (pair, is_equal, cluster_id) =
                (dataset.candidate(own, other), are_equal(record, row), stored.as_ref()?.cluster.0.into());
            let score = match dataset.place_of(own, other) {
                _ if dataset.records.nodes[own].disagreement(&dataset.records.nodes[other]).is_some() => return None,
                _ if is_equal => 1.0,
                Some(place) => scored.scores[place],
                // A uniqueness rule says that the two would not share a cluster, but the row may be the record itself.
                None => scored.score_of(pair),
            };
            let [source, id, text] = [dataset.rows.source_name(row), &row.id, &row.text].map(str::to_owned);
            // Rules may have dealt equal rows out to several clusters.
            let is_own = [is_equal, row.id == record.id, row.source == record.source];
            let (is_link, why) =
                (self.job.scoring.merging.links(score), options.explains.then(|| json!(scored.parts_of(pair))));
            Some((
                Match { source, id, text, score, cosine: pair.cosine, cluster_id, next_score: None, is_link, why },
                is_own,
            ))
        };
        let mut ranked: Vec<_> = RecordId::enumerate(dataset.rows.rows.iter().zip(&stored)).filter_map(found).collect();
        ranked.sort_by(|(a, x), (b, y)| b.score.total_cmp(&a.score).then(y.cmp(x)).then(b.cosine.total_cmp(&a.cosine)));
        Ok(ranked.into_iter().map(|(found, _)| found).collect())
    }
}

/// The rows that are scored, each with its text.
struct Shortlist {
    near: Vec<(Row, StoredRow, TextId)>,
    /// The record's own text is the first.
    texts: Vec<Box<str>>,
    vectors: Vectors,
}

/// Keeps, of each text, the `count` rows that have most values in common with a record. They are in the order of rows.
fn likeliest_rows(
    record: &Row,
    near: Vec<(Row, StoredRow)>,
    count: usize,
    mut weigh: impl FnMut(&[Box<str>]) -> Result<Vectors>,
) -> Result<Shortlist> {
    let (mut texts, mut places) = (vec![normalise(&record.text).into_boxed_str()], FxHashMap::default());
    let place = |(row, stored): (Row, StoredRow)| {
        let text = *places.entry(stored.text_number).or_insert_with(|| {
            texts.push(normalise(&row.text).into());
            TextId::at(texts.len() - 1)
        });
        (row, stored, text)
    };
    let near: Vec<_> = near.into_iter().map(place).collect();
    let vectors = weigh(&texts)?;

    let values = |row: &Row| {
        let values = row.compared_attributes().iter().map(|(_, value)| value).chain(&row.aliases).chain([&row.text]);
        values.map(|value| normalise(value)).collect::<rustc_hash::FxHashSet<_>>()
    };
    let own = values(record);
    let mut ranked = near;
    ranked.sort_by_cached_key(|(row, _, text)| {
        (
            *text,
            std::cmp::Reverse((are_equal(record, row), values(row).intersection(&own).count(), row.id == record.id)),
        )
    });
    let mut seen = vec![0; texts.len()];
    let is_kept = |(.., text): &(Row, StoredRow, TextId)| {
        seen[*text] += 1;
        seen[*text] <= count
    };
    let mut kept: Vec<_> = ranked.into_iter().filter(is_kept).collect();
    kept.sort_by(|a, b| a.0.order(&b.0));
    Ok(Shortlist { near: kept, texts, vectors })
}
