//! Commands that reach across projects.

use clap::Subcommand;
use cleo_core::calling::OneOrMany;
use cleo_model::Result;
use cleo_model::nexus::ProjectName;
use cleo_model::search::SearchKind;
use cleo_nexus::registry::{Action, Change, REGISTRY};
use cleo_nexus::{find, insights, transfer};

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::show::nexus as show;

const MORE: &str = "\
Also, each with --help: coordinate, similarity, agents, export, import,
patterns list, patterns export, patterns import.

Example: cleo nexus find connection pooling";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Search, share and link across projects
    #[command(subcommand, after_help = MORE)]
    Nexus(Nexus),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Nexus {
    /// Add this project to your registry, or change its entry
    #[command(after_help = "Example: cleo nexus register api")]
    Register {
        /// What other projects call it, as in api:T012
        name: ProjectName,
        /// Other projects may transfer knowledge into it
        #[arg(long)]
        writable: bool,
    },
    /// The registered projects, and whether each can be read
    #[command(alias = "ls", after_help = "Example: cleo nexus list")]
    List,
    /// Take a project out of the registry; work that is linked to it then waits
    #[command(alias = "unregister", after_help = "Example: cleo nexus remove api")]
    Remove { name: ProjectName },
    /// Search all registered projects
    #[command(
        alias = "search",
        after_help = "Example: cleo nexus find connection pooling --kind adr"
    )]
    Find {
        #[arg(required = true)]
        query: Vec<String>,
        /// adr, task, spec, research, decision, pattern or learning; separated by commas
        #[arg(long, short, value_delimiter = ',')]
        kind: Vec<SearchKind>,
        /// Only these projects, separated by commas
        #[arg(long, short, value_delimiter = ',')]
        project: Vec<ProjectName>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Copy decisions, patterns and learnings between projects; an ADR arrives as a proposal
    #[command(after_help = "Example: cleo nexus transfer ADR-004 L002 --from platform")]
    Transfer {
        ids: Vec<String>,
        /// This project unless given
        #[arg(long, required_unless_present = "to", value_name = "PROJECT")]
        from: Option<ProjectName>,
        /// This project unless given; another must be registered as writable
        #[arg(long, value_name = "PROJECT")]
        to: Option<ProjectName>,
        /// All that is current of these: adr, decision, pattern, learning
        #[arg(long, short, value_delimiter = ',')]
        kind: Vec<SearchKind>,
    },
    /// Blockers that recur, and decisions that conflict, across projects
    #[command(after_help = "Example: cleo nexus insights")]
    Insights {
        /// Show at most this many of each
        #[arg(long, short = 'n')]
        limit: Option<u32>,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        let Self::Nexus(command) = self;
        let change = |action, name, writable| Change {
            action,
            name: Some(name),
            path: None,
            writable,
        };
        match command {
            Nexus::Register { name, writable } => app.perform(
                &REGISTRY,
                change(Action::Register, name, writable),
                show::registered,
            ),
            Nexus::List => app.perform(&REGISTRY, Change::default(), show::projects),
            Nexus::Remove { name } => app.perform(
                &REGISTRY,
                change(Action::Remove, name, false),
                show::removed,
            ),
            Nexus::Find {
                query,
                kind,
                project,
                paging,
            } => {
                let args = find::Find {
                    query: query.join(" "),
                    kind: OneOrMany(kind),
                    project: OneOrMany(project),
                    limit: paging.limit_or(10),
                    offset: paging.offset,
                };
                app.perform(&find::FIND, args, show::found)
            }
            Nexus::Transfer {
                ids,
                from,
                to,
                kind,
            } => {
                let args = transfer::Transfer {
                    from,
                    to,
                    ids: OneOrMany(ids),
                    kind: OneOrMany(kind),
                };
                app.perform(&transfer::TRANSFER, args, show::transferred)
            }
            Nexus::Insights { limit } => {
                app.perform(&insights::INSIGHTS, insights::Ask { limit }, show::insights)
            }
        }
    }
}
