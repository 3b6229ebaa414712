//! The tables of a stored result, and their columns.

use super::id_type::IdType;
use crate::db::backend::{NewTable, ResultStore};
use crate::db::catalog::RESULT_MARK;

/// What a table holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Clusters,
    /// The pairs that `join` stores.
    Pairs,
    /// The pairs that `run` stores.
    ScoredPairs,
    Retired,
    /// The merged rows.
    Golden,
    /// For each merged value, the row that gave it.
    Lineage,
    /// The kept values of the rows, for `review`. They are apart from [`Self::Rows`], which `lookup` must be able to read.
    Kept,
    /// This table and the following ones are shared by all results of a schema.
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

impl Role {
    /// The tables that `migrations/` makes, which all results of a schema share.
    pub(crate) const SHARED: [Self; 3] = [Self::Jobs, Self::Rows, Self::Index];

    pub(in crate::db) fn table_name(self, result: &str) -> String {
        match self {
            Self::Clusters => result.to_owned(),
            Self::Pairs | Self::ScoredPairs => format!("{result}_pairs"),
            Self::Retired => format!("{result}_retired"),
            Self::Golden => format!("{result}_golden"),
            Self::Lineage => format!("{result}_lineage"),
            Self::Kept => format!("textjoin_kept_{:016x}", hash_name(&result.to_lowercase())),
            Self::Migrations => "textjoin_migrations".to_owned(),
            Self::Jobs => "textjoin_jobs".to_owned(),
            Self::Rows => "textjoin_rows".to_owned(),
            Self::Index => "textjoin_index".to_owned(),
        }
    }

    /// The comment that marks the table as ours. It depends on the name, since a user's copy also has the comment.
    pub(in crate::db) fn mark(self, result: &str) -> String {
        let of_result = |what: &str| format!("{what} {:016x}", hash_name(&result.to_lowercase()));
        let what = match self {
            Self::Clusters => of_result("clusters"),
            Self::Pairs => of_result("pairs"),
            Self::ScoredPairs => of_result("scored pairs"),
            Self::Retired => of_result("retired ids"),
            Self::Golden => of_result("merged rows"),
            Self::Lineage => of_result("lineage"),
            Self::Kept | Self::Migrations | Self::Jobs | Self::Rows | Self::Index => self.table_name(result),
        };
        format!("{RESULT_MARK} {what}")
    }

    pub(crate) fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Clusters => &["source", "id", "cluster_id", "canonical_source", "canonical_id"],
            Self::Pairs => &PAIR_COLUMNS[..7],
            Self::ScoredPairs => &PAIR_COLUMNS,
            Self::Retired => &["retired_id", "successor_id"],
            Self::Golden => &["cluster_id", "size"],
            Self::Lineage => &["cluster_id", "column_name", "source", "id"],
            Self::Kept => &["text_number", "content"],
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
            Self::Lineage => &["id"],
            _ => &[],
        }
    }

    fn indexed(self) -> &'static [&'static str] {
        match self {
            Self::Clusters => &["id", "cluster_id"],
            Self::Pairs => &["left_id", "right_id"],
            Self::ScoredPairs => &["left_cluster_id", "right_cluster_id"],
            Self::Golden | Self::Lineage => &["cluster_id"],
            Self::Kept => &["text_number"],
            _ => &["retired_id"],
        }
    }

    /// One of a result's own tables, for the database to spell.
    pub(super) fn design<'a>(
        self,
        store: &dyn ResultStore,
        table: &'a str,
        result: &str,
        ids: &'a IdType,
    ) -> NewTable<'a> {
        let define = |column: &&str| match *column {
            _ if self.id_columns().contains(column) => format!("{column} {} NOT NULL", ids.declared()),
            "successor_id" => format!("{column} BIGINT"),
            "cosine" | "score" => format!("{column} DOUBLE PRECISION NOT NULL"),
            _ if column.ends_with("_id") || ["size", "text_number"].contains(column) => {
                format!("{column} BIGINT NOT NULL")
            }
            _ if column.ends_with("_text") || *column == "content" => {
                format!("{column} {} NOT NULL", store.long_text_type())
            }
            _ => format!("{column} TEXT NOT NULL"),
        };
        NewTable {
            table,
            name: self.table_name(result),
            columns: self.columns().iter().map(define).collect::<Vec<_>>().join(", "),
            mark: self.mark(result),
            indexed: self.indexed(),
            id_columns: self.id_columns(),
            id_type: ids.declared(),
            id_kind: ids.kind,
        }
    }
}

/// Hashes a result's name with FNV-1a. The hashes are part of the stored format, so this must never change.
pub(super) fn hash_name(name: &str) -> u64 {
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}
