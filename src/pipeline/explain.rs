//! `textjoin explain`: why two rows did or did not end up together.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Dataset, Scored};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::ids::{ClusterId, Id, RecordId, RowId};
use crate::rules::{Obstacle, Pairing};
use crate::score::Part;
use crate::source::Rows;
use crate::text::{Synonym, normalise, round9};

/// The two rows, as `[NAME:]ID`.
pub(crate) struct Question<'a>(pub [&'a str; 2]);

/// Why two rows did or did not end up together. It displays in words, and serializes as `explain --json` writes it.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    pub(crate) left: ExplainedRow,
    pub(crate) right: ExplainedRow,
    /// Whether the rows are in one cluster.
    pub together: bool,
    pub(crate) reason: Reason,
    /// The reason in words.
    pub because: String,
    /// The cosine of their texts.
    pub cosine: f64,
    /// The heaviest come first. The products of their weights add up to the cosine.
    pub(crate) shared_tokens: Vec<SharedToken>,
    pub(crate) candidate: bool,
    pub(crate) scorer: String,
    /// The score of the pair.
    pub score: f64,
    pub(crate) threshold: f64,
    /// The alias by which each row was scored, and the synonyms that changed either.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) left_alias: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) right_alias: Option<Box<str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) synonyms: Vec<Synonym>,
    pub(crate) parts: Vec<Part>,
    /// The fewest links that lead from the left row to the right one.
    pub(crate) chain: Vec<Step>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct ExplainedRow {
    pub source: String,
    pub id: String,
    pub text: String,
    pub cluster_id: ClusterId,
}

#[derive(Debug, Serialize)]
pub(crate) struct SharedToken {
    pub token: String,
    pub df: u32,
    pub left_weight: f64,
    pub right_weight: f64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Step {
    pub to: ExplainedRow,
    /// This is `None` for a link that an override made.
    pub score: Option<f64>,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    Linked,
    Override,
    SameIf,
    Chain,
    NoText,
    Block,
    SameSource,
    Rule,
    Score,
    NoCandidate,
    Linkage,
}

impl Question<'_> {
    /// Finds the two rows. Without a source name, the left row is in the first source and the right row in the last.
    pub(crate) fn find(&self, rows: &Rows) -> Result<[RowId; 2]> {
        let find = |flag: &str, typed: &str, implied: Option<&String>| {
            let named = rows.sources.iter().find_map(|name| Some((name, typed.strip_prefix(name)?.strip_prefix(':')?)));
            let all = rows.sources.join(", ");
            let (source, id) = (named.or(implied.filter(|_| rows.sources.len() <= 2).map(|name| (name, typed))))
                .ok_or_else(|| Error::usage(format!("write {flag} as NAME:ID. The sources are: {all}")))?;
            rows.find([(source.as_str(), id)].into_iter())[0].ok_or_else(|| {
                Error::usage(format!("{flag}: {source} has no row with the id {id:?}. Write ID, or NAME:ID for: {all}"))
            })
        };
        match [find("--left", self.0[0], rows.sources.first())?, find("--right", self.0[1], rows.sources.last())?] {
            [left, right] if left == right => Err(Error::usage("--left and --right are one row. Name two")),
            pair => Ok(pair),
        }
    }
}

/// A job that has been clustered, and the two rows in question.
struct Case<'a> {
    dataset: &'a Dataset<'a>,
    scored: &'a Scored<'a>,
    clusters: &'a [ClusterId],
    pair: [RowId; 2],
}

impl Explanation {
    pub(crate) fn new(scored: &Scored, pair: [RowId; 2]) -> Result<Self> {
        let (dataset, clusters) = (&scored.dataset, &scored.clustering()?.cluster_of_row);
        let case = Case { dataset, scored, clusters, pair };
        let [a, b] = case.records();
        let measured = dataset.candidate(a, b);
        let mut listed = dataset.candidates.iter().chain(&dataset.forbidden);
        let found = listed.find(|other| (other.left, other.right) == (measured.left, measured.right));
        let (candidate, [left, right]) = (*found.unwrap_or(&measured), pair.map(|row| case.row(row)));
        let (score, together) = (scored.score_of(candidate), left.cluster_id == right.cluster_id);
        let chain = if together { case.chain() } else { Vec::new() };
        let (reason, because) = match &chain[..] {
            _ if !together => case.why_apart(score, found.is_some()),
            [Step { score: None, .. }] => (Reason::Override, "an override says that they are the same".to_owned()),
            [_] if dataset.is_same_by_rule(candidate.left, candidate.right) => {
                (Reason::SameIf, "they agree on --same-if".to_owned())
            }
            [_] => (Reason::Linked, "their score reaches the threshold".to_owned()),
            [] => (Reason::Chain, "links joined them when the result was stored".to_owned()),
            _ => (Reason::Chain, format!("a chain of {} links joins them", chain.len())),
        };
        let mut aliases = scored.model.aliases(candidate);
        aliases.rotate_left(usize::from(a > b));
        let [left_alias, right_alias] =
            [0, 1].map(|side| Some(dataset.rows.rows[pair[side]].aliases[aliases[side]?].clone()));
        let mut used = Vec::new();
        for (row, alias) in pair.iter().map(|row| &dataset.rows.rows[*row]).zip([&left_alias, &right_alias]) {
            let values = row.compared_attributes().iter().map(|(_, value)| value);
            for text in values.chain([alias.as_ref().unwrap_or(&row.text)]) {
                dataset.rules.synonyms.iter().for_each(|synonyms| drop(synonyms.apply(text, &mut used)));
            }
        }
        let mut synonyms: Vec<Synonym> = used.into_iter().cloned().collect();
        synonyms.sort_unstable();
        synonyms.dedup();
        Ok(Self {
            left,
            right,
            together,
            reason,
            because,
            cosine: measured.cosine,
            shared_tokens: case.shared_tokens().unwrap_or_default(),
            candidate: found.is_some(),
            scorer: dataset.job.scoring.scorer.name().to_owned(),
            score,
            threshold: dataset.job.scoring.merging.threshold,
            left_alias,
            right_alias,
            synonyms,
            parts: scored.parts_of(candidate),
            chain,
        })
    }
}

impl Case<'_> {
    fn records(&self) -> [RecordId; 2] {
        self.pair.map(|row| self.dataset.records.of_row[row])
    }

    fn row(&self, index: RowId) -> ExplainedRow {
        let (rows, cluster_id) = (&self.dataset.rows, self.clusters[index]);
        let row = &rows.rows[index];
        ExplainedRow {
            source: rows.source_name(row).into(),
            id: (*row.id).into(),
            text: (*row.text).into(),
            cluster_id,
        }
    }

    /// The rows in the cluster of a row, each with its record.
    fn rows_with(&self, row: RowId) -> impl Iterator<Item = (RowId, RecordId)> {
        let rows = RowId::enumerate(self.clusters).filter(move |(_, cluster)| **cluster == self.clusters[row]);
        rows.map(|(row, _)| (row, self.dataset.records.of_row[row]))
    }

    fn shared_tokens(&self) -> Option<Vec<SharedToken>> {
        let Dataset { rows, corpus, vectors, .. } = self.dataset;
        let [left, right] = self.pair.map(|row| Some(corpus.text_of(rows.rows[row].member?)));
        let (left, right) = (left?, right?);
        let others: FxHashMap<u32, f64> = vectors.entries(right).iter().map(|own| (own.token, own.weight)).collect();
        let share = |entry: crate::text::Entry| {
            Some(SharedToken {
                right_weight: round9(*others.get(&entry.token)?),
                left_weight: round9(entry.weight),
                token: vectors.vocabulary[entry.token as usize].spelling.to_string(),
                df: entry.df.max(1),
            })
        };
        let mut shared: Vec<SharedToken> = vectors.entries(left).into_iter().filter_map(share).collect();
        let product = |token: &SharedToken| token.left_weight * token.right_weight;
        shared.sort_by(|a, b| product(b).total_cmp(&product(a)).then_with(|| a.token.cmp(&b.token)));
        Some(shared)
    }

    /// The search is breadth first from the right row, so that following it back gives the steps in order.
    fn chain(&self) -> Vec<Step> {
        let ([from, to], forced) = (self.records(), &self.dataset.records.forced);
        let mut row_of_record: FxHashMap<RecordId, RowId> = FxHashMap::default();
        for (row, record) in [(self.pair[1], to)].into_iter().chain(self.rows_with(self.pair[0])) {
            row_of_record.entry(record).or_insert(row);
        }
        let scored = self.dataset.candidates.iter().zip(&self.scored.scores);
        let links = scored.filter(|(_, score)| self.dataset.job.scoring.merging.links(**score));
        let links = links.map(|(pair, score)| (pair.left, pair.right, Some(*score)));
        let mut neighbours: FxHashMap<RecordId, Vec<(RecordId, Option<f64>)>> = FxHashMap::default();
        for (a, b, score) in forced.iter().map(|(a, b)| (*a, *b, None)).chain(links) {
            if row_of_record.contains_key(&a) && row_of_record.contains_key(&b) {
                neighbours.entry(a).or_default().push((b, score));
                neighbours.entry(b).or_default().push((a, score));
            }
        }
        let (mut next, mut queue) = (FxHashMap::default(), VecDeque::from([to]));
        while let Some(record) = queue.pop_front() {
            for (other, score) in neighbours.remove(&record).unwrap_or_default() {
                next.entry(other).or_insert((record, score));
                queue.push_back(other);
            }
        }
        if from == to {
            let score = self.scored.score_of(self.dataset.candidate(from, to));
            return vec![Step {
                to: self.row(self.pair[1]),
                score: Some(score).filter(|_| !forced.contains(&(to, to))),
            }];
        }
        let steps = std::iter::successors(next.get(&from), |(record, _)| next.get(record).filter(|_| *record != to));
        steps.map(|(record, score)| Step { to: self.row(row_of_record[record]), score: *score }).collect()
    }

    fn why_apart(&self, score: f64, is_candidate: bool) -> (Reason, String) {
        let Dataset { rows, corpus, records, rules, job, .. } = self.dataset;
        let ([left, right], [a, b]) = (self.pair.map(|row| &rows.rows[row]), self.records());
        let (merging, rule) =
            (job.scoring.merging, |a, b| Some(rules.describe(records.refusal(a, b)?, &records.values)));
        // A row that has a text lacks a member only when its block is empty.
        let pairing = Pairing::new(corpus, &job.join, None);
        let obstacle = left.member.zip(right.member).map_or(Some(Obstacle::Block), |(a, b)| pairing.obstacle(a, b));
        let (reason, words) = if [left, right].iter().any(|row| normalise(row.matched_text()).is_empty()) {
            (Reason::NoText, "one of them has no letter or digit in its text, or is oversized")
        } else if obstacle == Some(Obstacle::Block) {
            (Reason::Block, "they do not agree on --block")
        } else if let Some(rule) = rule(a, b) {
            return (Reason::Rule, format!("{rule} forbids it"));
        } else if obstacle == Some(Obstacle::SameSource) {
            (Reason::SameSource, "they are of one source, whose rows are compared only with --dedupe")
        } else if !merging.links(score) {
            (Reason::Score, "their score is below the threshold")
        } else if !is_candidate {
            (Reason::NoCandidate, "the join did not find the pair. A lower --phi or --also-on would")
        } else {
            return self.why_clusters_stay_apart(rule);
        };
        (reason, words.to_owned())
    }

    fn why_clusters_stay_apart(&self, rule: impl Fn(RecordId, RecordId) -> Option<String>) -> (Reason, String) {
        let merging = self.dataset.job.scoring.merging;
        let [ours, theirs] = self.pair.map(|row| self.rows_with(row).collect::<Vec<_>>());
        let is_first_bound = |(row, record): &&(RowId, RecordId)| {
            let record = &self.dataset.records.nodes[*record];
            !record.exclusive.is_empty()
                || (!record.agree.is_empty() || !record.positions.is_empty()) && record.rows[0] == *row
        };
        for (x, a) in ours.iter().filter(is_first_bound) {
            if let Some((y, rule)) = theirs.iter().filter(is_first_bound).find_map(|(y, b)| Some((y, rule(*a, *b)?))) {
                let [x, y] = [x, y].map(|row| self.row(*row)).map(|row| format!("{}:{}", row.source, row.id));
                return (Reason::Rule, format!("their clusters hold {x} and {y}, which {rule} keeps apart"));
            }
        }
        if ours.len() + theirs.len() > merging.max_size as usize {
            return (Reason::Rule, "their clusters together would pass --max-cluster-size".to_owned());
        }
        (
            Reason::Linkage,
            format!("the other rows of their clusters are too unlike for {} linkage", merging.linkage.name()),
        )
    }
}
