//! The versions of a stored model. Version 1 is a title model alone, and version 2 adds the column model.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::columns::LearnedColumns;
use super::title::StoredTitles;
use super::unreadable;
use crate::error::{Error, Result};
use crate::score::model_version;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Stored {
    version: u32,
    pub titles: StoredTitles,
    /// It is None for a model of version 1.
    pub columns: Option<LearnedColumns>,
}

impl Stored {
    pub(super) fn new(titles: StoredTitles, columns: Option<LearnedColumns>) -> Self {
        Self { version: 2, titles, columns }
    }

    pub(super) fn parse(json: &RawValue) -> Result<Self> {
        let stored = match model_version(json) {
            1 => Self::new(serde_json::from_str::<StoredTitles>(json.get()).map_err(unreadable)?.upgraded(), None),
            2 => serde_json::from_str::<Self>(json.get()).map_err(unreadable)?,
            version => return Err(unreadable(format!("it is of version {version}"))),
        };
        if stored.columns.as_ref().is_some_and(|columns| !columns.is_whole()) {
            return Err(unreadable("its weights do not fit its columns"));
        }
        Ok(stored)
    }

    pub(super) fn to_json(&self) -> Result<Box<RawValue>> {
        serde_json::value::to_raw_value(self).map_err(|error| Error::failed(format!("cannot store the model: {error}")))
    }
}
