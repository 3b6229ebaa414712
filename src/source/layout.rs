//! Finds the columns that a job names among those that a source has, and makes rows of their cells.

use std::borrow::Cow;

use super::readings::block_of;
use super::renamed::{Named, Renamed, check_renames, find};
use super::wanted::{ALL, Wanted};
use super::{Details, Row, aliases, attributes, key};
use crate::db::{Column, ColumnKind, Selected};
use crate::error::{Error, Result};
use crate::spec::{RowLimits, Source};
use crate::spelling::{did_you_mean, quote_name};
use crate::value::is_dummy;

/// The columns to read from one source, and the part that each plays, by its index in `columns`.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub columns: Vec<Column>,
    /// The position of each of `columns` in the source.
    pub places: Vec<usize>,
    /// The key's columns. There are none when the ids are row numbers.
    pub key: Vec<usize>,
    pub on: Vec<Named>,
    or_on: Vec<Named>,
    pub block: Vec<usize>,
    /// The kept columns, and then those of the rules. One that the source lacks has no parts.
    values: Vec<Named>,
    attributes: Vec<Named>,
    aliases: Vec<Named>,
    pub all_columns: Vec<Column>,
    pub(super) renamed: Renamed,
    pub(super) keeps_all: bool,
    has_two_kinds: bool,
    /// How many of `values` are kept columns.
    kept: usize,
    null_values: Vec<String>,
    limits: RowLimits,
}

impl Layout {
    pub(crate) fn new(source: &Source, columns: &[Column], wanted: &Wanted) -> Result<Self> {
        let renamed = Renamed::new(source, columns)?;
        let named = |flag: &str, names: &[String]| -> Result<Vec<Named>> {
            names.iter().map(|name| renamed.require(name).map_err(|error| error.within(flag))).collect()
        };
        let (mut key, aliases) = (parts(&named("--id", &source.id)?), named("--aliases", &source.aliases)?);
        if key.is_empty() {
            key = Some(default_key(columns))
                .filter(|key| !key.is_empty())
                .unwrap_or(parts(renamed.find("id").as_slice()));
        }
        let mut on = named("--on", &source.on)?;
        if on.is_empty() {
            let only = only_text_column(source, columns, &[key.clone(), parts(&aliases)].concat())?;
            on.push(Named { name: columns[only].name.clone(), parts: vec![only] });
        }
        let keeps_all = source.keep.iter().any(|name| name == ALL) && renamed.find(ALL).is_none();
        named("--keep", &Vec::from_iter(source.keep.iter().filter(|name| *name != ALL).cloned())).map_err(|error| {
            Error::usage(format!("{error} With several sources, give --keep once for each, as '' for none"))
        })?;
        // A header that comes twice is refused.
        named("--keep", &Vec::from_iter(renamed.names().filter(|name| keeps_all && !name.is_empty()).cloned()))?;
        let block = parts(&named("--block", &source.block)?);
        if block.len() != source.block.len() {
            return Err(Error::usage("--block cannot take a column that --rename has joined. Name each of its parts"));
        }
        let kept = wanted.kept.iter().map(|name| match source.keep.contains(name) {
            true => renamed.require(name).ok(),
            false => renamed.find(name).filter(|_| keeps_all),
        });
        let of_rule = |name| if wanted.places.contains(name) { renamed.find_place(name) } else { renamed.find(name) };
        let values = kept.chain(wanted.rules.iter().map(of_rule)).map(Option::unwrap_or_default).collect();
        let roles = [on, named("--or-on", &source.or_on)?, named("--attributes", &source.attributes)?, aliases, values];

        let mut layout = Self {
            all_columns: columns.to_vec(),
            keeps_all,
            has_two_kinds: wanted.has_two_kinds,
            kept: wanted.kept.len(),
            null_values: source.null_values.clone(),
            limits: source.limits,
            ..Self::default()
        };
        (layout.key, layout.block) = (layout.take(columns, key), layout.take(columns, block));
        let mut take = |Named { name, parts }| Named { name, parts: layout.take(columns, parts) };
        let [on, or_on, attributes, aliases, values] = roles.map(|role| role.into_iter().map(&mut take).collect());
        Ok(Self { on, or_on, attributes, aliases, values, renamed, ..layout })
    }

    pub(super) fn typed_columns(&self) -> Vec<String> {
        let is_typed = |column: &Column| !column.declared.is_empty() && column.kind == ColumnKind::Other;
        let own = self
            .renamed
            .columns
            .iter()
            .filter(|named| matches!(named.parts[..], [it] if is_typed(&self.all_columns[it])));
        own.map(|named| named.name.clone()).collect()
    }

    /// The one column that has a kept value or that of a rule. There is none if it is joined from several.
    pub(crate) fn value_column(&self, place: usize) -> Option<usize> {
        if let [only] = self.values[place].parts[..] { Some(only) } else { None }
    }

    /// How the source has a kept column. One that is joined from several is plain text.
    pub(super) fn kept_column(&self, kept: usize) -> Option<Column> {
        let Named { name, parts } = &self.values[kept];
        let joined = || (!parts.is_empty()).then(|| Column::untyped(name));
        self.value_column(kept).map(|only| self.columns[only].clone()).or_else(joined)
    }

    /// The columns that make the text, as SQL joins them.
    pub(crate) fn text_columns(&self) -> Vec<usize> {
        parts(&self.on)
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
        [self.single_key()].into_iter().chain((0..self.kept).map(|kept| self.value_column(kept)))
    }

    pub(super) fn is_matched(&self, column: usize) -> bool {
        [&self.on, &self.or_on, &self.attributes, &self.aliases]
            .into_iter()
            .flatten()
            .any(|it| it.parts.contains(&column))
    }

    /// Whether a column is read only to be carried into the result.
    pub(crate) fn is_only_kept(&self, column: usize) -> bool {
        let is_ruled = self.values[self.kept..].iter().any(|it| it.parts.contains(&column));
        !(is_ruled || self.is_matched(column) || self.key.contains(&column) || self.block.contains(&column))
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
        let joined = |named: &Named| match named.parts[..] {
            [only] => Cow::from(cell(only)),
            _ => Vec::from_iter(named.parts.iter().map(|it| cell(*it).trim()).filter(|it| !it.is_empty()))
                .join(" ")
                .into(),
        };
        let has_value = |columns: &[Named]| columns.iter().any(|named| !is_dummy(joined(named).trim()));
        let is_other_kind = has_value(&self.or_on) && !has_value(&self.on);
        let (mut text, mut ends, on) = (String::new(), Vec::new(), if is_other_kind { &self.or_on } else { &self.on });
        for part in on.iter().map(joined) {
            text.extend([if text.is_empty() || part.is_empty() { "" } else { " " }, &part]);
            ends.extend((self.on.len() > 1 && !is_other_kind).then_some(text.len() as u32));
        }
        ends.extend((is_other_kind && self.has_two_kinds).then_some(text.len() as u32));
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
            let mut columns =
                self.attributes.iter().filter(|it| !is_other_kind || on.iter().all(|on| on.name != it.name));
            columns.try_for_each(|column| attributes::add(&column.name, &joined(column), &self.limits, &mut pairs))?;
            self.aliases
                .iter()
                .try_for_each(|column| aliases::add(&column.name, &joined(column), &self.limits, &mut names))
        });
        // The values become keys once their whole columns have been read.
        let block =
            block_of(self.block.iter().map(|column| Some(cell(*column).trim()).filter(|value| !value.is_empty())));
        let details = Details {
            ends: ends.into(),
            attributes: pairs.into_iter().collect(),
            respelled: None,
            aliases: names.into(),
            values: self.values.iter().map(|column| joined(column).into()).collect(),
        };
        let mut row = Row {
            source,
            id: id.into(),
            text: text.into(),
            details: details.boxed(),
            block,
            member: None,
            is_oversized: false,
            carried: None,
        };
        size.or_else(|excess| self.limits.enforce(&mut row, excess))?;
        Ok(row)
    }
}

fn parts(columns: &[Named]) -> Vec<usize> {
    columns.iter().flat_map(|column| column.parts.clone()).collect()
}

/// Completes `wanted` by what all sources have, and their layouts by that.
pub(crate) fn complete_layouts(sources: &[Source], layouts: &mut [&mut Layout], wanted: &mut Wanted) -> Result<()> {
    check_renames(sources.iter().zip(layouts.iter().map(|layout| &layout.renamed.old[..])))?;
    if wanted.expand(layouts.iter().filter(|layout| layout.keeps_all).map(|layout| &layout.renamed)) {
        for (source, layout) in sources.iter().zip(&mut *layouts) {
            **layout = Layout::new(source, &layout.all_columns, wanted)?;
        }
    }
    let all = || layouts.iter();
    wanted.kept_columns =
        (0..wanted.kept.len()).map(|kept| all().map(|layout| layout.kept_column(kept)).collect()).collect();
    wanted.key_columns = all().map(|layout| Some(layout.columns[layout.single_key()?].clone())).collect();
    wanted.text_columns = all().map(|layout| layout.on.iter().map(|on| on.name.clone()).collect()).collect();
    wanted.reading_settings.typed_columns = all().map(|layout| layout.typed_columns()).collect();
    check_rule_columns(layouts, wanted)
}

/// Refuses a rule whose column no source has. If sources are only matched with each other, `--within` needs it in two.
fn check_rule_columns(layouts: &[&mut Layout], wanted: &Wanted) -> Result<()> {
    for (place, rule) in (wanted.kept.len()..).zip(&wanted.rules) {
        let lacking: Vec<_> = layouts.iter().filter(|layout| layout.values[place].parts.is_empty()).collect();
        let hint = || did_you_mean(rule, lacking.iter().flat_map(|layout| layout.renamed.names()).map(String::as_str));
        match layouts.len() - lacking.len() {
            0 => {
                let order = if rule.contains([':', ' ']) { " An order for --prefer is :asc or :desc." } else { "" };
                return Err(Error::usage(format!("no source has a column {rule:?}.{}{order}", hint())));
            }
            1 if wanted.shared_rules.contains(rule) => {
                return Err(Error::usage(format!(
                    "--within: only one source has a column {rule:?}.{} Give another's that name with --rename",
                    hint()
                )));
            }
            _ => {}
        }
    }
    Ok(())
}

pub(crate) fn default_key(columns: &[Column]) -> Vec<usize> {
    let mut key: Vec<usize> = (0..columns.len()).filter(|place| columns[*place].place_in_key.is_some()).collect();
    key.sort_by_key(|place| columns[*place].place_in_key);
    if key.is_empty() {
        key.extend(find(columns.iter().map(|column| &column.name), "id"));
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
