//! The fitted part of the model as a stored result keeps it: a small JSON, and a figure for each common word and value.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::columns::Layout;
use super::fit::Learned;
use super::network::Networks;
use super::table::{Counted, Counts, PRIOR_RECORDS, Table};
use crate::error::{Error, Result};
use crate::ids::{Id, RecordId};
use crate::score::{Input, SavedModel, StoredModel, Tally};

/// The words' losses are stored under keys of this space, which no count has.
const LOSSES: u64 = 4 << 32;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    records: f32,
    was_lookup: bool,
    layout: Layout,
    learned: Learned,
}

pub(super) fn save(table: &Table, counts: &Counts, learned: &Learned) -> Result<SavedModel> {
    let (layout, records) = (table.layout.clone(), table.size - PRIOR_RECORDS);
    let json = serde_json::value::to_raw_value(&Stored {
        records,
        was_lookup: table.is_lookup,
        layout,
        learned: learned.clone(),
    });
    let losses = learned.losses.iter().map(|(word, loss)| (LOSSES | u64::from(*word), loss.to_bits()));
    Ok(SavedModel {
        json: json.map_err(|error| Error::failed(format!("cannot store the model: {error}")))?,
        statistics: counts.iter().map(|(key, count)| (*key, *count)).chain(losses).collect(),
    })
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("the stored model is damaged ({cause}). Fit it anew with --full"))
}

pub(super) fn tally(input: &Input, json: &RawValue) -> Result<Vec<Tally>> {
    let table = Table::new(input, serde_json::from_str::<Stored>(json.get()).map_err(damaged)?.layout);
    let loss = |key: u64| (key == Counted::NameWord(key as u32).key()).then_some(LOSSES | u64::from(key as u32));
    let of_record =
        |(record, entry)| table.counted(entry).into_iter().map(move |key| Tally { record, key, dependent: loss(key) });
    Ok(RecordId::enumerate(&table.entries).flat_map(of_record).collect())
}

pub(super) fn load(input: &Input, stored: StoredModel) -> Result<(Table, Counts, Learned)> {
    let Stored { records, was_lookup, layout, mut learned } =
        serde_json::from_str(stored.json.get()).map_err(damaged)?;
    let count = layout.columns.len();
    if learned.columns.len() != count || learned.columns.iter().any(|it| it.agrees_with.len() != count) {
        return Err(damaged("its weights do not fit its columns"));
    }
    if input.is_lookup && !was_lookup {
        learned.forget_rates();
    }
    let mut table = Table::new(input, layout);
    let words = table.entries.iter().flat_map(|entry| &entry.names).flat_map(|name| name.text.content());
    let keys = table.count().into_keys().chain(words.map(|word| LOSSES | u64::from(word.hash))).collect();
    let (losses, counts): (Counts, Counts) =
        (stored.statistics)(keys)?.into_iter().partition(|(key, _)| key >> 32 == LOSSES >> 32);
    learned.losses = losses.into_iter().map(|(key, bits)| (key as u32, f32::from_bits(bits))).collect();
    table.weigh(&counts, records);
    if input.job_sizes.is_empty() {
        learned.give_losses(&mut table);
    } else {
        let Networks { first, pair, .. } = Networks::shipped();
        learned = Learned::fit(&mut table, input.candidates, &[first, pair]);
    }
    Ok((table, counts, learned))
}
