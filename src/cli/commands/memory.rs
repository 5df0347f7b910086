//! Commands that keep and tidy memories.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use cleo_core::calling::OneOrMany;
use cleo_core::memory::{
    amend, checking, consolidate, contradictions, export, import, read, store,
};
use cleo_core::project::locate;
use cleo_learning::extract;
use cleo_model::memory::{LinkType, MemoryType, Outcome};
use cleo_model::{MemoryId, Result, SmallDecisionId, TaskId};

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::show::memory as show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Save something that later work should know
    #[command(after_help = "Example: cleo remember \"The tests need TZ=UTC\" --path 'tests/**'")]
    Remember(Remember),
    /// Take a wrong memory out of briefings and recall; it is kept as history
    #[command(after_help = "Example: cleo forget L001 --reason \"It was the proxy\"")]
    Forget {
        id: MemoryId,
        /// Why it is wrong
        #[arg(long)]
        reason: Option<String>,
    },
    /// List, link, tidy, export and import memories
    #[command(
        subcommand,
        after_help = "Example: cleo memory list --task T002\n\n\
        `cleo memory decision|pattern|learning store --help` shows every field of a memory."
    )]
    Memory(Memory),
}

#[derive(Args)]
pub struct Remember {
    #[arg(required = true)]
    text: Vec<String>,
    /// An earlier memory that no longer holds; it is kept as history
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    replaces: Vec<MemoryId>,
    /// Make it a standing rule, which leads every briefing
    #[arg(long, alias = "standing")]
    rule: bool,
    /// Keep it in this clone
    #[arg(long)]
    private: bool,
    /// The task or epic that it applies to
    #[arg(long)]
    task: Option<TaskId>,
    /// A file, folder or glob that it applies to; repeat for more
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// What it rests on: a file, lines like src/pool.rs:10-14, or an ADR's id; repeat for more
    #[arg(long = "cite", alias = "cites", value_name = "TARGET")]
    cites: Vec<String>,
    /// Save it as a small decision, with this reason
    #[arg(long, value_name = "REASON", conflicts_with_all = ["source", "confidence"])]
    because: Option<String>,
    /// Where it comes from
    #[arg(long, default_value = "cleo remember")]
    source: String,
    /// From 0 to 1
    #[arg(long, default_value_t = 0.8)]
    confidence: f64,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Memory {
    /// Memories, newest first
    #[command(after_help = "Example: cleo memory list --task T002")]
    List {
        /// decisions, patterns or learnings
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<MemoryType>,
        /// Only those that apply to this task
        #[arg(long)]
        task: Option<TaskId>,
        /// Only standing rules
        #[arg(long)]
        rules: bool,
        /// Also replaced and retracted ones
        #[arg(long)]
        history: bool,
        #[command(flatten)]
        paging: Paging,
    },
    /// Link a memory to a task
    #[command(after_help = "Example: cleo memory link L001 T002")]
    Link {
        id: MemoryId,
        task: TaskId,
        /// applies_to (the default), produced_by, informed_by or contradicts
        #[arg(long = "as", alias = "link-type", value_name = "TYPE")]
        link_type: Option<LinkType>,
    },
    /// Record how a small decision turned out
    #[command(after_help = "Example: cleo memory outcome D001 success")]
    Outcome {
        id: SmallDecisionId,
        /// success, failure, mixed or pending
        outcome: Outcome,
    },
    /// Let one memory take the place of another, which is kept as history
    #[command(after_help = "Example: cleo memory replace L001 --by L002")]
    Replace {
        id: MemoryId,
        /// The one that holds now
        #[arg(long, value_name = "ID")]
        by: MemoryId,
    },
    /// Check memories against the code and decisions that they cite, and follow renames
    #[command(after_help = "Example: cleo memory check")]
    Check(Paging),
    /// Say that a doubtful memory still holds
    #[command(after_help = "Example: cleo memory confirm L001")]
    Confirm {
        id: MemoryId,
        /// In place of its citations: a file, lines like src/pool.rs:10-14, or an ADR's id
        #[arg(long = "cite", alias = "cites", value_name = "TARGET")]
        cites: Vec<String>,
    },
    /// Show repeated and similar memories, and merge the repeats with --apply
    #[command(after_help = "Example: cleo memory consolidate --apply --only L001")]
    Consolidate {
        /// Merge the repeats; the originals stay as history
        #[arg(long)]
        apply: bool,
        /// decisions, patterns or learnings
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<MemoryType>,
        /// Only the groups that keep these
        #[arg(long, value_name = "ID", value_delimiter = ',')]
        only: Vec<MemoryId>,
    },
    /// Memories that seem to conflict, and why
    #[command(after_help = "Example: cleo memory contradictions")]
    Contradictions(Paging),
    /// Show what keeps happening to tasks, and store it as patterns with --apply
    #[command(after_help = "Example: cleo memory extract --min-frequency 3")]
    Extract {
        /// Store them
        #[arg(long)]
        apply: bool,
        /// In how many tasks it must have happened; 2 unless given
        #[arg(long, value_name = "COUNT")]
        min_frequency: Option<u32>,
    },
    /// Write memories as JSONL, for another project
    #[command(after_help = "Example: cleo memory export --all --output brain-export/")]
    Export {
        /// decisions, patterns or learnings
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<MemoryType>,
        /// Every type, which is the default
        #[arg(long, conflicts_with = "kind")]
        all: bool,
        /// A .jsonl file, or a folder
        #[arg(long, short, alias = "path", value_name = "PATH")]
        output: PathBuf,
    },
    /// Take in memories from JSONL; the same file again changes nothing
    #[command(after_help = "Example: cleo memory import --type decisions --input decisions.jsonl")]
    Import {
        /// Only decisions, patterns or learnings
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<MemoryType>,
        /// Every type, which is the default
        #[arg(long, conflicts_with = "kind")]
        all: bool,
        /// A file, or the folder of an export
        #[arg(long, short, alias = "path", value_name = "PATH")]
        input: PathBuf,
    },
    /// The JSON Schema of a decision, a pattern or a learning
    #[command(after_help = "Example: cleo memory schema learning")]
    Schema {
        #[arg(value_name = "TYPE")]
        kind: MemoryType,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Remember(remember) => remember.run(app),
            Self::Forget { id, reason } => {
                let retract = amend::Retract {
                    memory_id: id,
                    reason,
                };
                app.perform(&amend::RETRACT, retract, show::retracted)
            }
            Self::Memory(command) => command.run(app),
        }
    }
}

/// A cited file starts at the project root, or at the current folder if it is there.
fn cited_here(app: &App, targets: Vec<String>) -> OneOrMany<String> {
    let folder = app.cleo.start();
    let from_root = |target: String| {
        let (path, lines) = target.split_at(target.rfind(':').unwrap_or(target.len()));
        match folder.join(path).is_file() {
            true => locate::typed_in(folder, path.to_owned()) + lines,
            false => target,
        }
    };
    OneOrMany(targets.into_iter().map(from_root).collect())
}

impl Remember {
    fn run(self, app: &App) -> Result<Exit> {
        let text = self.text.join(" ");
        let typed_here = |path| locate::typed_in(app.cleo.start(), path);
        let paths = OneOrMany(self.paths.into_iter().map(typed_here).collect());
        let cites = cited_here(app, self.cites);
        let replaces = OneOrMany(self.replaces);
        let Some(rationale) = self.because else {
            let learning = store::NewLearning {
                insight: text,
                source: self.source,
                confidence: self.confidence,
                actionable: self.rule,
                application: None,
                applicable_types: Vec::new(),
                task_id: self.task,
                paths,
                cites,
                standing: self.rule,
                private: self.private,
                replaces,
            };
            return app.perform(&store::LEARNING, learning, show::stored);
        };
        let decision = store::NewDecision {
            decision: text,
            rationale,
            kind: None,
            confidence: None,
            outcome: None,
            alternatives: Vec::new(),
            epic_id: None,
            phase: None,
            task_id: self.task,
            paths,
            cites,
            standing: self.rule,
            private: self.private,
            replaces,
        };
        app.perform(&store::DECISION, decision, show::stored)
    }
}

impl Memory {
    fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::List {
                kind,
                task,
                rules,
                history,
                paging,
            } => {
                let list = read::List {
                    kind,
                    task_id: task,
                    standing: rules,
                    history,
                    limit: paging.limit,
                    offset: paging.offset,
                };
                app.perform(&read::LIST, list, show::list)
            }
            Self::Link {
                id,
                task,
                link_type,
            } => {
                let link = amend::LinkMemory {
                    memory_id: id,
                    task_id: task,
                    link_type,
                };
                app.perform(&amend::LINK, link, show::detail)
            }
            Self::Outcome { id, outcome } => {
                let outcome = amend::SetOutcome {
                    decision_id: id,
                    outcome,
                };
                app.perform(&amend::OUTCOME, outcome, show::detail)
            }
            Self::Replace { id, by } => {
                let args = amend::ReplaceMemory {
                    memory_id: id,
                    by_id: by,
                };
                app.perform(&amend::REPLACE, args, show::detail)
            }
            Self::Check(Paging { limit, offset }) => {
                let args = checking::CheckMemories { limit, offset };
                app.perform(&checking::CHECK, args, show::checked)
            }
            Self::Confirm { id, cites } => {
                let args = checking::Confirm {
                    memory_id: id,
                    cites: cited_here(app, cites),
                };
                app.perform(&checking::CONFIRM, args, show::detail)
            }
            Self::Consolidate { apply, kind, only } => {
                let args = consolidate::Consolidate { apply, kind, only };
                app.perform(&consolidate::CONSOLIDATE, args, show::consolidation)
            }
            Self::Contradictions(Paging { limit, offset }) => {
                let args = contradictions::Find { limit, offset };
                app.perform(&contradictions::CONTRADICTIONS, args, show::contradictions)
            }
            Self::Extract {
                apply,
                min_frequency,
            } => {
                let args = extract::Extract {
                    apply,
                    min_frequency,
                };
                app.perform(&extract::EXTRACT, args, show::extraction)
            }
            Self::Export { kind, output, .. } => {
                let args = export::Export { path: output, kind };
                app.perform(&export::EXPORT, args, show::exported)
            }
            Self::Import { kind, input, .. } => {
                let args = import::Import { path: input, kind };
                app.perform(&import::IMPORT, args, show::imported)
            }
            Self::Schema { kind } => {
                app.perform(&export::SCHEMA, export::SchemaOf { kind }, show::schema)
            }
        }
    }
}
