//! The hand-shaped commands. Each is a thin spelling of an operation.

mod adr;
mod agents;
mod check;
mod drafting;
mod exchange;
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
mod reconcile;
mod rescue;
mod research;
mod run;
mod scripts;
mod search;
mod session;
mod share;
mod spec;
mod store;
mod task_fields;
mod web;
mod work;

use clap::{Args, Subcommand};
use cleo_model::Result;

use super::app::{App, Exit};

type AddCommands = fn(clap::Command) -> clap::Command;

macro_rules! groups {
    ($($variant:ident($module:ident)),+ $(,)?) => {
        #[derive(Subcommand)]
        pub enum Command {
            $(#[command(flatten)] $variant($module::Command)),+
        }

        impl Command {
            pub fn run(self, app: &App) -> Result<Exit> {
                match self {
                    $(Self::$variant(command) => command.run(app)),+
                }
            }

            /// What adds the command of this name to a parser, with only the others of its file.
            pub fn group_of(name: &str) -> Option<AddCommands> {
                $(if $module::Command::has_subcommand(name) {
                    return Some($module::Command::augment_subcommands);
                })+
                None
            }
        }
    };
}

groups! {
    Project(project),
    Work(work),
    Look(look),
    Prove(prove),
    Session(session),
    Adr(adr),
    Reconcile(reconcile),
    Lifecycle(lifecycle),
    Scripts(scripts),
    Check(check),
    Agents(agents),
    Store(store),
    Mcp(mcp),
    Nexus(nexus),
    Learning(learning),
    Lint(lint),
    Orchestrate(orchestrate),
    Run(run),
    Reason(reason),
    Search(search),
    Memory(memory),
    Exchange(exchange),
    Share(share),
    Migrate(migrate),
    Rescue(rescue),
    Web(web),
    Publish(publish),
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
