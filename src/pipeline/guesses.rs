//! Refuses a result whose canonical rows or merged values would rest on a guess about what a value means.

use rustc_hash::FxHashMap;

use super::Merit;
use super::golden::{Merged, merge_clusters, rules_of};
use crate::error::{Error, Result};
use crate::ids::{ClusterId, Id, RowId};
use crate::job::RuleSettings;
use crate::source::{Rows, ambiguity};
use crate::spec::MergeRule;
use crate::value::Reading;

/// A column whose values are ordered or added up.
struct Measured {
    place: usize,
    column: String,
    flag: String,
}

/// The rows are as they were when this returns.
pub(super) fn check(rows: &mut Rows, clusters: &[ClusterId], merit: &Merit, rules: &RuleSettings) -> Result<()> {
    for measured in measured_columns(rows, rules) {
        check_units(rows, clusters, &measured)?;
        let Some(readings) = rows.wanted.readings.values.get(measured.place).cloned() else { continue };
        let opposite: Vec<Reading> = readings.iter().map(|reading| reading.other_way().unwrap_or(*reading)).collect();
        if opposite == readings {
            continue;
        }
        let [other, own] = [&opposite, &readings].map(|readings| {
            rows.wanted.readings.values[measured.place].clone_from(readings);
            let canonical = merit.choose(rows, clusters);
            merge_clusters(rows, (clusters, &canonical), merit, &rules.merge)
        });
        // The sum 3.375 of 1.125 and 2.250 is right in either reading, if it is read as they are.
        let is_same = |pair: (&Merged, &Merged)| match pair {
            (Merged::Sum(own), Merged::Sum(other)) if own != other => {
                opposite.iter().all(|reading| reading.number(own).is_some_and(|sum| sum.to_string() == **other))
            }
            (own, other) => own == other,
        };
        let mut merged = own.iter().zip(&other);
        let Some((differing, _)) = merged.find(|(own, other)| {
            own.canonical != other.canonical || !own.values.iter().zip(&other.values).all(is_same)
        }) else {
            continue;
        };
        let mut members = rows.rows.iter().zip(clusters).filter(|(_, cluster)| **cluster == differing.cluster);
        let example = members.find_map(|(row, _)| {
            let (reading, cell) = rows.cell(row, measured.place);
            (reading.other_way()?.magnitude(cell) != reading.magnitude(cell)).then_some((row, (reading, cell)))
        });
        if let Some((row, cell)) = example {
            let outcome = format!("{} depends on it", measured.flag);
            return Err(Error::usage(ambiguity(rows.source_name(row), &measured.column, cell, &outcome)));
        }
    }
    Ok(())
}

fn measured_columns(rows: &Rows, rules: &RuleSettings) -> Vec<Measured> {
    let of_rule =
        |column: &String, flag| Some(Measured { place: rows.rule_place(column)?, column: column.clone(), flag });
    let preferred = rules.preferences.iter().filter_map(|by| of_rule(&by.column, format!("--prefer {}", by.column)));
    let kept = rows.wanted.kept.iter().zip(rules_of(rows, &rules.merge)).enumerate();
    let merged = kept.filter_map(|(place, (column, rule))| {
        let flag = format!("--merge {column}={rule}");
        match rule {
            MergeRule::Newest(other) => of_rule(other, flag),
            MergeRule::Min | MergeRule::Max | MergeRule::Sum => Some(Measured { place, column: column.clone(), flag }),
            _ => None,
        }
    });
    preferred.chain(merged).collect()
}

/// Amounts in two currencies have no order and no sum.
fn check_units(rows: &Rows, clusters: &[ClusterId], measured: &Measured) -> Result<()> {
    let mut first = FxHashMap::default();
    for (place, row) in RowId::enumerate(&rows.rows) {
        let (reading, cell) = rows.cell(row, measured.place);
        let Some(unit) = reading.unit(cell) else { continue };
        let (other_unit, other) = *first.entry(clusters[place]).or_insert((unit, cell));
        if other_unit != unit {
            return Err(Error::usage(format!(
                "{} needs amounts in one currency, and the cluster of {}:{} has {other:?} and {cell:?}. \
                 Convert them, or choose another rule",
                measured.flag,
                rows.source_name(row),
                row.id
            )));
        }
    }
    Ok(())
}
