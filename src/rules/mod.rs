//! Answers "may these two rows pair, and may these two clusters merge?".
//!
//! [`Pairing`] says which texts the join may pair. [`Rules`] holds what the user has stated about the data, and
//! [`Records`] turns that into the constraints under which clusters merge.

mod constraints;
mod divided;
mod objection;
mod overrides;
mod pairing;
mod records;
mod within;

pub(crate) use constraints::Rules;
pub(crate) use divided::Divided;
pub(crate) use overrides::{Judged, Overrides};
pub(crate) use pairing::{Obstacle, Pairing};
pub(crate) use records::{COMMON_TEXT, Records};
