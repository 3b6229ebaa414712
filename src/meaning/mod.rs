//! `--meaning`: turns texts into sentence embeddings, and finds the nearest of those.

mod embedder;
mod files;
mod model;
mod nearest;
mod vector;

pub(crate) use embedder::Embedder;
pub(crate) use files::DEFAULT_MODEL;
pub(crate) use nearest::{nearest, scan};
pub(crate) use vector::Vector;
