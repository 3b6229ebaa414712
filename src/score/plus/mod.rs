//! `msm-plus`, the default scorer. `docs/msm-plus.md` says how it decides.
//!
//! The records are read into a [`table`], and a [`comparison`] of two gives their [`signals`]. Trained [`network`]s turn
//! those into a score, with what the table has shown in the [`fit`], and with the pair's [`context`] of rivals.

pub(crate) mod columns;
mod compare_texts;
mod comparison;
pub(crate) mod context;
mod explain;
pub(crate) mod fit;
pub(crate) mod key_index;
pub(crate) mod keys;
mod meaning;
pub(crate) mod model;
mod names;
pub(crate) mod network;
mod prefetch;
pub(crate) mod signals;
mod stored;
pub(crate) mod table;
mod text;

use serde_json::value::RawValue;

use self::fit::Learned;
use self::model::Matcher;
pub(crate) use self::names::content_hash;
use self::network::Networks;
use self::table::Table;
pub(crate) use self::text::LegalForms;
use super::{Fitted, Input, Scorer, StoredModel, Tally};
use crate::cluster::Linkage;
use crate::error::Result;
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
        is_wanted: &(dyn Fn(RecordId) -> bool + Sync),
        monitor: &Monitor,
    ) -> Result<Vec<(RecordId, RecordId)>> {
        Ok([key_index::partners(input, is_wanted), meaning::partners(input, is_wanted, monitor)?].concat())
    }

    fn fit(&self, input: Input, monitor: &Monitor) -> Result<Fitted> {
        let (candidates, rivals) = (input.candidates, input.rivals);
        let parts = monitor.step("learn", || {
            let (mut table, counts) = Table::of_input(input);
            monitor.check()?;
            let Networks { first, pair, .. } = Networks::shipped();
            let learned = Learned::fit(&mut table, candidates, &[first, pair]);
            Ok((table, counts, learned))
        })?;
        Matcher::fitted(parts, (candidates, rivals), monitor)
    }

    fn load(&self, input: Input, stored: StoredModel, monitor: &Monitor) -> Result<Fitted> {
        Matcher::fitted(
            monitor.step("learn", || stored::load(&input, stored))?,
            (input.candidates, input.rivals),
            monitor,
        )
    }

    fn tally(&self, input: &Input, json: &RawValue) -> Result<Vec<Tally>> {
        stored::tally(input, json)
    }
}

pub(crate) fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

pub(crate) fn log_odds(probability: f64) -> f64 {
    (probability / (1.0 - probability)).ln()
}
