//! Looks at a database or a file for someone who has not said what to match, and chooses a job.

mod attributes;
mod choice;
mod finding;
mod key;
mod naming;
mod pairing;
mod person;
mod profile;
mod roles;
mod sources;
mod text;

pub(crate) use choice::{choose, flags};
pub use finding::Finding;
pub(crate) use sources::{database, source};
