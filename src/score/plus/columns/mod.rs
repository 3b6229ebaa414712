//! Compares records column by column, in the manner of Fellegi and Sunter (1969).

pub(crate) mod detect;
mod layout;
pub(crate) mod likely_pairs;
pub(crate) mod pairing;
mod value;
mod weights;

pub(super) use layout::{Layout, Role};
pub(super) use value::{DIFFERENT, LEVELS, Level, Value};
pub(super) use weights::{ColumnWeights, Compared, Weighed, weigh};
