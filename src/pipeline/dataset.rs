//! A job's rows on their way through the pipeline: their texts, their records, and the candidate pairs so far.

use rayon::prelude::*;

use super::{record_pairs, same_if};
use crate::error::{Error, Result};
use crate::ids::{ClusterId, Id, RecordId, RowId};
use crate::job::Job;
use crate::join::{MemberPair, check_pair_count};
use crate::meaning::Vector;
use crate::memory;
use crate::monitor::Monitor;
use crate::rules::{Records, Rules};
use crate::score::{Candidate, Input, JobSize, Origin, Record, Rivals, Schema};
use crate::source::{Corpus, Row, Rows};
use crate::summary::Summary;
use crate::text::{Attributes, Vectors, round9};

const BLANK: Record = Record { text: "", attributes: Attributes::NONE };

type Meanings = Vec<Box<[Vector]>>;

pub(crate) struct Dataset<'a> {
    pub job: &'a Job,
    pub monitor: &'a Monitor,
    pub rows: Rows,
    pub corpus: Corpus,
    pub vectors: Vectors,
    /// Under `--meaning`, the embeddings of each record's text and aliases.
    pub meanings: Meanings,
    pub rules: Rules,
    pub records: Records,
    pub summary: Summary,
    pub surroundings: Surroundings,
    /// The row that is looked up in a stored result.
    pub query: Option<RowId>,
    /// Where texts are looked up in a stored result, the cluster of each stored row.
    pub stored_clusters: Vec<Option<ClusterId>>,
    /// The pairs of records to score, in order.
    pub candidates: Vec<Candidate>,
    /// The pairs that `--same-if` links, in order.
    pub same_if: Vec<(RecordId, RecordId)>,
    /// The candidates that a rule keeps apart. They are scored only to count what the rule refused.
    pub forbidden: Vec<Candidate>,
    /// When the user has given a φ: the nearest texts of some rows, and whether the join has found each.
    pub(super) probed: Vec<(Candidate, bool)>,
}

/// What is known of the rest of a job, where the dataset is a piece or a sample of it.
#[derive(Default)]
pub(crate) struct Surroundings {
    pub job_sizes: Vec<JobSize>,
    pub rivals: Rivals,
    /// The rivals that are in other pieces. They are numbered after the records.
    pub outsiders: Vec<Outsider>,
}

/// As much of a record as it takes to be a rival.
pub(crate) struct Outsider {
    pub ends: Box<[u32]>,
    pub is_query: bool,
    pub exclusive: Vec<u32>,
}

/// Under `--meaning`, the embeddings of each record, and the number of texts that were new to the model.
fn embed(job: &Job, rows: &Rows, records: &Records, monitor: &Monitor) -> Result<(Meanings, Option<u64>)> {
    let Some(embedder) = &job.meaning else { return Ok(Default::default()) };
    let all = || RecordId::below(records.nodes.len()).map(|record| records.row(rows, record));
    let (vectors, computed) = embedder.embed(&Vec::from_iter(all().flat_map(Row::names)), monitor)?;
    let mut vectors = vectors.into_iter();
    Ok((all().map(|row| vectors.by_ref().take(row.names().count()).collect()).collect(), Some(computed as u64)))
}

impl<'a> Dataset<'a> {
    /// The rules must have been applied to the rows. `weigh` computes the texts' vectors and starts the summary. It
    /// comes last, so that an override that contradicts a rule fails the job before that work.
    pub(crate) fn new(
        job: &'a Job,
        (rules, rows, corpus): (Rules, Rows, Corpus),
        monitor: &'a Monitor,
        weigh: impl FnOnce(&Rows, &Corpus) -> Result<(Vectors, Summary)>,
    ) -> Result<Self> {
        let records = Records::new(&rows, &corpus, &rules);
        if let Some(objection) = rules.objection(&records, &rows, job.scoring.merging) {
            return Err(Error::failed(format!("{objection}. Drop one of the two")));
        }
        let ((vectors, mut summary), (candidates, forbidden, probed)) = (weigh(&rows, &corpus)?, Default::default());
        let meanings;
        (meanings, summary.embedded_texts) = embed(job, &rows, &records, monitor)?;
        let same_if = same_if::links(job, &rules, &rows, &records);
        Ok(Self {
            same_if,
            job,
            monitor,
            rows,
            corpus,
            vectors,
            meanings,
            rules,
            records,
            summary,
            surroundings: Surroundings::default(),
            query: None,
            stored_clusters: Vec::new(),
            candidates,
            forbidden,
            probed,
        })
    }

    /// Adds the pairs of records that the pairs of members stand for, and the pairs in `more`.
    pub(crate) fn add_candidates(&mut self, pairs: &[MemberPair], more: &[(RecordId, RecordId)]) -> Result<()> {
        let is_blocked = self.job.scoring.scorer.scorer().reads_records();
        let (settings, count) = (&self.job.join, |pair: &MemberPair| self.records.least_pairs(pair.ends(), is_blocked));
        // The nearest texts that a run adds are its own choice, and only the default limit holds for them.
        let is_asked_for =
            |pair: &&MemberPair| settings.adds_nearest.is_none() || pair.cosine >= settings.phi.least_cosine();
        check_pair_count(settings, pairs.iter().filter(is_asked_for).map(count).sum())?;
        check_pair_count(&settings.with_default_pair_limit(), pairs.iter().map(count).sum())?;
        let mut all = record_pairs::of_members(&self.rows, &self.records, pairs, is_blocked);
        for others in memory::ranges(self.records.nodes.len()) {
            let more = more.par_iter().filter(|(_, other)| others.contains(&other.index()));
            all.par_extend(more.map(|(a, b)| self.candidate(*a, *b)));
        }
        all.extend(self.candidates.iter().chain(&self.forbidden));
        record_pairs::sort(&mut all);
        self.forbidden = all.extract_if(.., |pair| self.records.refusal(pair.left, pair.right).is_some()).collect();
        all.shrink_to_fit();
        self.candidates = all;
        Ok(())
    }

    /// What the scorer is given. Records that are not `is_needed` are left blank, which saves preparing them.
    pub(crate) fn scorer_input(&self, is_needed: impl Fn(RecordId) -> bool) -> Input<'_> {
        let view = |record: RecordId| match self.records.row(&self.rows, record) {
            row if is_needed(record) => Record { text: row.matched_text(), attributes: row.compared_attributes() },
            _ => BLANK,
        };
        let origin = |record: RecordId| {
            let row = self.records.row(&self.rows, record);
            Origin {
                source: row.source,
                block: row.member.map(|member| self.corpus.members[member].block),
                ends: &row.ends,
                aliases: &row.aliases,
                meanings: self.meanings.get(record.index()).map_or(&[], |own| own),
                is_query: self.is_query(record),
                cluster: self.stored_clusters.get(self.records.first_row(record).index()).copied().flatten(),
            }
        };
        let (records, outsiders) = (RecordId::below(self.records.nodes.len()), self.surroundings.outsiders.iter());
        let outside = outsiders.clone().map(|it| Origin { ends: &it.ends, is_query: it.is_query, ..Origin::default() });
        let exclusive =
            self.records.nodes.iter().map(|node| &node.exclusive).chain(outsiders.clone().map(|it| &it.exclusive));
        Input {
            origins: records.clone().map(origin).chain(outside).collect(),
            records: records.map(view).chain(outsiders.map(|_| BLANK)).collect(),
            candidates: &self.candidates,
            exclusive: exclusive.map(|keys| keys.iter().copied()).collect(),
            ..self.blank_input()
        }
    }

    /// The same without any record.
    pub(crate) fn blank_input(&self) -> Input<'_> {
        Input {
            records: Vec::new(),
            origins: Vec::new(),
            candidates: &[],
            exclusive: Default::default(),
            schema: self.job.schema.as_ref().unwrap_or(const { &Schema::EMPTY }),
            synonyms: self.rules.synonyms.as_ref(),
            is_lookup: self.chooser().is_some() || self.job.rules.list(self.job.sources.len()).is_some(),
            job_sizes: &self.surroundings.job_sizes,
            rivals: &self.surroundings.rivals,
            parameters: self.job.scoring.parameters,
        }
    }

    /// The row that chooses among stored rows. What verdicts have taught holds for the scores of the job on which they were given,
    /// so under `--learn` a row is scored as that job would score it.
    fn chooser(&self) -> Option<RowId> {
        self.query.filter(|_| !self.job.rules.learns || self.job.rules.list(self.job.sources.len()).is_some())
    }

    pub(crate) fn is_query(&self, record: RecordId) -> bool {
        let (row, list) = (self.records.first_row(record), self.job.rules.list(self.job.sources.len()));
        self.chooser().map_or(list.is_some_and(|list| self.rows.rows[row].source != list), |query| query == row)
    }

    /// The place of two records among the candidates.
    pub(crate) fn place_of(&self, a: RecordId, b: RecordId) -> Option<usize> {
        self.candidates.binary_search_by_key(&(a.min(b), a.max(b)), |pair| (pair.left, pair.right)).ok()
    }

    /// The records of each override, and whether they are the same.
    pub(super) fn verdicts_on_records(&self) -> Vec<(RecordId, RecordId, bool)> {
        let of_row = &self.records.of_row;
        self.rules.overrides.applied().map(|(verdict, [a, b])| (of_row[a], of_row[b], verdict.is_same)).collect()
    }

    pub(crate) fn is_same_by_rule(&self, left: RecordId, right: RecordId) -> bool {
        self.same_if.binary_search(&(left, right)).is_ok()
    }

    /// Any two records as a pair. Its cosine is 0 when one of them has no text.
    pub(crate) fn candidate(&self, a: RecordId, b: RecordId) -> Candidate {
        let (left, right) = (a.min(b), a.max(b));
        let text = |record| Some(self.corpus.text_of(self.records.row(&self.rows, record).member?));
        let cosine = text(left).zip(text(right)).map_or(0.0, |(a, b)| round9(self.vectors.cosine(a, b)));
        Candidate { left, right, cosine }
    }
}
