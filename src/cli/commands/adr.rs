//! `cleo adr`.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use cleo_core::calling::OneOrMany;
use cleo_core::decisions::{
    accept, amend, draft, end, govern, pictures, read, renumber, review, settle, sync, ungovern,
    waive,
};
use cleo_model::approval::Level;
use cleo_model::decision::DecisionStatus;
use cleo_model::{DecisionId, Result, TaskId};

use super::Paging;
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
pub struct New {
    #[arg(required = true)]
    title: Vec<String>,
    /// A glob of the paths that it rules; repeat for more
    #[arg(long, value_name = "GLOB")]
    governs: Vec<String>,
    /// What makes a decision necessary
    #[arg(long)]
    context: Option<String>,
    /// An option that was weighed; repeat for more
    #[arg(long = "option", value_name = "OPTION")]
    options: Vec<String>,
    /// What is decided
    #[arg(long)]
    decision: Option<String>,
    /// Why that option
    #[arg(long)]
    rationale: Option<String>,
    /// What follows from it
    #[arg(long)]
    consequences: Option<String>,
    /// Decisions that it replaces once it is accepted
    #[arg(long, short, value_delimiter = ',', value_name = "ADR")]
    supersedes: Vec<DecisionId>,
}

#[derive(Args)]
pub struct Propose {
    /// Markdown, or - for standard input; the only draft unless given
    file: Option<PathBuf>,
    /// In place of the file's heading
    #[arg(long)]
    title: Option<String>,
    /// The epic that it belongs to; a new one unless given
    #[arg(long)]
    epic: Option<TaskId>,
    /// The consensus that it comes from; the epic's latest, or your own vote, unless given
    #[arg(long, value_name = "ID")]
    consensus: Option<String>,
    /// A glob of the paths that it rules; repeat for more
    #[arg(long, value_name = "GLOB")]
    governs: Vec<String>,
    /// A regular expression that code under those paths must not match; repeat for more
    #[arg(long, value_name = "PATTERN")]
    forbid: Vec<String>,
    /// Decisions that it replaces once it is accepted
    #[arg(long, value_delimiter = ',', value_name = "ADR")]
    supersedes: Vec<DecisionId>,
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

impl New {
    fn run(self, app: &App) -> Exit {
        let Self {
            title,
            governs,
            context,
            options,
            decision,
            rationale,
            consequences,
            supersedes,
        } = self;
        let draft = draft::Draft {
            title: title.join(" "),
            governs,
            context,
            options,
            decision,
            rationale,
            consequences,
            supersedes,
        };
        let mut reply = app.cleo.run(&draft::DRAFT, draft, app.call());

        let is_person = app.cleo.caller.agent_marker.is_none()
            && std::io::stdin().is_terminal()
            && std::io::stdout().is_terminal();
        let editor = ["VISUAL", "EDITOR"]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|editor| !editor.is_empty()));
        if let (Ok(drafted), Some(editor), true) =
            (&mut reply.outcome, editor, is_person && !reply.dry_run)
            && !drafted.missing.is_empty()
        {
            // Through the shell, as git does, since the variable may hold arguments.
            match std::process::Command::new("sh")
                .args(["-c", &format!("{editor} \"$1\""), "sh", &drafted.path])
                .status()
            {
                Ok(status) if status.success() => drafted.missing.clear(),
                _ => reply.warnings.push(format!("the editor {editor} failed")),
            }
        }
        app.report(reply, show::drafted)
    }
}

impl Propose {
    fn run(self, app: &App) -> Result<Exit> {
        let (piped, file): (Vec<_>, Vec<_>) = self
            .file
            .into_iter()
            .partition(|file| file.as_os_str() == "-");
        let submit = draft::Submit {
            draft: file.first().map(|file| app.path(file)),
            content: piped.first().map(|dash| input::file(dash)).transpose()?,
            title: self.title,
            epic_id: self.epic,
            consensus_manifest_id: self.consensus,
            governs: self.governs,
            forbid: self.forbid,
            supersedes: self.supersedes,
        };
        app.perform(&draft::SUBMIT, submit, show::submitted)
    }
}
