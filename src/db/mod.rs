//! The only module that knows which database it talks to.

mod catalog;
mod claim;
mod connection;
mod dialect;
mod fault;
mod leftovers;
mod mysql;
mod postgres;
mod queries;
mod rights;
mod select;
mod spark;
mod sqlite;
mod stored;
mod url;
mod workspace;

pub(crate) use catalog::{Column, ColumnKind, Table, TableName};
pub(crate) use connection::{Cell, Connection, number};
pub use dialect::Dialect;
pub(crate) use leftovers::{Leftovers, clean_folders, clean_server};
pub(crate) use queries::{IdRange, Queries};
pub(crate) use select::Selected;
pub(crate) use spark::{SparkPairs, unsupported};
pub(crate) use sqlite::skip_memory_statistics;
pub(crate) use stored::{IdType, Role, StoredTables};
pub(crate) use url::Url;
pub(crate) use workspace::{ScratchNames, Workspace};
