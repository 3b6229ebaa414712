//! Postgres.

mod options;
mod pooler;
mod result_store;
mod server;
mod wire;

use arrow_schema::DataType;
use sea_query::{PostgresQueryBuilder, SelectStatement};
use sqlx::error::DatabaseError;
use sqlx::postgres::PgDatabaseError;

use super::backend::{Backend, Deployment, ResultStore, standard_literal};
use super::catalog::{ColumnKind, Table};
use super::connection::Connection;
use super::fault::Fault;
use super::sql_type::arrow_type;
use super::url::{Url, UrlText};
use super::wire::{Access, Pending, Wire};
use crate::error::Result;
use crate::monitor::Monitor;

/// The first key of the advisory lock that claims a run. It is "tjoi" in ASCII.
const CLAIM_LOCKS: i32 = 0x746a_6f69;
/// The first key of the lock that a run's workers share.
const WORKER_LOCKS: i32 = CLAIM_LOCKS + 1;
/// The first key of the locks on stored results and on their migrations.
const RESULT_LOCKS: i32 = CLAIM_LOCKS + 2;

pub(super) struct Postgres;

impl Backend for Postgres {
    fn schemes(&self) -> &'static [&'static str] {
        &["postgres", "postgresql"]
    }

    fn parse_url(&self, text: &str) -> Result<UrlText> {
        UrlText::of_server(text, options::URL_OPTIONS)
    }

    fn connect<'a>(&self, url: &'a Url, _: Access, monitor: &'a Monitor) -> Pending<'a, Box<dyn Wire>> {
        Box::pin(wire::connect(url, monitor))
    }

    fn classify(&self, error: &dyn DatabaseError) -> Option<Fault> {
        match error.try_downcast_ref::<PgDatabaseError>()?.code() {
            "42501" | "25006" => Some(Fault::Forbidden),
            "53100" | "53400" => Some(Fault::DiskFull),
            "55P03" => Some(Fault::Locked),
            "57P01" | "57P02" | "57P03" | "57P05" => Some(Fault::Ended),
            "57014" => Some(Fault::TimedOut),
            "53300" => Some(Fault::TooManyConnections),
            "22021" | "22P05" => Some(Fault::Encoding),
            _ => None,
        }
    }

    fn catalog(&self, connection: &mut Connection, schema: &str, name: &str) -> Result<Vec<Table>> {
        connection.read_catalog(include_str!("../../../queries/postgres/catalog.sql"), schema, name)
    }

    fn deployment(&self) -> Deployment {
        Deployment::Server(&Self)
    }

    fn result_store(&self) -> Result<&'static dyn ResultStore> {
        Ok(&Self)
    }

    fn macros(&self) -> &'static str {
        include_str!("../../../queries/postgres/dialect.sql")
    }

    fn has_temporary_tables(&self) -> bool {
        true
    }

    fn spell(&self, select: &SelectStatement) -> String {
        select.to_string(PostgresQueryBuilder)
    }

    fn literal(&self, text: &str) -> String {
        let literal = standard_literal(text);
        if text.contains('\\') { format!("E{}", literal.replace('\\', "\\\\")) } else { literal }
    }

    fn as_text(&self, value: &str, kind: ColumnKind) -> String {
        match kind {
            ColumnKind::Binary => format!("ENCODE({value}, 'hex')"),
            _ => format!("CAST({value} AS TEXT)"),
        }
    }

    /// A domain is declared by its own name, and its family is the type beneath it.
    fn arrow_type(&self, declared: &str, family: &str) -> DataType {
        Some(arrow_type(declared)).filter(|of| *of != DataType::Utf8).unwrap_or_else(|| arrow_type(family))
    }

    fn json_array(&self, values: &[String]) -> String {
        format!("TO_JSON(ARRAY[TO_JSON({})])", values.join("), TO_JSON("))
    }

    fn fold(&self, name: &str) -> String {
        name.to_ascii_lowercase()
    }

    fn row_security_query(&self) -> Option<&'static str> {
        Some("SELECT 'hidden' WHERE row_security_active(CAST($1 AS text))")
    }

    fn has_uuid_type(&self) -> bool {
        true
    }
}
