//! Tasks with their edges.

use std::collections::{HashMap, HashSet};

use cleo_model::merge::{Layout, members};
use cleo_model::origin::Fields;
use cleo_model::task::{Relation, RelationType, Task, TaskStatus};
use cleo_model::{check, paths};
use cleo_store::{Record, Shared};

use super::Reference::Optional;
use super::{Arrival, Barred, Claim, Kind, Merging, Numbering, Sink, Taking, barred_by};
use crate::admit::{Part, cycles, governance, graph};
use crate::decisions::governing;
use crate::prelude::*;
use crate::remote;
use crate::tasks::safeguards;

/// The fields that list a task's edges; none stands for a dependency.
const EDGES: [(&str, Option<RelationType>); 6] = [
    ("depends", None),
    ("relatesTo", Some(RelationType::RelatesTo)),
    ("spawnedFrom", Some(RelationType::SpawnedFrom)),
    ("deferredTo", Some(RelationType::DeferredTo)),
    ("supersedes", Some(RelationType::Supersedes)),
    ("duplicates", Some(RelationType::Duplicates)),
];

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
        barred,
        save,
    }),
    afterwards: |arrival| {
        settle_parents(arrival)?;
        inherit_being_governed(arrival)
    },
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

    let local = Shared::of(Task::TABLE).map_or_else(Vec::new, Shared::local_fields);
    db.each(|task: Task| {
        let mut fields = task.fields();
        fields.retain(|name, _| !local.contains(name));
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
    for local in ["workspace", "claimedIn", "handedOffAt"] {
        fields.shift_remove(local);
    }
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

fn barred(arrival: &Arrival, before: &Fields, after: &Fields) -> Result<Barred> {
    let ((before, old_edges), (mut after, edges)) = (read(before)?, read(after)?);
    settle(arrival.cx, &before, &mut after)?;
    let rules = arrival.cx.rules();

    // The status is judged last, by the safeguards that remain.
    let mut objections = rules.against_edit(&before, &after)?;
    if objections.is_empty() {
        objections = rules.against_task(&before, &after)?;
    }
    let mut barred = barred_by(objections, |part| match part {
        Part::Status => &["status"],
        Part::Parent => &["parentId"],
        Part::Kind => &["type"],
        Part::Source => &["specId"],
        Part::Profile => &["profile"],
        Part::Governed => &["governed"],
        Part::Checks => &["checks"],
        Part::Text => &["title", "description", "acceptance", "files"],
    });

    let is_dropped = |edge: &&Edge| edge.kind.is_none() && !edges.contains(edge);
    for Edge { other, .. } in old_edges.iter().filter(is_dropped) {
        let uid = arrival.ids.uid(&other.to_string());
        let guard = uid.zip(rules.guard_of_waiting_for(*other)?);
        barred.extend(guard.map(|(uid, why)| (format!("depends/{uid}"), why)));
    }
    Ok(barred)
}

/// Makes the task as it can be stored: governed where it must be, and not under a parent that would
/// make a cycle or too many levels. Says why it keeps its old parent, if it does.
fn settle(cx: &Mutation, stored: &Task, task: &mut Task) -> Result<Option<String>> {
    let mut why_not = None;
    if let Some(parent) = task.parent.filter(|_| task.parent != stored.parent) {
        let (edge, mark) = ((task.id, parent), cx.db.mark());
        cx.db.update(task)?;
        let fit = cycles::check_parent(cx.db, edge)
            .and_then(|()| remote::cycles::check_edge_here(cx.db, &cycles::waits_of_parent(edge)));
        match fit {
            Err(bar) if matches!(bar.code, Code::CircularReference | Code::ValidationError) => {
                why_not = Some(format!(
                    "{} was not moved under {parent}: {}",
                    task.id, bar.message
                ));
                task.parent = stored.parent;
            }
            other => other?,
        }
        cx.db.undo_to(mark)?;
    }
    governance::inherit(cx.db, stored, task)?;
    Ok(why_not)
}

fn save(arrival: &Arrival, before: Option<&Fields>, after: &Fields) -> Result<()> {
    let cx = arrival.cx;
    let (mut task, mut edges) = read(after)?;
    match before.map(read).transpose()? {
        None => {
            arrival.create(&task)?;
            arrival.notes.borrow_mut().new_tasks.push(task.id);
        }
        Some((_, old_edges)) => {
            update(arrival, &mut task)?;
            for gone in old_edges.iter().filter(|edge| !edges.contains(edge)) {
                match gone.relation() {
                    Some(relation) => cx.db.delete(&relation)?,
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
fn inherit_being_governed(arrival: &Arrival) -> Result<()> {
    let db = arrival.cx.db;
    let new = arrival.notes.borrow().new_tasks.clone();
    let came_along: HashSet<_> = new.iter().collect();
    for id in governance::heirs_among(db, &new, |id| came_along.contains(&id))? {
        let mut task = db.task(id)?;
        governance::govern(&mut task);
        arrival.save(&task)?;
        arrival.cx.warn(format!("{id} inherits being governed"));
    }
    Ok(())
}

fn update(arrival: &Arrival, task: &mut Task) -> Result<()> {
    let cx = arrival.cx;
    let stored = cx.db.task(task.id)?;
    if (&stored.files, stored.parent) != (&task.files, task.parent) {
        governing::pin(cx, stored.id, &stored)?;
    }
    (task.version, task.workspace) = (stored.version + 1, stored.workspace.clone());
    if task.claimed_by == stored.claimed_by {
        (task.claimed_in, task.handed_off_lease) = (stored.claimed_in, stored.handed_off_lease);
    }

    if let Some(why_not) = settle(cx, &stored, task)? {
        cx.warn(why_not);
    }
    arrival.save(task)?;
    if governance::reaches_below(cx.db, &stored, task)? {
        arrival.notes.borrow_mut().governing.push(task.id);
    }
    Ok(())
}

/// New tasks enter with their parents, in any order, so their hierarchy is checked once all are in.
fn settle_parents(arrival: &Arrival) -> Result<()> {
    let db = arrival.cx.db;
    let new = db.cards(&arrival.notes.borrow().new_tasks)?.into_iter();
    let edges = Vec::from_iter(new.filter_map(|card| Some((card.id, card.parent?))));
    graph::sift_parents(db, &edges, |place, bar| {
        let (Some(bar), (id, _)) = (bar, edges[place]) else {
            return Ok(true);
        };
        arrival.save(&Task {
            parent: None,
            ..db.task(id)?
        })?;
        let warning = format!("{id} was left without a parent: {}", bar.message);
        arrival.cx.warn(warning);
        Ok(false)
    })
}

/// Adds the edges, and hands down being governed along them.
pub(in crate::interchange::native) fn finish(arrival: &Arrival) -> Result<()> {
    let cx = arrival.cx;
    let edges = std::mem::take(&mut arrival.notes.borrow_mut().edges);
    let (dependencies, relations): (Vec<Edge>, _) =
        edges.into_iter().partition(|edge| edge.kind.is_none());

    let dependencies = Vec::from_iter(dependencies.iter().map(|edge| (edge.task, edge.other)));
    let cycles = graph::cycles_among(cx.db, &dependencies)?;
    for (place, (task, other)) in dependencies.into_iter().enumerate() {
        match cycles.get(&place) {
            Some(cycle) => cx.warn(format!(
                "{task} does not wait for {other}: {}",
                cycle.message
            )),
            None => cx.db.add_dependency(task, other)?,
        }
    }
    for relation in relations.into_iter().filter_map(Edge::relation) {
        cx.db.insert_if_new(&relation)?;
    }

    inherit_being_governed(arrival)?;
    for task in &arrival.notes.borrow().governing {
        safeguards::govern_below(cx, *task)?;
    }
    Ok(())
}
