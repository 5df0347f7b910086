//! A person's approval of proved work.

use cleo_model::approval::Action;
use cleo_model::evidence::{CoveredBy, EvidenceBundle};
use cleo_model::ledger::{ArtifactType, EntryType};
use cleo_model::task::{Task, TaskStatus};

use super::finish::{Moved, finishable, moved};
use super::moves::Move;
use super::view::OfTask;
use super::{ledger, verify};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&APPROVE];

pub const APPROVE: Operation<OfTask, Moved> =
    Operation::mutate("tasks.approve", Tier::Lifecycle, approve)
        .help("A person's act: approve a verified task, which makes it done")
        .example(r#"{"taskId":"T002"}"#);

pub(super) fn approve(cx: &Mutation, args: OfTask) -> Result<Moved> {
    let mut task = cx.db.task(args.task_id)?;
    let id = task.id;
    let is_plain = (!task.needs_proof()).then(|| {
        Code::LifecycleTransitionInvalid
            .because(format!("{id} is not governed, so it needs no approval"))
            .fix(format!("cleo done {id}"))
    });
    let is_unmerged = cx.db.open_try_of(id)?.map(|_| {
        Code::LifecycleTransitionInvalid
            .because(format!("the work on {id} is not merged yet"))
            .fix("wait for its runner; if that has died, start `cleo run` again")
    });
    let approving = Move::to(TaskStatus::Done)
        .unless(is_plain)
        .unless(is_unmerged)
        .unless(finishable(cx, &task)?);
    approving.check(cx, &task)?;

    let waiting = task.clone();
    let bundle = match verify::fresh_evidence(cx, &mut task)? {
        Ok(bundle) => bundle,
        Err(signal) => {
            let stale = Code::DigestMismatch
                .because(format!("the evidence for {id} is stale: {signal}"))
                .fix(format!("cleo verify {id}"));
            return approving
                .unless([stale.clone()])
                .check(cx, &waiting)
                .and(Err(stale));
        }
    };

    let act = Act::new(
        Action::ApproveTask,
        id,
        format!("Approve {}", task.name()),
        format!("cleo approve {id}"),
    )
    .detail(format!(
        "evidence {} on {}",
        bundle.uid,
        bundle.tree_hash.as_deref().unwrap_or_default()
    ))
    .showing(preview(cx.db, &task, &bundle)?);
    let approving = approving
        .linking(ArtifactType::EvidenceBundle.link(bundle.uid))
        .approved(cx, &task, act)?;

    let person = approving
        .person()
        .cloned()
        .unwrap_or_else(|| cx.caller.actor.clone());
    let entry = ledger::entry(
        cx,
        &task,
        EntryType::Approval,
        format!("Approved {id} on the evidence {}", bundle.uid),
        person,
    );
    approving
        .linking(ledger::append(cx, &task, entry)?.link())
        .make(cx, &mut task)?;
    moved(cx.db, task, Some(bundle))
}

fn preview(db: &Reader, task: &Task, bundle: &EvidenceBundle) -> Result<Vec<String>> {
    let mut lines: Vec<_> = task
        .description
        .lines()
        .map(|line| format!("  │ {line}"))
        .collect();
    lines.extend(
        task.acceptance
            .iter()
            .map(|criterion| format!("  asks for    {criterion}")),
    );
    for check in &bundle.checks {
        let command = check
            .run
            .as_ref()
            .and_then(|run| run.command.as_deref())
            .unwrap_or_default();
        lines.push(match check.covered_by {
            Some(CoveredBy::Run) => format!("  passed      {}: {command}", check.name),
            Some(CoveredBy::OutputHashes) => format!("  matched     {}", check.name),
            Some(CoveredBy::Attestation) => format!("  attested    {}", check.name),
            Some(CoveredBy::Exception) | None => format!("  WAIVED      {}", check.name),
        });
    }
    lines.push(match bundle.changed_files.as_slice() {
        [] => "  changed     no file".into(),
        files => format!("  changed     {}", joined(files)),
    });
    for place in task.workspace.iter() {
        let earlier: Vec<_> = place
            .earlier_changes
            .iter()
            .filter(|file| !bundle.changed_files.contains(file))
            .collect();
        lines.extend((!earlier.is_empty()).then(|| {
            format!(
                "  before it   an earlier try saw changes in {}",
                joined(earlier)
            )
        }));
        let folder = if place.is_elsewhere() {
            "another clone"
        } else {
            &place.path
        };
        lines.push(format!("  in          {folder}"));
    }
    lines.extend(db.ledger(task.id)?.iter().map(|entry| {
        format!(
            "  {:<11} {}",
            entry.decision_type,
            clipped(&entry.summary, 300)
        )
    }));
    Ok(lines)
}
