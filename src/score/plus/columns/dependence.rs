//! Which columns say the same thing. Street, postcode and city do, and a fit that counted each in full would find
//! households in place of people.

use super::layout::{Column, Field};
use super::weights::{ColumnWeights, shares};
use crate::score::ColumnType;

/// How many pairs the prior of a dependence counts for.
const PRIOR_PAIRS: f64 = 10.0;
/// Two different things that share an address or a surname often share the other, a phone or a place too. Few share a
/// birth date or a given name as well.
const HOUSEHOLD: f64 = 0.3;
const TWINS: f64 = 0.01;
/// An e-mail address or a further name may be made from a name.
const MADE_OF_NAME: f64 = 0.1;
/// From this dependence on, a column is derived from the other, as an age is from a birth date.
const DERIVED: f64 = 0.9;

/// Whether the column tells apart the things at one address: a given name, a date, or a text of one column.
fn is_personal(column: &Column) -> bool {
    column.is_given_name
        || column.kind == ColumnType::Date
        || column.fields.contains(&Field::Text) && column.name_part.is_none()
}

/// Whether the second column may be made from the first, as an e-mail address is from a name.
fn is_made_of_name(name: &Column, other: &Column) -> bool {
    name.kind == ColumnType::Name
        && (other.kind == ColumnType::Email || other.kind == ColumnType::Name && !other.is_in_text())
}

/// The prior chance that two different things are equal in `own` because they are equal in `earlier`.
fn prior_dependence(own: &Column, earlier: &Column) -> f64 {
    let is_own = |column: &Column| is_personal(column) || column.kind == ColumnType::Number;
    if is_made_of_name(own, earlier) || is_made_of_name(earlier, own) {
        MADE_OF_NAME
    } else if matches!(
        (own.kind, earlier.kind),
        (ColumnType::Date, ColumnType::Email) | (ColumnType::Email, ColumnType::Date)
    ) {
        // Only some twins share an e-mail address.
        TWINS * HOUSEHOLD
    } else if is_own(own) || is_own(earlier) || own.is_in_text() && earlier.is_in_text() {
        TWINS
    } else {
        HOUSEHOLD
    }
}

/// `counts` has, for each column, the levels of all columns among the non-matches that are equal in it.
pub(super) fn update_dependence(columns: &mut [ColumnWeights], counts: &[Vec<Vec<f64>>]) {
    for place in 0..columns.len() {
        let own = &columns[place];
        let excess = |(earlier, counts): (&ColumnWeights, &Vec<Vec<f64>>)| {
            let dependence = prior_dependence(&own.column, &earlier.column);
            let agreement = own.m.iter().zip(&own.u).map(|(m, u)| (m - u).max(0.0));
            let prior = agreement.zip(&own.u).map(|(agreement, u)| u + dependence * agreement);
            let shares = shares(&counts[place], prior, PRIOR_PAIRS);
            let telling = shares
                .iter()
                .zip(&own.u)
                .zip(&own.m)
                .map(|((share, u), m)| if m > u { (share - u).max(0.0) } else { 0.0 });
            let excess: Vec<f64> = telling.collect();
            // A match whose given name is wrong cannot be told from a twin, so the table cannot show that twins are common.
            let is_bounded = (is_personal(&own.column) || earlier.column.kind == ColumnType::Date)
                && shares[0] < DERIVED
                && !is_made_of_name(&own.column, &earlier.column);
            let scale = if is_bounded { (TWINS / excess.iter().sum::<f64>()).min(1.0) } else { 1.0 };
            excess.iter().map(|excess| excess * scale).collect()
        };
        columns[place].excess = columns[..place].iter().zip(counts).map(excess).collect();
    }
}
