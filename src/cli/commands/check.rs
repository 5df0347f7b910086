//! `cleo check` and `cleo why`.

use clap::{Subcommand, ValueEnum};
use cleo_check::Report;
use cleo_core::calling::Reply;
use cleo_model::Result;
use cleo_model::prose::{counted, joined};
use cleo_reason::why::{self, Chain, StepKind};

use crate::cli::app::{App, Exit, print};
use crate::cli::lines::Lines;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Check the staged change, or a branch, against the decisions that govern it
    #[command(after_help = "Example: cleo check --base origin/main --format github")]
    Check {
        /// Check all that has changed since this revision, by its rules and approvers
        #[arg(long, value_name = "REVISION")]
        base: Option<String>,
        /// github adds workflow annotations
        #[arg(long, value_enum, default_value = "text")]
        format: Format,
        /// Use only the committed files, as where the store's server is out of reach
        #[arg(long)]
        no_store: bool,
    },
    /// Why a line, a file or a record is as it is, back to the research
    #[command(after_help = "Examples:\n  cleo why src/db.rs:42\n  cleo why T014")]
    Why {
        /// An id, PATH or PATH:LINE
        target: String,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Github,
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Check {
                base,
                format,
                no_store,
            } => {
                let files_only = no_store.then(|| app.cleo.without_store()).transpose()?;
                let reply = files_only.as_ref().unwrap_or(&app.cleo).run(
                    &cleo_check::CHANGES,
                    cleo_check::Changes { base },
                    app.call(),
                );
                match format {
                    Format::Json => return Ok(crate::cli::app::envelope(&reply)),
                    Format::Github if !app.globals.wants_json() => print(&annotations(&reply)),
                    _ => {}
                }
                Ok(app.report(reply, passed))
            }
            Self::Why { target } => app.perform(
                &why::WHY,
                why::Why {
                    target: with_whole_path(app, target),
                },
                chain,
            ),
        }
    }
}

/// `target` is an id or a path, which may end in `:LINE`.
fn with_whole_path(app: &App, target: String) -> String {
    let (path, line) = target.split_at(target.rfind(':').unwrap_or(target.len()));
    let whole = app.existing(path).map(|path| path + line);
    whole.unwrap_or(target)
}

fn passed(report: &Report) -> Lines {
    let source = if report.used_store {
        ""
    } else {
        ", judged by the committed files alone"
    };
    let mut lines = Lines::one(format!(
        "No decision is broken by the {}{source}.",
        counted(report.changed_files, "changed file")
    ));
    lines.field("governed by", joined(&report.decisions));
    lines
}

/// GitHub's workflow commands, with the escapes that keep users' text from starting another.
fn annotations(reply: &Reply<Report>) -> Lines {
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");

    let mut lines = Lines::new();
    reply
        .warnings
        .iter()
        .for_each(|warning| lines.add(format!("::warning::{}", data(warning))));
    let report = reply
        .outcome
        .as_ref()
        .err()
        .and_then(|error| error.details::<Report>());
    for finding in report.iter().flat_map(|report| &report.findings) {
        let file = finding
            .file
            .iter()
            .map(|file| format!("file={},", property(file)));
        let place: String = file
            .chain(finding.line.map(|line| format!("line={line},")))
            .collect();
        lines.add(format!(
            "::error {place}title=cleo {}::{}",
            finding.rule,
            data(&format!("{}\nFix: {}", finding.message, finding.fix))
        ));
    }
    lines
}

fn chain(chain: &Chain) -> Lines {
    let mut lines = Lines::new();
    lines.table(
        "",
        chain.chain.iter().map(|link| {
            let id = match (&link.id, link.kind) {
                (None, _) => "missing".into(),
                (Some(id), StepKind::Commit) => format!("{id:.10}"),
                (Some(id), _) => id.clone(),
            };
            [link.kind.to_string(), id, link.text.clone()]
        }),
    );
    lines
}
