//! Making tasks.

use cleo_model::check::{self, Check};
use cleo_model::decision::DecisionStatus;
use cleo_model::nexus::Anywhere;
use cleo_model::task::{
    Priority, Protocol, RelationType, Size, Task, TaskProfile, TaskStatus, TaskType,
};

use super::view::{TaskView, view};
use super::{hierarchy, near, relate, review};
use crate::admit::{cycles, governance};
use crate::decisions::governing;
use crate::prelude::*;
use crate::project::locate;
use crate::remote::{self, links};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&ADD, &BUG];

pub const ADD: Operation<Add, TaskView> = Operation::mutate("tasks.add", Tier::Everyday, add)
    .glancing()
    .help("Add an epic, task, subtask, bug or discovery task")
    .example(r#"{"title":"Add the index","parent":"T001","depends":["T002"]}"#);

pub const BUG: Operation<Bug, TaskView> = Operation::mutate("tasks.bug", Tier::Lifecycle, bug)
    .glancing()
    .help("Report a bug, with a severity from P0 to P3")
    .example(r#"{"title":"Crash on empty input","severity":"P1"}"#);

params! {
    #[derive(Default)]
    pub struct Add {
        pub title: String,
        pub description: Option<String>,
        #[serde(rename = "type")]
        pub kind: Option<TaskType>,
        pub parent: Option<TaskId>,
        /// Also another project's, like api:T012.
        #[serde(default)]
        pub depends: Vec<Anywhere<TaskId>>,
        /// Only in a list of new tasks: earlier ones that this depends on, counted from 1.
        #[serde(default)]
        pub after: Vec<usize>,
        #[serde(default)]
        pub labels: Vec<String>,
        /// From the project root.
        #[serde(default)]
        pub files: Vec<String>,
        pub priority: Option<Priority>,
        pub assignee: Option<String>,
        /// It is not ready before this date.
        pub not_before: Option<Date>,
        /// On a governed task, this and its checks are its review.
        pub size: Option<Size>,
        #[serde(default)]
        pub acceptance: Vec<String>,
        /// It must be proved by its checks and approved by a person.
        pub governed: Option<bool>,
        #[serde(default)]
        pub checks: Vec<Check>,
        /// Accepted decisions that it implements; also another project's, like platform:ADR-004.
        #[serde(default)]
        pub decisions: Vec<Anywhere<DecisionId>>,
        /// The task that it was split from or discovered in.
        pub spawned_from: Option<TaskId>,
        pub protocol: Option<Protocol>,
        pub profile: Option<TaskProfile>,
        #[serde(skip)]
        pub spec_id: Option<SpecId>,
    }

    pub struct Bug {
        pub title: String,
        /// P0 (critical) to P3 (low); P2 unless given.
        pub severity: Option<Priority>,
        pub description: Option<String>,
        pub parent: Option<TaskId>,
        #[serde(default)]
        pub files: Vec<String>,
    }
}

impl Add {
    pub fn titled(title: &str) -> Self {
        Self {
            title: title.to_owned(),
            ..Self::default()
        }
    }
}

fn add(cx: &Mutation, mut args: Add) -> Result<TaskView> {
    if let (Some(origin), None) = (args.spawned_from, args.parent) {
        let (origin, kind) = (cx.db.task(origin)?, args.kind.unwrap_or_default());
        args.parent = cx.rules().gate_left_behind(&origin, kind, None)?;
        if let Some(epic) = args.parent {
            cx.warn(format!(
                "it goes under {epic}, and waits like {} until that reaches implementation",
                origin.id
            ));
        }
    }
    near::warn(cx, &args)?;
    view(cx.db, create(cx, args)?)
}

fn bug(cx: &Mutation, args: Bug) -> Result<TaskView> {
    let Bug {
        title,
        severity,
        description,
        parent,
        files,
    } = args;
    add(
        cx,
        Add {
            title,
            description,
            parent,
            files,
            kind: Some(TaskType::Bug),
            priority: severity,
            ..Add::default()
        },
    )
}

/// Makes a list of tasks, each after `adjust`, with `after` turned into dependencies.
pub(crate) fn create_all(
    cx: &Mutation,
    drafts: Vec<Add>,
    adjust: impl Fn(&mut Add),
) -> Result<Vec<Task>> {
    limits::count("tasks", drafts.len())?;
    let mut tasks: Vec<Task> = Vec::new();
    for (mut draft, place) in drafts.into_iter().zip(1..) {
        for earlier in std::mem::take(&mut draft.after) {
            let earlier = earlier.checked_sub(1).and_then(|index| tasks.get(index)).ok_or_else(|| {
                Code::InvalidInput
                    .because(format!("task {place} of the list comes after {earlier}, which is not an earlier one"))
                    .fix("count from 1, and list a task after those that it needs")
            })?;
            draft.depends.push(Anywhere::Here(earlier.id));
        }
        adjust(&mut draft);
        let admitted = create(cx, draft).and_then(|task| cx.admit().map(|()| task));
        tasks.push(admitted.map_err(|error| error.within(format!("task {place} of the list")))?);
    }
    Ok(tasks)
}

pub(crate) fn create(cx: &Mutation, args: Add) -> Result<Task> {
    if !args.after.is_empty() {
        return Err(Code::InvalidInput
            .because("`after` counts places in a list of new tasks")
            .fix("name tasks by id, under depends"));
    }
    limits::count("depends", args.depends.len())?;
    args.depends
        .iter()
        .filter_map(Anywhere::here)
        .try_for_each(|on| require_dependency(cx.db, on))?;
    if let Some(parent) = args.parent {
        hierarchy::parent(cx.db, parent)?;
    }
    let origin = args
        .spawned_from
        .map(|origin| cx.db.task(origin))
        .transpose()?;
    let sources = args.parent.into_iter().chain(args.spawned_from);
    let must_be_governed = governance::is_due(cx.db, args.kind.unwrap_or_default(), sources)?;

    let mut task = new_task(cx, &args, must_be_governed || args.governed == Some(true))?;
    if must_be_governed && args.governed == Some(false) {
        cx.warn(format!("{0} inherits being governed; only a person can clear that, with `cleo update {0} --plain`", task.id));
    }
    cx.create(&task, Event::TaskCreated, json!({"title": task.title}))?;

    for on in args.depends.iter().filter_map(Anywhere::there) {
        links::depend(cx, task.id, on)?;
    }
    for on in args.depends.iter().filter_map(Anywhere::here) {
        // Only through a parent can anything wait for a task that did not exist a moment ago.
        if task.parent.is_some() {
            remote::cycles::check_edge_here(cx.db, &cycles::waits_of_dependency((task.id, on)))?;
        }
        cx.db.add_dependency(task.id, on)?;
    }
    for decision in &args.decisions {
        implement(cx, task.id, decision)?;
    }
    if !task.files.is_empty() {
        governing::pin(cx, task.id, &task)?;
    }
    governing::inherit_flags(cx, &task, task.parent)?;
    if let Some(origin) = origin {
        relate::add_relation(cx, &task, RelationType::SpawnedFrom, &origin)?;
    }

    let effort = task
        .size
        .or((task.kind == TaskType::Discovery).then_some(Size::Small));
    if let Some(effort) = effort.filter(|_| task.needs_proof()) {
        review::review_new(cx, &mut task, effort)?;
    }
    Ok(task)
}

fn new_task(cx: &Query, args: &Add, governed: bool) -> Result<Task> {
    check::validate(&args.checks)?;
    let mut task = Task {
        id: cx.db.next_id::<Task, _>()?,
        uid: Uid::now_v7(),
        title: limits::line("title", &args.title)?,
        kind: args.kind.unwrap_or_default(),
        status: TaskStatus::Ready,
        reason: None,
        blocked_from: None,
        priority: args.priority.unwrap_or_default(),
        size: args.size,
        parent: args.parent,
        spec_id: args.spec_id,
        labels: limits::lines("label", &args.labels)?,
        files: project_paths(cx, &args.files)?,
        protocol: args.protocol,
        governed,
        profile: args.profile.unwrap_or_default(),
        assignee: assignee_named(args.assignee.as_deref())?,
        not_before: args.not_before,
        claimed_by: None,
        lease: None,
        lease_expires_at: None,
        version: 1,
        created_by: cx.caller_name(),
        created_at: cx.now(),
        updated_at: cx.now(),
        started_at: None,
        completed_at: None,
        description: limits::text(
            "description",
            args.description.as_deref().unwrap_or_default(),
        )?,
        acceptance: limits::lines("acceptance criterion", &args.acceptance)?,
        checks: args.checks.clone(),
        review: None,
        workspace: None,
        claimed_in: None,
        handed_off_lease: None,
    };
    task.status = task.first_status();
    Ok(task)
}

pub(super) fn assignee_named(name: Option<&str>) -> Result<Option<String>> {
    name.map(|name| limits::line("assignee", name)).transpose()
}

/// In one spelling, so that no other spelling slips past the decision that governs a path.
pub fn project_paths(cx: &Query, files: &[String]) -> Result<Vec<String>> {
    let from_root = |file: &String| locate::as_stored(cx.project, file);
    limits::lines("file", &files.iter().map(from_root).collect::<Vec<_>>())
}

fn require_dependency(db: &Reader, on: TaskId) -> Result<()> {
    if db.cards(&[on])?.is_empty() {
        return Err(Code::NotFound
            .because(format!("there is no {on} to depend on"))
            .fix("`cleo list` shows the tasks that exist"));
    }
    Ok(())
}

pub(super) fn depend(cx: &Mutation, task: TaskId, on: TaskId) -> Result<()> {
    require_dependency(cx.db, on)?;
    remote::cycles::check_edge_here(cx.db, &cycles::waits_of_dependency((task, on)))?;
    cx.db.add_dependency(task, on)
}

pub(super) fn implement(cx: &Mutation, task: TaskId, named: &Anywhere<DecisionId>) -> Result<()> {
    let id = match named {
        Anywhere::Here(id) => *id,
        Anywhere::There(remote) => return links::rest_on(cx, task, remote),
    };
    let decision = cx.db.decision(id)?;
    check_implementable(decision.status, decision.name())?;
    cx.db.link_task(task, id)
}

pub(crate) fn check_implementable(
    status: DecisionStatus,
    name: impl std::fmt::Display,
) -> Result<()> {
    let code = match status {
        DecisionStatus::Accepted => return Ok(()),
        DecisionStatus::Superseded => Code::CascadeFailed,
        _ => Code::LifecycleGateFailed,
    };
    Err(code
        .because(format!("{name} is {status}, so no task can implement it"))
        .fix("name an accepted decision"))
}
