//! Compares records column by column, in the manner of Fellegi and Sunter (1969).

pub(crate) mod detect;
mod layout;
mod value;
mod weights;

pub(super) use layout::{Layout, Role};
pub(super) use value::{DIFFERENT, LEVELS, Level, Value};
pub(super) use weights::{ColumnWeights, Compared, Weighed, weigh};
