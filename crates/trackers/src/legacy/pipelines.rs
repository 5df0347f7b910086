//! An epic's old stages arrive as they were, in or out of order, and open no gate of a person's.

use std::path::Path;

use cleo_core::pipeline::stages;
use cleo_core::prelude::*;
use cleo_formats::legacy;
use cleo_formats::legacy::stages::{self as old, StageEntry};
use cleo_model::gate::{Enforcement, GateResult, GateStatus};
use cleo_model::journal::Entity;
use cleo_model::origin::{Fields, Original, Source};
use cleo_model::pipeline::{
    Pipeline, PipelineStatus, Profile, Stage, StageStatus, StageTransition,
};
use cleo_model::task::{Task, TaskStatus};
use cleo_model::{Keyword, digest};

use super::history::past_entry;
use super::known::{Known, task_id};
use super::tally::{Outcome, Reading};

const REASON: &str = "migrated from the first CLEO, with no gate checked";

pub(super) fn take(reading: &mut Reading, known: &Known) -> Result<()> {
    let (cx, path) = (reading.cx, &reading.file.path);
    let (old_id, document, old) = match read(reading) {
        Ok(read) => read,
        Err(error) => {
            reading.leave(&error);
            return Ok(());
        }
    };
    let (uid, label) = (
        uid_of(old_id, "pipeline"),
        known.task_label(&old_id.to_string()),
    );
    let has_changed = record_history(reading, uid, &label, document, &old.entries)?;

    let mut why = "is in no task file";
    if let Some(epic) = known.task(&old_id.to_string()) {
        let (epic, stored) = (cx.db.task(epic)?, cx.db.pipeline(epic)?);
        if may_govern(cx, &epic, &stored, uid)? {
            return match stored {
                Some(_) if !has_changed => Ok(()),
                Some(stored) => attach(cx, &epic, stored, &old.entries),
                None => attach(cx, &epic, begun(cx, uid, epic.id, &old), &old.entries),
            };
        }
        why = "goes by this store's own stages and decisions";
    }
    if !has_changed {
        return Ok(());
    }

    cx.warn(format!(
        "{path}: {old_id} {why}, so these stages are kept as history only; `cleo audit list {label}` shows them"
    ));
    let mut pipeline = begun(cx, uid_of(old_id, "detached"), old_id, &old);
    let named = apply(&mut pipeline, &old.entries);
    cx.db.put_detached_pipeline(&pipeline, &named)
}

/// Journals each entry that is new or changed, keeps the document, and says whether there was news.
fn record_history(
    reading: &mut Reading,
    uid: Uid,
    label: &str,
    document: Fields,
    entries: &[StageEntry],
) -> Result<bool> {
    let cx = reading.cx;
    let earlier = cx.db.original(uid)?;
    let before = earlier.as_ref().map(|earlier| old::stages(&earlier.fields));
    let before = before.map_or(Vec::new(), |before| before.entries);

    let mut has_news = earlier.is_none();
    for entry in entries {
        let outcome = match before.iter().find(|was| was.name == entry.name) {
            Some(was) if was.written == entry.written => Outcome::Unchanged,
            Some(_) => Outcome::Updated,
            None => Outcome::Added,
        };
        reading.count(outcome);
        if outcome != Outcome::Unchanged {
            has_news = true;
            cx.db.append(past_entry(
                Entity::Pipeline,
                label.to_owned(),
                "legacy_stage".into(),
                json!({&entry.name: entry.written}),
                entry.at().unwrap_or(cx.now()),
            ))?;
        }
    }

    let original = Original {
        uid,
        source: Source::Legacy,
        old_id: None,
        digest: digest::of_json(&document),
        fields: document,
    };
    match earlier {
        None => cx.db.insert(&original)?,
        Some(_) if has_news => cx.db.update(&original)?,
        Some(_) => {}
    }
    Ok(has_news)
}

fn uid_of(epic: TaskId, role: &str) -> Uid {
    Source::Legacy.uid_of(&format!("{role}:{epic}"), Timestamp::from_millis(0))
}

fn read(reading: &Reading) -> Result<(TaskId, Fields, old::Stages)> {
    let path = &reading.file.path;
    let document = legacy::document(&reading.cx.project.root, reading.file)?;
    let old = old::stages(&document);

    let folder = Path::new(path).parent().and_then(Path::file_name);
    let folder = folder.map(|name| name.to_string_lossy());
    let epic = (old.epic.as_deref().and_then(task_id))
        .or_else(|| TaskId::named_in(&folder?).next())
        .ok_or_else(|| {
            Code::InvalidInput
                .because(format!("{path} names no epic"))
                .fix("give it an epicId like T001, and run `cleo migrate` again")
        })?;
    Ok((epic, document, old))
}

/// Once a person has decided for the epic, old stages could carry it past the gates that are left.
fn may_govern(cx: &Query, epic: &Task, stored: &Option<Pipeline>, uid: Uid) -> Result<bool> {
    let is_ours =
        |stored: &Pipeline| stored.uid == uid && !stored.status_of(Stage::Adr).is_passed();
    let is_decided = stages::artifacts(cx.db, epic.id)?
        .approved_decision
        .is_some();
    Ok(stored.as_ref().is_none_or(is_ours) && !is_decided)
}

fn begun(cx: &Query, uid: Uid, epic: TaskId, old: &old::Stages) -> Pipeline {
    let stages = || (old.entries.iter()).filter_map(|entry| Stage::parse(&entry.name).ok());
    let fits = |profile: &Profile| stages().all(|stage| profile.stages().contains(&stage));
    let profile = Profile::ALL.iter().copied().find(fits).unwrap_or_default();

    let times = old.entries.iter().filter_map(StageEntry::at);
    let created_at = times.chain(old.created_at).min().unwrap_or(cx.now());
    Pipeline::new(uid, epic, profile, created_at)
}

/// Returns the stages that the entries name. Only a person here passes the decision stage.
fn apply(pipeline: &mut Pipeline, entries: &[StageEntry]) -> Vec<Stage> {
    let mut named = Vec::new();
    for entry in entries {
        let state = Stage::parse(&entry.name).and_then(|stage| pipeline.stage_mut(stage));
        let Ok(state) = state else { continue };
        named.push(state.stage);

        let moves_back = state.status != entry.status && !state.status.can_become(entry.status);
        if state.stage != Stage::Adr && !moves_back {
            state.status = entry.status;
            state.started_at = entry.started_at.or(state.started_at);
            state.completed_at = entry.completed_at.or(state.completed_at);
            for artifact in &entry.artifacts {
                if !state.artifacts.contains(artifact) {
                    state.artifacts.push(artifact.clone());
                }
            }
            pipeline.updated_at = pipeline.updated_at.max(entry.at());
        }
    }
    named
}

fn attach(
    cx: &Mutation,
    epic: &Task,
    mut pipeline: Pipeline,
    entries: &[StageEntry],
) -> Result<()> {
    let before = pipeline.clone();
    let named = apply(&mut pipeline, entries);
    pipeline.status = match epic.status {
        _ if pipeline.status != PipelineStatus::Active => pipeline.status,
        TaskStatus::Done => PipelineStatus::Completed,
        ended if ended.is_terminal() => PipelineStatus::Cancelled,
        _ => PipelineStatus::Active,
    };
    cx.db.put_stages(&pipeline, &named)?;

    for state in &pipeline.stages {
        let from_status = before.status_of(state.stage);
        if from_status == state.status {
            continue;
        }
        let created_at = (state.completed_at.or(state.started_at)).unwrap_or(cx.now());
        cx.db.insert(&StageTransition {
            pipeline_uid: pipeline.uid,
            from_stage: None,
            to_stage: state.stage,
            from_status: Some(from_status),
            to_status: state.status,
            reason: Some(REASON.into()),
            triggered_by: Some(Source::Legacy.to_string()),
            created_at,
        })?;
        if state.status != StageStatus::Skipped {
            cx.db.insert(&GateResult {
                pipeline_uid: pipeline.uid,
                stage: state.stage,
                status: GateStatus::Warn,
                mode: Enforcement::Off,
                missing: Vec::new(),
                message: Some(REASON.into()),
                created_at,
            })?;
        }
    }

    if pipeline.is_running() {
        cx.warn(format!(
            "{} is open and has no accepted decision, so its tasks wait; `cleo status {}` shows the next step",
            epic.name(),
            epic.id
        ));
    }
    cx.journal(&pipeline, Event::RecordImported, json!({"reason": REASON}))
}
