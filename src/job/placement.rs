//! Where and how a result is stored.

use super::share;
use crate::db::{TableName, Url};
use crate::error::{Error, Result};
use crate::spec::{Emit, Spec, parse_table_name};

#[derive(Debug, Clone)]
pub(crate) struct Placement {
    pub url: Url,
    pub name: TableName,
    /// The share of the stored rows that may vanish or move.
    pub max_change: f64,
    pub is_incremental: bool,
}

impl Placement {
    pub(crate) fn check(spec: &Spec) -> Result<Option<Self>> {
        let Some(name) = spec.into.as_deref().filter(|name| !name.is_empty()) else { return Ok(None) };
        let url = spec.result_url()?.clone();
        let (name, max_change) = (result_name(name, &url)?, share("max-change", spec.max_change, 0.1)?);
        Ok(Some(Self { url, name, max_change, is_incremental: spec.incremental }))
    }

    /// Refuses the options of a run that do not go with storing, or not without it.
    pub(super) fn check_run(into: Option<&Self>, spec: &Spec) -> Result<()> {
        Err(Error::usage(match (into, spec.emit) {
            (None, _) if spec.incremental => "--incremental updates a stored result. Name it with --into",
            _ if spec.incremental && spec.in_database => "--incremental reads the rows itself. Drop --in-database",
            (Some(_), Some(Emit::Matches)) => {
                "--into stores clusters, and --emit matches makes none. Drop one, or store the list alone and use `lookup`"
            }
            (_, Some(Emit::Pairs)) if spec.incremental => {
                "an incremental run scores only some pairs. Drop --emit pairs, and read the stored table of pairs"
            }
            _ => return Ok(()),
        }))
    }
}

/// The name of a stored result, read as the user's own SQL would read it.
pub(crate) fn result_name(typed: &str, url: &Url) -> Result<TableName> {
    parse_table_name(&if typed.contains('"') { typed.to_owned() } else { url.dialect().fold(typed) })
        .map_err(|error| error.within("the name of the stored result"))
}
