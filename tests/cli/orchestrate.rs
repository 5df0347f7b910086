//! Plans, prompts, skills, the registry of agents, and routing.

mod agents;
mod plans;
mod prompts;

use serde_json::{Value, json};

use crate::world::World;

/// A task of the epic T001. `more` adds parameters.
fn add(world: &World, title: &str, mut more: Value) -> String {
    more["title"] = json!(title);
    if more["parent"].is_null() {
        more["parent"] = json!("T001");
    }
    world.add(more)
}

fn with_epic() -> World {
    let world = World::new();
    world.epic();
    world
}

const LONG_AGO: &str = "2020-01-01T00:01:00.000Z";

/// Stores a try as a runner would. One without an end is still running.
fn tried(world: &World, task: &str, agent: &str, end: Option<(&str, &str)>) {
    let (outcome, ended_at) = match end {
        Some((outcome, at)) => (format!("'{outcome}'"), format!("'{at}'")),
        None => ("NULL".into(), "NULL".into()),
    };
    world.sql(&format!(
        "INSERT INTO tries (uid, task_id, ordinal, agent, clone, branch, log, started_at,
                            heartbeat_at, handed_in, ended_at, outcome, reason, escalated)
         SELECT '{}', '{task}', COUNT(*) + 1, '{agent}', 'clone', 'branch', 'log',
                '2020-01-01T00:00:00.000Z', '{LONG_AGO}', 0, {ended_at}, {outcome},
                'the work is on the branch earlier', 0
         FROM tries WHERE task_id = '{task}'",
        cleo_model::Uid::now_v7()
    ));
}
