//! Reviewing a task: its effort, its risks, the checks that will prove it, and perhaps a split.

use cleo_model::approval::{Action, Role};
use cleo_model::check::{self, Check};
use cleo_model::ledger::{ArtifactType, EntryType};
use cleo_model::task::{self, Size, Task, TaskStatus};

use super::add::{self, Add};
use super::ledger;
use super::moves::{self, Move};
use super::view::{TaskSummary, TaskView, summaries, view};
use crate::admit::review::bars_to_ready;
use crate::approval::command_line;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&REVIEW];

pub const REVIEW: Operation<Review, Reviewed> = Operation::mutate("tasks.review", Tier::Lifecycle, review)
    .help("Give a task its effort, risks and acceptance checks, or split it; a governed one becomes ready")
    .example(r#"{"taskId":"T002","effort":"M","checks":[{"name":"tests","command":"cargo test"}]}"#);

const PARTS: std::ops::RangeInclusive<usize> = 2..=6;

params! {
    pub struct Review {
        pub task_id: TaskId,
        /// S, M, L or XL. L needs a split or a justification; XL never becomes ready.
        pub effort: Size,
        #[serde(default)]
        pub risks: Vec<String>,
        /// Added to the task's. Changing one that it has is a person's act.
        #[serde(default)]
        pub checks: Vec<Check>,
        /// By name. A person's act.
        #[serde(default)]
        pub remove_checks: Vec<String>,
        /// 2 to 6 smaller tasks, as in `tasks.add`. The task then waits for them.
        #[serde(default)]
        pub split: Vec<Add>,
        /// Why a large task is not split. It is recorded as a tradeoff.
        pub justification: Option<String>,
    }
}

results! {
    pub struct Reviewed {
        #[serde(flatten)]
        pub view: TaskView,
        pub split: Vec<TaskSummary>,
    }
}

fn review(cx: &Mutation, args: Review) -> Result<Reviewed> {
    let mut task = cx.db.task(args.task_id)?;
    if !args.split.is_empty() && !PARTS.contains(&args.split.len()) {
        return Err(Code::ValidationError
            .because(format!(
                "a split has {} to {} parts, not {}",
                PARTS.start(),
                PARTS.end(),
                args.split.len()
            ))
            .fix("split in several steps, or make it an epic"));
    }
    let risks = limits::lines("risk", &args.risks)?;
    let justification = args
        .justification
        .as_deref()
        .map(|text| limits::prose("justification", text))
        .transpose()?;
    refuse_unless_reviewable(cx, &task)?;

    task.checks = revised_checks(cx, &task, &args)?;
    if task.status == TaskStatus::Aborted {
        Move::by_engine(task.first_status())
            .noting("It is reviewed anew.")
            .make(cx, &mut task)?;
    }
    if let Some(justification) = justification {
        ledger::append(
            cx,
            &task,
            ledger::entry(
                cx,
                &task,
                EntryType::Tradeoff,
                justification,
                cx.caller.actor.clone(),
            ),
        )?;
    }
    let parts = split(cx, &task, args.split)?;
    record(cx, &mut task, args.effort, risks)?;

    if task.needs_proof() && args.effort == Size::ExtraLarge && !parts.is_empty() {
        cx.warn(format!("{0} stays sized; when its parts are done, review what is left of it: cleo review {0} --effort S", task.id));
    } else if task.needs_proof() {
        make_ready(cx, &task, !parts.is_empty())?.make(cx, &mut task)?;
    }
    Ok(Reviewed {
        view: view(cx.db, task)?,
        split: summaries(cx.db, parts)?,
    })
}

/// For a governed task that is added with its size. If that is not enough, it stays sized.
pub(super) fn review_new(cx: &Mutation, task: &mut Task, effort: Size) -> Result<()> {
    record(cx, task, effort, Vec::new())?;
    let readying = make_ready(cx, task, false)?;
    match readying.unmet.first() {
        Some(unmet) => cx.warn(unmet.to_string()),
        None => readying.make(cx, task)?,
    }
    Ok(())
}

fn refuse_unless_reviewable(cx: &Mutation, task: &Task) -> Result<()> {
    match task.status {
        TaskStatus::Draft | TaskStatus::Sized | TaskStatus::Aborted => Ok(()),
        TaskStatus::Ready | TaskStatus::InProgress if !task.needs_proof() => Ok(()),
        status => {
            let frozen = Code::LifecycleTransitionInvalid
                .because(format!(
                    "{} is {status}, so its review stands and its checks are frozen",
                    task.id
                ))
                .fix(format!(
                    "`cleo abort {} --reason …` opens it for a new review",
                    task.id
                ));
            Move::by_engine(TaskStatus::Sized)
                .unless([frozen])
                .check(cx, task)
        }
    }
}

/// Aborting and reviewing anew must not be an agent's way to easier checks.
fn revised_checks(cx: &Mutation, task: &Task, args: &Review) -> Result<Vec<Check>> {
    let goes = |old: &&Check| {
        args.remove_checks.contains(&old.name)
            || args
                .checks
                .iter()
                .any(|new| new.name == old.name && new != *old)
    };
    let (lost, kept): (Vec<&Check>, Vec<&Check>) = task.checks.iter().partition(goes);
    let added: Vec<_> = args
        .checks
        .iter()
        .filter(|new| !kept.contains(new))
        .collect();
    let revised: Vec<_> = kept.iter().chain(&added).copied().cloned().collect();
    check::validate(&revised)?;

    if !lost.is_empty() {
        let mut words = vec![
            "review".to_owned(),
            task.id.to_string(),
            "--effort".into(),
            args.effort.to_string(),
        ];
        words.extend(
            lost.iter()
                .flat_map(|check| ["--remove-check".to_owned(), check.name.clone()]),
        );
        words.extend(
            added
                .iter()
                .flat_map(|check| ["--check".to_owned(), check.argument()]),
        );
        let act = Act::new(
            Action::LoosenTask,
            task.id,
            format!("Change the checks of {}", task.name()),
            command_line(words),
        )
        .on(Role::Concerned, task.uid, Some(task.content_hash()))
        .detail(cleo_model::digest::of_json(&revised))
        .showing(
            lost.iter()
                .map(|check| format!("  loses  {}", check.describe())),
        )
        .showing(
            added
                .iter()
                .map(|check| format!("  gains  {}", check.describe())),
        );
        cx.approval(act)?;
    }
    Ok(revised)
}

fn split(cx: &Mutation, task: &Task, drafts: Vec<Add>) -> Result<Vec<Task>> {
    let inherited: Vec<_> = cx
        .db
        .dependencies_of(&[task.id])?
        .into_iter()
        .map(|(_, on)| cleo_model::nexus::Anywhere::Here(on))
        .collect();
    let parts = add::create_all(cx, drafts, |part| {
        part.parent = part.parent.or(task.parent);
        part.priority.get_or_insert(task.priority);
        part.depends.extend_from_slice(&inherited);
        part.spawned_from = Some(task.id);
    })?;
    for part in &parts {
        crate::remote::links::share_dependencies(cx, task.id, part.id)?;
        add::depend(cx, task.id, part.id)?;
    }
    Ok(parts)
}

fn record(cx: &Mutation, task: &mut Task, effort: Size, risks: Vec<String>) -> Result<()> {
    let earlier_interventions = ledger::interventions(cx.db, task)?;
    let review = task::Review {
        uid: Uid::now_v7(),
        effort,
        risks,
        by: cx.caller_name(),
        at: cx.now(),
        earlier_interventions,
    };
    let link = ArtifactType::BeadReview.link(review.uid);
    (task.size, task.review) = (Some(effort), Some(review));

    match task.status {
        TaskStatus::Draft => Move::by_engine(TaskStatus::Sized)
            .linking(link)
            .make(cx, task),
        _ => moves::save(cx, task, Event::TaskUpdated, json!({"review": task.review})),
    }
}

fn make_ready(cx: &Query, task: &Task, was_split: bool) -> Result<Move> {
    let mut readying =
        Move::by_engine(TaskStatus::Ready).unless(bars_to_ready(cx.db, task, was_split)?);
    readying.links.extend(
        task.review
            .iter()
            .map(|review| ArtifactType::BeadReview.link(review.uid)),
    );
    Ok(readying)
}
