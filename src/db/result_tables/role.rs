//! The tables of a stored result, and their columns.

use super::{Family, IdType};
use crate::db::Dialect;
use crate::text::fingerprint;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Clusters,
    /// Of `join`.
    Pairs,
    /// Of `run`.
    ScoredPairs,
    Retired,
    /// From here on, the shared tables.
    Migrations,
    Jobs,
    Rows,
    Index,
}

const PAIR_COLUMNS: [&str; 10] = [
    "left_source",
    "left_id",
    "right_source",
    "right_id",
    "cosine",
    "left_text",
    "right_text",
    "score",
    "left_cluster_id",
    "right_cluster_id",
];

/// For servers that demand a primary key, and replicas that are slow without one.
const MYSQL_KEY: &str = " /*!80023 , textjoin_row BIGINT AUTO_INCREMENT INVISIBLE PRIMARY KEY */ \
     /*M!100303 , textjoin_row BIGINT AUTO_INCREMENT INVISIBLE PRIMARY KEY */";

impl Role {
    /// The tables that `migrations/` makes, which all results of a schema share.
    pub(crate) const RECORDS: [Self; 3] = [Self::Jobs, Self::Rows, Self::Index];

    pub(in crate::db) fn table_name(self, result: &str) -> String {
        match self {
            Self::Clusters => result.to_owned(),
            Self::Pairs | Self::ScoredPairs => format!("{result}_pairs"),
            Self::Retired => format!("{result}_retired"),
            Self::Migrations => "textjoin_migrations".to_owned(),
            Self::Jobs => "textjoin_jobs".to_owned(),
            Self::Rows => "textjoin_rows".to_owned(),
            Self::Index => "textjoin_index".to_owned(),
        }
    }

    /// What the table's comment holds. It depends on the name, since a user's copy of a table has its comment too.
    pub(in crate::db) fn mark(self, result: &str) -> String {
        let of_result = |what: &str| format!("{what} {:016x}", fingerprint(&result.to_lowercase()));
        let what = match self {
            Self::Clusters => of_result("clusters"),
            Self::Pairs => of_result("pairs"),
            Self::ScoredPairs => of_result("scored pairs"),
            Self::Retired => of_result("retired ids"),
            Self::Migrations | Self::Jobs | Self::Rows | Self::Index => self.table_name(result),
        };
        format!("Made by textjoin: {what}")
    }

    fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Clusters => &["source", "id", "cluster_id", "canonical_source", "canonical_id"],
            Self::Pairs => &PAIR_COLUMNS[..7],
            Self::ScoredPairs => &PAIR_COLUMNS,
            Self::Retired => &["retired_id", "successor_id"],
            Self::Migrations => &["version"],
            Self::Jobs => &["job", "name", "generation", "record"],
            Self::Rows => {
                &["job", "text_number", "place", "source", "id", "fingerprint", "cluster_id", "is_canonical", "content"]
            }
            Self::Index => &["job", "shelf", "bucket", "generation", "piece", "data"],
        }
    }

    pub(super) fn column_list(self) -> String {
        self.columns().join(", ")
    }

    /// The columns that hold the sources' ids.
    pub(crate) fn id_columns(self) -> &'static [&'static str] {
        match self {
            Self::Clusters => &["id", "canonical_id"],
            Self::Pairs | Self::ScoredPairs => &["left_id", "right_id"],
            _ => &[],
        }
    }

    fn indexed(self) -> &'static [&'static str] {
        match self {
            Self::Clusters => &["id", "cluster_id"],
            Self::Pairs => &["left_id", "right_id"],
            Self::ScoredPairs => &["left_cluster_id", "right_cluster_id"],
            _ => &["retired_id"],
        }
    }

    /// For one of a result's own tables: what makes it, and what indexes it once its rows are in.
    pub(super) fn create(self, family: Family, table: &str, result: &str, ids: &IdType) -> (String, Vec<String>) {
        let is_id = |column: &str| self.id_columns().contains(&column);
        let define = |column: &&str| match *column {
            _ if is_id(column) => format!("{column} {} NOT NULL", ids.declared()),
            "successor_id" => format!("{column} BIGINT"),
            "cosine" | "score" => format!("{column} DOUBLE PRECISION NOT NULL"),
            _ if column.ends_with("_id") => format!("{column} BIGINT NOT NULL"),
            _ if column.ends_with("_text") && family == Family::Mysql => format!("{column} LONGTEXT NOT NULL"),
            _ => format!("{column} TEXT NOT NULL"),
        };
        let (columns, mark) = (self.columns().iter().map(define).collect::<Vec<_>>().join(", "), self.mark(result));
        let indexed = self.indexed().iter();
        match family {
            // Without a replica identity, a publication of all tables would forbid the next run's DELETE.
            Family::Postgres => (
                format!(
                    "CREATE TABLE {table} ({columns}); ALTER TABLE {table} REPLICA IDENTITY FULL; \
                     COMMENT ON TABLE {table} IS '{mark}'"
                ),
                indexed.map(|column| format!("CREATE INDEX ON {table} ({column})")).collect(),
            ),
            Family::Sqlite => {
                let (name, key) = (Dialect::Sqlite.quote(&self.table_name(result)), fastrand::u64(..));
                let index = |column| format!("CREATE INDEX textjoin_{column}_{key:016x} ON {name} ({column})");
                (format!("CREATE TABLE {table} (/* {mark} */ {columns})"), indexed.map(index).collect())
            }
            Family::Mysql => {
                let index =
                    |column: &&str| format!(", INDEX ({column}{})", if is_id(column) { ids.prefix() } else { "" });
                let indexes: String = indexed.map(index).collect();
                let options = format!("ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin COMMENT '{mark}'");
                (format!("CREATE TABLE {table} ({columns}{MYSQL_KEY}{indexes}) {options}"), Vec::new())
            }
        }
    }
}
