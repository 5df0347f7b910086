//! A project's links to others, and theirs to it.

use cleo_core::prelude::*;
use cleo_core::remote::links;
use cleo_core::remote::status::{self, LinkView};
use cleo_core::tasks::update::stop_depending_elsewhere;
use cleo_model::nexus::{Anywhere, Registration, Remote, RemoteLink, Tie};
use cleo_model::task::Task;

use super::visit;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&COORDINATE];

pub const COORDINATE: Operation<Coordinate, Coordination> =
    Operation::mutate("nexus.coordinate", Tier::Rare, coordinate)
        .help("Link a task to other projects' tasks and decisions; shows the links both ways, and how they stand")
        .example(r#"{"taskId":"T003","depends":["api:T012"],"decisions":["platform:ADR-004"]}"#);

params! {
    pub struct Coordinate {
        /// Without it, all links are shown and none is changed.
        pub task_id: Option<TaskId>,
        /// Like api:T012.
        #[serde(default)]
        pub depends: Vec<Anywhere<TaskId>>,
        /// Like platform:ADR-004. Only reconciling takes one away.
        #[serde(default)]
        pub decisions: Vec<Anywhere<DecisionId>>,
        #[serde(default)]
        pub remove_depends: Vec<Anywhere<TaskId>>,
    }
}

results! {
    pub struct Coordination {
        /// From here to other projects.
        #[serde(flatten)]
        pub page: Page<LinkView>,
        /// From registered projects to this one.
        pub incoming: Vec<Incoming>,
    }

    pub struct Incoming {
        pub task: Remote<TaskId>,
        pub tie: Tie,
        /// The task or decision here.
        pub target: String,
    }
}

fn coordinate(cx: &Mutation, args: Coordinate) -> Result<Coordination> {
    let own = cx.project.config.project_id;
    let theirs = cx.unlocked("links to this project".into(), move || links_to(own))?;

    let links = match args.task_id {
        Some(task) => {
            change(cx, &cx.db.task(task)?, &args)?;
            cx.db.remote_links_of([task])?
        }
        None if args.depends.len() + args.decisions.len() + args.remove_depends.len() > 0 => {
            return Err(Code::InvalidInput
                .because("no task is named whose links are to change")
                .fix("give taskId"));
        }
        None => cx.db.remote_links()?,
    };
    let mut views: Vec<_> = status::look(cx.db, links)
        .iter()
        .map(status::Seen::view)
        .collect();
    views.sort_by_key(|view| view.task_id);

    let mut incoming = Vec::new();
    for (project, links) in theirs {
        for link in links
            .map_err(|fault| cx.warn(fault.to_string()))
            .unwrap_or_default()
        {
            let target = match link.tie {
                Tie::DependsOn => cx.db.id_of::<Task>(link.target_uid)?,
                Tie::RestsOn => cx
                    .db
                    .id_of::<cleo_model::decision::Decision>(link.target_uid)?,
            };
            let is_asked = |id: &String| args.task_id.is_none_or(|task| task.to_string() == *id);
            incoming.extend(target.filter(is_asked).map(|target| Incoming {
                task: project.name.with(link.task_id),
                tie: link.tie,
                target,
            }));
        }
    }
    Ok(Coordination {
        page: Page::whole(views),
        incoming,
    })
}

fn links_to(own: Uid) -> Result<Vec<(Registration, Result<Vec<RemoteLink>>)>> {
    let mut others = visit::registered()?;
    others.retain(|other| other.project_id != own);
    let links = visit::visit_each(&others, |_, db| {
        let links = db.remote_links()?.into_iter();
        Ok(links.filter(|link| link.project_id == own).collect())
    });
    Ok(others.into_iter().zip(links).collect())
}

fn change(cx: &Mutation, task: &Task, args: &Coordinate) -> Result<()> {
    limits::count("depends", args.depends.len() + args.remove_depends.len())?;
    limits::count("decisions", args.decisions.len())?;
    let dropped = args.remove_depends.iter().map(|on| elsewhere(on).cloned());
    stop_depending_elsewhere(cx, task, &dropped.collect::<Result<Vec<_>>>()?)?;
    for on in &args.depends {
        links::depend(cx, task.id, elsewhere(on)?)?;
    }
    for decision in &args.decisions {
        links::rest_on(cx, task.id, elsewhere(decision)?)?;
    }
    Ok(())
}

fn elsewhere<Id: Copy + std::fmt::Display>(id: &Anywhere<Id>) -> Result<&Remote<Id>> {
    id.there().ok_or_else(|| {
        Code::InvalidInput
            .because(format!("{id} names no other project"))
            .fix(format!(
                "write it like api:{id}; `cleo update` links within a project"
            ))
    })
}
