//! What must hold for work on a task to begin or to end, and what shields a task from an agent.

use cleo_model::board::{Card, Hold};
use cleo_model::gate::GateStatus;
use cleo_model::pipeline::{Pipeline, PipelineStatus, Stage};
use cleo_model::task::{Task, TaskStatus, TaskType};

use super::Rules;
use super::waiting::Checks;
use crate::decisions::cascade;
use crate::pipeline::stages;
use crate::prelude::*;
use crate::remote::status;
use crate::tasks::board::Surroundings;
use crate::tasks::hierarchy;

impl Rules<'_> {
    /// The tasks count as they are given, whatever the store says of them.
    pub(super) fn surroundings(&self, cards: Vec<Card>) -> Result<Surroundings> {
        match self.sees_other_projects {
            true => Surroundings::of(self.db, cards),
            false => Surroundings::in_this_project(self.db, cards),
        }
    }

    pub(super) fn holds(&self, task: &Task) -> Result<Vec<Hold>> {
        Ok(self.surroundings(vec![task.into()])?.board.holds(task.id))
    }

    pub fn pauses(&self, task: &Task) -> Result<Vec<Error>> {
        let pauses = self.holds(task)?.into_iter().filter(Hold::is_pause);
        pauses.map(|hold| self.refusal(task, &hold)).collect()
    }

    /// All that keeps it off the ready list. Another store's order of work is not this one's to
    /// judge, so history meets only the holds that it would take a person to lift.
    pub fn bars_to_starting(&self, task: &Task) -> Result<Vec<Error>> {
        let mut bars = Vec::new();
        for hold in self.holds(task)? {
            let binds = match hold {
                _ if !self.is_history() => true,
                Hold::Waits { on, .. } => self
                    .guarded_work(vec![on], Checks::MayHavePassed)?
                    .is_some(),
                _ => hold.is_pause() || matches!(hold, Hold::Gated { .. }),
            };
            if binds {
                bars.push(self.refusal(task, &hold)?);
            }
        }
        Ok(bars)
    }

    /// All that must hold for a task to count as finished, its checks aside.
    pub fn bars_to_finishing(&self, task: &Task) -> Result<Vec<Error>> {
        let mut bars = self.bars_to_starting(task)?;
        bars.extend(self.open_children(task, TaskStatus::Done)?);
        Ok(bars)
    }

    /// A file may close the children after their parent, so only those count that it cannot close.
    pub fn open_children(&self, task: &Task, to: TaskStatus) -> Result<Option<Error>> {
        let is_open = |card: &Card| !card.status.is_terminal();
        let mut open = Vec::new();
        if self.is_history() {
            for below in self.below(task.id)? {
                if is_open(&(&below).into()) && self.guard_of_giving_up(&below)?.is_some() {
                    open.push(below.id);
                }
            }
        } else {
            let children = self.db.child_cards(&[task.id])?.into_iter();
            open.extend(children.filter(is_open).map(|child| child.id));
        }
        Ok((!open.is_empty()).then(|| {
            Code::HasChildren
                .because(format!(
                    "{} cannot be {to} while these are open under it: {}",
                    task.id,
                    joined(open)
                ))
                .fix("finish or cancel them first")
        }))
    }

    fn refusal(&self, task: &Task, hold: &Hold) -> Result<Error> {
        let (db, id) = (self.db, task.id);
        let waits = Code::DependencyError.because(format!("{id} {hold}"));
        Ok(match *hold {
            Hold::Paused { decision } => {
                // A task that was reconciled by itself is still held by its epic.
                let flags = db.open_flags_on([ItemId::Task(id)])?;
                match flags.iter().any(|flag| flag.decision_id == decision) {
                    true => cascade::paused(db, id, decision)?,
                    false => cascade::paused(db, format!("the epic of {id}"), decision)?,
                }
            }
            Hold::Waits {
                flagged_by: Some(decision),
                ..
            } => waits.fix(format!("ask a person to run `cleo reconcile {decision}`")),
            Hold::Waits { on, .. } => waits.fix(format!(
                "finish {on} first; `cleo blockers {id}` shows where to begin"
            )),
            Hold::NotBefore { through, .. } => waits.fix(format!(
                "`cleo next` lists other work; `cleo update {} --remove-not-before` lifts the date",
                through.unwrap_or(id)
            )),
            Hold::AncestorBlocked { ancestor } => waits.fix(format!("cleo unblock {ancestor}")),
            Hold::Gated { epic } => {
                let pipeline = stages::existing(db, epic)?;
                let gate = stages::gate_of(db, &pipeline, Stage::Implementation)?;
                Code::LifecycleGateFailed
                    .because(gate.message.unwrap_or(waits.message))
                    .fix(gate.fix.unwrap_or_default())
            }
            Hold::PausedElsewhere { .. } | Hold::WaitsElsewhere { .. } => {
                status::refusal(id, hold).unwrap_or(waits)
            }
        })
    }

    /// The epic whose shut gate is over `origin`, but not over work that is put under `parent`.
    pub fn gate_left_behind(
        &self,
        origin: &Task,
        kind: TaskType,
        parent: Option<TaskId>,
    ) -> Result<Option<TaskId>> {
        let ids = |cards: Vec<Card>| Vec::from_iter(cards.iter().map(|card| card.id));
        let mut above = ids(hierarchy::lineage(self.db, origin)?);
        if let Some(parent) = self.db.cards(parent.as_slice())?.pop() {
            let staying = ids(hierarchy::lineage(self.db, parent)?);
            above.retain(|id| !staying.contains(id));
        }
        let is_active = |pipeline: &Pipeline| pipeline.status == PipelineStatus::Active;
        for pipeline in self.db.pipelines_of(&above)?.into_iter().filter(is_active) {
            let gate = stages::gate_of(self.db, &pipeline, Stage::Implementation)?;
            if gate.status == GateStatus::Fail && kind != TaskType::Discovery {
                return Ok(Some(pipeline.epic_id));
            }
        }
        Ok(None)
    }

    pub(super) fn below(&self, task: TaskId) -> Result<Vec<Task>> {
        hierarchy::descendants(self.db, task)
    }

    /// Why only a person may take any of these tasks out of its place, if that is so.
    pub(super) fn guard_on(&self, tasks: &[Task]) -> Result<Option<&'static str>> {
        let cards: Vec<_> = tasks.iter().map(Card::from).collect();
        let ties = match self.sees_other_projects {
            true => status::Ties::of(self.db, &cards)?,
            false => status::Ties::default(),
        };
        let around = self.surroundings(cards)?;
        let is_paused = |task: &Task| {
            ties.is_flagged(task.id) || around.board.holds(task.id).iter().any(Hold::is_pause)
        };
        let was_governed = |task: &Task| task.governed && !self.newly_governed.contains(&task.id);

        Ok(if !around.flags.is_empty() || tasks.iter().any(is_paused) {
            Some("the task rests on a decision that has ended")
        } else {
            (tasks.iter().any(was_governed)).then_some("the task is governed")
        })
    }

    /// Giving up a task must not be a way round the cascade, a proof, a check or a pipeline.
    pub fn guard_of_giving_up(&self, task: &Task) -> Result<Option<&'static str>> {
        let has_pipeline = task.kind == TaskType::Epic
            && (self.db.pipeline(task.id)?).is_some_and(|pipeline| pipeline.is_running());
        let sheds_checks = !task.checks.is_empty() && task.status != TaskStatus::Done;
        let frees_others = !task.status.is_terminal() && self.passes_on_a_guard(task)?;
        Ok(self
            .guard_on(std::slice::from_ref(task))?
            .or(has_pipeline.then_some("the epic's pipeline is running"))
            .or(sheds_checks.then_some("the task has checks to pass"))
            .or(frees_others
                .then_some("other work waits, through the task, for work that is guarded")))
    }
}
