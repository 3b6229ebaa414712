//! `--aliases` and `--synonyms`: the names under which records are scored.
//!
//! The scorer is given each name as a record of its own. Of each pair of records it then scores one pair of names, the
//! best, so that the names of one record are never rivals.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Dataset;
use crate::error::Result;
use crate::ids::{Id, RecordId, TextId};
use crate::score::{Candidate, Fitted, Input, Origin, Record};
use crate::source::Row;
use crate::text::{Attribute, Synonym, Synonyms, Vectors, normalise, round9};

/// Besides the two texts, so many pairs of a text and an alias are scored: those with the highest cosines.
const TRIED_ALIASES: usize = 3;

/// A record's text or one of its aliases, after the synonyms.
pub(crate) struct Name {
    pub record: RecordId,
    pub text: String,
    ends: Vec<u32>,
    /// The record's attributes, if the synonyms have changed any.
    attributes: Option<Box<[Attribute]>>,
    /// The alias as the row has it.
    pub alias: Option<Box<str>>,
    /// Those that have changed the text or the attributes.
    pub synonyms: Vec<Synonym>,
}

/// The names of all records, which have record ids of their own. Each record's text comes before its aliases.
pub(crate) struct Names {
    pub all: Vec<Name>,
    /// Where the names of each record start, and then their number.
    starts: Vec<u32>,
    vectors: Vectors,
    /// The best names of the candidates whose texts are not their best.
    chosen: FxHashMap<(RecordId, RecordId), Candidate>,
}

impl Name {
    fn new(record: RecordId, row: &Row, alias: Option<&str>, synonyms: Option<&Synonyms>) -> Self {
        let mut used = Vec::new();
        let mut apply = |text: &str| synonyms?.apply(text, &mut used);
        let (mut text, mut ends) = (String::new(), Vec::new());
        for part in parts(row, alias) {
            text.push_str(apply(part).as_deref().unwrap_or(part));
            ends.extend((!row.ends.is_empty()).then_some(text.len() as u32));
        }
        let values: Vec<Option<String>> = row.compared_attributes().iter().map(|(_, value)| apply(value)).collect();
        let attribute =
            |((key, value), new): (&Attribute, &Option<String>)| (key.clone(), new.as_deref().unwrap_or(value).into());
        let attributes = values
            .iter()
            .any(Option::is_some)
            .then(|| row.compared_attributes().iter().zip(&values).map(attribute).collect());
        Self {
            record,
            text,
            ends,
            attributes,
            alias: alias.map(Into::into),
            synonyms: used.into_iter().cloned().collect(),
        }
    }
}

/// A name, cut into the `--on` columns. The last word of an alias counts as the last column, and the rest as the first.
fn parts<'a>(row: &'a Row, alias: Option<&'a str>) -> Vec<&'a str> {
    match (alias, row.ends.len()) {
        (None, 0) => vec![row.matched_text()],
        (Some(alias), 0) => vec![alias],
        (None, _) => {
            let starts = [&0].into_iter().chain(&row.ends);
            let part =
                |(start, end): (&u32, &u32)| row.matched_text().get(*start as usize..*end as usize).unwrap_or_default();
            starts.zip(&row.ends).map(part).collect()
        }
        (Some(alias), columns) => {
            let (first, last) = alias.split_at(alias.rfind(' ').unwrap_or(0));
            [first].into_iter().chain(vec![""; columns - 2]).chain([last]).collect()
        }
    }
}

impl Names {
    /// Returns None if no row has an alias and there are no synonyms, so that each record is scored as it is.
    pub(super) fn new(dataset: &Dataset) -> Option<Self> {
        let Dataset { rows, records, rules, job, .. } = dataset;
        if rules.synonyms.is_none() && rows.rows.iter().all(|row| row.aliases.is_empty()) {
            return None;
        }
        let of_record = |record: RecordId| {
            let row = records.row(rows, record);
            let aliases = row.aliases.iter().map(|alias| Some(&**alias));
            [None].into_iter().chain(aliases).map(move |alias| Name::new(record, row, alias, rules.synonyms.as_ref()))
        };
        let all: Vec<Name> =
            (0..records.nodes.len()).into_par_iter().map(RecordId::at).flat_map_iter(of_record).collect();
        let firsts = (0..).zip(&all).filter(|(_, name)| name.alias.is_none()).map(|(place, _)| place);
        let starts = firsts.chain([all.len() as u32]).collect();
        let texts: Vec<Box<str>> = all.par_iter().map(|name| normalise(&name.text).into()).collect();
        let vectors = Vectors::new(&texts, job.join.tokens).weigh_as(&dataset.vectors);
        Some(Self { all, starts, vectors, chosen: FxHashMap::default() })
    }

    fn of(&self, record: RecordId) -> Range<u32> {
        self.starts[record]..self.starts[record.index() + 1]
    }

    /// The input of the records as one of their names. A record that was left blank has blank names.
    pub(super) fn input<'a>(&'a self, of_records: &Input<'a>, candidates: &'a [Candidate]) -> Input<'a> {
        let record = |name: &'a Name| match of_records.records[name.record] {
            blank if blank.text.is_empty() => blank,
            record => Record { text: &name.text, attributes: name.attributes.as_deref().unwrap_or(record.attributes) },
        };
        let origin = |name: &'a Name| Origin {
            ends: &name.ends,
            is_alias: name.alias.is_some(),
            is_rewritten: name.text != of_records.records[name.record].text,
            ..of_records.origins[name.record]
        };
        Input {
            records: self.all.iter().map(record).collect(),
            origins: self.all.iter().map(origin).collect(),
            exclusive: self.all.iter().map(|name| of_records.exclusive.get(name.record).iter().copied()).collect(),
            candidates,
            ..*of_records
        }
    }

    fn pair(&self, a: u32, b: u32) -> Candidate {
        let cosine = round9(self.vectors.cosine(TextId(a), TextId(b)));
        Candidate { left: RecordId(a.min(b)), right: RecordId(a.max(b)), cosine }
    }

    /// The records of two names.
    pub(super) fn records(&self, (a, b): (RecordId, RecordId)) -> (RecordId, RecordId) {
        (self.all[a.min(b)].record, self.all[a.max(b)].record)
    }

    /// The pairs of names that may be the best of two records. Their texts come first.
    fn worth_trying(&self, pair: Candidate) -> Vec<Candidate> {
        let (left, right) = (self.of(pair.left), self.of(pair.right));
        let with_alias =
            left.clone().skip(1).map(|a| (a, right.start)).chain(right.clone().skip(1).map(|b| (left.start, b)));
        let mut pairs: Vec<Candidate> = with_alias.filter(|_| left != right).map(|(a, b)| self.pair(a, b)).collect();
        pairs.sort_by(|a, b| b.cosine.total_cmp(&a.cosine));
        pairs.truncate(TRIED_ALIASES);
        pairs.insert(0, self.pair(left.start, right.start));
        pairs
    }

    /// Scores the candidates of `input` by their best names. `found` are the pairs of names that the scorer has proposed,
    /// and `fit` fits or loads a model.
    pub(super) fn score(
        &mut self,
        input: &Input,
        found: &[(RecordId, RecordId)],
        mut fit: impl FnMut(Input) -> Result<Fitted>,
    ) -> Result<Fitted> {
        let ends = |pair: &Candidate| (pair.left, pair.right);
        let place_of = |names| input.candidates.binary_search_by_key(&self.records(names), ends).ok();
        let mut best: Vec<Candidate> = input
            .candidates
            .par_iter()
            .map(|pair| self.pair(self.starts[pair.left], self.starts[pair.right]))
            .collect();
        if self.all.len() > input.records.len() {
            let mut tried: Vec<Candidate> =
                input.candidates.par_iter().flat_map_iter(|pair| self.worth_trying(*pair)).collect();
            let is_of_two = |names: &&(RecordId, RecordId)| self.all[names.0].record != self.all[names.1].record;
            tried.extend(
                found
                    .iter()
                    .filter(is_of_two)
                    .filter(|names| place_of(**names).is_some())
                    .map(|(a, b)| self.pair(a.0, b.0)),
            );
            super::record_pairs::sort(&mut tried);
            let mut highest = vec![(-1.0, 0.0); best.len()];
            for (names, score) in tried.iter().zip(fit(self.input(input, &tried))?.scores) {
                if let Some(place) = place_of(ends(names)).filter(|place| (score, names.cosine) > highest[*place]) {
                    (highest[place], best[place]) = ((score, names.cosine), *names);
                }
            }
        }
        let mut in_order = best.clone();
        super::record_pairs::sort(&mut in_order);
        let Fitted { model, scores } = fit(self.input(input, &in_order))?;
        let score = |names: &Candidate| scores[in_order.partition_point(|other| ends(other) < ends(names))];
        let scores = best.par_iter().map(score).collect();
        let has_alias =
            |names: &Candidate| [names.left, names.right].iter().any(|name| self.all[*name].alias.is_some());
        self.chosen = input.candidates.iter().map(ends).zip(best).filter(|(_, names)| has_alias(names)).collect();
        Ok(Fitted { model, scores })
    }

    /// The names by which any two records are scored. `is_candidate` says that [`Self::score`] has chosen them.
    pub(super) fn best(&self, pair: Candidate, is_candidate: bool, score: impl Fn(Candidate) -> f64) -> Candidate {
        let texts = self.pair(self.starts[pair.left], self.starts[pair.right]);
        if is_candidate {
            return self.chosen.get(&(pair.left, pair.right)).copied().unwrap_or(texts);
        }
        let scored = self.worth_trying(pair).into_iter().rev().map(|names| (score(names), names));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(texts, |(_, names)| names)
    }
}
