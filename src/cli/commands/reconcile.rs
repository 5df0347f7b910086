//! `cleo reconcile`.

use clap::{Args, Subcommand};
use cleo_core::calling::Handoff;
use cleo_core::decisions::reconcile;
use cleo_model::nexus::Anywhere;
use cleo_model::{DecisionId, ItemId, Result};

use crate::cli::app::{App, Exit};
use crate::cli::show::decision as show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// See what an ended decision flagged; keep, rework or drop it (a person's act)
    #[command(
        after_help = "Example: cleo reconcile ADR-001 --rework SPEC-001 --drop T004 --keep-all"
    )]
    Reconcile(Reconcile),
}

#[derive(Args)]
pub struct Reconcile {
    /// The decision that was superseded or deprecated; another project's is written like platform:ADR-004
    id: Anywhere<DecisionId>,
    /// Keep every item that no other flag names
    #[arg(long)]
    keep_all: bool,
    /// It goes on as it is, under the successor
    #[arg(long, value_delimiter = ',', value_name = "ITEM")]
    keep: Vec<ItemId>,
    /// A task starts over; a specification goes back to DRAFT
    #[arg(long, value_delimiter = ',', value_name = "ITEM")]
    rework: Vec<ItemId>,
    /// An open task is cancelled; a specification is retired
    #[arg(long, value_delimiter = ',', value_name = "ITEM")]
    drop: Vec<ItemId>,
    /// Of several successors, the one that the items move under
    #[arg(long, value_name = "ADR")]
    under: Option<Anywhere<DecisionId>>,
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        let Self::Reconcile(command) = self;
        command.run(app)
    }
}

impl Reconcile {
    fn run(self, app: &App) -> Result<Exit> {
        let Self {
            id,
            keep_all,
            keep,
            rework,
            drop,
            under,
        } = self;
        if keep_all
            || [&keep, &rework, &drop]
                .iter()
                .any(|items| !items.is_empty())
        {
            let args = reconcile::Reconcile {
                decision_id: id,
                keep_all,
                keep,
                rework,
                drop,
                successor_id: under,
            };
            return app.perform(&reconcile::RECONCILE, args, |outcome| match outcome {
                reconcile::Outcome::Here(here) => show::reconciled(here),
                reconcile::Outcome::Elsewhere(there) => crate::cli::show::nexus::reconciled(there),
            });
        }

        let mut reply = app.cleo.run(
            &reconcile::FLAGGED,
            reconcile::Flagged {
                decision_id: id.clone(),
                limit: Some(1_000),
                offset: None,
            },
            app.call(),
        );
        if reply
            .outcome
            .as_ref()
            .is_ok_and(|flagged| flagged.awaits_reconciling)
        {
            let message = format!("{id} waits to be reconciled");
            reply.handoff = Some(Handoff {
                message,
                command: format!("cleo reconcile {id} --keep-all"),
            });
        }
        Ok(app.report(reply, show::flagged))
    }
}
