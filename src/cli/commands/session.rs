//! `cleo session` and `cleo briefing`.

use clap::Subcommand;
use cleo_core::session::lifecycle::{self, OfSession};
use cleo_core::session::{briefing, context, handoff};
use cleo_model::{Result, SessionId, TaskId, limits};

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::input;
use crate::cli::lines::Lines;
use crate::cli::show::session as show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// What to know before working: the task in hand, its decisions, paused and ready work
    #[command(after_help = "Example: cleo briefing --budget 300")]
    Briefing {
        /// In tokens of 4 bytes; 500 unless given
        #[arg(long)]
        budget: Option<u32>,
    },
    /// Sessions, their handoffs, and notes that outlive a context reset
    #[command(subcommand, after_help = "Example: cleo session start --epic T001")]
    Session(Session),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Session {
    /// Open a session
    #[command(after_help = "Example: cleo session start --epic T001")]
    Start {
        /// Its scope; the whole project unless given
        #[arg(long)]
        epic: Option<TaskId>,
        /// What it is for
        #[arg(long)]
        note: Option<String>,
    },
    /// End your session, and store the handoff
    #[command(
        after_help = "Example: cleo session end --note \"Half done\" --next \"Write the migration\""
    )]
    End {
        id: Option<SessionId>,
        /// Where things stand
        #[arg(long)]
        note: Option<String>,
        /// What to do first next time
        #[arg(long)]
        next: Option<String>,
    },
    /// Go on with a session, also after a crash
    #[command(after_help = "Example: cleo session resume S001")]
    Resume { id: Option<SessionId> },
    /// Sessions, newest first
    #[command(after_help = "Example: cleo session list --open")]
    List {
        /// Only those that have not ended
        #[arg(long)]
        open: bool,
        /// Only this agent's
        #[arg(long)]
        agent: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// What a session completed, decided and left
    #[command(after_help = "Example: cleo session handoff")]
    Handoff { id: Option<SessionId> },
    /// Keep working notes under a name
    #[command(
        after_help = "Example: cleo session save index \"Tried a covering index; next: measure\""
    )]
    Save {
        name: String,
        /// The notes, or - for standard input
        content: String,
    },
    /// The notes under a name, or the latest under each
    #[command(after_help = "Example: cleo session load index")]
    Load {
        name: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Briefing { budget } => {
                let cleo = &app.cleo;
                let mut reply = cleo.run(&briefing::SHOW, briefing::Show { budget }, app.call());
                let unheard = cleo_agents::unheard::warning(&cleo.caller, cleo.start());
                reply.warnings.extend(unheard);
                Ok(app.report(reply, |briefing| Lines::block(&briefing.text)))
            }
            Self::Session(command) => command.run(app),
        }
    }
}

impl Session {
    fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Start { epic, note } => app.perform(
                &lifecycle::START,
                lifecycle::Start {
                    epic_id: epic,
                    note,
                },
                show::changed,
            ),
            Self::End { id, note, next } => app.perform(
                &lifecycle::END,
                lifecycle::End {
                    session_id: id,
                    note,
                    next_action: next,
                },
                show::changed,
            ),
            Self::Resume { id } => app.perform(
                &lifecycle::RESUME,
                OfSession { session_id: id },
                show::changed,
            ),
            Self::List {
                open,
                agent,
                paging: Paging { limit, offset },
            } => app.perform(
                &lifecycle::LIST,
                lifecycle::List {
                    open,
                    agent,
                    limit,
                    offset,
                },
                show::list,
            ),
            Self::Handoff { id } => {
                app.perform(&handoff::SHOW, OfSession { session_id: id }, show::handoff)
            }
            Self::Save { name, content } => {
                let content = if content == "-" {
                    input::stdin(limits::REQUEST_BYTES)?
                } else {
                    content
                };
                app.perform(&context::SAVE, context::Save { name, content }, |saved| {
                    Lines::one(format!("Saved as {}.", saved.name))
                })
            }
            Self::Load {
                name,
                paging: Paging { limit, offset },
            } => app.perform(
                &context::LOAD,
                context::Load {
                    name,
                    limit,
                    offset,
                },
                show::contexts,
            ),
        }
    }
}
