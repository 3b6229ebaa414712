//! Runs a sentence-transformers model of the BERT family on the CPU.

use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering};

use candle_core::{DType, Device, IndexOp, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use rayon::prelude::*;
use serde::Deserialize;
use tokenizers::{Tokenizer, TruncationParams};

use super::{Vector, files};
use crate::error::{Error, Result};
use crate::monitor::{Event, Monitor};

/// Such models are trained on texts of at most this many tokens.
const MOST_TOKENS: usize = 128;
/// A batch has about this many tokens, so that its matrices stay in the processor's cache.
const BATCH_TOKENS: usize = 512;

#[derive(Deserialize)]
struct Pooling {
    pooling_mode_cls_token: bool,
}

pub(super) struct Model {
    bert: BertModel,
    tokenizer: Tokenizer,
    pooling: Pooling,
    /// The checksum of all its files.
    pub identity: u64,
}

fn failed(cause: impl Display) -> Error {
    Error::failed(format!("--meaning: the model has failed ({cause}). Try the default model"))
}

impl Model {
    pub(super) fn load(name: &str, monitor: &Monitor) -> Result<Self> {
        let unfit = |cause: &dyn Display| {
            Error::usage(format!(
                "--meaning: cannot use {name} ({cause}). Give a sentence-transformers model of the BERT family, with \
                 safetensors weights"
            ))
        };
        let mut checksum = flate2::Crc::new();
        let mut read = |file: &str| {
            let bytes = std::fs::read(files::find(name, file, monitor)?);
            bytes.inspect(|bytes| checksum.update(bytes)).map_err(|error| unfit(&format!("{file}: {}", error.kind())))
        };
        let config: Config = serde_json::from_slice(&read("config.json")?).map_err(|error| unfit(&error))?;
        if let Some(other) = config.model_type.as_ref().filter(|kind| *kind != "bert") {
            return Err(unfit(&format!("its type is {other}")));
        }
        let pooling = serde_json::from_slice(&read("1_Pooling/config.json")?).map_err(|error| unfit(&error))?;
        let mut tokenizer = Tokenizer::from_bytes(read("tokenizer.json")?).map_err(|error| unfit(&error))?;
        let truncation =
            TruncationParams { max_length: MOST_TOKENS.min(config.max_position_embeddings), ..Default::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(|error| unfit(&error))?;
        let (weights, identity) = (read("model.safetensors")?, checksum.sum().into());
        let bert = VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)
            .and_then(|weights| BertModel::load(weights, &config));
        Ok(Self { bert: bert.map_err(|error| unfit(&error))?, tokenizer, pooling, identity })
    }

    /// The vectors of some texts, each with its key, in no set order.
    pub(super) fn embed(&self, texts: &[(u64, &str)], monitor: &Monitor) -> Result<Vec<Vector>> {
        let tokenise = |&(key, text): &(u64, &str)| {
            // The model has seen few words in capitals, unless they are acronyms.
            let is_shouted = text.chars().count() > 6 && !text.contains(char::is_lowercase);
            let text = if is_shouted { &text.to_lowercase() } else { text };
            let tokens = self.tokenizer.encode_fast(text, true).map_err(failed)?;
            if !tokens.get_overflowing().is_empty() {
                monitor.warn(format!("--meaning reads only the first {MOST_TOKENS} tokens of a longer text"));
            }
            Ok((tokens.get_ids().to_vec(), key))
        };
        let mut tokenised: Vec<(Vec<u32>, u64)> = texts.par_iter().map(tokenise).collect::<Result<_>>()?;
        // The texts of a batch have the same length, so none is padded.
        tokenised.sort_unstable_by_key(|(tokens, key)| (tokens.len(), *key));
        let lengths = tokenised.chunk_by(|a, b| a.0.len() == b.0.len());
        let batches = Vec::from_iter(lengths.flat_map(|same| same.chunks(BATCH_TOKENS / same[0].0.len().max(1))));
        let (done, total) = (AtomicU64::new(0), tokenised.iter().map(|(tokens, _)| tokens.len() as u64).sum());
        let embed = |batch: &[(Vec<u32>, u64)]| {
            monitor.check()?;
            let pooled = self.pooled(batch.iter().map(|(tokens, _)| tokens.clone()).collect()).map_err(failed)?;
            let tokens = (batch.len() * batch[0].0.len()) as u64;
            monitor.tell(Event::Advanced { done: done.fetch_add(tokens, Ordering::Relaxed) + tokens, total });
            Ok(Vec::from_iter(batch.iter().zip(pooled).map(|((_, key), values)| Vector::rounded(*key, &values))))
        };

        Ok(batches.into_par_iter().with_max_len(1).map(embed).collect::<Result<Vec<_>>>()?.concat())
    }

    fn pooled(&self, tokens: Vec<Vec<u32>>) -> candle_core::Result<Vec<Vec<f32>>> {
        let tokens = Tensor::new(tokens, &Device::Cpu)?;
        let states = self.bert.forward(&tokens, &tokens.zeros_like()?, None)?;
        if self.pooling.pooling_mode_cls_token { states.i((.., 0)) } else { states.mean(1) }?.to_vec2()
    }
}
