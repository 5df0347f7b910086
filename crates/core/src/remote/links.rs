//! Making and retiring links to other projects. Only reconciling retires one to a decision.

use cleo_model::Numbered;
use cleo_model::decision::Decision;
use cleo_model::nexus::{Registration, Remote, RemoteLink, Tie};
use cleo_model::task::Task;

use super::cycles;
use super::projects::{self, visit};
use super::status::{self, Seen};
use crate::prelude::*;
use crate::tasks::add::check_implementable;
use crate::tasks::hierarchy;

fn other_project(cx: &Query, remote: &Remote<impl std::fmt::Display>) -> Result<Registration> {
    let registration = projects::named(&remote.project)?;
    if registration.project_id == cx.project.config.project_id {
        return Err(Code::InvalidInput
            .because(format!("{} is this project", remote.project))
            .fix(format!("write {} alone", remote.id)));
    }
    Ok(registration)
}

pub fn depend(cx: &Mutation, task: TaskId, on: &Remote<TaskId>) -> Result<()> {
    let project = other_project(cx, on)?;
    let awaited = visit(&project, |db| db.task(on.id))?;
    let link = RemoteLink {
        uid: Uid::now_v7(),
        task_id: task,
        tie: Tie::DependsOn,
        project_id: project.project_id,
        target_uid: awaited.uid,
        project_name: project.name,
        target_number: awaited.id.number(),
        title: awaited.title,
        created_at: cx.now(),
        retired_at: None,
    };
    cycles::check_link(cx.db, &link)?;
    add(cx, task, &link)
}

pub fn rest_on(cx: &Mutation, task: TaskId, named: &Remote<DecisionId>) -> Result<()> {
    let project = other_project(cx, named)?;
    let decision = visit(&project, |db| db.decision(named.id))?;
    check_implementable(decision.status, project.name.with(decision.name()))?;
    link_decision(cx, task, &project, &decision)
}

pub(super) fn link_decision(
    cx: &Mutation,
    task: TaskId,
    project: &Registration,
    decision: &Decision,
) -> Result<()> {
    let link = RemoteLink {
        uid: Uid::now_v7(),
        task_id: task,
        tie: Tie::RestsOn,
        project_id: project.project_id,
        target_uid: decision.uid,
        project_name: project.name.clone(),
        target_number: decision.id.number(),
        title: decision.title.clone(),
        created_at: cx.now(),
        retired_at: None,
    };
    add(cx, task, &link)
}

/// Gives the task a link like this one, unless it has one.
pub(super) fn add(cx: &Mutation, task: TaskId, like: &RemoteLink) -> Result<()> {
    let own = cx.db.remote_links_of([task])?;
    if own.iter().any(|link| link.target() == like.target()) {
        return Ok(());
    }
    let link = RemoteLink {
        uid: Uid::now_v7(),
        task_id: task,
        created_at: cx.now(),
        ..like.clone()
    };
    cx.db.insert(&link)?;
    let details = json!({"tie": link.tie, "project": link.project_name, "title": link.title});
    cx.journal(&link, Event::RemoteLinked, details)
}

pub(super) fn retire(
    cx: &Mutation,
    mut link: RemoteLink,
    event: Event,
    details: impl Serialize,
) -> Result<()> {
    link.retired_at = Some(cx.now());
    cx.save(&link, event, details)
}

/// The task's links to this task of another project.
pub(crate) fn dependencies(db: &Reader, task: TaskId, on: &Remote<TaskId>) -> Result<Vec<Seen>> {
    let mut seen = status::look(db, db.remote_links_of([task])?);
    seen.retain(|seen| seen.link.tie == Tie::DependsOn && seen.id() == *on);
    Ok(seen)
}

/// The caller has asked a person, if the rules want one.
pub(crate) fn stop_depending(cx: &Mutation, task: TaskId, on: &Remote<TaskId>) -> Result<()> {
    let mut links = dependencies(cx.db, task, on)?.into_iter();
    links.try_for_each(|seen| retire(cx, seen.link, Event::RemoteLinked, json!({"removed": on})))
}

/// The parts of a task wait for what it waits for.
pub(crate) fn share_dependencies(cx: &Mutation, whole: TaskId, part: TaskId) -> Result<()> {
    let links = cx.db.remote_links_of([whole])?.into_iter();
    links
        .filter(|link| link.tie == Tie::DependsOn)
        .try_for_each(|link| add(cx, part, &link))
}

/// Links the task to all that `source` rests on, ended or not, unless it was reconciled with that.
pub(crate) fn pin(cx: &Mutation, task: TaskId, source: &Task) -> Result<()> {
    if !cx.db.has_remote_links()? {
        return Ok(());
    }
    let lineage = hierarchy::lineage(cx.db, source)?;
    for link in cx.db.remote_links_of(lineage.iter().map(|card| card.id))? {
        if link.tie == Tie::RestsOn && !cx.db.was_ever_linked(task, link.target())? {
            add(cx, task, &link)?;
        }
    }
    Ok(())
}
