//! Results as tables under fixed columns, in words, and as pages.

mod advice;
mod explanation;
mod format;
mod plot;
mod review;
mod summary;
pub(crate) mod tables;

pub(crate) use advice::{recommendation, worst_mistakes};
pub use format::{Cell, Format, Style, Table};
pub(crate) use plot::recall_against_time;
pub(crate) use review::review_page;
