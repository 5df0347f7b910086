//! `cleo adr new` and `cleo adr propose`.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;
use cleo_core::decisions::draft;
use cleo_model::{DecisionId, Result, TaskId};

use crate::cli::app::{App, Exit};
use crate::cli::input;
use crate::cli::show::decision as show;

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

impl New {
    pub fn run(self, app: &App) -> Exit {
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
    pub fn run(self, app: &App) -> Result<Exit> {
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
