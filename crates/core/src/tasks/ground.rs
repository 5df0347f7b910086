//! The grounding bundle: what the implementer of a task should read.

use cleo_model::evidence::{DecisionToRead, Grounding, SpecToRead};
use cleo_model::journal::Entity;
use cleo_model::knowledge::Topic;
use cleo_model::manifest::agent_type;
use cleo_model::spec::{Spec, SpecStatus};
use cleo_model::task::{Task, TaskType};

use super::view::OfTask;
use super::{checks, hierarchy};
use crate::decisions::governing;
use crate::knowledge::{self, Knowledge};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&GROUND];

pub const GROUND: Operation<OfTask, Grounding> = Operation::mutate(
    "tasks.ground",
    Tier::Lifecycle,
    ground,
)
.help("What to read before working on a task: decisions, specification, files, findings and checks")
.example(r#"{"taskId":"T002"}"#);

const MOST_MEMORIES: usize = 20;

fn ground(cx: &Mutation, args: OfTask) -> Result<Grounding> {
    build(cx, &cx.db.task(args.task_id)?)
}

pub fn decisions_to_read(db: &Reader, task: &Task) -> Result<Vec<DecisionToRead>> {
    let decisions = governing::decisions_of(db, task)?.into_iter();
    let to_read = decisions.map(|decision| DecisionToRead {
        unratified: decision.awaits_ratifying(),
        id: decision.id,
        title: decision.title,
        status: decision.status,
        summary: decision.summary,
        file: decision.file,
    });
    Ok(to_read.collect())
}

/// The one that it was decomposed from, else the active ones of the nearest epic that has any.
pub fn specs_of(db: &Reader, task: &Task) -> Result<Vec<Spec>> {
    let mut specs: Vec<_> = task
        .spec_id
        .map(|id| db.spec(id))
        .transpose()?
        .into_iter()
        .collect();
    specs.retain(|spec| spec.status.is_live());
    for epic in hierarchy::lineage(db, task)?
        .iter()
        .filter(|card| card.kind == TaskType::Epic)
    {
        if specs.is_empty() {
            specs.extend(
                db.specs_of_epic(epic.id)?
                    .into_iter()
                    .filter(|spec| spec.status == SpecStatus::Active),
            );
        }
    }
    Ok(specs)
}

/// Of the research of the epics above it.
pub fn findings_for(db: &Reader, task: &Task) -> Result<Vec<String>> {
    let mut entries = Vec::new();
    for epic in hierarchy::lineage(db, task)?
        .iter()
        .filter(|card| card.kind == TaskType::Epic)
    {
        entries.extend(db.manifest_of_epic(epic.id)?);
    }
    entries.retain(|entry| entry.agent_type == agent_type::RESEARCH && !entry.from_draft);
    let findings = entries.iter().flat_map(|entry| {
        let findings = entry.findings.iter();
        findings.map(|finding| format!("{}: {finding}", entry.id))
    });
    Ok(findings.collect())
}

/// Topic by topic, each with a count of what did not fit.
fn remembered(known: &Knowledge, task: TaskId) -> Vec<String> {
    let mut lines = Vec::new();
    for topic in [
        Topic::Rule,
        Topic::Memory,
        Topic::LikelyDecision,
        Topic::ClosingNote,
        Topic::Failure,
    ] {
        let prefix = match topic {
            Topic::Memory => String::new(),
            _ => format!("{}: ", topic.label()),
        };
        let shown = known.on(topic).take(MOST_MEMORIES);
        lines.extend(shown.map(|item| format!("{prefix}{}", item.line(600))));
        if let more @ 1.. = known.count(topic).saturating_sub(MOST_MEMORIES) {
            lines.push(format!("and {more} more: `cleo memory list --task {task}`"));
        }
    }
    lines
}

/// Builds the bundle from the store as it stands, and keeps it.
pub(super) fn build(cx: &Mutation, task: &Task) -> Result<Grounding> {
    let earlier_tries = cx
        .db
        .ledger(task.id)?
        .into_iter()
        .rev()
        .filter(|entry| entry.is_intervention());
    let mut memories: Vec<_> = earlier_tries
        .map(|entry| format!("{}: {}", entry.decision_type, clipped(&entry.summary, 300)))
        .collect();

    memories.extend(findings_for(cx.db, task)?);
    memories.truncate(MOST_MEMORIES);
    let known = knowledge::of_task_in_write(cx, task)?;
    let memories = [remembered(&known, task.id), memories].concat();

    let grounding = Grounding {
        uid: Uid::now_v7(),
        task_id: task.id,
        decisions: known.decisions,
        specifications: specs_of(cx.db, task)?
            .into_iter()
            .map(|spec| SpecToRead {
                id: spec.id,
                title: spec.title,
            })
            .collect(),
        files: task.files.clone(),
        memories,
        allowed_commands: checks::required(cx.db, task)?
            .into_iter()
            .filter_map(|check| check.command)
            .collect(),
        created_at: cx.now(),
    };
    cx.db.insert(&grounding)?;
    cx.log(
        Entity::Task,
        task.id,
        Event::TaskGrounded,
        json!({"bundle": grounding.uid}),
    )?;
    Ok(grounding)
}
