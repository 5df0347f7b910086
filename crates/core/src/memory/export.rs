//! Memories as JSONL, for another project, and the schemas of those lines.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cleo_formats::jsonl;
use cleo_model::memory::{Learning, LinkType, Memory, MemoryType, Pattern, SmallDecision};
use schemars::schema_for;
use serde_json::Value;

use super::read;
use crate::prelude::*;
use crate::system::files;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&EXPORT, &SCHEMA];

/// A mutation, since it writes files.
pub const EXPORT: Operation<Export, Exported> =
    Operation::mutate("memory.export", Tier::Rare, export)
        .help("Write memories as JSONL, those of one type or all")
        .example(r#"{"type":"decision","path":"decisions.jsonl"}"#);

pub const SCHEMA: Operation<SchemaOf, Value> =
    Operation::query("memory.schema", Tier::Rare, schema)
        .help("The JSON Schema of a small decision, a pattern or a learning")
        .example(r#"{"type":"learning"}"#);

params! {
    pub struct Export {
        /// A file. For all types, a path that does not end in .jsonl is a folder with a file for each.
        #[serde(alias = "output")]
        pub path: PathBuf,
        /// All unless given.
        #[serde(rename = "type")]
        pub kind: Option<MemoryType>,
    }

    pub struct SchemaOf {
        #[serde(rename = "type")]
        pub kind: MemoryType,
    }
}

results! {
    pub struct Exported {
        pub path: PathBuf,
        pub total: usize,
        /// How many each file holds.
        pub files: BTreeMap<String, usize>,
    }
}

/// One line of an export.
#[derive(Serialize, Deserialize)]
pub(super) struct Portable {
    #[serde(flatten)]
    pub memory: Memory,
    #[serde(default)]
    pub links: Vec<PortableLink>,
    /// The uid behind each short id that the line names, since short ids differ between projects.
    #[serde(default)]
    pub uids: BTreeMap<String, Uid>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PortableLink {
    pub task_id: TaskId,
    pub link_type: LinkType,
}

pub(super) fn file_in(folder: &Path, kind: MemoryType) -> PathBuf {
    folder.join(format!("{kind}s.jsonl"))
}

fn schema(_: &Query, args: SchemaOf) -> Result<Value> {
    let schema = match args.kind {
        MemoryType::Decision => schema_for!(SmallDecision),
        MemoryType::Pattern => schema_for!(Pattern),
        MemoryType::Learning => schema_for!(Learning),
    };
    Ok(schema.to_value())
}

fn export(cx: &Mutation, args: Export) -> Result<Exported> {
    let (path, types) = (&args.path, read::types(&args.kind));
    let is_jsonl = path.extension().is_some_and(|ending| ending == "jsonl");
    let targets: Vec<_> = if path.is_dir() || args.kind.is_none() && !is_jsonl {
        types
            .chunks(1)
            .map(|kind| (file_in(path, kind[0]), kind))
            .collect()
    } else {
        vec![(path.clone(), types)]
    };
    targets
        .iter()
        .try_for_each(|(file, _)| refuse_to_overwrite(file))?;

    let mut counts = BTreeMap::new();
    for (file, types) in targets {
        let all = cx.db.memories(types)?.into_iter();
        let (private, memories): (Vec<_>, Vec<_>) = all.partition(Memory::is_private);
        if !private.is_empty() {
            let ids = clipped(&joined(private.iter().map(Memory::id)), 200);
            cx.warn(format!("left out as private: {ids}"));
        }
        counts.insert(file.display().to_string(), memories.len());
        if cx.prepared.dry_run {
            continue;
        }
        files::write_with(&file, |out| {
            memories.into_iter().try_for_each(|memory| {
                let line = json!(portable(cx.db, memory)?);
                writeln!(out, "{line}").map_err(|cause| Error::file("write", &file, cause))
            })
        })?;
    }
    Ok(Exported {
        path: args.path.clone(),
        total: counts.values().sum(),
        files: counts,
    })
}

fn portable(db: &Reader, memory: Memory) -> Result<Portable> {
    let links = db.links_of_memory(memory.id())?;
    let mut tasks: Vec<_> = links.iter().map(|link| link.task_id).collect();
    match &memory {
        Memory::Decision(one) => {
            tasks.extend(one.context_epic_id.iter().chain(&one.context_task_id))
        }
        Memory::Pattern(pattern) => tasks.extend(&pattern.examples),
        Memory::Learning(_) => {}
    }

    let tasks = db.tasks_among(&tasks)?;
    let mut uids: BTreeMap<_, _> = tasks
        .iter()
        .map(|task| (task.id.to_string(), task.uid))
        .collect();
    if let Some(successor) = memory.superseded_by_id() {
        uids.insert(successor.to_string(), db.memory(successor)?.uid());
    }
    let links = links.iter().map(|link| PortableLink {
        task_id: link.task_id,
        link_type: link.link_type,
    });
    Ok(Portable {
        memory,
        links: links.collect(),
        uids,
    })
}

/// Only an earlier export of memories is replaced.
fn refuse_to_overwrite(file: &Path) -> Result<()> {
    if !file.exists() {
        return Ok(());
    }
    jsonl::each_line(file, |line| {
        line.parse::<Portable>().map(drop).map_err(|_| {
            Code::FileError
                .because(format!(
                    "{} exists, and is no export of memories",
                    file.display()
                ))
                .fix("name another file, or remove that one first")
        })
    })
}
