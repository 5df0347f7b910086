//! `cleo adr`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use cleo_core::calling::OneOrMany;
use cleo_core::decisions::{
    accept, amend, end, govern, pictures, read, renumber, review, settle, sync, ungovern, waive,
};
use cleo_model::approval::Level;
use cleo_model::decision::DecisionStatus;
use cleo_model::{DecisionId, Result, TaskId};

use super::Paging;
use super::drafting::{New, Propose};
use crate::cli::app::{App, Exit};
use crate::cli::input;
use crate::cli::lines::Lines;
use crate::cli::show::decision as show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Draft, propose, read and rule on architecture decisions
    #[command(subcommand, after_help = "Example: cleo adr new \"Use SQLite\"")]
    Adr(Adr),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Adr {
    /// Write a draft, and open it in $VISUAL or $EDITOR
    #[command(after_help = "Example: cleo adr new \"Use SQLite\" --governs 'src/db/**'")]
    New(New),
    /// Propose a draft; it then waits for a person
    #[command(after_help = "Example: cleo adr propose draft.md --epic T001 --supersedes ADR-002")]
    Propose(Propose),
    /// The decision log
    #[command(alias = "ls", after_help = "Example: cleo adr list --status proposed")]
    List {
        /// proposed, accepted, rejected, superseded or deprecated
        #[arg(long, short)]
        status: Option<DecisionStatus>,
        /// Only this epic's
        #[arg(long)]
        epic: Option<TaskId>,
        /// imported, confirmed, merged or signed
        #[arg(long)]
        level: Option<Level>,
        #[command(flatten)]
        paging: Paging,
    },
    /// One decision, with its text and its history
    #[command(after_help = "Example: cleo adr show ADR-001")]
    Show { id: DecisionId },
    /// What led to a decision, and what was built on it
    #[command(after_help = "Example: cleo adr evidence ADR-001")]
    Evidence { id: DecisionId },
    /// Search the log; typos, accents and punctuation are forgiven
    #[command(
        alias = "search",
        after_help = "Example: cleo adr find database migrations"
    )]
    Find {
        #[arg(required = true)]
        query: Vec<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Accept a proposal (a person's act)
    #[command(after_help = "Example: cleo adr accept ADR-001")]
    Accept { id: DecisionId },
    /// Return a proposal, or an edit of an approved text, to its author
    #[command(
        after_help = "Example: cleo adr request-changes ADR-001 --reason \"Say how backups work\""
    )]
    RequestChanges(WithReason),
    /// Hand a proposal in again, after editing its file
    #[command(after_help = "Example: cleo adr revise ADR-001 --note \"Backups are covered now\"")]
    Revise {
        id: DecisionId,
        /// A file with the whole new text, or - for standard input
        #[arg(long)]
        file: Option<PathBuf>,
        /// For the reviewer
        #[arg(long)]
        note: Option<String>,
    },
    /// Approve the edited file of an accepted decision (a person's act)
    #[command(after_help = "Example: cleo adr amend ADR-001")]
    Amend { id: DecisionId },
    /// Turn a proposal down (a person's act)
    #[command(after_help = "Example: cleo adr reject ADR-001 --reason \"We need several writers\"")]
    Reject(WithReason),
    /// Confirm what only a file calls accepted (a person's act)
    #[command(after_help = "Example: cleo adr ratify --all")]
    Ratify {
        #[arg(required_unless_present_any = ["all", "unknown"])]
        ids: Vec<DecisionId>,
        /// The whole imported log
        #[arg(long, conflicts_with = "ids")]
        all: bool,
        /// Accept those whose files give no status that cleo knows
        #[arg(long, conflicts_with_all = ["ids", "all"])]
        unknown: bool,
    },
    /// Accept or reject many imported proposals at once (a person's act)
    #[command(after_help = "Example: cleo adr settle ADR-004 ADR-007 --as accepted")]
    Settle {
        #[arg(required = true)]
        ids: Vec<DecisionId>,
        /// accepted or rejected
        #[arg(long = "as", value_name = "STATUS")]
        status: DecisionStatus,
        /// Why they are rejected
        #[arg(long, short)]
        reason: Option<String>,
    },
    /// Add to the paths that a decision governs (a person's act)
    #[command(
        after_help = "Examples:\n  cleo adr govern ADR-001 'src/db/**'\n  cleo adr govern --all"
    )]
    Govern {
        #[arg(required_unless_present = "all")]
        id: Option<DecisionId>,
        /// From the project root; without any, those that its links to the code suggest
        #[arg(value_name = "GLOB")]
        globs: Vec<String>,
        /// Every accepted decision, with the suggested globs
        #[arg(long, conflicts_with = "id")]
        all: bool,
    },
    /// Remove globs that `govern` added (a person's act)
    #[command(after_help = "Example: cleo adr ungovern ADR-001 'scr/db/**'")]
    Ungovern {
        id: DecisionId,
        /// As it was added
        #[arg(value_name = "GLOB", required = true)]
        globs: Vec<String>,
    },
    /// Excuse some paths from one rule (a person's act)
    #[command(
        after_help = "Example: cleo adr waive ADR-001 no-eval tools/repl.py --reason \"It is a console\""
    )]
    Waive {
        id: DecisionId,
        /// Its name, or the forbidden pattern
        rule: String,
        /// From the project root
        #[arg(required = true, value_name = "GLOB")]
        paths: Vec<String>,
        /// Kept with the approval
        #[arg(long, short)]
        reason: Option<String>,
    },
    /// Replace decisions, and pause what rests on them (a person's act)
    #[command(after_help = "Example: cleo adr supersede ADR-001 --by ADR-002")]
    Supersede {
        #[arg(required = true)]
        old: Vec<DecisionId>,
        /// The successor; a proposal is accepted in the same act
        #[arg(long, required = true, value_delimiter = ',', value_name = "NEW")]
        by: Vec<DecisionId>,
    },
    /// Retire a decision without a successor (a person's act)
    #[command(after_help = "Example: cleo adr deprecate ADR-001 --reason \"The service is gone\"")]
    Deprecate(WithReason),
    /// Read the ADR files again, and rewrite those that are behind
    #[command(after_help = "Example: cleo adr sync docs/adr")]
    Sync {
        /// A folder, or a file that holds a log, to read and to remember
        folder: Option<PathBuf>,
    },
    /// Give a file that repeats a number the number of its id
    #[command(after_help = "Example: cleo adr renumber ADR-008")]
    Renumber { id: DecisionId },
    /// The supersessions as a graph
    #[command(after_help = "Example: cleo adr graph --format dot | dot -Tsvg > decisions.svg")]
    Graph {
        /// mermaid or dot
        #[arg(long, default_value = "mermaid")]
        format: pictures::GraphFormat,
    },
    /// A table of contents, in markdown
    #[command(after_help = "Example: cleo adr toc > docs/decisions/README.md")]
    Toc {
        /// The folder that links start from; the log's own unless given
        #[arg(long, value_name = "FOLDER")]
        from: Option<String>,
    },
}

#[derive(Args)]
pub struct WithReason {
    id: DecisionId,
    /// Kept with the decision
    #[arg(long, short)]
    reason: Option<String>,
}

impl From<WithReason> for accept::WithReason {
    fn from(args: WithReason) -> Self {
        Self {
            decision_id: args.id,
            reason: args.reason,
        }
    }
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Adr(command) => command.run(app),
        }
    }
}

impl Adr {
    fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::New(new) => Ok(new.run(app)),
            Self::Propose(propose) => propose.run(app),
            Self::List {
                status,
                epic,
                level,
                paging,
            } => {
                let list = read::List {
                    epic_id: epic,
                    status,
                    level,
                    limit: paging.limit_or(1_000),
                    offset: paging.offset,
                };
                match app.globals.wants_json() {
                    true => app.perform(&read::LIST, list, |_| Lines::new()),
                    false => app.perform(&read::LINES, list, show::list),
                }
            }
            Self::Show { id } => {
                app.perform(&read::SHOW, read::Show { decision_id: id }, show::detail)
            }
            Self::Evidence { id } => {
                app.perform(&read::EVIDENCE, read::Show { decision_id: id }, show::trail)
            }
            Self::Find { query, paging } => app.perform(
                &read::FIND,
                read::Find {
                    query: query.join(" "),
                    limit: paging.limit_or(10),
                    offset: paging.offset,
                },
                show::found,
            ),
            Self::Accept { id } => app.perform(
                &accept::ACCEPT,
                accept::Accept {
                    decision_id: id,
                    accepted_by: None,
                },
                show::ruled,
            ),
            Self::RequestChanges(args) => {
                app.perform(&review::REQUEST_CHANGES, args.into(), show::returned)
            }
            Self::Revise { id, file, note } => {
                let revise = review::Revise {
                    decision_id: id,
                    content: file.map(|file| input::file(&file)).transpose()?,
                    note,
                };
                app.perform(&review::REVISE, revise, |it| {
                    Lines::one(format!("Revised {} {}.", it.id, it.title))
                })
            }
            Self::Amend { id } => {
                app.perform(&amend::AMEND, read::Show { decision_id: id }, show::amended)
            }
            Self::Reject(args) => app.perform(&accept::REJECT, args.into(), show::ruled),
            Self::Ratify { ids, all, unknown } => app.perform(
                &accept::RATIFY,
                accept::Ratify {
                    decision_id: OneOrMany(ids),
                    all,
                    unknown,
                },
                show::ratified,
            ),
            Self::Settle {
                ids,
                status,
                reason,
            } => {
                let params = settle::Settle {
                    decision_id: OneOrMany(ids),
                    status,
                    reason,
                };
                app.perform(&settle::SETTLE, params, |settled| {
                    let count = cleo_model::prose::counted(settled.total, "proposal");
                    let mut lines = Lines::one(format!("Settled {count} as {status}."));
                    lines.next("commit the files, and .cleo/approvals");
                    lines
                })
            }
            Self::Govern { id, globs, all } => app.perform(
                &govern::GOVERN,
                govern::Govern {
                    decision_id: id,
                    globs: OneOrMany(globs),
                    all,
                },
                |governs| show::governs(governs, app.globals.dry_run),
            ),
            Self::Ungovern { id, globs } => app.perform(
                &ungovern::UNGOVERN,
                ungovern::Ungovern {
                    decision_id: id,
                    globs: OneOrMany(globs),
                },
                |narrowed| show::narrowed(narrowed, app.globals.dry_run),
            ),
            Self::Waive {
                id,
                rule,
                paths,
                reason,
            } => app.perform(
                &waive::WAIVE,
                waive::Waive {
                    decision_id: id,
                    rule,
                    paths: OneOrMany(paths),
                    reason,
                },
                |waiver| {
                    Lines::one(format!(
                        "Waived {} for {}.",
                        waiver.rule,
                        waiver.paths.join(", ")
                    ))
                },
            ),
            Self::Supersede { old, by } => app.perform(
                &end::SUPERSEDE,
                end::Supersede {
                    decision_id: OneOrMany(old),
                    superseded_by_id: OneOrMany(by),
                },
                show::ruled,
            ),
            Self::Deprecate(args) => app.perform(&end::DEPRECATE, args.into(), show::ruled),
            Self::Sync { folder } => app.perform(
                &sync::SYNC,
                sync::Sync {
                    dir: folder.map(|folder| app.path(&folder)),
                },
                show::synced,
            ),
            Self::Renumber { id } => app.perform(
                &renumber::RENUMBER,
                renumber::Renumber { decision_id: id },
                show::renumbered,
            ),
            Self::Graph { format } => {
                app.perform(&pictures::GRAPH, pictures::Graph { format }, |graph| {
                    Lines::block(&graph.text)
                })
            }
            Self::Toc { from } => app.perform(&pictures::TOC, pictures::Toc { from }, |toc| {
                Lines::block(&toc.text)
            }),
        }
    }
}
