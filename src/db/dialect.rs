//! The dialects, and how each spells what depends on the user's schema.

use sea_query::{MysqlQueryBuilder, PostgresQueryBuilder, SelectStatement, SqliteQueryBuilder};

use crate::choice::choices;

choices! {
    /// A family of SQL.
    Dialect {
        Postgres = "postgres" | "postgresql": "",
        Mysql = "mysql" | "mariadb": "MySQL and MariaDB",
        Sqlite = "sqlite": "",
        Spark = "spark": "",
    }
}

impl Dialect {
    /// Whether a statement runs on many machines, so that the driver need not divide the work, and should not see it.
    pub(crate) fn is_distributed(self) -> bool {
        self == Self::Spark
    }

    /// Whether the tables of a script can be temporary, and so are in no schema.
    pub(crate) fn has_temporary_tables(self) -> bool {
        matches!(self, Self::Postgres | Self::Sqlite)
    }

    pub(super) fn macros(self) -> &'static str {
        match self {
            Self::Postgres => include_str!("../../queries/postgres/dialect.sql"),
            Self::Mysql => include_str!("../../queries/mysql/dialect.sql"),
            Self::Sqlite => include_str!("../../queries/sqlite/dialect.sql"),
            Self::Spark => include_str!("../../queries/spark/dialect.sql"),
        }
    }

    pub(super) fn spell(self, select: &SelectStatement) -> String {
        match self {
            Self::Postgres => select.to_string(PostgresQueryBuilder),
            Self::Mysql | Self::Spark => select.to_string(MysqlQueryBuilder),
            Self::Sqlite => select.to_string(SqliteQueryBuilder),
        }
    }

    /// What a name that is written without quotes means.
    pub(crate) fn fold(self, name: &str) -> String {
        if self == Self::Postgres { name.to_ascii_lowercase() } else { name.to_owned() }
    }

    /// `name` as a quoted identifier.
    pub(crate) fn quote(self, name: &str) -> String {
        let select = self.spell(sea_query::Query::select().column(name.to_owned()));
        select.trim_start_matches("SELECT ").to_owned()
    }

    /// `text` as a literal that means the same whether or not the server escapes by backslash.
    pub(crate) fn literal(self, text: &str) -> String {
        let quoted = text.replace('\'', "''");
        match self {
            Self::Postgres if text.contains('\\') => format!("E'{}'", quoted.replace('\\', "\\\\")),
            Self::Mysql if text.contains('\\') => format!("_utf8mb4 X'{}'", hex::encode(text)),
            Self::Spark if text.contains(['\\', '\'', '$']) => format!("CAST(X'{}' AS STRING)", hex::encode(text)),
            _ => format!("'{quoted}'"),
        }
    }
}
