//! Sentence embeddings on the CPU, from a BERT model in the layout of sentence-transformers.

mod bert;
pub mod hub;
pub mod packed;
mod usage;
mod weights;

use std::fmt::Display;
use std::path::Path;

use cleo_model::{Code, Error, Result};
use ndarray::Axis;
use rten_text::Tokenizer;
use rten_text::tokenizer::EncodeOptions;
use serde::de::DeserializeOwned;

use bert::Bert;
use usage::Pooling;
pub use usage::Prefixes;

const WEIGHTS: &str = "model.safetensors";
const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const POOLING: &str = "1_Pooling/config.json";
const PROMPTS: &str = "config_sentence_transformers.json";
const MODULES: &str = "modules.json";

/// What makes a model's vectors. Only the last may be missing.
pub const FILES: [&str; 4] = [WEIGHTS, CONFIG, TOKENIZER, POOLING];

/// These say how a model is to be used, and may be missing.
const OPTIONAL: [&str; 3] = [POOLING, PROMPTS, MODULES];

/// Small sentence models were trained on no more than this.
const MOST_TOKENS: usize = 256;

pub struct Model {
    tokenizer: Tokenizer,
    bert: Bert,
    pooling: Pooling,
    pub prefixes: Prefixes,
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self> {
        let bert = Bert::load(&folder.join(WEIGHTS), read_json(&folder.join(CONFIG))?)?;
        let tokenizer = folder.join(TOKENIZER);
        let (pooling, prefixes) = usage::read(folder)?;
        Ok(Self {
            bert,
            tokenizer: Tokenizer::from_file(&tokenizer)
                .map_err(|cause| unusable(&tokenizer, cause))?,
            pooling,
            prefixes,
        })
    }

    /// For each text a vector of length 1. Of a long text only the start counts.
    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let tokens = texts.iter().map(|text| self.tokens(text));
        let tokens = tokens.collect::<Result<Vec<_>>>()?;

        let (bert, pooling) = (&self.bert, &self.pooling);
        let embed_all = move |share: &[Vec<u32>]| -> Result<Vec<_>> {
            let vectors = share.iter().map(|tokens| pooled(bert, pooling, tokens));
            vectors.collect()
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        std::thread::scope(|scope| {
            let shares = tokens.chunks(tokens.len().div_ceil(cores).max(1));
            let workers: Vec<_> = shares
                .map(|share| scope.spawn(move || embed_all(share)))
                .collect();

            let mut vectors = Vec::new();
            for worker in workers {
                let failed = |_| Code::GeneralError.because("the model failed on a text");
                vectors.extend(worker.join().map_err(failed)??);
            }
            Ok(vectors)
        })
    }

    fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let options = EncodeOptions {
            max_chunk_len: Some(MOST_TOKENS.min(self.bert.most_tokens())),
            ..EncodeOptions::default()
        };
        // The tokenizer counts each `##` into a word's offsets, and panics if they pass the text's end.
        let padded = format!("{text}{:512}", "");
        let encoded = self.tokenizer.encode(padded.as_str(), Some(options));
        let encoded = encoded.map_err(|cause| unusable(Path::new(TOKENIZER), cause))?;
        Ok(encoded.into_token_ids())
    }
}

fn pooled(bert: &Bert, pooling: &Pooling, tokens: &[u32]) -> Result<Vec<f32>> {
    let states = bert.states(tokens)?;
    let vector = match states.outer_iter().next() {
        Some(first) if *pooling == Pooling::FirstToken => first.to_owned(),
        _ => states.sum_axis(Axis(0)),
    };
    let length = vector.dot(&vector).sqrt();
    if !length.is_normal() {
        return Err(unusable(Path::new(WEIGHTS), "it gives no numbers"));
    }
    Ok(vector.iter().map(|part| part / length).collect())
}

fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let bytes = std::fs::read(file).map_err(|cause| unusable(file, cause))?;
    serde_json::from_slice(&bytes).map_err(|cause| unusable(file, cause))
}

fn unusable(file: &Path, cause: impl Display) -> Error {
    Code::ConfigError
        .because(format!(
            "the model's file {} cannot be used: {cause}",
            file.display()
        ))
        .fix(format!(
            "a model is a BERT sentence model with {WEIGHTS}, {CONFIG} and {TOKENIZER}"
        ))
}
