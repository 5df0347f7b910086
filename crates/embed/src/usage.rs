//! How a model's own configuration says that it is to be used. What cannot be followed is refused.

use std::collections::BTreeMap;
use std::path::Path;

use cleo_model::{Code, Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{MODULES, POOLING, PROMPTS, read_json};

#[derive(PartialEq)]
pub(crate) enum Pooling {
    Mean,
    FirstToken,
}

/// What the model expects before a text.
pub struct Prefixes {
    pub query: String,
    pub document: String,
}

#[derive(Default, Deserialize)]
struct PoolingFile {
    pooling_mode: Option<String>,
    include_prompt: Option<bool>,
    /// Among them a flag `pooling_mode_…` for each way.
    #[serde(flatten)]
    others: BTreeMap<String, serde_json::Value>,
}

#[derive(Default, Deserialize)]
struct PromptsFile {
    prompts: Option<BTreeMap<String, String>>,
    default_prompt_name: Option<String>,
}

#[derive(Deserialize)]
struct Module {
    #[serde(rename = "type")]
    class: String,
}

pub(crate) fn read(folder: &Path) -> Result<(Pooling, Prefixes)> {
    for Module { class } in optional::<Vec<_>>(folder, MODULES)? {
        let name = class.rsplit('.').next().unwrap_or_default();
        if !["Transformer", "Pooling", "Normalize"].contains(&name) {
            return Err(refused(format!("its {MODULES} has the step {name:.60}")));
        }
    }

    let file: PromptsFile = optional(folder, PROMPTS)?;
    let prompts = file.prompts.unwrap_or_default();
    let prompt = |names: &[&str]| {
        let names = names
            .iter()
            .copied()
            .chain(file.default_prompt_name.as_deref());
        let mut given = names.filter_map(|name| prompts.get(name));
        given
            .find(|prompt| !prompt.is_empty())
            .cloned()
            .unwrap_or_default()
    };
    let prefixes = Prefixes {
        query: prompt(&["query"]),
        document: prompt(&["document", "passage", "corpus"]),
    };

    let file: PoolingFile = optional(folder, POOLING)?;
    let has_prefix = !prefixes.query.is_empty() || !prefixes.document.is_empty();
    if has_prefix && file.include_prompt == Some(false) {
        return Err(refused("it pools a text without its prefix".into()));
    }
    let flags = file.others.iter().filter(|(_, value)| **value == true);
    let flags = flags.filter_map(|(name, _)| name.strip_prefix("pooling_mode_"));
    let pooling = match Vec::from_iter(flags.chain(file.pooling_mode.as_deref()))[..] {
        // Vectors are scaled to length 1, which makes these means the same.
        [] | ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Pooling::Mean,
        ["cls" | "cls_token"] => Pooling::FirstToken,
        ref ways => return Err(refused(format!("it pools by {:.100}", ways.join(" and ")))),
    };
    Ok((pooling, prefixes))
}

impl Prefixes {
    /// The E5 family needs prefixes, and says so only in its prose.
    pub fn check_for(&self, name: &str) -> Result<()> {
        let name = name.rsplit(['/', '\\']).next().unwrap_or_default();
        if self.query.is_empty() && name.split('-').any(|part| part.eq_ignore_ascii_case("e5")) {
            return Err(Code::ConfigError
                .because(format!("{name} is an E5 model, which needs prefixes, and its {PROMPTS} gives none"))
                .fix(r#"give --model a copy in which that file holds {"prompts": {"query": "query: ", "passage": "passage: "}}"#));
        }
        Ok(())
    }
}

fn optional<T: DeserializeOwned + Default>(folder: &Path, file: &str) -> Result<T> {
    match folder.join(file) {
        file if file.exists() => read_json(&file),
        _ => Ok(T::default()),
    }
}

fn refused(cause: String) -> Error {
    Code::ConfigError
        .because(format!(
            "cleo cannot run this model as it is meant to be run: {cause}"
        ))
        .fix("choose one that pools by the mean or the first token, with no further step")
}
