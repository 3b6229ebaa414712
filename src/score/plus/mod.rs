//! `msm-plus`, the default scorer. `docs/msm-plus.md` says how it decides.
//!
//! The [column model](columns) is fitted to each table, and the [title model](title) knows how titles and company names
//! vary. [`model`] adds up their log-odds, each by the share that the table has shown it to deserve.

pub(crate) mod columns;
mod counts;
mod model;
mod neighbours;
mod rivals;
mod spelling;
mod stop_words;
mod stored;
mod terms;
pub(crate) mod title;
mod values;

use serde_json::value::RawValue;

pub(crate) use self::model::fit;
use self::stored::Stored;
use self::title::signals::Weights;
use super::{Fitted, Input, Scorer, StoredModel};
use crate::cluster::Linkage;
use crate::error::{Error, Result};
use crate::ids::RecordId;
use crate::monitor::Monitor;

pub(super) struct MsmPlus;

impl Scorer for MsmPlus {
    fn default_threshold(&self, _: f64) -> f64 {
        0.5
    }

    fn default_linkage(&self) -> Linkage {
        Linkage::Average
    }

    fn partners(
        &self,
        input: &Input,
        stored: Option<&RawValue>,
        is_wanted: &(dyn Fn(RecordId) -> bool + Sync),
    ) -> Result<Vec<(RecordId, RecordId)>> {
        Ok(match (input.schema, stored.map(Stored::parse).transpose()?) {
            (None, _) | (_, Some(Stored { columns: None, .. })) => Vec::new(),
            (Some(schema), stored) => {
                columns::partners(input, schema, stored.and_then(|stored| stored.columns).as_ref(), is_wanted)
            }
        })
    }

    fn fit(&self, input: Input, monitor: &Monitor) -> Result<Fitted> {
        fit(&input, Weights::fitted()?, monitor)
    }

    fn load(&self, input: Input, stored: StoredModel, monitor: &Monitor) -> Result<Fitted> {
        model::load(&input, Stored::parse(stored.json)?, stored.statistics, monitor)
    }
}

pub(crate) fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!(
        "this textjoin cannot use the stored model ({cause}). Upgrade textjoin, or fit the model anew with --full"
    ))
}
