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
mod result_tables;
mod rights;
mod select;
mod spark;
mod sqlite;
mod url;
mod workspace;

pub(crate) use catalog::{Column, ColumnKind, Table, TableName};
pub(crate) use connection::{Cell, Connection, number};
pub use dialect::Dialect;
pub use leftovers::Leftovers;
pub(crate) use leftovers::{clean_folders, clean_server};
pub(crate) use queries::{IdRange, Queries};
pub(crate) use result_tables::{IdType, Role, StoredTables};
pub(crate) use select::Selected;
pub(crate) use spark::{RemotePairs, unsupported};
pub(crate) use sqlite::skip_memory_statistics;
pub use url::Url;
pub(crate) use workspace::{ScratchNames, Workspace};
