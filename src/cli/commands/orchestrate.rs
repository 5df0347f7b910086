//! Commands that plan an epic, and keep its agents and skills.

use clap::Subcommand;
use cleo_core::decisions::pictures::GraphFormat;
use cleo_core::tasks::view::OfTask;
use cleo_model::task::Protocol;
use cleo_model::{Result, TaskId};
use cleo_run::orchestrate::registry::{self, Action, Registry};
use cleo_run::orchestrate::{plan, prompt, routing, skills};

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::lines::Lines;
use crate::cli::show::orchestrate as show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// An epic's open tasks in waves, with the critical path, bottlenecks and shared files
    #[command(
        after_help = "Examples:\n  cleo waves T001\n  cleo waves T001 --format dot | dot -Tsvg > plan.svg"
    )]
    Waves {
        epic: TaskId,
        /// As a graph: mermaid or dot
        #[arg(long)]
        format: Option<GraphFormat>,
    },
    /// The prompt that an agent gets for a task
    #[command(after_help = "Example: cleo prompt T002 --budget 2000")]
    Prompt {
        task: TaskId,
        /// In tokens of 4 bytes; 8000 unless given
        #[arg(long)]
        budget: Option<u32>,
        /// In place of the task's own
        #[arg(long)]
        protocol: Option<Protocol>,
    },
    /// The agents that `cleo run` may start
    #[command(subcommand, after_help = "Example: cleo agent add claude --capacity 2")]
    Agent(Agent),
    /// The built-in protocols and the project's SKILL.md files
    #[command(subcommand, after_help = "Example: cleo skill show adr")]
    Skill(Skill),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Agent {
    /// Register an agent, or change one
    #[command(
        after_help = "Examples:\n  cleo agent add claude --capacity 2\n  cleo agent add writer --command ./write-docs.sh --can docs,research"
    )]
    Add {
        /// claude, codex and gemini need no command
        name: String,
        /// A shell line that reads the prompt on standard input
        #[arg(long, conflicts_with = "preset")]
        command: Option<String>,
        /// Take the command of claude, codex or gemini
        #[arg(long)]
        preset: Option<String>,
        /// The labels, task types and protocols that it takes, separated by commas; with none, every task
        #[arg(long, alias = "capabilities", value_delimiter = ',', num_args = 0..=1)]
        can: Option<Vec<String>>,
        /// How many tasks it may work on at once; 1 unless given
        #[arg(long)]
        capacity: Option<u32>,
    },
    /// The agents, with what they take and what they work on
    #[command(after_help = "Example: cleo agent list")]
    List,
    /// Take an agent out of the registry; its record stays
    #[command(after_help = "Example: cleo agent remove writer")]
    Remove { name: String },
    /// How each agent has done at each kind of task
    #[command(after_help = "Example: cleo agent record claude")]
    Record { name: Option<String> },
    /// The agent that would get a task, and why
    #[command(after_help = "Example: cleo agent route T002")]
    Route { task: TaskId },
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Skill {
    /// The project's skills, then the protocols
    #[command(after_help = "Example: cleo skill list")]
    List(Paging),
    /// One of them, with its text
    #[command(after_help = "Example: cleo skill show adr")]
    Show { name: String },
    /// Those that a task's prompt would hold, and why
    #[command(after_help = "Example: cleo skill dispatch T002")]
    Dispatch {
        task: TaskId,
        /// In place of the task's own
        #[arg(long)]
        protocol: Option<Protocol>,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Waves { epic, format: None } => {
                app.perform(&plan::ANALYZE, plan::OfEpic { epic_id: epic }, show::plan)
            }
            Self::Waves { epic, format } => {
                let params = plan::WavesOf {
                    epic_id: epic,
                    format,
                };
                app.perform(&plan::WAVES, params, |waves| {
                    Lines::block(waves.graph.as_deref().unwrap_or_default())
                })
            }
            Self::Prompt {
                task,
                budget,
                protocol,
            } => {
                let params = prompt::Spawn {
                    task_id: task,
                    budget,
                    protocol,
                };
                app.perform(&prompt::SPAWN, params, |made| Lines::block(&made.prompt))
            }
            Self::Agent(command) => command.run(app),
            Self::Skill(command) => command.run(app),
        }
    }
}

impl Agent {
    fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Add {
                name,
                command,
                preset,
                can,
                capacity,
            } => {
                let params = Registry {
                    action: Action::Register,
                    name: Some(name),
                    command,
                    preset,
                    capabilities: can,
                    capacity,
                };
                app.perform(&registry::REGISTRY, params, show::agents)
            }
            Self::List => app.perform(&registry::CAPACITY, registry::Capacity {}, show::agents),
            Self::Remove { name } => {
                let params = Registry {
                    action: Action::Remove,
                    name: Some(name),
                    ..Registry::default()
                };
                app.perform(&registry::REGISTRY, params, show::agents)
            }
            Self::Record { name } => app.perform(
                &routing::LEARN,
                routing::Learn { agent: name },
                show::record,
            ),
            Self::Route { task } => app.perform(&routing::ROUTE, OfTask { task_id: task }, |it| {
                Lines::one(format!(
                    "{} goes to {}: {}.",
                    it.task_id, it.agent, it.reason
                ))
            }),
        }
    }
}

impl Skill {
    fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::List(Paging { limit, offset }) => {
                app.perform(&skills::LIST, skills::List { limit, offset }, show::skills)
            }
            Self::Show { name } => app.perform(&skills::SHOW, skills::Show { name }, show::skill),
            Self::Dispatch { task, protocol } => {
                let params = skills::Dispatch {
                    task_id: task,
                    protocol,
                };
                app.perform(&skills::DISPATCH, params, show::dispatched)
            }
        }
    }
}
