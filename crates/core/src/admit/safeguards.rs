//! Edits of what guards a task: its type, its checks, its text, its place, and being governed.

use cleo_model::board::Hold;
use cleo_model::task::{Task, TaskStatus, TaskType};

use super::{Objection, Part, Rules, governance};
use crate::prelude::*;
use crate::tasks::hierarchy;

const GATED: &str = "its epic has not passed the gate to implementation";

impl Rules<'_> {
    /// All that stands against this change of a task.
    pub fn against_task(&self, before: &Task, after: &Task) -> Result<Vec<Objection>> {
        let mut objections = self.against_edit(before, after)?;
        objections.extend(self.against_status(before, after)?);
        Ok(objections)
    }

    /// The same, for all but its status.
    pub fn against_edit(&self, before: &Task, after: &Task) -> Result<Vec<Objection>> {
        let mut objections = Vec::new();
        if before.kind != after.kind {
            objections.extend(self.against_type(before, after.kind)?);
        }
        if before.checks != after.checks {
            objections.extend(against_checks(before, after));
        }
        objections.extend(against_text(before, after));
        objections.extend(against_governance(before, after));

        if before.parent != after.parent {
            let guard = self.guard_of_moving(before, after)?;
            objections.extend(guard.map(|why| Part::Parent.takes_a_person(why)));
        }
        if let Some(part) = governance::owed(self.db, before, after)? {
            objections.push(part.takes_a_person("it would stay plain where work is governed"));
        }

        for (part, changes) in [
            (Part::Source, before.spec_id != after.spec_id),
            (Part::Profile, before.profile != after.profile),
        ] {
            if changes {
                let is_gated = |hold: &Hold| matches!(hold, Hold::Gated { .. });
                let gate = self.holds(before)?.iter().any(is_gated).then_some(GATED);
                let guard = self.guard_on(std::slice::from_ref(before))?.or(gate);
                objections.extend(guard.map(|why| part.takes_a_person(why)));
            }
        }
        Ok(objections)
    }

    /// Epics and discovery tasks are spared some gates, so no guarded task becomes one by an edit.
    fn against_type(&self, task: &Task, to: TaskType) -> Result<Option<Objection>> {
        let involves = |kind| task.kind == kind || to == kind;
        let is_guarded =
            task.governed || !task.checks.is_empty() || self.db.pipeline(task.id)?.is_some();
        let is_barred = involves(TaskType::Discovery) || involves(TaskType::Epic) && is_guarded;
        Ok(is_barred.then(|| {
            let cause = format!("the {} {} cannot become a {to}", task.kind, task.id);
            let refusal = Code::ValidationError.because(cause);
            Part::Kind.breaks(refusal.fix(format!("add a new {to}")))
        }))
    }

    /// Another parent must not be a way out of what the old one imposed, or into governed work.
    fn guard_of_moving(&self, before: &Task, after: &Task) -> Result<Option<String>> {
        let mut moving = self.below(before.id)?;
        let stays_plain = moving
            .iter()
            .find(|task| governance::is_started_plain(task))
            .map(|task| task.id);
        moving.push(before.clone());
        if let Some(why) = self.guard_on(&moving)? {
            return Ok(Some(why.into()));
        }

        let staying = self.holds(after)?;
        for hold in self.holds(before)? {
            let why = match hold {
                _ if staying.contains(&hold) => None,
                Hold::Gated { .. } => Some(GATED.into()),
                Hold::Waits { on, .. } => self.guard_of_waiting_for(on)?,
                _ => None,
            };
            if why.is_some() {
                return Ok(why);
            }
        }

        let kept = hierarchy::lineage(self.db, after)?;
        let above = hierarchy::lineage(self.db, before)?
            .into_iter()
            .map(|card| card.id);
        let left = Vec::from_iter(above.filter(|id| kept.iter().all(|card| card.id != *id)));
        if let Some(why) = self.guard_of_leaving(before.id, &left)? {
            return Ok(Some(why));
        }

        match stays_plain.zip(after.parent) {
            Some((started, parent)) if governance::hands_down(self.db, parent)? => Ok(Some(
                format!("{started} is under way, and would stay plain where work is governed"),
            )),
            _ => Ok(None),
        }
    }
}

fn against_checks(before: &Task, after: &Task) -> Option<Objection> {
    use TaskStatus::*;
    let is_reviewed_anew = before.status == Aborted && after.status != Aborted;
    let is_open = matches!(before.status, Draft | Sized) || is_reviewed_anew;
    match before.status {
        _ if !before.needs_proof() || is_open => {
            let is_lost = |check| !after.checks.contains(check);
            (before.checks.iter().any(is_lost))
                .then(|| Part::Checks.takes_a_person("its checks guard it"))
        }
        Done => Some(Part::Checks.breaks(approved_as_it_reads(before))),
        _ => Some(
            Part::Checks.breaks(
                Code::LifecycleTransitionInvalid
                    .because(format!(
                        "the checks of {} were frozen by its review",
                        before.id
                    ))
                    .fix(format!(
                        "`cleo abort {0} --reason …`, then `cleo review {0}` with the new checks",
                        before.id
                    )),
            ),
        ),
    }
}

fn against_text(before: &Task, after: &Task) -> Option<Objection> {
    fn text(task: &Task) -> impl PartialEq {
        (
            &task.title,
            &task.description,
            &task.acceptance,
            &task.files,
        )
    }
    let is_approved = before.needs_proof() && before.status == TaskStatus::Done;
    (is_approved && text(before) != text(after))
        .then(|| Part::Text.breaks(approved_as_it_reads(before)))
}

fn approved_as_it_reads(task: &Task) -> Error {
    Code::LifecycleTransitionInvalid
        .because(format!(
            "{} was approved as it reads, so its text, files and checks cannot change",
            task.id
        ))
        .fix("add a note, or a new task for further work")
}

fn against_governance(before: &Task, after: &Task) -> Option<Objection> {
    let never = |cause: &str, fix: &str| {
        let cause = format!("{} {cause}", after.id);
        Part::Governed.breaks(Code::LifecycleTransitionInvalid.because(cause).fix(fix))
    };
    match (before.governed, after.governed) {
        (true, false) if before.kind == TaskType::Discovery => Some(never(
            "is a discovery task, which is always governed",
            "add a plain task for the work that follows",
        )),
        (true, false) => Some(Part::Governed.takes_a_person("the task is governed")),
        // Else it would count as governed and done, with no approval.
        (false, true) if after.needs_proof() && after.status.is_terminal() => Some(never(
            "is finished, and a finished task cannot become governed",
            "reopen it first",
        )),
        _ => None,
    }
}
