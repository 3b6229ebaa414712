//! The rules that the user has stated about the data, checked against the sources.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::score::correction::Correction;
use crate::spec::{Emit, LegalForms, MergeRule, Spec, Tolerance, Verdict};
use crate::spelling::did_you_mean;

#[derive(Debug, Clone, Default)]
pub(crate) struct RuleSettings {
    pub unique_within: Vec<String>,
    pub must_agree: Vec<String>,
    pub within: Vec<(String, Tolerance)>,
    pub also_on: Vec<String>,
    pub same_if: Vec<Vec<String>>,
    /// The positions of the sources that have no duplicates of their own.
    pub unique_sources: Vec<u32>,
    pub brand_file: Option<PathBuf>,
    /// The brands of a stored result, which apply when no file is named.
    pub brand_list: Option<String>,
    pub synonym_file: Option<PathBuf>,
    /// The synonyms of a stored result, which apply when no file is named.
    pub synonym_list: Option<String>,
    pub has_strict_legal_forms: bool,
    pub override_file: Option<PathBuf>,
    /// The overrides beside those of the file.
    pub verdicts: Vec<Verdict>,
    /// The verdicts that `review` has saved in a stored result. Each applies unless another override names its pair.
    pub reviewed: Vec<Verdict>,
    pub learns: bool,
    /// What a stored model has learned from the overrides.
    pub correction: Correction,
    pub preferences: Vec<Preference>,
    pub merge: Vec<(String, MergeRule)>,
    /// Whether the rows of each cluster are merged, and whether the result says which row gave each value.
    pub merges: bool,
    pub has_lineage: bool,
}

/// One column of `--prefer`.
#[derive(Debug, Clone)]
pub(crate) struct Preference {
    pub column: String,
    pub is_descending: bool,
}

impl Preference {
    fn new(typed: &str) -> Self {
        let (column, is_descending) = match typed.rsplit_once(':') {
            Some((column, order)) if order.eq_ignore_ascii_case("desc") => (column, true),
            Some((column, order)) if order.eq_ignore_ascii_case("asc") => (column, false),
            _ => (typed, false),
        };
        Self { column: column.trim().to_owned(), is_descending }
    }
}

impl RuleSettings {
    pub(super) fn check(spec: &Spec) -> Result<Self> {
        let names = spec.sources.iter().map(|source| source.name.as_str());
        let judged = spec.verdicts.iter().flat_map(|verdict| [&verdict.left.source, &verdict.right.source]);
        let ranked =
            spec.merge.iter().flat_map(|(_, rule)| if let MergeRule::Source(names) = rule { &names[..] } else { &[] });
        let named = spec.unique.iter().map(|name| ("--unique", name)).chain(judged.map(|name| ("verdicts", name)));
        let mut named = named.chain(ranked.map(|name| ("--merge", name)));
        if let Some((flag, unknown)) = named.find(|(_, named)| names.clone().all(|name| name != *named)) {
            let (hint, all) = (did_you_mean(unknown, names.clone()), names.collect::<Vec<_>>().join(", "));
            return Err(Error::usage(format!("{flag}: no source is called {unknown:?}.{hint} The sources are: {all}")));
        }
        if let Some(verdict) = spec.verdicts.iter().find(|verdict| verdict.left == verdict.right) {
            return Err(Error::usage(format!("verdicts: both rows are {}. Name two rows", verdict.left)));
        }
        let is_lookup = spec.emit == Some(Emit::Matches);
        if spec.one_to_one && spec.sources.len() == 1 {
            return Err(Error::usage("--one-to-one needs two sources or more: in one, it would forbid every match"));
        }
        if is_lookup && (spec.sources.len() != 2 || spec.dedupe) {
            return Err(Error::usage(
                "--emit matches needs two sources and no --dedupe: the rows to look up, and then the list to look in",
            ));
        }
        // A row that is looked up has one match, so the rows of the list are rivals as those of a unique source are.
        let is_unique = |(place, name): &(u32, &str)| {
            spec.one_to_one || spec.unique.iter().any(|unique| unique == name) || is_lookup && *place == 1
        };
        Ok(Self {
            unique_within: spec.unique_within.clone(),
            must_agree: spec.must_agree.clone(),
            within: spec.within.clone(),
            also_on: spec.also_on.clone(),
            same_if: spec.same_if.iter().filter(|columns| !columns.is_empty()).cloned().collect(),
            unique_sources: (0..).zip(names).filter(is_unique).map(|(place, _)| place).collect(),
            brand_file: spec.brands.clone(),
            brand_list: None,
            synonym_file: spec.synonyms.clone(),
            synonym_list: None,
            has_strict_legal_forms: spec.legal_forms == Some(LegalForms::Strict),
            override_file: spec.overrides.clone(),
            verdicts: spec.verdicts.clone(),
            reviewed: Vec::new(),
            learns: spec.learn,
            correction: Correction::default(),
            merge: spec.merge.clone(),
            merges: spec.merges(),
            has_lineage: spec.lineage,
            preferences: spec.prefer.iter().map(|typed| Preference::new(typed)).collect(),
        })
    }

    /// If the job is a lookup, its list: the only source without duplicates, of which any other row may match one row.
    pub(crate) fn list(&self, sources: usize) -> Option<u32> {
        match self.unique_sources[..] {
            [list] if sources > 1 && self.unique_within.is_empty() => Some(list),
            _ => None,
        }
    }

    /// The columns on which the rules ask whether two rows agree.
    pub(crate) fn compared_columns(&self) -> Vec<String> {
        [&self.unique_within[..], &self.must_agree, &self.also_on, &self.same_if.concat()].concat()
    }

    /// The columns that the rules and the preferences read.
    pub(crate) fn columns(&self) -> Vec<String> {
        let mut columns = self.compared_columns();
        columns.extend(self.within.iter().map(|(column, _)| column.clone()));
        columns.extend(self.preferences.iter().map(|preference| preference.column.clone()));
        for (_, rule) in &self.merge {
            if let MergeRule::Newest(column) = rule {
                columns.push(column.clone());
            }
        }
        columns.sort();
        columns.dedup();
        columns
    }
}
