//! MySQL and MariaDB.

mod result_store;
mod server;
mod wire;

use arrow_schema::DataType;
use sea_query::{MysqlQueryBuilder, SelectStatement};
use sqlx::error::DatabaseError;
use sqlx::mysql::MySqlDatabaseError;

use super::backend::{Backend, Deployment, ResultStore, standard_literal};
use super::catalog::{ColumnKind, Table};
use super::connection::Connection;
use super::fault::Fault;
use super::sql_type::arrow_type;
use super::url::{POOL_OPTIONS, Url, UrlText};
use super::wire::{Access, Pending, Wire};
use crate::error::Result;
use crate::monitor::Monitor;

const URL_OPTIONS: &[&[&str]] = &[
    &["ssl-mode", "sslmode"],
    &["ssl-ca", "sslca", "ssl_ca"],
    &["ssl-cert", "sslcert", "ssl_cert"],
    &["ssl-key", "sslkey", "ssl_key"],
    &["sslaccept"],
    &["connect_timeout"],
    POOL_OPTIONS,
    &["socket"],
    &["timezone", "time-zone"],
    &["charset"],
];

pub(super) struct Mysql;

impl Backend for Mysql {
    fn schemes(&self) -> &'static [&'static str] {
        &["mysql", "mariadb"]
    }

    fn parse_url(&self, text: &str) -> Result<UrlText> {
        UrlText::of_server(text, URL_OPTIONS)
    }

    fn connect<'a>(&self, url: &'a Url, _: Access, _: &'a Monitor) -> Pending<'a, Box<dyn Wire>> {
        Box::pin(wire::connect(url))
    }

    fn classify(&self, error: &dyn DatabaseError) -> Option<Fault> {
        match error.try_downcast_ref::<MySqlDatabaseError>()?.number() {
            1044 | 1046 | 1142 | 1143 | 1290 | 1792 | 1836 => Some(Fault::Forbidden),
            3 | 1021 | 1114 => Some(Fault::DiskFull),
            1205 => Some(Fault::Locked),
            1969 | 3024 => Some(Fault::TimedOut),
            1040 | 1203 | 1226 => Some(Fault::TooManyConnections),
            1053 | 1317 | 1927 | 4031 => Some(Fault::Ended),
            _ => None,
        }
    }

    fn catalog(&self, connection: &mut Connection, schema: &str, name: &str) -> Result<Vec<Table>> {
        connection.read_catalog(include_str!("../../../queries/mysql/catalog.sql"), schema, name)
    }

    fn deployment(&self) -> Deployment {
        Deployment::Server(&Self)
    }

    fn result_store(&self) -> Result<&'static dyn ResultStore> {
        Ok(&Self)
    }

    fn macros(&self) -> &'static str {
        include_str!("../../../queries/mysql/dialect.sql")
    }

    fn has_temporary_tables(&self) -> bool {
        false
    }

    fn spell(&self, select: &SelectStatement) -> String {
        select.to_string(MysqlQueryBuilder)
    }

    fn literal(&self, text: &str) -> String {
        if text.contains('\\') { format!("_utf8mb4 X'{}'", hex::encode(text)) } else { standard_literal(text) }
    }

    fn as_text(&self, value: &str, kind: ColumnKind) -> String {
        match kind {
            ColumnKind::Binary => format!("LOWER(HEX({value}))"),
            ColumnKind::Bits => format!("CAST({value} + 0 AS CHAR)"),
            // Without a length, the server cuts the exponent off a long double.
            ColumnKind::Double => format!("CAST({value} AS CHAR(40))"),
            ColumnKind::Float => format!("CAST({value} + 0e0 AS CHAR(40))"),
            _ => format!("CONVERT({value} USING utf8mb4)"),
        }
    }

    fn column_kind(&self, family: &str) -> ColumnKind {
        match family {
            "float" => ColumnKind::Float,
            "double" => ColumnKind::Double,
            _ => ColumnKind::of(family),
        }
    }

    fn arrow_type(&self, declared: &str, family: &str) -> DataType {
        if family == "bit" { DataType::UInt64 } else { arrow_type(declared) }
    }

    fn text_id_type(&self) -> &'static str {
        "text COLLATE utf8mb4_bin"
    }
}
