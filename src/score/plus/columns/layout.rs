//! Chooses the columns that are compared, and finds each one's value in a record.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::detect::{Sample, detect_all};
use super::types::name;
use crate::score::{ColumnType, Input, Origin, Record, Schema};
use crate::text::agreement_key;

/// A column's type is told from about so many of its values.
const SAMPLED_VALUES: usize = 1_000;
/// Fewer equal values than this may be those of one thing, and do not show that a column is constant.
const LEAST_CONSTANT: usize = 12;
/// At most so many columns are compared. Where JSON objects have more keys, they are specifications of products, which
/// the title model reads.
pub(super) const MOST_COLUMNS: usize = 32;

/// Where the records of one source have a column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Field {
    Absent,
    /// The whole text.
    Text,
    /// One of the columns that make the text, by its position.
    On(usize),
    Attribute(String),
}

/// A full name in one column is compared as three columns.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum NamePart {
    First,
    Middle,
    Last,
}

/// A column that is compared on its own. It is part of a stored model.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Column {
    pub name: String,
    pub kind: ColumnType,
    /// One for each source.
    pub fields: Vec<Field>,
    /// For a latitude, where its longitude is. It is empty if there is none.
    pub longitude: Vec<Field>,
    pub name_part: Option<NamePart>,
    pub is_given_name: bool,
    pub has_day_first: bool,
    pub has_times: bool,
    /// Whether it says how to reach or find the thing. Such a column is never taken for noise.
    pub is_contact: bool,
}

/// Why an attribute is not used.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Omission {
    Constant,
    CopyOf(String),
    Noise,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Omitted {
    pub name: String,
    /// The keys under which the records' attributes have it.
    pub keys: Vec<String>,
    pub reason: Omission,
}

impl Omitted {
    pub(super) fn of(column: &Column, reason: Omission) -> Self {
        Self { name: column.name.clone(), keys: column.attribute_keys().map(str::to_owned).collect(), reason }
    }
}

pub(super) struct Layout {
    /// The columns of the text, and then those of the attributes.
    pub columns: Vec<Column>,
    pub omitted: Vec<Omitted>,
}

impl Field {
    fn read<'a>(&self, record: &Record<'a>, origin: &Origin) -> Cow<'a, str> {
        match self {
            Self::Absent => "".into(),
            Self::Text => record.text.trim().into(),
            Self::On(place) => {
                let end = |place: usize| origin.ends.get(place).map_or(0, |end| *end as usize);
                record.text.get(place.checked_sub(1).map_or(0, end)..end(*place)).unwrap_or_default().trim().into()
            }
            Self::Attribute(name) => {
                let mut values = record.attributes.iter().filter(|(key, _)| **key == **name).map(|(_, value)| &**value);
                let first = values.next().unwrap_or_default();
                values.fold(first.into(), |all, value| format!("{all}; {value}").into())
            }
        }
    }
}

impl Column {
    pub(super) fn is_in_text(&self) -> bool {
        self.fields.iter().any(|field| matches!(field, Field::Text | Field::On(_)))
    }

    pub(super) fn is_name_in_text(&self) -> bool {
        self.is_in_text() && self.kind == ColumnType::Name
    }

    pub(super) fn is_place(&self) -> bool {
        matches!(self.kind, ColumnType::Latitude | ColumnType::Longitude)
    }

    /// The keys under which the records' attributes have it.
    pub(super) fn attribute_keys(&self) -> impl Iterator<Item = &str> {
        let fields = self.fields.iter().chain(&self.longitude);
        fields.filter_map(|field| if let Field::Attribute(key) = field { Some(key.as_str()) } else { None })
    }

    /// A record's cell, and the longitude that goes with it.
    pub(super) fn cells<'a>(&self, record: &Record<'a>, origin: &Origin) -> (Cow<'a, str>, Option<Cow<'a, str>>) {
        let read = |fields: &[Field]| Some(fields.get(origin.source as usize)?.read(record, origin));
        let cell = read(&self.fields).unwrap_or_default();
        (self.name_part.map_or(cell.clone(), |part| part.of(&cell).into()), read(&self.longitude))
    }
}

/// Whether there is more than one column, where the parts of one full name count as one.
pub(super) fn are_several<'a>(columns: impl IntoIterator<Item = &'a Column>) -> bool {
    columns.into_iter().filter(|column| column.name_part.is_none_or(|part| part == NamePart::Last)).count() > 1
}

impl NamePart {
    fn of(self, full_name: &str) -> String {
        // "Okafor, Ines" has the surname first.
        let words = full_name
            .split_once(',')
            .map_or_else(|| name::words(full_name), |(last, rest)| name::words(&format!("{rest} {last}")));
        match (self, &words[..]) {
            (Self::First, [first, _, ..]) => first.clone(),
            (Self::Middle, [_, middle @ .., _]) => middle.join(" "),
            (Self::Last, [.., last]) => last.clone(),
            _ => String::new(),
        }
    }
}

/// The columns of the text are compared by position if every source has as many. Otherwise the text is one column.
fn text_fields(schema: &Schema) -> Vec<(Vec<&str>, Vec<Field>)> {
    let count = schema.on[0].len();
    let everywhere = |field| vec![field; schema.on.len()];
    if count > 1 && schema.on.iter().all(|on| on.len() == count) {
        let names = |place: usize| schema.on.iter().map(|on| on[place].as_str()).collect();
        return (0..count).map(|place| (names(place), everywhere(Field::On(place)))).collect();
    }
    let names: Vec<&str> = schema.on.iter().filter(|on| on.len() == 1).map(|on| on[0].as_str()).collect();
    vec![(if names.is_empty() { vec!["text"] } else { names }, everywhere(Field::Text))]
}

/// Attributes are paired across sources by name. Those that are left are paired in the order in which they were named.
fn attribute_fields<'a>(input: &Input<'a>, schema: &Schema) -> Vec<(Vec<&'a str>, Vec<Field>)> {
    let mut of_source = vec![BTreeMap::<&str, usize>::new(); schema.on.len()];
    for (record, origin) in input.records.iter().zip(&input.origins) {
        record.attributes.iter().for_each(|(key, _)| *of_source[origin.source as usize].entry(key).or_default() += 1);
    }
    let has_few_keys = of_source.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>().len() <= MOST_COLUMNS / 2;
    let in_order = |(keys, named): (&BTreeMap<&'a str, usize>, &Vec<String>)| {
        let place = |key: &str| named.iter().position(|name| agreement_key(name) == agreement_key(key));
        // A column of JSON objects may hold plain text in a few rows, which does not make it a column of its own.
        let is_column = |(key, count): &(&&str, &usize)| {
            has_few_keys || place(key).is_some() && **count * 50 >= input.records.len()
        };
        let mut keys: Vec<&str> = keys.iter().filter(is_column).map(|(key, _)| *key).collect();
        keys.sort_by_key(|key| place(key).unwrap_or(usize::MAX));
        keys
    };
    let mut columns: Vec<Vec<Option<&str>>> = Vec::new();
    for (source, keys) in of_source.iter().zip(&schema.attributes).map(in_order).enumerate() {
        let has_name = |column: &[Option<&str>], key: &str| {
            column.iter().flatten().any(|other| agreement_key(other) == agreement_key(key))
        };
        let (known, new): (Vec<&str>, Vec<&str>) =
            keys.iter().partition(|key| columns.iter().any(|column| has_name(column, key)));
        for key in known {
            columns.iter_mut().filter(|column| has_name(column, key)).for_each(|column| column[source] = Some(key));
        }
        let open: Vec<usize> = (0..columns.len()).filter(|place| columns[*place][source].is_none()).collect();
        for (place, key) in new.iter().enumerate() {
            if open.len() != new.len() {
                columns.push(vec![None; schema.on.len()]);
            }
            let column = if open.len() == new.len() { open[place] } else { columns.len() - 1 };
            columns[column][source] = Some(key);
        }
    }
    let field = |key: &Option<&str>| key.map_or(Field::Absent, |key| Field::Attribute(key.to_owned()));
    let is_comparable = |keys: &&Vec<Option<&str>>| schema.within_sources || keys.iter().flatten().count() > 1;
    columns
        .iter()
        .filter(is_comparable)
        .map(|keys| (keys.iter().flatten().copied().collect(), keys.iter().map(field).collect()))
        .collect()
}

impl Layout {
    pub(super) fn new(input: &Input, schema: &Schema) -> Self {
        let mut found = text_fields(schema);
        let in_text = found.len();
        found.extend(attribute_fields(input, schema));
        let cells = |fields: &[Field]| -> Vec<Cow<str>> {
            let records = input.records.iter().zip(&input.origins);
            let cells = records.map(|(record, origin)| fields[origin.source as usize].read(record, origin));
            let cells: Vec<_> = cells.filter(|cell| !cell.is_empty()).collect();
            let step = cells.len().div_ceil(SAMPLED_VALUES).max(1);
            cells.into_iter().step_by(step).collect()
        };
        let mut cells: Vec<_> = found.iter().map(|(_, fields)| cells(fields)).collect();
        let mut omitted = Vec::new();
        for place in (in_text..found.len()).rev() {
            let is_constant =
                cells[place].len() >= LEAST_CONSTANT && cells[place].iter().all(|cell| *cell == cells[place][0]);
            let copied = (0..place)
                .find(|other| cells[*other] == cells[place])
                .map(|other| Omission::CopyOf(found[other].0[0].to_owned()));
            if let Some(reason) = is_constant.then_some(Omission::Constant).or(copied) {
                let ((names, _), _) = (found.remove(place), cells.remove(place));
                omitted.insert(
                    0,
                    Omitted {
                        name: names[0].to_owned(),
                        keys: names.iter().map(|name| (*name).to_owned()).collect(),
                        reason,
                    },
                );
            }
        }
        let samples: Vec<Sample> = (found.iter().zip(&cells))
            .map(|((names, _), cells)| Sample { header: names[0], values: cells.iter().map(|cell| &**cell).collect() })
            .collect();
        let given: Vec<_> = found.iter().map(|(names, _)| names.iter().find_map(|name| schema.type_of(name))).collect();
        let types = detect_all(&samples, &(0..found.len()).map(|place| place < in_text).collect::<Vec<_>>(), &given);

        let names: Vec<usize> = (0..in_text).filter(|place| types[*place] == ColumnType::Name).collect();
        let given_name = names
            .iter()
            .rev()
            .max_by(|a, b| samples[**a].given_name_evidence().total_cmp(&samples[**b].given_name_evidence()));
        let mut longitudes = (0..found.len()).filter(|place| types[*place] == ColumnType::Longitude);
        let latitudes = (0..found.len()).filter(|place| types[*place] == ColumnType::Latitude);
        let places: Vec<(usize, usize)> = latitudes.zip(&mut longitudes).collect();
        let mut columns = Vec::new();
        for (place, sample) in
            samples.iter().enumerate().filter(|(place, _)| places.iter().all(|(_, longitude)| longitude != place))
        {
            let longitude =
                places.iter().find(|(latitude, _)| *latitude == place).map(|(_, longitude)| &found[*longitude]);
            let is_date = types[place] == ColumnType::Date;
            let column = Column {
                name: longitude
                    .map_or_else(|| sample.header.to_owned(), |(names, _)| format!("{}, {}", sample.header, names[0])),
                kind: types[place],
                fields: found[place].1.clone(),
                longitude: longitude.map(|(_, fields)| fields.clone()).unwrap_or_default(),
                name_part: None,
                is_given_name: given_name == Some(&place),
                has_day_first: is_date && sample.has_day_first(),
                has_times: is_date && sample.has_times(),
                is_contact: matches!(types[place], ColumnType::Email | ColumnType::Phone | ColumnType::Latitude)
                    || sample.has_addresses(),
            };
            if names == [place] && sample.has_several_words() {
                columns.extend(
                    [(NamePart::First, "first"), (NamePart::Middle, "middle"), (NamePart::Last, "last")].map(
                        |(part, word)| Column {
                            name: format!("{} ({word})", column.name),
                            name_part: Some(part),
                            is_given_name: part == NamePart::First,
                            ..column.clone()
                        },
                    ),
                );
            } else {
                columns.push(column);
            }
        }
        columns.truncate(MOST_COLUMNS);
        Self { columns, omitted }
    }
}
