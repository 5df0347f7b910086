//! Manifest lines become manifest entries. Unlike a new entry, an old one advances no stage.

use std::collections::HashMap;
use std::path::Path;

use cleo_core::memory::manifest::epic_over;
use cleo_core::prelude::*;
use cleo_formats::legacy::manifest;
use cleo_model::journal::Entity;
use cleo_model::manifest::ManifestEntry;
use cleo_model::origin::{Alias, Source};

use super::known::Known;
use super::lines::{self, Beside};
use super::tally::Reading;

pub(super) fn take(reading: &mut Reading, known: &Known) -> Result<()> {
    let (cx, path) = (reading.cx, &reading.file.path);
    let folder = Path::new(path).parent().unwrap_or(Path::new(""));
    let mut tried = HashMap::new();

    lines::each_new::<ManifestEntry>(reading, |line| {
        let mut old = manifest::entry(line.fields);
        let mut find_task = |field: &str, old_id: Option<String>| {
            let task = known.task(old_id.as_deref()?);
            if task.is_none() {
                old.rest.entry(field).or_insert(old_id.into());
            }
            task
        };
        let (epic, task) = (find_task("epic", old.epic), find_task("task", old.task));
        let labels = |old: Vec<String>| old.iter().map(|id| known.task_label(id)).collect();

        let entry = ManifestEntry {
            id: cx.db.next_id::<ManifestEntry, _>()?,
            uid: line.uid,
            title: old.title,
            file: from_root(cx, folder, old.file.unwrap_or_default()),
            date: old.date.unwrap_or_else(|| line.at.date()),
            status: old.status,
            agent_type: old.agent_type,
            epic_id: match (epic, task) {
                (None, Some(task)) => epic_over(cx.db, task)?,
                _ => epic,
            },
            task_id: task,
            topics: old.topics,
            findings: old.findings,
            actionable: old.actionable,
            needs_followup: labels(old.needs_followup),
            linked_tasks: labels(old.linked_tasks),
            consensus: None,
            from_draft: false,
            created_by: old.author.unwrap_or_else(|| Source::Legacy.to_string()),
            created_at: line.at,
        };
        cx.create(&entry, Event::RecordImported, json!({"title": entry.title}))?;

        let alias = old
            .id
            .as_deref()
            .map(|id| free_alias(cx.db, id, &mut tried))
            .transpose()?;
        if let Some(alias) = &alias {
            cx.db
                .insert_if_new(&Alias::new(alias, Entity::Manifest, entry.uid))?;
        }
        if alias != old.id {
            old.rest.insert("id".into(), old.id.into());
        }
        Ok(Beside {
            old_id: alias,
            fields: old.rest,
        })
    })
}

/// Agents wrote some paths from the project's root, and some from the manifest's folder.
fn from_root(cx: &Query, folder: &Path, file: String) -> String {
    let (root, beside) = (&cx.project.root, folder.join(&file));
    match !root.join(&file).exists() && root.join(&beside).exists() {
        true => beside.display().to_string(),
        false => file,
    }
}

/// The first entry with an id keeps it. Later ones get `id-2`, `id-3` and so on.
fn free_alias(db: &Reader, old_id: &str, tried: &mut HashMap<String, u32>) -> Result<String> {
    let count = tried.entry(old_id.to_owned()).or_default();
    loop {
        *count += 1;
        let alias = match *count {
            1 => old_id.to_owned(),
            repeat => format!("{old_id}-{repeat}"),
        };
        let holders = db.aliases_named(&alias)?;
        if holders.iter().all(|held| held.entity != Entity::Manifest) {
            return Ok(alias);
        }
    }
}
