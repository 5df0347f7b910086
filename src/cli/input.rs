//! Values that come from files, from standard input, or packed into one argument.

use std::io::Read;
use std::path::Path;

use cleo_core::tasks::add::Add;
use cleo_formats::text;
use cleo_model::check::Check;
use cleo_model::consensus::Vote;
use cleo_model::{Code, Error, Result, limits};
use serde::de::DeserializeOwned;

pub fn stdin(most_bytes: u64) -> Result<String> {
    let mut bytes = Vec::new();
    let source = Path::new("standard input");
    std::io::stdin()
        .take(most_bytes + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::file("read", source, cause))?;
    if bytes.len() as u64 > most_bytes {
        return Err(Code::ValidationError
            .because(format!("the input is larger than {} MiB", most_bytes >> 20))
            .fix("split it"));
    }
    text::decode(&bytes).exact(source)
}

/// `-` is standard input.
pub fn file(path: &Path) -> Result<String> {
    if path == Path::new("-") {
        stdin(limits::REQUEST_BYTES)
    } else {
        text::read(path)?.exact(path)
    }
}

/// A key's line itself, or the file that holds it.
pub fn public_key(argument: &str) -> Result<String> {
    let is_the_key = argument.contains(" AAAA");
    if is_the_key {
        Ok(argument.to_owned())
    } else {
        file(Path::new(argument))
    }
}

fn as_json<T: DeserializeOwned>(argument: &str) -> Option<Result<T, String>> {
    argument
        .starts_with("{\"")
        .then(|| serde_json::from_str(argument).map_err(|cause| cause.to_string()))
}

/// `NAME=COMMAND`, or a JSON object.
pub fn check(argument: &str) -> Result<Check, String> {
    as_json(argument).unwrap_or_else(|| {
        let (name, command) = argument
            .split_once('=')
            .ok_or("write it as NAME=COMMAND, like tests='cargo test'")?;
        Ok(Check::new(name, command))
    })
}

/// `VOTER:OPTION:CONFIDENCE:RATIONALE`, or a JSON object.
pub fn vote(argument: &str) -> Result<Vote, String> {
    as_json(argument).unwrap_or_else(|| {
        let parts: Vec<_> = argument.splitn(4, ':').map(str::trim).collect();
        let [voter, option, confidence, rationale] = parts[..] else {
            return Err("write it as VOTER:OPTION:CONFIDENCE:RATIONALE".into());
        };
        let confidence = confidence
            .parse()
            .map_err(|_| format!("the confidence \"{confidence}\" is not a number like 0.8"))?;
        Ok(Vote {
            voter: voter.into(),
            option: option.into(),
            confidence,
            rationale: rationale.into(),
            evidence: None,
        })
    })
}

/// A title, or a JSON object as `tasks.add` takes it.
pub fn task(argument: &str) -> Result<Add, String> {
    as_json(argument).unwrap_or_else(|| Ok(Add::titled(argument)))
}
