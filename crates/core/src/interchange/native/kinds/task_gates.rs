//! What no file may do to a task that is here.

use cleo_model::board::Hold;
use cleo_model::task::{Task, TaskStatus, TaskType};

use super::Barred;
use crate::prelude::*;
use crate::tasks::{board, finish};

pub(super) fn barred(db: &Reader, before: &Task, after: &Task) -> Result<Barred> {
    let guard = finish::guard_on(db, before)?;
    let holds = board::around(db, std::slice::from_ref(before))?.holds(before.id);
    let gate = holds
        .iter()
        .find(|hold| hold.is_pause() || matches!(hold, Hold::Gated { .. }));
    let gate = gate.map(|hold| format!("here it {hold}"));

    let mut barred = Barred::new();
    let mut bar = |parts: &[&'static str], why: Option<String>| {
        barred.extend(parts.iter().filter_map(|part| Some((*part, why.clone()?))));
    };
    let by_a_person = |why: &str| format!("{why}, so only a person here can change that");
    bar(&["status"], bar_to_move(before, after, guard, gate.clone()));
    bar(
        &["parentId", "type", "specId", "profile"],
        guard.map(by_a_person).or(gate),
    );
    bar(
        &["governed"],
        before.governed.then(|| by_a_person("the task is governed")),
    );

    let is_frozen =
        before.needs_proof() && !matches!(before.status, TaskStatus::Draft | TaskStatus::Sized);
    let loses_check = before
        .checks
        .iter()
        .any(|check| !after.checks.contains(check));
    bar(
        &["checks"],
        (is_frozen || loses_check).then(|| by_a_person("its checks guard it")),
    );
    let skips_gates = |task: &Task| matches!(task.kind, TaskType::Epic | TaskType::Discovery);
    let is_gated_by_kind =
        !before.checks.is_empty() && skips_gates(after) || db.pipeline(before.id)?.is_some();
    bar(
        &["type"],
        is_gated_by_kind.then(|| "its gates depend on its type".into()),
    );
    let is_approved = before.needs_proof() && before.status == TaskStatus::Done;
    bar(
        &["title", "description", "acceptance", "files"],
        is_approved.then(|| "it was approved as it reads".into()),
    );

    // Else the task would count as governed and done, with no approval.
    let skips_proof = after.needs_proof() && !before.needs_proof() && after.status.is_terminal();
    bar(
        &["governed", "type"],
        skips_proof.then(|| "a finished task cannot become governed".into()),
    );
    Ok(barred)
}

fn bar_to_move(
    before: &Task,
    after: &Task,
    guard: Option<&str>,
    gate: Option<String>,
) -> Option<String> {
    use TaskStatus::*;
    let (id, from, to) = (before.id, before.status, after.status);
    let proof = || {
        Some(format!(
            "the file says {to}, but a governed task is verified and approved here"
        ))
    };
    match (from, to) {
        _ if from == to => None,
        (_, Verified | ApprovalPending) => proof(),
        (_, Done) if before.needs_proof() => proof(),
        _ if guard.is_some() && (to.is_terminal() || from.is_terminal() || from == Aborted) => {
            guard.map(|why| format!("the file says {to}, but {why}"))
        }
        (_, Ready | InProgress | VerificationPending)
            if after.needs_proof() && after.review.is_none() =>
        {
            Some("it has no review".into())
        }
        (_, Done | InProgress | VerificationPending) if gate.is_some() => gate,
        (_, Done) if !before.checks.is_empty() => Some(format!(
            "the file says done, but its checks have not run here: `cleo done {id}` runs them"
        )),
        _ => None,
    }
}
