//! The columns that every row of a job carries, and their names in an output.

use arrow_schema::FieldRef;
use rustc_hash::FxHashSet;

use super::readings::{ReadingSettings, Readings};
use super::renamed::Renamed;
use crate::db::Column;
use crate::job::Job;
use crate::spec::{Measure, Source};

/// In a list of kept columns, this stands for all.
pub(super) const ALL: &str = "*";

/// The columns that every row carries, whichever source it is from.
#[derive(Debug, Clone, Default)]
pub(crate) struct Wanted {
    pub kept: Vec<String>,
    /// The columns that rules such as `--unique-within` name. A source may lack one.
    pub rules: Vec<String>,
    /// Those of them that `--within` reads as places.
    pub places: Vec<String>,
    /// Those of them that could have no effect if only one source had them.
    pub shared_rules: Vec<String>,
    /// Whether the rows that `--or-on` names are things of another kind. That takes sources that all tell them apart.
    pub has_two_kinds: bool,
    /// Whether the ids will be kept beyond this run.
    pub is_stored: bool,
    /// Whether the database is to sum up the rows as they are read, so that the next run can read only those that have changed.
    pub has_digests: bool,
    /// Whether `--keep '*'` chose some of the kept columns.
    pub keeps_all: bool,
    /// For each source, the columns that make its text. It is empty until the sources are open.
    pub text_columns: Vec<Vec<String>>,
    /// For each kept column, how each source has it. It is empty until the sources are open.
    pub kept_columns: Vec<Vec<Option<Column>>>,
    /// For each source, its key if that is one column.
    pub key_columns: Vec<Option<Column>>,
    pub reading_settings: ReadingSettings,
    /// What the values of the columns mean. It is empty until the rows are read.
    pub readings: Readings,
    /// The kept columns that are merged together, where the rows at hand are not those that decide it.
    pub wholes: Option<Vec<Vec<usize>>>,
}

impl Wanted {
    pub(crate) fn of(job: &Job) -> Self {
        Self {
            rules: job.rules.columns(),
            places: job
                .rules
                .within
                .iter()
                .filter(|it| it.1.measure == Measure::Distance)
                .map(|it| it.0.clone())
                .collect(),
            shared_rules: job.rules.within.iter().filter(|_| !job.join.within_sources).map(|it| it.0.clone()).collect(),
            has_two_kinds: job.schema.as_ref().is_some_and(|schema| !schema.or_on.is_empty()),
            is_stored: job.into.is_some(),
            has_digests: job.follows_changes(),
            reading_settings: ReadingSettings::of(job),
            ..Self::kept_by(&job.sources)
        }
    }

    pub(crate) fn kept_by(sources: &[Source]) -> Self {
        let mut kept: Vec<String> = Vec::new();
        for column in sources.iter().flat_map(|source| &source.keep) {
            if !kept.contains(column) {
                kept.push(column.clone());
            }
        }
        Self { kept, ..Self::default() }
    }

    /// Replaces `*` by the columns of the sources that keep all. Returns whether there are any such.
    pub(super) fn expand<'a>(&mut self, keeping_all: impl Iterator<Item = &'a Renamed> + Clone) -> bool {
        self.keeps_all = keeping_all.clone().next().is_some();
        if self.keeps_all {
            let all: Vec<String> = keeping_all.flat_map(Renamed::names).cloned().collect();
            let named = self.kept.drain(..).flat_map(|name| if name == ALL { all.clone() } else { vec![name] });
            let mut seen = FxHashSet::default();
            self.kept = named.filter(|name| !name.is_empty() && seen.insert(name.clone())).collect();
        }
        self.keeps_all
    }

    /// Whether a source has a kept column, and it is not one that `*` has chosen and that is the key or the whole text.
    pub(crate) fn tells_more(&self, kept: usize, source: usize) -> bool {
        let name = &self.kept[kept];
        let is_key =
            self.key_columns.get(source).and_then(Option::as_ref).map_or(name == "id", |key| key.name == *name);
        let is_text = self.text_columns.get(source).is_some_and(|on| on[..] == [name.clone()]);
        let is_there = self.kept_columns.get(kept).is_none_or(|columns| columns[source].is_some());
        is_there && !(self.keeps_all && (is_key || is_text))
    }

    /// The key of the sources, if each has one column of the same type.
    pub(crate) fn shared_key(&self) -> Option<&Column> {
        let first = self.key_columns.first()?.as_ref()?;
        self.key_columns
            .iter()
            .all(|key| key.as_ref().is_some_and(|key| key.declared == first.declared))
            .then_some(first)
    }

    /// The type of a kept column in the first source that has it.
    pub(crate) fn kept_field(&self, kept: usize) -> Option<&FieldRef> {
        self.kept_columns.get(kept)?.iter().flatten().next()?.field.as_ref()
    }

    /// The names of the kept columns in an output that also has the `fixed` ones, which they must not hide.
    pub(crate) fn kept_names(&self, fixed: &[&str]) -> Vec<String> {
        self.prefixed_names(fixed, &[""])
    }

    /// The same for an output that has each kept column once for each prefix. A name that would collide gets `kept_`
    /// before it, as often as it takes.
    pub(crate) fn prefixed_names(&self, fixed: &[&str], prefixes: &[&str]) -> Vec<String> {
        let mut taken: FxHashSet<String> = fixed.iter().map(|name| name.to_string()).collect();
        let forms = |name: &str| prefixes.iter().map(|prefix| [prefix, name].concat()).collect::<Vec<_>>();
        let mut names = self.kept.clone();
        // The names that are free are claimed first, so that no renamed column takes one.
        let claim = |name: &&mut String, taken: &mut FxHashSet<String>| {
            let is_free = forms(name).iter().all(|form| !taken.contains(form));
            taken.extend(forms(name).into_iter().filter(|_| is_free));
            is_free
        };
        let colliding: Vec<&mut String> = names.iter_mut().filter(|name| !claim(name, &mut taken)).collect();
        for name in colliding {
            while !claim(&name, &mut taken) {
                name.insert_str(0, "kept_");
            }
        }
        names
    }

    /// The names of the kept columns in an output of pairs: `left_` and `right_` for each in turn.
    pub(crate) fn kept_pair_names(&self) -> Vec<String> {
        let names = self.kept_names(&["source", "id", "text"]).into_iter();
        names.flat_map(|name| [format!("left_{name}"), format!("right_{name}")]).collect()
    }
}
