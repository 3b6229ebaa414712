//! Carries ids and kept columns from a source to the outputs as Arrow arrays, so that they keep their types and values.
//!
//! Matching works on text. Each typed value therefore also has one spelling, but no output reads that spelling back.

mod cells;
mod datum;
mod decode;
mod gather;
mod spell;

pub(crate) use datum::{Datum, Scalar, TypedColumn};
pub(crate) use decode::{Class, UNBOUNDED_DECIMAL, decode, decode_by_class};
pub(crate) use gather::Gathered;
pub(crate) use spell::{is_text, spell, text_of_bytes};
