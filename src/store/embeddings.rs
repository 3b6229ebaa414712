//! The embeddings that a stored result keeps under `--meaning`, so that a later run computes only those of new texts.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::section::{Section, Values};
use crate::db::StoredTables;
use crate::error::{Error, Result};
use crate::ids::{Id, RecordId, TextNumber};
use crate::job::Job;
use crate::meaning::{Vector, scan};
use crate::monitor::Monitor;
use crate::pipeline::Dataset;

pub(super) const SECTION: u8 = 6;

/// Where they are stored. A key is the hash of a name, and its value the number of its row's text and then the vector.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Shelf {
    model: u64,
    pub section: Section,
}

#[derive(Default)]
pub(super) struct Embeddings {
    numbers: Vec<TextNumber>,
    vectors: Vec<Vector>,
}

impl Embeddings {
    /// Reads those of the `shelf`, which must be of the job's model.
    pub(super) fn read(tables: &mut StoredTables, shelf: Option<Shelf>, job: &Job, monitor: &Monitor) -> Result<Self> {
        let Some((shelf, embedder)) = shelf.zip(job.meaning.as_ref()) else { return Ok(Self::default()) };
        shelf.read(tables, job, monitor)?.ok_or_else(|| {
            let name = &embedder.name;
            Error::usage(format!("{name} is not the model that the result was stored with. Run the job with --full"))
        })
    }

    pub(super) fn of(dataset: &Dataset, text_numbers: &[TextNumber]) -> Self {
        let numbered = RecordId::enumerate(&dataset.meanings).flat_map(|(record, vectors)| {
            vectors.iter().map(move |vector| ((text_numbers[dataset.records.first_row(record)], vector.key), vector))
        });
        let distinct = FxHashMap::from_iter(numbered).into_iter();
        let (numbers, vectors) = distinct.map(|((number, _), vector)| (number, vector.clone())).unzip();
        Self { numbers, vectors }
    }

    pub(super) fn postings(&self) -> impl Iterator<Item = (u64, TextNumber)> {
        self.vectors.iter().map(|vector| vector.key).zip(self.numbers.iter().copied())
    }

    pub(super) fn without(&self, other: &Self) -> Self {
        let known = FxHashSet::from_iter(other.postings());
        let own = self.postings().zip(&self.vectors).filter(|(posting, _)| !known.contains(posting));
        let (numbers, vectors) = own.map(|((_, number), vector)| (number, vector.clone())).unzip();
        Self { numbers, vectors }
    }

    pub(super) fn values(&self) -> Values {
        let value = |(number, vector): (&TextNumber, &Vector)| {
            (vector.key, number.0.to_le_bytes().into_iter().chain(vector.bytes()).collect())
        };
        self.numbers.iter().zip(&self.vectors).map(value).collect()
    }

    /// The bytes of each value.
    pub(super) fn value_size(&self) -> usize {
        size_of::<TextNumber>() + self.vectors.first().map_or(0, |vector| vector.bytes().len())
    }

    pub(super) fn nearest(&self, sought: &Vector, count: usize) -> impl Iterator<Item = TextNumber> {
        scan(sought, &self.vectors, count).into_iter().map(|place| self.numbers[place])
    }
}

impl Shelf {
    /// There is none without `--meaning`.
    pub(super) fn new(values: &Values, job: &Job, monitor: &Monitor) -> Result<Option<Self>> {
        let model = job.meaning.as_ref().map(|embedder| embedder.identity(monitor)).transpose()?;
        Ok(model.map(|model| Self { model, section: Section::sized_for(SECTION, values) }))
    }

    /// Reads the vectors and lets the job's embedder know them, if its model has made them.
    pub(super) fn read(self, tables: &mut StoredTables, job: &Job, monitor: &Monitor) -> Result<Option<Embeddings>> {
        let Some(embedder) = &job.meaning else { return Ok(None) };
        if embedder.identity(monitor)? != self.model {
            return Ok(None);
        }
        let mut stored = Embeddings::default();
        self.section.read_all(tables, |key, bytes| {
            let Some((number, vector)) = bytes.split_first_chunk() else { return };
            stored.numbers.push(TextNumber(u32::from_le_bytes(*number)));
            stored.vectors.push(Vector::of_bytes(key, vector));
        })?;
        embedder.remember(&stored.vectors);
        Ok(Some(stored))
    }
}
