//! Results as tables under fixed columns, in words, and as pages.

mod advice;
mod answer;
mod arrow;
mod audit;
mod cell;
mod destination;
mod explanation;
mod format;
mod page;
mod parquet;
mod plot;
mod review;
mod summary;
pub(crate) mod tables;
mod workbook;

pub(crate) use advice::{recommendation, worst_mistakes};
pub use cell::{Cell, Origin};
pub use destination::Destination;
pub use format::{Format, Style, Table};
pub(crate) use page::{Holds, Page};
pub(crate) use plot::recall_against_time;
pub(crate) use review::{live, live_page, review_page};
