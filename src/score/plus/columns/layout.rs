//! Chooses the columns that are compared, and says where each source has them.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::detect::{Sample, detect_all};
use super::likely_pairs::Tokens;
use super::pairing::{Described, Naming, PAIRED_ROWS, pair_columns};
use crate::groups::least;
use crate::ids::{Id, RecordId};
use crate::score::plus::names::{content_hash, parts};
use crate::score::plus::text::LegalForms;
use crate::score::{ColumnType, Input, Record};
use crate::text::normalise;
use crate::value::is_dummy;

/// Types are told from about this many records, which is enough to see a share of a few percent.
const SAMPLED_RECORDS: usize = 2_000;
/// At most this many attributes are compared on their own, so that a pair takes bounded time. The commonest keys of JSON
/// objects are among them, and the values of the other keys count as loose words.
const MOST_ATTRIBUTES: usize = 48;
/// Fewer equal values than this may be equal by chance, and show no column to be constant or a copy.
const LEAST_EQUAL: usize = 12;

/// What a column says of a thing's identity before the table has shown anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::score::plus) enum Role {
    /// One of several columns that make the text.
    Name,
    Birth,
    /// An e-mail address or a phone number.
    Contact,
    Address,
    /// A year, or a latitude with its longitude.
    Position,
    /// A long text, such as a description.
    Prose,
    Other,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::score::plus) struct Column {
    pub name: String,
    pub kind: ColumnType,
    pub role: Role,
    /// For each source, the key of its attribute. A place has the keys of its longitude too.
    keys: Vec<Vec<String>>,
}

/// What is known of a table's columns from their values alone. It is part of a stored model.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::score::plus) struct Layout {
    /// The columns of the text if it has several, and then those of the attributes.
    pub columns: Vec<Column>,
    /// The attributes that say nothing, each with the reason.
    pub unused: Vec<(Column, String)>,
    /// Which of the columns of the text has the given names.
    pub given_name: usize,
    /// How surely the texts are people's names, from 0 to 1.
    pub person: f32,
    pub legal_forms: LegalForms,
}

impl Column {
    /// A record's cell. Several values of one key are joined, and so are a latitude and its longitude.
    pub(in crate::score::plus) fn cell(&self, input: &Input, record: RecordId) -> Option<String> {
        let keys = self.keys.get(input.origins[record].source as usize)?;
        let attributes = input.records[record].attributes;
        let of_keys = keys.iter().flat_map(|key| attributes.iter().filter(move |(own, _)| *own == *key));
        let values: Vec<&str> = of_keys.map(|(_, value)| value.trim()).filter(|it| !is_dummy(it)).collect();
        (!values.is_empty()).then(|| values.join(";"))
    }

    pub(in crate::score::plus) fn has_key(&self, source: u32, key: &str) -> bool {
        self.keys.get(source as usize).is_some_and(|keys| keys.iter().any(|own| own == key))
    }
}

/// The keys of the attributes that are one column, for each source. Keys are paired by name, and those that the user has
/// named and that are left are paired by what they hold.
fn pair_attributes(input: &Input) -> Vec<Vec<Vec<String>>> {
    let sources = input.schema.attributes.len();
    let mut counts: FxHashMap<(u32, &str), usize> = FxHashMap::default();
    for (record, origin) in input.records.iter().zip(&input.origins) {
        record.attributes.iter().for_each(|(key, _)| *counts.entry((origin.source, key)).or_default() += 1);
    }
    let mut by_name: BTreeMap<String, (usize, Vec<Vec<String>>)> = BTreeMap::new();
    for ((source, key), count) in BTreeMap::from_iter(counts) {
        let name = Some(normalise(key)).filter(|name| !name.is_empty()).unwrap_or_else(|| key.to_owned());
        let (total, keys) = by_name.entry(name).or_insert_with(|| (0, vec![Vec::new(); sources]));
        *total += count;
        keys[source as usize].push(key.to_owned());
    }
    let named_at = |source: usize, keys: &[Vec<String>]| {
        let key = normalise(keys[source].first()?);
        input.schema.attributes[source].iter().position(|name| normalise(name) == key)
    };
    let mut columns: Vec<(usize, Vec<Vec<String>>)> = by_name.into_values().collect();
    columns.sort_by_cached_key(|(total, keys)| {
        let named = (0..sources).find_map(|source| Some((source, named_at(source, keys)?)));
        (named.is_none(), named, std::cmp::Reverse(*total))
    });
    let columns = columns.into_iter().map(|(_, keys)| keys).take(MOST_ATTRIBUTES);
    let (named, others): (Vec<_>, Vec<_>) =
        columns.partition(|keys| (0..sources).any(|source| named_at(source, keys).is_some()));
    let is_left = |keys: &&Vec<Vec<String>>| keys.iter().any(Vec::is_empty);
    let has_some_left = |source: &usize| named.iter().filter(is_left).any(|keys| !keys[*source].is_empty());
    [if (0..sources).filter(has_some_left).count() > 1 { pair_by_values(input, &named) } else { named }, others]
        .concat()
}

/// Pairs those of the `named` columns that some source lacks.
fn pair_by_values(input: &Input, named: &[Vec<Vec<String>>]) -> Vec<Vec<Vec<String>>> {
    let sources = 0..input.schema.attributes.len();
    let keys: Vec<Vec<&String>> =
        sources.clone().map(|source| named.iter().flat_map(|it| it[source].first()).collect()).collect();
    // Each source's text comes last.
    let cells_of = |source: usize| {
        let records = input.records.iter().zip(&input.origins).filter(|(_, origin)| origin.source as usize == source);
        let drawn = least(records.map(|(record, _)| (content_hash(record), record)), PAIRED_ROWS, |(hash, _)| *hash);
        let cell =
            |record: &Record, key: &str| record.attributes.iter().find(|it| it.0 == key).map(|it| it.1.to_string());
        let column = |key: &&String| drawn.iter().map(|(_, record)| cell(record, key).unwrap_or_default()).collect();
        keys[source]
            .iter()
            .map(column)
            .chain([drawn.iter().map(|(_, record)| record.text.to_owned()).collect()])
            .collect()
    };
    let cells: Vec<Vec<Vec<String>>> = sources.clone().map(cells_of).collect();
    let tokens: Vec<Vec<Tokens>> =
        cells.iter().map(|own| own.iter().map(|cells| Tokens::new(cells)).collect()).collect();
    let describe = |source: usize| {
        let is_alone =
            |key: &&&String| keys.iter().flatten().filter(|other| normalise(other) == normalise(key)).count() == 1;
        let mut alone: Vec<&&String> = keys[source].iter().filter(is_alone).collect();
        alone.sort_by_key(|key| {
            input.schema.attributes[source].iter().position(|name| normalise(name) == normalise(key))
        });
        let column = |at: usize| {
            let (key, filled) = (keys[source].get(at), cells[source][at].iter().filter(|cell| !cell.is_empty()));
            Described {
                sample: Sample {
                    header: key.map_or("", |key| key),
                    values: filled.take(SAMPLED_RECORDS).map(|it| &**it).collect(),
                },
                tokens: &tokens[source][at],
                naming: key.map_or(Naming::Aside, |key| {
                    if input.schema.renamed.contains(key) { Naming::Closed } else { Naming::Binding }
                }),
                position: alone.iter().position(|own| Some(*own) == key).map(|place| (place, alone.len())),
            }
        };
        (0..=keys[source].len()).map(column).collect()
    };
    let names = |(parts, keys): (Vec<usize>, &Vec<&String>)| parts.into_iter().map(|at| keys[at].clone()).collect();
    pair_columns(&Vec::from_iter(sources.map(describe)))
        .into_iter()
        .map(|group| group.into_iter().zip(&keys).map(names).collect())
        .collect()
}

fn name_of<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let mut distinct: Vec<&str> = Vec::new();
    names.for_each(|name| {
        distinct.extend(distinct.iter().all(|it| normalise(it) != normalise(name)).then_some(&**name))
    });
    distinct.join(" / ")
}

impl Layout {
    pub(in crate::score::plus) fn new(input: &Input) -> Self {
        let bound = u64::MAX / input.job_records().div_ceil(SAMPLED_RECORDS).max(1) as u64;
        let is_drawn = |record: &RecordId| content_hash(&input.records[*record]) <= bound;
        let drawn: Vec<RecordId> = RecordId::below(input.records.len()).filter(is_drawn).collect();
        let texts = || drawn.iter().map(|record| input.records[*record].text);

        // The columns of the text are compared by position, if every record has as many.
        let on = &input.schema.on;
        let has_parts = on.iter().all(|names| names.len() == on[0].len())
            && input.origins.iter().any(|origin| !origin.ends.is_empty());
        let in_text = if has_parts { on[0].len() } else { 0 };
        let column = |name, role, keys| Column { name, kind: ColumnType::Text, role, keys };
        let of_text = |place: usize| column(name_of(on.iter().map(|names| &names[place])), Role::Name, Vec::new());
        let of_keys = |keys: Vec<Vec<String>>| column(name_of(keys.iter().flatten()), Role::Other, keys);
        let mut columns: Vec<Column> = (0..in_text).map(of_text).collect();
        columns.extend(pair_attributes(input).into_iter().map(of_keys));
        let cell = |place: usize, record: RecordId| match place < in_text {
            true => Some(parts(input.records[record].text, input.origins[record].ends).get(place)?.to_string()),
            false => columns[place].cell(input, record),
        };
        let cells_of = |place| drawn.iter().map(|record| cell(place, *record).unwrap_or_default()).collect();
        let cells: Vec<Vec<String>> = (0..columns.len()).into_par_iter().map(cells_of).collect();

        let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        let filled = |place: usize| cells[place].iter().map(String::as_str).filter(|cell| !cell.is_empty()).collect();
        let samples =
            Vec::from_iter((0..names.len()).map(|place| Sample { header: &names[place], values: filled(place) }));
        let given_type = |name: &String| name.split(" / ").chain([&**name]).find_map(|name| input.schema.type_of(name));
        let is_text: Vec<bool> = (0..columns.len()).map(|place| place < in_text).collect();
        let types = detect_all(&samples, &is_text, &names.iter().map(given_type).collect::<Vec<_>>());
        for ((column, sample), kind) in columns.iter_mut().zip(&samples).zip(&types) {
            column.kind = *kind;
            column.role = match kind {
                _ if column.role == Role::Name => Role::Name,
                ColumnType::Date if sample.has_births() => Role::Birth,
                ColumnType::Email | ColumnType::Phone => Role::Contact,
                ColumnType::Latitude => Role::Position,
                ColumnType::Number if sample.has_years() => Role::Position,
                ColumnType::Text if sample.has_addresses() => Role::Address,
                ColumnType::Text if sample.share(|value| value.split_whitespace().count() > 8) > 0.25 => Role::Prose,
                _ => Role::Other,
            };
        }

        let whole = Sample { header: "", values: texts().collect() };
        let given_name = (0..in_text).filter(|place| types[*place] == ColumnType::Name).rev().max_by(|a, b| {
            let evidence = |place: &usize| samples[*place].given_name_evidence() * samples[*place].values.len() as f64;
            evidence(a).total_cmp(&evidence(b))
        });
        let person = match on.iter().flatten().find_map(|name| input.schema.type_of(name)).filter(|_| !has_parts) {
            _ if given_name.is_some() => 1.0,
            Some(kind) => f64::from(kind == ColumnType::Name),
            // A tenth of the names of companies and places have a given name, and half of those of people a listed one.
            None => ((whole.given_names() - 0.15) / 0.25).clamp(0.0, 1.0),
        };
        let reasons: Vec<Option<String>> = (0..columns.len())
            .map(|place| {
                let values = &samples[place].values;
                (place >= in_text && values.len() >= LEAST_EQUAL).then_some(())?;
                let is_text = cells[place].iter().map(String::as_str).eq(texts().map(str::trim));
                let text_name = name_of(on.iter().flatten());
                let original = (0..place).find(|other| cells[*other] == cells[place]).map(|other| &names[other]);
                match original.or(is_text.then_some(&text_name)) {
                    _ if values.len() == drawn.len() && values.iter().all(|value| *value == values[0]) => {
                        Some("every row has the same value".to_owned())
                    }
                    original => Some(format!("it is a copy of {}", original?)),
                }
            })
            .collect();
        let (mut used, mut unused) = (Vec::new(), Vec::new());
        for (column, reason) in columns.into_iter().zip(reasons) {
            match reason {
                Some(reason) => unused.push((column, reason)),
                None => used.push(column),
            }
        }
        join_places(&mut used);
        let (given_name, legal_forms) = (given_name.unwrap_or(0), LegalForms::learn(texts()));
        Self { columns: used, unused, given_name, person: person as f32, legal_forms }
    }

    /// The number of columns that make the text, or 0 if it is compared only as a whole.
    pub(in crate::score::plus) fn in_text(&self) -> usize {
        self.columns.iter().take_while(|column| column.role == Role::Name).count()
    }
}

/// Makes one column of each latitude and its longitude. One that has no partner is a number.
fn join_places(columns: &mut Vec<Column>) {
    let find = |columns: &[Column], kind, from: usize| {
        (from..columns.len()).find(|place| columns[*place].kind == kind && columns[*place].role != Role::Name)
    };
    let mut joined = Vec::new();
    while let Some(longitude) = find(columns, ColumnType::Longitude, 0)
        && let Some(latitude) = find(columns, ColumnType::Latitude, 0)
    {
        let Column { name, keys, .. } = columns.remove(longitude);
        let mut place = columns.remove(latitude - usize::from(latitude > longitude));
        place.name = format!("{}, {name}", place.name);
        place.keys.iter_mut().zip(keys).for_each(|(keys, more)| keys.extend(more));
        joined.push(place);
    }
    let single =
        columns.iter_mut().filter(|column| matches!(column.kind, ColumnType::Latitude | ColumnType::Longitude));
    single.for_each(|column| column.kind = ColumnType::Number);
    columns.extend(joined);
}
