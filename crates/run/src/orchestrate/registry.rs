//! The agents that a run may start: who they are, what they take, and how much.

use cleo_core::prelude::*;
use cleo_core::project::FOLDER;
use cleo_model::journal::Entity;
use cleo_model::keyword;
use cleo_model::run::Agent;

use super::routing::Load;
use super::{presets, skills};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&REGISTRY, &CAPABILITIES, &CAPACITY];

pub const REGISTRY: Operation<Registry, Page<Registered>> =
    Operation::mutate("orchestrate.agent.registry", Tier::Rare, registry)
        .help("Register, change or remove an agent; gives the agents as they then stand")
        .example(r#"{"action":"register","name":"claude","capacity":2}"#);

pub const CAPABILITIES: Operation<Capabilities, Page<Agent>> =
    Operation::query("orchestrate.agent.capabilities", Tier::Rare, capabilities)
        .help("The agents with what each takes, or those that could take a task")
        .example(r#"{"taskId":"T002"}"#);

pub const CAPACITY: Operation<Capacity, Page<Registered>> =
    Operation::query("orchestrate.agent.capacity", Tier::Rare, capacity)
        .help("Each agent's slots, and the tasks that fill them");

const LONGEST_NAME: usize = 64;
const MOST_SLOTS: u32 = 1_000;

keyword! {
    #[derive(Default)]
    Action, "action" {
        #[default]
        List = "list",
        Register = "register" | "add",
        Remove = "remove",
    }
}

params! {
    #[derive(Default)]
    pub struct Registry {
        #[serde(default)]
        pub action: Action,
        pub name: Option<String>,
        /// A shell line that reads the prompt on stdin. The names claude, codex, gemini and copilot need none.
        pub command: Option<String>,
        /// Take the command of claude, codex, gemini or copilot.
        pub preset: Option<String>,
        /// The labels, task types and protocols that it takes; without any, it takes every task.
        pub capabilities: Option<Vec<String>>,
        /// How many tasks it may work on at once; 1 unless given.
        pub capacity: Option<u32>,
    }

    pub struct Capabilities {
        pub task_id: Option<TaskId>,
    }

    pub struct Capacity {}
}

results! {
    pub struct Registered {
        #[serde(flatten)]
        pub agent: Agent,
        pub running: Vec<TaskId>,
        pub free: usize,
    }
}

fn registry(cx: &Mutation, args: Registry) -> Result<Page<Registered>> {
    let describes = args.command.is_some()
        || args.preset.is_some()
        || args.capabilities.is_some()
        || args.capacity.is_some();
    match (args.action, args.name.clone()) {
        (Action::Register, Some(name)) => register(cx, name, args)?,
        (Action::Remove, Some(name)) if !describes => remove(cx, &name)?,
        (Action::List, None) if !describes => {}
        (action, _) => {
            return Err(Code::InvalidInput
                .because(format!(
                    "these parameters do not go with the action {action}"
                ))
                .fix("register takes a name and the rest, remove only a name, and list nothing"));
        }
    }
    with_load(cx.db).map(Page::whole)
}

/// What is not given stays as it was.
fn register(cx: &Mutation, name: String, args: Registry) -> Result<()> {
    check_name(&name)?;
    let earlier = named(cx.db, &name)?;
    let command = match (args.command, args.preset, &earlier) {
        (Some(_), Some(_), _) => {
            return Err(Code::InvalidInput
                .because("both a command and a preset are given")
                .fix("give one of them"));
        }
        (Some(command), ..) => limits::prose("command", &command)?,
        (_, None, Some(earlier)) => earlier.command.clone(),
        (_, preset, _) => preset_command(cx, preset.as_ref().unwrap_or(&name))?,
    };

    let mut agent = earlier.clone().unwrap_or(Agent {
        name,
        command: String::new(),
        capabilities: Vec::new(),
        capacity: 1,
        registered_at: cx.now(),
    });
    agent.command = command;
    if let Some(capabilities) = args.capabilities {
        agent.capabilities = limits::lines("capability", &capabilities)?;
    }
    agent.capacity = args.capacity.unwrap_or(agent.capacity);
    if !(1..=MOST_SLOTS).contains(&agent.capacity) {
        return Err(Code::InvalidInput
            .because(format!("the capacity is {}", agent.capacity))
            .fix(format!("give a number from 1 to {MOST_SLOTS}")));
    }

    match &earlier {
        Some(earlier) if *earlier == agent => return Ok(()),
        Some(_) => cx.db.update(&agent)?,
        None => cx.db.insert(&agent)?,
    }
    // The journal is exported, and a command may hold a key.
    let details = json!({
        "capabilities": agent.capabilities,
        "capacity": agent.capacity,
        "new_command": earlier.is_none_or(|earlier| earlier.command != agent.command),
    });
    cx.log(Entity::Agent, &agent.name, Event::AgentRegistered, details)
}

fn check_name(name: &str) -> Result<()> {
    let is_plain = |sign: char| sign.is_ascii_alphanumeric() || "._-".contains(sign);
    let begins_well = name.starts_with(|sign: char| sign.is_ascii_alphanumeric());
    if begins_well && name.len() <= LONGEST_NAME && name.chars().all(is_plain) {
        return Ok(());
    }
    Err(Code::InvalidInput
        .because(format!("\"{name:.80}\" cannot be an agent's name"))
        .fix(format!(
            "use up to {LONGEST_NAME} letters, digits, dots and dashes, like claude-fast"
        )))
}

fn preset_command(cx: &Query, preset: &str) -> Result<String> {
    let own_folder = cx.project.root.join(FOLDER);
    let store_folder = cx.project.store_file().and_then(|file| file.parent());
    let command = presets::command(&preset.to_lowercase(), store_folder.unwrap_or(&own_folder));
    command.ok_or_else(|| {
        Code::InvalidInput
            .because(format!("no command is known for \"{preset:.80}\""))
            .fix(format!(
                "give a shell line with --command, or one of {} with --preset",
                joined(presets::NAMES)
            ))
    })
}

fn remove(cx: &Mutation, name: &str) -> Result<()> {
    let agent = named(cx.db, name)?.ok_or_else(|| {
        Code::NotFound
            .because(format!("there is no agent \"{name:.80}\""))
            .fix("`cleo agent list` lists them all")
    })?;
    cx.db.delete(&agent)?;
    cx.log(Entity::Agent, &agent.name, Event::AgentRemoved, ())
}

fn named(db: &Reader, name: &str) -> Result<Option<Agent>> {
    let mut agents = db.agents()?.into_iter();
    Ok(agents.find(|agent| agent.name.eq_ignore_ascii_case(name)))
}

fn capabilities(cx: &Query, args: Capabilities) -> Result<Page<Agent>> {
    let mut agents = cx.db.agents()?;
    if let Some(id) = args.task_id {
        let task = cx.db.task(id)?;
        let protocol = skills::protocol_of(cx.db, &task)?;
        agents.retain(|agent| cleo_model::routing::is_capable(agent, &task, protocol));
    }
    Ok(Page::whole(agents))
}

fn capacity(cx: &Query, _: Capacity) -> Result<Page<Registered>> {
    with_load(cx.db).map(Page::whole)
}

pub(super) fn with_load(db: &Reader) -> Result<Vec<Registered>> {
    let load = Load::of(db, &[])?;
    let registered = |agent: Agent| Registered {
        running: load.tasks_of(&agent).collect(),
        free: load.free_slots(&agent),
        agent,
    };
    Ok(db.agents()?.into_iter().map(registered).collect())
}
