//! The facts about the data that keep rows apart, whatever their score.

use rustc_hash::FxHashMap;

use super::{Overrides, within};
use crate::cluster::{Position, Refusal};
use crate::error::Result;
use crate::ids::RowId;
use crate::job::{Job, RuleSettings};
use crate::monitor::Monitor;
use crate::score::plus::LegalForms;
use crate::score::{Brands, Record};
use crate::source::{Row, Rows, read_text};
use crate::text::{Synonyms, agreement_key, fingerprint};

/// A job's rules, with the files that they name read.
#[derive(Clone, Default)]
pub(crate) struct Rules {
    pub settings: RuleSettings,
    brands: Option<Brands>,
    pub synonyms: Option<Synonyms>,
    pub overrides: Overrides,
}

/// Numbers the values that rules compare. Equal values of different rules get different numbers.
#[derive(Default)]
pub(crate) struct RuleValues {
    numbers: FxHashMap<(usize, String), u32>,
    rules: Vec<usize>,
}

impl RuleValues {
    /// For each number, a hash that any piece of the job gives to the same value of the same rule.
    pub(crate) fn hashes(&self) -> Vec<u64> {
        let mut hashes = vec![0; self.rules.len()];
        self.numbers
            .iter()
            .for_each(|((rule, value), number)| hashes[*number as usize] = fingerprint(&format!("{rule} {value}")));
        hashes
    }

    fn number(&mut self, rule: usize, value: String) -> u32 {
        *self.numbers.entry((rule, value)).or_insert_with(|| {
            self.rules.push(rule);
            self.rules.len() as u32 - 1
        })
    }
}

impl Rules {
    pub(crate) fn read(job: &Job, monitor: &Monitor) -> Result<Self> {
        let mut settings = job.rules.clone();
        if let Some(path) = &settings.brand_file {
            settings.brand_list = Some(read_text(path).map_err(|error| error.within("--brands"))?);
        }
        let brands = settings.brand_list.as_ref().map(|list| Brands::new(list.lines()));
        let mut origin = "--synonyms".to_owned();
        if let Some(path) = &settings.synonym_file {
            settings.synonym_list = Some(read_text(path).map_err(|error| error.within(&origin))?);
            origin = format!("{origin}: {}", path.display());
        }
        let synonyms =
            settings.synonym_list.as_deref().map(Synonyms::parse).transpose().map_err(|error| error.within(origin))?;
        Ok(Self { settings, brands, synonyms, overrides: Overrides::read(job, monitor)? })
    }

    pub(crate) fn without_overrides(self) -> Self {
        Self { overrides: Overrides::default(), ..self }
    }

    /// Finds the rows that the overrides name, spells the attributes, and checks the values that the rules measure.
    pub(crate) fn apply_to(&mut self, rows: &mut Rows, monitor: &Monitor) -> Result<()> {
        self.apply_to_part(rows, monitor)?;
        rows.warn_of_guesses(monitor);
        within::check(&self.settings.within, rows, monitor)
    }

    /// Whether [`Self::apply_to`] would accept the values of these rows.
    pub(crate) fn can_measure(&self, rows: &Rows) -> bool {
        within::check(&self.settings.within, rows, &Monitor::default()).is_ok()
    }

    /// [`Self::apply_to`] without the checks, for rows that are too few to judge a column by.
    pub(crate) fn apply_to_part(&mut self, rows: &mut Rows, monitor: &Monitor) -> Result<()> {
        self.overrides.locate(rows, monitor)?;
        self.spell_attributes(rows);
        Ok(())
    }

    /// Adds each `--also-on` value to its row's attributes, so that a value that makes two rows candidates is also evidence for
    /// the scorer. Then spells the attributes for it.
    pub(crate) fn spell_attributes(&self, rows: &mut Rows) {
        for column in &self.settings.also_on {
            for index in 0..rows.rows.len() {
                let value: Box<str> = rows.rule_cell(&rows.rows[index], column).1.trim().into();
                let attributes = &mut rows.rows[index].attributes;
                if !value.is_empty() && attributes.iter().all(|(key, _)| agreement_key(key) != agreement_key(column)) {
                    *attributes = attributes.iter().chain([(&**column, &*value)]).collect();
                }
            }
        }
        rows.respell_attributes(&self.settings.also_on);
    }

    /// The row's values for `--within`.
    pub(crate) fn positions(&self, rows: &Rows, row: &Row) -> Box<[Position]> {
        within::positions(&self.settings.within, rows, row)
    }

    /// For each `--same-if` rule, the row's values in its columns, unless one of them is empty.
    pub(crate) fn same_if_keys(&self, rows: &Rows, row: &Row) -> Vec<Option<Vec<String>>> {
        let key = |columns: &Vec<String>| columns.iter().map(|column| rows.rule_key(row, column)).collect();
        self.settings.same_if.iter().map(key).collect()
    }

    /// The keys that no two rows of a cluster may share.
    pub(super) fn exclusive(&self, rows: &Rows, row: &Row, values: &mut RuleValues) -> Vec<u32> {
        let by_column = self.settings.unique_within.iter().map(|column| rows.rule_key(row, column));
        let by_source = self.settings.unique_sources.contains(&row.source).then(|| row.source.to_string());
        let keys = by_column.chain([by_source]).enumerate();
        keys.filter_map(|(rule, value)| Some(values.number(rule, value?))).collect()
    }

    /// The (rule, value) pairs on which all rows of a cluster must agree.
    pub(super) fn agree(&self, rows: &Rows, index: RowId, values: &mut RuleValues) -> Vec<(u32, u32)> {
        let row = &rows.rows[index];
        let record = Record { text: &row.text, attributes: &row.attributes };
        let by_column = (0..)
            .zip(&self.settings.must_agree)
            .filter_map(|(rule, column)| Some((rule, values.number(usize::MAX, rows.rule_key(row, column)?))));
        let brand =
            self.brands.iter().filter_map(|brands| Some((self.settings.must_agree.len() as u32, brands.of(&record)?)));
        let legal_form = self.settings.has_strict_legal_forms.then(|| {
            let rewritten =
                self.synonyms.as_ref().and_then(|synonyms| synonyms.apply(row.matched_text(), &mut Vec::new()));
            Some((self.legal_form_rule(), LegalForms::of_name(rewritten.as_deref().unwrap_or(row.matched_text()))?))
        });
        by_column.chain(brand).chain(legal_form.flatten()).collect()
    }

    /// The rules are numbered in this order: the columns, the brands, and the legal forms.
    fn legal_form_rule(&self) -> u32 {
        self.settings.must_agree.len() as u32 + 1
    }

    /// As [`Self::name`], but a unique source is named by its flag too. `sources` is their number.
    pub(crate) fn flag(&self, refusal: Refusal, values: &RuleValues, sources: usize) -> String {
        match refusal {
            Refusal::Exclusive(key) if values.rules[key as usize] == self.settings.unique_within.len() => {
                if self.settings.unique_sources.len() == sources.max(2) { "--one-to-one" } else { "--unique" }
                    .to_owned()
            }
            _ => self.name(refusal, values),
        }
    }

    /// Names the flag that caused a refusal.
    pub(crate) fn name(&self, refusal: Refusal, values: &RuleValues) -> String {
        let flag = |flag: &str, column: Option<&String>, otherwise: &str| {
            column.map_or_else(|| otherwise.to_owned(), |column| format!("{flag} {column}"))
        };
        match refusal {
            Refusal::Exclusive(key) => {
                flag("--unique-within", self.settings.unique_within.get(values.rules[key as usize]), "a unique source")
            }
            Refusal::Agree(rule) if rule > self.legal_form_rule() => "--overrides".to_owned(),
            Refusal::Agree(rule) if rule == self.legal_form_rule() => "--legal-forms strict".to_owned(),
            Refusal::Agree(rule) => flag("--must-agree", self.settings.must_agree.get(rule as usize), "--brands"),
            Refusal::Far(rule) => {
                let (column, tolerance) = &self.settings.within[rule as usize];
                format!("--within {column}={tolerance}")
            }
            Refusal::Size => "--max-cluster-size".to_owned(),
            Refusal::Linkage => "--linkage".to_owned(),
        }
    }

    /// How many rows escape each rule by having no value for it.
    pub(crate) fn empty_values(&self, rows: &Rows) -> Vec<(String, u64)> {
        let empty = |column: &str| rows.rows.iter().filter(|row| rows.rule_key(row, column).is_none()).count() as u64;
        (self.settings.columns().into_iter())
            .filter(|column| {
                [&self.settings.unique_within, &self.settings.must_agree, &self.settings.also_on]
                    .iter()
                    .any(|rule| rule.contains(column))
                    || self.settings.within.iter().any(|(own, _)| own == column)
            })
            .map(|column| (empty(&column), column))
            .filter(|(rows, _)| *rows > 0)
            .map(|(rows, column)| (column, rows))
            .collect()
    }
}
