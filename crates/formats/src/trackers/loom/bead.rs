//! Beads as tasks, and back.

use std::path::Path;

use cleo_model::check::{Check, OutputFile};
use cleo_model::origin::Fields;
use cleo_model::task::{Priority, TaskProfile, TaskStatus, TaskType};
use cleo_model::{Result, Span};
use serde_json::{Value, json};

use super::{BEAD, WHOLE_TASK, bead_folders};
use crate::trackers::row::{self, Row, text, texts, time};
use crate::trackers::{ForeignTask, Found, LinkKind, beads, words};

/// Loom's word on a bead. It is kept, and proves nothing here.
const ARTIFACTS: [&str; 3] = ["bead_review", "grounding", "evidence"];

pub fn read(root: &Path, mut each: impl FnMut(Found) -> Result<()>) -> Result<()> {
    let folders = bead_folders(root);
    folders.iter().zip(1..).try_for_each(|(folder, done)| {
        each(Found {
            place: folder.join(BEAD).display().to_string(),
            task: task(folder),
            progress: (done, folders.len() as u64),
        })
    })
}

fn object(file: &Path) -> Result<Fields, String> {
    let content = crate::text::read(file).and_then(|decoded| decoded.exact(file));
    serde_json::from_str(&content.map_err(|error| error.message)?)
        .map_err(|cause| format!("not a JSON object ({cause})"))
}

fn beside(folder: &Path, name: &str, row: &mut Row) -> Option<Fields> {
    let file = Some(folder.join(name)).filter(|file| file.exists())?;
    object(&file)
        .map_err(|why| row.remark(format!("{name} is left out: {why}")))
        .ok()
}

fn task(folder: &Path) -> Result<ForeignTask, String> {
    let mut row = Row::new(object(&folder.join(BEAD))?);
    let mut task = row.begin("bead_id")?;
    ["schema_name", "schema_version", "artifact_id"]
        .iter()
        .for_each(|key| row.forget(key));

    let word = row.peek("status", text);
    (task.status, task.reason) = words::status_or_blocked(word.as_deref(), "Loom");
    if word.as_deref() == Some("draft") {
        (task.status, task.reason) = (TaskStatus::Draft, None);
    }
    task.governed = true;
    task.description = row.take("requirements_md", text).unwrap_or_default();
    task.acceptance = row::items(&row.take("acceptance_criteria_md", text).unwrap_or_default());
    task.priority = row
        .map("priority", priority, priority_number)
        .unwrap_or_default();
    task.assignee = row.peek("owner", text);
    task.created_at = row.take("created_at", time);
    task.created_by = row.peek("created_by", |actor| text(&actor["name"]));
    if row.take("bead_type", text).as_deref() == Some("discovery") {
        task.kind = TaskType::Discovery;
    }
    if row.peek("execution_profile", text).as_deref() == Some("exception") {
        task.profile = TaskProfile::Exception;
    }
    let checks = |list: &Value| list.as_array()?.iter().map(check).collect();
    task.checks = row.take("acceptance_checks", checks).unwrap_or_default();
    for id in row.take("depends_on", texts).into_iter().flatten() {
        task.link(LinkKind::DependsOn, id);
    }

    for name in ARTIFACTS {
        if let Some(artifact) = beside(folder, &format!("{name}.json"), &mut row) {
            row.keep(name, artifact);
        }
    }
    if let Some(Ok(whole)) = beside(folder, WHOLE_TASK, &mut row).map(beads::task) {
        whole
            .fields
            .iter()
            .for_each(|(key, value)| row.keep(key, value.clone()));
        task = completed(task, whole);
    }
    Ok(row.end(task))
}

/// What the bead says counts, since Loom may have changed it. The rest comes from the whole task.
fn completed(bead: ForeignTask, mut whole: ForeignTask) -> ForeignTask {
    if status_word(whole.status) != status_word(bead.status) {
        (whole.status, whole.reason, whole.completed_at) = (bead.status, bead.reason, None);
    }
    if row::items(&row::as_list(&whole.acceptance)) != bead.acceptance {
        whole.acceptance = bead.acceptance;
    }
    // A check without a command has no form in Loom.
    whole.checks.retain(|check| check.command.is_none());
    whole.checks.splice(..0, bead.checks);
    whole.links.retain(|link| link.kind != LinkKind::DependsOn);
    whole.links.extend(bead.links);
    ForeignTask {
        old_id: bead.old_id,
        title: bead.title,
        description: bead.description,
        priority: bead.priority,
        profile: bead.profile,
        ..whole
    }
}

fn priority(number: &str) -> Option<Priority> {
    words::priority(&number.parse::<u8>().ok()?.checked_sub(1)?.to_string())
}

fn priority_number(priority: Priority) -> Value {
    (priority as u8 + 1).into()
}

fn status_word(status: TaskStatus) -> String {
    match status {
        TaskStatus::Cancelled => TaskStatus::Failed.to_string(),
        other => other.to_string(),
    }
}

fn check(value: &Value) -> Option<Check> {
    let output = |file: &Value| {
        Some(OutputFile {
            path: text(&file["path"])?,
            sha256: text(&file["content_hash"]["hash"]),
        })
    };
    let outputs = value["expected_outputs"].as_array().into_iter().flatten();
    let exit_code = value["expect_exit_code"].as_i64().filter(|code| *code != 0);
    Some(Check {
        directory: text(&value["cwd"]),
        timeout: text(&value["timeout_seconds"])
            .and_then(|seconds| format!("{seconds}s").parse().ok()),
        expected_exit_code: exit_code.and_then(|code| code.try_into().ok()),
        outputs: outputs.map(output).collect::<Option<_>>()?,
        ..Check::new(&text(&value["name"])?, &text(&value["command"])?)
    })
}

fn acceptance_check(check: &Check) -> Option<Value> {
    let outputs = check.outputs.iter().map(|file| {
        let hash = file
            .sha256
            .as_ref()
            .map(|hash| json!({"hash_alg": "sha256", "hash": hash}));
        json!({"path": file.path, "content_hash": hash})
    });
    Some(json!({
        "name": check.name,
        "command": check.command.as_ref()?,
        "cwd": check.directory,
        "timeout_seconds": check.timeout.map(Span::seconds),
        "expect_exit_code": check.expected_exit_code.unwrap_or(0),
        "expected_outputs": outputs.collect::<Value>(),
    }))
}

/// `kept` are the fields that came from Loom, if the task did.
pub fn bead(task: &ForeignTask, kept: &Fields) -> Value {
    let kept_or = |key: &str, own: Value| kept.get(key).cloned().unwrap_or(own);
    let fits =
        |number: &&Value| text(number).and_then(|text| priority(&text)) == Some(task.priority);
    let awaited = task
        .links
        .iter()
        .filter(|link| link.kind == LinkKind::DependsOn);
    let profile = match task.profile {
        TaskProfile::Exception => "exception",
        _ if kept
            .get("execution_profile")
            .is_some_and(|word| word == "ci-like") =>
        {
            "ci-like"
        }
        _ => "sandbox",
    };
    json!({
        "schema_name": "sdlc.bead",
        "schema_version": 1,
        "artifact_id": task.old_id,
        "created_at": task.created_at,
        // A task names its author, but not whether that was a person.
        "created_by": kept_or("created_by", json!({"kind": "system", "name": task.created_by, "email": null})),
        "links": kept_or("links", json!([])),
        "bead_id": task.old_id,
        "title": task.title,
        "bead_type": if task.kind == TaskType::Discovery { "discovery" } else { "implementation" },
        "status": status_word(task.status),
        "priority": kept.get("priority").filter(fits).cloned().unwrap_or(priority_number(task.priority)),
        "owner": task.holder().cloned().map_or(kept_or("owner", Value::Null), Value::from),
        "openspec_ref": kept.get("openspec_ref"),
        "boundary_registry_ref": kept.get("boundary_registry_ref"),
        "requirements_md": task.description,
        "acceptance_criteria_md": row::as_list(&task.acceptance),
        "context_md": kept_or("context_md", "".into()),
        "acceptance_checks": task.checks.iter().filter_map(acceptance_check).collect::<Value>(),
        "execution_profile": profile,
        "depends_on": awaited.map(|link| link.to.as_str()).collect::<Value>(),
        "max_elapsed_minutes": kept.get("max_elapsed_minutes"),
        "max_interventions": kept.get("max_interventions"),
    })
}
