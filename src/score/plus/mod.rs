//! `msm-plus`, the default scorer. `docs/msm-plus.md` says how it decides.
//!
//! The [column model](columns) is fitted to each table, and the [title model](title) knows how titles and company names
//! vary. [`model`] adds up their log-odds, each by the share that the table has shown it to deserve.

pub(crate) mod columns;
mod counts;
mod legal_form_list;
mod legal_forms;
mod model;
pub(crate) mod name_keys;
mod name_search;
mod neighbours;
mod places;
mod rivals;
mod spelling;
mod stored;
mod terms;
pub(crate) mod title;
mod values;

use serde_json::value::RawValue;

pub(crate) use self::legal_forms::LegalForms;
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

    fn reads_other_names(&self) -> bool {
        true
    }

    fn reads_meanings(&self) -> bool {
        true
    }

    fn learns(&self) -> bool {
        true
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
                let columns = stored.and_then(|stored| stored.columns);
                let of_columns = columns::partners(input, schema, columns.as_ref(), is_wanted);
                [of_columns, name_search::partners(input, schema.within_sources, is_wanted)].concat()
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

/// Rises evenly from 0 at the first bound to 1 at the second.
fn ramp(figure: f64, (low, high): (f64, f64)) -> f64 {
    ((figure - low) / (high - low)).clamp(0.0, 1.0)
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!(
        "this textjoin cannot use the stored model ({cause}). Upgrade textjoin, or fit the model anew with --full"
    ))
}
