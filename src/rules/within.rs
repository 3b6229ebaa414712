//! `--within`: reads the dates, numbers and places that must lie close in a cluster.

use jiff::civil::DateTime;

use crate::cluster::Position;
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::source::{Row, Rows, ambiguity};
use crate::spec::{Measure, Tolerance};
use crate::text::fingerprint;
use crate::value::{Kind, Magnitude, Place, Reading};

/// The position of a cell that is not empty. It is None if the cell is not what the tolerance measures.
fn position(rule: u32, tolerance: &Tolerance, (reading, cell): (Reading, &str)) -> Option<Position> {
    let class = fingerprint(reading.unit(cell).unwrap_or_default());
    let on_line = |at: f64| Position { rule, class, point: [at, 0.0, 0.0], reach: tolerance.size };
    let number = || reading.number(cell).filter(|_| reading.kind != Kind::Time)?.to_f64().filter(|it| it.is_finite());
    Some(match tolerance.measure {
        Measure::Difference => on_line(number()?),
        // Numbers differ by a share of the larger if their logs differ by a constant. That needs one sign.
        Measure::Share => number().map(|number| Position {
            class: class ^ u64::from(number < 0.0),
            reach: -(-tolerance.size).ln_1p(),
            ..on_line(number.abs().max(f64::MIN_POSITIVE).ln())
        })?,
        Measure::Time => match reading.as_time().magnitude(cell)? {
            Magnitude::Time(time) => {
                on_line(time.duration_since(DateTime::constant(2000, 1, 1, 0, 0, 0, 0)).as_secs_f64())
            }
            _ => return None,
        },
        Measure::Distance => {
            Position { rule, class: 0, point: Place::of(cell)?.point(), reach: Place::chord(tolerance.size) }
        }
    })
}

/// A row's cell, unless it is empty or made up.
fn cell<'r>(rows: &'r Rows, row: &'r Row, (column, tolerance): &(String, Tolerance)) -> Option<(Reading, &'r str)> {
    let (reading, cell) = rows.rule_cell(row, column);
    let is_missing = match tolerance.measure {
        Measure::Distance => Place::is_unknown(cell),
        Measure::Time => reading.is_dummy(cell),
        Measure::Share | Measure::Difference => reading.spell(cell).is_none(),
    };
    (!is_missing && !reading.is_empty(cell)).then_some((reading, cell))
}

pub(super) fn positions(rules: &[(String, Tolerance)], rows: &Rows, row: &Row) -> Box<[Position]> {
    (0..).zip(rules).filter_map(|(number, rule)| position(number, &rule.1, cell(rows, row, rule)?)).collect()
}

/// Refuses a value that a rule cannot measure, since it would escape the rule. Warns of one that is read by a guess.
pub(super) fn check(rules: &[(String, Tolerance)], rows: &Rows, monitor: &Monitor) -> Result<()> {
    for rule @ (column, tolerance) in rules {
        let mut cells = rows.rows.iter().filter_map(|row| Some((row, cell(rows, row, rule)?)));
        let mut unfit = cells.clone().filter(|(_, cell)| position(0, tolerance, *cell).is_none());
        // A latitude without its longitude is no place, and counts as empty where other rows have both.
        let is_half = |cell: &str| tolerance.measure == Measure::Distance && Reading::default().number(cell).is_some();
        let has_fit = cells.clone().any(|(_, cell)| position(0, tolerance, cell).is_some());
        if let Some((row, (_, cell))) = unfit.find(|(_, (_, cell))| !has_fit || !is_half(cell)) {
            let (needs, remedy) = match tolerance.measure {
                Measure::Time => ("dates", "For numbers, write 5 or 1%"),
                Measure::Share | Measure::Difference => ("numbers", "For dates, write a time such as 3d"),
                Measure::Distance => ("a latitude and a longitude", "Join two columns with --rename A=place,B=place"),
            };
            return Err(Error::usage(format!(
                "--within {column}={tolerance} needs {needs}, and {}:{} has {:?}. {remedy}. \
                 To read such a value as empty, use --null-values",
                rows.source_name(row),
                row.id,
                format!("{:.100}", cell.trim())
            )));
        }
        let is_guessed = |(reading, cell): (Reading, &str)| {
            reading
                .other_way()
                .is_some_and(|other| position(0, tolerance, (other, cell)) != position(0, tolerance, (reading, cell)))
        };
        if let Some((row, cell)) = cells.find(|(_, cell)| is_guessed(*cell)) {
            let outcome = format!("--within depends on it. It is read as {}", cell.0.spell(cell.1).unwrap_or_default());
            monitor.warn(ambiguity(rows.source_name(row), column, cell, &outcome));
        }
    }
    Ok(())
}
