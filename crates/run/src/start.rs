//! Opening a run.

use std::collections::BTreeMap;

use cleo_core::prelude::*;
use cleo_core::tasks::hierarchy;
use cleo_model::journal::Entity;
use cleo_model::task::{Protocol, TaskType};

use super::{branches, standing};
use crate::orchestrate::skills;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&START];

pub const START: Operation<Start, Opened> =
    Operation::mutate("orchestrate.start", Tier::Rare, start)
        .help("Open a run over an epic: its open tasks, by the protocol that applies to each")
        .example(r#"{"epicId":"T001"}"#);

params! {
    pub struct Start {
        pub epic_id: TaskId,
    }
}

results! {
    pub struct Opened {
        pub epic_id: TaskId,
        pub title: String,
        /// Where `cleo run` merges finished work.
        pub branch: String,
        pub open: usize,
        pub protocols: BTreeMap<Protocol, Vec<TaskId>>,
    }
}

fn start(cx: &Mutation, args: Start) -> Result<Opened> {
    let epic = hierarchy::epic(cx.db, args.epic_id)?;
    if cx.db.child_cards(&[epic.id])?.is_empty() {
        return Err(Code::ValidationError
            .because(format!("{} has no tasks", epic.name()))
            .fix(format!("cleo add TITLE --parent {}", epic.id)));
    }
    let mut open = cx.db.tasks_among(&standing::open_below(cx.db, epic.id)?)?;
    open.retain(|task| task.kind != TaskType::Epic);

    let mut protocols = BTreeMap::<_, Vec<_>>::new();
    for task in &open {
        protocols
            .entry(skills::protocol_of(cx.db, task)?)
            .or_default()
            .push(task.id);
    }
    let branch = branches::integration_of(epic.id);
    cx.log(
        Entity::Task,
        epic.id,
        Event::RunStarted,
        json!({"open": open.len(), "branch": branch}),
    )?;
    Ok(Opened {
        epic_id: epic.id,
        title: epic.title,
        branch,
        open: open.len(),
        protocols,
    })
}
