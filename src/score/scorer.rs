//! What every scorer provides, and what it is given.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::value::RawValue;

use super::Schema;
use crate::cluster::Linkage;
use crate::error::Result;
use crate::groups::Groups;
use crate::ids::{ClusterId, Id, RecordId};
use crate::meaning::Vector;
use crate::memory;
use crate::monitor::Monitor;
use crate::text::{Attributes, Synonyms, round9};

/// A record as its source has it, before any normalisation.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub text: &'a str,
    pub attributes: &'a Attributes,
}

/// Where a record comes from.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin<'a> {
    pub source: u32,
    /// It is None for a record that takes no part in the join.
    pub block: Option<u32>,
    /// Where each `--on` column ends in the text. It is empty if there is only one. A thing of the second kind has one end.
    pub ends: &'a [u32],
    pub aliases: &'a [Box<str>],
    /// Under `--meaning`, the embeddings of its text and its aliases.
    pub meanings: &'a [Vector],
    /// Whether it is looked up in a list, and chooses among the records that are no queries.
    pub is_query: bool,
    /// The stored cluster of a row that texts are looked up in.
    pub cluster: Option<ClusterId>,
}

/// Two records with `left <= right`, and the cosine of their texts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate {
    pub left: RecordId,
    pub right: RecordId,
    pub cosine: f64,
}

/// A candidate with its score.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ScoredPair {
    pub left: RecordId,
    pub right: RecordId,
    pub cosine: f64,
    pub score: f64,
}

impl ScoredPair {
    pub(crate) fn new(Candidate { left, right, cosine }: Candidate, score: f64) -> Self {
        Self { left, right, cosine, score }
    }

    pub(crate) fn ends(&self) -> (RecordId, RecordId) {
        (self.left, self.right)
    }
}

/// One of the measures that a score is made of.
#[derive(Debug, Clone, serde::Serialize)]
pub(crate) struct Part {
    /// The column, or the group of signals, that it belongs to.
    pub part: String,
    /// What was measured. For a column, it is the comparison level.
    pub signal: &'static str,
    pub value: f64,
    /// What it adds, for a scorer that adds up log-odds.
    pub log_odds: Option<f64>,
    #[serde(skip)]
    pub is_column: bool,
}

impl Part {
    pub(crate) fn new(part: &str, signal: &'static str, value: f64, log_odds: impl Into<Option<f64>>) -> Self {
        Self { part: part.to_owned(), signal, value, log_odds: log_odds.into(), is_column: false }
    }
}

/// What a model has learned of a table's columns.
#[derive(Debug, Clone, serde::Serialize)]
pub(crate) struct ModelSummary {
    /// The number of matching pairs of records that the scores suggest, and their mean probability.
    pub expected_matches: u64,
    pub separation: f64,
    pub columns: Vec<ColumnSummary>,
    /// Why the fit is not to be trusted. It becomes a warning.
    #[serde(skip)]
    pub doubt: Option<String>,
}

#[derive(Debug, Clone, Default, serde::Serialize)]
pub(crate) struct ColumnSummary {
    pub name: String,
    pub r#type: Option<&'static str>,
    /// The match weights of two equal values of average rarity, and of two that are wholly different.
    pub equal: Option<f64>,
    pub different: Option<f64>,
    /// A column that mostly says the same, so that this one adds little to it.
    pub repeats: Option<String>,
    /// Why the column is not used.
    pub unused: Option<String>,
}

/// The parameters of the paper's scorers. Each is from 0 to 1. TF-IDF uses none, TMWM α, HSM α, β and γ, and MSM all.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) struct PaperParameters {
    /// Titles with a cosine above α have similarity 1.
    pub alpha: f64,
    /// In MSM a title similarity counts only above β. In HSM titles whose dissimilarity is at most
    /// β are duplicates.
    pub beta: f64,
    /// Keys more similar than γ match.
    pub gamma: f64,
    /// The weight of the title.
    pub mu: f64,
}

/// The counts by which the samples of a job are drawn.
#[derive(Clone, Copy, Default)]
pub(crate) struct JobSize {
    pub records: usize,
    /// The ends of the candidates. In a lookup only the queries count.
    pub pair_ends: usize,
}

/// Where the other likely partners of a pair's records are found.
#[derive(Default)]
pub(crate) enum Rivals {
    #[default]
    AmongCandidates,
    /// Nowhere yet. Each score is then the pair's own log-odds, or minus infinity if no rivals could make it a match.
    Unknown,
    /// They were found in all pieces of a job. Those of each record are in order, the best first.
    Given(Vec<Rival>),
}

#[derive(Clone, Copy)]
pub(crate) struct Rival {
    pub own: RecordId,
    pub other: RecordId,
    pub log_odds: f32,
    /// That of the other record. See [`Model::identities`].
    pub identity: u64,
}

/// The records and the candidate pairs that a scorer works on.
#[derive(Clone)]
pub(crate) struct Input<'a> {
    pub records: Vec<Record<'a>>,
    pub origins: Vec<Origin<'a>>,
    pub schema: &'a Schema,
    pub synonyms: Option<&'a Synonyms>,
    pub candidates: &'a [Candidate],
    /// For each record, its exclusive keys. No two rows of a cluster share such a key.
    pub exclusive: Groups<RecordId, u32>,
    /// Whether some records are queries.
    pub is_lookup: bool,
    /// If the records are only a sample to fit a model to, the size of the whole job for each kind of thing.
    pub job_sizes: &'a [JobSize],
    pub rivals: &'a Rivals,
    /// The user's choice, for a scorer that has parameters.
    pub parameters: Option<PaperParameters>,
}

impl Input<'_> {
    /// The number of the job's records, of which these may be a sample.
    pub(super) fn job_records(&self) -> usize {
        self.job_sizes.first().map_or(self.records.len(), |size| size.records)
    }
}

/// A model as it goes into a stored result. The figures that grow with the table go into the index.
#[derive(Debug)]
pub(crate) struct SavedModel {
    pub json: Box<RawValue>,
    pub statistics: FxHashMap<u64, u32>,
}

/// A model as it comes out of a stored result.
pub(crate) struct StoredModel<'a> {
    pub json: &'a RawValue,
    pub statistics: ReadStatistics<'a>,
}

/// A record that is counted under one key of a stored model's statistics.
pub(crate) struct Tally {
    pub record: RecordId,
    pub key: u64,
    /// The key of another figure that tells of the same word, and goes when the count does.
    pub dependent: Option<u64>,
}

/// Reads the statistics of those of some hashes that have any.
pub(crate) type ReadStatistics<'a> = &'a mut dyn FnMut(Vec<u64>) -> Result<Vec<(u64, u32)>>;

/// A way to score pairs. The list of them is at the end of this folder's `mod.rs`.
pub(crate) trait Scorer: Sync {
    /// The least score that links two rows when the user names none. `phi` is the least cosine of a candidate.
    fn default_threshold(&self, phi: f64) -> f64;

    fn default_linkage(&self) -> Linkage {
        Linkage::Single
    }

    fn default_parameters(&self) -> Option<PaperParameters> {
        None
    }

    /// Whether the score depends on more than the cosine, so that a pair below φ may be a match.
    fn reads_records(&self) -> bool {
        true
    }

    /// Whether it finds candidates by aliases and by texts that synonyms have changed.
    fn reads_other_names(&self) -> bool {
        false
    }

    /// Whether it is given each attribute in the one spelling of its value, and not as it is written.
    fn reads_meanings(&self) -> bool {
        false
    }

    /// Whether its parts are log-odds, which `--learn` can correct.
    fn learns(&self) -> bool {
        false
    }

    /// Whether it can score some of the rows without seeing the others, as `--incremental` and `lookup` need.
    fn scores_part_of_rows(&self) -> bool {
        true
    }

    /// Further candidates for the records that `is_wanted`, which the join of the texts may have missed.
    fn partners(
        &self,
        _: &Input,
        _is_wanted: &(dyn Fn(RecordId) -> bool + Sync),
        _: &Monitor,
    ) -> Result<Vec<(RecordId, RecordId)>> {
        Ok(Vec::new())
    }

    /// Learns from the records, and scores the candidates.
    fn fit(&self, input: Input, monitor: &Monitor) -> Result<Fitted>;

    /// Scores the candidates with a stored model, which is fitted anew if the input is a sample. A scorer that stores no model is never asked.
    fn load(&self, input: Input, _stored: StoredModel, monitor: &Monitor) -> Result<Fitted> {
        self.fit(input, monitor)
    }

    /// What the records add to the statistics of a stored model.
    fn tally(&self, _input: &Input, _json: &RawValue) -> Result<Vec<Tally>> {
        Ok(Vec::new())
    }

    /// The other parameters that `tune` tries, each with the unrounded scores of the candidates.
    fn parameter_trials(&self, _input: &Input) -> Box<dyn Iterator<Item = (PaperParameters, Vec<f64>)>> {
        Box::new(std::iter::empty())
    }
}

/// All that a scorer has learned from the records.
pub(crate) trait Model: Send + Sync {
    /// The score of any two records, from 0 to 1.
    fn score(&self, pair: Candidate) -> f64;

    /// The measures that made the score.
    fn parts(&self, pair: Candidate) -> Vec<Part>;

    /// For each of the two records, the place of the alias by which it is scored, unless that is its text.
    fn aliases(&self, _pair: Candidate) -> [Option<usize>; 2] {
        [None; 2]
    }

    /// Records that have the same identity are one thing, and no rivals.
    fn identities(&self, _pair: Candidate) -> [u64; 2] {
        [0; 2]
    }

    /// What it has learned of the columns, if it compares them.
    fn summary(&self) -> Option<ModelSummary> {
        None
    }

    /// What a stored result must keep of the model, if anything.
    fn save(&self) -> Result<Option<SavedModel>> {
        Ok(None)
    }
}

/// A model, and the score that it gives each candidate, rounded to nine decimals.
pub(crate) struct Fitted {
    pub model: Box<dyn Model>,
    pub scores: Vec<f64>,
}

impl Fitted {
    pub(crate) fn new(model: impl Model + 'static, candidates: &[Candidate], monitor: &Monitor) -> Result<Self> {
        let scores = for_each_candidate(candidates, monitor, |_| {}, |_, pair| round9(model.score(pair)))?;
        Ok(Self { model: Box::new(model), scores })
    }
}

/// Measures the candidates on all cores, and stops when the job does. `measure` is also given the place of each.
/// `fetch` is shown each few pairs before they are measured.
pub(super) fn for_each_candidate<T: Send + Clone + Default>(
    candidates: &[Candidate],
    monitor: &Monitor,
    fetch: impl Fn(&[Candidate]) + Sync,
    measure: impl Fn(usize, Candidate) -> T + Sync,
) -> Result<Vec<T>> {
    const BATCH: usize = 1024;
    const FETCHED: usize = 32;
    let mut measures = vec![T::default(); candidates.len()];
    // The left records come in order, and the right ones do not.
    for rights in memory::ranges(candidates.iter().map(|pair| pair.right.index() + 1).max().unwrap_or(0)) {
        let candidates = &candidates[..candidates.partition_point(|pair| pair.left.index() < rights.end)];
        let batch = |(batch, (measures, pairs)): (usize, (&mut [T], &[Candidate]))| {
            let wanted = pairs.iter().enumerate().filter(|(_, pair)| rights.contains(&pair.right.index()));
            let (places, pairs): (Vec<usize>, Vec<Candidate>) = wanted.unzip();
            for (places, pairs) in places.chunks(FETCHED).zip(pairs.chunks(FETCHED)) {
                fetch(pairs);
                places.iter().zip(pairs).for_each(|(at, pair)| measures[*at] = measure(batch * BATCH + at, *pair));
            }
            monitor.check()
        };
        let batches = measures.par_chunks_mut(BATCH).zip(candidates.par_chunks(BATCH)).enumerate();
        monitor.step("score", || batches.try_for_each(batch))?;
    }
    Ok(measures)
}
