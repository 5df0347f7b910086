//! The BERT encoder (Devlin et al. 2018), for one text at a time.

use std::path::Path;

use cleo_model::Result;
use ndarray::{Array1, Array2, ArrayViewMut1, Axis};
use serde::Deserialize;

use crate::weights::Weights;
use crate::{CONFIG, unusable};

#[derive(Deserialize)]
pub struct Config {
    model_type: String,
    hidden_act: String,
    vocab_size: usize,
    type_vocab_size: usize,
    max_position_embeddings: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f32,
}

pub struct Bert {
    config: Config,
    weights: Weights,
    first_segment: Array1<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

impl Bert {
    pub fn load(file: &Path, config: Config) -> Result<Self> {
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        let is_bert = config.model_type == "bert" && config.hidden_act == "gelu";
        if !is_bert || width == 0 || !width.is_multiple_of(heads) {
            let config = file.with_file_name(CONFIG);
            return Err(unusable(&config, "it does not describe a BERT model"));
        }

        let weights = Weights::open(file)?;
        let layers = (0..config.num_hidden_layers).map(|at| Layer::load(&weights, &config, at));
        let segments = [config.type_vocab_size, width];
        Ok(Self {
            layers: layers.collect::<Result<_>>()?,
            first_segment: weights.row("embeddings.token_type_embeddings.weight", segments, 0)?,
            norm: Norm::load(&weights, &config, "embeddings")?,
            weights,
            config,
        })
    }

    pub fn most_tokens(&self) -> usize {
        self.config.max_position_embeddings
    }

    /// The last layer's state for each token.
    pub fn states(&self, tokens: &[u32]) -> Result<Array2<f32>> {
        let width = self.config.hidden_size;
        let row = |name, rows, row| self.weights.row(name, [rows, width], row);

        let mut states = Array2::zeros([tokens.len(), width]);
        for (at, (token, mut state)) in tokens.iter().zip(states.outer_iter_mut()).enumerate() {
            let (words, places) = (self.config.vocab_size, self.most_tokens());
            state += &row("embeddings.word_embeddings.weight", words, *token as usize)?;
            state += &row("embeddings.position_embeddings.weight", places, at)?;
            state += &self.first_segment;
        }
        let (states, layers) = (self.norm.apply(states), self.layers.iter());
        Ok(layers.fold(states, |states, layer| layer.apply(&states)))
    }
}

struct Layer {
    heads: usize,
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    attended_norm: Norm,
    widen: Linear,
    narrow: Linear,
    norm: Norm,
}

impl Layer {
    fn load(weights: &Weights, config: &Config, at: usize) -> Result<Self> {
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let name = |part: &str| format!("encoder.layer.{at}.{part}");
        let linear = |part, shape| Linear::load(weights, &name(part), shape);
        Ok(Self {
            heads: config.num_attention_heads,
            query: linear("attention.self.query", [width, width])?,
            key: linear("attention.self.key", [width, width])?,
            value: linear("attention.self.value", [width, width])?,
            attended: linear("attention.output.dense", [width, width])?,
            attended_norm: Norm::load(weights, config, &name("attention.output"))?,
            widen: linear("intermediate.dense", [wide, width])?,
            narrow: linear("output.dense", [width, wide])?,
            norm: Norm::load(weights, config, &name("output"))?,
        })
    }

    fn apply(&self, states: &Array2<f32>) -> Array2<f32> {
        let attended = self.attended.apply(&self.attention(states)) + states;
        let attended = self.attended_norm.apply(attended);
        let wide = self.widen.apply(&attended).mapv_into(gelu);
        self.norm.apply(self.narrow.apply(&wide) + attended)
    }

    fn attention(&self, states: &Array2<f32>) -> Array2<f32> {
        let head_width = states.ncols() / self.heads;
        let queries = self.query.apply(states) / (head_width as f32).sqrt();
        let (keys, values) = (self.key.apply(states), self.value.apply(states));

        let mut mixed = Array2::zeros(states.raw_dim());
        let [queries, keys, values] =
            [&queries, &keys, &values].map(|all| all.axis_chunks_iter(Axis(1), head_width));
        let heads = mixed.axis_chunks_iter_mut(Axis(1), head_width);
        for (((mut head, queries), keys), values) in heads.zip(queries).zip(keys).zip(values) {
            let mut shares = queries.dot(&keys.t());
            shares.outer_iter_mut().for_each(softmax);
            head.assign(&shares.dot(&values));
        }
        mixed
    }
}

struct Linear {
    weight: Array2<f32>,
    bias: Array1<f32>,
}

impl Linear {
    fn load(weights: &Weights, name: &str, shape: [usize; 2]) -> Result<Self> {
        Ok(Self {
            weight: weights.matrix(&format!("{name}.weight"), shape)?,
            bias: weights.vector(&format!("{name}.bias"), shape[0])?,
        })
    }

    fn apply(&self, states: &Array2<f32>) -> Array2<f32> {
        states.dot(&self.weight.t()) + &self.bias
    }
}

struct Norm {
    weight: Array1<f32>,
    bias: Array1<f32>,
    epsilon: f32,
}

impl Norm {
    fn load(weights: &Weights, config: &Config, name: &str) -> Result<Self> {
        let vector = |part| weights.vector(&format!("{name}.LayerNorm.{part}"), config.hidden_size);
        Ok(Self {
            weight: vector("weight")?,
            bias: vector("bias")?,
            epsilon: config.layer_norm_eps,
        })
    }

    fn apply(&self, mut states: Array2<f32>) -> Array2<f32> {
        let width = states.ncols() as f32;
        for mut state in states.outer_iter_mut() {
            state -= state.sum() / width;
            state /= (state.dot(&state) / width + self.epsilon).sqrt();
        }
        states * &self.weight + &self.bias
    }
}

fn softmax(mut scores: ArrayViewMut1<f32>) {
    let highest = scores.fold(f32::MIN, |highest, score| highest.max(*score));
    scores.mapv_inplace(|score| (score - highest).exp());
    scores /= scores.sum();
}

/// With the error function of Abramowitz and Stegun 7.1.26, which is as exact as an `f32`.
fn gelu(x: f32) -> f32 {
    const SERIES: [f32; 5] = [
        1.061_405_4,
        -1.453_152,
        1.421_413_8,
        -0.284_496_72,
        0.254_829_6,
    ];

    let z = x.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let t = 1.0 / (1.0 + 0.327_591_1 * z);
    let series = SERIES.iter().fold(0.0, |sum, factor| (sum + factor) * t);
    let erf = 1.0 - series * (-z * z).exp();
    0.5 * (x + x.abs() * erf)
}
