//! Loom's journal and ledger. cleo's records have their shape, but leave less open.

use std::path::Path;

use cleo_model::Result;
use cleo_model::ledger::{ArtifactType, ExecutionRecord, LedgerEntry, Stamp};
use cleo_model::origin::Fields;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{JOURNAL, LEDGER};
use crate::jsonl;
use crate::trackers::row::{text, time};

pub enum Past {
    Entry(Box<LedgerEntry>),
    Record(Box<ExecutionRecord>),
}

impl Past {
    pub fn stamp(&mut self) -> &mut Stamp {
        match self {
            Self::Entry(entry) => &mut entry.stamp,
            Self::Record(record) => &mut record.stamp,
        }
    }
}

/// Gives each line's place, and its record with the fields as they were written.
pub fn read_past(
    root: &Path,
    mut each: impl FnMut(&str, Result<(Past, Fields), String>) -> Result<()>,
) -> Result<()> {
    for name in [LEDGER, JOURNAL] {
        let file = root.join(name);
        if !file.exists() {
            continue;
        }
        jsonl::each_line(&file, |line| {
            let found = line.parse().and_then(|fields: Fields| {
                let value = filled_in(fields.clone());
                let past = match name {
                    LEDGER => Box::deserialize(value).map(Past::Entry),
                    _ => Box::deserialize(value).map(Past::Record),
                };
                Ok((
                    past.map_err(|cause| format!("{:.200}", cause.to_string()))?,
                    fields,
                ))
            });
            each(&format!("{}:{}", file.display(), line.number), found)
        })?;
    }
    Ok(())
}

fn filled_in(mut fields: Fields) -> Value {
    fields.retain(|_, value| !value.is_null());
    let list = |key: &str| {
        fields
            .get(key)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
    };
    let link = |link: &Value| {
        let kind: ArtifactType = link["artifact_type"].as_str()?.parse().ok()?;
        Some(kind.link(text(&link["artifact_id"])?))
    };
    let links: Vec<_> = list("links").filter_map(link).collect();
    let paths: Vec<_> = list("produced_artifacts")
        .filter_map(|file| text(file).or(text(&file["path"])))
        .collect();

    if let Some(at) = fields.get("created_at").and_then(time) {
        fields.insert("created_at".into(), json!(at));
    }
    fields.insert("links".into(), json!(links));
    fields.insert("produced_artifacts".into(), json!(paths));
    let defaults = [
        ("bead_id", json!("")),
        ("exit_code", json!(0)),
        ("commands", json!([])),
        ("waived_acceptance_checks", json!([])),
    ];
    for (key, default) in defaults {
        fields.entry(key).or_insert(default);
    }
    fields.into()
}

pub fn execution_record(record: &ExecutionRecord) -> Value {
    let files = record.produced_artifacts.iter();
    let mut value = json!(record);
    value["produced_artifacts"] = files
        .map(|path| json!({"path": path, "content_hash": null}))
        .collect();
    value
}
