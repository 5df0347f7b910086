//! Edges between tasks that are not dependencies.

use cleo_model::journal::Entity;
use cleo_model::task::{Relation, RelationType, Task};

use crate::decisions::governing;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&RELATE];

pub const RELATE: Operation<Relate, Page<Relation>> =
    Operation::mutate("tasks.relate", Tier::Rare, relate)
        .help("Link two tasks: relates-to, spawned-from, deferred-to, supersedes or duplicates")
        .example(r#"{"taskId":"T003","type":"duplicates","otherId":"T002"}"#);

params! {
    pub struct Relate {
        pub task_id: TaskId,
        #[serde(rename = "type")]
        pub kind: RelationType,
        pub other_id: TaskId,
        #[serde(default)]
        pub remove: bool,
    }
}

fn relate(cx: &Mutation, args: Relate) -> Result<Page<Relation>> {
    let (task, other) = (cx.db.task(args.task_id)?, cx.db.task(args.other_id)?);
    let relation = Relation {
        task_id: task.id,
        kind: args.kind,
        other_id: other.id,
    };
    if !args.remove {
        add_relation(cx, &task, args.kind, &other)?;
    } else if cx.db.relations(&[task.id])?.contains(&relation) {
        cx.db.delete(&relation)?;
        cx.log(
            Entity::Task,
            task.id,
            Event::TaskUpdated,
            json!({"unrelated": relation}),
        )?;
    }
    Ok(Page::whole(cx.db.relations(&[task.id])?))
}

pub(super) fn add_relation(
    cx: &Mutation,
    task: &Task,
    kind: RelationType,
    other: &Task,
) -> Result<()> {
    if task.id == other.id {
        return Err(Code::CircularReference
            .because(format!("{} cannot be related to itself", task.id))
            .fix("name another task"));
    }
    let relation = Relation {
        task_id: task.id,
        kind,
        other_id: other.id,
    };
    if cx.db.relations(&[task.id])?.contains(&relation) {
        return Ok(());
    }
    cx.db.insert(&relation)?;
    cx.log(
        Entity::Task,
        task.id,
        Event::TaskUpdated,
        json!({"related": relation}),
    )?;

    // Work that is split from a task, or takes its place, rests on what that task rests on.
    if matches!(kind, RelationType::SpawnedFrom | RelationType::Supersedes) {
        governing::pin(cx, task.id, other)?;
        governing::inherit_flags(cx, task, Some(other.id))?;
    }
    Ok(())
}
