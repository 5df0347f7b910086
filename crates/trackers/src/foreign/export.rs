//! The tasks in beads' layout and in Loom's.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use cleo_core::interchange::report::Exported;
use cleo_core::prelude::*;
use cleo_core::system::files;
use cleo_formats::trackers::{ForeignLink, ForeignNote, ForeignTask, LinkKind, beads, loom};
use cleo_model::ledger;
use cleo_model::origin::UNLINKED;
use cleo_model::origin::{Fields, Original, Source};
use cleo_model::task::Task;

use super::kept::{self, REPEATED};

pub(super) fn to_beads(cx: &Query, path: &Path) -> Result<Exported> {
    let file = match path.is_dir() {
        true if path.ends_with(".beads") => path.join("issues.jsonl"),
        true => path.join(".beads/issues.jsonl"),
        false => path.to_owned(),
    };
    let memories = refuse_to_erase(cx.db, &file)?;
    let old_ids = beads_ids(cx.db)?;
    let name =
        |id| (old_ids.get(&id).cloned()).unwrap_or_else(|| format!("cleo-{id}").to_lowercase());

    let kinds = files::write_with(&file, |out| {
        let kinds = each_task(cx, name, |mut row, id, original| {
            match original {
                Some(mut original) if old_ids.contains_key(&id) => {
                    (row.uid, row.wanted_id) = (None, None);
                    row.links.extend(kept::unlinked(&original));
                    (original.fields).retain(|key, _| key != UNLINKED && key != REPEATED);
                    row.fields = original.fields;
                }
                other => row.fields = under_new_id(other),
            }
            write_line(out, &file, &beads::issue(&row))
        })?;
        (memories.iter()).try_for_each(|memory| write_line(out, &file, memory))?;
        Ok(kinds)
    })?;
    Ok(exported(Source::Beads, file, kinds))
}

/// A file that teammates add to must not be replaced from a store that has not seen their work.
/// Gives the memories in it, which are written again.
fn refuse_to_erase(db: &Reader, file: &Path) -> Result<Vec<beads::Memory>> {
    if !file.exists() {
        return Ok(Vec::new());
    }
    beads::read(file, |found| {
        let Some(row) = found.task.ok().filter(|row| !row.deleted) else {
            return Ok(());
        };
        let is_own = row
            .uid
            .map(|uid| db.task_by_uid(uid))
            .transpose()?
            .flatten()
            .is_some();
        if is_own || !db.aliases_named(&row.old_id)?.is_empty() {
            return Ok(());
        }
        Err(Code::ValidationError
            .because(format!(
                "{} holds {:.100}, which is not in this project, and the export would erase it",
                found.place, row.old_id
            ))
            .fix("`cleo import` the file first, or export to another"))
    })
}

/// The ids that tasks had in beads. Of two that had the same, the earlier keeps it.
fn beads_ids(db: &Reader) -> Result<HashMap<TaskId, String>> {
    let mut by_uid = HashMap::new();
    db.each(|original: Original| {
        let old_id = original.old_id.filter(|_| original.source == Source::Beads);
        by_uid.extend(old_id.map(|old_id| (original.uid, old_id)));
        Ok(())
    })?;
    let mut ids = BTreeMap::new();
    db.each(|task: Task| {
        ids.extend(by_uid.remove(&task.uid).map(|old_id| (task.id, old_id)));
        Ok(())
    })?;
    // Ids of our own making follow the task's present number, or they could clash with a new task's.
    let is_ours = |old_id: &str| {
        old_id
            .strip_prefix("cleo-t")
            .is_some_and(|rest| rest.parse::<u32>().is_ok())
    };
    let mut used = HashSet::new();
    let free = ids
        .into_iter()
        .filter(|(_, old_id)| !is_ours(old_id) && used.insert(old_id.to_lowercase()));
    Ok(free.collect())
}

/// What is kept beside a task that goes by an id of ours. beads has `metadata` for another tool's fields.
fn under_new_id(original: Option<Original>) -> Fields {
    match original.filter(|original| !original.fields.is_empty()) {
        Some(mut original) if original.source == Source::Beads => {
            // These name the task by its old id.
            (original.fields)
                .retain(|key, _| !["dependencies", UNLINKED, REPEATED].contains(&key.as_str()));
            original.fields
        }
        Some(original) => Fields::from_iter([("metadata".into(), json!({"imported": original}))]),
        None => Fields::new(),
    }
}

pub(super) fn to_loom(cx: &Query, root: &Path) -> Result<Exported> {
    let parts = [loom::RUNS, loom::LEDGER];
    if let Some(there) = parts
        .iter()
        .map(|part| root.join(part))
        .find(|part| part.exists())
    {
        return Err(Code::ValidationError
            .because(format!(
                "{} exists, and Loom's history is never replaced",
                there.display()
            ))
            .fix("export to a new folder"));
    }
    // Written out of sight, so that nothing shows under its own name until all is whole.
    let failed = |cause| Error::file("write", root, cause);
    let draft = fs::create_dir_all(root).and_then(|()| tempfile::tempdir_in(root));
    let draft = draft.map_err(failed)?;
    let kinds = files::write_with(&draft.path().join(loom::JOURNAL), |journal| {
        files::write_with(&draft.path().join(loom::LEDGER), |entries| {
            write_beads(cx, draft.path(), journal, entries)
        })
    })?;

    for part in parts {
        fs::rename(draft.path().join(part), root.join(part)).map_err(failed)?;
    }
    Ok(exported(Source::Loom, root.to_owned(), kinds))
}

fn write_beads(
    cx: &Query,
    root: &Path,
    journal: &mut dyn Write,
    entries: &mut dyn Write,
) -> Result<BTreeMap<String, usize>> {
    let mut history = 0;
    let mut kinds = each_task(cx, ledger::bead_id, |mut row, id, original| {
        let mut from_loom = Fields::new();
        match original {
            Some(original) if original.source == Source::Loom => from_loom = original.fields,
            other => row.fields = under_new_id(other),
        }
        let folder = root.join(loom::RUNS).join(&row.old_id);
        let contents = [
            (loom::BEAD, loom::bead(&row, &from_loom)),
            (loom::WHOLE_TASK, beads::issue(&row).into()),
        ];
        let written = fs::create_dir(&folder).and_then(|()| {
            (contents.iter())
                .try_for_each(|(name, json)| fs::write(folder.join(name), format!("{json:#}\n")))
        });
        written.map_err(|cause| Error::file("write", root, cause))?;

        let (ledger, records) = (cx.db.ledger(id)?, cx.db.execution_records(id)?);
        history += ledger.len() + records.len();
        ledger
            .iter()
            .try_for_each(|entry| write_line(entries, root, entry))?;
        (records.iter())
            .try_for_each(|record| write_line(journal, root, &loom::execution_record(record)))
    })?;
    kinds.insert("history".into(), history);
    Ok(kinds)
}

/// Gives each task in order, under the ids that `name` makes, and counts what it gave.
fn each_task(
    cx: &Query,
    name: impl Fn(TaskId) -> String,
    mut each: impl FnMut(ForeignTask, TaskId, Option<Original>) -> Result<()>,
) -> Result<BTreeMap<String, usize>> {
    let db = cx.db;
    let all: u32 = db.task_counts()?.iter().map(|(_, count)| count).sum();
    let (mut tasks, mut links, mut notes, mut last) = (0, 0, 0, None);
    loop {
        let page = db.tasks_after(last)?;
        let ids: Vec<_> = page.iter().map(|task| task.id).collect();
        last = ids.last().copied();
        if last.is_none() {
            let kinds = [("tasks", tasks), ("links", links), ("notes", notes)];
            return Ok(kinds
                .into_iter()
                .map(|(kind, count)| (kind.into(), count))
                .collect());
        }

        let parents = page
            .iter()
            .filter_map(|task| Some((task.id, LinkKind::ChildOf, task.parent?)));
        let dependencies = db.dependencies_of(&ids)?.into_iter();
        let relations = db.relations(&ids)?.into_iter();
        let mut edges = HashMap::<_, Vec<_>>::new();
        for (id, kind, other) in parents
            .chain(dependencies.map(|(id, on)| (id, LinkKind::DependsOn, on)))
            .chain(relations.map(|edge| (edge.task_id, edge.kind.into(), edge.other_id)))
        {
            edges.entry(id).or_default().push(ForeignLink {
                kind,
                to: name(other),
            });
        }

        for task in page {
            let (id, original) = (task.id, db.original(task.uid)?);
            let row = row_of(db, task, name(id), edges.remove(&id).unwrap_or_default())?;
            (tasks, links, notes) = (tasks + 1, links + row.links.len(), notes + row.notes.len());
            each(row, id, original)?;
        }
        (cx.caller.progress)("writing tasks", tasks as u64, all.into());
    }
}

fn row_of(db: &Reader, task: Task, name: String, links: Vec<ForeignLink>) -> Result<ForeignTask> {
    let notes = db.notes(task.id)?.into_iter().map(|note| ForeignNote {
        text: note.text,
        author: Some(note.author),
        created_at: Some(note.created_at),
    });
    Ok(ForeignTask {
        wanted_id: Some(task.id),
        uid: Some(task.uid),
        description: task.description,
        kind: task.kind,
        status: task.status,
        reason: task.reason,
        priority: task.priority,
        size: task.size,
        labels: task.labels,
        files: task.files,
        acceptance: task.acceptance,
        checks: task.checks,
        governed: task.governed,
        profile: task.profile,
        claimant: task.claimed_by.filter(|_| !task.status.is_terminal()),
        assignee: task.assignee,
        not_before: task.not_before,
        notes: notes.collect(),
        links,
        created_by: Some(task.created_by),
        created_at: Some(task.created_at),
        updated_at: Some(task.updated_at),
        started_at: task.started_at,
        completed_at: task.completed_at,
        ..ForeignTask::new(name, task.title)
    })
}

fn exported(to: Source, path: PathBuf, kinds: BTreeMap<String, usize>) -> Exported {
    let records = ["tasks", "history"]
        .iter()
        .filter_map(|kind| kinds.get(*kind))
        .sum();
    Exported {
        to,
        path,
        records,
        kinds,
    }
}

fn write_line(out: &mut dyn Write, place: &Path, record: &impl Serialize) -> Result<()> {
    let written = serde_json::to_writer(&mut *out, record).map_err(Into::into);
    (written.and_then(|()| out.write_all(b"\n")))
        .map_err(|cause| Error::file("write", place, cause))
}
