//! Gives texts their vectors, and computes only those that it does not know.

use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::model::Model;
use super::{Vector, files};
use crate::error::Result;
use crate::monitor::{Monitor, lock};
use crate::text::fingerprint;

pub(crate) struct Embedder {
    /// A name on Hugging Face, or the absolute path of a folder.
    pub name: String,
    model: OnceLock<Model>,
    /// The vectors of a stored result.
    stored: Mutex<FxHashMap<u64, Vector>>,
    /// Those that were computed last. No earlier ones are kept, so that a service does not grow with its queries.
    last: Mutex<FxHashMap<u64, Vector>>,
}

impl std::fmt::Debug for Embedder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.name.fmt(f)
    }
}

impl Embedder {
    /// The model is not loaded until it is needed.
    pub(crate) fn new(name: &str) -> Result<Self> {
        Ok(Self {
            name: files::lasting_name(name)?,
            model: OnceLock::new(),
            stored: Mutex::default(),
            last: Mutex::default(),
        })
    }

    fn model(&self, monitor: &Monitor) -> Result<&Model> {
        match self.model.get() {
            Some(model) => Ok(model),
            None => Model::load(&self.name, monitor).map(|model| self.model.get_or_init(|| model)),
        }
    }

    /// A hash of the model. The vectors of two models cannot be compared.
    pub(crate) fn identity(&self, monitor: &Monitor) -> Result<u64> {
        Ok(self.model(monitor)?.identity)
    }

    pub(crate) fn remember(&self, vectors: &[Vector]) {
        lock(&self.stored).extend(vectors.iter().map(|vector| (vector.key, vector.clone())));
    }

    /// The vectors of the texts in their order, and the number of distinct ones that had to be computed.
    pub(crate) fn embed(&self, texts: &[&str], monitor: &Monitor) -> Result<(Vec<Vector>, usize)> {
        let (mut known, mut new) = (FxHashMap::default(), FxHashMap::default());
        let keys = Vec::from_iter(texts.iter().map(|text| fingerprint(text)));
        for (key, text) in keys.iter().zip(texts) {
            match [&self.stored, &self.last].into_iter().find_map(|held| lock(held).get(key).cloned()) {
                Some(vector) => known.extend([(*key, vector)]),
                None => new.extend([(*key, *text)]),
            }
        }
        let count = new.len();
        if count > 0 {
            let model = self.model(monitor)?;
            let computed = monitor.step("embed", || model.embed(&Vec::from_iter(new), monitor))?;
            let computed = FxHashMap::from_iter(computed.into_iter().map(|vector| (vector.key, vector)));
            known.extend(computed.clone());
            *lock(&self.last) = computed;
        }
        Ok((keys.iter().map(|key| known[key].clone()).collect(), count))
    }
}
