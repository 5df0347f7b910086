//! What rests on a decision, and flagging it when the decision ends. Nothing is deleted or cancelled.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use cleo_model::cascade::{Flag, ItemKind};
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::paths::Governed;
use cleo_model::pipeline::PipelineStatus;
use cleo_model::spec::Spec;
use cleo_model::task::{Note, RelationType, Task, TaskStatus, TaskType};

use super::named_files::GovernedHere;
use crate::pipeline::stages;
use crate::prelude::*;

/// A specification, an epic (for its decomposition) or a task.
pub struct Item {
    pub id: ItemId,
    pub uid: Uid,
    pub kind: ItemKind,
    pub title: String,
    pub status: String,
}

impl Item {
    pub fn load(db: &Reader, id: ItemId) -> Result<Self> {
        match id {
            ItemId::Spec(id) => db.spec(id).map(|spec| Self::from(&spec)),
            ItemId::Task(id) => db.task(id).map(|task| Self::from(&task)),
        }
    }

    pub fn line(&self) -> String {
        format!(
            "{:<9} {:<14} {:<16} {}",
            self.id,
            self.kind,
            self.status,
            clipped(&self.title, 120)
        )
    }
}

impl From<&Spec> for Item {
    fn from(spec: &Spec) -> Self {
        let (title, status) = (spec.title.clone(), spec.status.to_string());
        Self {
            id: ItemId::Spec(spec.id),
            uid: spec.uid,
            kind: ItemKind::Specification,
            title,
            status,
        }
    }
}

impl From<&Task> for Item {
    fn from(task: &Task) -> Self {
        let kind = if task.kind == TaskType::Epic {
            ItemKind::Decomposition
        } else {
            ItemKind::Task
        };
        Self {
            id: ItemId::Task(task.id),
            uid: task.uid,
            kind,
            title: task.title.clone(),
            status: task.status.to_string(),
        }
    }
}

pub fn resting_on(cx: &Query, decision: &Decision) -> Result<Vec<Item>> {
    let governed = GovernedHere::new(cx.project, &decision.governs);
    resting(cx.db, decision, &|files| governed.overlaps_any(files))
}

/// Without what only the checkout tells, which may have changed since the decision ended.
pub fn resting_on_record(db: &Reader, decision: &Decision) -> Result<Vec<Item>> {
    let governed = Governed::new(&decision.governs);
    resting(db, decision, &|files| governed.overlaps_any(files))
}

fn resting(
    db: &Reader,
    decision: &Decision,
    governs: &dyn Fn(&[String]) -> bool,
) -> Result<Vec<Item>> {
    let mut specs = db.specs_of_decision(decision.id)?;
    specs.retain(|spec| spec.status.is_live());

    let mut roots = db.implementing_tasks(decision.id)?;
    roots.extend(
        specs
            .iter()
            .map(|spec| spec.epic_id)
            .chain(decision.epic_id),
    );
    if !decision.governs.is_empty() {
        let open = db.files_of_open_tasks()?.into_iter();
        roots.extend(
            open.filter(|(_, files)| governs(files))
                .map(|(task, _)| task),
        );
    }

    let tasks = db.tasks_among(&with_offspring(db, roots)?)?;
    let tasks = tasks
        .iter()
        .filter(|task| task.status == TaskStatus::Done || !task.status.is_terminal());
    let mut items: Vec<_> = specs
        .iter()
        .map(Item::from)
        .chain(tasks.map(Item::from))
        .collect();
    items.sort_by_key(|item| (item.kind, item.id));
    Ok(items)
}

/// The tasks, all below them, and all that were split from any of those.
pub fn with_offspring(db: &Reader, roots: Vec<TaskId>) -> Result<Vec<TaskId>> {
    let mut found = BTreeSet::new();
    let mut generation = roots;
    loop {
        generation.retain(|task| found.insert(*task));
        if generation.is_empty() {
            return Ok(found.into_iter().collect());
        }
        let relations = db.relations(&generation)?.into_iter();
        let split = relations.filter(|edge| {
            edge.kind == RelationType::SpawnedFrom && found.contains(&edge.other_id)
        });
        let children = db.child_cards(&generation)?.into_iter().map(|card| card.id);
        generation = children.chain(split.map(|edge| edge.task_id)).collect();
    }
}

/// The decision must already have its new status and its successors.
pub(super) fn flag_all_resting_on(cx: &Mutation, decision: &Decision) -> Result<Vec<Flag>> {
    let cause = Cause::of(cx.db, decision)?;
    resting_on(cx, decision)?
        .iter()
        .map(|item| cause.flag(cx, item))
        .collect()
}

/// A decision that has ended, as its flags tell it.
pub struct Cause {
    pub decision: DecisionId,
    pauses: bool,
    /// `rests on ADR-003 "Use SQLite", which ADR-007 "Use PostgreSQL" superseded`.
    pub clause: String,
}

impl Cause {
    pub fn of(db: &Reader, decision: &Decision) -> Result<Self> {
        let pauses = decision.pauses_work();
        let successors = db.decisions_among(&direct_successors(db, decision.id)?)?;
        let fate = match &decision.reason {
            _ if !successors.is_empty() => format!(
                "{} superseded",
                joined(successors.iter().map(Decision::name))
            ),
            _ if decision.status == DecisionStatus::Accepted => {
                format!("is superseded according to {}", decision.file)
            }
            Some(reason) => format!("is {}: {reason}", decision.status),
            None => format!("is {}", decision.status),
        };
        Ok(Self {
            decision: decision.id,
            pauses,
            clause: format!("rests on {}, which {fate}", decision.name()),
        })
    }

    pub(crate) fn flag_for(&self, item: &Item, now: Timestamp) -> Flag {
        Flag {
            uid: Uid::now_v7(),
            decision_id: self.decision,
            item_id: item.id,
            kind: item.kind,
            pauses: self.pauses,
            note: format!("{} {}", item.id, self.clause),
            resolution: None,
            created_at: now,
            resolved_at: None,
        }
    }

    pub fn flag(&self, cx: &Mutation, item: &Item) -> Result<Flag> {
        let flag = self.flag_for(item, cx.now());
        cx.create(
            &flag,
            Event::ItemFlagged,
            json!({"decision": self.decision}),
        )?;

        if let ItemId::Task(task_id) = item.id {
            let author = cleo_model::actor::Actor::engine().name;
            cx.db.insert(&Note {
                task_id,
                text: flag.note.clone(),
                author,
                created_at: cx.now(),
            })?;
            let is_active = |pipeline: &cleo_model::pipeline::Pipeline| {
                pipeline.status == PipelineStatus::Active
            };
            if self.pauses
                && item.kind == ItemKind::Decomposition
                && let Some(mut pipeline) = cx.db.pipeline(task_id)?.filter(is_active)
            {
                stages::set_status(cx, &mut pipeline, PipelineStatus::Suspended, &flag.note)?;
            }
        }
        Ok(flag)
    }
}

/// The refusal of work on something that a superseded decision has paused.
pub(crate) fn paused(
    db: &Reader,
    item: impl std::fmt::Display,
    decision: DecisionId,
) -> Result<Error> {
    let cause = Cause::of(db, &db.decision(decision)?)?;
    Ok(Code::CascadeFailed
        .because(format!("{item} {}", cause.clause))
        .fix(format!(
            "ask a person to run `cleo reconcile {decision}`; `cleo next` lists other work"
        )))
}

fn direct_successors(db: &Reader, id: DecisionId) -> Result<Vec<DecisionId>> {
    let links = db.supersessions(&[id])?.into_iter();
    Ok(links
        .filter(|link| link.in_effect && link.old_id == id)
        .map(|link| link.new_id)
        .collect())
}

/// Every later decision in the chain, with the one that it replaced on the way.
fn chain_after(db: &Reader, id: DecisionId) -> Result<HashMap<DecisionId, DecisionId>> {
    let (mut replaced, mut seen) = (HashMap::new(), HashSet::from([id]));
    let mut queue = VecDeque::from([id]);
    while let Some(old) = queue.pop_front() {
        for new in direct_successors(db, old)?
            .into_iter()
            .filter(|new| seen.insert(*new))
        {
            replaced.insert(new, old);
            queue.push_back(new);
        }
    }
    Ok(replaced)
}

/// The accepted decisions that hold in its place today.
pub fn successors(db: &Reader, id: DecisionId) -> Result<Vec<Decision>> {
    let later: Vec<_> = chain_after(db, id)?.into_keys().collect();
    let mut later = db.decisions_among(&later)?;
    later.retain(|decision| decision.status == DecisionStatus::Accepted);
    Ok(later)
}

pub(crate) fn refuse_cycle(db: &Reader, old: DecisionId, new: DecisionId) -> Result<()> {
    let replaced = chain_after(db, new)?;
    if old != new && !replaced.contains_key(&old) {
        return Ok(());
    }
    let back: Vec<_> = std::iter::successors(Some(old), |id| replaced.get(id).copied()).collect();
    let path: Vec<_> = std::iter::once(&old)
        .chain(back.iter().rev())
        .map(DecisionId::to_string)
        .collect();
    Err(Code::CircularReference
        .because(format!(
            "that supersession would make a cycle: {}",
            path.join(" → ")
        ))
        .fix("propose a new decision that restates the one to go back to"))
}
