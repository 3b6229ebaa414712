//! What every client needs to write a file safely.

mod draft;
mod overwrite;

pub(crate) use draft::{Draft, final_path};
pub use overwrite::Files;
