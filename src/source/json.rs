//! Reads JSON Lines, and a JSON array of objects.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Fields, Sheet};
use crate::error::{Error, Result};
use crate::typed::Class;

/// An object or array of more bytes than this is kept as written, because parsing it would take many times its size in
/// memory.
const LARGEST_RESPELLED: usize = 1 << 20;

type Places = FxHashMap<String, usize>;

impl Sheet {
    pub(super) fn add_json_lines(&mut self, text: &str) -> Result<()> {
        let mut places = Places::default();
        for (line, json) in (1..).zip(text.lines()).filter(|(_, json)| !json.trim().is_empty()) {
            self.add_object(line, json, &mut places).map_err(|error| {
                let remedy = "JSON Lines has one on each line, and an array belongs in a .json file";
                self.fault(line, format!("not one JSON object ({error}). {remedy}"))
            })?;
        }
        Ok(())
    }

    /// The fields of one object.
    pub(crate) fn record_of_json(json: &str) -> Result<Fields> {
        let mut sheet = Self::default();
        let added = sheet.add_object(1, json, &mut Places::default());
        added
            .map_err(|error| Error::usage(format!("this is not one JSON object ({error}). Write one on each line")))?;
        Ok(if sheet.len() == 0 { Fields::new() } else { sheet.record(0) })
    }

    pub(super) fn add_json(&mut self, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Ok(());
        }
        let remedy = "A .json file holds one array of objects, and one object on each line belongs in a .jsonl file";
        let objects: Vec<&RawValue> = serde_json::from_str(text)
            .map_err(|error| self.fault(error.line() as u64, format!("{error}. {remedy}")))?;
        let mut places = Places::default();
        let (mut line, mut counted) = (1, 0);
        for (number, object) in (1..).zip(objects) {
            let start = object.get().as_ptr().addr() - text.as_ptr().addr();
            line += text[counted..start].matches('\n').count() as u64;
            counted = start;
            self.add_object(line, object.get(), &mut places)
                .map_err(|error| self.fault(line, format!("element {number} is no JSON object ({error}). {remedy}")))?;
        }
        Ok(())
    }

    /// Each value is parsed separately, so that one that is nested too deeply is reported by the limits on a row
    /// instead of failing here.
    fn add_object(&mut self, line: u64, json: &str, places: &mut Places) -> serde_json::Result<()> {
        let mut fields = Vec::from_iter(serde_json::from_str::<BTreeMap<String, &RawValue>>(json)?);
        // Restore the order in which the fields appear in the text.
        fields.sort_by_key(|(_, value)| value.get().as_ptr());
        let mut cells = Vec::new();
        for (field, value) in fields {
            let place = *places.entry(field).or_insert_with_key(|field| {
                self.header.push(field.clone());
                self.header.len() - 1
            });
            let cell = match value.get() {
                "null" => String::new(),
                text if text.starts_with('"') => serde_json::from_str(text)?,
                nested if nested.starts_with(['{', '[']) && nested.len() <= LARGEST_RESPELLED => {
                    serde_json::from_str::<Value>(nested).map_or_else(|_| nested.to_owned(), |tree| tree.to_string())
                }
                other => other.to_owned(),
            };
            cells.push((place, cell, class_of(value.get())));
        }
        if !cells.is_empty() {
            cells.sort_unstable_by_key(|(place, ..)| *place);
            self.push_cells(line, cells.iter().map(|(place, cell, _)| (*place, cell)));
            self.classify_row(|column| cells[cells.partition_point(|(place, ..)| *place < column)].2);
        }
        Ok(())
    }
}

/// A number that no integer or float holds exactly stays text.
fn class_of(json: &str) -> Class {
    let is_exact = |real: f64| {
        let digits = json.split(['e', 'E']).next().unwrap_or_default().bytes().filter(u8::is_ascii_digit).count();
        real.is_finite() && (digits <= f64::DIGITS as usize || real.to_string() == json && json.contains('.'))
    };
    match json {
        "true" | "false" => Class::Boolean,
        _ if json.parse::<i64>().is_ok() => Class::Integer,
        _ if json.parse().is_ok_and(is_exact) => Class::Real,
        _ => Class::Text,
    }
}
