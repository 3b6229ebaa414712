//! Spark, through Spark Connect.

mod distributed;

#[cfg(feature = "spark")]
mod wire;

use sea_query::{MysqlQueryBuilder, SelectStatement};
use sqlx::error::DatabaseError;

use super::backend::{Backend, Deployment, ResultStore, standard_literal};
use super::catalog::{Column, ColumnKind, Table, TableName};
use super::connection::Connection;
use super::fault::Fault;
use super::url::{Url, UrlText};
use super::wire::{Access, Pending, Wire};
use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// The URL options that may be shown. Spark sends those that it does not know as headers, so any other may be a secret.
const SHOWN_OPTIONS: [&str; 4] = ["catalog", "schema", "use_ssl", "user_id"];

pub(super) struct Spark;

impl Backend for Spark {
    fn schemes(&self) -> &'static [&'static str] {
        &["sc"]
    }

    /// The form is `sc://host:port/;name=value;…`.
    fn parse_url(&self, text: &str) -> Result<UrlText> {
        let mut parts = text.split(';');
        let server = parts.next().unwrap_or_default();
        let is_plain = |url: url::Url| url.has_host() && url.path().len() <= 1 && !server.contains(['@', '?', '#']);
        if !url::Url::parse(server).is_ok_and(is_plain) || parts.clone().any(|option| !option.contains('=')) {
            return Err(Error::usage(
                "a Spark URL looks like sc://host:15002, or sc://host:15002/;schema=sales;token=…",
            ));
        }
        let is_shown = |option: &&str| {
            option
                .split_once('=')
                .is_some_and(|(name, value)| SHOWN_OPTIONS.contains(&name) && !value.contains(['=', '&']))
        };
        let shown = [server].into_iter().chain(parts.filter(is_shown)).collect::<Vec<_>>().join(";");
        Ok(UrlText { secret: text.to_owned(), has_password: shown != text, shown })
    }

    #[cfg(feature = "spark")]
    fn connect<'a>(&self, url: &'a Url, _: Access, _: &'a Monitor) -> Pending<'a, Box<dyn Wire>> {
        Box::pin(wire::connect(url))
    }

    #[cfg(not(feature = "spark"))]
    fn connect<'a>(&self, _: &'a Url, _: Access, _: &'a Monitor) -> Pending<'a, Box<dyn Wire>> {
        Box::pin(std::future::ready(Err(Error::usage(
            "this textjoin was built without Spark. Install protoc, and build it with \
             `cargo install --locked --features spark --path .`. `textjoin sql --dialect spark` works without that",
        ))))
    }

    /// Spark's errors do not come through sqlx.
    fn classify(&self, _: &dyn DatabaseError) -> Option<Fault> {
        None
    }

    fn catalog(&self, connection: &mut Connection, schema: &str, name: &str) -> Result<Vec<Table>> {
        let within = if schema.is_empty() { String::new() } else { format!(" IN {}", self.quote(schema)) };
        let mut tables = Vec::new();
        connection.fetch(&format!("SHOW TABLES{within}"), |cells| {
            let found = cells[1].filter(|found| name.is_empty() || found.to_lowercase() == name.to_lowercase());
            let schema = cells[0].filter(|schema| !schema.is_empty()).map(str::to_owned);
            tables.extend(
                found.map(|name| Table { name: TableName { schema, name: name.to_owned() }, columns: Vec::new() }),
            );
            Ok(())
        })?;
        for Table { name, columns } in &mut tables {
            let describe = format!("DESCRIBE QUERY SELECT * FROM {}", name.quoted(connection.dialect()));
            let dialect = connection.dialect();
            connection.fetch(&describe, |cells| {
                let [name, declared] = [cells[0], cells[1]].map(Option::unwrap_or_default);
                columns.push(Column::declared(dialect, name, declared, declared));
                Ok(())
            })?;
        }
        Ok(tables)
    }

    fn deployment(&self) -> Deployment {
        Deployment::Distributed(&Self)
    }

    fn result_store(&self) -> Result<&'static dyn ResultStore> {
        Err(unsupported(
            "`lookup`, `--incremental`, or storing rows that the driver has read,",
            "Keep the result in another database with --work-url, or use --in-database on tables of Spark",
        ))
    }

    fn macros(&self) -> &'static str {
        include_str!("../../../queries/spark/dialect.sql")
    }

    fn has_temporary_tables(&self) -> bool {
        false
    }

    /// sea-query has no builder for Spark, which quotes names as MySQL does.
    fn spell(&self, select: &SelectStatement) -> String {
        select.to_string(MysqlQueryBuilder)
    }

    fn literal(&self, text: &str) -> String {
        if text.contains(['\\', '\'', '$']) {
            return format!("CAST(X'{}' AS STRING)", hex::encode(text));
        }
        standard_literal(text)
    }

    fn as_text(&self, value: &str, kind: ColumnKind) -> String {
        match kind {
            ColumnKind::Binary => format!("LOWER(HEX({value}))"),
            ColumnKind::Nested => format!("TO_JSON({value})"),
            _ => format!("CAST({value} AS STRING) COLLATE UTF8_BINARY"),
        }
    }

    fn json_array(&self, values: &[String]) -> String {
        format!("TO_JSON(ARRAY(CAST({} AS VARIANT)))", values.join(" AS VARIANT), CAST("))
    }
}

/// The error for something that Spark cannot do.
pub(crate) fn unsupported(what: &str, remedy: &str) -> Error {
    Error::usage(format!("{what} is not supported on Spark. {remedy}"))
}
