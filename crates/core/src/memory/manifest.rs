//! Manifest entries: research and the other documents that agents produce.

use cleo_model::manifest::{ManifestEntry, ManifestStatus, agent_type};
use cleo_model::origin::Original;
use cleo_model::pipeline::{Stage, StageEvidenceType};
use cleo_model::task::TaskType;
use cleo_store::ManifestFilter;

use crate::calling::notify;
use crate::pipeline::stages;
use crate::prelude::*;
use crate::tasks::hierarchy;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&ADD, &LIST, &SHOW];

pub const ADD: Operation<Add, ManifestEntry> = Operation::mutate("memory.manifest.add", Tier::Lifecycle, add)
    .help("Record research or another document; complete research completes the epic's first stage")
    .example(r#"{"title":"Storage options","file":"notes/storage.md","agentType":"research","epicId":"T001"}"#);

pub const LIST: Operation<List, Page<ManifestEntry>> =
    Operation::query("memory.manifest.list", Tier::Lifecycle, list)
        .help("Manifest entries, by epic, task, type, status or topic")
        .example(r#"{"epicId":"T001","agentType":"research"}"#);

pub const SHOW: Operation<Show, ManifestDetail> =
    Operation::query("memory.manifest.show", Tier::Lifecycle, show)
        .help("One manifest entry; for a consensus, with its votes")
        .example(r#"{"manifestId":"M001"}"#);

params! {
    pub struct Add {
        pub title: String,
        /// The document, from the project root.
        pub file: String,
        /// research, analysis, specification, decision, contribution, or any other word.
        pub agent_type: String,
        pub epic_id: Option<TaskId>,
        pub task_id: Option<TaskId>,
        #[serde(default)]
        pub topics: Vec<String>,
        #[serde(default)]
        pub findings: Vec<String>,
        pub status: Option<ManifestStatus>,
        #[serde(default)]
        pub actionable: bool,
        #[serde(default)]
        pub needs_followup: Vec<String>,
        #[serde(default)]
        pub linked_tasks: Vec<TaskId>,
    }

    pub struct List {
        pub epic_id: Option<TaskId>,
        pub task_id: Option<TaskId>,
        pub agent_type: Option<String>,
        pub status: Option<ManifestStatus>,
        pub topic: Option<String>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct Show {
        #[serde(alias = "id")]
        pub manifest_id: ManifestId,
    }
}

results! {
    pub struct ManifestDetail {
        #[serde(flatten)]
        pub entry: ManifestEntry,
        /// Where another tool wrote it: its id there, and the fields that have no place here.
        pub original: Option<Original>,
    }
}

/// The next entry: complete, and with nothing optional yet.
pub(crate) fn entry(
    cx: &Query,
    title: String,
    agent_type: &str,
    epic_id: Option<TaskId>,
) -> Result<ManifestEntry> {
    Ok(ManifestEntry {
        id: cx.db.next_id::<ManifestEntry, _>()?,
        uid: Uid::now_v7(),
        title,
        file: String::new(),
        date: cx.now().date(),
        status: ManifestStatus::Complete,
        agent_type: agent_type.to_owned(),
        epic_id,
        task_id: None,
        topics: Vec::new(),
        findings: Vec::new(),
        actionable: false,
        needs_followup: Vec::new(),
        linked_tasks: Vec::new(),
        consensus: None,
        from_draft: false,
        created_by: cx.caller_name(),
        created_at: cx.now(),
    })
}

pub(crate) fn create(cx: &Mutation, entry: &ManifestEntry) -> Result<()> {
    cx.create(entry, Event::ManifestAdded, json!({"title": entry.title}))
}

/// Stores the entry as an output of its epic's stage. Research and a consensus advance theirs.
pub(crate) fn file_under_stage(cx: &Mutation, entry: &ManifestEntry) -> Result<()> {
    notify(|observer| observer.on_entry(cx, entry))?;
    let Some(epic) = entry.epic_id else {
        return create(cx, entry);
    };
    let own_stage = match entry.agent_type.as_str() {
        agent_type::RESEARCH => Some(Stage::Research),
        agent_type::ANALYSIS => Some(Stage::Consensus),
        _ => None,
    };

    // A pipeline would freeze the tasks that the epic has already.
    if own_stage == Some(Stage::Research)
        && cx.db.pipeline(epic)?.is_none()
        && !cx.db.child_cards(&[epic])?.is_empty()
    {
        return create(cx, entry);
    }

    if let Some(stage) = own_stage {
        let mut pipeline = stages::pipeline_of(cx, epic, None)?;
        stages::advance_by(cx, &mut pipeline, stage, entry)?;
    } else if let Some(mut pipeline) = cx.db.pipeline(epic)? {
        // Any other document, a contribution among them, is a record on the stage in hand.
        let stage = pipeline.current_stage().unwrap_or(Stage::Release);
        stages::attach(
            cx,
            &mut pipeline,
            stage,
            StageEvidenceType::Artifact,
            entry.id,
            &entry.title,
        )?;
    }
    create(cx, entry)
}

/// The task itself if it is an epic, else the nearest above it.
pub fn epic_over(db: &Reader, task: TaskId) -> Result<Option<TaskId>> {
    let lineage = hierarchy::lineage(db, &db.task(task)?)?;
    let epic = lineage.iter().find(|card| card.kind == TaskType::Epic);
    Ok(epic.map(|card| card.id))
}

fn add(cx: &Mutation, args: Add) -> Result<ManifestEntry> {
    let mut epic = args
        .epic_id
        .map(|epic| hierarchy::epic(cx.db, epic).map(|epic| epic.id))
        .transpose()?;
    if let Some(task) = args.task_id {
        epic = epic.or(epic_over(cx.db, task)?);
    }
    let linked = args
        .linked_tasks
        .iter()
        .map(|task| cx.db.task(*task).map(|task| task.id.to_string()));

    let kind = limits::line("agentType", &args.agent_type)?.to_lowercase();
    let entry = ManifestEntry {
        file: limits::line("file", &args.file)?,
        status: args.status.unwrap_or(ManifestStatus::Complete),
        task_id: args.task_id,
        topics: limits::lines("topics", &args.topics)?,
        findings: limits::lines("findings", &args.findings)?,
        actionable: args.actionable,
        needs_followup: limits::lines("needsFollowup", &args.needs_followup)?,
        linked_tasks: linked.collect::<Result<_>>()?,
        ..entry(cx, limits::line("title", &args.title)?, &kind, epic)?
    };
    if !entry.file.contains("://") && !cx.project.root.join(&entry.file).exists() {
        cx.warn(format!(
            "there is no file {} in the project yet",
            entry.file
        ));
    }
    file_under_stage(cx, &entry)?;
    Ok(entry)
}

fn list(cx: &Query, args: List) -> Result<Page<ManifestEntry>> {
    for task in [args.epic_id, args.task_id].into_iter().flatten() {
        cx.db.task(task)?;
    }
    let window = window(args.limit, args.offset)?;
    let filter = ManifestFilter {
        epic: args.epic_id,
        task: args.task_id,
        agent_type: args.agent_type.map(|kind| kind.to_lowercase()),
        status: args.status,
        topic: args.topic,
    };
    Ok(Page::found(cx.db.manifest(&filter, window)?, window))
}

fn show(cx: &Query, args: Show) -> Result<ManifestDetail> {
    let entry = cx.db.manifest_entry(args.manifest_id)?;
    Ok(ManifestDetail {
        original: cx.db.original(entry.uid)?,
        entry,
    })
}
