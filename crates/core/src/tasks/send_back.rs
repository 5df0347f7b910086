//! Returning verified work to its agent. It is no abort: the task keeps its review and its worktree.

use cleo_model::remark::{Remark, RemarkKind};
use cleo_model::task::{Task, TaskStatus};

use super::moves::Move;
use super::view::{TaskView, view};
use super::{update, verify};
use crate::prelude::*;
use crate::remarks;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SEND_BACK];

pub const SEND_BACK: Operation<SendBack, TaskView> =
    Operation::mutate("tasks.send.back", Tier::Rare, send_back)
        .help("Return verified work to its agent, who must verify it again")
        .example(r#"{"taskId":"T002","reason":"The error message is wrong"}"#);

params! {
    pub struct SendBack {
        pub task_id: TaskId,
        pub reason: Option<String>,
    }
}

fn send_back(cx: &Mutation, args: SendBack) -> Result<TaskView> {
    let mut task = cx.db.task(args.task_id)?;
    let id = task.id;
    if task.status != TaskStatus::ApprovalPending {
        return Err(Code::LifecycleTransitionInvalid
            .because(format!(
                "{id} is {}, and only work that waits for approval can be sent back",
                task.status
            ))
            .fix(format!(
                "`cleo note {id} TEXT` leaves word for whoever works on it"
            )));
    }
    if cx.db.open_try_of(id)?.is_some() {
        return Err(Code::LifecycleTransitionInvalid
            .because(format!("the work on {id} is not merged yet"))
            .fix("wait for its runner; if that has died, start `cleo run` again"));
    }
    let reason = remarks::reason(args.reason.as_deref())?;

    let by = cx.caller_name();
    let mut bundle = verify::evidence_of(cx.db, &task)?;
    verify::invalidate(
        cx,
        &mut task,
        &mut bundle,
        &format!("{by} sent the work back"),
    )?;

    Move::by_engine(TaskStatus::InProgress)
        .noting(format!("Sent back by {by}: {reason}"))
        .make(cx, &mut task)?;
    update::append_note(cx, &mut task, format!("Sent back: {reason}"))?;

    let remark = Remark {
        recipient: task.claimed_by.clone(),
        ..remarks::new(cx, task.uid, RemarkKind::SentBack, reason)
    };
    remarks::add(cx, &task, &remark)?;
    view(cx.db, task)
}

/// Work that is verified anew has answered its send-back for good.
pub(super) fn answer(cx: &Mutation, task: &Task) -> Result<()> {
    match cx.db.remarks_on(task.uid)?.last() {
        Some(last) if last.kind == RemarkKind::SentBack => {
            let answer = remarks::new(cx, task.uid, RemarkKind::Revised, String::new());
            remarks::add(cx, task, &answer)
        }
        _ => Ok(()),
    }
}
