//! Finds the columns that a job names among those that a source has, and makes rows of their cells.

use arrow_schema::FieldRef;
use rustc_hash::FxHashSet;

use super::readings::{ReadingSettings, Readings, block_of};
use super::{Row, aliases, attributes, key};
use crate::db::{Column, ColumnKind, Selected};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::spec::{RowLimits, Source};
use crate::spelling::{did_you_mean, quote_name};
use crate::text::agreement_key;

/// In a list of kept columns, this stands for all.
const ALL: &str = "*";

/// The columns that every row carries, whichever source it is from.
#[derive(Debug, Clone, Default)]
pub(crate) struct Wanted {
    pub kept: Vec<String>,
    /// The columns that rules such as `--unique-within` name. A source may lack one.
    pub rules: Vec<String>,
    /// Whether the ids will be kept beyond this run.
    pub is_stored: bool,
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
}

impl Wanted {
    pub(crate) fn of(job: &Job) -> Self {
        Self {
            rules: job.rules.columns(),
            is_stored: job.into.is_some(),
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
    pub(super) fn expand<'a>(&mut self, layouts: impl Iterator<Item = &'a Layout> + Clone) -> bool {
        self.keeps_all = layouts.clone().any(|layout| layout.keeps_all);
        if self.keeps_all {
            let all = layouts.filter(|layout| layout.keeps_all).flat_map(|layout| &layout.all_columns);
            let all: Vec<String> = all.map(|column| column.name.clone()).collect();
            let named = self.kept.drain(..).flat_map(|name| if name == ALL { all.clone() } else { vec![name] });
            let mut seen = FxHashSet::default();
            self.kept = named.filter(|name| !name.is_empty() && seen.insert(name.clone())).collect();
        }
        self.keeps_all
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

    pub(super) fn check_rule_columns<'a>(&self, layouts: impl Iterator<Item = &'a Layout> + Clone) -> Result<()> {
        for (place, rule) in (self.kept.len()..).zip(&self.rules) {
            if layouts.clone().all(|layout| layout.values[place].is_none()) {
                let known = layouts.flat_map(|layout| &layout.all_columns).map(|column| column.name.as_str());
                let order = if rule.contains([':', ' ']) { " An order for --prefer is :asc or :desc." } else { "" };
                return Err(Error::usage(format!(
                    "no source has a column {rule:?}.{}{order}",
                    did_you_mean(rule, known)
                )));
            }
        }
        Ok(())
    }
}

/// The columns to read from one source, and the part that each plays, by its index in `columns`.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub columns: Vec<Column>,
    /// The position of each of `columns` in the source.
    pub places: Vec<usize>,
    /// The key's columns. There are none when the ids are row numbers.
    pub key: Vec<usize>,
    pub on: Vec<usize>,
    pub block: Vec<usize>,
    pub values: Vec<Option<usize>>,
    attributes: Vec<usize>,
    aliases: Vec<usize>,
    pub(super) all_columns: Vec<Column>,
    keeps_all: bool,
    /// How many of `values` are kept columns.
    kept: usize,
    null_values: Vec<String>,
    limits: RowLimits,
}

impl Layout {
    pub(crate) fn new(source: &Source, columns: &[Column], wanted: &Wanted) -> Result<Self> {
        let named = |flag: &str, names: &[String]| -> Result<Vec<usize>> {
            names.iter().map(|name| require(columns, name, &source.name).map_err(|e| e.within(flag))).collect()
        };
        let key = if source.id.is_empty() { default_key(columns) } else { named("--id", &source.id)? };
        let on = if source.on.is_empty() {
            vec![only_text_column(source, columns, &[key.clone(), named("--aliases", &source.aliases)?].concat())?]
        } else {
            named("--on", &source.on)?
        };
        let keeps_all = source.keep.iter().any(|name| name == ALL) && find(columns, ALL).is_none();
        named("--keep", &Vec::from_iter(source.keep.iter().filter(|name| *name != ALL).cloned())).map_err(|error| {
            Error::usage(format!("{error} With several sources, give --keep once for each, as '' for none"))
        })?;

        if let Some(twice) =
            columns.iter().filter(|_| keeps_all).find(|own| !own.name.is_empty() && find(columns, &own.name).is_none())
        {
            require(columns, &twice.name, &source.name).map_err(|error| error.within("--keep"))?;
        }
        let mut layout = Self {
            all_columns: columns.to_vec(),
            keeps_all,
            kept: wanted.kept.len(),
            null_values: source.null_values.clone(),
            limits: source.limits,
            ..Self::default()
        };
        layout.key = layout.take(columns, key);
        layout.on = layout.take(columns, on);
        layout.block = layout.take(columns, named("--block", &source.block)?);
        layout.attributes = layout.take(columns, named("--attributes", &source.attributes)?);
        layout.aliases = layout.take(columns, named("--aliases", &source.aliases)?);
        let kept = wanted.kept.iter().map(|name| (keeps_all || source.keep.contains(name)).then_some(name));
        for name in kept.chain(wanted.rules.iter().map(Some)) {
            let place = name.and_then(|name| find(columns, name));
            let value = layout.take(columns, place).pop();
            layout.values.push(value);
        }
        Ok(layout)
    }

    pub(super) fn typed_columns(&self) -> Vec<String> {
        let is_typed = |column: &&Column| !column.declared.is_empty() && column.kind == ColumnKind::Other;
        self.columns.iter().filter(is_typed).map(|column| column.name.clone()).collect()
    }

    fn take(&mut self, columns: &[Column], places: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let take_one = |place| {
            self.places.iter().position(|taken| *taken == place).unwrap_or_else(|| {
                self.places.push(place);
                self.columns.push(columns[place].clone());
                self.places.len() - 1
            })
        };
        places.into_iter().map(take_one).collect()
    }

    /// The key, if it is one column.
    pub(crate) fn single_key(&self) -> Option<usize> {
        if let [key] = self.key[..] { Some(key) } else { None }
    }

    /// The columns that keep their types: the id, and then each kept column.
    pub(super) fn carried(&self) -> impl Iterator<Item = Option<usize>> {
        [self.single_key()].into_iter().chain(self.values[..self.kept].iter().copied())
    }

    pub(super) fn is_matched(&self, column: usize) -> bool {
        [&self.on, &self.attributes, &self.aliases].iter().any(|columns| columns.contains(&column))
    }

    pub(super) fn is_null(&self, value: &str) -> bool {
        self.null_values.iter().any(|null| null.eq_ignore_ascii_case(value.trim()))
    }

    /// The cells that a query of the source's table must give.
    pub(crate) fn selected(&self) -> Vec<Selected<'_>> {
        let classes = self.columns[0].has_classes.then_some(Selected::Classes(&self.columns));
        self.columns.iter().map(Selected::Column).chain(classes).collect()
    }

    /// Makes a row. `cells` holds the values of `columns`, and `number` counts the source's rows from 1.
    pub(crate) fn row(&self, source: u32, number: usize, cells: &[Option<&str>]) -> Result<Row> {
        let typed = |column: usize| cells[column].unwrap_or_default();
        let cell = |column: usize| if self.is_null(typed(column)) { "" } else { typed(column) };
        let (mut text, mut ends) = (String::new(), Vec::new());
        for part in self.on.iter().map(|column| cell(*column)) {
            text.extend([if text.is_empty() || part.is_empty() { "" } else { " " }, part]);
            ends.extend((self.on.len() > 1).then_some(text.len() as u32));
        }
        if let Some(missing) = self.key.iter().find(|column| cells[**column].is_none()) {
            return Err(Error::failed(format!(
                "the row {:?} has no id: its {:?} is NULL or empty. Fill it in, or name another key with --id",
                format!("{text:.200}"),
                self.columns[*missing].name
            )));
        }
        let id = match self.key[..] {
            [] => number.to_string(),
            [column] => typed(column).to_owned(),
            _ => key::composite(&self.key.iter().map(|column| typed(*column)).collect::<Vec<_>>()),
        };
        let (mut pairs, mut names) = (Vec::new(), Vec::new());
        let size = self.limits.check_length(&text, "text").and_then(|()| {
            let mut columns = self.attributes.iter();
            columns.try_for_each(|column| {
                attributes::add(&self.columns[*column].name, cell(*column), &self.limits, &mut pairs)
            })?;
            let mut columns = self.aliases.iter();
            columns.try_for_each(|column| {
                aliases::add(&self.columns[*column].name, cell(*column), &self.limits, &mut names)
            })
        });
        // The values become keys once their whole columns have been read.
        let block =
            block_of(self.block.iter().map(|column| Some(cell(*column).trim()).filter(|value| !value.is_empty())));
        let mut row = Row {
            source,
            id: id.into(),
            text: text.into(),
            ends: ends.into(),
            attributes: pairs.into(),
            respelled: None,
            aliases: names.into(),
            values: self.values.iter().map(|column| column.map_or("", cell).into()).collect(),
            block,
            member: None,
            is_oversized: false,
            carried: None,
        };
        size.or_else(|excess| self.limits.enforce(&mut row, excess))?;
        Ok(row)
    }
}

/// The column of this name, or else the only one that differs from it by case and outer spaces.
fn find(columns: &[Column], name: &str) -> Option<usize> {
    let only = |matches: &dyn Fn(&str) -> bool| {
        let mut found = (0..columns.len()).filter(|place| matches(&columns[*place].name));
        found.next().filter(|_| found.next().is_none())
    };
    only(&|column| column == name).or_else(|| only(&|column| agreement_key(column) == agreement_key(name)))
}

pub(super) fn require(columns: &[Column], name: &str, source: &str) -> Result<usize> {
    find(columns, name).ok_or_else(|| {
        let names = columns.iter().map(|column| column.name.as_str());
        if names.clone().any(|column| agreement_key(column) == agreement_key(name)) {
            return Error::usage(format!("{source} has more than one column {name:?}. Rename all but one"));
        }
        let (hint, all) = (did_you_mean(name, names.clone()), names.map(quote_name).collect::<Vec<_>>().join(", "));
        Error::usage(format!("{source} has no column {name:?}.{hint} Its columns are: {all}"))
    })
}

pub(crate) fn default_key(columns: &[Column]) -> Vec<usize> {
    let mut key: Vec<usize> = (0..columns.len()).filter(|place| columns[*place].place_in_key.is_some()).collect();
    key.sort_by_key(|place| columns[*place].place_in_key);
    if key.is_empty() {
        key.extend(find(columns, "id"));
    }
    key
}

/// The columns that could make the text when the key is the default one.
pub(crate) fn text_columns(columns: &[Column]) -> Vec<&Column> {
    text_places(columns, &default_key(columns)).into_iter().map(|place| &columns[place]).collect()
}

/// The text columns outside the key or, if there are none, those of the key.
fn text_places(columns: &[Column], key: &[usize]) -> Vec<usize> {
    let is_text = |place: &usize| matches!(columns[*place].kind, ColumnKind::Text | ColumnKind::Untyped);
    let (within, beside): (Vec<_>, Vec<_>) = (0..columns.len()).filter(is_text).partition(|place| key.contains(place));
    if beside.is_empty() { within } else { beside }
}

fn only_text_column(source: &Source, columns: &[Column], key: &[usize]) -> Result<usize> {
    let names =
        |places: &[usize]| places.iter().map(|place| quote_name(&columns[*place].name)).collect::<Vec<_>>().join(", ");
    let fault = match &text_places(columns, key)[..] {
        [only] => return Ok(*only),
        [] => format!("has no text column among {}", names(&(0..columns.len()).collect::<Vec<_>>())),
        several => format!("has several text columns: {}", names(several)),
    };
    Err(Error::usage(format!("{} {fault}. Say which to match with --on", source.name)))
}
