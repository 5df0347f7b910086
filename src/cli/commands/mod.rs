//! The hand-shaped commands. Each is a thin spelling of an operation.

mod adr;
mod agents;
mod exchange;
mod guard;
mod learning;
mod lifecycle;
mod lint;
mod look;
mod mcp;
mod memory;
mod migrate;
mod nexus;
mod orchestrate;
mod pipeline;
mod project;
mod prove;
mod publish;
mod reason;
mod rescue;
mod research;
mod run;
mod scripts;
mod search;
mod session;
mod spec;
mod store;
mod web;
mod work;

use clap::{Args, Subcommand};
use cleo_model::Result;

use super::app::{App, Exit};

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Project(project::Command),
    #[command(flatten)]
    Work(work::Command),
    #[command(flatten)]
    Look(look::Command),
    #[command(flatten)]
    Prove(prove::Command),
    #[command(flatten)]
    Session(session::Command),
    #[command(flatten)]
    Adr(adr::Command),
    #[command(flatten)]
    Lifecycle(lifecycle::Command),
    #[command(flatten)]
    Scripts(scripts::Command),
    #[command(flatten)]
    Guard(guard::Command),
    #[command(flatten)]
    Agents(agents::Command),
    #[command(flatten)]
    Store(store::Command),
    #[command(flatten)]
    Mcp(mcp::Command),
    #[command(flatten)]
    Nexus(nexus::Command),
    #[command(flatten)]
    Learning(learning::Command),
    #[command(flatten)]
    Lint(lint::Command),
    #[command(flatten)]
    Orchestrate(orchestrate::Command),
    #[command(flatten)]
    Run(run::Command),
    #[command(flatten)]
    Reason(reason::Command),
    #[command(flatten)]
    Search(search::Command),
    #[command(flatten)]
    Memory(memory::Command),
    #[command(flatten)]
    Exchange(exchange::Command),
    #[command(flatten)]
    Migrate(migrate::Command),
    #[command(flatten)]
    Rescue(rescue::Command),
    #[command(flatten)]
    Web(web::Command),
    #[command(flatten)]
    Publish(publish::Command),
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Project(command) => command.run(app),
            Self::Work(command) => command.run(app),
            Self::Look(command) => command.run(app),
            Self::Prove(command) => command.run(app),
            Self::Session(command) => command.run(app),
            Self::Adr(command) => command.run(app),
            Self::Lifecycle(command) => command.run(app),
            Self::Scripts(command) => command.run(app),
            Self::Guard(command) => command.run(app),
            Self::Agents(command) => command.run(app),
            Self::Store(command) => command.run(app),
            Self::Mcp(command) => command.run(app),
            Self::Nexus(command) => command.run(app),
            Self::Learning(command) => command.run(app),
            Self::Lint(command) => command.run(app),
            Self::Orchestrate(command) => command.run(app),
            Self::Run(command) => command.run(app),
            Self::Reason(command) => command.run(app),
            Self::Search(command) => command.run(app),
            Self::Memory(command) => command.run(app),
            Self::Exchange(command) => command.run(app),
            Self::Migrate(command) => command.run(app),
            Self::Rescue(command) => command.run(app),
            Self::Web(command) => command.run(app),
            Self::Publish(command) => command.run(app),
        }
    }
}

#[derive(Args, Clone, Copy, Default)]
pub struct Paging {
    /// Show at most this many
    #[arg(long, short = 'n')]
    limit: Option<u32>,
    /// Skip this many first
    #[arg(long)]
    offset: Option<u32>,
}

impl Paging {
    fn limit_or(self, default: u32) -> Option<u32> {
        self.limit.or(Some(default))
    }
}
