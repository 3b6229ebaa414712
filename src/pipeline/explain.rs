//! `textjoin explain`: why two rows did or did not end up together.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::why::{Case, PairIndex, Reason};
use super::{Dataset, Scored};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::ids::{ClusterId, Id, RowId};
use crate::score::Part;
use crate::source::Rows;
use crate::text::{Synonym, round9};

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

impl Explanation {
    pub(crate) fn new(scored: &Scored, pair: [RowId; 2]) -> Result<Self> {
        let (dataset, clusters) = (&scored.dataset, &scored.clustering()?.cluster_of_row);
        let with =
            |row: RowId| Vec::from_iter(RowId::below(clusters.len()).filter(|other| clusters[*other] == clusters[row]));
        let (members, index, merging) = (pair.map(with), &PairIndex::new(dataset), dataset.job.scoring.merging);
        let case = Case { scored, index, merging, pair, clusters: [&members[0], &members[1]] };
        let explained = |index: RowId| {
            let (row, cluster_id) = (&dataset.rows.rows[index], clusters[index]);
            ExplainedRow {
                source: dataset.rows.source_name(row).into(),
                id: (*row.id).into(),
                text: (*row.text).into(),
                cluster_id,
            }
        };
        let ([a, b], [left, right]) = (pair.map(|row| dataset.records.of_row[row]), pair.map(explained));
        let (candidate, together, (reason, because, chain)) =
            (dataset.candidate(a, b), left.cluster_id == right.cluster_id, case.why());
        let mut aliases = scored.model.aliases(candidate);
        aliases.rotate_left(usize::from(a > b));
        let [left_alias, right_alias] =
            [0, 1].map(|side| Some(dataset.rows.rows[pair[side]].aliases[aliases[side]?].clone()));
        let mut used = Vec::new();
        for (row, alias) in pair.iter().map(|row| &dataset.rows.rows[*row]).zip([&left_alias, &right_alias]) {
            let values = row.compared_attributes().values();
            for text in values.chain([alias.as_deref().unwrap_or(&row.text)]) {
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
            cosine: candidate.cosine,
            shared_tokens: shared_tokens(dataset, pair).unwrap_or_default(),
            candidate: case.is_candidate(),
            scorer: dataset.job.scoring.scorer.name().to_owned(),
            score: scored.score_of(candidate),
            threshold: dataset.job.scoring.merging.threshold,
            left_alias,
            right_alias,
            synonyms,
            parts: scored.parts_of(candidate),
            chain: chain.into_iter().map(|(row, score)| Step { to: explained(row), score }).collect(),
        })
    }
}

fn shared_tokens(Dataset { rows, corpus, vectors, .. }: &Dataset, pair: [RowId; 2]) -> Option<Vec<SharedToken>> {
    let [left, right] = pair.map(|row| Some(corpus.text_of(rows.rows[row].member?)));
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
