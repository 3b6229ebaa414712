//! The only module that knows which database it talks to.
//!
//! Each database is a folder that implements [`Backend`], and this file holds the one list of them. The other files
//! are shared by all databases, and ask the backend wherever databases differ.

mod backend;
mod catalog;
mod cell;
mod connection;
mod digests;
mod fault;
mod leftovers;
mod mysql;
mod postgres;
mod queries;
mod readers;
mod remote;
mod result_tables;
mod scratch;
mod select;
mod spark;
mod spark_session;
mod sql_type;
mod sqlite;
mod url;
mod wire;
mod workspace;

pub(crate) use backend::FORMAT;
pub(crate) use catalog::{Column, ColumnKind, Table, TableName};
pub(crate) use cell::{Cell, number};
pub(crate) use connection::Connection;
pub(crate) use digests::{Digest, Digests};
pub use leftovers::Leftovers;
pub(crate) use leftovers::{clean_folders, clean_server};
pub(crate) use queries::{IdRange, Queries};
pub(crate) use readers::Origins;
pub(crate) use remote::RemoteTable;
pub(crate) use result_tables::{IdType, KeptType, Key, Role, StoredTables};
pub(crate) use scratch::ScratchFolder;
pub(crate) use scratch::ScratchNames;
pub(crate) use select::Selected;
pub(crate) use spark::unsupported;
pub use spark_session::SparkSession;
pub(crate) use sqlite::skip_memory_statistics;
pub use url::Url;
pub(crate) use workspace::Workspace;

use crate::choice::choices;
use backend::{Backend, Deployment, Embedded};

choices! {
    /// A family of SQL.
    Dialect {
        Postgres = "postgres" | "postgresql": "",
        Mysql = "mysql" | "mariadb": "MySQL and MariaDB",
        Sqlite = "sqlite": "",
        Spark = "spark": "",
    }
}

/// The message for a URL whose scheme belongs to no backend.
const UNKNOWN_SCHEME: &str = "a database URL starts with postgres://, mysql://, sqlite:// or, for Spark, sc://, \
     as in postgres://user@host/database or sqlite://shop.db";

impl Dialect {
    /// The database that does the work when no other one can.
    const FALLBACK: Self = Self::Sqlite;

    fn backend(self) -> &'static dyn Backend {
        match self {
            Self::Postgres => &postgres::Postgres,
            Self::Mysql => &mysql::Mysql,
            Self::Sqlite => &sqlite::Sqlite,
            Self::Spark => &spark::Spark,
        }
    }

    fn embedded(self) -> Option<&'static dyn Embedded> {
        match self.backend().deployment() {
            Deployment::Embedded(engine) => Some(engine),
            Deployment::Server(_) | Deployment::Distributed(_) => None,
        }
    }

    /// Whether a statement runs on many machines. The driver then need not divide the work, and should not read it all.
    pub(crate) fn is_distributed(self) -> bool {
        matches!(self.backend().deployment(), Deployment::Distributed(_))
    }

    /// Whether the tables of a script can be temporary, and so are in no schema.
    pub(crate) fn has_temporary_tables(self) -> bool {
        self.backend().has_temporary_tables()
    }

    /// The name that the database reads when `name` is written without quotes.
    pub(crate) fn fold(self, name: &str) -> String {
        self.backend().fold(name)
    }

    /// Spells `name` as a quoted identifier.
    pub(crate) fn quote(self, name: &str) -> String {
        self.backend().quote(name)
    }

    /// Spells `text` as a string literal.
    pub(crate) fn literal(self, text: &str) -> String {
        self.backend().literal(text)
    }
}
