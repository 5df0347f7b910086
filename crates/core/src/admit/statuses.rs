//! Which status a task may reach. One change may hold several moves of `model::moves`, so the rules
//! are about the lines that it crosses: into review, into work, into proof, to an end, and back.

use cleo_model::evidence::{EvidenceBundle, EvidenceStatus};
use cleo_model::moves::{self, Mover};
use cleo_model::task::TaskStatus::*;
use cleo_model::task::{Task, TaskStatus, TaskType};

use super::{Basis, Objection, Part, Rules, review};
use crate::prelude::*;

/// Being blocked is no step forward or back.
fn standing(task: &Task) -> TaskStatus {
    match task.status {
        Blocked => task.blocked_from.unwrap_or(Blocked),
        status => status,
    }
}

fn is_proved(task: &Task) -> bool {
    matches!(standing(task), Verified | ApprovalPending)
}

fn is_under_way(task: &Task) -> bool {
    standing(task).is_leased() || is_proved(task)
}

fn is_past_review(task: &Task) -> bool {
    task.needs_proof() && (standing(task) == Ready || is_under_way(task))
}

fn invalid(cause: String, fix: String) -> Error {
    Code::LifecycleTransitionInvalid.because(cause).fix(fix)
}

impl Rules<'_> {
    pub(super) fn against_status(&self, before: &Task, after: &Task) -> Result<Vec<Objection>> {
        let moves = (before.status, standing(before)) != (after.status, standing(after));
        // Without a move, it is becoming governed that crosses the line.
        let part = if moves { Part::Status } else { Part::Governed };
        let mut broken = self.bars_to_path(before, after, moves)?;
        if moves {
            broken.extend(self.bars_to_move(before, after)?);
        }

        let mut objections: Vec<_> = broken.into_iter().map(|rule| part.breaks(rule)).collect();
        if moves {
            let guard = self.guard_of_move(before, after.status)?;
            objections.extend(guard.map(|why| part.takes_a_person(why)));
        }
        Ok(objections)
    }

    /// The steps of the governed path: a review, then evidence.
    fn bars_to_path(&self, before: &Task, after: &Task, moves: bool) -> Result<Vec<Error>> {
        let (id, to) = (after.id, standing(after));
        let is_of_path = matches!(to, Draft | Sized | VerificationPending) || is_proved(after);
        if moves && !after.needs_proof() && is_of_path {
            let cause = format!("{id} is not governed, so it cannot be {to}");
            return Ok(vec![invalid(cause, format!("cleo done {id}"))]);
        }

        if moves && after.status == Blocked && to.is_terminal() {
            let cause = format!("{id} cannot be blocked on its way back to {to}");
            return Ok(vec![invalid(cause, "block only an open task".into())]);
        }

        let mut bars = Vec::new();
        if is_past_review(after) && !is_past_review(before) {
            bars = match self.is_history() {
                // The other store's policy may have given it its checks.
                true => Vec::from_iter(review::missing(after)),
                false => review::bars_to_ready(self.db, after, review::was_split(self.db, id)?)?,
            };
        }
        let needs_evidence =
            after.needs_proof() && (is_proved(after) && !is_proved(before) || moves && to == Done);
        if needs_evidence
            && !self.is_proved_by(|bundle| bundle.task_hash == after.content_hash(), id)?
        {
            let cause =
                format!("{id} cannot be {to}: a governed task is verified and approved here");
            bars.push(invalid(cause, format!("cleo verify {id}")));
        }
        Ok(bars)
    }

    fn bars_to_move(&self, before: &Task, after: &Task) -> Result<Vec<Error>> {
        let (id, to) = (after.id, after.status);
        let resumes = to.is_leased() && matches!(before.status, InProgress | Blocked);
        let mut bars = match to {
            Done => self.bars_to_finishing(after)?,
            Failed | Cancelled | Superseded => Vec::from_iter(self.open_children(after, to)?),
            _ if is_proved(after) && !is_proved(before) => self.bars_to_finishing(after)?,
            _ if is_under_way(after) && !is_under_way(before) => self.bars_to_starting(after)?,
            _ if resumes && after.governed == before.governed => self.pauses(after)?,
            _ => Vec::new(),
        };

        let covers_checks = |bundle: &EvidenceBundle| {
            let is_covered =
                |name: &String| bundle.checks.iter().any(|covered| covered.name == *name);
            after.checks.iter().all(|check| is_covered(&check.name))
        };
        let runs_checks = to == Done && !after.needs_proof() && !after.checks.is_empty();
        let ran_elsewhere = || {
            let bundles = match self.basis {
                Basis::DefaultBranch => self.db.evidence_of(id)?,
                _ => Vec::new(),
            };
            let mut passed = bundles
                .iter()
                .filter(|it| it.status == EvidenceStatus::Validated);
            Ok::<_, Error>(passed.any(covers_checks))
        };
        if runs_checks && !self.is_proved_by(covers_checks, id)? && !ran_elsewhere()? {
            bars.push(
                Code::ValidationError
                    .because(format!(
                        "{id} cannot be done, since its checks have not run here"
                    ))
                    .fix(format!("`cleo done {id}` runs them")),
            );
        }
        Ok(bars)
    }

    /// No file proves anything, and neither does evidence that came in one.
    fn is_proved_by(&self, fits: impl Fn(&EvidenceBundle) -> bool, task: TaskId) -> Result<bool> {
        if self.basis != Basis::Work {
            return Ok(self.basis == Basis::Rehearsal);
        }
        let latest = self.db.latest_evidence(task)?;
        match latest.filter(|bundle| bundle.status == EvidenceStatus::Validated && fits(bundle)) {
            Some(bundle) => Ok(!self.db.is_imported_proof(&bundle.uid.to_string())?),
            None => Ok(false),
        }
    }

    /// Why only a person may bring the task to this status, if that is so.
    pub fn guard_of_move(&self, task: &Task, to: TaskStatus) -> Result<Option<&'static str>> {
        let is_governed = task.governed.then_some("the task is governed");
        let reopening = match task.status {
            from if !from.is_terminal() || to == Superseded => None,
            _ if self.is_history() => self.guard_on(std::slice::from_ref(task))?,
            _ if moves::mover(task, Ready) == Some(Mover::Anyone) => None,
            _ => is_governed.or(Some("the task was given up")),
        };
        Ok(reopening.or(match to {
            Failed | Cancelled | Superseded => self.guard_of_giving_up(task)?,
            Done if task.kind != TaskType::Epic => is_governed,
            Done if task.governed && !self.has_approved_work(task)? => {
                Some("the epic is governed, and no approved work is done under it")
            }
            _ => None,
        }))
    }

    /// A governed epic has no proof of its own, so it stands on that of its tasks.
    fn has_approved_work(&self, epic: &Task) -> Result<bool> {
        let below = self.below(epic.id)?;
        Ok((below.iter()).any(|task| task.needs_proof() && task.status == Done))
    }
}
