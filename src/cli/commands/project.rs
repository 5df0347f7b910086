//! Commands on the project as a whole.

use clap::{Args, Subcommand};
use cleo_core::admin::init::Init;
use cleo_core::admin::{approvers, inbox, journal, policy, status, verify};
use cleo_core::calling::Nothing;
use cleo_core::pipeline::read;
use cleo_model::{Code, Result, SessionId, TaskId, Timestamp};

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::lines::Lines;
use crate::cli::{input, show};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Make this repository a cleo project, and read the ADRs that it has
    #[command(after_help = "Example: cleo init --approver me=$HOME/.ssh/id_ed25519.pub")]
    Init {
        /// List the first approver
        #[arg(long, value_name = "NAME=FILE.pub")]
        approver: Option<String>,
    },
    /// The project at a glance, or one epic's stages
    #[command(after_help = "Example: cleo status T001")]
    Status { epic: Option<TaskId> },
    /// All that waits for a person
    #[command(after_help = "Example: cleo inbox")]
    Inbox {
        /// Withdraw the requests on this id
        #[arg(long, value_name = "ID")]
        dismiss: Option<String>,
        /// Withdraw only the request for this act, as --json names it
        #[arg(long, requires = "dismiss")]
        action: Option<cleo_model::approval::Action>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Read or verify the journal
    #[command(after_help = "Example: cleo audit verify")]
    Audit {
        #[command(subcommand)]
        command: Option<Audit>,
    },
    /// Show or change the project's rules
    #[command(after_help = "Example: cleo policy set approval signed")]
    Policy {
        #[command(subcommand)]
        command: Option<Policy>,
    },
    /// The people whose signatures count
    #[command(after_help = "Example: cleo approver add me ~/.ssh/id_ed25519.pub")]
    Approver {
        #[command(subcommand)]
        command: Option<Approver>,
    },
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Audit {
    /// The journal, newest first
    #[command(after_help = "Example: cleo audit list ADR-001")]
    List(Entries),
    /// Check the chain, the signatures, the statuses and the evidence rules
    #[command(after_help = "Example: cleo audit verify")]
    Verify,
}

#[derive(Args, Default)]
pub struct Entries {
    /// Only entries on this record
    id: Option<String>,
    /// Only this event, such as decision_recorded
    #[arg(long)]
    event: Option<String>,
    /// Only this kind of record, such as task
    #[arg(long)]
    kind: Option<String>,
    /// Only this caller's
    #[arg(long)]
    agent: Option<String>,
    /// Only this session's
    #[arg(long)]
    session: Option<SessionId>,
    /// Only from this time on
    #[arg(long)]
    since: Option<Timestamp>,
    #[command(flatten)]
    paging: Paging,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Policy {
    /// Every rule with its value
    #[command(after_help = "Example: cleo policy show")]
    Show,
    /// Change a rule (a person's act)
    #[command(
        after_help = "Examples:\n  cleo policy set approval signed\n  cleo policy set check.tests 'cargo test'\n  cleo policy set subsystem.api src/api,proto"
    )]
    Set {
        #[arg(value_name = "KEY")]
        name: String,
        /// `none` takes a limit, a check or a subsystem away
        value: String,
    },
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Approver {
    /// Who is listed
    #[command(after_help = "Example: cleo approver list")]
    List,
    /// List a key (a person's act; signed once there is an approver)
    #[command(after_help = "Example: cleo approver add me ~/.ssh/id_ed25519.pub")]
    Add {
        name: String,
        /// The .pub file, or the line in it
        public_key: String,
    },
    /// Take a name or a fingerprint off the list (a signed act)
    #[command(after_help = "Example: cleo approver remove me --key ~/.ssh/id_ed25519")]
    Remove { name: String },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Init { approver } => {
                let init = Init {
                    approver: approver.as_deref().map(named_key).transpose()?,
                };
                Ok(app.report(
                    cleo_core::admin::init::init(&app.cleo, init, app.call()),
                    show::project::initialised,
                ))
            }
            Self::Status { epic: None } => {
                app.perform(&status::STATUS, Nothing {}, show::project::status)
            }
            Self::Status {
                epic: Some(epic_id),
            } => app.perform(
                &read::SHOW,
                read::OfEpic { epic_id },
                show::pipeline::detail,
            ),
            Self::Inbox {
                dismiss: Some(id),
                action,
                ..
            } => app.perform(&inbox::DISMISS, inbox::Dismiss { id, action }, |done| {
                Lines::one(format!(
                    "Withdrew {}.",
                    cleo_model::prose::counted(done.dismissed as usize, "request")
                ))
            }),
            Self::Inbox {
                paging: Paging { limit, offset },
                ..
            } => app.perform(
                &inbox::INBOX,
                inbox::Inbox { limit, offset },
                show::project::inbox,
            ),
            Self::Audit { command } => command.unwrap_or(Audit::List(Entries::default())).run(app),
            Self::Policy {
                command: None | Some(Policy::Show),
            } => app.perform(&policy::SHOW, Nothing {}, show::project::policy),
            Self::Policy {
                command: Some(Policy::Set { name, value }),
            } => {
                let done = Lines::one(format!("The policy {name} is {value}."));
                app.perform(&policy::SET, policy::Set { key: name, value }, |_| done)
            }
            Self::Approver { command } => command.unwrap_or(Approver::List).run(app),
        }
    }
}

fn named_key(argument: &str) -> Result<(String, String)> {
    let (name, key) = argument.split_once('=').ok_or_else(|| {
        Code::InvalidInput
            .because(format!("\"{argument}\" is not a name and a key"))
            .fix("write it as NAME=FILE.pub")
    })?;
    Ok((name.to_owned(), input::public_key(key)?))
}

impl Audit {
    fn run(self, app: &App) -> Result<Exit> {
        let Self::List(Entries {
            id,
            event,
            kind,
            agent,
            session,
            since,
            paging,
        }) = self
        else {
            return Ok(app.report(verify::verify(&app.cleo), show::project::verified));
        };
        let Paging { limit, offset } = paging;
        let list = journal::List {
            event_type: event,
            entity_type: kind,
            entity_id: id,
            agent,
            session_id: session,
            since,
            limit,
            offset,
        };
        app.perform(&journal::LIST, list, show::project::journal)
    }
}

impl Approver {
    fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::List => app.perform(&approvers::LIST, Nothing {}, show::project::approvers),
            Self::Add { name, public_key } => {
                let add = approvers::Add {
                    name,
                    public_key: input::public_key(&public_key)?,
                };
                app.perform(&approvers::ADD, add, show::project::approver_added)
            }
            Self::Remove { name } => app.perform(
                &approvers::REMOVE,
                approvers::Remove { name },
                show::project::approvers,
            ),
        }
    }
}
