//! Agents and their load, over all projects.

use std::collections::{BTreeMap, BTreeSet};

use cleo_core::calling::{Kind, Outside};
use cleo_core::prelude::*;
use cleo_model::nexus::{ProjectName, Remote};
use cleo_model::run::{Agent, Outcome, Try};

use super::visit;

/// How many of each project's latest tries make up the record.
const TRIES_READ: u32 = 1_000;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&AGENTS];

pub const AGENTS: Operation<List, Page<Load>> =
    Operation::global("nexus.agents", Kind::Query, Tier::Rare, agents)
        .help("Agents over all projects, the busiest first: what each holds, and its record");

params! {
    pub struct List {
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    #[derive(Default)]
    pub struct Load {
        pub name: String,
        /// Where it is registered, holds a task or has tried one.
        pub projects: BTreeSet<ProjectName>,
        pub capabilities: BTreeSet<String>,
        /// The highest that a project gives it.
        pub capacity: Option<u32>,
        /// The tasks that it holds on a live lease.
        pub tasks: Vec<Remote<TaskId>>,
        pub load: usize,
        /// It holds more than its capacity, which no single project can see.
        pub overloaded: bool,
        pub finished_tries: usize,
        pub failed_tries: usize,
    }
}

struct Crew {
    project: ProjectName,
    agents: Vec<Agent>,
    claims: Vec<(String, TaskId)>,
    tries: Vec<Try>,
}

#[derive(Default)]
struct Loads(BTreeMap<String, Load>);

impl Loads {
    fn of(&mut self, name: String, project: &ProjectName) -> &mut Load {
        let load = self.0.entry(name.clone()).or_default();
        load.name = name;
        load.projects.insert(project.clone());
        load
    }

    fn add(&mut self, crew: Crew) {
        let project = &crew.project;
        for agent in crew.agents {
            let load = self.of(agent.name, project);
            load.capabilities.extend(agent.capabilities);
            load.capacity = load.capacity.max(Some(agent.capacity));
        }
        for (holder, task) in crew.claims {
            self.of(holder, project).tasks.push(project.with(task));
        }
        for Try { agent, outcome, .. } in crew.tries {
            let load = self.of(agent, project);
            load.finished_tries += usize::from(outcome == Some(Outcome::Finished));
            load.failed_tries += usize::from(outcome.is_some_and(Outcome::is_failure));
        }
    }
}

fn agents(cx: &Outside, args: List) -> Result<Page<Load>> {
    let window = window(args.limit, args.offset)?;
    let crews = visit::survey(cx, &visit::chosen(cx, &[])?, |project, db| {
        let leased = db.leased_tasks()?.into_iter();
        let claims = leased.filter_map(|task| Some((task.holder(db.now())?.to_owned(), task.id)));
        Ok(Crew {
            project: project.name.clone(),
            agents: db.agents()?,
            claims: claims.collect(),
            tries: db.ended_tries(TRIES_READ)?,
        })
    });
    let mut loads = Loads::default();
    crews.into_iter().for_each(|crew| loads.add(crew));

    let mut loads: Vec<_> = loads.0.into_values().collect();
    for one in &mut loads {
        one.load = one.tasks.len();
        one.overloaded = one
            .capacity
            .is_some_and(|capacity| one.load > capacity as usize);
    }
    loads.sort_by_key(|one| std::cmp::Reverse(one.load));
    Ok(Page::cut(loads, window))
}
