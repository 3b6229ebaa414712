//! The facts about the data that keep rows apart, whatever their score.

use rustc_hash::FxHashMap;

use super::{Goal, Overrides, Preference};
use crate::cluster::Refusal;
use crate::error::{Error, Result};
use crate::job::{Job, Verdict};
use crate::monitor::Monitor;
use crate::score::{Brands, Record};
use crate::source::{Row, Rows, read_text};
use crate::spelling::did_you_mean;
use crate::text::{agreement_key, fingerprint};

#[derive(Clone)]
pub(crate) struct Rules {
    unique_within: Vec<String>,
    must_agree: Vec<String>,
    also_on: Vec<String>,
    /// For each source, whether it has no duplicates of its own.
    unique_sources: Vec<bool>,
    brands: Option<Brands>,
    pub brand_list: Option<String>,
    pub overrides: Overrides,
    pub preferences: Vec<Preference>,
}

/// Numbers the values that rules compare, each with the rule that it is of.
#[derive(Default)]
pub(super) struct Values {
    numbers: FxHashMap<(usize, String), u32>,
    rules: Vec<usize>,
    /// For each number, one that is the same in every run.
    pub labels: Vec<u64>,
}

impl Values {
    fn number(&mut self, rule: usize, value: String) -> u32 {
        *self.numbers.entry((rule, value)).or_insert_with_key(|(_, value)| {
            self.labels.push(fingerprint(value).wrapping_add(rule as u64));
            self.rules.push(rule);
            self.rules.len() as u32 - 1
        })
    }
}

impl Rules {
    pub(crate) fn new(job: &Job, goal: Goal, monitor: &Monitor) -> Result<Self> {
        let options = &job.score;
        let names = job.sources.iter().map(|source| source.name.as_str());
        if let Some(unknown) = options.unique.iter().find(|unique| names.clone().all(|name| name != *unique)) {
            let (hint, all) = (did_you_mean(unknown, names.clone()), names.collect::<Vec<_>>().join(", "));
            return Err(Error::usage(format!(
                "--unique: no source is called {unknown:?}.{hint} The sources are: {all}"
            )));
        }
        if options.one_to_one && job.sources.len() == 1 {
            return Err(Error::usage("--one-to-one needs two sources or more: in one, it would forbid every match"));
        }
        if goal == Goal::Matches && (job.sources.len() != 2 || job.join.dedupe) {
            return Err(Error::usage(
                "--emit matches needs two sources and no --dedupe: the rows to look up, and then the list to look in",
            ));
        }
        let brands = options.brands.as_deref().map(read_text).transpose().map_err(|error| error.within("--brands"))?;
        let brand_list = brands.or_else(|| job.remembered.brands.clone());
        let mut overrides = Overrides::default();
        overrides.verdicts = match &options.overrides {
            Some(path) => Verdict::read(path, &names.clone().collect::<Vec<_>>(), monitor)?,
            None => job.remembered.verdicts.clone(),
        };
        Ok(Self {
            unique_within: options.unique_within.clone(),
            must_agree: options.must_agree.clone(),
            also_on: options.also_on.clone(),
            // A row has one match, so the rows that it is looked up in are rivals.
            unique_sources: (names.enumerate())
                .map(|(place, name)| {
                    options.one_to_one
                        || options.unique.iter().any(|unique| unique == name)
                        || goal == Goal::Matches && place == 1
                })
                .collect(),
            brands: brand_list.as_ref().map(|list| Brands::new(list.lines())),
            brand_list,
            overrides,
            preferences: options.prefer.iter().map(|typed| Preference::new(typed)).collect(),
        })
    }

    /// The columns that the rules and the preferences read.
    pub(crate) fn columns(&self) -> Vec<String> {
        let mut columns = [&self.unique_within[..], &self.must_agree, &self.also_on].concat();
        columns.extend(self.preferences.iter().map(|preference| preference.column.clone()));
        columns.sort();
        columns.dedup();
        columns
    }

    pub(super) fn also_on(&self) -> &[String] {
        &self.also_on
    }

    /// Finds the rows that the overrides name. A value that makes two rows candidates becomes evidence for the scorer.
    pub(crate) fn meet(&mut self, rows: &mut Rows, monitor: &Monitor) {
        self.overrides = Overrides::new(std::mem::take(&mut self.overrides.verdicts), rows, monitor);
        for column in &self.also_on {
            for index in 0..rows.rows.len() {
                let value: Box<str> = rows.rule_value(&rows.rows[index], column).trim().into();
                let attributes = &mut rows.rows[index].attributes;
                if !value.is_empty() && attributes.iter().all(|(key, _)| agreement_key(key) != agreement_key(column)) {
                    *attributes =
                        std::mem::take(attributes).into_iter().chain([(column.as_str().into(), value)]).collect();
                }
            }
        }
    }

    /// The keys that no two rows of a cluster may share.
    pub(super) fn exclusive(&self, rows: &Rows, row: &Row, values: &mut Values) -> Vec<u32> {
        let by_column = self.unique_within.iter().map(|column| agreement_key(rows.rule_value(row, column)));
        let by_source = self.unique_sources[row.source as usize].then(|| row.source.to_string());
        let keys = by_column.chain([by_source]).enumerate();
        keys.filter_map(|(rule, value)| Some(values.number(rule, value?))).collect()
    }

    /// The (rule, value) pairs on which all rows of a cluster must agree.
    pub(super) fn agree(&self, rows: &Rows, index: u32, values: &mut Values) -> Vec<(u32, u32)> {
        let row = &rows.rows[index as usize];
        let record = Record { text: &row.text, attributes: &row.attributes };
        let by_column = (0..).zip(&self.must_agree).filter_map(|(rule, column)| {
            Some((rule, values.number(usize::MAX, agreement_key(rows.rule_value(row, column))?)))
        });
        let brand = self.brands.iter().filter_map(|brands| Some((self.must_agree.len() as u32, brands.of(&record)?)));
        let verdicts = self.overrides.sides(index).iter().map(|(place, side)| (self.first_verdict() + place, *side));
        by_column.chain(brand).chain(verdicts).collect()
    }

    /// Each override is a rule of its own, after the columns and the brands.
    fn first_verdict(&self) -> u32 {
        self.must_agree.len() as u32 + 1
    }

    /// The flag behind a refusal, or the very override.
    pub(super) fn describe(&self, refusal: Refusal, values: &Values) -> String {
        match refusal {
            Refusal::Agree(rule) if rule >= self.first_verdict() => {
                format!("the override that {}", self.overrides.verdicts[(rule - self.first_verdict()) as usize])
            }
            _ => self.name(refusal, values),
        }
    }

    /// The flag behind a refusal.
    pub(super) fn name(&self, refusal: Refusal, values: &Values) -> String {
        let flag = |flag: &str, column: Option<&String>, otherwise: &str| {
            column.map_or_else(|| otherwise.to_owned(), |column| format!("{flag} {column}"))
        };
        match refusal {
            Refusal::Exclusive(key) => {
                flag("--unique-within", self.unique_within.get(values.rules[key as usize]), "a unique source")
            }
            Refusal::Agree(rule) if rule >= self.first_verdict() => "--overrides".to_owned(),
            Refusal::Agree(rule) => flag("--must-agree", self.must_agree.get(rule as usize), "--brands"),
            Refusal::Size => "--max-cluster-size".to_owned(),
            Refusal::Linkage => "--linkage".to_owned(),
        }
    }

    /// How many rows escape each rule by having no value for it.
    pub(super) fn empty_values(&self, rows: &Rows) -> Vec<(String, u64)> {
        let empty =
            |column: &str| rows.rows.iter().filter(|row| rows.rule_value(row, column).trim().is_empty()).count() as u64;
        (self.columns().into_iter())
            .filter(|column| {
                [&self.unique_within, &self.must_agree, &self.also_on].iter().any(|rule| rule.contains(column))
            })
            .map(|column| (empty(&column), column))
            .filter(|(rows, _)| *rows > 0)
            .map(|(rows, column)| (column, rows))
            .collect()
    }
}
