//! The questions that each database answers. A method has a default only where the common SQL answer is right.

mod deployment;
mod result_store;

use arrow_schema::DataType;
pub(super) use deployment::{Deployment, Distributed, Embedded, Server};
pub(crate) use result_store::FORMAT;
pub(super) use result_store::{NewColumn, NewTable, ResultStore};
use sea_query::SelectStatement;
use sqlx::error::DatabaseError;

use super::catalog::{ColumnKind, Table};
use super::connection::Connection;
use super::fault::Fault;
use super::sql_type::arrow_type;
use super::url::{Url, UrlText};
use super::wire::{Access, Pending, Wire};
use crate::error::Result;
use crate::monitor::Monitor;

/// One database.
pub(super) trait Backend: Sync {
    /// The schemes that its URLs start with.
    fn schemes(&self) -> &'static [&'static str];

    /// Checks a URL that has one of the schemes. An error must not repeat the URL, which may hold a password.
    fn parse_url(&self, text: &str) -> Result<UrlText>;

    /// Opens a connection. The caller limits how long this may take.
    fn connect<'a>(&self, url: &'a Url, access: Access, monitor: &'a Monitor) -> Pending<'a, Box<dyn Wire>>;

    /// Recognises an error that has a known remedy. The errors of every other database must give `None`.
    fn classify(&self, error: &dyn DatabaseError) -> Option<Fault>;

    /// Lists the tables and views called `name` in any letter case, or all of them when `name` is empty. An empty
    /// `schema` means wherever the database looks for a name that has no schema.
    fn catalog(&self, connection: &mut Connection, schema: &str, name: &str) -> Result<Vec<Table>>;

    /// Where the database runs, which decides how scratch tables are made and cleaned up.
    fn deployment(&self) -> Deployment;

    /// How the database keeps stored results, or an error that says what to do if it cannot.
    fn result_store(&self) -> Result<&'static dyn ResultStore>;

    /// The text of its `dialect.sql`, which overrides the macros of `queries/dialect.sql`.
    fn macros(&self) -> &'static str;

    /// Whether the `create` macro makes temporary tables in a script.
    fn has_temporary_tables(&self) -> bool;

    /// Spells a statement that sea-query has built.
    fn spell(&self, select: &SelectStatement) -> String;

    /// Spells `text` as a literal that means the same whether or not the server treats a backslash as an escape.
    fn literal(&self, text: &str) -> String;

    /// An expression that gives `value` as text. Bytes, such as a binary UUID, must come back as hexadecimal.
    fn as_text(&self, value: &str, kind: ColumnKind) -> String;

    /// How a column of this type, given without lengths or options, is read.
    fn column_kind(&self, family: &str) -> ColumnKind {
        ColumnKind::of(family)
    }

    /// The Arrow type that holds a column's values.
    fn arrow_type(&self, declared: &str, _family: &str) -> DataType {
        arrow_type(declared)
    }

    /// An expression for the JSON array of `values`.
    fn json_array(&self, values: &[String]) -> String {
        format!("JSON_ARRAY({})", values.join(", "))
    }

    /// Spells `name` as a quoted identifier.
    fn quote(&self, name: &str) -> String {
        let select = self.spell(sea_query::Query::select().column(name.to_owned()));
        select.trim_start_matches("SELECT ").to_owned()
    }

    /// The name that the database reads when `name` is written without quotes.
    fn fold(&self, name: &str) -> String {
        name.to_owned()
    }

    /// Whether a query names a source table together with its schema.
    fn qualifies_sources(&self) -> bool {
        true
    }

    /// The column type for stored ids that have no better type in common. It must tell all distinct texts apart.
    fn text_id_type(&self) -> &'static str {
        "text"
    }

    /// Whether the database has a column type called `uuid`.
    fn has_uuid_type(&self) -> bool {
        false
    }

    /// Where a column may hold values of any type, an expression for the class of `value`: blob, integer, real or text.
    fn value_class(&self, _value: &str) -> Option<String> {
        None
    }

    /// Whether two types of different names hold the same values.
    fn is_same_type(&self, _declared: &str, _other: &str) -> bool {
        false
    }

    /// A query that gives a row if the server hides some rows of a table from this user. Its parameter is the table.
    fn row_security_query(&self) -> Option<&'static str> {
        None
    }

    /// Whether a type, as the catalog reports it, can be written in CREATE TABLE.
    fn can_declare(&self, _declared: &str) -> bool {
        true
    }
}

/// The standard string literal, in which only the quote is special.
pub(super) fn standard_literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
