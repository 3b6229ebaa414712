//! The pipeline's choices for a stored result: candidates from its token index, and scores from its model.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::Index;
use super::key_index;
use super::manifest::Manifest;
use super::neighbours::Neighbours;
use crate::choice::Choice;
use crate::db::StoredTables;
use crate::error::{Error, Result};
use crate::ids::{ClusterId, Id, MemberId, RecordId, RowId, TextId, TextNumber};
use crate::job::Job;
use crate::join::{MemberPair, Search};
use crate::monitor::Monitor;
use crate::pipeline::{self, CandidateSource, ChangedRows, Dataset, Scope, Scored};
use crate::rules::Rules;
use crate::score::StoredModel;
use crate::source::{Corpus, Rows};
use crate::summary::Summary;
use crate::text::{TokenIndex, Vectors};

/// A row finds this many stored texts by its keys, which is twice as many as it may keep partners.
const TEXTS_BY_KEYS: usize = 32;

/// Refuses a job whose scorer cannot work from what is stored.
pub(super) fn check_scorer(job: &Job) -> Result<()> {
    if job.scoring.scorer.scorer().scores_part_of_rows() {
        return Ok(());
    }
    Err(Error::usage(format!(
        "--scorer {} weighs every row anew, so it works only in full runs. Store the result with another scorer",
        job.scoring.scorer.name()
    )))
}

/// Runs the pipeline with the stored model.
pub(super) fn score<'a>(
    tables: &mut StoredTables,
    manifest: &Manifest,
    dataset: Dataset<'a>,
    scope: Scope,
    candidates: &mut dyn CandidateSource,
) -> Result<Scored<'a>> {
    let mut statistics = |hashes| manifest.index.statistics(tables, hashes);
    let model = manifest.model.as_deref().map(|json| StoredModel { json, statistics: &mut statistics });
    pipeline::score(dataset, scope, candidates, model)
}

/// The same for the rows that have changed, which also search the stored blocking keys.
pub(super) fn score_changes<'a>(
    tables: &mut StoredTables,
    manifest: &Manifest,
    dataset: Dataset<'a>,
    changed: ChangedRows,
    by_tokens: &mut IndexCandidates,
) -> Result<Scored<'a>> {
    let (tables, records) = (&RefCell::new(tables), dataset.records.nodes.len());
    let mut statistics = |hashes| manifest.index.statistics(&mut tables.borrow_mut(), hashes);
    let model = manifest.model.as_deref().map(|json| StoredModel { json, statistics: &mut statistics });
    let mut candidates =
        WithKeys { by_tokens, tables, has_searched: vec![false; records], found: FxHashSet::default() };
    pipeline::score(dataset, Scope::Changed(changed), &mut candidates, model)
}

/// Narrows the search by blocking keys to the texts that the stored keys lead to, so that the keys of the others are not made again.
struct WithKeys<'a, 't> {
    by_tokens: &'a mut IndexCandidates,
    tables: &'a RefCell<&'t mut StoredTables>,
    /// For each record, whether its keys have been looked up.
    has_searched: Vec<bool>,
    found: FxHashSet<TextNumber>,
}

impl CandidateSource for WithKeys<'_, '_> {
    fn pairs(&mut self, dataset: &mut Dataset, scope: &Scope) -> Result<Vec<MemberPair>> {
        self.by_tokens.pairs(dataset, scope)
    }

    fn sharing_keys(
        &mut self,
        Dataset { job, rules, rows, records, .. }: &Dataset,
        scope: &Scope,
    ) -> Result<Option<Vec<bool>>> {
        if matches!(scope, Scope::All) || !job.scoring.scorer.scorer().reads_other_names() {
            return Ok(None);
        }
        let all = RecordId::below(records.nodes.len());
        let new = all.clone().filter(|record| {
            scope.contains(records.first_row(*record)) && !std::mem::replace(&mut self.has_searched[*record], true)
        });
        let keys = Vec::from_iter(new.map(|record| key_index::keys_of(rules, rows, records.row(rows, record))));
        let IndexCandidates { index, text_numbers, .. } = &*self.by_tokens;
        self.found.extend(key_index::search(index.keys, &mut self.tables.borrow_mut(), &keys, TEXTS_BY_KEYS)?);
        Ok(Some(
            all.map(|record| {
                self.has_searched[record] || self.found.contains(&text_numbers[records.first_row(record)])
            })
            .collect(),
        ))
    }

    fn step(&self) -> &'static str {
        self.by_tokens.step()
    }
}

/// Among which texts [`IndexCandidates`] are sought.
#[derive(Clone, Copy)]
pub(super) enum Searched {
    /// All, by the stored postings. A few hundred texts already have tokens in most buckets, so all are read.
    Stored,
    /// Those of the given rows.
    Given,
    Nothing,
}

/// The stored index, extended by the texts that it lacks.
pub(super) struct IndexCandidates {
    /// The number of each row's text in the index.
    pub text_numbers: Vec<TextNumber>,
    pub index: Index,
    /// The postings of the texts that the stored index lacks.
    pub new_postings: TokenIndex,
    /// The postings that are searched.
    postings: TokenIndex,
    /// For each member, whether its pairs have been given.
    is_joined: Vec<bool>,
}

impl IndexCandidates {
    /// Weighs all rows by the stored weights. The rules must have been applied to the rows. `known` has the number
    /// of each row's text, where the row is as it was stored.
    pub(super) fn open<'a>(
        tables: &mut StoredTables,
        mut index: Index,
        (job, rules, mut rows): (&'a Job, Rules, Rows),
        known: Vec<Option<TextNumber>>,
        searched: Searched,
        monitor: &'a Monitor,
    ) -> Result<(Dataset<'a>, Self)> {
        check_scorer(job)?;
        let (corpus, mut postings) = (Corpus::number(&mut rows.rows), TokenIndex::default());
        let dataset = Dataset::new(job, (rules, rows, corpus), monitor, |rows, corpus| {
            let summary = Summary::of(rows, corpus, &job.join, tables.connection.place());
            let stored = || matches!(searched, Searched::Stored).then(|| index.all_postings(tables)).transpose();
            let (vectors, stored) = rayon::join(|| Vectors::new(&corpus.texts, job.join.tokens), stored);
            postings = stored?.unwrap_or_default();
            Ok((index.weigh(tables, vectors)?, Summary { method: "incremental", ..summary }))
        })?;
        let Dataset { rows, corpus, vectors, .. } = &dataset;
        let texts = rows.rows.iter().map(|row| Some(corpus.text_of(row.member?)));
        let (mut numbers, mut unnumbered) = (vec![TextNumber::NONE; corpus.texts.len()], Vec::new());
        for (text, number) in texts.clone().zip(&known).filter_map(|(text, number)| text.zip(*number)) {
            numbers[text] = number;
        }
        let number = |(text, known): (Option<TextId>, &Option<TextNumber>)| {
            if let Some(text) = text.filter(|text| numbers[*text] == TextNumber::NONE) {
                index.last_text_number.0 += 1;
                numbers[text] = index.last_text_number;
                unnumbered.push((text, index.last_text_number));
            }
            known
                .filter(|number| *number != TextNumber::NONE)
                .or(text.map(|text| numbers[text]))
                .unwrap_or(TextNumber::NONE)
        };
        let text_numbers = texts.zip(&known).map(number).collect();
        let new_postings = index.post(vectors, &unnumbered);
        match searched {
            Searched::Stored => postings.extend(&new_postings),
            Searched::Given => {
                postings = index
                    .post(vectors, &Vec::from_iter(TextId::enumerate(numbers).filter(|it| it.1 != TextNumber::NONE)))
            }
            Searched::Nothing => {}
        }
        postings.sort();

        let is_joined = vec![false; corpus.members.len()];
        Ok((dataset, Self { text_numbers, index, new_postings, postings, is_joined }))
    }
}

impl CandidateSource for IndexCandidates {
    fn pairs(&mut self, dataset: &mut Dataset, scope: &Scope) -> Result<Vec<MemberPair>> {
        let (mut members, mut clusters) = (Vec::new(), FxHashMap::<ClusterId, Vec<MemberId>>::default());
        for (place, row) in RowId::enumerate(&dataset.rows.rows).filter(|(row, _)| scope.contains(*row)) {
            let Some(member) = row.member else { continue };
            if let Some(cluster) = scope.stored_cluster(place) {
                clusters.entry(cluster).or_default().push(member);
            }
            if !std::mem::replace(&mut self.is_joined[member], true) {
                members.push((member, self.text_numbers[dataset.corpus.rows_of_member.get(member)[0]]));
            }
        }
        dataset.monitor.step(self.step(), || {
            let exclusive = dataset.records.keys_of_members();
            let neighbours = Neighbours::new(dataset, &exclusive, &self.text_numbers, &self.index, &self.postings);
            let mut pairs = neighbours.of(&members);
            let search = Search::new(&dataset.corpus, &dataset.vectors, &dataset.job.join, Some(&exclusive));
            pairs.extend(search.in_small_blocks(|member| self.is_joined[member]).pairs);
            for mut cluster in clusters.into_values() {
                cluster.sort_unstable();
                cluster.dedup();
                pairs.extend(neighbours.within(&cluster));
            }
            Ok(pairs)
        })
    }

    fn step(&self) -> &'static str {
        "join"
    }
}
