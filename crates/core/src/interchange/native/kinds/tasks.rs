//! Tasks with their edges.

use std::collections::HashMap;

use cleo_model::merge::{Layout, members};
use cleo_model::origin::Fields;
use cleo_model::task::{Relation, RelationType, Task, TaskStatus};
use cleo_model::{check, paths};
use cleo_store::Record;

use super::Reference::Optional;
use super::{Arrival, Claim, Kind, Merging, Numbering, Sink, Taking, task_gates};
use crate::decisions::governing;
use crate::prelude::*;
use crate::tasks::cycles;
use crate::tasks::graph::Waiting;

/// The fields that list a task's edges; none stands for a dependency.
const EDGES: [(&str, Option<RelationType>); 6] = [
    ("depends", None),
    ("relatesTo", Some(RelationType::RelatesTo)),
    ("spawnedFrom", Some(RelationType::SpawnedFrom)),
    ("deferredTo", Some(RelationType::DeferredTo)),
    ("supersedes", Some(RelationType::Supersedes)),
    ("duplicates", Some(RelationType::Duplicates)),
];

/// They mean something only in this store.
const LOCAL: [&str; 2] = ["version", "workspace"];

pub(super) const TASK: Kind = Kind {
    references: &[
        ("parentId", Optional),
        ("specId", Optional),
        ("depends", Optional),
        ("relatesTo", Optional),
        ("spawnedFrom", Optional),
        ("deferredTo", Optional),
        ("supersedes", Optional),
        ("duplicates", Optional),
    ],
    numbering: Some(&Numbering::of::<Task, TaskId>()),
    claim: |fields| read(fields).map(|(task, _)| Claim::of(&task, task.uid, &task.title)),
    each,
    taking: Taking::Merged(Merging {
        layout: Layout {
            groups: &[&[
                "status",
                "reason",
                "blockedFrom",
                "claimedBy",
                "lease",
                "leaseExpiresAt",
                "startedAt",
                "completedAt",
            ]],
            sets: &[
                "labels",
                "depends",
                "relatesTo",
                "spawnedFrom",
                "deferredTo",
                "supersedes",
                "duplicates",
            ],
            is_final: |value| {
                let status = value["status"]
                    .as_str()
                    .and_then(|status| status.parse().ok());
                status.is_some_and(TaskStatus::is_terminal)
            },
        },
        barred: |arrival, before, after| {
            task_gates::barred(arrival.cx.db, &read(before)?.0, &read(after)?.0)
        },
        save,
    }),
    afterwards: break_loops_of_parents,
    ..Kind::table::<Task>("task", "tasks")
};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::interchange::native) struct Edge {
    task: TaskId,
    kind: Option<RelationType>,
    other: TaskId,
}

impl Edge {
    fn relation(self) -> Option<Relation> {
        let (task_id, other_id) = (self.task, self.other);
        self.kind.map(|kind| Relation {
            task_id,
            kind,
            other_id,
        })
    }
}

fn each(db: &Reader, sink: Sink) -> Result<()> {
    let mut edges = HashMap::<_, Vec<_>>::new();
    for (task, on) in db.all_dependencies()? {
        edges.entry((task, None)).or_default().push(on);
    }
    db.each(|edge: Relation| {
        edges
            .entry((edge.task_id, Some(edge.kind)))
            .or_default()
            .push(edge.other_id);
        Ok(())
    })?;
    // Short ids may differ between stores, so only the order of uids is the same in all.
    let uids: HashMap<_, _> = db
        .numbers::<Task>()?
        .into_iter()
        .map(|(uid, number)| (number, uid))
        .collect();

    db.each(|task: Task| {
        let mut fields = task.fields();
        fields.retain(|name, _| !LOCAL.contains(&name.as_str()));
        for (name, kind) in EDGES {
            if let Some(mut others) = edges.remove(&(task.id, kind)) {
                others.sort_by_key(|other| uids.get(&cleo_model::Numbered::number(*other)));
                fields.insert(name.into(), json!(others));
            }
        }
        sink(fields)
    })
}

fn read(fields: &Fields) -> Result<(Task, Vec<Edge>)> {
    let mut fields = fields.clone();
    fields.shift_remove("workspace");
    fields.insert("version".into(), 1.into());
    let mut task = Task::from_fields(&fields)?;
    limits::line("title", &task.title)?;
    limits::text("description", &task.description)?;
    check::validate(&task.checks)?;
    task.files
        .iter_mut()
        .for_each(|file| *file = paths::normalised(file));

    let mut edges = Vec::new();
    for (name, kind) in EDGES {
        let others = members(&fields, name);
        if fields
            .get(name)
            .is_some_and(|list| list.as_array().map(Vec::len) != Some(others.len()))
        {
            return Err(Code::InvalidInput.because(format!("\"{name}\" must be a list of uids")));
        }
        for other in others {
            edges.push(Edge {
                task: task.id,
                kind,
                other: other.parse()?,
            });
        }
    }
    Ok((task, edges))
}

fn save(arrival: &Arrival, before: Option<&Fields>, after: &Fields) -> Result<()> {
    let cx = arrival.cx;
    let (mut task, mut edges) = read(after)?;
    match before.map(read).transpose()? {
        None => {
            inherit_being_governed(arrival, &mut task)?;
            arrival.create(&task)?;
        }
        Some((_, old_edges)) => {
            update(arrival, &mut task)?;
            for gone in old_edges.iter().filter(|edge| !edges.contains(edge)) {
                match gone.relation() {
                    Some(relation) => cx.db.remove_relation(relation)?,
                    None => cx.db.remove_dependency(gone.task, gone.other)?,
                }
            }
            edges.retain(|edge| !old_edges.contains(edge));
        }
    }

    let mut notes = arrival.notes.borrow_mut();
    notes.touched.insert(ItemId::Task(task.id));
    notes.edges.extend(edges);
    Ok(())
}

/// Else a line in a file would be a way to add plain work where all work is governed.
fn inherit_being_governed(arrival: &Arrival, task: &mut Task) -> Result<()> {
    let db = arrival.cx.db;
    if task.governed || task.status != TaskStatus::Ready {
        return Ok(());
    }
    let was_here = |parent: &TaskId| {
        arrival
            .ids
            .uid(&parent.to_string())
            .is_some_and(|uid| !arrival.is_new(uid))
    };
    let parent = task
        .parent
        .filter(was_here)
        .map(|parent| db.task(parent))
        .transpose()?;
    if db.policy()?.governed || parent.is_some_and(|parent| parent.governed) {
        task.governed = true;
        task.status = task.first_status();
        arrival
            .cx
            .warn(format!("{} inherits being governed", task.id));
    }
    Ok(())
}

fn update(arrival: &Arrival, task: &mut Task) -> Result<()> {
    let cx = arrival.cx;
    let stored = cx.db.task(task.id)?;
    if (&stored.files, stored.parent) != (&task.files, task.parent) {
        governing::pin(cx, stored.id, &stored)?;
    }
    (task.version, task.workspace) = (stored.version + 1, stored.workspace);

    if let Some(parent) = task.parent.filter(|_| task.parent != stored.parent) {
        cx.db.update(task)?;
        match cycles::check_parent(cx.db, task.id, parent) {
            Err(cycle) if cycle.code == Code::CircularReference => {
                cx.warn(format!(
                    "{} was not moved under {parent}: {}",
                    task.id, cycle.message
                ));
                task.parent = stored.parent;
            }
            other => other?,
        }
    }
    arrival.save(task).map(drop)
}

/// New tasks enter with their parents, in any order, so their hierarchy is checked once all are in.
fn break_loops_of_parents(arrival: &Arrival) -> Result<()> {
    let db = arrival.cx.db;
    let new: Vec<_> = arrival
        .notes
        .borrow()
        .touched
        .iter()
        .filter_map(|item| item.task())
        .collect();
    if new.is_empty() {
        return Ok(());
    }
    let mut parents: HashMap<_, _> = db.all_parents()?.into_iter().collect();

    for id in new.into_iter().collect::<std::collections::BTreeSet<_>>() {
        let mut ancestors = std::iter::successors(parents.get(&id), |id| parents.get(id));
        if ancestors.nth(limits::HIERARCHY_DEPTH - 1).is_some() {
            parents.remove(&id);
            arrival.save(&Task {
                parent: None,
                ..db.task(id)?
            })?;
            arrival.cx.warn(format!(
                "{id} was left without a parent: its parents form a cycle, or more than {} levels",
                limits::HIERARCHY_DEPTH
            ));
        }
    }
    Ok(())
}

/// Adds the edges, and indexes the notes that came.
pub(in crate::interchange::native) fn finish(arrival: &Arrival) -> Result<()> {
    let cx = arrival.cx;
    let edges = std::mem::take(&mut arrival.notes.borrow_mut().edges);
    let mut waiting = Waiting::of_store(cx.db)?;
    for (edge, place) in edges
        .iter()
        .zip(0..)
        .filter(|(edge, _)| edge.kind.is_none())
    {
        waiting.add_dependency((edge.task, edge.other), Some(place));
    }
    let cycles = waiting.cut_cycles();

    for (edge, place) in edges.into_iter().zip(0..) {
        let Edge { task, other, .. } = edge;
        match (edge.relation(), cycles.get(&place)) {
            (Some(relation), _) if cx.db.relations(&[task])?.contains(&relation) => {}
            (Some(relation), _) => cx.db.insert(&relation)?,
            (None, Some(cycle)) => cx.warn(format!("{task} does not wait for {other}: {cycle}")),
            (None, None) => cx.db.add_dependency(task, other)?,
        }
    }
    Ok(())
}
