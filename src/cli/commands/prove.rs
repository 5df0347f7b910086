//! Commands for governed work.

use clap::Subcommand;
use cleo_core::tasks::add::Add;
use cleo_core::tasks::view::OfTask;
use cleo_core::tasks::{approve, ledger, review, send_back, verify};
use cleo_model::check::Check;
use cleo_model::ledger::EntryType;
use cleo_model::task::Size;
use cleo_model::{Result, Span, TaskId};

use crate::cli::app::{App, Exit};
use crate::cli::input;
use crate::cli::lines::Lines;
use crate::cli::show::task as show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Give a task its effort and checks, or split it; a governed one becomes ready
    #[command(
        after_help = "Example: cleo review T002 --effort m --check 'tests=cargo test' --risk migration"
    )]
    Review {
        id: TaskId,
        /// s, m, l or xl; l needs --split or --justify
        #[arg(long, short)]
        effort: Size,
        /// NAME=COMMAND, or JSON; repeat for more
        #[arg(long = "check", value_parser = input::check, value_name = "CHECK")]
        checks: Vec<Check>,
        /// By name (a person's act)
        #[arg(long = "remove-check", value_name = "NAME")]
        remove_checks: Vec<String>,
        /// What could go wrong; repeat for more
        #[arg(long = "risk", value_name = "RISK")]
        risks: Vec<String>,
        /// A part's title, or JSON as tasks.add takes it; give 2 to 6
        #[arg(long, value_parser = input::task, value_name = "TASK")]
        split: Vec<Add>,
        /// Why a large task is not split
        #[arg(long, value_name = "WHY")]
        justify: Option<String>,
    },
    /// Have cleo run a governed task's checks; it then waits for a person
    #[command(after_help = "Example: cleo verify T002")]
    Verify {
        id: TaskId,
        /// Vouch for a check instead of running it (a person's act)
        #[arg(long, value_name = "CHECK")]
        attest: Vec<String>,
    },
    /// Approve a verified task, which makes it done (a person's act)
    #[command(after_help = "Example: cleo approve T002")]
    Approve { id: TaskId },
    /// Return verified work to its agent, who must verify it again
    #[command(after_help = "Example: cleo send-back T002 --reason \"The error message is wrong\"")]
    SendBack {
        id: TaskId,
        /// What must change
        #[arg(long, short)]
        reason: Option<String>,
    },
    /// Record an assumption, a tradeoff or an exception on a task
    #[command(after_help = "Example: cleo decide T002 assumption \"Ids fit in 32 bits\"")]
    Decide {
        id: TaskId,
        /// assumption, tradeoff or exception
        #[arg(value_name = "TYPE")]
        kind: EntryType,
        summary: String,
        /// The reasoning behind it
        #[arg(long)]
        rationale: Option<String>,
        /// For an exception: how long it holds, like 2d
        #[arg(long)]
        expires: Option<Span>,
        /// For an exception: a check that need not pass (a person's act)
        #[arg(long, value_name = "CHECK")]
        waive: Vec<String>,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Review {
                id,
                effort,
                checks,
                remove_checks,
                risks,
                split,
                justify,
            } => {
                let review = review::Review {
                    task_id: id,
                    effort,
                    risks,
                    checks,
                    remove_checks,
                    split,
                    justification: justify,
                };
                app.perform(&review::REVIEW, review, show::reviewed)
            }
            Self::Verify { id, attest } => app.perform(
                &verify::COLLECT,
                verify::Collect {
                    task_id: id,
                    attest,
                },
                show::moved,
            ),
            Self::Approve { id } => {
                app.perform(&approve::APPROVE, OfTask { task_id: id }, show::moved)
            }
            Self::SendBack { id, reason } => {
                let send_back = send_back::SendBack {
                    task_id: id,
                    reason,
                };
                app.perform(&send_back::SEND_BACK, send_back, |view| {
                    let agent = view.task.claimed_by.as_deref().unwrap_or("its agent");
                    let mut lines = Lines::one(format!(
                        "Sent {id} back to {agent}. It is in progress again."
                    ));
                    lines.next(format!("the agent mends it, and runs `cleo verify {id}`"));
                    lines
                })
            }
            Self::Decide {
                id,
                kind,
                summary,
                rationale,
                expires,
                waive,
            } => {
                let decide = ledger::Decide {
                    task_id: id,
                    kind,
                    summary,
                    rationale,
                    expires_in: expires,
                    waives: waive,
                };
                app.perform(&ledger::DECIDE, decide, |_| {
                    Lines::one(format!("Recorded the {kind} on {id}."))
                })
            }
        }
    }
}
