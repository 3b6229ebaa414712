//! Says what a value means: a number, a time, a truth value, a text, or nothing.
//!
//! A cell alone often leaves that open, as `1.250` and `03/01/2023` do. So the cells of a whole column are counted into
//! an [`Evidence`], which gives the column's [`Reading`], and the reading parses each cell. `docs/values.md` has the rules.

mod date;
mod evidence;
mod header;
mod months;
mod number;
mod place;
mod reading;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use date::{DateParts, DayOrder};
pub(crate) use evidence::{Evidence, Stated};
pub(crate) use header::{Header, Part, is_street};
pub(crate) use number::{Mark, Number};
pub(crate) use place::Place;
pub(crate) use reading::{Kind, Magnitude, Reading};
pub(crate) use words::is_dummy;
